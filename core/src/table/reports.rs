//! Tables of what is written as JSON lines elsewhere: batches, and the rows of any report.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Fields};

use super::columns::{Columns, Sizes};
use super::filler::{Filler, Memory};
use super::projection::{Projection, Rows};
use super::tree::{ROOT, SKIP};
use super::types::{self, Typing, field};
use crate::error::Error;
use crate::log::Log;
use crate::ops::batches::BatchLines;
use crate::record::{Batch, Records};
use crate::scan::{Job, Scope};
use crate::schema::Value;
use crate::schema::json::infer::infer;
use crate::schema::shape::{Form, Shape};
use crate::source::Origin;

/// A table of JSON objects, one on each line, with a column for each key.
///
/// `example` is one more object that adds no row, so that the columns and their types are there
/// whatever the rows hold. The columns named in `times` hold milliseconds since 1970.
pub fn of_json_lines(lines: &str, example: &str, times: &[String]) -> Result<RecordBatch, Error> {
    let mut shape = Shape::default();
    std::iter::once(example).chain(lines.lines()).for_each(|line| infer(line, &mut shape));
    let [Form::Record { fields, .. }] = &shape.0[..] else {
        return Err(Error::Invalid(
            "the rows of a table must be objects with the same keys".into(),
        ));
    };
    let extremes = BTreeMap::new();
    let fields = fields.iter().map(|(name, shape)| match shape.0[..] {
        [] | [Form::Int53] if times.contains(name) => field(name, types::timestamp(3, true)),
        _ => Typing::new(&extremes).column(name, shape),
    });
    let projection = Projection::new(&fields.collect(), false, None)?;
    let (mut columns, mut memory) =
        (Columns::new(&projection.tree, &Sizes::default()), Memory::default());
    lines.lines().for_each(|line| add_line(&projection, &mut columns, &mut memory, line));
    projection
        .finish(columns, &mut Default::default())
        .map_err(|error| Error::Invalid(error.to_string()))
}

fn add_line(projection: &Projection, columns: &mut Columns, memory: &mut Memory, line: &str) {
    let row = columns.rows;
    columns.rows += 1;
    Filler::with(&projection.tree, columns, memory, |filler| {
        filler.aim(ROOT, row);
        filler.take_json(line.as_bytes());
    });
}

/// The fields of `batches --json`, and `record_count`.
pub(super) fn batch_fields(log: &Log) -> Fields {
    use DataType::{Boolean, Int8, Int16, Int32, Int64, LargeUtf8, UInt32};
    let mut fields = vec![
        ("file", LargeUtf8),
        ("topic", LargeUtf8),
        ("partition", Int32),
        ("position", Int64),
        ("size", Int64),
        ("magic", Int8),
        ("base_offset", Int64),
        ("last_offset", Int64),
        ("record_count", Int64),
        ("compression", LargeUtf8),
        ("timestamp_type", LargeUtf8),
        ("max_timestamp", types::timestamp(3, true)),
        ("partition_leader_epoch", Int32),
        ("producer_id", Int64),
        ("producer_epoch", Int16),
        ("base_sequence", Int32),
        ("transactional", Boolean),
        ("control", Boolean),
        ("delete_horizon", types::timestamp(3, true)),
        ("crc", UInt32),
        ("crc_valid", Boolean),
    ];
    if log.has_record_sets() {
        fields.push(("offsets_known", Boolean));
    }
    if log.has_calls() {
        fields.extend([("api", LargeUtf8), ("api_version", Int16), ("client_id", LargeUtf8)]);
        fields.extend([("correlation_id", Int32), ("topic_id", LargeUtf8)]);
        fields.extend([("connection", LargeUtf8), ("frame", Int64)]);
        fields.push(("time", types::timestamp(3, true)));
    }
    fields.into_iter().map(|(name, data_type)| field(name, data_type)).collect()
}

/// Makes a row of each batch.
pub(super) struct BatchRows(pub Arc<Projection>);

impl Job for BatchRows {
    type Output = Rows;
    type Scratch = (Vec<u8>, Memory);

    fn scope(&self) -> Scope {
        Scope::Headers
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        (line, memory): &mut Self::Scratch,
        rows: &mut Rows,
    ) {
        line.clear();
        let lines = BatchLines { with_origin: true, ..BatchLines::default() };
        lines.visit(origin, batch, records, &mut (), line);
        let tree = &self.0.tree;
        let columns = rows.columns.get_or_insert_with(|| Columns::new(tree, &Sizes::default()));
        let (row, node) = (columns.rows, |name| tree.child(ROOT, name).unwrap_or(SKIP));
        add_line(&self.0, columns, memory, &String::from_utf8_lossy(line));
        columns.set(node("record_count"), row, Value::Integer(batch.header.record_count.into()));
        if !origin.lacks_offsets {
            // The line has it only where it is false.
            columns.set(node("offsets_known"), row, Value::Boolean(true));
        }
        if batch.header.max_timestamp == -1 {
            columns.truncate(tree, node("max_timestamp"), row);
        }
    }
}
