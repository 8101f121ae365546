//! A job for hosts that want undecoded rows step by step, without a [`Table`](super::Table).

use std::sync::LazyLock;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

use super::columns::Sizes;
use super::fields::Extent;
use super::projection::{Projection, Rows};
use super::records::RecordRows;
use crate::finding::Finding;
use crate::record::{Batch, Records};
use crate::scan::{Job, Scope};
use crate::source::Origin;

static RAW: LazyLock<RecordRows> = LazyLock::new(|| {
    let fields = Extent::default().fields();
    let projection = Projection::new(&fields.clone().into(), false, Some(&Extent::usual(&fields)));
    RecordRows::new(projection.expect("our own columns are valid"), Default::default(), false, None)
});

/// The schema of what [`RawRows`] makes.
pub fn raw_schema() -> SchemaRef {
    RAW.projection.schema.clone()
}

/// Makes a row of each selected record, and leaves keys and values as bytes. Secrets are hidden.
#[derive(Clone, Copy, Debug, Default)]
pub struct RawRows;

impl Rows {
    /// What [`RawRows`] made; `None` if there are no rows.
    pub fn finish(self, _: &Origin) -> Option<RecordBatch> {
        let rows = RAW.projection.finish(self.columns?, &mut Default::default());
        Some(rows.expect("the columns follow the schema"))
    }
}

impl Job for RawRows {
    type Output = Rows;
    type Scratch = Sizes;

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn hidden_secrets(&self, origin: &Origin, records: Records<'_>) -> Option<Finding> {
        RAW.hidden_secrets(origin, records)
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        sizes: &mut Sizes,
        rows: &mut Rows,
    ) {
        if !records.is_empty() {
            // Its schema has no place for a record without an offset.
            let origin = Origin { lacks_offsets: false, ..origin.clone() };
            RAW.add_plain(&origin, batch, records, sizes, rows);
            rows.columns.iter().for_each(|columns| columns.measure(sizes));
        }
    }
}
