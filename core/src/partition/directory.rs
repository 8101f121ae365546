//! Sorts the files of a folder into partitions, and sets aside what a broker would not load.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::{Checkpoints, Partition, SegmentFiles, base_offset_of, unreadable};
use crate::finding::Finding;
use crate::log::{FileKind, FileName, FolderName, read_offset_checkpoint};
use crate::scan::ReadOptions;
use crate::source::{File, Origin, split_path};

/// A partition's folder, a log directory, or any folder with some of those in it.
pub(crate) struct Directory {
    /// Everything in it, by folder and name. A path that starts with `../` lies beside it.
    pub files: Vec<File>,
    /// By topic, partition and path, without the folders that are on their way out or in.
    pub partitions: Vec<Arc<Partition>>,
}

impl Directory {
    /// Reads the checkpoints, and no segment unless a swap was interrupted.
    pub fn new(name: Option<&str>, mut files: Vec<File>) -> Self {
        files.sort_by(|a, b| (a.folder(), a.name()).cmp(&(b.folder(), b.name())));
        let folders: BTreeMap<&str, &[File]> = files
            .chunk_by(|a, b| a.folder() == b.folder())
            .map(|files| (files[0].folder(), files))
            .collect();
        let mut log_directories = HashMap::new();
        let mut partitions = Vec::new();
        for (&folder, files) in folders.iter().filter(|(folder, _)| is_live(folder)) {
            let own_name = if folder.is_empty() { name } else { Some(split_path(folder).1) };
            let place = own_name.and_then(FolderName::parse);
            let (mut partition, loose) = gather(folder, place, files);
            // Not `bootstrap.checkpoint`: that lies in a log directory, which may be `broker-1`.
            let has_snapshot = partition.files(FileKind::MetadataSnapshot).any(|it| it.0.is_some());
            let has_metadata = partition.file(FileKind::PartitionMetadata).is_some();
            let is_partition =
                !partition.segments.is_empty() || place.is_some() && (has_metadata || has_snapshot);
            if is_partition {
                // The checkpoints are about the partition that has taken a deleted one's name.
                if place.is_some_and(|place| matches!(place.leftover, None | Some("-future"))) {
                    let parent = if folder.is_empty() { ".." } else { split_path(folder).0 };
                    let beside = folders.get(parent).copied().unwrap_or_default();
                    log_directories
                        .entry(parent)
                        .or_insert_with(|| CheckpointFiles::read(beside))
                        .apply(&mut partition);
                }
                partitions.push(Arc::new(partition));
            }
            partitions.extend(loose.into_iter().map(|file| {
                let origin = Origin { file: Some(file.path().into()), ..Origin::default() };
                Arc::new(Partition::lone(file, Arc::new(origin)))
            }));
        }
        partitions.sort_by_cached_key(|one| {
            let path = one.segments.first().map(|segment| segment.origin.file.clone());
            (one.topic.clone(), one.partition, path)
        });
        Self { files, partitions }
    }

    /// One file, taken by itself.
    pub fn of_file(file: File, origin: Arc<Origin>) -> Self {
        let partitions = vec![Arc::new(Partition::lone(file.clone(), origin))];
        Self { files: vec![file], partitions }
    }

    /// The files in folders that are on their way out or in.
    pub fn leftovers(&self) -> impl Iterator<Item = &File> {
        self.files.iter().filter(|file| file.folder() != ".." && !is_live(file.folder()))
    }
}

fn is_live(folder: &str) -> bool {
    let is_leftover = |name| FolderName::parse(name).is_some_and(|name| name.leftover.is_some());
    folder != ".." && !folder.split('/').any(is_leftover)
}

/// The partition in a folder, and the `.log` files there that no broker named.
fn gather(folder: &str, place: Option<FolderName<'_>>, files: &[File]) -> (Partition, Vec<File>) {
    let mut partition = Partition {
        folder: folder.into(),
        topic: place.map(|place| place.topic.into()),
        partition: place.map(|place| place.partition),
        ..Partition::default()
    };
    let (mut loose, mut swaps) = (Vec::new(), Vec::new());
    let mut first_cleaned = i64::MAX;
    let mut indexes = HashMap::new();
    for file in files {
        let Some(name) = FileName::parse(file.name()) else { continue };
        match (name.kind, base_offset_of(file), name.leftover) {
            (FileKind::Log, None, None) => loose.push(file.clone()),
            (FileKind::Log, Some(_), None) => partition.segments.push(segment(&partition, file)),
            (FileKind::Log, Some(_), Some(".swap")) => swaps.push(segment(&partition, file)),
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
    for segment in &mut partition.segments {
        let index = |is_time| indexes.get(&(segment.base_offset?, is_time)).copied().cloned();
        (segment.offset_index, segment.time_index) = (index(false), index(true));
    }
    let unfinished = swaps.extract_if(.., |swap| swap.base_offset >= Some(first_cleaned));
    partition.leftovers.extend(unfinished.map(|swap| swap.log));
    finish_swap(&mut partition, swaps);
    (partition, loose)
}

fn segment(partition: &Partition, log: &File) -> SegmentFiles {
    let origin = Origin { file: Some(log.path().into()), ..partition.origin() };
    SegmentFiles {
        base_offset: base_offset_of(log),
        origin: Arc::new(origin),
        log: log.clone(),
        offset_index: None,
        time_index: None,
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

type Offsets = HashMap<(String, i32), i64>;

/// The offset checkpoints of one log directory.
#[derive(Default)]
struct CheckpointFiles {
    log_starts: Option<Offsets>,
    high_watermarks: Option<Offsets>,
    cleaned: Option<Offsets>,
    findings: Vec<Finding>,
}

impl CheckpointFiles {
    fn read(files: &[File]) -> Self {
        let mut findings = Vec::new();
        let mut read = |kind: FileKind, consequence: Option<&str>| {
            let file = files.iter().find(|file| file.name() == kind.name())?;
            let mut finding = match file.read().map(|bytes| read_offset_checkpoint(&bytes)) {
                Ok(Ok(entries)) => {
                    let entries = entries.into_iter().filter(|entry| entry.offset >= 0);
                    return Some(entries.map(|it| ((it.topic, it.partition), it.offset)).collect());
                }
                Ok(Err(error)) => error.finding(kind, None),
                Err(error) => unreadable(&error),
            };
            finding.message = format!("{} {}", finding.message, consequence?);
            findings.push(finding.in_file(Some(file.path().into())).downgraded());
            None
        };
        Self {
            log_starts: read(FileKind::LogStartOffsets, Some("So deleted records may be shown.")),
            high_watermarks: read(FileKind::HighWatermarks, Some("So the log end stands in.")),
            cleaned: read(FileKind::CleanerOffsets, None),
            findings,
        }
    }

    fn apply(&self, partition: &mut Partition) {
        let Some(key) = partition.topic.clone().zip(partition.partition) else { return };
        let offset = |offsets: &Option<Offsets>| offsets.as_ref()?.get(&key).copied();
        partition.checkpoints = Checkpoints {
            log_start: offset(&self.log_starts),
            has_log_starts: self.log_starts.is_some(),
            high_watermark: offset(&self.high_watermarks),
            cleaned_to: offset(&self.cleaned).or(self.cleaned.as_ref().map(|_| 0)),
        };
        partition.findings = self.findings.clone();
    }
}
