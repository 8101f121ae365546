//! Takes JSON apart without decoding it, because kcat's strings hold bytes that are not UTF-8.

use std::borrow::Cow;
use std::ops::Range;

use serde::Deserializer;

use crate::text::json_check::{
    skip_number, skip_plain, skip_plain_and_quotes, skip_string, skip_value, take_plain_string,
};
use crate::text::marks::extend_repeating;

/// The next object in some text.
pub(super) enum Next {
    Object(Range<usize>),
    /// An object that is cut short by the start of the next line or object.
    Broken(Range<usize>),
    /// An object that is not closed where the bytes end, and its start.
    Open(usize),
    Nothing,
}

pub(super) fn next_object(bytes: &[u8]) -> Next {
    for start in memchr::memchr_iter(b'{', bytes) {
        if !matches!(bytes[start + 1..].trim_ascii_start().first(), Some(b'"') | None) {
            continue;
        }
        return match value_end(&bytes[start..]) {
            Ok(end) => Next::Object(start..start + end),
            Err(Some(end)) => Next::Broken(start..start + end),
            Err(None) => Next::Open(start),
        };
    }
    Next::Nothing
}

/// The length of the value that `bytes` start with; else where it breaks, or `None` if they end.
fn value_end(bytes: &[u8]) -> Result<usize, Option<usize>> {
    let (mut open, mut at, mut previous) = (Vec::new(), 0, b':');
    loop {
        let byte = *bytes.get(at).ok_or(None)?;
        match byte {
            b'"' if let Some(rest) = skip_string(&bytes[at + 1..]) => {
                at = bytes.len() - rest.len() - 1
            }
            // A string that is not valid JSON may still have an end.
            b'"' => loop {
                at += 1 + bytes
                    .get(at + 1..)
                    .and_then(|rest| memchr::memchr3(b'"', b'\\', b'\n', rest))
                    .ok_or(None)?;
                match bytes[at] {
                    b'"' => break,
                    b'\\' => at += 1,
                    _ => return Err(Some(at)),
                }
            },
            b'{' if open.last() == Some(&b'{') && previous != b':' => return Err(Some(at)),
            b'{' | b'[' => open.push(byte),
            b',' | b'}' | b']' if open.is_empty() => return Ok(at),
            b'}' | b']' => drop(open.pop()),
            _ => {}
        }
        at += 1;
        if open.is_empty() && b"\"}]".contains(&byte) {
            return Ok(at);
        }
        previous = if byte.is_ascii_whitespace() { previous } else { byte };
    }
}

/// One value, as it is written.
#[derive(Clone, Copy)]
pub(super) struct Raw<'a>(pub &'a [u8]);

/// An object's names and values.
pub(super) struct Object<'a>(pub Vec<(Cow<'a, [u8]>, Raw<'a>)>);

/// Takes a value from between brackets, with the comma or colon after it.
#[inline(always)]
fn take_part<'a>(rest: &mut &'a [u8]) -> Option<Raw<'a>> {
    let quick = match *rest {
        [b'"', text @ ..] => skip_string(text),
        [b'0'..=b'9', ..] => skip_number(rest),
        _ => skip_value(rest, 0),
    };
    let end = quick.map_or_else(|| value_end(rest).ok(), |after| Some(rest.len() - after.len()));
    let (part, after) = rest.split_at(end.filter(|&end| end > 0)?);
    *rest = match after.trim_ascii_start() {
        [b',' | b':', rest @ ..] => rest.trim_ascii_start(),
        end @ [b'}' | b']', ..] => end,
        _ => return None,
    };
    Some(Raw(part.trim_ascii_end()))
}

