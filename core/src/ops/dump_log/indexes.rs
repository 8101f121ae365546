//! The three indexes, and producer snapshots.

use std::fmt::Write;
use std::sync::Arc;

use bytes::Bytes;

use super::segment::{damage, whole_frame};
use super::{DumpOptions, Open, Printed, Remarks, Stop, java, remark, unreadable};
use crate::broker_files::{
    AbortedEntry, Entry, FileKind, FileName, Index, OffsetEntry, ProducerSnapshot, TimeEntry,
    read_entries,
};
use crate::finding::Code;
use crate::limits::DEFAULT_MAX_BATCH_SIZE;
use crate::record::{BatchStart, Decoder};
use crate::source::{ReadAt, Source, read_exactly, read_whole};
use crate::wire::Cursor;

const ENTRIES_PER_STEP: usize = 256;

/// An offset or time index, with the segment that its entries are checked against.
pub(super) struct IndexDump {
    path: String,
    kind: FileKind,
    base: i64,
    bytes: Bytes,
    slot: usize,
    log: Arc<dyn ReadAt>,
    /// Where a time index's offsets are looked up.
    offsets: Option<Arc<dyn ReadAt>>,
    /// The last offset that was looked up, and where its batch is.
    reached: (i64, u64),
    previous_timestamp: i64,
    decoder: Decoder,
    /// Pairs of what the index says and what it should fit.
    mismatches: Vec<(i64, i64)>,
    falling: Vec<(i64, i64)>,
    missing: Vec<(i64, i64)>,
}

impl IndexDump {
    /// `None` if there is no more to say about it.
    pub fn begin(
        path: &str,
        name: FileName,
        open: &Open,
        options: &DumpOptions,
        output: &mut String,
    ) -> Result<Option<Self>, Stop> {
        let (kind, base) = (name.kind, name.offset.unwrap_or(0));
        let bytes = open(path)
            .and_then(|file| read_whole(Source::Seekable(file)))
            .map_err(unreadable(path))?;
        let sibling =
            |other: FileKind| path.trim_end_matches(kind.name()).to_owned() + other.name();
        let log_path = sibling(FileKind::Log);
        let log = open(&log_path).map_err(unreadable(&log_path))?;
        let is_empty = kind == FileKind::OffsetIndex && bytes.len() < OffsetEntry::SIZE;
        // The tool crashes on the padding of an empty segment's index.
        let has_no_batch = kind == FileKind::OffsetIndex
            && !options.index_sanity_check
            && bytes.iter().all(|&byte| byte == 0)
            && frame_at(&*log, 0).map_err(unreadable(&log_path))?.is_none();
        if is_empty || has_no_batch {
            let _ = writeln!(output, "{path} is empty.");
            return Ok(None);
        }
        if options.index_sanity_check {
            if let Some(problem) = insanity(kind, &bytes, base) {
                return Err(damage(Code::BadIndex, path, problem).into());
            }
            let _ = writeln!(output, "{path} passed sanity check.");
            return Ok(None);
        }
        Ok(Some(Self {
            offsets: open(&sibling(FileKind::OffsetIndex)).ok(),
            path: path.into(),
            kind,
            base,
            bytes,
            slot: 0,
            log,
            reached: (i64::MIN, 0),
            previous_timestamp: -1,
            decoder: Decoder::default(),
            mismatches: Vec::new(),
            falling: Vec::new(),
            missing: Vec::new(),
        }))
    }

    /// Returns whether the file is done.
    pub fn advance(
        &mut self,
        options: &DumpOptions,
        output: &mut String,
        remarks: &mut Remarks,
    ) -> Result<bool, Stop> {
        for _ in 0..ENTRIES_PER_STEP {
            let line = match self.kind {
                FileKind::OffsetIndex => self.next_offset_entry()?,
                _ => self.next_time_entry()?,
            };
            let Some(line) = line else {
                self.finish(remarks);
                return Ok(true);
            };
            output.extend((!options.verify_index_only).then_some(line));
            self.slot += 1;
        }
        Ok(false)
    }

    /// The tool takes the base offset for padding in any entry but the first.
    fn entry<E: Entry>(&self, offset: impl Fn(&E) -> i64) -> Option<E> {
        let entry = E::from_bytes(self.bytes.get(self.slot * E::SIZE..)?, self.base)?;
        (self.slot == 0 || offset(&entry) != self.base).then_some(entry)
    }

