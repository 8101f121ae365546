//! Records as Arrow columns. `docs/tables.md` lists the columns and their types.
//!
//! ```text
//! Draft: census of ids and JSON -> shapes, merged -> Arrow schema
//! Table: plan -> sink -> columns of a step, on any thread -> joined into chunks -> arrays
//! ```
//!
//! ```
//! use recordscope_core::log::Log;
//! use recordscope_core::scan::Sequential;
//! use recordscope_core::table::{Draft, TableOptions};
//!
//! # let segment = include_bytes!("../../../tests/data/batches/segment-v2-zstd.log").to_vec();
//! let log = Log::from_bytes(Default::default(), segment);
//! let mut draft = Draft::new(&log, &Default::default(), &Default::default(), TableOptions::default())?;
//! while draft.advance(&Sequential)?.is_some() {}
//! let mut rows = 0;
//! for step in draft.table()?.read(&Sequential) {
//!     rows += step?.output.rows.map_or(0, |chunk| chunk.num_rows());
//! }
//! assert_eq!(rows, 10);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arrays;
mod cell;
mod census;
mod column;
mod columns;
mod convert;
mod draft;
mod fields;
mod filler;
mod key;
mod latest;
mod many;
mod maps;
mod mixed;
mod payloads;
mod projection;
mod records;
mod reorder;
mod reports;
mod subjects;
mod text;
mod tree;
mod types;

use std::sync::Arc;

use arrow_schema::{Fields, SchemaRef};

use crate::error::Error;
use crate::log::Log;
use crate::payload::Decoding;
use crate::query::{self, Strictness};
use crate::scan::{Executor, Filter, Job, Step, Stream};
pub use cell::Cell;
use census::Census;
pub use columns::Sizes;
pub use draft::{Draft, TableOptions};
use latest::{Chosen, Latest};
pub use projection::{Chunk, Rows};
use projection::{Joiner, Projection};
use records::RecordRows;
pub use reports::of_json_lines;
use reports::{BatchRows, batch_fields};
pub use text::{Lines, TextFormat};

/// Which records a table has.
#[derive(Clone)]
struct Selection {
    log: Log,
    decoding: Decoding,
    filter: Filter,
    latest: Option<Arc<Latest>>,
}

impl Selection {
    fn read<J: Job>(&self, job: J, executor: &impl Executor) -> Stream<Step<(J::Output, u64)>> {
        let job = Chosen { job, latest: self.latest.clone() };
        self.decoding.read(&self.log, job, &self.filter, executor)
    }
}

#[derive(Clone)]
enum Content {
    Records { is_decoded: bool, censuses: Option<Arc<[Census; 2]>> },
    Batches,
}

/// Rows with a fixed schema, which can be read any number of times. Cheap to clone.
#[derive(Clone)]
pub struct Table {
    selection: Selection,
    /// All the columns that can be selected.
    fields: Fields,
    content: Content,
    rows: RecordRows,
}

impl Table {
    fn new(
        selection: Selection,
        fields: Fields,
        content: Content,
        columns: Option<&[String]>,
    ) -> Result<Self, Error> {
        let (is_decoded, censuses) = match &content {
            Content::Records { is_decoded: true, censuses } => (true, censuses.clone()),
            _ => (false, None),
        };
        let projection = Projection::new(&fields, censuses.is_some(), columns)?;
        let rows = RecordRows::new(projection, selection.decoding.clone(), is_decoded, censuses);
        Ok(Self { selection, fields, content, rows })
    }

    /// A row for each batch, with the fields of `batches --json` and `record_count`.
    pub fn of_batches(log: &Log, decoding: &Decoding, filter: &Filter) -> Self {
        let fields = batch_fields(log);
        let (log, decoding, filter) = (log.clone(), decoding.clone(), filter.clone());
        let selection = Selection { log, decoding, filter, latest: None };
        Self::new(selection, fields, Content::Batches, None).expect("our own columns are valid")
    }