impl<'a> Raw<'a> {
    pub fn items(self) -> Option<Vec<Raw<'a>>> {
        let (mut rest, mut items) = (self.0.strip_prefix(b"[")?.trim_ascii_start(), Vec::new());
        while !rest.starts_with(b"]") {
            items.push(take_part(&mut rest)?);
        }
        Some(items)
    }

    pub fn object(self) -> Option<Object<'a>> {
        Object::at_start_of(self.0).map(|(object, _)| object)
    }

    pub fn string(self) -> Option<Vec<u8>> {
        self.unquoted().map(Cow::into_owned)
    }

    #[inline]
    fn unquoted(self) -> Option<Cow<'a, [u8]>> {
        let mut rest = self.0.strip_prefix(b"\"")?.strip_suffix(b"\"")?;
        if skip_plain(rest).is_empty() {
            return Some(rest.into());
        }
        let mut bytes = Vec::with_capacity(rest.len() + 64);
        loop {
            let (plain, after) = rest.split_at(rest.len() - skip_plain_and_quotes(rest).len());
            extend_repeating::<0>(&mut bytes, plain, b'\\');
            let [b'\\', b'\\', after @ ..] = after else {
                let parse =
                    || serde_json::Deserializer::from_slice(self.0).deserialize_bytes(AsBytes);
                return if after.is_empty() { Some(bytes) } else { parse().ok() }.map(Cow::Owned);
            };
            bytes.push(b'\\');
            rest = after;
        }
    }

    pub fn text(self) -> Option<String> {
        String::from_utf8(self.string()?).ok()
    }

    /// It may be in quotes, or end in `.0`, after a pass through another tool.
    pub fn integer(self) -> Option<i64> {
        if (1..=18).contains(&self.0.len()) && self.0.iter().all(u8::is_ascii_digit) {
            return Some(self.0.iter().fold(0, |high, digit| 10 * high + i64::from(digit - b'0')));
        }
        let text = str::from_utf8(self.0).ok()?.trim_matches('"');
        text.strip_suffix(".0").unwrap_or(text).parse().ok()
    }

    /// A string's bytes, or any other value as JSON.
    pub fn content(self) -> Vec<u8> {
        self.string().unwrap_or_else(|| self.0.into())
    }

    pub fn base64(self) -> Option<Vec<u8>> {
        base64_simd::STANDARD.decode_to_vec(self.unquoted()?).ok()
    }

    pub fn unless_null(self) -> Option<Self> {
        (self.0 != b"null").then_some(self)
    }
}

impl<'a> Object<'a> {
    /// The whole object that `bytes` start with, and its length.
    pub fn at_start_of(bytes: &'a [u8]) -> Option<(Self, usize)> {
        let mut rest = bytes.strip_prefix(b"{")?.trim_ascii_start();
        let mut members = Vec::with_capacity(16);
        while !rest.starts_with(b"}") {
            let name = match take_plain_string(rest) {
                Some((name, [b':', after @ ..])) => {
                    rest = after.trim_ascii_start();
                    name.into()
                }
                _ => take_part(&mut rest)?.unquoted()?,
            };
            members.push((name, take_part(&mut rest)?));
        }
        Some((Self(members), bytes.len() - rest.len() + 1))
    }

    #[inline(always)]
    pub fn position(&self, name: &str) -> Option<usize> {
        self.0.iter().position(|(own, _)| **own == *name.as_bytes())
    }

    pub fn has(&self, names: &[&str]) -> bool {
        names.iter().all(|name| self.position(name).is_some())
    }

    pub fn has_only(&self, names: &[&str]) -> bool {
        self.0.iter().all(|(own, _)| names.iter().any(|name| **own == *name.as_bytes()))
    }

    /// The value of a member; `None` if it is missing or null.
    #[inline(always)]
    pub fn get(&self, name: &str) -> Option<Raw<'a>> {
        self.0[self.position(name)?].1.unless_null()
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.get(name)?.text()
    }

    pub fn integer(&self, name: &str) -> Option<i64> {
        self.get(name)?.integer()
    }
}

struct AsBytes;

impl serde::de::Visitor<'_> for AsBytes {
    type Value = Vec<u8>;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Vec<u8>, E> {
        Ok(bytes.into())
    }
}
