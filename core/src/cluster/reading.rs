//! Fetches no more of a cluster than a filter needs.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::iter::{self, once, once_with};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use super::outcomes::Aborted;
use super::{Bounds, Brokers, Cluster, Fetched};
use crate::finding::{Code, Finding};
use crate::partition::{Counter, headers, mark_in_stream};
use crate::scan::{
    self, Filter, Found, Isolation, Marks, Numbering, Piece, ReadOptions, RecordSet, Scope,
    Sequential, Stream,
};
use crate::source::{Origin, ReadError};
use crate::text::spelt;

/// The partitions that are fetched at one time.
const PARALLEL: usize = 4;
const TAIL_GROWTH: i64 = 4;
const SAMPLED_PARTITIONS: usize = 4;

/// The offsets to read of one partition.
type Wanted = (Bounds, Range<i64>);

#[derive(Clone)]
struct Reading {
    brokers: Arc<dyn Brokers>,
    filter: Arc<Filter>,
    options: ReadOptions,
}

fn or_failure(pieces: Result<Stream<Piece>, ReadError>) -> Stream<Piece> {
    pieces.unwrap_or_else(|error| Box::new(once(Err(error))))
}

impl Cluster {
    /// The offsets of each selected partition that can hold what `filter` selects.
    pub(crate) fn wanted(&self, filter: &Filter) -> Result<Vec<Wanted>, ReadError> {
        let own = self.partitions.iter().filter(|it| filter.selects_origin(&it.origin()));
        let own = Vec::from_iter(own);
        let since = filter.since.filter(|&time| time > 0);
        let found = since.map(|time| self.seek(&own, time)).transpose()?;
        let range = |(index, it): (usize, &Bounds)| {
            let is_committed = filter.isolation() == Isolation::ReadCommitted;
            let end = if is_committed { it.last_stable } else { it.high_watermark };
            let end = end.min(filter.to_offset.unwrap_or(end).saturating_add(1));
            let timed = found.as_ref().map(|all| all[index]);
            (it.clone(), filter.from_offset.max(timed).unwrap_or(0).max(it.log_start)..end)
        };
        Ok(own.iter().copied().enumerate().map(range).collect())
    }

    /// For each partition, an offset before which no record is as late as `time`.
    fn seek(&self, partitions: &[&Bounds], time: i64) -> Result<Vec<i64>, ReadError> {
        let found = self.brokers.offsets(partitions, time, false)?;
        // Some servers find no offset for any time, so "none" counts only from one that finds the first.
        let has_none = found.iter().any(|it| it.offset < 0);
        let firsts =
            if has_none { self.brokers.offsets(partitions, 0, false)? } else { found.clone() };
        let each = partitions.iter().zip(found.iter().zip(firsts));
        let start = |(it, (found, first)): (&&Bounds, (&super::Found, super::Found))| match (
            found.offset,
            first.offset,
        ) {
            (0.., _) => found.offset,
            (_, 0..) => it.high_watermark,
            _ => it.log_start,
        };
        Ok(each.map(start).collect())
    }

    /// With a `scope`, which says what `tail` counts, most of what comes before the tail is left out.
    pub(crate) fn pieces(
        &self,
        filter: &Filter,
        scope: Option<Scope>,
        options: ReadOptions,
    ) -> Stream<Piece> {
        let (cluster, reading) = (self.clone(), self.reading(filter, options));
        let start = move || {
            let wanted = cluster.wanted(&reading.filter)?;
            Ok(match scope.zip(reading.filter.tail) {
                Some((scope, count)) => reading.tail(wanted, scope, count),
                None => reading.all(wanted),
            })
        };
        Box::new(once_with(move || or_failure(start())).flatten())
    }

