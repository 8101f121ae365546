//! Sorts the files of one folder into a partition, and sets aside what a broker would not load.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Partition, SegmentFiles};
use crate::broker_files::{FileKind, FileName, FolderName};
use crate::limits::MAX_OVERLAPPING_UPLOADS;
use crate::scan::ReadOptions;
use crate::source::{File, Origin};

/// The partition in a folder, and the `.log` files there that no broker named.
pub(super) fn gather(
    folder: &str,
    place: Option<FolderName<'_>>,
    files: &[File],
) -> (Partition, Vec<File>) {
    let mut partition = Partition {
        folder: folder.into(),
        topic: place.map(|place| place.topic.into()),
        partition: place.map(|place| place.partition),
        named_topic_id: place.and_then(|place| place.topic_id).map(Into::into),
        ..Partition::default()
    };
    let (mut loose, mut swaps) = (Vec::new(), Vec::new());
    let mut first_cleaned = i64::MAX;
    let mut indexes = HashMap::new();
    for file in files {
        if FileName::lost_offsets_of(file.name()).is_some() {
            partition.salvage_notes.push(file.clone());
        }
        let Some(name) = FileName::parse(file.name()) else { continue };
        match (name.kind, FileName::base_offset(file.name()), name.leftover) {
            (FileKind::Log, None, None) => loose.push(file.clone()),
            (FileKind::Log, base @ Some(_), None) => {
                partition.segments.push(partition.segment(file, base));
            }
            (FileKind::Log, base @ Some(_), Some(".swap")) => {
                swaps.push(partition.segment(file, base));
            }
            (FileKind::OffsetIndex | FileKind::TimeIndex, Some(base), None) => {
                indexes.insert((base, name.kind == FileKind::TimeIndex), file);
            }
            (_, _, None) => partition.others.push(file.clone()),
            (_, base, Some(ending)) => {
                if let (Some(base), ".cleaned") = (base, ending) {
                    first_cleaned = first_cleaned.min(base);
                }
                partition.leftovers.push(file.clone());
            }
        }
    }
    let is_tiered = partition.segments.iter().any(|it| FileName::is_tiered(it.log.name()));
    for segment in partition.segments.iter_mut().filter(|_| !is_tiered) {
        let mut index = |is_time| indexes.remove(&(segment.base_offset?, is_time)).cloned();
        (segment.offset_index, segment.time_index) = (index(false), index(true));
    }
    // A broker renames a segment's files one by one when it deletes or replaces it.
    let is_leftover = |base| partition.leftovers.iter().any(|it| base_of(it) == Some(base));
    let is_swap = |base| swaps.iter().any(|swap| swap.base_offset == Some(base));
    let orphans = indexes.into_keys().map(|(base, _)| base);
    partition.orphans =
        orphans.filter(|&it| !is_tiered && !is_leftover(it) && !is_swap(it)).collect();

    let unfinished = swaps.extract_if(.., |swap| swap.base_offset >= Some(first_cleaned));
    partition.leftovers.extend(unfinished.map(|swap| swap.log));
    finish_swap(&mut partition, swaps);
    if is_tiered {
        note_overlaps(&mut partition);
    }
    (partition, loose)
}

fn base_of(file: &File) -> Option<i64> {
    FileName::base_offset(file.name())
}

impl Partition {
    /// `log` as one of its segments, without indexes.
    pub(super) fn segment(&self, log: &File, base_offset: Option<i64>) -> SegmentFiles {
        let origin = Origin { file: Some(log.path().into()), ..self.origin() };
        SegmentFiles::new(log.clone(), Arc::new(origin), base_offset)
    }
}

/// A `.swap` is a finished piece of compaction, which replaces the segments that it covers.
fn finish_swap(partition: &mut Partition, swaps: Vec<SegmentFiles>) {
    let (Some(first), Some(last)) = (swaps.first(), swaps.last()) else { return };
    let alone = Arc::new(Partition::lone(last.log.clone(), last.origin.clone()));
    let (Some(start), Ok(bounds)) = (first.base_offset, alone.bounds(ReadOptions::default()))
    else {
        return partition.leftovers.extend(swaps.into_iter().map(|swap| swap.log));
    };
    let replaced = partition.segments.extract_if(.., |old| {
        old.base_offset.is_some_and(|base| (start..bounds.log_end).contains(&base))
            || old.base_offset == last.base_offset
    });
    partition.leftovers.extend(replaced.map(|old| old.log));
    partition.segments.extend(swaps);
    partition.segments.sort_by_key(|segment| segment.base_offset);
}

/// A new leader uploads its own segments, which can start before the end of those already in
/// tiered storage. Their bytes are the same, so an object can reach only past smaller ones.
fn note_overlaps(partition: &mut Partition) {
    let (mut before, mut reaches, mut earliest) = (0, Vec::new(), 0);
    for (number, segment) in partition.segments.iter_mut().enumerate() {
        while reaches.get(earliest).is_some_and(|&reach| reach < before) {
            earliest += 1;
        }
        segment.overlapped_by = earliest.min(number.saturating_sub(1))..number;
        before += segment.log.size();
        // Those that it covers may overlap each other too.
        reaches.push(before + MAX_OVERLAPPING_UPLOADS * segment.log.size());
    }
    partition.has_overlaps = true;
}
