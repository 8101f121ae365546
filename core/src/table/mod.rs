//! Records as Arrow columns.
//!
//! | Column | Type | Null when |
//! |---|---|---|
//! | `topic` | large string | no folder names it |
//! | `partition` | int32 | likewise |
//! | `offset` | int64 | never |
//! | `timestamp` | timestamp in ms, UTC | the record has none, which Kafka stores as -1 |
//! | `key`, `value` | large binary | it is null |
//! | `headers` | large list of `key`, a large string, and `value`, large binary | never |
//!
//! The names are those of Spark's Kafka source. The types are the large ones, so that a column over
//! 2 GiB can still be sorted, joined or made into one array.

mod columns;
mod headers;

use std::sync::{Arc, LazyLock};

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Field, Schema, SchemaRef, TimeUnit};

use crate::record::{Batch, Records};
use crate::scan::{Job, Scope};
use crate::source::Origin;
use columns::Columns;
pub use columns::Sizes;

const TIME_ZONE: &str = "UTC";

/// The schema of what [`RawRows`] makes.
pub fn raw_schema() -> SchemaRef {
    static SCHEMA: LazyLock<SchemaRef> = LazyLock::new(|| {
        let timestamp = DataType::Timestamp(TimeUnit::Millisecond, Some(TIME_ZONE.into()));
        Arc::new(Schema::new(vec![
            Field::new("topic", DataType::LargeUtf8, true),
            Field::new("partition", DataType::Int32, true),
            Field::new("offset", DataType::Int64, false),
            Field::new("timestamp", timestamp, true),
            Field::new("key", DataType::LargeBinary, true),
            Field::new("value", DataType::LargeBinary, true),
            Field::new("headers", headers::data_type(), false),
        ]))
    });
    SCHEMA.clone()
}

/// Makes a row of each selected record, and leaves keys and values as bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct RawRows;

/// The rows of one step.
#[derive(Debug, Default)]
pub struct Rows(Option<Box<Columns>>);

impl Rows {
    /// `None` if there are no rows. `origin` is the step's.
    pub fn finish(self, origin: &Origin) -> Option<RecordBatch> {
        self.0.map(|columns| columns.finish(origin))
    }
}

impl Job for RawRows {
    type Output = Rows;
    /// Steps resemble each other, so the last one sizes the next one's buffers.
    type Scratch = Sizes;

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn visit(
        &self,
        _: &Origin,
        _: &Batch<'_>,
        records: Records<'_>,
        sizes: &mut Sizes,
        rows: &mut Rows,
    ) {
        if !records.is_empty() {
            let columns = rows.0.get_or_insert_with(|| Box::new(Columns::expecting(sizes)));
            records.iter().for_each(|record| columns.push(record));
            *sizes = columns.sizes();
        }
    }
}
