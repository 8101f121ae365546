//! Adding, stripping and changing the framing. The output leaves wasm memory chunk by chunk.

use js_sys::Function;
use recordscope_core::ops::reframe::{self, ReframeOptions, Reframing};
use recordscope_core::scan::Sequential;
use serde::Deserialize;
use wasm_bindgen::prelude::*;

use crate::log::Input;
use crate::open::Held;
use crate::schemas::Decoder;
use crate::{JsResult, by_name, emit, error, from_js, misuse, to_js};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Given {
    to: String,
    schema_id: Option<String>,
    map: Option<Vec<(String, String)>>,
    long_ids: Option<bool>,
    zlib: Option<bool>,
    on_error: Option<String>,
}

/// Writes one key or value to `on_chunk`, and returns the report.
#[wasm_bindgen]
pub fn reframe_payload(
    bytes: &[u8],
    decoder: &Decoder,
    options: JsValue,
    on_chunk: &Function,
) -> JsResult<JsValue> {
    let payload = decoder.payload(Some(bytes));
    let (output, report) = reframe::payload(&decoder.decoding, payload, &parse(options)?);
    emit(&mut output.unwrap_or_default(), on_chunk)?;
    to_js(&report)
}

/// The same for one that was pasted, or came in an envelope.
#[wasm_bindgen]
pub fn reframe_lone(
    held: &Held,
    decoder: &Decoder,
    options: JsValue,
    on_chunk: &Function,
) -> JsResult<JsValue> {
    let (lone, options) = (held.lone()?, parse(options)?);
    let (output, report) = lone.reframe(&decoder.decoding, decoder.payload_of(lone), &options);
    emit(&mut output.unwrap_or_default(), on_chunk)?;
    to_js(&report)
}

/// Writes a whole log to `on_chunk`, and returns the report.
#[wasm_bindgen]
pub fn reframe_log(
    input: Input,
    decoder: &Decoder,
    options: JsValue,
    on_chunk: &Function,
) -> JsResult<JsValue> {
    let ((log, filter), options) = (input.into_selection(options.clone())?, parse(options)?);
    let mut reframing = Reframing::new(&log, &decoder.decoding, &filter, options, &Sequential);
    for chunk in &mut reframing {
        emit(&mut chunk.map_err(error)?.bytes, on_chunk)?;
    }
    to_js(&reframing.report())
}

fn parse(options: JsValue) -> JsResult<ReframeOptions> {
    let given: Given = from_js(options)?;
    let mut options = ReframeOptions::new(given.to.parse().map_err(misuse)?);
    options.schema_id = by_name(given.schema_id)?;
    for (old, new) in given.map.iter().flatten() {
        options.map.insert(old.parse().map_err(misuse)?, new.parse().map_err(misuse)?);
    }
    options.long_ids = given.long_ids.unwrap_or_default();
    options.zlib = given.zlib.unwrap_or_default();
    options.skip_damage = given.on_error.as_deref() == Some("skip");
    Ok(options)
}
