//! Writes segments, and indexes them as a broker's recovery does.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use super::transactions::OpenTransactions;
use super::{Chunk, SalvageOptions};
use crate::broker_files::{Entry, FileKind, FileName, OffsetEntry, TimeEntry};
use crate::finding::{Code, Finding};
use crate::partition::EpochRun;
use crate::record::BatchHeader;
use crate::record::control::ControlType;

/// An index holds positions and relative offsets as signed 32-bit numbers.
const INDEXABLE: i64 = i32::MAX as i64;

pub(in crate::ops) struct Writer {
    pub files: Vec<String>,
    /// The base offsets of the segments.
    pub bases: Vec<i64>,
    /// The offsets in each of them.
    pub held: Vec<Range<i64>>,
    pub epochs: Vec<EpochRun>,
    pub has_producers: bool,
    pub last_offset: Option<i64>,
    options: SalvageOptions,
    transactions: OpenTransactions,
    segment: Option<Segment>,
    has_aborts: bool,
    chunks: Vec<Chunk>,
}

/// The segment being written.
struct Segment {
    name: Arc<str>,
    /// The number of the input's segment that it is made from.
    source: usize,
    unwritten: Vec<u8>,
    size: i64,
    /// `None` if its name does not allow any.
    indexes: Option<Indexes>,
}

struct Indexes {
    base: i64,
    offsets: Vec<u8>,
    times: Vec<u8>,
    aborts: Vec<u8>,
    indexed_position: i64,
    indexed_timestamp: i64,
    latest: TimeEntry,
}

impl Indexes {
    fn new(base: i64) -> Self {
        Self {
            base,
            offsets: Vec::new(),
            times: Vec::new(),
            aborts: Vec::new(),
            indexed_position: 0,
            indexed_timestamp: -1,
            latest: TimeEntry { timestamp: -1, offset: base },
        }
    }

    fn can_hold(&self, header: &BatchHeader, end: i64) -> bool {
        header.base_offset >= self.base
            && header.last_offset - self.base <= INDEXABLE
            && end <= INDEXABLE
    }

    fn add(&mut self, header: &BatchHeader, position: i64, interval: u64) {
        let offset = header.last_offset;
        if header.max_timestamp > self.latest.timestamp {
            self.latest = TimeEntry { timestamp: header.max_timestamp, offset };
        }
        if (position - self.indexed_position) as u64 > interval {
            OffsetEntry { offset, position }.write(self.base, &mut self.offsets);
            self.indexed_position = position;
            self.index_time();
        }
    }

    fn index_time(&mut self) {
        if self.latest.timestamp > self.indexed_timestamp {
            self.latest.write(self.base, &mut self.times);
            self.indexed_timestamp = self.latest.timestamp;
        }
    }
}

impl Writer {
    pub fn new(options: SalvageOptions) -> Self {
        Self {
            files: Vec::new(),
            bases: Vec::new(),
            held: Vec::new(),
            epochs: Vec::new(),
            transactions: OpenTransactions::default(),
            has_producers: false,
            last_offset: None,
            options,
            segment: None,
            has_aborts: false,
            chunks: Vec::new(),
        }
    }

    pub fn writes_folder(&self) -> bool {
        self.options.segment_name.is_none()
    }

    /// Adds a batch from the input's segment number `source`, whose name has the offset `named`.
    pub fn append(
        &mut self,
        source: usize,
        named: Option<i64>,
        header: &BatchHeader,
        control: Option<ControlType>,
        bytes: &[u8],
    ) {
        let fits = |segment: &Segment| {
            let end = segment.size + bytes.len() as i64;
            segment.indexes.as_ref().is_some_and(|indexes| indexes.can_hold(header, end))
        };
        let goes_on = |it: &Segment| !self.writes_folder() || it.source == source && fits(it);
        if !self.segment.as_ref().is_some_and(goes_on) {
            let is_right = |&base: &i64| {
                Some(base) > self.last_offset && Indexes::new(base).can_hold(header, 0)
            };
            self.begin(source, named.filter(is_right).unwrap_or(header.base_offset));
        }
        let Some(segment) = &mut self.segment else { return };
        if !fits(segment) {
            segment.indexes = None;
        }
        let aborted = self.transactions.observe(header, control);
        self.has_aborts |= control == Some(ControlType::ABORT);
        if let Some(indexes) = &mut segment.indexes {
            indexes.add(header, segment.size, self.options.index_interval.unwrap_or(4096));
            aborted.inspect(|entry| entry.write(indexes.base, &mut indexes.aborts));
        }
        segment.unwritten.extend_from_slice(bytes);
        segment.size += bytes.len() as i64;
        self.note_epoch(header);
        self.has_producers |= header.producer_id >= 0;
        self.last_offset = Some(header.last_offset);
        if let Some(held) = self.held.last_mut() {
            let start = if held.is_empty() { header.base_offset } else { held.start };
            *held = start..header.last_offset.saturating_add(1);
        }
    }

