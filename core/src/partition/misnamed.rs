//! Puts segments that were renamed, or have changed places, where their offsets belong, and leaves
//! out those that have no place in the log.

use std::collections::{BTreeSet, HashMap};
use std::ops::{Range, RangeInclusive};
use std::sync::{Arc, OnceLock};

use super::seek::Seeker;
use super::{Partition, SegmentFiles};
use crate::broker_files::FileKind;
use crate::finding::{Code, Finding};
use crate::limits::MAX_CHECKED_HEADERS;
use crate::scan::{self, PAGE_SIZE, ReadOptions};

/// So many bytes in a row that fit a segment's name settle that it is rightly named.
const SURE_RUN_SIZE: u64 = 64 << 10;
const FINDS_BY_NAME: &str =
    "The broker finds segments by name, so consumers skip some offsets or get other records.";

/// A segment whose own batches have none of the offsets that its name gives it.
struct Stray {
    number: usize,
    offsets: RangeInclusive<i64>,
    is_whole: bool,
}

impl SegmentFiles {
    /// Its bytes alone, so that no name or index decides which batches are its own.
    fn unnamed(&self) -> Self {
        Self::new(self.log.clone(), self.origin.clone(), None)
    }

    /// The offsets of the batches in a row that are most likely its own. A stale page is short, and
    /// hardly ever starts with the segment's name or ends with a whole batch.
    fn main_run(&self, named: &Range<i64>) -> Option<RangeInclusive<i64>> {
        let (mut best, mut run) = ((0, None), None::<(Range<u64>, RangeInclusive<i64>)>);
        let pieces = scan::segment_pieces(self.segment(), None, ReadOptions::default());
        for piece in pieces.map_while(Result::ok) {
            for (at, peeked) in piece.batch_starts() {
                let start = piece.position + at as u64;
                let end = start + peeked.size() as u64;
                let (from, first) = match run.take() {
                    Some((bytes, own)) if bytes.end == start && *own.end() < peeked.offset => {
                        (bytes.start, *own.start())
                    }
                    _ => (start, peeked.offset),
                };
                let signs = u64::from(from == 0 && first == named.start)
                    + u64::from(end == self.log.size());
                let (weight, offsets) =
                    (end - from + signs * PAGE_SIZE, first..=peeked.last_offset);
                if weight > SURE_RUN_SIZE && named.contains(&first) {
                    return Some(offsets);
                } else if weight >= best.0 {
                    best = (weight, Some(offsets.clone()));
                }
                run = Some((from..end, offsets));
            }
        }
        best.1
    }

    /// Whether it is more than a stale page, which hardly ever ends with a whole batch.
    fn is_whole_file(&self) -> bool {
        let (mut size, mut is_cut) = (0, false);
        for piece in self.unnamed().pieces(ReadOptions::default()).map_while(Result::ok) {
            size += piece.batches.len() as u64;
            if size > PAGE_SIZE {
                return true;
            }
            is_cut |= piece.finding.is_some_and(|it| {
                it.end == Some(self.log.size()) && it.code != Code::OffsetOutOfOrder
            });
        }
        !is_cut
    }

    /// Its last offset, if it goes on to `offset` and beyond with nothing out of order.
    /// A healthy segment costs no more than `headers`.
    fn reach_over(&self, offset: i64, headers: usize) -> Option<i64> {
        let last =
            (Seeker::of_log(self)?.reach(headers)? >= offset).then(|| self.last_frame())??;
        let findings = || self.pieces(ReadOptions::default()).filter_map(|it| it.ok()?.finding);
        (last.last_offset >= offset && findings().next().is_none()).then_some(last.last_offset)
    }

    fn holds_start_of(&self, other: &Self) -> bool {
        other.first_frame().is_some_and(|first| self.frames_from(0).any(|it| it.crc == first.crc))
    }

    fn intrusion(&self) -> Finding {
        let message = "Another segment holds this one's offsets, and fits the log where this one does not. It is a copy or another partition's, and is left out.";
        let fix = "Move it out of the folder. To read it, give it by itself.";
        let finding = Finding::error(Code::BadFileName, message, fix);
        finding.in_file(self.origin.file.clone()).kafka(FINDS_BY_NAME)
    }

