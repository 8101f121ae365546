//! Decoded values as numbers and one text, from which `../js/tape.ts` makes objects.
//!
//! That is quicker than writing and parsing JSON, and than calling JavaScript for each
//! value. A tape is a series of units. Each has the start and the end of its text in `bytes`, and
//! then its values, up to an end. A value is a word with an [`Op`] and its operand.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;

use js_sys::Array;
use recordscope_core::schema::{Name, RecordType, Sink, Value};
use wasm_bindgen::prelude::*;

/// The milliseconds from 1970 that a `Date` reaches, in seconds.
const DATE_RANGE: u64 = 8_640_000_000_000;
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

/// A word is its operand times this, plus its op.
const OPS: i64 = 16;

/// The ops of `../js/tape.ts`.
#[derive(Clone, Copy)]
enum Op {
    Null,
    False,
    True,
    List,
    /// A key and a value for each member follow.
    Map,
    /// Its operand is the place of its fields in [`names`]. The next word tells how many of them come
    /// first, in order and with only their values. Then it is like a map, where a key may be a field.
    Record,
    Field,
    End,
    Integer,
    /// These two have their number in the next word.
    Number,
    Date,
    /// By its place in [`names`].
    Name,
    /// These three take so many UTF-16 units of the text.
    Text,
    Json,
    BigInt,
    /// So many of the bytes after the text.
    Bytes,
}

thread_local! {
    /// Symbols and lists of fields, each made once in JavaScript, and their places.
    static NAMES: (Array, RefCell<HashMap<Names, u32>>) = Default::default();
}

#[derive(PartialEq, Eq, Hash)]
enum Names {
    Symbol(String),
    Fields(Vec<String>),
}

/// The list that grows as names are met.
#[wasm_bindgen]
pub fn names() -> Array {
    NAMES.with(|names| names.0.clone())
}

/// The engine's memory, in which a lone value's tape is read without a copy.
#[wasm_bindgen]
pub fn tape_memory() -> JsValue {
    wasm_bindgen::memory()
}

#[cold]
fn place_of(names: Names) -> u32 {
    let made = |names: &Names| match names {
        Names::Symbol(name) => name.into(),
        Names::Fields(names) => Array::from_iter(names.iter().map(JsValue::from)).into(),
    };
    NAMES.with(|(list, places)| {
        *places.borrow_mut().entry(names).or_insert_with_key(|names| list.push(&made(names)) - 1)
    })
}

/// The lengths of a tape's words, bytes, binaries and open records.
type Mark = [usize; 4];

struct OpenRecord {
    /// The place of the word that gets `leading`.
    at: usize,
    /// The fields that have come in order, and whether nothing else has.
    leading: usize,
    is_in_order: bool,
}

#[derive(Default)]
pub struct Tape {
    pub words: Vec<f64>,
    pub bytes: Vec<u8>,
    /// Those of the open unit, which go after its text.
    binaries: Vec<u8>,
    records: Vec<OpenRecord>,
    /// Gives `Date`, `Uint8Array`, `bigint` and `NaN` where JSON has strings.
    pub is_native: bool,
    value_start: Mark,
}

impl Tape {
    /// Adds what `fill` gives as one unit.
    pub fn unit<T>(&mut self, fill: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.words.len();
        self.words.extend([self.bytes.len() as f64, 0.0]);
        let result = fill(self);
        self.op(Op::End);
        self.words[start + 1] = self.bytes.len() as f64;
        self.bytes.append(&mut self.binaries);
        result
    }

    /// Adds all that `fill` gives, or nothing if that fails.
    pub fn attempt(&mut self, fill: impl FnOnce(&mut Self) -> Option<()>) -> bool {
        let start = self.mark();
        fill(self).ok_or_else(|| self.truncate(start)).is_ok()
    }

    /// Adds words that are no values, but the bits of these numbers.
    #[inline(always)]
    pub fn bits(&mut self, numbers: [i64; 2]) {
        self.words.extend_from_slice(&numbers.map(|it| f64::from_bits(it as u64)));
    }

    pub fn clear(&mut self) {
        self.truncate([0; 4]);
    }

    fn mark(&self) -> Mark {
        [self.words.len(), self.bytes.len(), self.binaries.len(), self.records.len()]
    }

    fn truncate(&mut self, [words, bytes, binaries, records]: Mark) {
        self.words.truncate(words);
        self.bytes.truncate(bytes);
        self.binaries.truncate(binaries);
        self.records.truncate(records);
    }

    #[inline(always)]
    fn op(&mut self, op: Op) {
        self.op_with(op, 0);
    }

    #[inline(always)]
    fn op_with(&mut self, op: Op, operand: i64) {
        self.words.push((operand * OPS + op as i64) as f64);
    }

    #[inline(always)]
    fn op_before(&mut self, op: Op, number: f64) {
        self.words.extend_from_slice(&[f64::from(op as u8), number]);
    }

    /// A copy of any length leaves wasm, which takes longer than a short text's two ends do.
    #[inline(always)]
    fn append(&mut self, text: &[u8]) {
        match text.len() {
            ..4 => text.iter().for_each(|&byte| self.bytes.push(byte)),
            4..8 => self.append_ends::<4>(text),
            8..16 => self.append_ends::<8>(text),
            16..=32 => self.append_ends::<16>(text),
            _ => self.bytes.extend_from_slice(text),
        }
    }

