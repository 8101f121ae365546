//! Many batches: finding them, recovering after damage, selecting, and sharing out the work.
//!
//! ```text
//! segments -> scanner -> pieces -> [limit, tail] -> executor runs a job -> steps
//!             in order                              on any thread          in order
//! ```

mod candidate;
mod chain;
pub(crate) mod collect;
mod copying;
mod diagnose;
mod executor;
mod filter;
mod guess;
mod job;
mod merge;
mod order;
mod piece;
mod prepared;
mod probe;
mod renumber;
mod runs;
mod scanner;
mod search;
mod segments;
mod sets;
mod tail;
mod transactions;
mod trim;
mod work;
mod zeros;

use std::mem::replace;
use std::sync::Arc;

pub(crate) use chain::Expected;
pub(crate) use copying::without_added_returns;
pub use executor::{Executor, Sequential, Stream};
pub use filter::{Filter, Isolation, Pattern};
pub(crate) use job::with_ending;
pub use job::{Job, Scope, Step};
pub(crate) use merge::FEW_RECORDS;
pub(crate) use order::wrong_epoch;
pub(crate) use piece::Piece;
pub use prepared::Prepared;
#[cfg(feature = "complete")]
pub(crate) use prepared::concluded;
pub(crate) use prepared::{RecordTest, Tester};
pub(crate) use runs::{PAGE_SIZE, Run, Standing};
pub(crate) use segments::{pieces, segment_pieces};
pub(crate) use sets::{Found, Numbering, RecordSet, set_pieces};
pub(crate) use transactions::Mark;
pub use transactions::{Marks, Uncommitted};
pub(crate) use work::fault_finding;

use crate::finding::Code;
use crate::limits::{DEFAULT_MAX_BATCH_SIZE, LARGEST_BATCH_SIZE};

/// How to read, whatever is being looked for.
#[derive(Clone, Copy, Debug)]
pub struct ReadOptions {
    /// The most bytes that one batch may take, stored or decompressed.
    pub max_batch_size: usize,
    /// Read a batch whose checksum is wrong, with a warning, instead of skipping it.
    pub ignore_crc: bool,
    /// Where to start in each segment: the position of a batch, known from an earlier scan.
    pub start_position: u64,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self { max_batch_size: DEFAULT_MAX_BATCH_SIZE, ignore_crc: false, start_position: 0 }
    }
}

impl ReadOptions {
    pub(crate) fn batch_size_limit(&self) -> usize {
        // Just under the format's ceiling, so that sums of two sizes fit 32 bits.
        self.max_batch_size.min(LARGEST_BATCH_SIZE - (1 << 20))
    }
}

/// Runs `job` over what `filter` selects from `pieces`.
pub(crate) fn run<J: Job>(
    mut pieces: Stream<Piece>,
    options: ReadOptions,
    filter: &Filter,
    job: J,
    executor: &impl Executor,
) -> Stream<Step<J::Output>> {
    let filter = Arc::new(filter.clone());
    if filter.limit.is_some() || filter.tail.is_some() {
        pieces = trim::trim(pieces, options, &filter, job.scope(), executor);
    }
    let tests = filter.prepared.tests.clone();
    let warns = filter.isolation() == Isolation::SkipAborted;
    let steps =
        executor.map(pieces, move |piece, state| work::work(piece, &job, &filter, &options, state));
    let mut steps = job::warn_once(steps);
    if !tests.is_empty() {
        steps = prepared::concluded(steps, move |undecoded| {
            let findings = tests.iter().map(|test| test.conclude(undecoded));
            let mut all = findings.collect::<Result<Vec<_>, _>>()?.concat();
            // Several tests may tell of the same records.
            let mut has_counted = false;
            all.retain(|it| it.code != Code::NotDecoded || !replace(&mut has_counted, true));
            Ok(all)
        });
    }
    if warns { transactions::with_warnings(steps) } else { steps }
}
