//! An object of options as values that the core reads its options from.

use js_sys::{Array, ArrayBuffer, Date, Object, Uint8Array};
use recordscope_core::options::{self, Value};
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

use crate::errors::{JsResult, misuse};

/// No option is nested deeper, and an object may hold itself.
const MAX_DEPTH: usize = 5;

#[wasm_bindgen]
extern "C" {
    /// Unlike `instanceof`, this also holds for an object of another realm, such as a Jest test's.
    #[wasm_bindgen(js_namespace = ["Object", "prototype", "toString"], js_name = call)]
    fn tag_of(value: &JsValue) -> String;
}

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
    Ok(options::parse(if given.is_undefined() {
        Value::Map(Vec::new())
    } else {
        value(given, MAX_DEPTH)?
    })?)
}

/// A copy of `given`, which may nest `room` levels below itself.
pub fn value(given: &JsValue, room: usize) -> JsResult<Value> {
    let inner = |item: JsValue| value(&item, room.saturating_sub(1));
    let entries = |pairs: Array| {
        let pair = |pair: Array| Ok((inner(pair.get(0))?, inner(pair.get(1))?));
        // In data, unlike in options, a member that is `undefined` is absent.
        let pairs = pairs
            .iter()
            .map(JsCast::unchecked_into::<Array>)
            .filter(|it| !it.get(1).is_undefined() || room <= MAX_DEPTH);
        pairs.map(pair).collect::<JsResult<_>>().map(Value::Map)
    };
    Ok(if let Some(text) = given.as_string() {
        Value::Text(text)
    } else if let Some(number) = given.as_f64() {
        let is_exact = js_sys::Number::is_safe_integer(given);
        if is_exact { Value::Integer(number as i64) } else { Value::Float(number) }
    } else if let Some(truth) = given.as_bool() {
        Value::Bool(truth)
    } else if given.is_null() || given.is_undefined() {
        Value::Null
    } else if given.is_bigint() {
        Value::BigInteger(given.clone().try_into().unwrap_or(i128::MAX))
    } else if ArrayBuffer::is_view(given) {
        let view: &Uint8Array = given.unchecked_ref();
        let (start, length) = (view.byte_offset(), view.byte_length());
        Value::Bytes(
            Uint8Array::new_with_byte_offset_and_length(&view.buffer(), start, length).to_vec(),
        )
    } else {
        match (&*tag_of(given), room) {
            ("[object Object]", 1..) => entries(Object::entries(given.unchecked_ref()))?,
            ("[object Map]", 1..) => entries(Array::from(given))?,
            ("[object Array]" | "[object Set]", 1..) => {
                Value::List(Array::from(given).iter().map(inner).collect::<JsResult<_>>()?)
            }
            ("[object ArrayBuffer]", _) => Value::Bytes(Uint8Array::new(given).to_vec()),
            ("[object Date]", _) => match given.unchecked_ref::<Date>().get_time() {
                time if time.is_nan() => Value::Float(time),
                time => Value::Time(time as i128 * 1000),
            },
            (tag, _) => return Err(misuse(format!("no option or schema takes {tag} there"))),
        }
    })
}
