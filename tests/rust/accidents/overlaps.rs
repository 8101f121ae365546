//! One log in several copies, or in overlapping objects of tiered storage: each offset comes once.

use std::num::NonZeroU64;
use std::ops::Range;

use recordscope_core::log::Log;
use recordscope_core::scan::Filter;
use recordscope_core::source::File;

use super::disk::{Batch, VICTIMS};
use super::harm::Dice;
use crate::support::*;

/// `batches` as segments of random lengths.
fn rolled(batches: &[Batch], dice: &mut Dice, path: impl Fn(i64, usize) -> String) -> Vec<File> {
    let (mut files, mut rest) = (Vec::new(), batches);
    while let Some(first) = rest.first() {
        let length = 1 + dice.below(batches.len().div_ceil(2));
        let segment = rest.split_off(..length.min(rest.len())).unwrap();
        let bytes: Vec<_> = segment.iter().flat_map(|batch| batch.bytes.clone()).collect();
        files.push(File::from_bytes(path(first.first, dice.below(1 << 30)), None, bytes));
    }
    files
}

/// Up to three ranges that overlap, and together are all of `0..count`.
fn cover(count: usize, dice: &mut Dice) -> Vec<Range<usize>> {
    let mut ends = [1 + dice.below(count), 1 + dice.below(count), count];
    ends.sort_unstable();
    let starts = [0, dice.below(ends[0]), dice.below(ends[1])];
    starts.into_iter().zip(ends).map(|(start, end)| start..end).collect()
}

#[test]
fn each_offset_comes_once_however_the_copies_have_rolled() {
    let whole: Vec<_> = VICTIMS.iter().filter(|victim| victim.cleaned_to == 0).collect();
    for seed in super::seeds().step_by(5) {
        let mut dice = Dice(seed);
        let (batches, is_tiered) = (&dice.pick(&whole).batches, dice.below(2) == 0);
        let mut files = Vec::new();
        for (copy, range) in cover(batches.len(), &mut dice).into_iter().enumerate() {
            files.extend(rolled(&batches[range], &mut dice, |base, id| match is_tiered {
                true => format!("orders-0LXue6WFThy-qocf2VjIBQ/3/{base:020}-{id:022}.log"),
                false => format!("broker-{copy}/orders-3/{base:020}.log"),
            }));
        }
        let (log, mut filter) = (Log::from_files(None, files), Filter::default());
        (filter.control, filter.topic, filter.partition) = (true, "orders".into(), 3.into());
        let all: Vec<_> = batches.iter().flat_map(|batch| batch.offsets.clone()).collect();
        let notes = if is_tiered { vec![] } else { vec!["copy-left-out"] };
        let (offsets, findings) = read_log(&log, &filter);
        assert_eq!((&offsets, codes(&findings)), (&all, notes), "seed {seed}");

        let splits = log.splits(&filter, NonZeroU64::new(2000).unwrap(), true).into_iter();
        let slices = splits.map(|(file, bytes)| log.slice(&file, bytes).unwrap());
        let offsets: Vec<_> = slices.flat_map(|it| read_log(&it, &filter).0).collect();
        assert_eq!(offsets, all, "the splits of seed {seed}");

        let at = dice.below(all.len());
        let (mut from, mut to, mut tail) = (filter.clone(), filter.clone(), filter);
        (from.from_offset, to.to_offset) = (Some(all[at]), Some(all[at]));
        tail.tail = Some((all.len() - at) as u64);
        assert_eq!(read_log(&log, &from).0, all[at..], "from {}, seed {seed}", all[at]);
        assert_eq!(read_log(&log, &to).0, all[..=at], "to {}, seed {seed}", all[at]);
        assert_eq!(read_log(&log, &tail).0, all[at..], "the tail of seed {seed}");
    }
}