    /// For one that [`Partition::in_offset_order`] has moved.
    pub(super) fn misnaming(&self) -> Option<Finding> {
        let first = self.first_frame().filter(|_| self.is_moved)?.offset;
        let message = format!(
            "The segment starts at offset {first}, against its name. It was renamed or has changed places with another, and is read where its offsets belong."
        );
        let fix = format!(
            "Its name should be {}. `recordscope salvage` writes the partition with the right names.",
            FileKind::Log.name_at(self.base_offset?)
        );
        Some(Finding::error(Code::BadFileName, message, fix).kafka(FINDS_BY_NAME))
    }
}

impl Partition {
    /// [`Self::in_offset_order`], unless that would take a request for each segment before the
    /// first record. There a misnamed segment is an error once it is reached.
    pub fn as_read(self: &Arc<Self>) -> &Arc<Self> {
        match self.segments.iter().any(|it| it.log.is_remote()) {
            true => self,
            false => self.in_offset_order(),
        }
    }

    /// The same, with its segments in the order of what they hold. This reads the ends of each.
    pub fn in_offset_order(self: &Arc<Self>) -> &Arc<Self> {
        let has_names = cfg!(feature = "complete") && !self.is_lone && !self.has_overlaps;
        let reorder = || has_names.then(|| self.reordered().map(Arc::new)).flatten();
        self.reordered.get_or_init(reorder).as_ref().unwrap_or(self)
    }

    fn stray(&self, number: usize) -> Option<Stray> {
        let (files, named) = (&self.segments[number], self.named_offsets(number));
        let head = Seeker::of_log(files).and_then(|it| it.frame_at(0));
        if head.is_some_and(|head| named.contains(&head.last_offset)) {
            return None;
        }
        let main = files.main_run(&named)?;
        if named.contains(main.start()) || named.contains(main.end()) {
            return None;
        }
        // Other batches count as the same segment's unless a name lies between.
        let holder = |offset| self.segments.partition_point(|it| it.base_offset <= Some(offset));
        let is_near = |offset: &i64| holder(*offset) == holder(*main.start());
        let extent = files.unnamed().extent()?;
        let first = Some(*extent.start()).filter(is_near).unwrap_or(i64::MAX).min(*main.start());
        let last = Some(*extent.end()).filter(is_near).unwrap_or(0).max(*main.end());
        Some(Stray { number, offsets: first..=last, is_whole: files.is_whole_file() })
    }

    fn reordered(&self) -> Option<Self> {
        let strays = Vec::from_iter((0..self.segments.len()).filter_map(|it| self.stray(it)));
        let mut bases = self.right_bases(&strays);
        self.judge_overlaps(&strays, &mut bases);
        if self.segments.iter().map(|it| it.base_offset).eq(bases.iter().copied()) {
            return None;
        }
        let indexes: HashMap<_, _> = (self.segments.iter())
            .map(|it| (it.base_offset, (it.offset_index.clone(), it.time_index.clone())))
            .collect();
        let mut ordered = Self {
            reordered: OnceLock::from(None),
            compaction_signs: OnceLock::new(),
            ..self.clone()
        };
        for (files, &base) in ordered.segments.iter_mut().zip(&bases) {
            if files.base_offset != base {
                ordered.findings.extend(base.is_none().then(|| files.intrusion()));
                ordered.orphans.extend(files.base_offset.filter(|_| files.offset_index.is_some()));
                let (offset_index, time_index) = indexes.get(&base).cloned().unwrap_or_default();
                let (base_offset, is_moved) = (base, true);
                *files = SegmentFiles {
                    base_offset,
                    is_moved,
                    offset_index,
                    time_index,
                    ..files.unnamed()
                };
            }
        }
        bases.iter().flatten().for_each(|base| _ = ordered.orphans.remove(base));
        ordered.segments.retain(|it| it.base_offset.is_some());
        ordered.segments.sort_by_key(|it| (it.base_offset, it.log.size()));
        Some(ordered)
    }

