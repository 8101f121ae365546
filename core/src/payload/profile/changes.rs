//! The profiles that a scan has met, and where a partition's format changes permanently.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::Serialize;

use super::places::topic_key;
use super::{Basis, LASTING, Look, Pending, Profile};
use crate::finding::{Blame, Code, Finding};
use crate::log::Log;
use crate::payload::{Cache, Decoding, Framing, Holds, Part, Payload};
use crate::record::{Batch, Record, Records};
use crate::scan::{FEW_RECORDS, Job, Scope};
use crate::source::Origin;
use crate::text::spelt_flag;

const PARTS: [Part; 2] = [Part::Key, Part::Value];

/// What the keys or the values of a topic are taken for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PartProfile {
    /// The topic, if it is known.
    pub topic: Option<String>,
    /// Keys or values.
    pub part: Part,
    /// `None` if no format prevails, so that each payload is judged by itself.
    pub format: Option<Holds>,
    /// The framing of most of them, if they are data of schemas.
    pub framing: Option<Framing>,
    /// What decided it; `None` if the sample has only nulls.
    pub basis: Option<Basis>,
    /// The partitions whose selected records end in another format than they start in.
    pub changes: Vec<FormatChange>,
}

/// A lasting change of format, such as a migration leaves.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FormatChange {
    /// The partition, if it is known.
    pub partition: Option<i32>,
    /// Where the last format starts, if offsets are known.
    pub offset: Option<i64>,
    /// The name of the first format, or of its framing.
    pub from: &'static str,
    /// The name of the last format, or of its framing.
    pub to: &'static str,
}

impl PartProfile {
    /// A warning for each change.
    pub(crate) fn findings(&self) -> impl Iterator<Item = Finding> {
        self.changes.iter().map(|FormatChange { partition, offset, from, to }| {
            let part = self.part.name();
            let place = offset.map_or(String::new(), |offset| format!(" at offset {offset}"));
            let message =
                format!("The {part}s change from {from} to {to}{place} and do not change back. That may be a migration.");
            let fix = format!(
                "Ask the producers before you skip anything. To read the records before or after the change, select their offsets and give {}.", spelt_flag(&format!("{part}-format"))
            );
            let file = self.topic.as_ref().zip(*partition);
            Finding::warning(Code::FormatChanged, message, fix).blaming(Blame::Unknown)
                .in_file(file.map(|(topic, number)| format!("{topic}-{number}")))
                .offsets(*offset, *offset)
        })
    }
}

/// Payloads in a row that look alike.
#[derive(Clone, Copy)]
pub(super) struct Run {
    look: Look,
    first_offset: i64,
    count: u64,
}

/// Those of a step's keys and values, by partition.
type Runs = BTreeMap<Option<i32>, [Vec<Run>; 2]>;

/// The runs that show whether the keys or the values of a partition change format.
#[derive(Default)]
struct History {
    current: Option<Run>,
    /// The first long run, and the run with which the latest lasting format began.
    lasting: Option<[Run; 2]>,
    /// Whether a run has gone past the sample of a sequential input.
    is_past_sample: bool,
}

impl History {
    fn add(&mut self, run: Run) {
        let run = match self.current {
            Some(current) if current.look == run.look => {
                Run { count: current.count + run.count, ..current }
            }
            _ => run,
        };
        self.current = Some(run);
        if run.count >= LASTING {
            let [_, last] = self.lasting.get_or_insert([run; 2]);
            *last = if last.look == run.look { *last } else { run };
        }
    }
}

struct Partition {
    profiles: [PartProfile; 2],
    histories: [History; 2],
}

/// By topic and number.
type Partitions = BTreeMap<(String, Option<i32>), Partition>;

/// What one scan has met. Cheap to clone.
#[derive(Clone)]
pub(crate) struct Profiles {
    decoding: Decoding,
    is_reported: bool,
    /// Whether the sample is only of the input's start, which later records may contradict.
    is_sequential: bool,
    partitions: Arc<Mutex<Partitions>>,
}

impl Profiles {
    /// The profiles for a report, which shows them all.
    pub fn of_report(log: &Log, decoding: &Decoding) -> Self {
        Self { is_reported: true, ..Self::of_listing(log, decoding) }
    }

    /// The profiles for a listing, which only warns if the sample at the input's start was
    /// misleading.
    pub(super) fn of_listing(log: &Log, decoding: &Decoding) -> Self {
        let (decoding, is_sequential) = (decoding.clone(), log.is_sequential());
        Self { decoding, is_reported: false, is_sequential, partitions: Arc::default() }
    }

    fn lock(&self) -> MutexGuard<'_, Partitions> {
        self.partitions.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn add(&self, origin: &Origin, runs: &Runs) {
        let topic = Pending::of(origin).and_then(Pending::decided);
        let Some(topic) = topic.filter(|_| !runs.is_empty()) else { return };
        let describe = |part: Part| {
            let (Profile { holds, framing, basis, .. }, name) =
                (&topic[part as usize], self.decoding.topic_name(Some(origin)));
            let (topic, changes) = ((!name.is_empty()).then(|| name.into()), Vec::new());
            PartProfile { topic, part, format: *holds, framing: *framing, basis: *basis, changes }
        };
        let new = || Partition { profiles: PARTS.map(describe), histories: Default::default() };
        let stated = self.decoding.options().partition.only().copied();
        let mut partitions = self.lock();
        for (number, runs) in runs {
            let key = (topic_key(origin).into(), number.or(stated));
            let partition = partitions.entry(key).or_insert_with(new);
            for (history, runs) in partition.histories.iter_mut().zip(runs) {
                runs.iter().for_each(|&run| history.add(run));
                let end = |run: Run| run.first_offset.saturating_add(run.count as i64 - 1);
                history.is_past_sample |= self.is_sequential
                    && history.current.is_some_and(|run| end(run) > topic[0].sample.last_offset);
            }
        }
    }

