//! One key or value from a value of JavaScript's.

use js_sys::{Array, Uint8Array};
use recordscope_core::api::EncodeOptions;
use recordscope_core::limits::MAX_VALUE_DEPTH;
use recordscope_core::options::parse;
use recordscope_core::payload::Decoding;
use wasm_bindgen::prelude::*;

use crate::errors::JsResult;
use crate::flat::Flat;
use crate::options;
use crate::schemas::SchemaSet;

/// The encoders that a set of schemas keeps.
const MAX_ENCODERS: usize = 256;

/// `settings` are the layout of the options of decoding, and of encoding.
pub fn prepare(schemas: &mut SchemaSet, settings: &[u8]) -> JsResult<(Decoding, EncodeOptions)> {
    let (decoding, names, options) = parse(Flat::new(settings).to_option())?;
    Ok((schemas.decoding(decoding, names)?, options))
}

/// How many levels a value may have.
#[wasm_bindgen]
pub fn value_depth() -> usize {
    MAX_VALUE_DEPTH
}

/// The payload; or a list of it and the name and the value of each header that belongs to it.
///
/// The value is laid out before, as one of its getters may use `schemas` too.
#[wasm_bindgen]
pub fn encode(flat: &[u8], schemas: &mut SchemaSet, settings: &JsValue) -> JsResult<JsValue> {
    let settings = options::settings(settings)?;
    // A producer calls this for each key and value, with the same few settings.
    let place = match schemas.encoders.iter().position(|(known, _)| *known == settings) {
        Some(place) => place,
        None => {
            let (decoding, options) = prepare(schemas, &settings)?;
            let (topic, part) =
                (decoding.options().topic.only(), decoding.options().standalone_part());
            let encoder =
                decoding.required_encoder(topic.map_or("", String::as_str), part, options)?;
            schemas.encoders.truncate(MAX_ENCODERS);
            schemas.encoders.insert(0, (settings, encoder));
            0
        }
    };
    let mut bytes = Vec::with_capacity(flat.len());
    let headers = schemas.encoders[place].1.encode(&Flat::new(flat), &mut bytes)?;
    let payload = JsValue::from(Uint8Array::from(&bytes[..]));
    if headers.is_empty() {
        return Ok(payload);
    }
    let pair = |(name, value): (String, Vec<u8>)| {
        Array::of2(&name.into(), &Uint8Array::from(&value[..])).into()
    };
    Ok(Array::from_iter(std::iter::once(payload).chain(headers.into_iter().map(pair))).into())
}
