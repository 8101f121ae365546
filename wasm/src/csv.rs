//! Records as CSV.

use recordscope_core::ops::csv::RecordCsv;
use recordscope_core::scan::Sequential;
use wasm_bindgen::prelude::*;

use crate::log::Input;
use crate::scan::Scan;
use crate::schemas::Decoder;
use crate::{JsResult, error, to_js};

/// Returns `[header, scan]`, or the `Finding` that refuses it. Each step's output is lines of text.
#[wasm_bindgen]
pub fn csv(input: Input, decoder: &Decoder, filters: JsValue, marks: bool) -> JsResult<JsValue> {
    let ((log, filter), mut job) = (input.into_selection(filters)?, RecordCsv::default());
    if let Some(refusal) = log.refuse_diverged_replicas(&filter) {
        return to_js(&refusal);
    }
    job.decoding = decoder.decoding.clone();
    (job.with_calls, job.with_marks) = (log.has_calls(), marks);
    let header = job.header();
    let steps = decoder.decoding.read(&log, job, &filter, &Sequential);
    let scan = Scan::new(steps, |lines| Ok(String::from_utf8(lines).map_err(error)?.into()));
    Ok(js_sys::Array::of2(&header.into(), &scan.into()).into())
}
