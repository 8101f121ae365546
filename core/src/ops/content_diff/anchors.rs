//! The pairs of a source's and a copy's record that are sure, where a content recurs.

use super::prints::Print;

/// So many contents in a row are hardly ever the same by chance, even if there are only two.
const RUN: usize = 24;
const NONE: u32 = u32::MAX;

/// A hash, and the place of its record among the prints of its side.
pub(super) type Placed = (u64, u32);

/// For each record of the source and of the copy, the place of its partner.
pub(super) struct Anchors([Vec<u32>; 2]);

impl Anchors {
    pub fn new(sides: [&[Print]; 2]) -> Self {
        Self(sides.map(|it| vec![NONE; it.len()]))
    }

    #[inline]
    pub fn partner(&self, side: usize, place: u32) -> Option<u32> {
        Some(self.0[side][place as usize]).filter(|it| *it != NONE)
    }

    #[inline]
    pub fn join(&mut self, source: u32, copy: u32) {
        (self.0[0][source as usize], self.0[1][copy as usize]) = (copy, source);
    }

    /// Sorts both sides of one content by time, and joins those that have the same.
    pub fn join_by_time(&mut self, sides: [&[Print]; 2], group: &mut [&mut [Placed]; 2]) {
        let time = |side: usize, it: &Placed| sides[side][it.1 as usize].timestamp;
        (0..2).for_each(|side| group[side].sort_by_key(|it| time(side, it)));
        let [source, copy] = group;
        if let [(_, only)] = source
            && let Some(first) = copy.iter().map(|it| it.1).min()
        {
            return self.join(*only, first);
        }
        for run in copy.chunk_by(|one, next| time(1, one) == time(1, next)) {
            let start = source.partition_point(|it| time(0, it) < time(1, &run[0]));
            if let [only, rest @ ..] = &source[start..]
                && time(0, only) == time(1, &run[0])
                && rest.first().is_none_or(|next| time(0, next) != time(0, only))
            {
                self.join(only.1, run[0].1);
            }
        }
    }

    /// Joins the starts of runs that each side has once, and then the equal neighbours of all pairs.
    pub fn join_by_order(&mut self, sides: [&[Print]; 2]) {
        let mut runs = [0, 1].map(|side| {
            let free =
                sides[side].windows(RUN).zip(0..).filter(|it| self.partner(side, it.1).is_none());
            let hash = |run: &[Print]| {
                run.iter().fold(0u64, |all, it| all.rotate_left(7).wrapping_add(it.content))
            };
            Vec::from_iter(free.map(|(run, place)| (hash(run), place)))
        });
        for group in groups(&mut runs) {
            if let [[(_, source)], [(_, copy)]] = group {
                self.join(*source, *copy);
            }
        }
        let places = 0..sides[1].len() as u32;
        places.clone().for_each(|copy| _ = self.join_neighbours(sides, copy, 1));
        places.rev().for_each(|copy| _ = self.join_neighbours(sides, copy, -1));
    }

    fn join_neighbours(&mut self, sides: [&[Print]; 2], copy: u32, step: i32) -> Option<()> {
        let pair = [self.partner(1, copy)?, copy];
        let [source, copy] = [0, 1].map(|side| {
            let place = pair[side].checked_add_signed(step)?;
            let (own, next) = (&sides[side][pair[side] as usize], sides[side].get(place as usize)?);
            (own.partition == next.partition && self.partner(side, place).is_none())
                .then_some((place, next.content))
        });
        source
            .zip(copy)
            .filter(|(one, other)| one.1 == other.1)
            .map(|(one, other)| self.join(one.0, other.0))
    }
}

/// For each hash, its entries on both sides.
pub(super) fn groups(sides: &mut [Vec<Placed>; 2]) -> impl Iterator<Item = [&mut [Placed]; 2]> {
    sides.iter_mut().for_each(|it| it.sort_unstable());
    let mut rests = sides.each_mut().map(|it| &mut it[..]);
    std::iter::from_fn(move || {
        let hash = rests.iter().filter_map(|it| Some(it.first()?.0)).min()?;
        Some(rests.each_mut().map(|rest| {
            let count = rest.iter().take_while(|it| it.0 == hash).count();
            rest.split_off_mut(..count).unwrap_or_default()
        }))
    })
}
