//! Decides which payloads of a batch are decoded together, and which one by one.

use std::ops::Range;

use super::{PayloadRun, Run};
use crate::record::{Record, Records};

/// Fewer payloads than this are quicker one by one.
const MIN_TOGETHER: usize = 8;
/// Where a frame lasts for fewer records than this, sorting them by frame is quicker.
const SHORT_RUN: usize = 24;
/// After a run fails, this many payloads are decoded one by one. A failed run is decoded twice, and
/// its cause tends to recur.
const PAUSE: usize = 1000;

/// Takes payloads together or one by one, with the same result. It may not hear of a null.
pub(crate) trait Taker {
    /// Takes all the payloads of a run, or none.
    fn add_together(
        &mut self,
        together: &mut PayloadRun<'_>,
        first_row: usize,
        body: &[u8],
    ) -> bool;

    /// Whether it has [`Taker::add_mix`].
    const TAKES_MIXES: bool = false;

    /// The same for runs whose rows are interleaved.
    fn add_mix(&mut self, _runs: &mut [PayloadRun<'_>], _rows: Range<usize>, _body: &[u8]) -> bool {
        false
    }

    fn add_one(&mut self, run: &mut Run<'_, '_>, row: usize, record: &Record<'_>);
}

/// The state that lasts from batch to batch, for the keys or for the values.
#[derive(Default)]
pub(crate) struct Pace {
    /// The payloads that are left of a [`PAUSE`].
    pause: usize,
}

impl Pace {
    pub fn feed<T: Taker>(
        &mut self,
        taker: &mut T,
        run: &mut Run<'_, '_>,
        first_row: usize,
        records: Records<'_>,
    ) {
        let (mut next, mut gap) = (0, 1);
        while next < records.len() {
            next += run.leading_nulls(records.window(next, usize::MAX));
            let (row, rest) = (first_row + next, records.window(next, usize::MAX));
            let is_worth_a_try = self.pause == 0 && rest.len() >= MIN_TOGETHER;
            match is_worth_a_try.then(|| add_leading(taker, run, row, rest)).flatten() {
                Some((count, true)) => {
                    (next, gap) = (next + count, 1);
                    continue;
                }
                Some((_, false)) => self.pause = PAUSE,
                None => {}
            }
            let count = gap.max(self.pause).min(rest.len());
            for (row, record) in (row..).zip(rest.window(0, count).iter()) {
                taker.add_one(run, row, &record);
            }
            // Where frames keep changing, runs are looked for less and less often.
            (next, gap, self.pause) = (next + count, 2 * gap, self.pause.saturating_sub(count));
        }
    }
}

/// How many of the leading records were tried together, and whether they were taken.
fn add_leading<T: Taker>(
    taker: &mut T,
    run: &Run<'_, '_>,
    row: usize,
    records: Records<'_>,
) -> Option<(usize, bool)> {
    let (count, mut together) = run.leading(records, row)?;
    if T::TAKES_MIXES && count < records.len().min(SHORT_RUN) {
        let (count, mut runs) = run.leading_mix(records, row);
        let cells: usize = runs.iter().map(|it| it.cells.len()).sum();
        if runs.len() > 1 && cells >= MIN_TOGETHER * runs.len() {
            return Some((count, taker.add_mix(&mut runs, row..row + count, records.body())));
        }
    }
    (together.cells.len() >= MIN_TOGETHER)
        .then(|| (count, taker.add_together(&mut together, row, records.body())))
}