    /// Goes on for ever, in rounds. `look` gives the cluster as it is, after a pause if it is told to.
    pub(crate) fn follow(
        look: impl Fn(bool) -> Result<Self, ReadError> + Send + 'static,
        filter: &Filter,
        scope: Option<Scope>,
        options: ReadOptions,
    ) -> Stream<Piece> {
        let (filter, mut reached) = (filter.clone(), BTreeMap::<String, i64>::new());
        let rounds = (0u64..).flat_map(move |round| {
            let mut start = || {
                let cluster = look(round > 0)?;
                let since = filter.since.filter(|_| round == 0);
                let mut wanted = cluster.wanted(&Filter { since, ..filter.clone() })?;
                for (bounds, range) in &mut wanted {
                    // A record that is shown now cannot be left out once its transaction aborts.
                    if filter.isolation() == Isolation::SkipAborted {
                        range.end = range.end.min(bounds.last_stable);
                    }
                    // What retention has taken since is fetched all the same, which fails.
                    range.start = reached.get(&bounds.name()).copied().unwrap_or(range.start);
                    reached.insert(bounds.name(), range.end.max(range.start));
                    // What is held back now comes in a later round, and needs no warning.
                    bounds.high_watermark =
                        bounds.high_watermark.min(range.end).max(bounds.last_stable);
                }
                let reading = cluster.reading(&filter, options);
                Ok(match scope.zip(filter.tail).filter(|_| round == 0) {
                    Some((scope, count)) => reading.tail(wanted, scope, count),
                    None => reading.all(wanted),
                })
            };
            let pause = Piece { has_caught_up: true, ..Piece::empty(Arc::default(), 0) };
            or_failure(start()).chain(once(Ok(pause)))
        });
        until_failure(rounds)
    }

    /// Some batches of the start, the middle and the end of a topic, for each of a few partitions.
    pub(crate) fn sample(&self, topic: &str) -> Result<Vec<Vec<Bytes>>, ReadError> {
        let own = self.partitions.iter().filter(|it| it.topic == topic);
        let own = own.filter(|it| it.log_start < it.high_watermark).take(SAMPLED_PARTITIONS);
        let sample = |it: &Bounds| {
            let (mut next, length, mut all) =
                (it.log_start, it.high_watermark - it.log_start, Vec::new());
            for passed in [0, length / 2, length - length.min(50)] {
                let offsets = next.max(it.log_start + passed)..it.high_watermark;
                if offsets.is_empty() {
                    break;
                }
                let mut fetch = self.brokers.peek(it, offsets.start)?;
                if let Ok(super::Reach::Offset(reached)) = fetch.narrow(&offsets) {
                    next = reached;
                    all.push(fetch.records);
                }
            }
            Ok(all)
        };
        own.map(sample).collect()
    }

    /// The pieces of these offsets, whatever they hold.
    pub(crate) fn raw(&self, wanted: Wanted, options: ReadOptions) -> Stream<Piece> {
        self.reading(&Filter::default(), options).all(vec![wanted])
    }

    fn reading(&self, filter: &Filter, options: ReadOptions) -> Reading {
        Reading { brokers: self.brokers.clone(), filter: Arc::new(filter.clone()), options }
    }
}

fn until_failure(
    pieces: impl Iterator<Item = Result<Piece, ReadError>> + Send + 'static,
) -> Stream<Piece> {
    let (mut pieces, mut has_failed) = (pieces, false);
    Box::new(iter::from_fn(move || {
        (!has_failed).then(|| pieces.next())?.inspect(|next| has_failed = next.is_err())
    }))
}

impl Reading {
    /// One partition after the other, while the next ones are being fetched.
    fn all(self, wanted: Vec<Wanted>) -> Stream<Piece> {
        let ahead =
            if self.filter.limit.is_some() && self.filter.tail.is_none() { 1 } else { PARALLEL };
        let (mut unstarted, mut started) = (wanted.into_iter(), VecDeque::new());
        let each = iter::from_fn(move || {
            started.extend(
                unstarted.by_ref().take(ahead - started.len()).map(|it| self.partition(it)),
            );
            started.pop_front()
        });
        let mut progress = 0;
        until_failure(each.flatten().map(move |piece| {
            let mut piece = piece?;
            // A position in what was fetched leads nowhere.
            piece.finding.iter_mut().for_each(|it| (it.start, it.end) = (None, None));
            progress += piece.batches.len() as u64;
            Ok(Piece { progress, ..piece })
        }))
    }

