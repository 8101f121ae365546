//! Decides which payloads of a batch are decoded together, and which one by one.

use super::{PayloadRun, Run};
use crate::record::{Record, Records};

/// Fewer payloads than this are quicker one by one.
const MIN_TOGETHER: usize = 8;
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

    fn add_one(&mut self, run: &mut Run<'_, '_>, row: usize, record: &Record<'_>);
}

/// The state that lasts from batch to batch, for the keys or for the values.
#[derive(Default)]
pub(crate) struct Pace {
    /// The payloads that are left of a [`PAUSE`].
    pause: usize,
}

impl Pace {
    pub fn feed(
        &mut self,
        taker: &mut impl Taker,
        run: &mut Run<'_, '_>,
        first_row: usize,
        records: Records<'_>,
    ) {
        let (mut next, mut gap) = (0, 1);
        while next < records.len() {
            next += run.leading_nulls(records.window(next, usize::MAX));
            let (row, rest) = (first_row + next, records.window(next, usize::MAX));
            let is_worth_a_try = self.pause == 0 && rest.len() >= MIN_TOGETHER;
            let together = is_worth_a_try.then(|| run.leading(rest, row)).flatten();
            if let Some(mut together) = together.filter(|it| it.cells.len() >= MIN_TOGETHER) {
                if taker.add_together(&mut together, row, records.body()) {
                    (next, gap) = (next + together.records, 1);
                    continue;
                }
                self.pause = PAUSE;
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
