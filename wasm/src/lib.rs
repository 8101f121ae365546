//! The engine inside the npm package. `../js` is its only caller, and builds the objects that users see.
//!
//! Of plain batches nothing but running scans lives in wasm memory. Schemas and other inputs do, until
//! the garbage collector frees them, so an opened log needs no closing.

mod batches;
#[cfg(feature = "full")]
mod build;
#[cfg(feature = "full")]
mod decoded;
#[cfg(feature = "full")]
mod encode;
mod errors;
mod fields;
mod flat;
#[cfg(feature = "full")]
mod full_commands;
mod input;
mod options;
mod place;
mod reading_commands;
mod records;
#[cfg(feature = "full")]
mod registry;
mod rows;
mod scan;
mod schemas;
mod source;
mod survey;
#[cfg(feature = "full")]
mod tape;

use serde::Serialize;
use serde_wasm_bindgen::Serializer;
use wasm_bindgen::JsValue;

use errors::{JsResult, error};

/// For what crosses once for each batch. `None` becomes `null`, and every 64-bit integer a `bigint`.
fn to_js(value: &impl Serialize) -> JsResult<JsValue> {
    let serializer = Serializer::new()
        .serialize_missing_as_null(true)
        .serialize_maps_as_objects(true)
        .serialize_large_number_types_as_bigints(true);
    Ok(value.serialize(&serializer).map_err(JsValue::from)?)
}

/// For reports, which `../js/json.ts` reads exactly.
fn to_json(value: &impl Serialize) -> JsResult<String> {
    serde_json::to_string(value).map_err(error)
}

fn to_text(bytes: Vec<u8>) -> JsResult<JsValue> {
    Ok(String::from_utf8(bytes).map_err(error)?.into())
}