    /// Each topic's keys and values, unless all that were read are null.
    pub fn report(&self) -> Vec<PartProfile> {
        let (partitions, mut topics) =
            (self.lock(), Vec::<(&str, [Option<PartProfile>; 2])>::new());
        for ((key, number), Partition { profiles, histories }) in partitions.iter() {
            if topics.last().is_none_or(|last| last.0 != key) {
                topics.push((key, [None, None]));
            }
            let shown = topics.last_mut().into_iter().flat_map(|last| &mut last.1);
            for ((shown, profile), history) in shown.zip(profiles).zip(histories) {
                if history.current.is_some() {
                    let change = self.change(profile, history, *number);
                    shown.get_or_insert_with(|| profile.clone()).changes.extend(change);
                }
            }
        }
        topics.into_iter().flat_map(|(_, parts)| parts).flatten().collect()
    }

    fn change(
        &self,
        profile: &PartProfile,
        history: &History,
        partition: Option<i32>,
    ) -> Option<FormatChange> {
        let [first, last] = history.lasting?;
        let usual = profile.format.map(|it| (it, profile.framing.unwrap_or(Framing::None)));
        let start =
            usual.filter(|_| history.is_past_sample && profile.basis == Some(Basis::Sample));
        // A listing does not warn if the input ends in the format that the sample showed.
        let from = match self.is_reported && first.look != last.look {
            true => first.look,
            false => start.filter(|&start| start != last.look)?,
        };
        let name = |look: Look| if look.1 == Framing::None { look.0.name() } else { look.1.name() };
        let offset = Some(last.first_offset).filter(|&offset| offset >= 0);
        Some(FormatChange { partition, offset, from: name(from), to: name(last.look) })
    }

    /// The warnings of a listing.
    pub(super) fn disagreements(&self) -> Vec<Finding> {
        let profiles = if self.is_reported { Vec::new() } else { self.report() };
        profiles.iter().flat_map(PartProfile::findings).collect()
    }

    fn watch(
        &self,
        (origin, batch): (&Origin, &Batch<'_>),
        records: Records<'_>,
        cache: &mut Cache,
        runs: &mut Runs,
    ) {
        let is_decoded = || Pending::of(origin).is_some_and(|it| it.decided().is_some());
        if !(self.is_reported || self.is_sequential && is_decoded()) {
            return;
        }
        let reader = self.decoding.reader(cache, Some(origin));
        let Some(first) = records.get(0).filter(|_| !reader.is_internal) else { return };
        if reader.internal_topic_of(Payload::of(&first, Part::Value)).is_some() {
            return;
        }
        let look_at = |record: &Record<'_>, part: Part| {
            part.of(record).and_then(|_| reader.profile(part).look(&Payload::of(record, part)))
        };
        // A batch has one producer, so a large one that looks as usual needs no check of every
        // record. Small ones may have been merged.
        let (count, is_large) = (records.len(), batch.header.record_count >= FEW_RECORDS);
        let usual = PARTS.map(|part| {
            let has =
                |look, index| records.get(index).and_then(|it| look_at(&it, part)) == Some(look);
            let is_of_all =
                |&look: &Look| [0, count / 2, count - 1].iter().all(|&at| has(look, at));
            reader.profile(part).usual().filter(|look| is_large && count > 3 && is_of_all(look))
        });
        let checked = if usual.contains(&None) { count } else { 1 };
        for (index, record) in records.iter().take(checked).enumerate() {
            let alike = PARTS.map(|part| match usual[part as usize] {
                Some(look) => (index == 0).then_some((look, count as u64)),
                None => look_at(&record, part).map(|look| (look, 1)),
            });
            if alike == [None; 2] {
                continue;
            }
            let first_offset = if origin.lacks_offsets { -1 } else { record.offset };
            let runs = runs.entry(batch.partition_of(origin, &record)).or_default();
            for (alike, runs) in alike.into_iter().zip(runs) {
                let Some((look, count)) = alike else { continue };
                match runs.last_mut().filter(|last| last.look == look) {
                    Some(last) => last.count += count,
                    None => runs.push(Run { look, first_offset, count }),
                }
            }
        }
    }
}

/// Does `job`, and notes how the payloads look.
pub(super) struct Watching<J> {
    pub job: J,
    pub profiles: Profiles,
}

impl<J: Job> Job for Watching<J> {
    type Output = (J::Output, Runs);
    type Scratch = (J::Scratch, Cache);

    fn scope(&self) -> Scope {
        self.job.scope()
    }

    fn takes_merged_batches(&self) -> bool {
        self.job.takes_merged_batches()
    }

    fn takes_mixed_partitions(&self) -> bool {
        self.job.takes_mixed_partitions()
    }

    fn row_size(&self) -> usize {
        self.job.row_size()
    }

    fn needs_outcomes(&self) -> bool {
        self.job.needs_outcomes()
    }

    fn hidden_secrets(&self, origin: &Origin, records: Records<'_>) -> Option<Finding> {
        self.job.hidden_secrets(origin, records)
    }

    #[inline]
    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        (scratch, cache): &mut Self::Scratch,
        (output, runs): &mut Self::Output,
    ) {
        self.job.visit(origin, batch, records, scratch, output);
        if !batch.header.control {
            self.profiles.watch((origin, batch), records, cache, runs);
        }
    }
}
