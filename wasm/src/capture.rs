//! The calls in a capture.

use recordscope_core::ops::requests::{self, RequestOptions};
use wasm_bindgen::prelude::*;

use crate::log::Input;
use crate::scan::Scan;
use crate::{JsResult, to_js};

/// Each step's output is an array of `Request` of `../js/capture.ts`.
#[wasm_bindgen]
pub fn requests(
    input: Input,
    filters: JsValue,
    errors_only: bool,
    min_latency_ms: Option<f64>,
) -> JsResult<Scan> {
    let mut options = RequestOptions::default();
    (options.errors_only, options.min_latency_ms) = (errors_only, min_latency_ms);
    let (log, filter) = input.into_selection(filters)?;
    let steps = requests::requests(&log, &filter, options);
    Ok(Scan::new(steps, |requests| to_js(&requests)))
}
