//! The lines of `records --columns`.

use std::sync::Arc;

use crate::finding::Finding;
use crate::query::{Fields, Picked, Picker};
use crate::record::{Batch, Records, Transaction};
use crate::scan::{Job, Scope};
use crate::schema::Value;
use crate::source::Origin;
use crate::text::csv::Csv;
use crate::text::json::Json;
use crate::text::{Timestamp, preview};

/// How a line has its columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// One JSON object.
    Json,
    /// Text for people, with tabs between the cells and none in them.
    Cells,
    /// A line of CSV, in which no cell is a spreadsheet's formula.
    Csv,
}

/// The line of CSV that has `names`.
pub fn csv_header(names: &[String]) -> Vec<u8> {
    let mut line = Vec::new();
    names.iter().fold(&mut Csv(&mut line), |csv, name| csv.text(name)).end_line();
    line
}

pub(crate) struct ColumnLines {
    fields: Arc<Fields>,
    layout: Layout,
    /// What comes before each column.
    starts: Vec<Vec<u8>>,
}

impl ColumnLines {
    pub fn new(fields: Arc<Fields>, layout: Layout) -> Self {
        let starts = fields.paths.iter().enumerate().map(|(place, path)| {
            let mut start = Vec::new();
            match (layout, &mut Json(&mut start)) {
                (Layout::Json, json) => {
                    json.raw(if place == 0 { "{" } else { "," }).string(&path.name).raw(":")
                }
                (Layout::Cells, text) => text.raw(if place == 0 { "" } else { "\t" }),
                (Layout::Csv, text) => text,
            };
            start
        });
        Self { starts: starts.collect(), fields, layout }
    }
}

impl Job for ColumnLines {
    /// The lines, and how many of their records did not decode.
    type Output = (Vec<u8>, u64);
    type Scratch = Option<Picker>;

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn takes_merged_batches(&self) -> bool {
        !self.fields.has_producers()
    }

    fn takes_mixed_partitions(&self) -> bool {
        true
    }

    fn needs_outcomes(&self) -> bool {
        true
    }

    fn hidden_secrets(&self, origin: &Origin, records: Records<'_>) -> Option<Finding> {
        self.fields.hidden_secrets(origin, records)
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        picker: &mut Option<Picker>,
        (out, undecoded): &mut Self::Output,
    ) {
        let picker = picker.get_or_insert_with(|| Picker::new(&self.fields));
        let (mut row, failed) = picker.load((origin, batch), records, |_| true);
        *undecoded += failed;
        if batch.transaction == Some(Transaction::Aborted) && !batch.header.control {
            self.fields.note_aborted();
        }
        let mut json = Vec::new();
        for number in 0..records.len() {
            row.number = number;
            for (path, start) in self.starts.iter().enumerate() {
                out.extend_from_slice(start);
                match self.layout {
                    Layout::Json => row.get(path).write_json(out),
                    Layout::Cells => write_cell(row.get(path), out),
                    Layout::Csv => {
                        json.clear();
                        row.get(path).write_json(&mut json);
                        Csv(out).json(&json);
                    }
                }
            }
            match self.layout {
                Layout::Json => out.extend_from_slice(b"}\n"),
                Layout::Cells => out.push(b'\n'),
                Layout::Csv => Csv(out).end_line(),
            }
        }
    }
}

/// Appends a value for people, on one line.
pub(super) fn write_cell(picked: Picked<&[u8]>, out: &mut Vec<u8>) {
    match picked {
        _ if picked.is_null() => out.extend_from_slice(b"(null)"),
        Picked::Text([]) | Picked::Bytes([]) => out.extend_from_slice(b"(empty)"),
        Picked::Text(bytes) | Picked::Bytes(bytes) => {
            out.extend(preview(bytes, usize::MAX).bytes())
        }
        // As other listings show a time, in the user's zone.
        Picked::Fixed(Value::Timestamp {
            seconds: seconds @ 0..253_400_000_000,
            nanos,
            digits: 3,
            is_utc: true,
        }) => {
            out.extend(
                Timestamp(seconds * 1000 + i64::from(nanos / 1_000_000)).to_string().bytes(),
            );
        }
        _ => picked.write_text(out),
    }
}
