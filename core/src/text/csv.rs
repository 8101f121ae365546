//! Writes the cells of CSV straight into a buffer.

use std::fmt::Display;
use std::io::Write;

use super::escape::{escape, for_each_active};
use super::json_walk::{Token, Walk};
use super::marks::{Block, extend_repeating, is_printable, skip_unmarked};

/// What starts a formula, with the full-width forms that East Asian spreadsheets accept too.
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// Appends cells to a buffer, each with a comma that [`Csv::end_line`] takes back.
pub(crate) struct Csv<'a>(pub &'a mut Vec<u8>);

impl Csv<'_> {
    /// Only for what we format ourselves: a number, a time or an id.
    pub fn number(&mut self, number: Option<impl Display>) -> &mut Self {
        if let Some(number) = number {
            let _ = write!(self.0, "{number}");
        }
        self.0.push(b',');
        self
    }

    /// The same for an integer, in a fraction of the time.
    pub fn integer(&mut self, number: Option<impl itoa::Integer>) -> &mut Self {
        let mut digits = itoa::Buffer::new();
        self.word(number.map(|number| digits.format(number)))
    }

    /// The same for a word of our own, such as the name of a format.
    #[inline]
    pub fn word(&mut self, word: Option<&str>) -> &mut Self {
        self.0.extend_from_slice(word.unwrap_or_default().as_bytes());
        self.0.push(b',');
        self
    }

    /// Null is an empty cell, and empty text a pair of quotes.
    pub fn optional_text(&mut self, text: Option<&str>) -> &mut Self {
        match text {
            Some(text) => self.text(text),
            None => self.word(None),
        }
    }

    /// Puts an apostrophe before what a spreadsheet would take for a formula.
    pub fn text(&mut self, text: &str) -> &mut Self {
        // Some spreadsheets trim a cell before they look at it.
        let trimmed = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        let is_formula = trimmed.starts_with(FORMULA_STARTS) || text.starts_with(['\t', '\r']);
        let is_printable = is_printable(text.as_bytes());
        let separators = |it: Block| it.equal_to(b'"') | it.equal_to(b',') | it.equal_to(b';');
        let has_separator = || !skip_unmarked(text.as_bytes(), separators).is_empty();
        if is_printable && !is_formula && !text.is_empty() && !has_separator() {
            return self.word(Some(text));
        }
        self.0.extend_from_slice(if is_formula { b"\"'" } else { b"\"" });
        let mut written = 0;
        if !is_printable {
            for_each_active(text, |at, active| {
                if !matches!(active, '\n' | '\r' | '\t') {
                    self.double_quotes(&text[written..at]);
                    written = at + active.len_utf8();
                    self.0.extend_from_slice(escape(&text[at..written]).as_bytes());
                }
            });
        }
        self.double_quotes(&text[written..]);
        self.0.extend_from_slice(b"\",");
        self
    }

    fn double_quotes(&mut self, text: &str) {
        extend_repeating::<2>(self.0, text.as_bytes(), b'"');
    }

    /// A JSON value: a string without its quotes, null as an empty cell, the rest as it is.
    pub fn json(&mut self, json: &[u8]) -> &mut Self {
        // The lossy reading takes several times as long, also where nothing is lost.
        let checked = simdutf8::basic::from_utf8(json);
        let json = &*checked.map_or_else(|_| String::from_utf8_lossy(json), Into::into);
        let is_numeric = |text: &str| {
            let digits = text.strip_prefix('-').unwrap_or(text).replacen('.', "", 1);
            !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
        };
        match json.as_bytes() {
            b"null" => self.word(None),
            [b'-' | b'0'..=b'9', ..] => self.word(Some(json.trim_end())),
            [b'"', ..] if let Some(Token::Text(text)) = Walk::new(json).token() => {
                // JSON has decimals and Protobuf's long integers as strings.
                match text.starts_with('-') && is_numeric(&text) {
                    true => self.word(Some(&text)),
                    false => self.text(&text),
                }
            }
            _ => self.text(json),
        }
    }

    pub fn end_line(&mut self) {
        self.0.pop();
        self.0.extend_from_slice(b"\r\n");
    }
}
