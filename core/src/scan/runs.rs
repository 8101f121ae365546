//! Cuts intact batches into runs, and chooses those that make the longest chain of rising offsets.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use super::chain::{CONVINCING_SIZE, SETTLED_SIZE};
use super::{Expected, Piece};
use crate::record::BatchStart;

/// What a run gains by each sign that it is in its place: it then outweighs any one page.
pub(crate) const PAGE_SIZE: u64 = 4096;
/// A run that the index bears out outweighs one that is this many times as long.
const INDEXED_FACTOR: u64 = 64;

/// Batches in a row whose offsets follow on. A run is kept or left out as a whole.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub bytes: Range<u64>,
    /// For a compressed message this is its last offset too, as its first is not in its header.
    pub first: i64,
    /// Whether `first` is truly its first offset.
    pub is_first_exact: bool,
    pub last: i64,
    pub batches: u64,
    /// The last offset of the batch that ends where it starts.
    pub previous: Option<i64>,
    /// The same of the nearest earlier run that may be the log's, and the bytes since that.
    pub earlier: Option<(i64, u64)>,
    /// Those of its first and its last batch.
    pub leader_epochs: [i32; 2],
    pub follows_damage: bool,
    pub precedes_damage: bool,
    is_outlier: bool,
    /// Its first batch.
    start: Identity,
    /// Read in spite of a wrong checksum, so that its offsets prove nothing.
    is_unverified: bool,
}

/// What a segment's name, its index and its neighbours say about a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Standing {
    Foreign,
    Possible,
    /// It starts the segment, with the offset of its name.
    InPlace,
    /// The index has its offsets at its positions, which stale pages hardly ever do.
    Indexed,
}

impl Run {
    /// Whether it may compete with another. A compacted log is many runs, of which none does.
    pub fn is_contested(&self) -> bool {
        self.precedes_damage || self.previous.is_none_or(|previous| previous >= self.first)
    }

    pub fn size(&self) -> u64 {
        self.bytes.end - self.bytes.start
    }
}

/// The batches that have been passed on already.
#[derive(Default)]
pub(super) struct Passed {
    pub last: Option<BatchStart>,
    pub size: u64,
}

/// The runs in `pieces`, each with whether it is kept. `end` is where the input ends, if it has.
pub(super) fn choose(
    pieces: &[Piece],
    passed: &Passed,
    expected: Option<&Expected>,
    outliers: &[u64],
    end: Option<u64>,
) -> Vec<(Run, bool)> {
    let mut runs = cut(pieces, passed.last, expected, outliers);
    let floor = passed.last.map(|last| last.last_offset);
    let is_usual = |run: &Run, usual: &Range<i64>| run.last >= usual.start && run.first < usual.end;
    let has_usual = expected.is_some_and(|Expected { offsets, .. }| {
        floor.is_some_and(|floor| offsets.contains(&floor))
            || runs.iter().any(|run| is_usual(run, offsets))
    });
    let standing = |run: &Run| match expected {
        None => Standing::Possible,
        Some(it) if Some(run.first) <= floor.max(it.floor) || run.first < 0 => Standing::Foreign,
        Some(Expected { judge: Some(judge), .. }) => judge(run),
        Some(Expected { offsets, .. }) if run.bytes.start == 0 && is_usual(run, offsets) => {
            Standing::InPlace
        }
        // If no run is where the name says, the file has been renamed.
        Some(Expected { offsets, .. }) if has_usual && !is_usual(run, offsets) => Standing::Foreign,
        Some(_) => Standing::Possible,
    };
    let start =
        pieces.iter().map(|it| it.finding.as_ref().and_then(|it| it.start).unwrap_or(it.position));
    let mut before = floor.zip(start.min());
    let mut signs_by_start = HashMap::new();
    let weights = runs.iter_mut().map(|run| {
        run.earlier = before.map(|(last, end)| (last, run.bytes.start.saturating_sub(end)));
        // A page's edge can cut through an offset field, and leave the rest of the batch intact.
        run.is_outlier |= run.batches == 1
            && (run.follows_damage || run.previous != before.map(|it| it.0))
            && before.is_some_and(|(last, _)| run.first.saturating_sub(last) > i32::MAX.into());
        let standing = standing(run);
        if run.is_outlier || run.is_unverified || standing == Standing::Foreign {
            return None;
        }
        before = Some((run.last, run.bytes.end));
        // A stale page hardly ever ends with a whole batch.
        let is_end = run.follows_damage && Some(run.bytes.end) == end;
        // A repeat weighs as its original, so that the chain takes whichever has more around it.
        let (best, is_end) = signs_by_start.entry(run.start).or_insert((standing, is_end));
        *best = standing.max(*best);
        let signs = u64::from(*best >= Standing::InPlace) + u64::from(*is_end);
        let factor = if *best == Standing::Indexed { INDEXED_FACTOR } else { 1 };
        Some(run.size() * factor + signs * PAGE_SIZE)
    });
    let weights: Vec<_> = weights.collect();
    let in_chain =
        heaviest_chain(&runs, &weights, floor.map(|floor| (floor, passed.size + 2 * PAGE_SIZE)));

    let mut previous = passed.last.map(|last| (last.offset, last.last_offset));
    let mut follows_stray = false;
    let judge = |(mut run, is_in_chain): (Run, bool)| {
        run.follows_damage |= follows_stray;
        let is_kept = is_in_chain
            || run.is_unverified
            || expected.is_none() && may_be_joined(&run, previous, end);
        if is_kept && !run.is_unverified {
            previous = Some((run.first, run.last));
        }
        follows_stray = !is_kept;
        (run, is_kept)
    };
    runs.into_iter().zip(in_chain).map(judge).collect()
}