    fn next_offset_entry(&mut self) -> Result<Option<String>, Stop> {
        let Some(OffsetEntry { offset, position }) = self.entry(|it: &OffsetEntry| it.offset)
        else {
            return Ok(None);
        };
        let peeked = frame_at(&*self.log, position as u64).map_err(unreadable(&self.path))?;
        let peeked = peeked.ok_or_else(|| {
            let message = format!("There is no batch at position {position}, for offset {offset}.");
            damage(Code::BadIndex, &self.path, message)
        })?;
        if peeked.last_offset != offset {
            self.mismatches.push((offset, peeked.last_offset));
        }
        Ok(Some(format!("offset: {offset} position: {position}\n")))
    }

    fn next_time_entry(&mut self) -> Result<Option<String>, Stop> {
        let Some(TimeEntry { timestamp, offset }) = self.entry(|it: &TimeEntry| it.offset) else {
            return Ok(None);
        };
        match self.find_batch(offset).map_err(unreadable(&self.path))? {
            Some((position, peeked)) if peeked.last_offset == offset => {
                let highest = self.highest_timestamp(position, &peeked)?;
                if highest != timestamp {
                    self.mismatches.push((timestamp, highest));
                }
                if self.previous_timestamp >= timestamp {
                    self.falling.push((timestamp, self.previous_timestamp));
                }
            }
            other => {
                self.missing.push((offset, other.map_or(-1, |(_, peeked)| peeked.last_offset)))
            }
        }
        self.previous_timestamp = timestamp;
        Ok(Some(format!("timestamp: {timestamp} offset: {offset}\n")))
    }

    /// The first batch that reaches `offset`.
    fn find_batch(&mut self, offset: i64) -> std::io::Result<Option<(u64, BatchStart)>> {
        let indexed = match &self.offsets {
            Some(file) => Index::<OffsetEntry>::open(&**file, self.base)?.floor(offset)?,
            None => None,
        };
        let from_last = if self.reached.0 <= offset { self.reached.1 } else { 0 };
        let mut position = indexed.map_or(from_last, |entry| entry.position as u64);
        while let Some(peeked) = frame_at(&*self.log, position)? {
            self.reached = (offset, position);
            if peeked.last_offset >= offset {
                return Ok(Some((position, peeked)));
            }
            position += peeked.size() as u64;
        }
        Ok(None)
    }

    fn highest_timestamp(&mut self, position: u64, peeked: &BatchStart) -> Result<i64, Stop> {
        let mut batch = vec![0; peeked.size().min(DEFAULT_MAX_BATCH_SIZE)];
        read_exactly(&*self.log, position, &mut batch).map_err(unreadable(&self.path))?;
        let (_, decoded) = self.decoder.open(&batch, DEFAULT_MAX_BATCH_SIZE).map_err(|fault| {
            let finding = fault.describe(position, peeked.is_compressed);
            let message = format!("In the segment, at position {position}: {}", finding.message);
            damage(finding.code, &self.path, message)
        })?;
        Ok(decoded.records().iter().map(|record| record.timestamp).fold(-1, i64::max))
    }

    fn finish(&self, remarks: &mut Remarks) {
        let path = &self.path;
        if self.kind == FileKind::OffsetIndex {
            let line = |(index, log): &_| format!("  Index offset: {index}, log offset: {log}");
            let title = format!("Mismatches in :{path}");
            return remark(
                &mut remarks.wrong_offsets,
                &title,
                self.mismatches.iter().rev().map(line),
            );
        }
        remark(
            &mut remarks.wrong_timestamps,
            &format!("Found timestamp mismatch in :{path}"),
            (self.mismatches.iter())
                .map(|(index, log)| format!("  Index timestamp: {index}, log timestamp: {log}")),
        );
        remark(
            &mut remarks.falling_timestamps,
            &format!("Found out of order timestamp in :{path}"),
            self.falling.iter().map(|(index, previous)| {
                format!("  Index timestamp: {index}, Previously indexed timestamp: {previous}")
            }),
        );
        remark(
            &mut remarks.missing_offsets,
            "The following indexed offsets are not found in the log.",
            (self.missing.iter())
                .map(|(index, log)| format!("Indexed offset: {index}, found log offset: {log}")),
        );
    }
}

