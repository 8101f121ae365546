//! Counts of records by time and by size.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::limits::MAX_SHAPE_PARTS;

/// From a millisecond to a day, in round steps. After that, bars widen tenfold.
const WIDENINGS: [i64; 9] = [10, 10, 10, 10, 6, 10, 6, 6, 4];

/// The records whose timestamp or size lies in a range.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Bar {
    /// The least of the range.
    pub least: i64,
    /// Its greatest.
    pub greatest: i64,
    /// How many there are.
    pub records: u64,
}

impl Bar {
    /// The numbers that take exactly `bits` bits.
    pub(super) fn of_bits(bits: u32, records: u64) -> Self {
        Self { least: (1 << bits) >> 1, greatest: (1 << bits) - 1, records }
    }
}

/// Only bars with records count towards the limit, so one wild timestamp does not flatten the rest.
pub(super) struct Timeline {
    /// By timestamp over `width`.
    counts: BTreeMap<i64, u64>,
    width: i64,
    widenings: usize,
}

impl Default for Timeline {
    fn default() -> Self {
        Self { counts: BTreeMap::new(), width: 1, widenings: 0 }
    }
}

impl Timeline {
    /// Takes timestamps, each with its number of records. Neighbours mostly share a bar.
    pub fn add(&mut self, mut runs: &[(i64, u64)]) {
        while let Some(&(first, _)) = runs.first() {
            let least = first.saturating_sub(first.rem_euclid(self.width));
            let bar = least..=first.saturating_add(self.width - 1 - first.rem_euclid(self.width));
            let count = runs.iter().take_while(|(time, _)| bar.contains(time)).count();
            self.add_to_bar(first, runs[..count].iter().map(|(_, records)| records).sum());
            runs = &runs[count..];
        }
    }

    fn add_to_bar(&mut self, timestamp: i64, records: u64) {
        *self.counts.entry(timestamp.div_euclid(self.width)).or_default() += records;
        while self.counts.len() > MAX_SHAPE_PARTS {
            let factor = WIDENINGS.get(self.widenings).copied().unwrap_or(10);
            (self.width, self.widenings) = (self.width * factor, self.widenings + 1);
            for (index, records) in std::mem::take(&mut self.counts) {
                *self.counts.entry(index.div_euclid(factor)).or_default() += records;
            }
        }
    }

    pub fn bars(&self) -> Vec<Bar> {
        let bar = |(&index, &records): (&i64, &u64)| {
            let least = index.saturating_mul(self.width);
            Bar { least, greatest: least.saturating_add(self.width - 1), records }
        };
        self.counts.iter().map(bar).collect()
    }
}
