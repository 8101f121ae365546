//! Reads a value of JavaScript's, which `../js/flat.ts` lays out as bytes. Asking for each of its
//! parts would cross the boundary several times for each.
//!
//! A value starts with a letter and eight bytes: its number, or else the size of what follows and
//! how many items or members that holds.

use std::cell::{Cell, OnceCell};

use js_sys::{Function, Uint8Array};
use recordscope_core::options::Value;
use recordscope_core::schema::{Datum, Encoding, Name, Seen, Visit};
use wasm_bindgen::prelude::*;

use crate::errors::{JsResult, error};

const HEAD_SIZE: usize = 9;

thread_local! {
    pub static FLATTEN: OnceCell<Function> = const { OnceCell::new() };
}

/// `given` may nest `room` levels below itself. In data, unlike in options, a member that is
/// `undefined` is absent.
pub fn flatten(given: &JsValue, room: usize, is_data: bool) -> JsResult<Vec<u8>> {
    FLATTEN.with(|cell| {
        let flatten = cell.get().ok_or_else(|| error("the engine is not set up"))?;
        let flat = flatten.call3(&JsValue::UNDEFINED, given, &room.into(), &is_data.into())?;
        Ok(flat.unchecked_into::<Uint8Array>().to_vec())
    })
}

/// One value of a layout.
#[derive(Clone)]
pub struct Flat<'a> {
    kind: u8,
    word: u64,
    content: &'a [u8],
    /// The index of the item or member after the last that was asked for, and the content from
    /// there on. They are mostly asked for in order.
    next: Cell<(usize, &'a [u8])>,
}

impl<'a> Flat<'a> {
    /// The first value of `bytes`, or null if there is none.
    pub fn new(mut bytes: &'a [u8]) -> Self {
        Self::take(&mut bytes).unwrap_or(Self::of(b'0', 0, &[]))
    }

    #[inline(always)]
    fn of(kind: u8, word: u64, content: &'a [u8]) -> Self {
        Self { kind, word, content, next: Cell::new((0, content)) }
    }

    #[inline(always)]
    fn take(rest: &mut &'a [u8]) -> Option<Self> {
        let &[kind, ref word @ ..] = rest.split_off(..HEAD_SIZE)?.as_array::<HEAD_SIZE>()?;
        let word = u64::from_le_bytes(*word);
        let size = if kind.is_ascii_uppercase() { word as u32 as usize } else { 0 };
        Some(Self::of(kind, word, rest.split_off(..size)?))
    }

    /// The items of a list, or each key and then its value.
    pub fn parts(&self) -> impl Iterator<Item = Self> + use<'a> {
        let mut rest = if self.count() > 0 { self.content } else { &[] };
        std::iter::from_fn(move || Self::take(&mut rest))
    }

    #[inline(always)]
    fn count(&self) -> usize {
        if self.kind.is_ascii_uppercase() { (self.word >> 32) as usize } else { 0 }
    }

    pub fn pairs(&self) -> impl Iterator<Item = (Self, Self)> + use<'a> {
        let mut parts = self.parts();
        std::iter::from_fn(move || Some((parts.next()?, parts.next()?)))
    }

    /// A member of an object.
    #[inline]
    pub fn get(&self, name: &str) -> Option<Self> {
        (self.kind == b'O').then_some(())?;
        let mut rest = self.next.get().1;
        for _ in 0..self.count() {
            rest = if rest.is_empty() { self.content } else { rest };
            let (key, value) = (Self::take(&mut rest)?, Self::take(&mut rest)?);
            if key.kind == b'S' && key.content == name.as_bytes() {
                self.next.set((0, rest));
                return Some(value);
            }
        }
        None
    }

    /// The bytes of a string or a buffer.
    #[cfg(feature = "full")]
    pub fn content(&self) -> &'a [u8] {
        self.content
    }

    /// A copy, as the value of an option.
    pub fn to_option(&self) -> Value {
        match self.seen() {
            Seen::Boolean(flag) => Value::Bool(flag),
            Seen::Integer(number) if self.kind == b'i' => Value::Integer(number as i64),
            Seen::Integer(number) => Value::BigInteger(number),
            Seen::Decimal(_) => Value::HugeInteger,
            Seen::Float(number) => Value::Float(number),
            Seen::Timestamp(nanos, _) => Value::Time(nanos / 1000),
            Seen::Text(text) => Value::Text(text.into()),
            Seen::Bytes(bytes) => Value::Bytes(bytes.into()),
            Seen::List(_) => Value::List(self.parts().map(|it| it.to_option()).collect()),
            Seen::Object(_) => Value::Map(
                self.pairs().map(|(key, it)| (key.to_option(), it.to_option())).collect(),
            ),
            _ => Value::Null,
        }
    }
}

impl Datum for Flat<'_> {
    #[inline]
    fn seen(&self) -> Seen<'_> {
        let (number, text) = (f64::from_bits(self.word), || str::from_utf8(self.content));
        match self.kind {
            b'?' => Seen::Boolean(number != 0.0),
            b'i' => Seen::Integer((number as i64).into()),
            b'l' => Seen::Integer((self.word as i64).into()),
            b'f' => Seen::Float(number),
            b't' => Seen::Timestamp(i128::from(number as i64) * 1_000_000, None),
            b'S' if let Ok(text) = text() => Seen::Text(text),
            b'N' if let Ok(digits) = text() => {
                digits.parse().map_or(Seen::Decimal(digits.into()), Seen::Integer)
            }
            b'B' => Seen::Bytes(self.content),
            b'L' => Seen::List(self.count()),
            b'O' => Seen::Object(self.count()),
            _ => Seen::Null,
        }
    }

    #[inline]
    fn item(&self, index: usize) -> Option<Self> {
        (self.kind == b'L').then_some(())?;
        let (at, mut rest) =
            Some(self.next.get()).filter(|it| it.0 <= index).unwrap_or((0, self.content));
        let item = (at..index + 1).fold(None, |_, _| Self::take(&mut rest));
        self.next.set((index + 1, rest));
        item
    }

    #[inline]
    fn member(&self, name: &Name) -> Option<Self> {
        self.get(name.as_str())
    }

    fn members(&self, visit: &mut Visit<'_, Self>) -> Encoding {
        let mut pairs = self.pairs().take_while(|_| self.kind == b'O');
        pairs.try_for_each(|(key, value)| visit(key.seen(), &value))
    }
}