    fn partition(&self, (bounds, offsets): Wanted) -> Stream<Piece> {
        let filter = &self.filter;
        if !filter.needs_outcomes() {
            return self.fetched(&bounds, offsets, false);
        }
        // The broker knows how all before the last stable offset has ended, but has no markers to give.
        let known = if filter.marks == Marks::WithMarkers { 0 } else { bounds.last_stable };
        let decided = self.fetched(&bounds, offsets.start..offsets.end.min(known), true);
        let undecided = self.up_to_markers(&bounds, offsets.start.max(known)..offsets.end);
        let is_cut = filter.isolation() == Isolation::ReadCommitted
            && bounds.last_stable < bounds.high_watermark
            && filter.to_offset.is_none_or(|to| to >= bounds.last_stable);
        let warning = is_cut.then(|| Ok(note(&bounds, held_back(&bounds))));
        Box::new(decided.chain(undecided).chain(warning))
    }

    /// Reads on past `offsets` until the transactions in them have ended.
    fn up_to_markers(&self, bounds: &Bounds, offsets: Range<i64>) -> Stream<Piece> {
        if offsets.is_empty() {
            return Box::new(iter::empty());
        }
        let mut pieces = self.fetched(bounds, offsets.start..bounds.high_watermark, false);
        let (mut open, mut next, end) = (HashSet::new(), offsets.start, offsets.end);
        let needed = iter::from_fn(move || {
            let piece = (next < end || !open.is_empty()).then(|| pieces.next())??;
            for (_, header) in piece.iter().flat_map(headers) {
                next = header.last_offset.saturating_add(1);
                if header.control {
                    open.remove(&header.producer_id);
                } else if header.transactional && header.base_offset < end {
                    open.insert(header.producer_id);
                }
            }
            Some(piece)
        });
        // Where the last stable offset is, the broker has said.
        let filter = Filter {
            isolation: None,
            marks: self.filter.marks.max(Marks::Outcomes),
            to_offset: Some(end - 1),
            ..Filter::default()
        };
        let marked = mark_in_stream(Box::new(needed), &filter, false);
        Box::new(marked.map(move |piece| {
            let mut piece = piece?;
            let past = piece.batch_starts().find(|it| it.1.first_offset() >= Some(end));
            piece.batches.truncate(past.map_or(usize::MAX, |it| it.0));
            Ok(piece)
        }))
    }

    fn fetched(&self, bounds: &Bounds, offsets: Range<i64>, is_committed: bool) -> Stream<Piece> {
        if offsets.is_empty() {
            return Box::new(iter::empty());
        }
        let (origin, options, mut position) = (Arc::new(bounds.origin()), self.options, 0);
        let log_start = Some(bounds.log_start).filter(|_| !self.filter.include_deleted);
        let fetches = self.brokers.fetch(bounds, offsets, is_committed);
        Box::new(fetches.flat_map(move |fetched| -> Stream<Piece> {
            let empty = Piece::empty(origin.clone(), 0);
            let fetch = match fetched {
                Ok(Fetched::Batches(fetch)) => fetch,
                Ok(Fetched::Waiting) => return Box::new(once(Ok(empty))),
                Ok(Fetched::Lacking(offsets)) => {
                    return Box::new(once(Ok(Piece {
                        finding: Some(lacking(&origin, offsets)),
                        ..empty
                    })));
                }
                Err(error) => return Box::new(once(Err(error))),
            };
            let mut aborted = is_committed.then(|| Aborted::of(&fetch));
            let log_start = log_start.filter(|_| position == 0);
            let set =
                RecordSet::new(Origin::clone(&origin), position, fetch.records, Numbering::Stored);
            position += set.bytes.len() as u64;
            let found = Box::new(once(Ok(Found::Set(set))));
            let pieces = scan::set_pieces(found, origin.clone(), Filter::default(), options);
            Box::new(pieces.map(move |piece| {
                let mut piece = Piece { log_start, ..piece? };
                aborted.iter_mut().for_each(|it| it.mark(&mut piece));
                Ok(piece)
            }))
        }))
    }

