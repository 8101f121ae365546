//! What the pairing of two topics comes to, in words.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Serialize;

use super::matching::{Lies, Matching};
use super::prints::Holds;
use super::{ContentDiff, Side};
use crate::finding::cases::{Cases, Example};
use crate::finding::{Code, Finding};
use crate::record::Transaction;
use crate::text::{Count, Grouped, Timestamp, spelt};

/// The answer of `diff --content`, for a source and its copy.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ContentDiffReport {
    /// The records of the source, without aborted ones.
    pub source_records: u64,
    /// Those of the copy.
    pub copy_records: u64,
    /// The records that are in the source and not in the copy, also because it lags or starts later.
    pub missing: u64,
    /// The records that are in the copy and not in the source.
    pub extra: u64,
    /// The further times that the copy has a record of the source.
    pub doubled: u64,
    /// The fewest records of the copy that would have to move to be in the source's order.
    pub reordered: u64,
    /// Whether decoded values were compared, and not the bytes behind the frames.
    pub is_decoded: bool,
    /// Whether the counts are those of a sample, as memory did not hold all the records.
    pub is_lower_bound: bool,
    /// The worst first.
    pub findings: Vec<Finding>,
    /// What was left out, or cannot be told.
    pub notes: Vec<String>,
}

/// Why a record has no partner.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Why {
    Lies(Lies),
    Compacted,
    /// The other side has another value with its key and time.
    Changed,
    /// The source has it in an aborted transaction.
    Aborted,
    Uncommitted,
}

impl Why {
    /// The kind, the evidence, the likely cause and the fix, for a record of the source or the copy.
    fn words(self, is_source: bool) -> [&'static str; 4] {
        use Lies::*;
        match (self, is_source) {
            (Self::Lies(After), true) => [
                "lag",
                "came after the last that the copy has of their partition",
                "The copy lags, or was read before the source.",
                "Compare again later. If the count does not fall, the copying has stopped.",
            ],
            (Self::Lies(After), false) => [
                "newer",
                "came after the last that the source has of their partition",
                "The source was read first, or producers already write to the copy.",
                "Nothing, if producers have moved. Otherwise read the source again.",
            ],
            (Self::Lies(Before), true) => [
                "later-start",
                "came before the first that the copy has of their partition",
                "The copying began at the source's end, or the copy's retention has deleted them.",
                "If they are needed, copy with auto.offset.reset=earliest, and check the copy's retention.ms.",
            ],
            (Self::Lies(Before), false) => [
                "older",
                "came before the first that the source has of their partition",
                "The source's retention has deleted them.",
                "Nothing, if the copy is meant to keep more.",
            ],
            (Self::Lies(Within), true) => [
                "holes",
                "did not reach the copy, though records before and after did",
                "The copying skipped them: it committed offsets before its sends were acknowledged, or dropped what failed.",
                "Keep the source until they are copied. In MirrorMaker and Connect, check errors.tolerance, acks=all and max.request.size.",
            ],
            (Self::Lies(Within), false) => [
                "foreign",
                "came between copied records, but not from the source",
                "Another producer writes to the copy.",
                "Look for other producers.",
            ],
            (Self::Lies(Apart), _) => [
                "whole-partition",
                "came from a partition of which the other side has no record",
                "That partition is on another broker than the one whose directory was read, or it is not being copied.",
                "Compare the clusters themselves, or directories with all the partitions.",
            ],
            (Self::Lies(Unplaced), _) => [
                "unplaced",
                "had no partner, and nothing tells whether as holes or at the ends",
                "Values recur and have new timestamps, or the copy has other partitions and is further in some of them.",
                "Keep the source. Compare again when the copying has caught up.",
            ],
            (Self::Compacted, _) => [
                "compacted",
                "had no partner, but only as compaction would remove them",
                "The other side is compacted, and each such key has a later record or a tombstone.",
                "Nothing, if only each key's last value counts.",
            ],
            (Self::Changed, _) => [
                "changed",
                "had another value on the other side, under the same key and time",
                "The copying transforms values, or encodes them anew.",
                "Look at its transforms and converters. With {--schemas} or {--value-format json}, decoded values are compared and not bytes.",
            ],
            (Self::Aborted, _) => [
                "aborted",
                "came from aborted transactions of the source",
                "The consumer that copies reads uncommitted records, as it does by default.",
                "Set isolation.level=read_committed in it. The copy's consumers get these records as valid ones.",
            ],
            (Self::Uncommitted, _) => [
                "uncommitted",
                "came in a transaction that is still open",
                "A read_committed consumer waits for it, and copies nothing that follows.",
                "`recordscope transactions` says who holds it open.",
            ],
        }
    }

