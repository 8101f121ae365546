//! Groups: their commits, their members and their history.

use std::fmt::Display;

use anstyle::Style;
use recordscope_core::ops::groups::{Event, Group, GroupsReport, Position, ResetReason, State};
use recordscope_core::text::{Elapsed, Timestamp, escape};

use super::Align::{Left, Right};
use super::Page;

fn or_dash(value: Option<impl Display>) -> String {
    value.map_or("-".into(), |value| escape(&value.to_string()).into())
}

/// librdkafka's files need no group.
fn name(group: &str) -> String {
    or_dash(Some(group).filter(|group| !group.is_empty()))
}

pub(crate) fn positions(page: &mut Page, report: &GroupsReport) {
    if report.offsets.is_empty() {
        return;
    }
    let columns = [
        ("Group", Left),
        ("Topic", Left),
        ("Partition", Right),
        ("Offset", Right),
        ("Log size", Right),
        ("Lag", Right),
        ("Records", Right),
        ("Behind", Right),
        ("State", Left),
        ("Owner", Left),
    ];
    let alarm = page.look.warning();
    let row = |line: &Position| {
        let is_out_of_range = line.offset.is_some() && line.reset.is_some();
        let style = if is_out_of_range { alarm } else { Style::new() };
        vec![
            name(&line.group),
            name(&line.topic),
            line.partition.to_string(),
            format!("{style}{}{style:#}", or_dash(line.offset)),
            or_dash(line.log_end_offset),
            or_dash(line.lag),
            or_dash(line.lag_records),
            or_dash(line.lag_ms.map(Elapsed)),
            or_dash(line.state.map(State::name)),
            or_dash(line.owner.as_ref()),
        ]
    };
    page.line("");
    page.table(&columns, &report.offsets.iter().map(row).collect::<Vec<_>>());
    resets(page, &report.offsets);
    notes(page, &report.offsets);
}

fn resets(page: &mut Page, lines: &[Position]) {
    let row = |line: &Position| {
        let reset = line.reset.as_ref()?;
        let why = match reset.reason {
            ResetReason::NoCommit => "no commit",
            ResetReason::BeforeStart => "before the start",
            _ => "after the end",
        };
        Some(vec![
            name(&line.group),
            name(&line.topic),
            line.partition.to_string(),
            why.into(),
            reset.earliest.to_string(),
            reset.latest.to_string(),
            or_dash(reset.skipped_records),
            reset.none.into(),
        ])
    };
    let rows: Vec<_> = lines.iter().filter_map(row).collect();
    if !rows.is_empty() {
        let columns = [
            ("Group", Left),
            ("Topic", Left),
            ("Partition", Right),
            ("Why", Left),
            ("earliest", Right),
            ("latest", Right),
            ("latest skips", Right),
            ("none", Left),
        ];
        page.heading("Where auto.offset.reset lands");
        page.table(&columns, &rows);
    }
}

fn notes(page: &mut Page, lines: &[Position]) {
    let mut notes = Vec::new();
    for line in lines {
        let (group, place) =
            (name(&line.group), format!("{}-{}", name(&line.topic), line.partition));
        notes.extend(line.last_rewind.map(|rewind| {
            let time = or_dash(rewind.timestamp.map(Timestamp));
            format!(
                "`{group}` went back from {} to {} in {place} at {time}.",
                rewind.from, rewind.to
            )
        }));
        let pending = |offset| {
            format!("`{group}` has committed {offset} for {place} in an open transaction.")
        };
        notes.extend(line.pending_offset.map(pending));
    }
    if !notes.is_empty() {
        page.heading("Rewinds and open transactions");
        notes.iter().for_each(|note| page.paragraph(4, &format!("  {note}")));
    }
}

pub(crate) fn members(page: &mut Page, report: &GroupsReport) {
    // The groups without members share one table, so that they do not bury the others.
    let (idle, active): (Vec<_>, Vec<_>) =
        report.groups.iter().partition(|group| group.members.is_empty());
    for group in active {
        page.heading(&name(&group.group));
        page.line(&format!("  {}", escape(&traits(group))));
        let rows = group.members.iter().map(|member| {
            let mut partitions = list(&member.assignment);
            if !member.revoking.is_empty() {
                partitions += &format!("; has yet to give up {}", list(&member.revoking));
            }
            vec![
                name(&member.member_id),
                or_dash(member.group_instance_id.as_ref()),
                name(&member.client_id),
                name(&member.host),
                or_dash(member.session_timeout_ms.map(Elapsed)),
                or_dash(member.rebalance_timeout_ms.map(Elapsed)),
                partitions,
            ]
        });
        let columns = [
            ("Member", Left),
            ("Instance", Left),
            ("Client", Left),
            ("Host", Left),
            ("Session", Right),
            ("Rebalance", Right),
            ("Partitions", Left),
        ];
        page.table(&columns, &rows.collect::<Vec<_>>());
    }
    if !idle.is_empty() {
        let row = |group: &&Group| vec![name(&group.group), escape(&traits(group)).into()];
        page.heading("Without members");
        page.table(&[("Group", Left), ("State", Left)], &idle.iter().map(row).collect::<Vec<_>>());
    }
}

fn traits(group: &Group) -> String {
    let traits = [
        group.state.map(|state| state.name().into()),
        Some(format!("{} protocol", group.protocol.name())),
        group.generation.map(|generation| format!("generation {generation}")),
        group.assignor.as_ref().map(|assignor| format!("assignor {assignor}")),
    ];
    traits.into_iter().flatten().collect::<Vec<String>>().join(", ")
}

/// As Kafka's tools take them: `events:0,1 payments:0`.
fn list(places: &[(String, i32)]) -> String {
    let topics = places.chunk_by(|a, b| a.0 == b.0).map(|places| {
        let numbers: Vec<_> = places.iter().map(|(_, partition)| partition.to_string()).collect();
        format!("{}:{}", places[0].0, numbers.join(","))
    });
    name(&topics.collect::<Vec<_>>().join(" "))
}

pub(crate) fn event(page: &mut Page, event: &Event) {
    let (faint, strong) = (page.look.faint(), page.look.strong());
    let style = if event.change.is_rewind() { page.look.warning() } else { Style::new() };
    page.line(&format!(
        "{faint}{:24}{faint:#}  {strong}{}{strong:#} {style}{}{style:#}",
        Timestamp(event.timestamp.unwrap_or(-1)),
        name(&event.group),
        escape(&event.message)
    ));
}
