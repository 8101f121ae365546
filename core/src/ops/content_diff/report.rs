//! What the pairing of two topics comes to, in words.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::Side;
use super::matching::{Lies, Matching};
use crate::cases::{Cases, Example};
use crate::finding::{Code, Finding};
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
}

/// For the source and for the copy, by where the records lie: kind, evidence, likely cause and fix.
const UNMATCHED: [[[&str; 4]; 4]; 2] = [
    [
        [
            "lag",
            "came after the last that the copy has of their partition",
            "The copy lags, or was read before the source.",
            "Compare again later. If the count does not fall, the copying has stopped.",
        ],
        [
            "later-start",
            "came before the first that the copy has of their partition",
            "The copying began at the source's end, or the copy's retention has deleted them.",
            "If they are needed, copy with auto.offset.reset=earliest, and check the copy's retention.ms.",
        ],
        [
            "holes",
            "did not reach the copy, though records before and after did",
            "The copying skipped them: it committed offsets before its sends were acknowledged, or dropped what failed.",
            "Keep the source until they are copied. In MirrorMaker and Connect, check errors.tolerance, acks=all and max.request.size.",
        ],
        [
            "compacted",
            "went missing only as compaction would remove them",
            "The copy is compacted, and has a later record or no record of each such key.",
            "Nothing, if only each key's last value counts.",
        ],
    ],
    [
        [
            "newer",
            "came after the last that the source has of their partition",
            "The source was read first, or producers already write to the copy.",
            "Nothing, if producers have moved. Otherwise read the source again.",
        ],
        [
            "older",
            "came before the first that the source has of their partition",
            "The source's retention has deleted them.",
            "Nothing, if the copy is meant to keep more.",
        ],
        [
            "foreign",
            "came between copied records, but not from the source",
            "Another producer writes to the copy, or the copying passes on aborted records.",
            "Look for other producers, and set isolation.level=read_committed in the consumer that copies.",
        ],
        [
            "compacted",
            "went missing from the source only as compaction would remove them",
            "The source is compacted, and has a later record or no record of each such key.",
            "Nothing, if only each key's last value counts.",
        ],
    ],
];
const COMPACTED: usize = 3;

impl ContentDiffReport {
    pub(super) fn of(sides: &[Side; 2], is_decoded: bool, level: u32) -> Self {
        let matching = Matching::of(sides.each_ref().map(|it| &it.prints[..]));
        let [missing, extra] = matching.unmatched.each_ref().map(|it| it.len() as u64);
        let mut report = Self {
            source_records: sides[0].records,
            copy_records: sides[1].records,
            missing,
            extra,
            doubled: matching.doubled.len() as u64,
            reordered: matching.reordered.len() as u64,
            is_decoded,
            is_lower_bound: level > 0,
            findings: Vec::new(),
        };
        let undecoded = [0, 1].map(|side| {
            matching.unmatched[side]
                .iter()
                .filter(|it| sides[side].prints[it.0 as usize].is_undecoded)
                .count() as u64
        });
        if missing > 0 && extra > 0 && undecoded != [0, 0] {
            report.findings.push(not_decoded(undecoded));
        } else if matching.pairs == 0 && missing + extra > 0 {
            report.findings.push(report.nothing_in_common());
        } else {
            (0..2).for_each(|side| report.add_unmatched(sides, &matching, side));
        }
        report.add_repeats(sides, &matching);
        if level > 0 {
            report.findings.push(sampled(level, sides[0].checksum == sides[1].checksum));
        }
        report.findings.extend(sides.iter().flat_map(|it| it.findings.to_vec()));
        report.findings.sort_by_key(|it| !it.is_error());
        report
    }

    fn add_unmatched(&mut self, sides: &[Side; 2], matching: &Matching, side: usize) {
        let (own, other, unmatched) = (&sides[side], &sides[1 - side], &matching.unmatched[side]);
        let is_compacted = other.is_compacted && !unmatched.is_empty();
        let keyed = own.prints.iter().zip(0..).filter(|it| is_compacted && it.0.key != 0);
        let latest = HashMap::<_, u32>::from_iter(keyed.map(|(it, place)| (it.key, place)));
        let twins = matching.unmatched[1 - side].iter().map(|it| &other.prints[it.0 as usize]);
        let twins = HashSet::<_>::from_iter(
            twins.filter(|it| it.key != 0).map(|it| (it.key, it.timestamp)),
        );
        let (mut kinds, mut changed) = (<[Cases; 4]>::default(), [0; 4]);
        for &(place, lies) in unmatched {
            let print = &own.prints[place as usize];
            let is_obsolete =
                latest.get(&print.key).is_some_and(|&last| last > place || print.is_tombstone);
            // What the other side has with another value is not merely outside it.
            let is_changed = print.timestamp > 0 && twins.contains(&(print.key, print.timestamp));
            let kind = match lies {
                _ if is_changed => Lies::Within as usize,
                Lies::Within if is_obsolete => COMPACTED,
                _ => lies as usize,
            };
            changed[kind] += u64::from(is_changed);
            kinds[kind].add(1, || {
                own.example(place, format!("written at {}", Timestamp(print.timestamp)))
            });
        }
        let (code, name) = [(Code::RecordsMissing, "source"), (Code::RecordsExtra, "copy")][side];
        for (index, (cases, [kind, evidence, cause, fix])) in
            kinds.into_iter().zip(UNMATCHED[side]).enumerate()
        {
            let cause = match changed[index] {
                0 => cause.into(),
                count => format!(
                    "The copying changes values: for {} of them, the other side has another value with the same key and time.{}",
                    Grouped(count),
                    if self.is_decoded {
                        String::new()
                    } else {
                        spelt(" With {--schemas}, decoded values are compared.")
                    }
                ),
            };
            self.findings.extend(cases.of_kind(kind).at_least(self.is_lower_bound).finding(
                "record",
                cause,
                |count| {
                    let finding =
                        Finding::error(code, format!("{count} of the {name} {evidence}."), fix);
                    if index == Lies::Within as usize { finding } else { finding.downgraded() }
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
        Example::new(&self.partitions[usize::from(print.partition)].0, print.offset, text)
    }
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
