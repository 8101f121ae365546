//! Decides which payloads of a batch are decoded together, and which one by one.

use std::ops::Range;

use super::{PayloadRun, Run};
use crate::record::{Record, Records};

/// Fewer payloads than this are quicker one by one.
pub(super) const MIN_TOGETHER: usize = 8;
/// The rows of a mix must also be put in order, so it needs this many, and more for each run.
const MIN_MIX: usize = 32;
const MIN_IN_MIX: usize = 10;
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
                Some(Tried::Taken(count)) => {
                    (next, gap) = (next + count, 1);
                    continue;
                }
                Some(Tried::Failed) => self.pause = PAUSE,
                Some(Tried::Unfit(count)) => gap = gap.max(count),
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

/// What became of the leading records.
enum Tried {
    Taken(usize),
    Failed,
    /// So many are quicker one by one.
    Unfit(usize),
}

fn add_leading<T: Taker>(
    taker: &mut T,
    run: &Run<'_, '_>,
    row: usize,
    records: Records<'_>,
) -> Option<Tried> {
    let tried = |count, is_taken| Some(if is_taken { Tried::Taken(count) } else { Tried::Failed });
    let (count, mut together) = run.leading(records, row)?;
    if together.cells.len() >= MIN_TOGETHER {
        return tried(count, taker.add_together(&mut together, row, records.body()));
    }
    let (count, mut runs) = T::TAKES_MIXES.then(|| run.leading_mix(records, row))?;
    let cells: usize = runs.iter().map(|it| it.cells.len()).sum();
    if cells < MIN_MIX + MIN_IN_MIX * runs.len() {
        // The last few may start a run.
        return Some(Tried::Unfit(count.saturating_sub(MIN_TOGETHER)));
    }
    tried(count, taker.add_mix(&mut runs, row..row + count, records.body()))
}
