//! Looks for the first record at or after a time, or for the one with the highest timestamp.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;

use crate::codec::Compression;
use crate::partition::{Partition, Place, SegmentFiles, Walk, headers};
use crate::record::{Decoder, Record};
use crate::scan::{Piece, ReadOptions};
use crate::source::ReadError;

#[derive(Clone, Copy, Debug)]
pub(super) struct Hit {
    pub offset: i64,
    pub timestamp: i64,
    pub leader_epoch: i32,
    pub is_control: bool,
}

enum Goal {
    AtOrAfter {
        time: i64,
        /// The first segment whose highest timestamp reaches it. A broker searches no other.
        chosen: Option<usize>,
        /// For the segments that were read: whether any batch has a timestamp.
        is_timed: BTreeMap<usize, bool>,
    },
    Highest {
        /// What the time indexes promise, which lets the walk skip every other segment.
        at_least: i64,
        best: Option<(i64, Bytes)>,
    },
}

pub(super) struct Search {
    partition: Arc<Partition>,
    options: ReadOptions,
    log_start: i64,
    goal: Goal,
    walk: Option<Walk>,
    decoder: Decoder,
    pub hit: Option<Hit>,
    /// Why a broker does not find that record.
    pub obstacle: Option<&'static str>,
}

impl Search {
    pub fn at_or_after(
        partition: &Arc<Partition>,
        time: i64,
        log_start: i64,
        options: ReadOptions,
    ) -> Self {
        let goal = Goal::AtOrAfter { time, chosen: None, is_timed: BTreeMap::new() };
        Self { log_start, ..Self::new(partition, goal, time, options) }
    }

    /// Deleted records count, as they do for a broker.
    pub fn highest(partition: &Arc<Partition>, options: ReadOptions) -> Self {
        let at_least = partition.claimed_max_timestamp().unwrap_or(0);
        Self::new(partition, Goal::Highest { at_least, best: None }, at_least, options)
    }

    fn new(partition: &Arc<Partition>, goal: Goal, since: i64, options: ReadOptions) -> Self {
        let mut search = Self {
            partition: partition.clone(),
            options,
            log_start: 0,
            goal,
            walk: None,
            decoder: Decoder::default(),
            hit: None,
            obstacle: None,
        };
        search.restart(Place::START, since);
        search
    }

    fn restart(&mut self, start: Place, since: i64) {
        self.walk.insert(self.partition.walk(start..Place::END, self.options)).skip_before(since);
    }

    /// Looks through one more piece, and returns it; `None` once the search is over.
    pub fn advance(&mut self) -> Result<Option<Piece>, ReadError> {
        while let Some(walk) = &mut self.walk {
            let Some((segment, piece)) = walk.next().transpose()? else {
                self.conclude();
                continue;
            };
            self.look_for_highest(&piece);
            self.look_for_time(segment, &piece);
            return Ok(Some(piece));
        }
        Ok(None)
    }

    fn look_for_highest(&mut self, piece: &Piece) {
        let Goal::Highest { at_least, best } = &mut self.goal else { return };
        for (span, header) in headers(piece) {
            let time = header.max_timestamp;
            if time >= *at_least && best.as_ref().is_none_or(|(highest, _)| time > *highest) {
                *best = Some((time, piece.batches.slice(span)));
            }
        }
        if let (Some(walk), Some((highest, _))) = (&mut self.walk, best) {
            walk.skip_before(highest.saturating_add(1));
        }
    }

    fn conclude(&mut self) {
        self.walk = None;
        let Goal::Highest { at_least, best } = &mut self.goal else { return };
        match best.take() {
            Some((time, batch)) => self.hit = self.find(&batch, |record| record.timestamp == time),
            // An index promised what the log does not hold.
            None if std::mem::take(at_least) > 0 => self.restart(Place::START, 0),
            None => {}
        }
    }

    fn look_for_time(&mut self, segment: usize, piece: &Piece) {
        let log_start = self.log_start;
        for (span, header) in headers(piece) {
            let Goal::AtOrAfter { time, chosen, is_timed } = &mut self.goal else { return };
            let time = *time;
            *is_timed.entry(segment).or_default() |= header.max_timestamp >= 0;
            let is_chosen_now = header.max_timestamp >= time && chosen.is_none();
            if is_chosen_now {
                *chosen = Some(segment);
            }
            // A producer may leave a wrapper's own timestamp unset.
            let is_wrapper = header.magic == 1 && header.compression != Compression::None;
            if header.last_offset >= log_start && (header.max_timestamp >= time || is_wrapper) {
                let matches = |it: &Record<'_>| it.timestamp >= time && it.offset >= log_start;
                if let Some(hit) = self.find(&piece.batches[span], matches) {
                    (self.hit, self.obstacle) = (Some(hit), self.obstacle(segment, &hit));
                    self.walk = None;
                    return;
                }
            } else if is_chosen_now {
                let live = self.partition.before_offset(log_start);
                if live > (Place { segment, position: piece.position + piece.batches.len() as u64 })
                {
                    return self.restart(live, time);
                }
            }
        }
    }

    fn obstacle(&self, segment: usize, hit: &Hit) -> Option<&'static str> {
        let Goal::AtOrAfter { time, chosen, is_timed } = &self.goal else { return None };
        if chosen.is_some_and(|chosen| chosen < segment) {
            return Some(
                "an earlier segment reaches that time only in records that are deleted or compacted away",
            );
        }
        // A modification time that is later than a later record comes from a copy.
        let is_in_the_way = |(number, files): (usize, &SegmentFiles)| {
            (files.log.size() == 0 || is_timed.get(&number) == Some(&false))
                && files.log.modified().is_some_and(|at| (*time..=hit.timestamp).contains(&at))
        };
        let mut earlier = self.partition.segments.iter().enumerate().take(segment);
        earlier
            .any(is_in_the_way)
            .then_some("an earlier segment has no timestamps, and counts by its modification time")
    }

    fn find(&mut self, batch: &[u8], matches: impl Fn(&Record<'_>) -> bool) -> Option<Hit> {
        let (header, decoded) = self.decoder.open(batch, self.options.batch_size_limit()).ok()?;
        let record = decoded.records().iter().find(matches)?;
        Some(Hit {
            offset: record.offset,
            timestamp: record.timestamp,
            leader_epoch: header.partition_leader_epoch.max(-1),
            is_control: header.control,
        })
    }
}