    #[inline(always)]
    fn append_ends<const N: usize>(&mut self, text: &[u8]) {
        let last = text.len() - N;
        self.bytes.extend_from_slice(&text[..N]);
        self.bytes.truncate(self.bytes.len() - N + last);
        self.bytes.extend_from_slice(&text[last..][..N]);
    }

    fn op_with_text(&mut self, op: Op, text: &str) {
        self.append(text.as_bytes());
        let units = if text.is_ascii() { text.len() } else { text.encode_utf16().count() };
        self.op_with(op, units as i64);
    }

    #[inline(always)]
    fn op_with_names(&mut self, op: Op, owner: &Name, names: impl Fn() -> Names) {
        let place = || place_of(names());
        self.op_with(op, owner.cached(place).map_or_else(place, |it| *it).into());
    }

    #[inline(never)]
    fn name_field(&mut self, index: usize) {
        self.leave_order();
        self.op_with(Op::Field, index as i64);
    }

    fn leave_order(&mut self) {
        self.records.last_mut().into_iter().for_each(|open| open.is_in_order = false);
    }

    #[inline(never)]
    fn rarer_value(&mut self, value: Value<'_>) {
        match value {
            _ if !self.is_native => self.as_in_json(value),
            Value::Int64(number) => self.op_with_text(Op::BigInt, &number.to_string()),
            Value::Uint64(number) => self.op_with_text(Op::BigInt, &number.to_string()),
            Value::Float(number) => self.op_before(Op::Number, number.into()),
            Value::Double(number) => self.op_before(Op::Number, number),
            Value::Bytes(bytes) => {
                self.binaries.extend_from_slice(bytes);
                self.op_with(Op::Bytes, bytes.len() as i64);
            }
            Value::Timestamp { seconds, nanos, is_utc: true, .. }
                if nanos % 1_000_000 == 0 && seconds.unsigned_abs() < DATE_RANGE =>
            {
                self.op_before(Op::Date, seconds as f64 * 1000.0 + f64::from(nanos / 1_000_000));
            }
            _ => self.as_in_json(value),
        }
    }

    /// For a value whose JSON is ASCII without escapes.
    fn as_in_json(&mut self, value: Value<'_>) {
        let start = self.bytes.len();
        let is_text = value.write_as_text(&mut self.bytes);
        if !is_text {
            value.write_json(&mut self.bytes);
        }
        if let Value::Float(_) = value
            && !is_text
            && let Ok(Ok(number)) = str::from_utf8(&self.bytes[start..]).map(str::parse)
        {
            self.bytes.truncate(start);
            return self.op_before(Op::Number, number);
        }
        self.op_with(if is_text { Op::Text } else { Op::Json }, (self.bytes.len() - start) as i64);
    }
}

impl Sink for Tape {
    #[inline(always)]
    fn allows_trials(&self) -> bool {
        true
    }

    fn begin(&mut self) {
        self.value_start = self.mark();
    }

    fn roll_back(&mut self) {
        self.truncate(self.value_start);
    }

    #[inline(always)]
    fn value(&mut self, value: Value<'_>, _: Range<usize>) {
        match value {
            Value::Null => self.op(Op::Null),
            Value::Boolean(truth) => self.op(if truth { Op::True } else { Op::False }),
            Value::Integer(number) if number.unsigned_abs() < MAX_SAFE_INTEGER / OPS as u64 => {
                self.op_with(Op::Integer, number);
            }
            Value::Integer(number) if number.unsigned_abs() <= MAX_SAFE_INTEGER => {
                self.op_before(Op::Number, number as f64);
            }
            Value::Double(number) if number.is_finite() => self.op_before(Op::Number, number),
            Value::Text(text) => self.op_with_text(Op::Text, text),
            Value::Json(text) => self.op_with_text(Op::Json, text),
            Value::Symbol(name) => {
                self.op_with_names(Op::Name, name, || Names::Symbol(name.as_str().into()));
            }
            _ => self.rarer_value(value),
        }
    }

    fn text(&mut self, bytes: &[u8], _: Range<usize>) -> bool {
        if !bytes.is_ascii() {
            return str::from_utf8(bytes).map(|text| self.op_with_text(Op::Text, text)).is_ok();
        }
        self.append(bytes);
        self.op_with(Op::Text, bytes.len() as i64);
        true
    }

    fn begin_record(&mut self, record: &RecordType) {
        let fields = || Names::Fields(record.fields.iter().map(|it| it.as_str().into()).collect());
        self.op_with_names(Op::Record, &record.name, fields);
        self.records.push(OpenRecord { at: self.words.len(), leading: 0, is_in_order: true });
        self.words.push(0.0);
    }

    #[inline(always)]
    fn field(&mut self, index: usize, _: &Name) {
        match self.records.last_mut() {
            Some(open) if open.is_in_order && open.leading == index => open.leading += 1,
            _ => self.name_field(index),
        }
    }

    fn end_record(&mut self) {
        if let Some(OpenRecord { at, leading, .. }) = self.records.pop() {
            self.words[at] = leading as f64;
        }
        self.op(Op::End);
    }

    fn begin_list(&mut self) {
        self.op(Op::List);
    }

    fn end_list(&mut self) {
        self.op(Op::End);
    }

    fn begin_map(&mut self) {
        self.op(Op::Map);
    }

    fn key(&mut self, key: &str, _: Range<usize>) {
        self.leave_order();
        self.op_with_text(Op::Text, key);
    }

    fn end_map(&mut self) {
        self.op(Op::End);
    }
}
