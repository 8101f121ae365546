//! The engine inside the npm package. `../js` is its only caller: it checks the arguments, and
//! builds the objects that users see.
//!
//! Of plain batches nothing but running scans lives in wasm memory. Schemas and other inputs do, until
//! the garbage collector frees them, so an opened log needs no closing.

mod batches;
#[cfg(feature = "full")]
mod build;
#[cfg(feature = "full")]
mod capture;
#[cfg(feature = "full")]
mod compat;
#[cfg(feature = "full")]
mod convert;
#[cfg(feature = "full")]
mod csv;
#[cfg(feature = "full")]
mod directory;
#[cfg(feature = "full")]
mod dump_log;
mod fields;
mod filter;
mod input;
mod open;
#[cfg(feature = "full")]
mod partition;
mod payloads;
mod place;
mod records;
#[cfg(feature = "full")]
mod reframe;
#[cfg(feature = "full")]
mod registry;
mod scan;
mod schemas;
mod shape;
mod summary;
mod watch;

use std::str::FromStr;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_wasm_bindgen::Serializer;
use wasm_bindgen::JsValue;

/// The error is what JavaScript catches.
type JsResult<T> = Result<T, JsValue>;

/// `None` becomes `null`, and every 64-bit integer a `bigint`.
fn to_js(value: &impl Serialize) -> JsResult<JsValue> {
    let serializer = Serializer::new()
        .serialize_missing_as_null(true)
        .serialize_maps_as_objects(true)
        .serialize_large_number_types_as_bigints(true);
    Ok(value.serialize(&serializer)?)
}

/// For what holds decoded values, which `../js/json.ts` reads exactly.
fn to_json(value: &impl Serialize) -> JsResult<String> {
    serde_json::to_string(value).map_err(error)
}

fn from_js<T: DeserializeOwned>(value: JsValue) -> JsResult<T> {
    Ok(serde_wasm_bindgen::from_value(value)?)
}

fn error(problem: impl std::fmt::Display) -> JsValue {
    js_sys::Error::new(&problem.to_string()).into()
}

fn misuse(problem: String) -> JsValue {
    js_sys::TypeError::new(&problem).into()
}

/// Reads a name that the core knows, such as a codec's or a release's.
fn by_name<T: FromStr<Err = String>>(name: Option<String>) -> JsResult<Option<T>> {
    name.map(|name| name.parse().map_err(misuse)).transpose()
}

/// Moves finished output to JavaScript.
#[cfg(feature = "full")]
fn emit(output: &mut Vec<u8>, on_chunk: &js_sys::Function) -> JsResult<()> {
    if !output.is_empty() {
        on_chunk.call1(&JsValue::UNDEFINED, &js_sys::Uint8Array::from(&output[..]))?;
        output.clear();
    }
    Ok(())
}
