//! The files of a partition besides its segments and indexes.

use std::collections::{BTreeMap, VecDeque};

use bytes::Bytes;

use super::SalvageReport;
use super::writer::Writer;
use crate::broker_files::{
    self, EpochEntry, FileError, FileKind, FileName, LostOffsets, QuorumState, RESTORE_EPOCHS,
    read_producer_snapshot, read_topic_id,
};
use crate::finding::{Code, Finding, FindingList};
use crate::partition::Partition;
use crate::source::{File, ReadError, Window};

const BLOCK: usize = 256 << 10;

/// A file that is copied as it is, a block at a time.
pub(super) struct Copy {
    file: File,
    window: Option<Window>,
    position: u64,
}

impl Copy {
    /// Returns whether it is done.
    pub fn advance(&mut self, writer: &mut Writer) -> Result<bool, ReadError> {
        let window = match &mut self.window {
            Some(window) => window,
            closed => closed.insert(Window::new(self.file.open()?)),
        };
        window.release(self.position);
        let block = window.view(self.position, BLOCK).map_err(|cause| self.file.failure(cause))?;
        let block = &block[..block.len().min(BLOCK)];
        writer.write(self.file.name(), Bytes::copy_from_slice(block));
        self.position += block.len() as u64;
        Ok(block.len() < BLOCK)
    }
}

/// Writes the small ones, and returns the KRaft snapshots, which can be large.
pub(super) fn write(
    partition: &Partition,
    report: &SalvageReport,
    writer: &mut Writer,
    findings: &mut FindingList,
) -> Result<VecDeque<Copy>, ReadError> {
    findings.extend(write_epochs(partition, writer)?);
    write_producer_snapshots(partition, report, writer);
    type Check = fn(&[u8]) -> Option<FileError>;
    let checks: [(_, Check); 2] = [
        (FileKind::PartitionMetadata, |bytes| read_topic_id(bytes).err()),
        (FileKind::QuorumState, |bytes| QuorumState::read(bytes).err()),
    ];
    for (kind, check) in checks {
        let Some(file) = partition.file(kind) else { continue };
        // Even if it is damaged: without the file, a broker would discard the partition.
        let bytes = file.read()?;
        findings.extend(check(&bytes).map(|error| error.finding(kind, Some(file.path().into()))));
        writer.write(kind.name(), bytes);
    }
    let snapshots = partition.files(FileKind::MetadataSnapshot);
    Ok(snapshots.map(|(_, file)| Copy { file: file.clone(), window: None, position: 0 }).collect())
}

/// A gap looks like a new loss or like compaction, and a transaction's next marker like its own.
pub(super) fn write_lost_offsets(report: &SalvageReport, in_doubt: &[i64], writer: &mut Writer) {
    let is_lost = |&(first, last): &(i64, Option<i64>)| {
        let lost = &report.lost[report.lost.partition_point(|[_, last]| *last < first)..];
        lost.first().is_some_and(|[from, _]| last.is_none_or(|last| first.max(*from) <= last))
    };
    let (bases, held) = (writer.bases.clone(), writer.held.clone());
    // A segment by itself promises no offsets, so its holes need no note.
    let holes = report.kept.windows(2).map(|pair| (pair[0][1] + 1, Some(pair[1][0] - 1)));
    let start = bases.first().zip(held.first()).map(|(&base, it)| (base, Some(it.start - 1)));
    let holes = start.into_iter().chain(holes).filter(|it| writer.writes_folder() && is_lost(it));
    let holes = BTreeMap::from_iter(holes);
    for (number, (base, own)) in bases.into_iter().zip(&held).enumerate() {
        let after = (own.end, held.get(number + 1).map(|next| next.start - 1));
        let within = holes.range(base..own.end).map(|(&first, &last)| (first, last));
        let note = LostOffsets {
            gaps: within.chain(Some(after).filter(is_lost)).collect(),
            in_doubt: in_doubt.iter().copied().filter(|it| own.contains(it)).collect(),
        };
        if let Some(text) = Some(note.to_string()).filter(|text| !text.is_empty()) {
            writer.write(&FileName::lost_offsets_at(base), text.into());
        }
    }
}

/// The old checkpoint knows epochs without a batch, so it is kept if the batches bear it out.
/// Its entries before the first batch always are: they may stand for segments in tiered storage.
fn write_epochs(partition: &Partition, writer: &mut Writer) -> Result<Option<Finding>, ReadError> {
    let kind = FileKind::LeaderEpochs;
    let first_base = writer.bases.first().copied();
    let log_start = partition.checkpoints.log_start.max(first_base).unwrap_or(0);
    let log_end = writer.held.last().map_or(0, |held| held.end);

    let mut epochs = partition.stored_epochs().cloned().unwrap_or_default();
    epochs.truncate_to(log_end.saturating_add(1));
    let first_listed = epochs.entries().first().map(|entry| entry.start_offset);
    let has_earlier = first_listed.is_some_and(|start| start < log_start);
    if !epochs.check(&writer.epochs, log_start, log_end).is_empty() || first_listed.is_none() {
        epochs.truncate_to(log_start);
        let live = writer.epochs.iter().filter(|run| run.last >= log_start);
        live.for_each(|run| {
            epochs.assign(EpochEntry { epoch: run.epoch, start_offset: run.first.max(log_start) })
        });
    }
    let keeps_earlier = epochs.entries().first().map(|entry| entry.start_offset) == first_listed;
    let is_whole = has_earlier && keeps_earlier;
    if is_whole || !has_earlier && !partition.may_be_tiered() {
        writer.write(kind.name(), broker_files::write_epoch_checkpoint(epochs.entries()).into());
        return Ok(None);
    }
    if let Some(file) = partition.file(kind) {
        writer.write(kind.name(), file.read()?);
    }
    let message = "Earlier segments may be in tiered storage, and nothing here gives their leader epochs. So leader-epoch-checkpoint is not rebuilt: do not start the broker without a sound one.";
    Ok(Some(Finding::error(Code::EpochMismatch, message, RESTORE_EPOCHS)))
}

/// A broker replays the log from the last snapshot, so only those before any loss are kept.
fn write_producer_snapshots(partition: &Partition, report: &SalvageReport, writer: &mut Writer) {
    let kind = FileKind::ProducerSnapshot;
    let first_lost = report.lost.first().map_or(i64::MAX, |[first, _]| *first);
    let mut has_one = false;
    for (offset, file) in partition.files(kind) {
        // One that cannot be read, or that a running broker has deleted, only costs a longer replay.
        if offset.is_some_and(|it| it <= first_lost && writer.bases.binary_search(&it).is_ok())
            && let Ok(bytes) = file.read()
            && read_producer_snapshot(&bytes).is_ok()
        {
            writer.write(file.name(), bytes);
            has_one = true;
        }
    }
    // After a clean shutdown, a broker that finds none replays nothing, and forgets open transactions.
    if let Some(&base) = writer.bases.first().filter(|_| !has_one && writer.has_producers) {
        writer.write(&kind.name_at(base), broker_files::empty_producer_snapshot().into());
    }
}
