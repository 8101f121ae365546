//! An object of options as values that the core reads its options from.

use js_sys::{Array, ArrayBuffer, Date, Object, Uint8Array};
use recordscope_core::options::{self, Value};
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

use crate::errors::{JsResult, misuse};

/// No option is nested deeper, and an object may hold itself.
const MAX_DEPTH: usize = 4;

#[wasm_bindgen]
extern "C" {
    /// Unlike `instanceof`, this also holds for an object of another realm, such as a Jest test's.
    #[wasm_bindgen(js_namespace = ["Object", "prototype", "toString"], js_name = call)]
    fn tag_of(value: &JsValue) -> String;
}

/// Reads `given` as one struct of options, or as a tuple of them.
pub fn parse<T: DeserializeOwned>(given: &JsValue) -> JsResult<T> {
    Ok(options::parse(if given.is_undefined() {
        Value::Map(Vec::new())
    } else {
        value(given, 0)?
    })?)
}

fn value(given: &JsValue, depth: usize) -> JsResult<Value> {
    let inner = |item: JsValue| value(&item, depth + 1);
    let entries = |pairs: Array| {
        let pair = |pair: Array| Ok((inner(pair.get(0))?, inner(pair.get(1))?));
        pairs.iter().map(|it| pair(it.unchecked_into())).collect::<JsResult<_>>().map(Value::Map)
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
        match (&*tag_of(given), depth) {
            ("[object Object]", ..=MAX_DEPTH) => entries(Object::entries(given.unchecked_ref()))?,
            ("[object Map]", ..=MAX_DEPTH) => entries(Array::from(given))?,
            ("[object Array]" | "[object Set]", ..=MAX_DEPTH) => {
                Value::List(Array::from(given).iter().map(inner).collect::<JsResult<_>>()?)
            }
            ("[object ArrayBuffer]", _) => Value::Bytes(Uint8Array::new(given).to_vec()),
            ("[object Date]", _) => match given.unchecked_ref::<Date>().get_time() {
                time if time.is_nan() => Value::Float(time),
                time => Value::Time(time as i128 * 1000),
            },
            (tag, _) => return Err(misuse(format!("no option takes {tag} there"))),
        }
    })
}
