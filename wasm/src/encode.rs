//! One key or value from a value of JavaScript's.

use js_sys::{Array, Uint8Array};
use recordscope_core::api::EncodeOptions;
use recordscope_core::limits::MAX_VALUE_DEPTH;
use recordscope_core::options::{Value, parse};
use recordscope_core::payload::Decoding;
use wasm_bindgen::prelude::*;

use crate::errors::JsResult;
use crate::flat::copy;
use crate::options;
use crate::schemas::SchemaSet;

/// `settings` are the options of decoding, and of encoding.
pub fn prepare(schemas: &mut SchemaSet, settings: Value) -> JsResult<(Decoding, EncodeOptions)> {
    let (decoding, names, options) = parse(settings)?;
    Ok((schemas.decoding(decoding, names)?, options))
}

pub fn datum(given: &JsValue) -> JsResult<Value> {
    copy(given, MAX_VALUE_DEPTH, true)
}

/// The payload, and after it the name and the value of each header that belongs to it.
#[wasm_bindgen]
pub fn encode(given: &JsValue, schemas: &mut SchemaSet, settings: &JsValue) -> JsResult<Array> {
    let (settings, mut bytes) = (options::settings(settings)?, Vec::new());
    // A producer calls this for each message, with the same settings.
    let encoder = match schemas.encoder.take().filter(|last| last.0 == settings) {
        Some((_, encoder)) => encoder,
        None => {
            let (decoding, options) = prepare(schemas, settings.clone())?;
            let (topic, part) =
                (decoding.options().topic.only(), decoding.options().standalone_part());
            decoding.required_encoder(topic.map_or("", String::as_str), part, options)?
        }
    };
    let (_, encoder) = schemas.encoder.insert((settings, encoder));
    let headers = encoder.encode(&&datum(given)?, &mut bytes)?;
    let pair = |(name, value): (String, Vec<u8>)| {
        Array::of2(&name.into(), &Uint8Array::from(&value[..])).into()
    };
    let payload = JsValue::from(Uint8Array::from(&bytes[..]));
    Ok(std::iter::once(payload).chain(headers.into_iter().map(pair)).collect())
}
