//! The rows of a viewer, read again block by block.

use std::ops::Range;

use recordscope_core::api::Selection;
use recordscope_core::ops::records::RecordLines;
use recordscope_core::record::{Batch, Records};
use recordscope_core::scan::{Job, Scope, Sequential};
use recordscope_core::source::Origin;
use serde::Serialize;
use serde_bytes::ByteBuf;

use crate::batches::Header;
use crate::scan::Scan;
use crate::to_js;

/// Each step's output is an array of `BatchRows` of `../js/browse.ts`. Only batches that hold one of
/// the `wanted` among the selected records are decoded.
pub fn scan(selection: &Selection<Sequential>, wanted: Range<u64>) -> Scan {
    let mut lines = RecordLines::default();
    lines.decoding = selection.decoding.clone();
    let job = Rows { lines, wanted, copies: selection.log.has_record_sets() };
    Scan::new(selection.read_decoded(job), |batches| to_js(&batches))
}

struct Rows {
    lines: RecordLines,
    wanted: Range<u64>,
    copies: bool,
}

#[derive(Serialize)]
struct BatchRows {
    file: Option<String>,
    topic: Option<String>,
    partition: Option<i32>,
    frame: Option<f64>,
    header: Header,
    /// For each selected record, in little-endian: offset, timestamp and size, 8 bytes each.
    numbers: ByteBuf,
    /// Their lines of `records --json`, or nothing if none is wanted.
    lines: String,
    /// The batch itself, with `lines`, where no position in the input leads back to it.
    bytes: Option<ByteBuf>,
}

impl Job for Rows {
    type Output = Vec<BatchRows>;
    /// The records so far. The scan is sequential, so there is one count.
    type Scratch = (u64, <RecordLines as Job>::Scratch);

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn needs_outcomes(&self) -> bool {
        self.lines.needs_outcomes()
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        (seen, scratch): &mut Self::Scratch,
        out: &mut Self::Output,
    ) {
        let (first, mut lines) = (*seen, Vec::new());
        *seen += records.len() as u64;
        if first < self.wanted.end && self.wanted.start < *seen {
            self.lines.visit(origin, batch, records, scratch, &mut lines);
        }
        let numbers =
            records.iter().flat_map(|it| [it.offset, it.timestamp, it.payload_size() as i64]);
        out.push(BatchRows {
            file: origin.file.clone(),
            topic: origin.topic.clone(),
            partition: origin.partition,
            frame: origin.call.as_ref().and_then(|call| call.frame).map(|it| it as f64),
            header: Header::of(batch),
            numbers: ByteBuf::from(Vec::from_iter(numbers.flat_map(i64::to_le_bytes))),
            bytes: (self.copies && !lines.is_empty()).then(|| ByteBuf::from(batch.bytes)),
            lines: String::from_utf8_lossy(&lines).into(),
        });
    }
}
