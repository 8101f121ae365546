//! Do two replicas agree, and what will the follower do if they do not?

mod compare;
mod report;
mod truncation;

use std::cmp::Ordering;
use std::collections::HashMap;

pub use report::{Affected, DiffReport, Relation, Replica, Round, WatermarkTruncation};

use super::epochs::EpochCheck;
use super::records::CollectRecords;
use crate::error::Error;
use crate::finding::{Code, Finding, FindingList};
use crate::log::Log;
use crate::partition::{self, Partition, PartitionRange};
use crate::scan::Step;
use crate::scan::{self, Executor, Filter};
use crate::source::ReadError;
use crate::task::Task;
use crate::text::{Count, escape, list_some};
use compare::{Comparison, Side, Steps, Tally};

const STAYS: &str = "Between replicas, the leader epochs do not show this, so it stays, and consumers get other records when the leader changes.";

/// Matches what [`Log::partitions`] gave for two inputs, by topic and partition. One on each side
/// is a pair whatever their names. The finding names the partitions that are left over.
pub fn pair_replicas(leaders: &[Log], followers: &[Log]) -> (Vec<(Log, Log)>, Option<Finding>) {
    if let ([leader], [follower]) = (leaders, followers) {
        return (vec![(leader.clone(), follower.clone())], None);
    }
    let everything = Filter::default();
    let name = |log: &Log| {
        log.origins(&everything).next().and_then(|it| it.topic.clone().zip(it.partition))
    };
    let by_name = |logs: &[Log]| -> HashMap<_, _> {
        logs.iter().filter_map(|it| Some((name(it)?, it.clone()))).collect()
    };
    let (of_leader, of_follower) = (by_name(leaders), by_name(followers));
    let pair = |leader: &Log| Some((leader.clone(), of_follower.get(&name(leader)?)?.clone()));
    let sides = [("leader", leaders, &of_follower), ("follower", followers, &of_leader)];
    let unpaired = sides.into_iter().filter_map(|(role, own, others)| {
        let alone = own.iter().filter(|it| name(it).is_none_or(|name| !others.contains_key(&name)));
        let paths = Vec::from_iter(alone.filter_map(Log::partition_path).map(escape));
        // One partition on the other side is a choice, and no gap.
        (!paths.is_empty() && others.len() > 1)
            .then(|| format!(" Only the {role}'s input has {}.", list_some(paths.into_iter())))
    });
    let finding = Some(unpaired.collect::<String>()).filter(|it| !it.is_empty()).map(|unpaired| {
        let message = format!("Some partitions were not compared.{unpaired}");
        let fix = "That is normal if the two brokers are assigned different partitions.";
        Finding::warning(Code::MissingPartition, message, fix)
    });
    (leaders.iter().filter_map(pair).collect(), finding)
}

/// Compares two replicas of one partition.
pub struct Diff {
    /// The leader's and the follower's. The epochs come first, as they say what will be lost.
    checks: [EpochCheck; 2],
    unread: Option<[Steps; 2]>,
    comparison: Option<Comparison>,
    kinship: Kinship,
    rounds: Vec<Round>,
    findings: FindingList,
}

/// Whether two logs are replicas of one partition.
#[derive(Clone, Copy, PartialEq)]
enum Kinship {
    Replicas,
    /// Other partitions of one topic, or topics with other ids, as a mirror has.
    Strangers,
    Unknown,
}

impl Diff {
    /// Nothing rests on how either has rolled, compressed or compacted its segments.
    pub fn new(leader: &Log, follower: &Log, executor: &impl Executor) -> Result<Self, ReadError> {
        let checks = [EpochCheck::start(leader, false)?, EpochCheck::start(follower, false)?];
        let filter = Filter { control: true, ..Filter::default() };
        let unread = [(&checks[0], leader), (&checks[1], follower)].map(|(check, log)| {
            let whole = vec![PartitionRange::whole(check.partition.clone())];
            let pieces = partition::pieces(whole, &filter, None, log.options);
            scan::run(pieces, log.options, &filter, CollectRecords, executor)
        });
        let mut findings = FindingList::default();
        for (role, log) in [("leader", leader), ("follower", follower)] {
            findings.extend(log.wrapping_findings().into_iter().map(|it| Side::of_role(role, it)));
        }
        let (kinship, finding) = check_identity(&checks[0].partition, &checks[1].partition);
        findings.extend(finding);
        let (unread, rounds) = (Some(unread), Vec::new());
        Ok(Self { checks, unread, comparison: None, kinship, rounds, findings })
    }