/// Where nothing says that the input is one segment, only short runs beside damage are strays.
fn may_be_joined(run: &Run, previous: Option<(i64, i64)>, end: Option<u64>) -> bool {
    let is_unnumbered = run.first <= 0 && run.batches == 1 && previous.is_none_or(|it| it.0 <= 0);
    let is_ahead = previous.is_none_or(|(_, last)| run.first > last);
    !run.follows_damage
        || is_unnumbered
        || !run.is_outlier
            && (is_ahead && !run.precedes_damage
                || run.size() >= CONVINCING_SIZE
                || Some(run.bytes.end) == end)
}

fn cut(
    pieces: &[Piece],
    passed: Option<BatchStart>,
    expected: Option<&Expected>,
    outliers: &[u64],
) -> Vec<Run> {
    // Where a run starts or ends, so does its repeat, and then only one of the two is kept.
    let (starts, ends) = edges(pieces, passed);
    let floor = passed.filter(|_| expected.is_some()).map(|last| last.last_offset);
    let (mut runs, mut before) = (Vec::<Run>::new(), passed);
    let (mut follows_damage, mut is_closed) = (false, true);
    for piece in pieces {
        if !piece.evidence.is_empty() {
            runs.last_mut().into_iter().for_each(|run| run.precedes_damage = true);
            follows_damage = true;
        }
        for (at, peeked) in piece.batch_starts() {
            let start = piece.position + at as u64;
            let (bytes, is_outlier) =
                (start..start + peeked.size() as u64, outliers.contains(&start));
            let is_alone = is_outlier || !piece.crc_valid;
            is_closed |= starts.contains(&identity(&peeked));
            let goes_on = |run: &&mut Run| {
                // What a long run repeats must not take the rest of it along.
                let floors = [
                    floor.filter(|_| run.size() >= SETTLED_SIZE),
                    expected.and_then(|it| it.floor),
                ];
                let passes_floor =
                    floors.iter().flatten().any(|it| (run.last..peeked.offset).contains(it));
                let leaves_segment = expected.is_some_and(|it| {
                    run.last < it.offsets.end && it.offsets.end <= peeked.last_offset
                });
                !(is_closed || follows_damage || is_alone || passes_floor || leaves_segment)
                    && follows(run.last, &peeked, expected.is_some())
            };
            if let Some(run) = runs.last_mut().filter(goes_on) {
                (run.bytes.end, run.last, run.batches) =
                    (bytes.end, peeked.last_offset, run.batches + 1);
                run.leader_epochs[1] = peeked.leader_epoch;
            } else {
                // The rest of a run that repeats itself after damage is as doubtful as its start.
                let is_rest =
                    is_closed && runs.last().is_some_and(|it| it.follows_damage && !it.is_outlier);
                runs.push(Run {
                    bytes,
                    first: peeked.offset,
                    is_first_exact: peeked.first_offset().is_some(),
                    last: peeked.last_offset,
                    batches: 1,
                    previous: before.filter(|_| !follows_damage).map(|it| it.last_offset),
                    earlier: None,
                    leader_epochs: [peeked.leader_epoch; 2],
                    follows_damage: follows_damage || is_rest,
                    precedes_damage: false,
                    is_outlier,
                    start: identity(&peeked),
                    is_unverified: !piece.crc_valid,
                });
            }
            is_closed = is_alone || ends.contains(&identity(&peeked));
            (before, follows_damage) = (Some(peeked), false);
        }
    }
    runs
}

