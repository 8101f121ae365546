//! Decodes into JavaScript's own types, where JSON has only strings.

use std::ops::Range;

use js_sys::{Array, Date, Function, Object, Uint8Array};
use recordscope_core::api::{self, Decoded};
use recordscope_core::payload::Cache;
use recordscope_core::schema::{Name, RecordType, Sink, Value};
use wasm_bindgen::prelude::*;

use crate::errors::JsResult;
use crate::input::Input;

/// The milliseconds from 1970 that a `Date` reaches, in seconds.
const DATE_RANGE: u64 = 8_640_000_000_000;

struct Objects<'a> {
    /// Reads JSON without rounding an integer.
    parse: &'a Function,
    /// The items or the entries of each open list or object, and the key of its next value.
    open: Vec<(Array, Option<JsValue>)>,
    whole: JsValue,
}

impl Objects<'_> {
    fn add(&mut self, value: JsValue) {
        match self.open.last_mut() {
            Some((entries, Some(key))) => _ = entries.push(&Array::of2(key, &value)),
            Some((items, None)) => _ = items.push(&value),
            None => self.whole = value,
        }
    }

    fn set_key(&mut self, key: &str) {
        self.open.last_mut().into_iter().for_each(|it| it.1 = Some(key.into()));
    }

    /// Unlike assignments, this makes `__proto__` a member like any other.
    fn end_object(&mut self) {
        let entries = self.open.pop().unwrap_or_default().0;
        self.add(Object::from_entries(&entries).map(Into::into).unwrap_or_default());
    }
}

impl Sink for Objects<'_> {
    fn roll_back(&mut self) {
        self.open.clear();
    }

    fn value(&mut self, value: Value<'_>, _: Range<usize>) {
        let native = match value {
            Value::Text(text) => text.into(),
            Value::Int64(number) => number.into(),
            Value::Uint64(number) => number.into(),
            Value::Float(number) => number.into(),
            Value::Double(number) => number.into(),
            Value::Bytes(bytes) => Uint8Array::from(bytes).into(),
            Value::Timestamp { seconds, nanos, is_utc: true, .. }
                if nanos % 1_000_000 == 0 && seconds.unsigned_abs() < DATE_RANGE =>
            {
                Date::new(&(seconds as f64 * 1000.0 + f64::from(nanos / 1_000_000)).into()).into()
            }
            other => {
                let mut json = Vec::new();
                other.write_json(&mut json);
                let json = JsValue::from(&*String::from_utf8_lossy(&json));
                self.parse.call1(&JsValue::UNDEFINED, &json).unwrap_or(json)
            }
        };
        self.add(native);
    }

    fn begin_record(&mut self, _: &RecordType) {
        self.begin_list();
    }

    fn field(&mut self, _: usize, name: &Name) {
        self.set_key(name.as_str());
    }

    fn end_record(&mut self) {
        self.end_object();
    }

    fn begin_list(&mut self) {
        self.open.push((Array::new(), None));
    }

    fn end_list(&mut self) {
        let items = self.open.pop().unwrap_or_default().0;
        self.add(items.into());
    }

    fn begin_map(&mut self) {
        self.begin_list();
    }

    fn key(&mut self, key: &str, _: Range<usize>) {
        self.set_key(key);
    }

    fn end_map(&mut self) {
        self.end_object();
    }
}

#[wasm_bindgen]
impl Input {
    /// The value, or the bytes if they are in no known format.
    pub fn decode_native(self, parse: &Function) -> JsResult<JsValue> {
        let (decoding, payload) = self.0.to_decode()?;
        let mut objects = Objects { parse, open: Vec::new(), whole: JsValue::NULL };
        Ok(match api::decode(&decoding, &mut Cache::default(), None, payload, &mut objects)? {
            Decoded::Value => objects.whole,
            Decoded::Bytes => Uint8Array::from(payload.bytes.unwrap_or_default()).into(),
        })
    }
}