    fn begin(&mut self, [leader, follower]: [Steps; 2]) {
        let mut side = |role, check: &EpochCheck, steps| {
            let side = Side::new(role, check.bounds.clone(), check.table(), steps);
            self.findings.extend(check.checkpoint_findings().into_iter().map(|it| side.own(it)));
            side
        };
        let leader = side("leader", &self.checks[0], leader);
        let follower = side("follower", &self.checks[1], follower);
        // Only a replica follows, and a file that holds no batch is nobody's log.
        let is_log = |it: &Side| it.bounds.findings.iter().all(|it| it.code != Code::NotKafkaData);
        let follows = self.kinship != Kinship::Strangers && is_log(&leader) && is_log(&follower);
        let (rounds, truncate_to) = match follows {
            true => truncation::truncate(
                (&leader.epochs, &leader.bounds),
                (&follower.epochs, &follower.bounds),
            ),
            false => Default::default(),
        };
        self.rounds = rounds;
        self.comparison =
            Some(Comparison { leader, follower, truncate_to, tally: Tally::default() });
    }
}

impl Task for Diff {
    type Output = ();
    type Report = DiffReport;

    fn step(&mut self) -> Result<Option<Step<()>>, Error> {
        for check in &mut self.checks {
            if check.step()?.is_some() {
                return Ok(Some(Step::at(0, ())));
            }
        }
        if let Some(steps) = self.unread.take() {
            self.begin(steps);
        }
        let Some(comparison) = &mut self.comparison else { return Ok(None) };
        Ok(comparison.advance(&mut self.findings)?.map(|progress| Step::at(progress, ())))
    }

    fn report(self: Box<Self>) -> DiffReport {
        let Comparison { leader, follower, truncate_to, tally } =
            self.comparison.expect("the scan starts the comparison before it ends");
        let findings = self.findings.to_vec();
        let is_damaged = findings.iter().any(Finding::is_error);
        let are_empty = !leader.has_records && !follower.has_records && !is_damaged;
        let relation = match follower.bounds.log_end.cmp(&leader.bounds.log_end) {
            _ if tally.different.records > 0 => Relation::Diverged,
            Ordering::Equal if are_empty => Relation::Same,
            _ if tally.equal == 0 => Relation::Unrelated,
            Ordering::Equal => Relation::Same,
            Ordering::Less => Relation::Behind,
            Ordering::Greater => Relation::Ahead,
        };
        let named = self.checks.iter().map(|it| &it.partition).find(|it| it.topic.is_some());
        let mut report = DiffReport {
            relation,
            first_difference: tally.different.first_offset,
            truncate_to,
            topic: named.and_then(|it| it.topic.clone()),
            partition: named.and_then(|it| it.partition),
            summary: String::new(),
            leader: replica(&leader),
            follower: replica(&follower),
            different: tally.different,
            rounds: self.rounds,
            lost: tally.lost,
            by_high_watermark: follower.bounds.has_checkpoint.then_some(WatermarkTruncation {
                truncate_to: follower.bounds.high_watermark,
                lost: tally.above_watermark,
                lost_though_shared: tally.shared_above_watermark,
                left_different: tally.different_below_watermark,
            }),
            findings: Vec::new(),
        };
        report.summary = summarise(&report);
        if is_damaged && relation != Relation::Unrelated {
            report.summary += " There is damage too, and only what is intact was compared.";
        }
        if relation != Relation::Unrelated
            && report.leader.only_here.records + report.follower.only_here.records > 0
        {
            report.summary += " Some records are in one replica only, and were not compared.";
        }
        // Where one replica has what the other lacks, that says more than the gap alone.
        let is_told = |it: &Finding| {
            let overlaps = |only: Affected| {
                only.first_offset <= it.last_offset && it.first_offset <= only.last_offset
            };
            it.code == Code::MissingOffsets
                && !it.is_error()
                && [report.leader.only_here, report.follower.only_here].into_iter().any(overlaps)
        };
        let findings: Vec<_> = findings.into_iter().filter(|finding| !is_told(finding)).collect();
        report.findings = judge(&report, self.kinship, is_damaged).chain(findings).collect();
        report
    }
}

fn replica(side: &Side) -> Replica {
    Replica {
        log_start_offset: side.bounds.log_start,
        high_watermark: side.bounds.has_checkpoint.then_some(side.bounds.high_watermark),
        log_end_offset: side.bounds.log_end,
        leader_epoch: side.epochs.latest(),
        only_here: side.only_here,
    }
}

fn check_identity(leader: &Partition, follower: &Partition) -> (Kinship, Option<Finding>) {
    let names = leader.name().zip(follower.name()).filter(|(a, b)| a != b);
    let (kinship, message, fix) = match (names, leader.topic_id().zip(follower.topic_id())) {
        (_, Some((a, b))) if a != b => (
            Kinship::Strangers,
            format!("The leader has the topic id {a}, and the follower has {b}."),
            "One is a mirror, or is from a topic that was deleted and created again. Neither follows the other.",
        ),
        // A copy may have any name, such as `broker-1`.
        (Some((a, b)), _) => (
            if leader.topic == follower.topic { Kinship::Strangers } else { Kinship::Unknown },
            format!("The leader is {a}, and the follower is {b}."),
            "Give two replicas of one partition.",
        ),
        (None, Some(_)) => return (Kinship::Replicas, None),
        (None, None) => return (Kinship::Unknown, None),
    };
    let message = format!("{message} They are compared offset by offset all the same.");
    (kinship, Some(Finding::warning(Code::Assumption, message, fix)))
}

