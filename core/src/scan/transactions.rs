//! The outcomes of transactions during a scan, and the warnings about them.

use std::sync::Arc;

use bytes::Bytes;

use super::{Step, Stream, with_ending};
use crate::finding::{Code, Finding};
use crate::record::{BatchHeader, Transaction};
use crate::source::Origin;
use crate::text::Count;

/// What a job needs to know of each batch's transaction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Marks {
    /// Nothing.
    #[default]
    None,
    /// How it ended.
    Outcomes,
    /// How it ended, and the marker that says so.
    WithMarkers,
}

/// The outcome of one batch of a piece.
#[derive(Clone, Debug)]
pub(crate) struct Mark {
    pub position: u64,
    pub transaction: Transaction,
    /// The batch of the marker that ends it.
    pub marker: Option<Bytes>,
}

/// The selected records that were not committed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Uncommitted {
    /// Those of aborted transactions that the isolation left out.
    pub aborted: u64,
    /// Those of open transactions that the job was given, where outcomes are looked up.
    pub open: u64,
    /// The offset and the producer of the first of these.
    first_open: Option<(i64, i64)>,
}

impl Uncommitted {
    pub(super) fn add_open(&mut self, count: u64, offset: i64, header: &BatchHeader) {
        self.open += count;
        self.first_open = self.first_open.or((count > 0).then_some((offset, header.producer_id)));
    }
}

/// Adds the warnings of `skip_aborted` at the end.
pub(super) fn with_warnings<T: Default + 'static>(steps: Stream<Step<T>>) -> Stream<Step<T>> {
    type Totals = (u64, u64, Option<((i64, i64), Arc<Origin>)>);
    let note = |(aborted, open, first_open): &mut Totals, step: &mut Step<T>| {
        (*aborted, *open) = (*aborted + step.uncommitted.aborted, *open + step.uncommitted.open);
        let own = || Some((step.uncommitted.first_open?, step.origin.clone()));
        *first_open = first_open.take().or_else(own);
    };
    with_ending(steps, note, |(aborted, open, first_open)| {
        let open = first_open.map(|(first, origin)| warn_of_open(open, first, &origin));
        Ok((aborted > 0).then(|| warn_of_aborted(aborted)).into_iter().chain(open).collect())
    })
}

fn warn_of_aborted(count: u64) -> Finding {
    let message = format!("Left out: {} of aborted transactions.", Count(count, "record"));
    let fix =
        "To keep them, name the column `transaction`, or give the isolation read_uncommitted.";
    Finding::warning(Code::AbortedLeftOut, message, fix)
}

fn warn_of_open(count: u64, (offset, producer): (i64, i64), origin: &Origin) -> Finding {
    let whose =
        if producer < 0 { String::new() } else { format!(", first of producer {producer}") };
    let message = format!(
        "No marker was found for the transactions of {}{whose}. They are not left out as aborted, though they may be.",
        Count(count, "record")
    );
    let fix = "The column `transaction` has them as open, and the isolation read_committed holds them back. For one segment or a stream, give the partition's folder, as the marker may come later.";
    let finding =
        Finding::warning(Code::OpenTransaction, message, fix).in_file(origin.file.clone());
    finding.offsets((!origin.lacks_offsets).then_some(offset), None)
}
