//! Keys and values decoded and explained. Values cross as JSON text, which JavaScript parses faster
//! than it could be handed their parts.

use recordscope_core::finding::Code;
use recordscope_core::ops::explain::{self, TopicScan};
use recordscope_core::ops::records::RecordLines;
use recordscope_core::payload::{Cache, Format, Framing, Payload};
use recordscope_core::scan::Sequential;
use recordscope_core::schema::JsonSink;
use recordscope_core::text::escape;
use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::log::Input;
use crate::scan::Scan;
use crate::schemas::Decoder;
use crate::watch::Watcher;
use crate::{JsResult, error, to_js, to_json};

#[derive(Serialize)]
struct Undecodable {
    code: &'static str,
    message: String,
    fix: String,
}

/// The value as JSON, the bytes if they are in no known format, or an `Undecodable`.
#[wasm_bindgen]
pub fn decode(bytes: Option<Vec<u8>>, decoder: &Decoder) -> JsResult<JsValue> {
    decode_payload(decoder.payload(bytes.as_deref()), decoder)
}

pub(crate) fn decode_payload(payload: Payload<'_>, decoder: &Decoder) -> JsResult<JsValue> {
    let (mut cache, mut json) = (Cache::default(), Vec::new());
    let sink = &mut JsonSink::new(&mut json);
    let (code, message, fix) = match decoder.decoding.reader(&mut cache, None).decode(payload, sink)
    {
        Ok(outcome) if outcome.format != Some(Format::Base64) => return to_text(json),
        Ok(outcome) if outcome.framing == Framing::None => {
            return to_js(&payload.bytes.map(serde_bytes::Bytes::new));
        }
        Ok(outcome) => {
            let id = outcome.schema_id.map_or(String::new(), |id| format!(" {id}"));
            let fix = "Add it to `schemas`; explain() outlines the data without it.";
            (Code::SchemaNeeded, format!("Its schema{id} is not at hand."), fix.into())
        }
        Err(problem) => (problem.cause, problem.message, problem.fix),
    };
    to_js(&Undecodable {
        code: code.name(),
        message: escape(&message).into(),
        fix: escape(&fix).into(),
    })
}

fn to_text(json: Vec<u8>) -> JsResult<JsValue> {
    Ok(String::from_utf8(json).map_err(error)?.into())
}

/// Each step's output is lines of `records --json`.
#[wasm_bindgen]
pub fn decoded(input: Input, decoder: &Decoder, filters: JsValue) -> JsResult<Scan> {
    let mut job = RecordLines::default();
    job.decoding = decoder.decoding.clone();
    let (log, filter) = input.into_selection(filters)?;
    let steps = decoder.decoding.read(&log, job, &filter, &Sequential);
    Ok(Scan::new(steps, to_text))
}

/// The explanation of a key or value, as JSON.
#[wasm_bindgen]
pub fn explain_payload(bytes: Option<Vec<u8>>, decoder: &Decoder) -> JsResult<String> {
    to_json(&explain::payload(&decoder.decoding, decoder.payload(bytes.as_deref())))
}

/// The explanation of an error message, as JSON.
#[wasm_bindgen]
pub fn explain_message(text: &str) -> JsResult<String> {
    to_json(&explain::message(text))
}

/// The explanation of the records that `filters` select.
#[wasm_bindgen]
pub fn explain_log(
    input: Input,
    decoder: &Decoder,
    filters: JsValue,
    on_partial: Option<js_sys::Function>,
) -> JsResult<JsValue> {
    let (log, filter) = input.into_selection(filters)?;
    let mut survey = TopicScan::new(&log, &decoder.decoding, &filter, &Sequential);
    let mut watcher = Watcher::new(on_partial);
    while let Some(scanned) = survey.next().transpose().map_err(error)? {
        watcher.offer(scanned, &|| to_js(&survey.report()))?;
    }
    to_js(&survey.report())
}
