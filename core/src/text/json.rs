//! Writes JSON text straight into a buffer, for the lines that are written once per record.

use std::io::Write;

use super::escape::{for_each_active, is_active};
pub(crate) use super::json_check::is_document;
use super::marks::{Block, for_each_marked, skip_unmarked};
use crate::limits::MAX_JSON_DEPTH;

/// Whether the bytes are printable ASCII with nothing to escape.
#[inline(always)]
pub(crate) fn is_plain(bytes: &[u8]) -> bool {
    skip_unmarked(bytes, |it| it.unprintable() | it.equal_to(b'"') | it.equal_to(b'\\')).is_empty()
}

/// Appends JSON to a buffer. The caller writes the punctuation.
pub(crate) struct Json<'a>(pub &'a mut Vec<u8>);

impl Json<'_> {
    #[inline]
    pub fn raw(&mut self, json: &str) -> &mut Self {
        self.0.extend_from_slice(json.as_bytes());
        self
    }

    #[inline]
    pub fn integer(&mut self, value: impl itoa::Integer) -> &mut Self {
        self.raw(itoa::Buffer::new().format(value))
    }

    pub fn boolean(&mut self, value: bool) -> &mut Self {
        self.raw(if value { "true" } else { "false" })
    }

    /// Writes `null`, or lets `write` write the value.
    #[inline]
    pub fn nullable<T>(
        &mut self,
        value: Option<T>,
        write: impl FnOnce(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        match value {
            Some(value) => write(self, value),
            None => self.raw("null"),
        }
    }

    pub fn array<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) -> &mut Self {
        self.raw("[");
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.raw(",");
            }
            write(self, item);
        }
        self.raw("]")
    }

    pub fn base64(&mut self, bytes: &[u8]) -> &mut Self {
        self.raw("\"");
        base64_simd::STANDARD.encode_append(bytes, self.0);
        self.raw("\"")
    }

    /// Escapes more than JSON demands, so that a line is safe on a terminal and stays one line
    /// however it is split.
    pub fn string(&mut self, text: &str) -> &mut Self {
        self.raw("\"");
        if is_plain(text.as_bytes()) {
            return self.raw(text).raw("\"");
        }
        let (mut written, marks) = (0, |it: Block| it.maybe_active() | it.ends_of_plain_text());
        for_each_marked(text, marks, |at, marked| {
            if matches!(marked, '"' | '\\') || is_active(marked) {
                self.raw(&text[written..at]).escaped(marked);
                written = at + marked.len_utf8();
            }
        });
        self.raw(&text[written..]).raw("\"")
    }

    /// Like Java, puts U+FFFD for bytes that are not UTF-8.
    pub fn lossy_string(&mut self, bytes: &[u8]) -> &mut Self {
        if !is_plain(bytes) {
            return self.string(&String::from_utf8_lossy(bytes));
        }
        self.raw("\"").0.extend_from_slice(bytes);
        self.raw("\"")
    }

    /// Copies valid JSON onto one line. Numbers and the order of keys stay as they were written.
    pub fn document(&mut self, json: &str) -> &mut Self {
        let mut written = 0;
        for_each_active(json, |at, active| {
            self.raw(&json[written..at]);
            // Valid JSON has these only between tokens.
            if !matches!(active, '\n' | '\r' | '\t') {
                self.escaped(active);
            }
            written = at + active.len_utf8();
        });
        self.raw(&json[written..])
    }

    #[inline(always)]
    fn escaped(&mut self, special: char) {
        match special {
            '"' | '\\' => self.0.extend([b'\\', special as u8]),
            '\n' => self.0.extend(b"\\n"),
            _ => _ = write!(self.0, "\\u{:04x}", u32::from(special)),
        }
    }
}

/// A report as one line of JSON that is safe on a terminal, with its line break.
pub fn json_line(value: &impl serde::Serialize) -> String {
    let mut line = Vec::new();
    Json(&mut line)
        .document(&serde_json::to_string(value).expect("reports have only text as keys"))
        .raw("\n");
    String::from_utf8_lossy(&line).into()
}

pub(crate) fn is_too_deep(json: &str) -> bool {
    // Counted in bytes, so that a vector holds sixteen counters and not two.
    let openings_in = |part: &[u8]| part.iter().map(|it| u8::from(it | 0x20 == b'{')).sum::<u8>();
    let parts = json.as_bytes().chunks(u8::MAX.into());
    if parts.map(|part| usize::from(openings_in(part))).sum::<usize>() <= MAX_JSON_DEPTH {
        return false;
    }
    let (mut depth, mut in_string) = (0, false);
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => drop(bytes.next()),
            b'{' | b'[' if !in_string => depth += 1,
            b'}' | b']' if !in_string => depth -= 1,
            _ => {}
        }
        if depth > MAX_JSON_DEPTH {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_byte_at_any_place_decides_whether_text_is_plain() {
        for (length, at) in (1..20).flat_map(|length| (0..length).map(move |at| (length, at))) {
            for byte in 0..=u8::MAX {
                let mut bytes = vec![b'a'; length];
                bytes[at] = byte;
                let expected = (0x20..0x7f).contains(&byte) && !b"\"\\".contains(&byte);
                assert_eq!(is_plain(&bytes), expected, "{bytes:?}");
            }
        }
    }

    #[test]
    fn strings_read_back_and_hold_no_active_character() {
        let text = "q\"\\\n\0\x7f\u{85}\u{a9}\u{2028}\u{2014}日";
        let mut line = Vec::new();
        Json(&mut line).string(text);
        assert_eq!(serde_json::from_slice::<String>(&line).unwrap(), text);
        assert!(!String::from_utf8(line).unwrap().contains(is_active));
    }

    #[test]
    fn any_byte_reads_back_from_a_lossy_string() {
        for bytes in (0..=u8::MAX).map(|byte| [b'a', byte]) {
            let mut line = Vec::new();
            Json(&mut line).lossy_string(&bytes);
            let text: String = serde_json::from_slice(&line).unwrap();
            assert_eq!(text, String::from_utf8_lossy(&bytes));
        }
    }

    #[test]
    fn documents_keep_their_numbers_and_lose_their_line_breaks() {
        let mut line = Vec::new();
        Json(&mut line).document("{\n\t\"a\":1.10,\r\n\"b\":\"\u{85}\"}\n");
        assert_eq!(line, br#"{"a":1.10,"b":"\u0085"}"#);
    }
}
