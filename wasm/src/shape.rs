//! The shape of an input, and its rows read again block by block.

use js_sys::Function;
use recordscope_core::ops::records::RecordLines;
use recordscope_core::ops::shape::Shaping;
use recordscope_core::record::{Batch, Records};
use recordscope_core::scan::{Job, Scope, Sequential};
use recordscope_core::source::Origin;
use serde::Serialize;
use serde_bytes::ByteBuf;
use wasm_bindgen::prelude::*;

use crate::batches::Header;
use crate::log::Input;
use crate::scan::Scan;
use crate::schemas::Decoder;
use crate::watch::Watcher;
use crate::{JsResult, error, to_js, to_json};

/// The shape, as JSON. `on_block` is given each block, as JSON.
#[wasm_bindgen]
pub fn shape(
    input: Input,
    decoder: &Decoder,
    filters: JsValue,
    on_block: Option<Function>,
    on_partial: Option<Function>,
) -> JsResult<String> {
    let (log, filter) = input.into_selection(filters)?;
    let mut shaping = Shaping::with_decoding(&log, &decoder.decoding, &filter, &Sequential);
    let mut watcher = Watcher::new(on_partial);
    while let Some(advance) = shaping.next().transpose().map_err(error)? {
        if let Some((on_block, block)) = on_block.as_ref().zip(advance.block) {
            on_block.call1(&JsValue::UNDEFINED, &to_json(&block)?.into())?;
        }
        watcher.offer(advance.progress, &|| Ok(to_json(&shaping.report())?.into()))?;
    }
    to_json(&shaping.report())
}

/// Each step's output is an array of `BatchRows` of `../js/browse.ts`. Only batches that hold one of
/// the selected records from `first` to before `end` are decoded.
#[wasm_bindgen]
pub fn rows(
    input: Input,
    decoder: &Decoder,
    filters: JsValue,
    first: f64,
    end: f64,
) -> JsResult<Scan> {
    let mut lines = RecordLines::default();
    lines.decoding = decoder.decoding.clone();
    let (log, filter) = input.into_selection(filters)?;
    let job = Rows { lines, wanted: first as u64..end as u64, copies: log.has_record_sets() };
    let steps = decoder.decoding.read(&log, job, &filter, &Sequential);
    Ok(Scan::new(steps, |batches| to_js(&batches)))
}

struct Rows {
    lines: RecordLines,
    wanted: std::ops::Range<u64>,
    copies: bool,
}

#[derive(Serialize)]
struct BatchRows {
    file: Option<String>,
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
            header: Header::of(batch),
            numbers: ByteBuf::from(Vec::from_iter(numbers.flat_map(i64::to_le_bytes))),
            bytes: (self.copies && !lines.is_empty()).then(|| ByteBuf::from(batch.bytes)),
            lines: String::from_utf8_lossy(&lines).into(),
        });
    }
}
