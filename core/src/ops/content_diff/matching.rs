//! Pairs the records of two topics by content, and says where each that is left over lies.
//!
//! Where a content recurs, the counts are certain but not which record is which. So only sure pairs,
//! the anchors, give the shared stretch and the order, and what is left over of a recurring content
//! is taken to lie outside that stretch if it can.

use std::collections::HashMap;

use super::prints::Print;

/// Where a record without a partner lies in its partition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lies {
    After,
    Before,
    Within,
}

/// Records are named by their places among the prints of their side.
#[derive(Default)]
pub(super) struct Matching {
    /// Those of the source, and those of the copy, that the other side lacks.
    pub unmatched: [Vec<(u32, Lies)>; 2],
    /// A record of the copy, and one of the source that it has once too often.
    pub doubled: Vec<(u32, u32)>,
    /// The fewest anchors that are out of order, in the same form.
    pub reordered: Vec<(u32, u32)>,
    /// Whether any two of one key are among them.
    pub reorders_a_key: bool,
    pub pairs: u64,
}

/// The first and last anchor of each partition, and the times of all.
#[derive(Default)]
struct Stretch {
    places: HashMap<u16, (u32, u32)>,
    times: Option<(i64, i64)>,
}

impl Stretch {
    fn of(prints: &[Print], is_anchor: impl Fn(usize) -> bool) -> Self {
        let mut stretch = Self::default();
        let mut start = 0;
        for run in prints.chunk_by(|one, next| one.partition == next.partition) {
            let mut anchors = (start..start + run.len()).filter(|&it| is_anchor(it));
            if let Some(first) = anchors.next() {
                let last = anchors.next_back().unwrap_or(first);
                stretch.places.entry(run[0].partition).or_insert((first as u32, 0)).1 = last as u32;
                let [from, to] = [first, last].map(|it| prints[it].timestamp);
                stretch.times =
                    Some(stretch.times.map_or((from, to), |it| (it.0.min(from), it.1.max(to))));
            }
            start += run.len();
        }
        stretch
    }

    fn locate(&self, prints: &[Print], place: u32) -> Lies {
        let print = &prints[place as usize];
        let (is_before, is_after) = match (self.places.get(&print.partition), self.times) {
            (Some(&(first, last)), _) => (place < first, place > last),
            (None, Some((from, to))) => (print.timestamp < from, print.timestamp > to),
            (None, None) => (false, true),
        };
        if is_after {
            Lies::After
        } else if is_before {
            Lies::Before
        } else {
            Lies::Within
        }
    }
}

const NONE: u32 = u32::MAX;

impl Matching {
    pub fn of(sides: [&[Print]; 2]) -> Self {
        let mut sorted = sides.map(|prints| {
            let mut order =
                Vec::from_iter(prints.iter().zip(0..).map(|(it, place)| (it.content, place)));
            order.sort_unstable();
            order
        });
        // For each record of the copy, its anchor in the source.
        let mut partners = vec![NONE; sides[1].len()];
        let mut matching = Self::default();
        let mut open = Vec::new();
        let [mut ours, mut theirs] = sorted.each_mut().map(|it| &mut it[..]);
        while let Some(content) =
            ours.first().into_iter().chain(theirs.first()).map(|it| it.0).min()
        {
            let mut group = [&mut ours, &mut theirs].map(|rest| {
                let count = rest.iter().take_while(|it| it.0 == content).count();
                rest.split_off_mut(..count).unwrap_or_default()
            });
            matching.pairs += group[0].len().min(group[1].len()) as u64;
            match &group {
                [[(_, source)], [(_, copy)]] => partners[*copy as usize] = *source,
                [source, copy] if source.is_empty() || copy.is_empty() => {
                    for (unmatched, group) in matching.unmatched.iter_mut().zip(group) {
                        unmatched.extend(group.iter().map(|it| (it.1, Lies::Within)));
                    }
                }
                _ => {
                    pair_by_time(sides, &mut group, &mut partners);
                    open.push(group);
                }
            }
        }
        let mut is_anchor = vec![false; sides[0].len()];
        partners.iter().filter(|it| **it != NONE).for_each(|&it| is_anchor[it as usize] = true);
        let is_anchored =
            |side, place: usize| if side == 0 { is_anchor[place] } else { partners[place] != NONE };
        let stretches = [0, 1].map(|side| Stretch::of(sides[side], |it| is_anchored(side, it)));
        let locate = |side: usize, place| stretches[side].locate(sides[side], place);
        for (side, unmatched) in matching.unmatched.iter_mut().enumerate() {
            unmatched.iter_mut().for_each(|it| it.1 = locate(side, it.0));
        }
        for [source, copy] in open {
            let side = usize::from(copy.len() > source.len());
            let free = [&source, &copy][side].iter().filter(|it| !is_anchored(side, it.1 as usize));
            let mut free = Vec::from_iter(free.map(|it| (it.1, locate(side, it.1))));
            free.sort_by_key(|&(place, lies)| (lies, std::cmp::Reverse(place)));
            for (place, lies) in free.into_iter().take(source.len().abs_diff(copy.len())) {
                let time = sides[side][place as usize].timestamp;
                let twin =
                    source.binary_search_by_key(&time, |it| sides[0][it.1 as usize].timestamp);
                // A value that recurs in the source may well recur past its end.
                if side == 0 || twin.is_err() && source.len() > 1 && lies != Lies::Within {
                    matching.unmatched[side].push((place, lies));
                } else {
                    matching.doubled.push((place, source[twin.unwrap_or(0)].1));
                }
            }
        }
        matching.unmatched.iter_mut().for_each(|it| it.sort_unstable());
        matching.doubled.sort_unstable();
        matching.find_reordered(sides, &partners);
        matching
    }

