//! Takes JSON apart without decoding it, because kcat's strings hold bytes that are not UTF-8.

use std::borrow::Cow;
use std::ops::Range;

use serde::Deserializer;

use crate::text::json_check::skip_string;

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

impl<'a> Raw<'a> {
    /// The values between two brackets, whether a comma or a colon follows them.
    fn parts(self, opening: &[u8]) -> Option<Vec<Raw<'a>>> {
        let (mut rest, mut parts) =
            (self.0.strip_prefix(opening)?.trim_ascii_start(), Vec::with_capacity(32));
        while rest.len() > 1 {
            let (part, after) = rest.split_at(value_end(rest).ok().filter(|&end| end > 0)?);
            parts.push(Raw(part.trim_ascii_end()));
            rest = match after.trim_ascii_start() {
                [b',' | b':', rest @ ..] => rest.trim_ascii_start(),
                end @ [_] => end,
                _ => return None,
            };
        }
        Some(parts)
    }

    pub fn items(self) -> Option<Vec<Raw<'a>>> {
        self.parts(b"[")
    }

    pub fn object(self) -> Option<Object<'a>> {
        let parts = self.parts(b"{").filter(|parts| parts.len().is_multiple_of(2))?;
        let members =
            parts.as_chunks().0.iter().map(|[name, value]| Some((name.unquoted()?, *value)));
        members.collect::<Option<_>>().map(Object)
    }

    pub fn string(self) -> Option<Vec<u8>> {
        self.unquoted().map(Cow::into_owned)
    }

    #[inline]
    fn unquoted(self) -> Option<Cow<'a, [u8]>> {
        let inside = self.0.strip_prefix(b"\"")?.strip_suffix(b"\"")?;
        if !inside.contains(&b'\\') {
            return Some(inside.into());
        }
        serde_json::Deserializer::from_slice(self.0).deserialize_bytes(AsBytes).ok().map(Cow::Owned)
    }

    pub fn text(self) -> Option<String> {
        String::from_utf8(self.string()?).ok()
    }

    /// It may be in quotes, or end in `.0`, after a pass through another tool.
    pub fn integer(self) -> Option<i64> {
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