fn summarise(report: &DiffReport) -> String {
    let (theirs, ours) = (report.leader.log_end_offset, report.follower.log_end_offset);
    let distance = Count(theirs.abs_diff(ours), "offset");
    let standing = match (report.relation, report.first_difference) {
        (_, Some(offset)) => {
            format!("The replicas hold different records from offset {offset} on.")
        }
        (Relation::Unrelated, _) => {
            "Nothing was compared, as the two have no record's offset in common.".into()
        }
        (Relation::Behind, _) => format!(
            "The follower ends at {ours}, {distance} before the leader, and agrees with it."
        ),
        (Relation::Ahead, _) => {
            format!("The follower ends at {ours}, {distance} after the leader, and agrees with it.")
        }
        _ => format!("The replicas agree, and both end at {ours}."),
    };
    match report.truncate_to {
        Some(end) => {
            format!("{standing} The follower will truncate to {end}, and lose {}.", report.lost)
        }
        None if matches!(report.relation, Relation::Same | Relation::Unrelated) => standing,
        None => format!("{standing} The follower will not truncate."),
    }
}

fn judge(
    report: &DiffReport,
    kinship: Kinship,
    is_damaged: bool,
) -> impl Iterator<Item = Finding> + use<> {
    let span = |finding: Finding, it: Affected| finding.offsets(it.first_offset, it.last_offset);
    let DiffReport { leader, follower, different, truncate_to, lost, .. } = report;
    let diverged = report.first_difference.map(|first| {
        let message = format!("The replicas differ in {different}.");
        let finding = if truncate_to.is_some_and(|end| end <= first) {
            let fix = "This follows an unclean leader election, or a crash that lost unflushed data. The follower repairs it by truncating.";
            Finding::error(Code::ReplicasDiverged, message, fix)
        } else if kinship == Kinship::Strangers {
            let fix = "A mirror numbers its records by itself, so this need not be a fault. Keep both.";
            Finding::error(Code::ReplicasDiverged, message, fix)
        } else if kinship == Kinship::Unknown {
            let fix = "Nothing shows that they are replicas of one partition, and a mirror numbers its records by itself. Keep both, and compare their whole folders, which have the topic ids.";
            Finding::error(Code::ReplicasDiverged, message, fix).kafka(STAYS)
        } else {
            let fix = "Decide which is right. Stop the other's broker, and check that the right one is now the leader. Then move the other's folder out of the log directory, and it copies the log anew.";
            Finding::error(Code::ReplicasDiverged, message, fix)
                .kafka(STAYS)
        };
        span(finding, *different)
    });
    let truncated = truncate_to.filter(|_| lost.records > 0).map(|end| {
        let fix = format!("To keep them, run this before its broker starts: recordscope records FOLLOWER --from-offset {end} -o lost.log");
        span(Finding::warning(Code::FollowerTruncates, format!("The follower will drop {lost}."), fix), *lost)
    });
    let unrelated = (report.relation == Relation::Unrelated).then(|| {
        let [theirs, ours] = [leader, follower].map(|it| match it.log_end_offset - 1 {
            last if last < it.log_start_offset => "no records".into(),
            last => format!("offsets {} to {last}", it.log_start_offset),
        });
        let message =
            format!("Nothing was compared: the leader has {theirs}, and the follower has {ours}.");
        Finding::error(
            Code::NothingCompared,
            message,
            "Give two replicas of one partition, or segments that share offsets.",
        )
    });
    let is_left_behind =
        kinship == Kinship::Replicas && follower.log_end_offset < leader.log_start_offset;
    let restarts = is_left_behind.then(|| {
        let message = format!(
            "The follower ends before the leader's log starts, at {}.",
            leader.log_start_offset
        );
        Finding::warning(
            Code::FollowerTruncates,
            message,
            "Copy the follower first if its records are still needed.",
        )
        .kafka("The follower deletes its whole log, and starts again at the leader's log start.")
    });
    let absent = [("follower", leader.only_here), ("leader", follower.only_here)].map(|(role, absent)| {
        let message = format!("The {role} lacks {absent} that the other replica has.");
        let fix = match is_damaged {
            true => "Keep the replica that has them, as they may lie in the other's damage.",
            false => "That is normal if the topic is compacted, as each replica compacts by itself. Otherwise it has lost them.",
        };
        (absent.records > 0).then(|| span(Finding::warning(Code::MissingOffsets, message, fix), absent))
    });
    [diverged, unrelated, truncated, restarts].into_iter().chain(absent).flatten()
}
