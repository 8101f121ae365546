//! An object of options as values that the core reads its options from.

use recordscope_core::options;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

use crate::errors::JsResult;
use crate::flat::{Flat, flatten};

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
    Ok(options::parse(Flat::new(&settings(given)?).to_option())?)
}

/// The layout of options.
pub fn settings(given: &JsValue) -> JsResult<Vec<u8>> {
    match given.is_undefined() {
        true => flatten(&js_sys::Object::new(), MAX_DEPTH, false),
        false => flatten(given, MAX_DEPTH, false),
    }
}
