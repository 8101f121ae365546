//! Pairs the records of two topics by content, and says where each that is left over lies.
//!
//! Where a content recurs, the counts are certain but not which record is which. So only the anchors
//! give the shared stretch and the order, and what they do not place is called unplaced.

use std::collections::HashMap;

use super::anchors::{Anchors, Placed, groups};
use super::prints::Print;

/// Where a record without a partner lies in its partition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lies {
    After,
    Before,
    Within,
    /// The other side has nothing of that partition.
    Apart,
    Unplaced,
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
    /// Whether the records of one partition went to several.
    pub is_repartitioned: bool,
    pub pairs: u64,
    /// The pairs that are sure.
    pub anchors: u64,
}

/// The lowest and the highest of some values.
type Span<T> = (T, T);

fn widened<T: Ord + Copy>(span: Option<&Span<T>>, value: T) -> Span<T> {
    span.map_or((value, value), |it| (it.0.min(value), it.1.max(value)))
}

/// Where the anchors of one side are.
struct Stretch<'a> {
    prints: &'a [Print],
    /// For each partition, from its first to its last; and where all that it feeds are at work.
    places: HashMap<u16, [Span<u32>; 2]>,
    /// For each key in a partition that feeds several.
    keys: HashMap<(u16, u32), Span<u32>>,
    /// For each partition without an anchor, whether it lies before or after all anchors in time.
    others: HashMap<u16, Lies>,
}

impl<'a> Stretch<'a> {
    fn of(sides: [&'a [Print]; 2], side: usize, anchors: &Anchors) -> Self {
        let prints = sides[side];
        let way = |place: u32| {
            Some((
                prints[place as usize].partition,
                sides[1 - side][anchors.partner(side, place)? as usize].partition,
            ))
        };
        let anchored = (0..prints.len() as u32).filter_map(|place| Some((place, way(place)?)));
        // Most records go the way of the one before, so only the ends of such runs are looked up.
        let ends = anchored.clone().filter(|&(place, own)| {
            place == 0
                || place + 1 == prints.len() as u32
                || [place - 1, place + 1].map(way) != [Some(own); 2]
        });
        let (mut ways, mut times) = (HashMap::new(), None);
        for (place, way) in ends {
            ways.insert(way, widened(ways.get(&way), place));
            times = Some(widened(times.as_ref(), prints[place as usize].timestamp));
        }
        let mut places = HashMap::<_, [Span<u32>; 2]>::new();
        for (&(own, _), &span) in &ways {
            let [any, all] = places.entry(own).or_insert([span; 2]);
            (*any, *all) =
                ((any.0.min(span.0), any.1.max(span.1)), (all.0.max(span.0), all.1.min(span.1)));
        }
        let mut keys = HashMap::new();
        for (place, (own, _)) in anchored.take_while(|_| ways.len() > places.len()) {
            let key = (own, prints[place as usize].key);
            keys.insert(key, widened(keys.get(&key), place));
        }
        let mut others = HashMap::new();
        for run in prints
            .chunk_by(|one, next| one.partition == next.partition)
            .filter(|it| !places.contains_key(&it[0].partition))
        {
            let lies = match times {
                None => Lies::Unplaced,
                Some((from, _)) if run.iter().all(|it| it.timestamp < from) => Lies::Before,
                Some((_, to)) if run.iter().all(|it| it.timestamp > to) => Lies::After,
                Some(_) => Lies::Apart,
            };
            others
                .entry(run[0].partition)
                .and_modify(|it| *it = if *it == lies { lies } else { Lies::Apart })
                .or_insert(lies);
        }
        Self { prints, places, keys, others }
    }

    fn locate(&self, place: u32) -> Lies {
        let Print { partition, key, .. } = self.prints[place as usize];
        let holds = |span: &Span<u32>| (span.0..=span.1).contains(&place);
        match self.places.get(&partition) {
            None => self.others[&partition],
            Some([any, _]) if place < any.0 => Lies::Before,
            Some([any, _]) if place > any.1 => Lies::After,
            Some([_, all]) if holds(all) => Lies::Within,
            _ if key != 0 && self.keys.get(&(partition, key)).is_some_and(holds) => Lies::Within,
            // One of the partitions that it feeds may merely be behind the others.
            _ => Lies::Unplaced,
        }
    }
}

impl Matching {
    pub fn of(sides: [&[Print]; 2]) -> Self {
        let mut contents =
            sides.map(|prints| Vec::from_iter(prints.iter().map(|it| it.content).zip(0..)));
        let (mut matching, mut anchors, mut open) =
            (Self::default(), Anchors::new(sides), Vec::new());
        for mut group in groups(&mut contents) {
            matching.pairs += group[0].len().min(group[1].len()) as u64;
            match &group {
                [[(_, source)], [(_, copy)]] => anchors.join(*source, *copy),
                [[], _] | [_, []] => {
                    for (unmatched, group) in matching.unmatched.iter_mut().zip(group) {
                        unmatched.extend(group.iter().map(|it| (it.1, Lies::Unplaced)));
                    }
                }
                _ => {
                    anchors.join_by_time(sides, &mut group);
                    open.push(group);
                }
            }
        }
        let is_free = |side: usize, group: &[&mut [Placed]; 2]| {
            group[side].iter().any(|it| anchors.partner(side, it.1).is_none())
        };
        if open.iter().any(|it| is_free(0, it) && is_free(1, it)) {
            anchors.join_by_order(sides);
        }
        let stretches = [0, 1].map(|side| Stretch::of(sides, side, &anchors));
        for (unmatched, stretch) in matching.unmatched.iter_mut().zip(&stretches) {
            unmatched.iter_mut().for_each(|it| it.1 = stretch.locate(it.0));
        }
        for group in open {
            matching.add_surplus(group, &stretches, &anchors);
        }
        matching.unmatched.iter_mut().for_each(|it| it.sort_unstable());
        matching.doubled.sort_unstable();
        matching.is_repartitioned = !stretches[0].keys.is_empty();
        matching.find_reordered(sides, &anchors);
        matching
    }

