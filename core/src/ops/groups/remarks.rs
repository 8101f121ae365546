//! What is said about the answer as a whole.

use super::ledger::Place;
use super::{GroupsReport, Position};
use crate::finding::{Code, Finding};
use crate::text::{Count, Grouped, list_some};

/// The default of `offsets.topic.num.partitions`.
const OFFSETS_PARTITIONS: u32 = 50;

pub(super) fn summary(report: &GroupsReport) -> String {
    let count =
        |is: fn(&Position) -> bool| report.offsets.iter().filter(|it| is(it)).count() as u64;
    let active = report.groups.iter().filter(|group| !group.members.is_empty()).count() as u64;
    let groups = Count(report.groups.len() as u64, "group");
    let mut summary = match (report.groups.len(), active) {
        (0, _) => "None found.".into(),
        (_, 0) => format!("{groups}, with no members."),
        (1, _) => format!("{groups}, with members."),
        _ => format!("{groups}, {} with members.", Grouped(active)),
    };
    let lags = report.offsets.iter().filter_map(|it| Some((it.lag.filter(|&lag| lag > 0)?, it)));
    if let Some((lag, Position { group, topic, partition, .. })) = lags.max_by_key(|(lag, _)| *lag)
    {
        let lag = Grouped(lag as u64);
        let whose = if group.is_empty() { String::new() } else { format!(" of `{group}`") };
        summary += &format!(" The largest lag is {lag},{whose} in {topic}-{partition}.");
    }
    let out_of_range = count(|it| it.offset.is_some() && it.reset.is_some());
    if out_of_range > 0 {
        summary += &format!(" Out of range: {}.", Count(out_of_range, "commit"));
    }
    let elsewhere = count(|it| it.log_end_offset.is_none());
    if elsewhere > 0 {
        let (elsewhere, all) = (Grouped(elsewhere), Grouped(report.offsets.len() as u64));
        summary += &format!(
            " The lag is unknown for {elsewhere} of {all}, whose partitions are not here: give the directories that hold them too."
        );
    }
    summary
}

/// Only a gap in their numbers shows that partitions of `__consumer_offsets` are missing.
pub(super) fn gaps(held: impl Iterator<Item = Place>) -> Option<String> {
    let numbers: Vec<_> = held.map(|(_, partition)| partition).collect();
    let (count, least) = (numbers.len() as u64, u64::try_from(*numbers.iter().max()?).ok()? + 1);
    (count < least).then(|| {
        format!(" Other brokers may have more groups: __consumer_offsets has at least {least} partitions, and the input has {count} of them.")
    })
}

pub(super) fn topic_not_found(topic: &str) -> Finding {
    Finding::warning(
        Code::GroupNotFound,
        format!("No group in the input has committed or been assigned a partition of `{topic}`."),
        "Check the topic's name, and give the other brokers' directories too.",
    )
}

pub(super) fn nothing_to_read() -> Finding {
    Finding::warning(
        Code::GroupNotFound,
        "The input has no partition of __consumer_offsets, and no .offset file of librdkafka.",
        "Give a broker's whole log directory. Consumers from before Kafka 0.9 may keep their offsets in ZooKeeper.",
    )
}

pub(super) fn not_found(group: &str, is_held: impl Fn(&Place) -> bool) -> Finding {
    let home = ("__consumer_offsets".to_owned(), home_of(group));
    let fix = if is_held(&home) {
        "Check its name. A group's offsets expire 7 days after its last member leaves, by default."
            .into()
    } else {
        format!(
            "Check its name, and give the directory of the broker that holds it: {}-{}, if that topic has the default {OFFSETS_PARTITIONS} partitions.",
            home.0, home.1
        )
    };
    Finding::warning(Code::GroupNotFound, format!("The input has no group `{group}`."), fix)
}

pub(super) fn gone(group: &str) -> Finding {
    Finding::warning(
        Code::GroupNotFound,
        format!("Nothing is left of the group `{group}`: it has no members and no offsets."),
        "Its history (--history) shows whether they expired or were deleted, and what it had committed.",
    )
}

/// Kafka places a group by Java's hash of its id.
fn home_of(group: &str) -> i32 {
    let units = group.encode_utf16();
    let hash = units.fold(0i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
    (hash.checked_abs().unwrap_or(0).unsigned_abs() % OFFSETS_PARTITIONS) as i32
}

/// One finding for all: in a running broker's directory, every busy partition is like that.
pub(super) fn stale(places: &[Place]) -> Option<Finding> {
    (!places.is_empty()).then(|| {
        let names = list_some(places.iter().map(|(topic, partition)| format!("{topic}-{partition}")));
        Finding::warning(
            Code::StaleHighWatermark,
            format!("The log goes on past the checkpoint of its high watermark in {names}. Lag is counted up to the checkpoint, which a broker writes only every 5 seconds, so it may be too low, or negative."),
            "Give the directory of each partition's leader, whose checkpoint is the latest.",
        )
    })
}