type Identity = (i64, u32);

fn identity(peeked: &BatchStart) -> Identity {
    (peeked.last_offset, peeked.crc)
}

/// The batches after and before each damaged span, and each place where offsets leap or go back.
fn edges(pieces: &[Piece], passed: Option<BatchStart>) -> (HashSet<Identity>, HashSet<Identity>) {
    let (mut starts, mut ends) = (HashSet::new(), HashSet::from_iter(passed.iter().map(identity)));
    let (mut before, mut is_damaged) = (passed, false);
    for piece in pieces {
        is_damaged |= !piece.evidence.is_empty();
        for (_, peeked) in piece.batch_starts() {
            if is_damaged
                || before.is_some_and(|before| !follows(before.last_offset, &peeked, true))
            {
                starts.insert(identity(&peeked));
                ends.extend(before.iter().map(identity));
            }
            (before, is_damaged) = (Some(peeked), false);
        }
    }
    ends.extend(before.iter().map(identity));
    (starts, ends)
}

/// In a segment a gap ends a run, so that the offsets after it are judged by themselves.
fn follows(last: i64, next: &BatchStart, ends_at_gaps: bool) -> bool {
    next.offset > last && !(ends_at_gaps && next.skips_offsets_after(last))
}

/// Which runs are in the rising chain with the most weight. `passed` is the last offset and the
/// weight of what comes before them all. Of two equal chains the earlier wins.
fn heaviest_chain(runs: &[Run], weights: &[Option<u64>], passed: Option<(i64, u64)>) -> Vec<bool> {
    // For each last offset, the heaviest chain that ends there. Weights rise with the offsets.
    let mut chains: BTreeMap<i64, (u64, Option<usize>)> = BTreeMap::new();
    chains.extend(passed.map(|(last, weight)| (last, (weight, None))));
    let mut links = vec![None; runs.len()];
    for (number, (run, weight)) in runs.iter().zip(weights).enumerate() {
        let Some(weight) = weight else { continue };
        let (before, link) = chains.range(..run.first).next_back().map_or((0, None), |it| *it.1);
        let total = before + weight;
        if chains.range(..=run.last).next_back().is_some_and(|(_, it)| it.0 >= total) {
            continue;
        }
        while let Some((&last, _)) = chains.range(run.last..).next().filter(|it| it.1.0 < total) {
            chains.remove(&last);
        }
        chains.insert(run.last, (total, Some(number)));
        links[number] = link;
    }
    let mut in_chain = vec![false; runs.len()];
    let heaviest = chains.values().rev().max_by_key(|(weight, _)| *weight).and_then(|it| it.1);
    std::iter::successors(heaviest, |&number| links[number]).for_each(|it| in_chain[it] = true);
    in_chain
}