    /// Adds what one side has more often of a content that both have.
    fn add_surplus(
        &mut self,
        group: [&mut [Placed]; 2],
        stretches: &[Stretch<'_>; 2],
        anchors: &Anchors,
    ) {
        let [source, copy] = &group;
        let (side, surplus) =
            (usize::from(copy.len() > source.len()), source.len().abs_diff(copy.len()));
        let free = group[side].iter().filter(|it| anchors.partner(side, it.1).is_none());
        let mut free = Vec::from_iter(free.map(|it| (it.1, stretches[side].locate(it.1))));
        free.sort_by_key(|&(place, lies)| (lies, std::cmp::Reverse(place)));
        // Those inside the shared stretch may be the ones that have partners, or not.
        let is_unclear = free.len() > surplus
            && free.iter().any(|it| it.1 < Lies::Within)
                == free.iter().any(|it| it.1 >= Lies::Within);
        let time = |side: usize, place: u32| stretches[side].prints[place as usize].timestamp;
        for (place, lies) in free.into_iter().take(surplus) {
            let twin = source.binary_search_by_key(&time(side, place), |it| time(0, it.1));
            // A value that recurs in the source may well recur past its end.
            if side == 0 || twin.is_err() && source.len() > 1 && lies != Lies::Within {
                self.unmatched[side].push((place, if is_unclear { Lies::Unplaced } else { lies }));
            } else {
                self.doubled.push((place, source[twin.unwrap_or(0)].1));
            }
        }
    }

    /// A copy keeps the order only of what goes from one partition to one partition.
    fn find_reordered(&mut self, [source, copy]: [&[Print]; 2], anchors: &Anchors) {
        let mut ways = HashMap::<(u16, u16), Vec<(u32, u32)>>::new();
        let all = Vec::from_iter(
            (0..copy.len() as u32).filter_map(|it| Some((it, anchors.partner(1, it)?))),
        );
        self.anchors = all.len() as u64;
        let way =
            |it: &(u32, u32)| (source[it.1 as usize].partition, copy[it.0 as usize].partition);
        for run in all.chunk_by(|one, next| way(one) == way(next)) {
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
