//! Values as JSON text.

use std::ops::Range;

use super::{Name, RecordType, Sink};
use crate::schema::Value;
use crate::text::json::is_plain;

/// Appends each value to a buffer, as JSON on one line.
///
/// Every value is followed by a comma, and whatever closes it takes the last comma back. That way
/// there is no stack, and no question of whether an item is the first.
#[derive(Debug)]
pub struct JsonSink<'a> {
    out: &'a mut Vec<u8>,
    start: usize,
}

impl<'a> JsonSink<'a> {
    /// A sink that appends to `out`.
    #[inline]
    pub fn new(out: &'a mut Vec<u8>) -> Self {
        Self { start: out.len(), out }
    }

    #[inline]
    fn close(&mut self, bracket: u8) {
        self.out.pop_if(|last| *last == b',');
        self.out.extend_from_slice(&[bracket, b',']);
    }
}

impl Sink for JsonSink<'_> {
    #[inline(always)]
    fn allows_trials(&self) -> bool {
        true
    }

    #[inline]
    fn begin(&mut self) {
        self.start = self.out.len();
    }

    #[inline]
    fn commit(&mut self) {
        self.out.pop();
    }

    fn roll_back(&mut self) {
        self.out.truncate(self.start);
    }

    #[inline(always)]
    fn value(&mut self, value: Value<'_>, _: Range<usize>) {
        match value {
            Value::Symbol(name) => {
                self.out.extend_from_slice(name.json_key.as_bytes());
                self.out.pop();
            }
            _ => value.write_json(self.out),
        }
        self.out.push(b',');
    }

    #[inline(always)]
    fn text(&mut self, bytes: &[u8], span: Range<usize>) -> bool {
        if !is_plain(bytes) {
            let text = simdutf8::basic::from_utf8(bytes);
            return text.map(|text| self.value(Value::Text(text), span)).is_ok();
        }
        self.out.push(b'"');
        self.out.extend_from_slice(bytes);
        self.out.extend_from_slice(b"\",");
        true
    }

    #[inline]
    fn begin_record(&mut self, _: &RecordType) {
        self.out.push(b'{');
    }

    #[inline(always)]
    fn field(&mut self, _: usize, name: &Name) {
        self.out.extend_from_slice(name.json_key.as_bytes());
    }

    #[inline]
    fn end_record(&mut self) {
        self.close(b'}');
    }

    #[inline]
    fn begin_list(&mut self) {
        self.out.push(b'[');
    }

    #[inline]
    fn end_list(&mut self) {
        self.close(b']');
    }

    #[inline]
    fn begin_map(&mut self) {
        self.out.push(b'{');
    }

    #[inline]
    fn key(&mut self, key: &str, _: Range<usize>) {
        Value::Text(key).write_json(self.out);
        self.out.push(b':');
    }

    #[inline]
    fn end_map(&mut self) {
        self.close(b'}');
    }
}