fn frame_at(log: &dyn ReadAt, position: u64) -> std::io::Result<Option<BatchStart>> {
    let left = log.size().saturating_sub(position);
    let head = &mut [0; BatchStart::PEEK][..left.min(BatchStart::PEEK as u64) as usize];
    read_exactly(log, position, head)?;
    Ok(whole_frame(head, left).filter(|peeked| peeked.length >= BatchStart::LEAST_LENGTH))
}

/// Kafka's sanity check, but without the padding, on which the tool fails every active time index.
fn insanity(kind: FileKind, bytes: &[u8], base: i64) -> Option<String> {
    let (size, last_offset) = if kind == FileKind::OffsetIndex {
        (OffsetEntry::SIZE, read_entries::<OffsetEntry>(bytes, base).last().map(|it| it.offset))
    } else {
        let entries = read_entries::<TimeEntry>(bytes, base);
        if let [first, .., last] = entries[..]
            && last.timestamp < first.timestamp
        {
            return Some(format!(
                "Corrupt time index found: the last timestamp, {}, is less than the first, {}.",
                last.timestamp, first.timestamp
            ));
        }
        (TimeEntry::SIZE, entries.last().map(|entry| entry.offset))
    };
    if let Some(last) = last_offset.filter(|&last| last < base) {
        return Some(format!(
            "Corrupt index found: the last offset, {last}, is less than the base offset, {base}."
        ));
    }
    (!bytes.len().is_multiple_of(size)).then(|| {
        format!("The index is corrupt: {} bytes are not a multiple of {size}.", bytes.len())
    })
}

pub(super) fn transactions(
    path: &str,
    file: Arc<dyn ReadAt>,
    output: &mut String,
) -> Result<(), Stop> {
    let bytes = read_whole(Source::Seekable(file)).map_err(unreadable(path))?;
    let slots = bytes.chunks_exact(AbortedEntry::SIZE);
    for entry in slots.filter_map(|slot| AbortedEntry::from_bytes(slot, 0)) {
        let AbortedEntry { version, producer_id, first_offset, last_offset, last_stable_offset } =
            entry;
        if version > 0 {
            let message = format!("An aborted transaction has version {version}, not 0.");
            return Err(damage(Code::BadIndex, path, message).into());
        }
        let _ = writeln!(
            output,
            "version: {version} producerId: {producer_id} firstOffset: {first_offset} lastOffset: {last_offset} lastStableOffset: {last_stable_offset}"
        );
    }
    Ok(())
}

pub(super) fn producers(
    path: &str,
    file: Arc<dyn ReadAt>,
    printed: &mut Printed,
) -> Result<(), Stop> {
    let bytes = read_whole(Source::Seekable(file)).map_err(unreadable(path))?;
    let computed = ProducerSnapshot::compute_crc(&bytes);
    let snapshot = match ProducerSnapshot::read(&mut Cursor::new(&bytes, 0, &mut ())) {
        Err(bad) => {
            Err(format!("Snapshot failed schema validation: Error reading field '{}'", bad.field))
        }
        Ok(snapshot) if !snapshot.has_known_version() => {
            Err(format!("Snapshot contained an unknown file version {}", snapshot.version))
        }
        Ok(snapshot) if snapshot.crc != computed => Err(format!(
            "Snapshot is corrupt (CRC is no longer valid). Stored crc: {}. Computed crc: {computed}",
            snapshot.crc
        )),
        Ok(snapshot) => Ok(snapshot.producers),
    };
    let Printed { output, errors, .. } = printed;
    for entry in
        snapshot.inspect_err(|problem| *errors = format!("{problem}\n")).unwrap_or_default()
    {
        let open_since = Some(entry.transaction_first_offset).filter(|&offset| offset >= 0);
        let _ = write!(
            output,
            "producerId: {} producerEpoch: {} coordinatorEpoch: {} currentTxnFirstOffset: {} lastTimestamp: {} ",
            entry.producer_id,
            entry.producer_epoch,
            entry.coordinator_epoch,
            java::optional_long(open_since),
            entry.timestamp,
        );
        if entry.last_offset >= 0 {
            // Unlike a batch's, this sequence wraps around even from -1.
            let (last, delta) = (entry.last_sequence, entry.offset_delta);
            let _ = write!(
                output,
                "firstSequence: {} lastSequence: {last} lastOffset: {} offsetDelta: {delta} timestamp: {}",
                last.wrapping_sub(delta) & i32::MAX,
                entry.last_offset,
                entry.timestamp,
            );
        }
        output.push('\n');
    }
    Ok(())
}