    /// The base offset of each segment once `strays` are in their places; `None` if it has none.
    fn right_bases(&self, strays: &[Stray]) -> Vec<Option<i64>> {
        let named = Vec::from_iter(self.segments.iter().map(|it| it.base_offset.unwrap_or(0)));
        let names = BTreeSet::from_iter(named.iter().chain(&self.orphans).copied());
        let is_stray = |number| strays.binary_search_by_key(&number, |it| it.number).is_ok();
        let mut bases = Vec::from_iter(named.iter().copied().map(Some));
        let (mut taken, mut ousted) = (BTreeSet::new(), Vec::new());
        let (whole, partial): (Vec<_>, Vec<_>) = strays.iter().partition(|it| it.is_whole);
        for &Stray { number, ref offsets, is_whole } in whole.into_iter().chain(partial) {
            let (files, first) = (self.segments[number].unnamed(), *offsets.start());
            let name = names.range(..=first).next_back().copied();
            let holder = name.and_then(|name| named.binary_search(&name).ok());
            let rival = holder.filter(|&it| !is_stray(it));
            let held = rival.and_then(|it| self.segments[it].extent());
            // The holder may be a copy that was cut, or nothing but a stale page.
            let is_better = |held: &RangeInclusive<i64>| {
                rival.map(|it| &self.segments[it]).is_some_and(|rival| {
                    held.end() < offsets.end() && rival.first_frame() == files.first_frame()
                        || is_whole && name == Some(first) && !rival.is_whole_file()
                })
            };
            let base = match &held {
                None => name,
                Some(held) if held.start() > offsets.end() || is_better(held) => name,
                Some(held) if *held.end() < first => None,
                Some(held) => {
                    bases[number].take_if(|_| is_whole && held.contains(offsets.end()));
                    continue;
                }
            };
            let base = base.filter(|base| !taken.contains(base)).unwrap_or(first);
            let is_awaited = match name {
                Some(name) => name == first || rival.is_none(),
                None => self.missing_start().is_some(),
            };
            if (is_awaited || is_whole) && taken.insert(base) {
                bases[number] = Some(base);
                let later = held.map(|it| *it.start()).filter(|start| start > offsets.end());
                ousted.extend(rival.filter(|_| Some(base) == name).map(|it| (it, later)));
            }
        }
        // One with nothing of its own takes a name that has become free.
        let in_use = BTreeSet::from_iter(bases.iter().flatten().copied());
        let mut free = named.iter().copied().filter(|name| !in_use.contains(name));
        for (number, own) in ousted {
            bases[number] = own.or_else(|| free.next()).or(bases[number]);
        }
        bases
    }

    /// Judges each segment that is named for an offset which the one before it holds.
    fn judge_overlaps(&self, strays: &[Stray], bases: &mut [Option<i64>]) {
        let is_in_place = |&number: &usize| {
            bases[number] == self.segments[number].base_offset
                && strays.iter().all(|it| it.number != number)
        };
        let numbers = Vec::from_iter((0..bases.len()).filter(is_in_place));
        let is_followed = |last: i64| {
            let next = Some(last.saturating_add(1));
            next == self.checkpoints.high_watermark
                || self.segments.binary_search_by_key(&next, |it| it.base_offset).is_ok()
        };
        let headers = MAX_CHECKED_HEADERS.div_ceil(numbers.len().max(1));
        let Some((&(mut previous), later)) = numbers.split_first() else { return };
        for &number in later {
            let (earlier, files) = (&self.segments[previous], &self.segments[number]);
            let overlap =
                || Some((earlier.reach_over(files.base_offset?, headers)?, files.extent()?));
            match overlap() {
                Some((end, own)) if end < *own.start() => bases[number] = Some(*own.start()),
                Some((end, _))
                    if is_followed(end)
                        && files.is_whole_file()
                        && !earlier.holds_start_of(files) =>
                {
                    bases[number] = None;
                    continue;
                }
                _ => {}
            }
            previous = number;
        }
    }
}