    fn begin(&mut self, source: usize, base: i64) {
        self.close();
        let name = self.options.segment_name.clone().unwrap_or_else(|| FileKind::Log.name_at(base));
        let base = brokers_base(&name);
        self.bases.extend(base);
        self.held.extend(base.map(|base| base..base));
        self.write(&name, Bytes::new());
        let indexes = base.map(Indexes::new);
        self.segment =
            Some(Segment { name: name.into(), source, unwritten: Vec::new(), size: 0, indexes });
    }

    /// Takes note of a batch that an earlier segment has, whose transaction may end in a later one.
    #[cfg(feature = "cluster")]
    pub fn pass(&mut self, header: &BatchHeader, control: Option<ControlType>) {
        self.transactions.observe(header, control);
        self.note_epoch(header);
    }

    /// The first offset of the oldest transaction that has no marker yet.
    #[cfg(feature = "cluster")]
    pub fn oldest_open(&self) -> Option<i64> {
        self.transactions.first_offsets.first().copied()
    }

    fn note_epoch(&mut self, header: &BatchHeader) {
        let epoch = header.partition_leader_epoch;
        EpochRun::add(&mut self.epochs, epoch, header.base_offset, header.last_offset);
    }

    /// Ends the segment that is being written, and adds its indexes.
    pub fn close(&mut self) {
        self.flush();
        let Some(mut indexes) = self.segment.take().and_then(|segment| segment.indexes) else {
            return;
        };
        indexes.index_time();
        let Indexes { base, offsets, times, aborts, .. } = indexes;
        self.write(&FileKind::OffsetIndex.name_at(base), offsets.into());
        self.write(&FileKind::TimeIndex.name_at(base), times.into());
        if !aborts.is_empty() {
            self.write(&FileKind::TransactionIndex.name_at(base), aborts.into());
        }
    }

    /// Closes the last segment, and adds an empty one at `end`. Returns what the indexes lack.
    pub fn finish(&mut self, end: Option<i64>, is_lone: bool) -> Option<Finding> {
        if self.segment.is_none() || end.is_some() && self.writes_folder() {
            self.begin(usize::MAX, end.unwrap_or(0));
        }
        let is_indexed = self.segment.as_ref().is_some_and(|segment| segment.indexes.is_some());
        self.close();
        let base = *self.bases.first()?;
        if !is_indexed {
            let message = format!(
                "A segment named for offset {base} cannot hold these batches, so it gets no indexes."
            );
            return Some(Finding::warning(
                Code::BadFileName,
                message,
                "Name it for its first offset, or write to a folder.",
            ));
        }
        (is_lone && self.has_aborts && base > 0).then(|| {
            let message = "The segment aborts transactions that may have begun in an earlier one, which its new .txnindex cannot know.";
            Finding::warning(Code::TransactionInDoubt, message, "Salvage the partition's folder instead.")
        })
    }

    /// Appends to the file that was written last, or starts another.
    pub fn write(&mut self, name: &str, bytes: Bytes) {
        if self.files.last().is_none_or(|last| last != name) {
            self.files.push(name.into());
        }
        self.chunks.push(Chunk { file: name.into(), bytes });
    }

    fn flush(&mut self) {
        if let Some(segment) = self.segment.as_mut().filter(|it| !it.unwritten.is_empty()) {
            let bytes = std::mem::take(&mut segment.unwritten).into();
            self.chunks.push(Chunk { file: segment.name.clone(), bytes });
        }
    }

    pub fn take_chunks(&mut self) -> Vec<Chunk> {
        self.flush();
        std::mem::take(&mut self.chunks)
    }
}

fn brokers_base(name: &str) -> Option<i64> {
    FileName::base_offset(name).filter(|&base| FileKind::Log.name_at(base) == name)
}
