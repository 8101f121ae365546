//! Puts segments that were renamed, or have changed places, where their offsets belong.

use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use super::seek::Seeker;
use super::{Partition, SegmentFiles};
use crate::finding::{Code, Finding};
use crate::log::FileKind;
use crate::scan::{self, PAGE_SIZE, Piece, ReadOptions};

/// A segment with none of the offsets that its name gives it.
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
        let kafka =
            "The broker finds segments by name, so consumers skip these offsets or get others.";
        Some(Finding::error(Code::BadFileName, message, fix).kafka(kafka))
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

    /// The same, with its segments in the order of what they hold. This reads the start of each.
    pub fn in_offset_order(self: &Arc<Self>) -> &Arc<Self> {
        let has_names = cfg!(feature = "complete") && !self.is_lone && !self.has_overlaps;
        let reorder = || has_names.then(|| self.reordered().map(Arc::new)).flatten();
        self.reordered.get_or_init(reorder).as_ref().unwrap_or(self)
    }

    fn stray(self: &Arc<Self>, number: usize) -> Option<Stray> {
        let (files, named) = (&self.segments[number], self.named_offsets(number));
        let head = Seeker::of_log(files).and_then(|it| it.frame_at(0));
        if head.is_some_and(|head| named.contains(&head.last_offset)) {
            return None;
        }
        let expected = self.expected(number, 0);
        let mut pieces = scan::segment_pieces(files.segment(), expected, ReadOptions::default());
        let is_own = |piece: Piece| piece.frames().any(|(_, it)| named.contains(&it.last_offset));
        let has_own = pieces.any(|piece| piece.is_ok_and(is_own));
        let offsets = (!has_own).then(|| files.unnamed().extent())??;
        let is_whole = files.is_whole_file();
        (!named.contains(offsets.start())).then_some(Stray { number, offsets, is_whole })
    }

    fn reordered(self: &Arc<Self>) -> Option<Self> {
        let strays = Vec::from_iter((0..self.segments.len()).filter_map(|it| self.stray(it)));
        let bases = self.right_bases(&strays)?;
        let indexes: HashMap<_, _> = (self.segments.iter())
            .map(|it| (it.base_offset, (it.offset_index.clone(), it.time_index.clone())))
            .collect();
        let mut ordered = Self {
            reordered: OnceLock::from(None),
            shows_compaction: OnceLock::new(),
            ..Self::clone(self)
        };
        for (files, &base) in ordered.segments.iter_mut().zip(&bases) {
            if files.base_offset != Some(base) {
                ordered.orphans.extend(files.base_offset.filter(|_| files.offset_index.is_some()));
                let (offset_index, time_index) =
                    indexes.get(&Some(base)).cloned().unwrap_or_default();
                let (base_offset, is_moved) = (Some(base), true);
                *files = SegmentFiles {
                    base_offset,
                    is_moved,
                    offset_index,
                    time_index,
                    ..files.unnamed()
                };
            }
        }
        bases.iter().for_each(|base| _ = ordered.orphans.remove(base));
        ordered.segments.sort_by_key(|it| (it.base_offset, it.log.size()));
        Some(ordered)
    }

    /// The base offset of each segment, if any of `strays` has a place elsewhere.
    fn right_bases(&self, strays: &[Stray]) -> Option<Vec<i64>> {
        let named = Vec::from_iter(self.segments.iter().map(|it| it.base_offset.unwrap_or(0)));
        let names = BTreeSet::from_iter(named.iter().chain(&self.orphans).copied());
        let is_stray = |number| strays.binary_search_by_key(&number, |it| it.number).is_ok();
        let (mut bases, mut taken, mut ousted) = (named.clone(), BTreeSet::new(), Vec::new());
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
                Some(_) => continue,
            };
            let base = base.filter(|base| !taken.contains(base)).unwrap_or(first);
            let is_awaited = match name {
                Some(name) => name == first || rival.is_none(),
                None => self.missing_start().is_some(),
            };
            if (is_awaited || is_whole) && taken.insert(base) {
                bases[number] = base;
                let later = held.map(|it| *it.start()).filter(|start| start > offsets.end());
                ousted.extend(rival.filter(|_| Some(base) == name).map(|it| (it, later)));
            }
        }
        // One with nothing of its own takes a name that has become free.
        let in_use = BTreeSet::from_iter(bases.iter().copied());
        let mut free = named.iter().copied().filter(|name| !in_use.contains(name));
        for (number, own) in ousted {
            bases[number] = own.or_else(|| free.next()).unwrap_or(bases[number]);
        }
        (bases != named).then_some(bases)
    }
}
