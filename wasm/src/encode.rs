//! One key or value from a value of JavaScript's.

use js_sys::{Array, Uint8Array};
use recordscope_core::api::EncodeOptions;
use recordscope_core::limits::MAX_VALUE_DEPTH;
use recordscope_core::options::Value;
use recordscope_core::payload::Decoding;
use wasm_bindgen::prelude::*;

use crate::errors::JsResult;
use crate::options::{parse, value};
use crate::schemas::SchemaSet;

/// `settings` are the options of decoding, and of encoding.
pub fn prepare(schemas: &mut SchemaSet, settings: &JsValue) -> JsResult<(Decoding, EncodeOptions)> {
    let (decoding, names, options) = parse(settings)?;
    Ok((schemas.decoding(decoding, names)?, options))
}

pub fn datum(given: &JsValue) -> JsResult<Value> {
    value(given, MAX_VALUE_DEPTH)
}

/// The payload, and after it the name and the value of each header that belongs to it.
#[wasm_bindgen]
pub fn encode(given: &JsValue, schemas: &mut SchemaSet, settings: &JsValue) -> JsResult<Array> {
    let ((decoding, options), mut bytes) = (prepare(schemas, settings)?, Vec::new());
    let (topic, part) = (decoding.options().topic.only(), decoding.options().standalone_part());
    let encoder = decoding.required_encoder(topic.map_or("", String::as_str), part, options)?;
    let headers = encoder.encode(&&datum(given)?, &mut bytes)?;
    let pair = |(name, value): (String, Vec<u8>)| {
        Array::of2(&name.into(), &Uint8Array::from(&value[..])).into()
    };
    let payload = JsValue::from(Uint8Array::from(&bytes[..]));
    Ok(std::iter::once(payload).chain(headers.into_iter().map(pair)).collect())
}
