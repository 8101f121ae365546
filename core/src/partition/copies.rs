//! Several copies of one partition, read so that each offset comes once.
//!
//! One copy is read whole. The others only add the segments that it lacks, as a mix of copies that
//! were compacted at different times could bring deleted keys back.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use super::originals::find_originals;
use super::{Partition, SegmentFiles};
use crate::broker_files::{FileKind, FileName};
use crate::finding::{Code, Finding};
use crate::limits::MAX_COMPARED_SEGMENTS;
use crate::record::BatchStart;
use crate::source::{File, Origin};
use crate::text::list_some;

const CHOOSE_ONE: &str = "Give the folder of the one that you want. `recordscope diff LEADER FOLLOWER` shows where they part.";

/// The folders that are named for one topic and partition.
pub(crate) struct Replicas {
    /// The replicas, sorted by path; at least one.
    pub each: Vec<Arc<Partition>>,
    as_one: OnceLock<Arc<Partition>>,
}

impl Replicas {
    pub(super) fn new(each: Vec<Arc<Partition>>) -> Self {
        Self { each, as_one: OnceLock::new() }
    }

    /// One partition with each offset once. If the replicas have diverged, it is the latest alone,
    /// with an error.
    pub fn as_one(&self) -> &Arc<Partition> {
        match &self.each[..] {
            [only] => only,
            // Keeps the merging, and all the evidence that it reads, out of the reading engine.
            _ if !cfg!(feature = "complete") => unimplemented!("folders need `complete`"),
            _ => self.as_one.get_or_init(|| Arc::new(self.merge())),
        }
    }

    fn merge(&self) -> Partition {
        let end = |it: &Partition| {
            it.last_intact_batch().map(|last| (last.last_offset, last.leader_epoch))
        };
        let mut ranked: Vec<_> = self.each.iter().map(Partition::as_read).collect();
        ranked.sort_by_cached_key(|it| std::cmp::Reverse((end(it), it.size())));
        let have_diverged = ranked[1..].iter().any(|it| agreement(ranked[0], it) == Some(false));
        if have_diverged {
            ranked.sort_by_cached_key(|it| std::cmp::Reverse(end(it).map(|(_, epoch)| epoch)));
        }
        let (mut first, others) = (Partition::clone(ranked[0]), &ranked[1..]);
        let (name, chosen) = (first.name().unwrap_or_default(), first.path().to_owned());
        let paths = list_some(others.iter().map(|it| it.path()));
        let finding = if have_diverged {
            let message = format!(
                "The copies of {name} hold different records at one offset. {chosen} has the latest leader epoch; the other choices are {paths}."
            );
            Finding::error(Code::ReplicasDiverged, message, CHOOSE_ONE).in_file(Some(chosen))
        } else {
            others.iter().for_each(|other| drop(first.fill_from(other, false)));
            let message = format!(
                "There are {} copies of {name}, and each offset is read once: from {chosen}, and from {paths} only where that lacks a segment.",
                ranked.len()
            );
            let fix = "Give one folder to read just that copy, as where the first is damaged. `recordscope diff` compares two of them.";
            Finding::warning(Code::CopyLeftOut, message, fix).in_file(Some(others[0].path().into()))
        };
        first.findings.push(finding);
        first
    }
}

/// All that looks like a partition or a segment in an input, until the copies are told apart.
#[derive(Default)]
pub(super) struct Copies {
    partitions: Vec<Partition>,
    /// The `.log` files that no broker named, each with the number of the partition in its folder.
    loose: Vec<(File, Option<usize>)>,
}

impl Copies {
    pub fn add(&mut self, partition: Partition, mut loose: Vec<File>) {
        let is_renamed = |file: &File| FileName::offset_within(file.name()).is_some();
        // Not `bootstrap.checkpoint`: that lies in a log directory, which may be `broker-1`.
        let has_snapshot = partition.files(FileKind::MetadataSnapshot).any(|it| it.0.is_some());
        let is_named = partition.topic.is_some()
            && (has_snapshot
                || partition.file(FileKind::PartitionMetadata).is_some()
                || !partition.orphans.is_empty());
        let host = (is_named || !partition.segments.is_empty()).then_some(self.partitions.len());
        if host.is_some() {
            self.partitions.push(partition);
        }
        // Of two renamed copies, the one with the shorter name is taken for the original.
        loose.sort_by_key(|file| (!is_renamed(file), file.name().len()));
        self.loose.extend(loose.into_iter().map(|file| (file, host)));
    }

    pub fn folders(&self) -> impl Iterator<Item = &str> {
        self.partitions.iter().map(|partition| partition.folder.as_str())
    }

