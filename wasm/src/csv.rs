//! Records as CSV.

use recordscope_core::ops::csv::RecordCsv;
use recordscope_core::scan::Sequential;
use wasm_bindgen::prelude::*;

use crate::input::Input;
use crate::scan::Scan;
use crate::schemas::Decoder;
use crate::{JsResult, error};

/// Returns `[header, scan]`. Each step's output is lines of text.
#[wasm_bindgen]
pub fn csv(input: Input, decoder: &Decoder, filters: JsValue) -> JsResult<Vec<JsValue>> {
    let ((log, filter), mut job) = (input.into_selection(filters)?, RecordCsv::default());
    (job.decoding, job.with_calls) = (decoder.decoding.clone(), log.has_calls());
    let header = job.header();
    let steps = decoder.decoding.read(&log, job, &filter, &Sequential);
    let scan = Scan::new(steps, |lines| Ok(String::from_utf8(lines).map_err(error)?.into()));
    Ok(vec![header.into(), scan.into()])
}