    fn is_error(self) -> bool {
        matches!(
            self,
            Self::Lies(Lies::Within | Lies::Apart | Lies::Unplaced) | Self::Changed | Self::Aborted
        )
    }
}

impl ContentDiffReport {
    pub(super) fn of(ContentDiff { sides, decodes, level, is_part, .. }: &ContentDiff) -> Self {
        let matching = Matching::of(sides.each_ref().map(|it| &it.prints[..]));
        let [missing, extra] = matching.unmatched.each_ref().map(|it| it.len() as u64);
        let mut report = Self {
            source_records: sides[0].records,
            copy_records: sides[1].records,
            missing,
            extra,
            doubled: matching.doubled.len() as u64,
            reordered: matching.reordered.len() as u64,
            is_decoded: *decodes,
            is_lower_bound: *level > 0,
            findings: Vec::new(),
            notes: notes(sides, &matching, *is_part && missing + extra > 0),
        };
        let undecoded = [0, 1].map(|side| {
            let unmatched = matching.unmatched[side].iter();
            unmatched
                .filter(|it| sides[side].prints[it.0 as usize].holds == Holds::Undecoded)
                .count() as u64
        });
        let of_input = sides.each_ref().map(|it| it.findings.to_vec());
        if missing > 0 && extra > 0 && undecoded != [0, 0] {
            report.findings.push(not_decoded(undecoded));
        } else if matching.pairs == 0 {
            report.findings.push(report.nothing_in_common());
        } else {
            // What a damaged side lacks may be in its damage.
            for side in (0..2).filter(|side| !of_input[1 - side].iter().any(Finding::is_error)) {
                report.add_unmatched(sides, &matching, side);
            }
        }
        report.add_repeats(sides, &matching);
        if *level > 0 {
            report.findings.push(sampled(*level, sides[0].checksum == sides[1].checksum));
        }
        report.findings.extend(of_input.concat());
        report.findings.sort_by_key(|it| !it.is_error());
        report
    }

    fn add_unmatched(&mut self, sides: &[Side; 2], matching: &Matching, side: usize) {
        let (own, other, unmatched) = (&sides[side], &sides[1 - side], &matching.unmatched[side]);
        if unmatched.is_empty() {
            return;
        }
        // Markers leave at most one gap for each record.
        let is_compacted = other.is_compacted || other.gaps > other.records + other.aborted.1;
        let keyed = own.prints.iter().zip(0..).filter(|it| is_compacted && it.0.key != 0);
        let latest = HashMap::<_, u32>::from_iter(keyed.map(|(it, place)| (it.key, place)));
        let twins = matching.unmatched[1 - side].iter().map(|it| &other.prints[it.0 as usize]);
        let twins = twins.filter(|it| it.key != 0 && it.timestamp > 0);
        let twins = HashSet::<_>::from_iter(twins.map(|it| (it.key, it.timestamp)));
        let aborted = HashSet::<_>::from_iter(other.aborted.0.iter().filter(|_| side == 1));
        let mut kinds = BTreeMap::<Why, Cases>::new();
        for &(place, lies) in unmatched {
            let print = &own.prints[place as usize];
            let is_obsolete = |&last: &u32| last > place || print.holds == Holds::Tombstone;
            let why = match lies {
                _ if aborted.contains(&print.content) => Why::Aborted,
                _ if twins.contains(&(print.key, print.timestamp)) => Why::Changed,
                _ if side == 0 && print.transaction == Some(Transaction::Open) => Why::Uncommitted,
                Lies::Within | Lies::Unplaced
                    if latest.get(&print.key).is_some_and(is_obsolete) =>
                {
                    Why::Compacted
                }
                _ => Why::Lies(lies),
            };
            let example =
                || own.example(place, format!("written at {}", Timestamp(print.timestamp)));
            kinds.entry(why).or_default().add(1, example);
        }
        let (code, name) = [(Code::RecordsMissing, "source"), (Code::RecordsExtra, "copy")][side];
        for (why, cases) in kinds {
            let [kind, evidence, cause, fix] = why.words(side == 0);
            self.findings.extend(cases.of_kind(kind).at_least(self.is_lower_bound).finding(
                "record",
                cause,
                |count| {
                    let finding = Finding::error(
                        code,
                        format!("{count} of the {name} {evidence}."),
                        spelt(fix),
                    );
                    if why.is_error() { finding } else { finding.downgraded() }
                },
            ));
        }
    }