    /// The partitions as a broker would load them, and again with the segments that only a copy
    /// has.
    pub fn sort_out(
        self,
        findings: &mut Vec<(Origin, Finding)>,
    ) -> (Vec<Arc<Partition>>, Vec<Replicas>) {
        let loaded: Vec<_> = self.partitions.into_iter().map(Arc::new).collect();
        let originals = find_originals(&loaded, findings);
        let mut read = loaded.clone();
        for (copy, original) in loaded.iter().zip(&originals) {
            if let Some(original) = *original {
                in_order_mut(&mut read[original]).take_copy(copy.as_read(), false);
            }
        }
        let (mut lone, mut renamed) = (Vec::new(), HashMap::new());
        for (file, host) in self.loose {
            let origin = Arc::new(Origin { file: Some(file.path().into()), ..Origin::default() });
            let mut copy = Partition::lone(file.clone(), origin);
            let named = FileName::offset_within(file.name());
            let host = host.map(|host| originals[host].unwrap_or(host));
            let is_part = |host: &usize| {
                let host = &loaded[*host];
                named.is_some() || host.topic.is_some() || agreement(host, &copy) == Some(true)
            };
            if let Some(host) = host.filter(is_part) {
                let first = || copy.segments[0].first_intact_batch().map(|peeked| peeked.offset);
                copy.segments[0].base_offset = named.or_else(first);
                in_order_mut(&mut read[host]).take_copy(&copy, named.is_none());
                continue;
            }
            let first = named.and_then(|_| copy.segments[0].first_intact_batch());
            let twin = first.map(|it| renamed.entry((it.offset, it.crc)).or_insert(file.clone()));
            match twin.filter(|twin| twin.path() != file.path()) {
                Some(twin) => {
                    let message = format!("It is a copy of {}, and is left out.", twin.path());
                    findings.push((Origin::default(), left_out(file.path(), message)));
                }
                None => lone.push(Arc::new(copy)),
            }
        }
        let in_order = |all: Vec<Arc<Partition>>| {
            let own = all.into_iter().zip(&originals).filter(|(_, original)| original.is_none());
            let mut all: Vec<_> = own.map(|(it, _)| it).chain(lone.iter().cloned()).collect();
            all.sort_by_cached_key(|one| {
                let path = one.segments.first().map(|segment| segment.origin.file.clone());
                (one.topic.clone(), one.partition, path)
            });
            all
        };
        let are_replicas = |a: &Arc<Partition>, b: &Arc<Partition>| {
            a.topic.is_some() && (&a.topic, a.partition) == (&b.topic, b.partition)
        };
        let read = in_order(read);
        let replicas = read.chunk_by(are_replicas).map(|each| Replicas::new(each.into()));
        (in_order(loaded), replicas.collect())
    }
}

fn in_order_mut(partition: &mut Arc<Partition>) -> &mut Partition {
    *partition = partition.as_read().clone();
    Arc::make_mut(partition)
}

pub(super) fn left_out(path: &str, message: String) -> Finding {
    let fix = "To read it, give it by itself.";
    Finding::warning(Code::CopyLeftOut, message, fix).in_file(Some(path.into()))
}

/// Whether two logs have the same records; `None` if no offset can be compared. Replicas that
/// agree in one batch agree in all before it, but files get mixed up, and the last batch of the
/// shorter may be missing in the other. So this also looks where some segments start.
fn agreement(one: &Partition, other: &Partition) -> Option<bool> {
    if one.topic_id().zip(other.topic_id()).is_some_and(|(a, b)| a != b) {
        return Some(false);
    }
    let (a, b) = (one.last_intact_batch()?, other.last_intact_batch()?);
    let (last, shorter, longer) =
        if a.last_offset <= b.last_offset { (a, one, other) } else { (b, other, one) };
    let agrees = |peeked: BatchStart| {
        let twin = longer.batch_start_at(peeked.last_offset);
        if twin.is_some_and(|it| (it.last_offset, it.crc) == (peeked.last_offset, peeked.crc)) {
            return Some(true);
        }
        let listed = || longer.stored_epochs()?.epoch_at(peeked.last_offset);
        let epoch = twin.map(|twin| twin.leader_epoch).or_else(listed)?;
        match twin {
            _ if epoch != peeked.leader_epoch && epoch.min(peeked.leader_epoch) >= 0 => Some(false),
            Some(_) if !one.may_be_compacted() && !other.may_be_compacted() => Some(false),
            _ => None,
        }
    };
    let step = shorter.segments.len().div_ceil(MAX_COMPARED_SEGMENTS);
    let starts = shorter.segments.iter().step_by(step).filter_map(SegmentFiles::first_intact_batch);
    let mut verdicts = std::iter::once(last).chain(starts).filter_map(agrees);
    Some(verdicts.next()? && verdicts.all(|agrees| agrees))
}

