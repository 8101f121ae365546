//! The files of a partition besides its segments and indexes.

use std::collections::VecDeque;

use bytes::Bytes;

use super::Report;
use super::writer::Writer;
use crate::finding::FindingList;
use crate::log::{self, FileError, FileKind, QuorumState, read_producer_snapshot, read_topic_id};
use crate::partition::{EpochCheckpoint, Epochs, Partition};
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
    report: &Report,
    writer: &mut Writer,
    findings: &mut FindingList,
) -> Result<VecDeque<Copy>, ReadError> {
    write_epochs(partition, writer);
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

/// The old checkpoint knows epochs without a batch, so it is kept if the batches bear it out.
fn write_epochs(partition: &Partition, writer: &mut Writer) {
    let first_base = writer.bases.first().copied();
    let log_start = partition.checkpoints.log_start.max(first_base).unwrap_or(0);
    let log_end = writer.last_offset.map(|last| last.saturating_add(1));
    let log_end = log_end.max(writer.bases.last().copied()).unwrap_or(0);

    let mut old = EpochCheckpoint::read(partition).stored;
    old.iter_mut().for_each(|epochs| epochs.truncate_to(log_end.saturating_add(1)));
    let fits = |epochs: &Epochs| epochs.check(&writer.epochs, log_start, log_end).is_empty();
    let epochs = old.filter(fits).unwrap_or_else(|| {
        let mut epochs = Epochs::default();
        epochs.catch_up(&writer.epochs);
        epochs.start_at(log_start);
        epochs
    });
    writer
        .write(FileKind::LeaderEpochs.name(), log::write_epoch_checkpoint(epochs.entries()).into());
}

/// A broker replays the log from the last snapshot, so only those before any loss are kept.
fn write_producer_snapshots(partition: &Partition, report: &Report, writer: &mut Writer) {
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
        writer.write(&kind.name_at(base), log::empty_producer_snapshot().into());
    }
}
