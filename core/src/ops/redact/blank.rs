//! Ways to blank data and keep its size and form. Each starts from nothing, and copies only the
//! bytes that give it structure.

use std::ops::Range;

use super::Salt;
use crate::schema::{Sink, Value};
use crate::wire::varint;

const LETTERS: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
/// Letters that are each the tag of a varint in Protobuf, of the fields 9 to 15.
const TAGS: &[u8] = b"HPX`hpx";

/// What takes the place of data: always the same, or bytes that depend on a salted hash of it.
#[derive(Clone, Copy)]
pub(super) struct Filler(pub Option<(Salt, u64)>);

impl Filler {
    pub fn byte(&mut self) -> u8 {
        self.0.as_mut().map_or(0, |(salt, state)| {
            *state = state.wrapping_add(1);
            salt.hash(*state) as u8
        })
    }

    fn one_of(&mut self, choices: &[u8], fixed: u8) -> u8 {
        if self.0.is_some() { choices[usize::from(self.byte()) % choices.len()] } else { fixed }
    }

    pub fn letter(&mut self) -> u8 {
        self.one_of(LETTERS, b'x')
    }

    /// A varint of the same length, which is small enough for any type.
    fn varint(&mut self, out: &mut [u8]) {
        let last = out.len().saturating_sub(1);
        for (at, byte) in out.iter_mut().enumerate() {
            *byte = if at < 4 { self.byte() & 0x7f } else { 0 } | if at < last { 0x80 } else { 0 };
        }
    }
}

/// Blanks the strings and numbers of JSON, even if it is broken. `is_name` tells the keys to keep.
pub(super) fn json(data: &[u8], mut filler: Filler, is_name: impl Fn(&[u8]) -> bool) -> Vec<u8> {
    let (mut out, mut at, mut falses) = (Vec::with_capacity(data.len()), 0, 0);
    while let Some(rest) = data.get(at..).filter(|it| !it.is_empty()) {
        let is_punctuation = |byte: &u8| b"{}[]:, \t\r\n\"".contains(byte);
        if rest[0] == b'"' {
            let mut end = 1;
            while rest.get(end).is_some_and(|&byte| byte != b'"') {
                end += if rest[end] == b'\\' { 2 } else { 1 };
            }
            let (string, after) = rest.split_at(rest.len().min(end + 1));
            match after.trim_ascii_start().starts_with(b":") && is_name(string) {
                true => out.extend(string),
                false => out.extend(
                    (0..string.len())
                        .map(|it| if it == 0 || it == end { b'"' } else { filler.letter() }),
                ),
            }
        } else if is_punctuation(&rest[0]) {
            out.push(rest[0]);
        } else {
            let word = rest.split(is_punctuation).next().unwrap_or(rest);
            let is_number = || serde_json::from_slice::<serde_json::Number>(word).is_ok();
            match word {
                b"null" => out.extend(word),
                b"true" | b"false" => {
                    falses += word.len() - 4;
                    out.extend(b"true");
                }
                _ if is_number() => out.extend((0..word.len()).map(|it| match it {
                    ..15 => filler.one_of(b"123456789", b'1'),
                    _ => b' ',
                })),
                _ => out.extend(word.iter().map(|_| filler.one_of(&LETTERS[..52], b'x'))),
            }
        }
        at = out.len() + falses;
    }
    // At the end, the padding does not show which were false.
    out.resize(data.len(), b' ');
    out
}

/// Keeps the tags and lengths of a message's own fields, as far as they parse.
pub(super) fn protobuf(data: &[u8], mut filler: Filler) -> Vec<u8> {
    let (mut out, mut at) = (vec![0; data.len()], 0);
    while let Some((tag, start)) = varint::read_unsigned::<5>(data, at) {
        let number = varint::read_unsigned::<10>(data, start);
        let (start, end) = match (tag & 7, number) {
            (0, Some((_, end))) => (start, end),
            (1, _) => (start, start + 8),
            (5, _) => (start, start + 4),
            (2, Some((length, start))) => (start, start.saturating_add(length as usize)),
            _ => break,
        };
        out[at..start].copy_from_slice(&data[at..start]);
        let Some(value) = out.get_mut(start..end) else { break };
        match tag & 7 {
            0 => filler.varint(value),
            2 => as_text_or_message(value, &mut filler),
            _ => value[..3].fill_with(|| filler.byte()),
        }
        at = end;
    }
    out
}

/// Bytes that are valid as a string, as packed numbers, and as a message with unknown fields.
fn as_text_or_message(out: &mut [u8], filler: &mut Filler) {
    let (odd, pairs) = out.split_at_mut(if out.len() % 2 == 1 { out.len().min(3) } else { 0 });
    match odd {
        [tag, length, byte] => (*tag, *length, *byte) = (b'z', 1, filler.letter()),
        _ => odd.fill_with(|| filler.letter()),
    }
    for pair in pairs.chunks_mut(2) {
        pair.copy_from_slice(&[filler.one_of(TAGS, b'x'), filler.letter()]);
    }
}

/// As a sink of Avro, it keeps lengths, counts and branches. It is not rolled back, so data that
/// breaks off is blanked up to there.
pub(super) struct Avro<'a> {
    data: &'a [u8],
    pub out: Vec<u8>,
    filler: Filler,
    /// Where the last length ends.
    after_length: usize,
}

impl<'a> Avro<'a> {
    pub fn new(data: &'a [u8], filler: Filler) -> Self {
        Self { data, out: vec![0; data.len()], filler, after_length: 0 }
    }

    fn letters(&mut self, span: Range<usize>) {
        if let Some(text) = self.out.get_mut(span.start.max(self.after_length)..span.end) {
            text.fill_with(|| self.filler.letter());
        }
    }
}

impl Sink for Avro<'_> {
    fn value(&mut self, value: Value<'_>, span: Range<usize>) {
        let span = span.start.max(self.after_length)..span.end;
        let Some(out) = self.out.get_mut(span.clone()) else { return };
        match value {
            Value::Text(_) => self.letters(span),
            Value::Bytes(_) | Value::Uuid(_) => out.fill_with(|| self.filler.byte()),
            Value::Symbol(_) | Value::Time { .. } => Filler(None).varint(out),
            Value::Integer(_) | Value::Int64(_) | Value::Date(_) | Value::Timestamp { .. } => {
                self.filler.varint(out);
            }
            // The last byte has the sign and most of the exponent, and stays 0.
            Value::Float(_) | Value::Double(_) => {
                out.iter_mut().rev().skip(1).for_each(|it| *it = self.filler.byte());
            }
            // Its low bytes alone, so that it keeps within its precision.
            Value::Decimal { .. } => {
                let own = out.len().saturating_sub(1).clamp(1, 4);
                out.iter_mut().rev().take(own).for_each(|it| *it = self.filler.byte());
            }
            _ => {}
        }
    }

    fn key(&mut self, _: &str, span: Range<usize>) {
        // A key that is not UTF-8 is shown longer than it is stored.
        if let Some((_, end)) = varint::read_unsigned::<10>(self.data, span.start) {
            self.detail("length", Value::Null, span.start..end.min(span.end));
        }
        self.letters(span);
    }

    fn detail(&mut self, label: &'static str, _: Value<'_>, span: Range<usize>) {
        if matches!(label, "length" | "count" | "branch" | "scale") && span.end <= self.out.len() {
            self.after_length = span.end;
            self.out[span.clone()].copy_from_slice(&self.data[span]);
        }
    }
}