impl Partition {
    /// Reports `copy` in a finding, and takes from it the segments that this partition lacks.
    fn take_copy(&mut self, copy: &Partition, must_fit: bool) {
        let differs = agreement(self, copy) == Some(false);
        // Only a name or a checkpoint shows which of the two is the broker's own.
        let is_original = self.checkpoints.high_watermark.is_some()
            || copy.is_lone
            || self.topic.is_some() && copy.topic.is_none();
        if differs && !is_original {
            let message = format!("It and {} hold different records at one offset.", copy.path());
            let finding = Finding::error(Code::ReplicasDiverged, message, CHOOSE_ONE);
            return self.findings.push(finding.in_file(Some(self.path().into())));
        }
        let added = if differs { Vec::new() } else { self.fill_from(copy, must_fit) };
        let message = match &added[..] {
            [] if differs => {
                "It holds other records than the partition around it, and is left out.".into()
            }
            [] => "It fills no gap between the partition's own segments, and is left out. Keep it if those are damaged, as it may be intact there.".into(),
            _ => format!(
                "It holds offsets that the partition's own segments lack, so those are read from {}. A broker would not load them.",
                list_some(added.iter())
            ),
        };
        self.findings.push(left_out(copy.path(), message));
    }

    /// Adds the segments of `other` that reach into its gaps, and returns their paths. If they
    /// `must_fit`, they have to start or end just where a gap does.
    fn fill_from(&mut self, other: &Partition, must_fit: bool) -> Vec<String> {
        let gaps = self.gaps_between_segments();
        let fills = |segment: &SegmentFiles| {
            let Some(extent) = segment.extent() else { return false };
            let (first, last) = (segment.base_offset.unwrap_or(*extent.start()), *extent.end());
            gaps.iter().any(|gap| match must_fit {
                true if *gap.end() == i64::MAX => {
                    first == *gap.start() && self.checkpoints.high_watermark > Some(last)
                }
                true => first == *gap.start() || last == *gap.end(),
                false => first <= *gap.end() && last >= *gap.start(),
            })
        };
        // A copy may have been made of a misnamed segment.
        let by_content = |mut segment: SegmentFiles| {
            let (base, first) =
                (segment.base_offset, segment.first_intact_batch().map(|it| it.offset));
            let is_between =
                |own: &SegmentFiles| base < own.base_offset && own.base_offset <= first;
            let is_misnamed = first < base || self.segments.iter().any(is_between);
            segment.base_offset = first.filter(|_| is_misnamed).or(base);
            segment
        };
        let added = Vec::from_iter(other.with_sources().into_iter().map(by_content).filter(fills));
        if added.is_empty() {
            return Vec::new();
        }
        (self.segments, self.has_overlaps) = (self.with_sources(), true);
        let paths = added.iter().map(|segment| segment.log.path().into()).collect();
        for segment in added {
            let origin = self.segment(&segment.log, None).origin;
            let is_its = |file: &&File| FileName::base_offset(file.name()) == segment.base_offset;
            let is_new = |file: &&File| self.others.iter().all(|own| own.name() != file.name());
            let companions =
                Vec::from_iter(other.others.iter().filter(is_its).filter(is_new).cloned());
            self.others.extend(companions);
            self.orphans.retain(|&base| Some(base) != segment.base_offset);
            self.segments.push(SegmentFiles { origin, ..segment });
        }
        self.others.sort_by(|a, b| a.name().cmp(b.name()));
        self.segments.sort_by_key(|segment| segment.base_offset);
        (self.segments.iter_mut().enumerate()).for_each(|(at, it)| it.overlapped_by = 0..at);
        paths
    }

    /// Its segments, each linked to this partition, so that in a mix of copies it is judged by its
    /// own neighbours.
    fn with_sources(&self) -> Vec<SegmentFiles> {
        let own = Arc::new(self.clone());
        let with_source = |(number, segment): (usize, &SegmentFiles)| SegmentFiles {
            source: segment.source.clone().or_else(|| Some((own.clone(), number))),
            ..segment.clone()
        };
        self.segments.iter().enumerate().map(with_source).collect()
    }

    /// The offsets before, between and after its segments, but for what compaction may have taken.
    fn gaps_between_segments(&self) -> Vec<RangeInclusive<i64>> {
        let (mut gaps, mut next) = (Vec::new(), 0);
        for (number, segment) in self.segments.iter().enumerate() {
            let base = segment.base_offset.unwrap_or(0);
            let is_lost = |gap: &RangeInclusive<i64>| {
                number == 0
                    || self.orphans.range(gap.clone()).next().is_some()
                    || !self.may_be_compacted()
            };
            gaps.extend((next < base).then(|| next..=base - 1).filter(is_lost));
            let end = segment.last_intact_batch().map(|last| last.last_offset.saturating_add(1));
            next = next.max(end.unwrap_or(base));
        }
        gaps.push(next..=i64::MAX);
        gaps
    }
}
