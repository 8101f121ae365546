//! An object of options as values that the core reads its options from.

use recordscope_core::options::{self, Value};
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

use crate::errors::JsResult;
use crate::flat::copy;

/// No option is nested deeper, and an object may hold itself.
const MAX_DEPTH: usize = 5;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = crypto, js_name = getRandomValues)]
    fn fill_at_random(bytes: &mut [u8]);
}

/// For a salt, since Rust's standard library has no randomness here.
pub fn entropy(is_needed: bool) -> u128 {
    let mut bytes = [0; 16];
    if is_needed {
        fill_at_random(&mut bytes);
    }
    u128::from_le_bytes(bytes)
}

/// Reads `given` as one struct of options, or as a tuple of them.
pub fn parse<T: DeserializeOwned>(given: &JsValue) -> JsResult<T> {
    Ok(options::parse(settings(given)?)?)
}

pub fn settings(given: &JsValue) -> JsResult<Value> {
    if given.is_undefined() { Ok(Value::Map(Vec::new())) } else { copy(given, MAX_DEPTH, false) }
}
