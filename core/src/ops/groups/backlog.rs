//! Counts the records that a partition's groups have yet to read, in one pass for all of them.
//!
//! The groups' offsets and the high watermark cut the log into stretches. A batch is opened only if
//! a cut falls inside it or its header does not tell enough.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::entries::{commits, known};
use crate::record::{Batch, BatchHeader, Decoder, Records, TimestampType};
use crate::scan::{Job, Scope};
use crate::source::Origin;

/// Some records, not always next to each other.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub records: u64,
    /// The offset and timestamp of the first one that has a timestamp.
    first: Option<(i64, i64)>,
    latest: Option<i64>,
}

impl Tally {
    fn of(records: u64, offset: i64, first_timestamp: i64, latest: i64) -> Self {
        let first = known(first_timestamp).map(|timestamp| (offset, timestamp));
        Self { records, first, latest: known(latest) }
    }

    fn add(&mut self, other: Self) {
        self.records += other.records;
        self.first = self.first.into_iter().chain(other.first).min();
        self.latest = self.latest.max(other.latest);
    }

    pub fn milliseconds(&self) -> Option<i64> {
        let span = self.first.zip(self.latest).map(|((_, first), latest)| (latest - first).max(0));
        if self.records == 0 { Some(0) } else { span }
    }
}

pub(super) enum Run {
    Records { stretch: usize, transaction: Option<i64>, tally: Tally },
    Marker { producer: i64, is_commit: bool },
}

pub(super) struct CountRuns {
    cuts: Arc<[i64]>,
    batch_size_limit: usize,
}

impl CountRuns {
    /// Stretch 0 lies before the first cut.
    fn stretch(&self, offset: i64) -> usize {
        self.cuts.partition_point(|&cut| cut <= offset)
    }

    fn by_header(&self, header: &BatchHeader) -> Option<Tally> {
        let span = header.last_offset.saturating_sub(header.base_offset).saturating_add(1);
        let is_plain = header.magic == 2
            && !header.control
            && header.delete_horizon.is_none()
            && span == i64::from(header.record_count)
            && self.stretch(header.base_offset) == self.stretch(header.last_offset);
        let first = match header.timestamp_type {
            TimestampType::LogAppend => header.max_timestamp,
            _ => header.base_timestamp,
        };
        let records = header.record_count.into();
        is_plain.then(|| Tally::of(records, header.base_offset, first, header.max_timestamp))
    }
}

impl Job for CountRuns {
    type Output = Vec<Run>;
    type Scratch = Decoder;

    fn scope(&self) -> Scope {
        Scope::Headers
    }

    fn visit(
        &self,
        _: &Origin,
        batch: &Batch<'_>,
        _: Records<'_>,
        decoder: &mut Decoder,
        runs: &mut Vec<Run>,
    ) {
        let header = &batch.header;
        let transaction = header.transactional.then_some(header.producer_id);
        let add = |runs: &mut Vec<Run>, offset, tally| match (runs.last_mut(), self.stretch(offset))
        {
            (Some(Run::Records { stretch, transaction: of, tally: sum }), now)
                if (*stretch, *of) == (now, transaction) =>
            {
                sum.add(tally);
            }
            (_, stretch) => runs.push(Run::Records { stretch, transaction, tally }),
        };
        if let Some(tally) = self.by_header(header) {
            return add(runs, header.base_offset, tally);
        }
        // No consumer gets the records of a batch that does not open.
        let Ok((_, decoded)) = decoder.open(batch.bytes, self.batch_size_limit) else { return };
        for record in decoded.records().iter() {
            if header.control {
                let producer = header.producer_id;
                runs.extend(commits(&record).map(|is_commit| Run::Marker { producer, is_commit }));
            } else {
                let tally = Tally::of(1, record.offset, record.timestamp, record.timestamp);
                add(runs, record.offset, tally);
            }
        }
    }
}

pub(super) struct Backlog {
    /// Ascending. The last is the high watermark.
    cuts: Arc<[i64]>,
    stretches: Vec<Tally>,
    /// What each open transaction has in each stretch.
    open: BTreeMap<i64, BTreeMap<usize, Tally>>,
}

impl Backlog {
    /// For counts from each of `starts` to `end`.
    pub fn new(starts: impl Iterator<Item = i64>, end: i64) -> Self {
        let mut cuts: Vec<i64> = starts.filter(|&start| start < end).chain([end]).collect();
        cuts.sort_unstable();
        cuts.dedup();
        let stretches = vec![Tally::default(); cuts.len() + 1];
        Self { cuts: cuts.into(), stretches, open: BTreeMap::new() }
    }

    /// Where the pass starts; `None` if every group has caught up.
    pub fn start(&self) -> Option<i64> {
        (self.cuts.len() > 1).then(|| self.cuts[0])
    }

    pub fn job(&self, batch_size_limit: usize) -> CountRuns {
        CountRuns { cuts: self.cuts.clone(), batch_size_limit }
    }

    pub fn add(&mut self, run: Run) {
        match run {
            Run::Records { stretch, transaction: None, tally } => {
                self.stretches[stretch].add(tally)
            }
            Run::Records { stretch, transaction: Some(producer), tally } => {
                self.open.entry(producer).or_default().entry(stretch).or_default().add(tally);
            }
            Run::Marker { producer, is_commit } => {
                let ended = self.open.remove(&producer).filter(|_| is_commit);
                for (stretch, tally) in ended.into_iter().flatten() {
                    self.stretches[stretch].add(tally);
                }
            }
        }
    }

    /// From one of the starts to the end. The records of open transactions count.
    pub fn after(&self, start: i64) -> Tally {
        let wanted = self.cuts.partition_point(|&cut| cut <= start)..self.cuts.len();
        let open = self.open.values().flat_map(|open| open.range(wanted.clone()));
        let mut sum = Tally::default();
        let tallies = self.stretches[wanted.clone()].iter().chain(open.map(|(_, tally)| tally));
        tallies.for_each(|tally| sum.add(*tally));
        sum
    }
}