    fn add_repeats(&mut self, [source, copy]: &[Side; 2], matching: &Matching) {
        let cases = |pairs: &[(u32, u32)]| {
            let mut cases = Cases::default().at_least(self.is_lower_bound);
            let text =
                |place| format!("the source's {}", source.example(place, String::new()).place());
            pairs
                .iter()
                .for_each(|&(own, original)| cases.add(1, || copy.example(own, text(original))));
            cases
        };
        let doubled = cases(&matching.doubled).finding("record", "The copying was restarted from its last committed offsets, or retried without idempotence.", |count| {
            let fix = "Set enable.idempotence=true in its producer, and in MirrorMaker exactly.once.source.support=enabled. `recordscope audit` of the copy tells which it was.";
            Finding::warning(Code::RecordsDoubled, format!("{count} of the copy repeated one that the source has less often."), fix)
        });
        let (kind, which) = match matching.reorders_a_key {
            true => ("within-a-key", "Some are of one key."),
            false => ("between-keys", "No two of one key changed places."),
        };
        let reordered = cases(&matching.reordered).of_kind(kind).finding("record", "The copying retried without idempotence, or works on several threads.", |count| {
            let message = format!("{count} of the copy came in another order than in the source's partition. {which}");
            Finding::warning(Code::RecordsReordered, message, "Set enable.idempotence=true in its producer, and copy each partition on one thread.")
        });
        self.findings.extend(doubled.into_iter().chain(reordered));
    }

    fn nothing_in_common(&self) -> Finding {
        let [source, copy] = [self.source_records, self.copy_records].map(|it| Count(it, "record"));
        let message = format!("The source has {source} and the copy {copy}, and none is in both.");
        let fix = match self.is_decoded {
            _ if self.source_records.min(self.copy_records) == 0 => {
                "Check the topics' names: {--copy-topic} gives the copy's, if it differs. If they are right, nothing was copied."
            }
            true => "Check that they are the right topics, and that their times overlap.",
            false => {
                "Check that they are the right topics, and that their times overlap. If the copy is encoded anew, give {--schemas} for both to compare decoded values."
            }
        };
        Finding::error(Code::NothingCompared, message, spelt(fix))
    }
}

impl Side {
    fn example(&self, place: u32, text: String) -> Example {
        let print = &self.prints[place as usize];
        self.partitions[usize::from(print.partition)].0.example(print.offset, text)
    }
}

fn notes(sides: &[Side; 2], matching: &Matching, may_be_elsewhere: bool) -> Vec<String> {
    let [source, copy] = sides.each_ref().map(|it| Count(it.aborted.1, "aborted record"));
    let unsure = Count(matching.pairs - matching.anchors, "record");
    let notes = [
        (true, "Headers and timestamps were not compared.".into()),
        (source.0 + copy.0 > 0, format!("Left out: {source} of the source, and {copy} of the copy.")),
        (matching.is_repartitioned, "The copy spreads a partition's records over several, and order was compared only within each.".into()),
        (unsure.0 > 0, format!("Values recur, so the order of {unsure} cannot be told.")),
        (may_be_elsewhere, spelt("If the copy has its records in other partitions, leave out {--partition}.")),
    ];
    notes.into_iter().filter(|it| it.0).map(|it| it.1).collect()
}

fn not_decoded(counts: [u64; 2]) -> Finding {
    let [source, copy] = counts.map(|it| Count(it, "record"));
    let message = format!(
        "{source} of the source and {copy} of the copy have no partner and did not decode, so they may yet be the same."
    );
    let fix =
        "Give each side its own schemas. Without any, the bytes behind the frames are compared.";
    Finding::error(Code::NotDecoded, message, fix)
}

fn sampled(level: u32, are_same: bool) -> Finding {
    let whole = match are_same {
        true => "A checksum of all the records shows that both have the same, in whatever order.",
        false => {
            "A checksum of all the records shows that they differ, so there may be holes that the sample missed."
        }
    };
    let message = format!(
        "Memory does not hold all the records, so one in {} was compared, and the counts are lower bounds. {whole}",
        Grouped(1 << level)
    );
    Finding::warning(
        Code::PartlyCompared,
        message,
        spelt("Compare less at a time, with {--partition}."),
    )
}