    /// The same rows with only some of its columns. The others are not decoded.
    pub fn select(&self, columns: &[String]) -> Result<Self, Error> {
        Self::new(self.selection.clone(), self.fields.clone(), self.content.clone(), Some(columns))
    }

    /// Says that only the first `rows` rows will be used, so that a scan may end after them.
    pub fn stop_soon_after(&mut self, rows: u64) {
        let Selection { filter, latest, .. } = &mut self.selection;
        if latest.is_none() {
            filter.limit = Some(filter.limit.map_or(rows, |limit| limit.min(rows)));
        }
    }

    /// Leaves out the rows that do not meet a query engine's condition, where that gives the same
    /// rows as testing them afterwards.
    pub fn push_down(&mut self, condition: &str) -> Result<(), Error> {
        let Selection { log, decoding, filter, .. } = &mut self.selection;
        match filter.limit.or(filter.tail).is_none() {
            true => query::narrow(filter, condition, (log, decoding), Strictness::Trusted),
            false => Ok(()),
        }
    }

    /// For each of its columns, the names that lead to it, such as `value` and `id`.
    pub fn paths(&self) -> Vec<Vec<String>> {
        let Projection { tree, shown, .. } = &*self.rows.projection;
        shown.iter().map(|&node| tree.names_to(node)).collect()
    }

    /// Its columns.
    pub fn schema(&self) -> SchemaRef {
        self.rows.projection.schema.clone()
    }

    /// Whether a scan of `other` gives the same rows, if both are of the same records.
    pub fn has_types_of(&self, other: &Self) -> bool {
        let plainness = |table: &Self| match &table.content {
            Content::Records { censuses: Some(both), .. } => {
                Some(both.each_ref().map(Census::is_plain))
            }
            _ => None,
        };
        self.fields == other.fields && plainness(self) == plainness(other)
    }

    /// The rows, in chunks of up to about 65,536.
    pub fn read(&self, executor: &impl Executor) -> Stream<Step<Chunk>> {
        Box::new(Joiner::new(self.rows.projection.clone(), self.steps(executor)))
    }

    /// What comes before the first line of [`Table::read_text`].
    pub fn header(&self, format: TextFormat) -> Vec<u8> {
        if format == TextFormat::Csv { text::csv_header(&self.schema()) } else { Vec::new() }
    }

    /// The rows as lines, and how many there are.
    pub fn read_text(
        &self,
        format: TextFormat,
        executor: &impl Executor,
    ) -> Stream<Step<(Vec<u8>, u64)>> {
        let steps = self.read_lines(format, executor);
        Box::new(steps.map(|step| Ok(step?.map(|lines| (lines.bytes, lines.rows)))))
    }

    /// The rows as lines, with their number and how many of them have an `error`.
    pub fn read_lines(&self, format: TextFormat, executor: &impl Executor) -> Stream<Step<Lines>> {
        let projection = self.rows.projection.clone();
        let write = move |Rows { columns, faults, .. }| {
            let lines = |it: columns::Columns| Lines {
                bytes: text::write_rows(&projection, &it, format),
                rows: it.rows as u64,
                faults,
            };
            columns.map(lines).unwrap_or_default()
        };
        Box::new(self.steps(executor).map(move |step| Ok(step?.map(&write))))
    }

    /// Runs another job over the table's records. Each output comes with their number.
    pub fn run<J: Job>(&self, job: J, executor: &impl Executor) -> Stream<Step<(J::Output, u64)>> {
        self.selection.read(job, executor)
    }

    fn steps(&self, executor: &impl Executor) -> Stream<Step<Rows>> {
        let Selection { log, decoding, filter, .. } = &self.selection;
        match self.content {
            Content::Batches => {
                decoding.read_raw(log, BatchRows(self.rows.projection.clone()), filter, executor)
            }
            Content::Records { .. } => {
                let steps = self.run(self.rows.clone(), executor);
                Box::new(steps.map(|step| Ok(step?.map(|(rows, _)| rows))))
            }
        }
    }
}
