//! Copies a value of JavaScript's, which `../js/flat.ts` lays out as bytes. Asking for each of its
//! parts would cross the boundary several times for each.

use std::cell::OnceCell;

use js_sys::{Function, Uint8Array};
use recordscope_core::options::Value;
use wasm_bindgen::prelude::*;

use crate::errors::{JsResult, error};

thread_local! {
    pub static FLATTEN: OnceCell<Function> = const { OnceCell::new() };
}

/// `given` may nest `room` levels below itself. In data, unlike in options, a member that is
/// `undefined` is absent.
pub fn copy(given: &JsValue, room: usize, is_data: bool) -> JsResult<Value> {
    let flat = FLATTEN.with(|cell| -> JsResult<Uint8Array> {
        let flatten = cell.get().ok_or_else(|| error("the engine is not set up"))?;
        Ok(flatten
            .call3(&JsValue::UNDEFINED, given, &room.into(), &is_data.into())?
            .unchecked_into())
    })?;
    take(&mut &flat.to_vec()[..]).ok_or_else(|| error("the layout of a value is broken"))
}

/// Each value is a letter and a double: the number itself, or that of the bytes or parts after it.
fn take(rest: &mut &[u8]) -> Option<Value> {
    let &[kind, ref number @ ..] = rest.split_off(..9)?.as_array::<9>()?;
    let number = f64::from_le_bytes(*number);
    let mut text = || str::from_utf8(rest.split_off(..number as usize)?).ok();
    Some(match kind {
        b'0' => Value::Null,
        b'?' => Value::Bool(number != 0.0),
        b'i' => Value::Integer(number as i64),
        b'f' => Value::Float(number),
        b't' => Value::Time(number as i128 * 1000),
        b's' => Value::Text(text()?.into()),
        b'n' => text()
            .map(|it| it.parse().map_or_else(|_| Value::Digits(it.into()), Value::BigInteger))?,
        b'b' => Value::Bytes(rest.split_off(..number as usize)?.into()),
        b'[' => Value::List((0..number as usize).map(|_| take(rest)).collect::<Option<_>>()?),
        _ => {
            let pairs = (0..number as usize).map(|_| take(rest).zip(take(rest)));
            Value::Map(pairs.collect::<Option<_>>()?)
        }
    })
}