    /// Counts what is selected in ever longer ends of each partition, and reads those with enough.
    fn tail(self, whole: Vec<Wanted>, scope: Scope, count: u64) -> Stream<Piece> {
        let mut length = count.clamp(1, i64::MAX as u64) as i64;
        let (mut ends, mut counts) = (whole.clone(), BTreeMap::<Option<String>, u64>::new());
        let (mut counting, mut reading): (Option<Stream<_>>, Option<Stream<Piece>>) = (None, None);
        let mut is_first = true;
        Box::new(iter::from_fn(move || {
            loop {
                if let Some(pieces) = &mut reading {
                    return pieces.next();
                }
                if let Some(step) = counting.as_mut().and_then(Iterator::next) {
                    let step: Result<scan::Step<u64>, _> = step;
                    reading = step.is_err().then(|| Box::new(iter::empty()) as _);
                    return Some(step.map(|step| {
                        *counts.entry(step.origin.file.clone()).or_default() += step.output;
                        Piece::empty(step.origin, 0)
                    }));
                }
                let mut short = Vec::new();
                for ((bounds, end), (_, all)) in ends.iter_mut().zip(&whole) {
                    let found = counts.get(&Some(bounds.name())).copied().unwrap_or(0);
                    if is_first || end.start > all.start && found < count {
                        // Only the offsets that are new to it are counted.
                        let known =
                            if is_first || scope != Scope::Records { all.end } else { end.start };
                        counts
                            .insert(Some(bounds.name()), if known == all.end { 0 } else { found });
                        end.start = all.end.saturating_sub(length).max(all.start);
                        short.extend(
                            (end.start > all.start).then(|| (bounds.clone(), end.start..known)),
                        );
                    }
                }
                (is_first, length) = (false, length.saturating_mul(TAIL_GROWTH));
                if short.is_empty() {
                    reading = Some(self.clone().all(std::mem::take(&mut ends)));
                    continue;
                }
                let each = short.into_iter().map({
                    let reading = self.clone();
                    move |(bounds, offsets)| reading.count(bounds, offsets, scope)
                });
                counting = Some(Box::new(each.flatten()));
            }
        }))
    }

    fn count(&self, bounds: Bounds, offsets: Range<i64>, scope: Scope) -> Stream<scan::Step<u64>> {
        let (from_offset, to_offset) = (Some(offsets.start), Some(offsets.end - 1));
        let filter = Filter {
            from_offset,
            to_offset,
            limit: None,
            tail: None,
            ..Filter::clone(&self.filter)
        };
        let pieces = self.partition((bounds, offsets));
        scan::run(pieces, self.options, &filter, Counter(scope), &Sequential)
    }
}

fn note(bounds: &Bounds, finding: Finding) -> Piece {
    let finding = Some(finding.in_file(Some(bounds.name())));
    Piece { finding, ..Piece::empty(Arc::new(bounds.origin()), 0) }
}

fn held_back(bounds: &Bounds) -> Finding {
    let offset = bounds.last_stable;
    let message = format!(
        "Records from offset {offset} on are held back: a transaction that starts there is still open."
    );
    let fix = spelt(
        "With {--isolation read_uncommitted}, they are shown. `recordscope transactions` says whose it is.",
    );
    Finding::warning(Code::OpenTransaction, message, fix).offsets(Some(offset), None)
}

fn lacking(origin: &Origin, offsets: Range<i64>) -> Finding {
    let message = "The leader sends nothing for the last offsets below its high watermark.";
    let fix = "That is normal if the topic is compacted. Otherwise check that broker's folder with `recordscope verify`.";
    let finding = Finding::warning(Code::MissingOffsets, message, fix).in_file(origin.file.clone());
    finding.offsets(Some(offsets.start), Some(offsets.end - 1))
}