    /// A copy keeps the order only of what goes from one partition to one partition.
    fn find_reordered(&mut self, [source, copy]: [&[Print]; 2], partners: &[u32]) {
        let mut ways = HashMap::<(u16, u16), Vec<(u32, u32)>>::new();
        let anchors = Vec::from_iter((0..).zip(partners.iter().copied()).filter(|it| it.1 != NONE));
        let way =
            |it: &(u32, u32)| (source[it.1 as usize].partition, copy[it.0 as usize].partition);
        for run in anchors.chunk_by(|one, next| way(one) == way(next)) {
            ways.entry(way(&run[0])).or_default().extend(run);
        }
        for pairs in ways.values().filter(|it| !it.is_sorted_by_key(|it| it.1)) {
            self.reordered.extend(outside_longest_rise(pairs));
            let mut last = HashMap::new();
            self.reorders_a_key |= pairs.iter().any(|&(_, place)| {
                let key = source[place as usize].key;
                key != 0 && last.insert(key, place).is_some_and(|last| last > place)
            });
        }
        self.reordered.sort_unstable();
    }
}

/// Sorts both sides of a content by time, and anchors those that have the same.
fn pair_by_time(sides: [&[Print]; 2], group: &mut [&mut [(u64, u32)]; 2], partners: &mut [u32]) {
    let time = |side: usize, it: &(u64, u32)| sides[side][it.1 as usize].timestamp;
    (0..2).for_each(|side| group[side].sort_by_key(|it| time(side, it)));
    let [source, copy] = group;
    if let [(_, only)] = source
        && let Some(first) = copy.iter().map(|it| it.1).min()
    {
        return partners[first as usize] = *only;
    }
    for run in copy.chunk_by(|one, next| time(1, one) == time(1, next)) {
        let start = source.partition_point(|it| time(0, it) < time(1, &run[0]));
        if let [only, rest @ ..] = &source[start..]
            && time(0, only) == time(1, &run[0])
            && rest.first().is_none_or(|next| time(0, next) != time(0, only))
        {
            partners[run[0].1 as usize] = only.1;
        }
    }
}

/// The pairs that are not in a longest subsequence whose second places rise.
fn outside_longest_rise(pairs: &[(u32, u32)]) -> Vec<(u32, u32)> {
    let mut ends = Vec::new();
    let lengths = Vec::from_iter(pairs.iter().map(|&(_, place)| {
        let length = ends.partition_point(|&end| end < place);
        ends.resize(ends.len().max(length + 1), 0);
        ends[length] = place;
        length + 1
    }));
    let (mut wanted, mut outside) = (ends.len(), Vec::new());
    for (pair, length) in pairs.iter().zip(lengths).rev() {
        if length == wanted { wanted -= 1 } else { outside.push(*pair) }
    }
    outside
}
