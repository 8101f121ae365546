//! The simplest job: a copy of the records.

use super::{Job, Scope};
use crate::record::{Batch, BatchHeader, OwnedRecords, Records};
use crate::source::Origin;

/// Collects the selected records of each batch.
#[derive(Clone, Copy, Debug, Default)]
pub struct CollectRecords;

impl Job for CollectRecords {
    type Output = Vec<(BatchHeader, OwnedRecords)>;
    type Scratch = ();

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn visit(
        &self,
        _: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        (): &mut (),
        out: &mut Self::Output,
    ) {
        out.push((batch.header, records.into_owned()));
    }
}
