//! Decides which payloads of a batch are decoded together, and which one by one.

use crate::payload::{PayloadRun, Run};
use crate::record::{Record, Records};

/// Fewer payloads than this are quicker one by one.
const MIN_TOGETHER: usize = 8;
/// A stretch that fails is decoded twice, and what spoilt it tends to come again. So this many
/// payloads after it go one by one.
const PAUSE: usize = 1000;

/// Takes payloads either way, with the same result.
pub(super) trait Taker {
    /// All or nothing.
    fn add_together(&mut self, together: &PayloadRun<'_>, first_row: usize, body: &[u8]) -> bool;

    fn add_one(&mut self, run: &mut Run<'_, '_>, row: usize, record: &Record<'_>);
}

/// Lasts from batch to batch, for the keys or for the values.
#[derive(Default)]
pub(super) struct Pace {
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
            let (row, rest) = (first_row + next, records.window(next, usize::MAX));
            let is_worth_a_try = self.pause == 0 && rest.len() >= MIN_TOGETHER;
            let together = is_worth_a_try.then(|| run.leading(rest, row)).flatten();
            if let Some(together) = together.filter(|it| it.cells.len() >= MIN_TOGETHER) {
                if taker.add_together(&together, row, records.body()) {
                    (next, gap) = (next + together.records, 1);
                    continue;
                }
                self.pause = PAUSE;
            }
            let count = gap.max(self.pause).min(rest.len());
            for (row, record) in (row..).zip(rest.window(0, count).iter()) {
                taker.add_one(run, row, &record);
            }
            // Where frames keep changing, less and less time goes to looking for a stretch.
            (next, gap, self.pause) = (next + count, 2 * gap, self.pause.saturating_sub(count));
        }
    }
}
