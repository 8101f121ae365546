//! The report of `explain` on a log.

use recordscope_core::api::describe_payload;
use recordscope_core::finding::{Blame, Code};
use recordscope_core::ops::explain::{Group, TopicExplanation};
use recordscope_core::text::{Count, Grouped, escape};

use super::Align::{Left, Right};
use super::{Page, range};

/// More than this would push the verdict off the screen.
const SHOWN: usize = 10;

pub(super) fn draw(page: &mut Page, report: &TopicExplanation) {
    if !report.has_schemas && report.groups.iter().any(|group| group.schema_id.is_some()) {
        page.paragraph(
            0,
            "Only the frames were looked at. With --schemas, the data inside them is checked too.",
        );
    }
    for groups in report.groups.chunk_by(|a, b| (&a.topic, a.partition) == (&b.topic, b.partition))
    {
        let place = groups[0].topic.as_ref().zip(groups[0].partition);
        page.heading(
            &place
                .map_or("Contents".into(), |(topic, number)| format!("{}-{number}", escape(topic))),
        );
        let rows: Vec<_> = groups.iter().map(|group| row(page, group)).collect();
        page.table(
            &[("PART", Left), ("COUNT", Right), ("WHAT", Left), ("CAUSE", Left), ("OFFSETS", Left)],
            &rows,
        );
    }
    super::profiles::draw(page, &report.profiles);
    super::explain::draw_changes(page, &report.schema_changes);
    page.merged_findings(&report.findings, SHOWN);
    if !report.skips.is_empty() {
        page.heading(
            "To skip them, stop the group's consumers and run the line for where it is stuck",
        );
    }
    for skip in report.skips.iter().take(SHOWN) {
        let faint = page.look.faint();
        page.line(&format!(
            "  {}  {faint}# at {}, skips {}{faint:#}",
            skip.command,
            range(skip.first_offset, "-", skip.last_offset),
            Count(skip.records, "record")
        ));
    }
    if report.skips.len() > SHOWN {
        page.line(&format!("\nThese are the first {SHOWN}; --json lists more."));
    }
    super::form(page, &report.form);
}

fn row(page: &Page, group: &Group) -> Vec<String> {
    let is_pill = group.blame == Some(Blame::Record);
    let style = if is_pill { page.look.error() } else { page.look.warning() };
    vec![
        group.part.name().into(),
        Grouped(group.count).to_string(),
        match group.cause {
            Some(Code::EmptyPayload) => "no bytes".into(),
            Some(Code::Base64Text | Code::HexText) => "a payload as text".into(),
            _ => describe_payload(group.framing, group.format, group.schema_id),
        },
        group.cause.map_or(String::new(), |cause| format!("{style}{}{style:#}", cause.name())),
        group.runs(),
    ]
}
