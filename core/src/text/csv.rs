//! Writes the cells of CSV straight into a buffer.

use std::fmt::Display;
use std::io::Write;

use super::escape::{escape, is_active};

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

    /// Null is an empty cell, and empty text a pair of quotes.
    pub fn optional_text(&mut self, text: Option<&str>) -> &mut Self {
        match text {
            Some(text) => self.text(text),
            None => self.number(None::<u8>),
        }
    }

    /// Puts an apostrophe before what a spreadsheet would take for a formula.
    pub fn text(&mut self, text: &str) -> &mut Self {
        // Some spreadsheets trim a cell before they look at it.
        let trimmed = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        let is_formula = trimmed.starts_with(FORMULA_STARTS) || text.starts_with(['\t', '\r']);
        let is_plain = |byte: u8| (0x20..0x7f).contains(&byte) && !b"\",;".contains(&byte);
        if !is_formula && !text.is_empty() && text.bytes().all(is_plain) {
            self.0.extend_from_slice(text.as_bytes());
            self.0.push(b',');
            return self;
        }
        self.0.extend_from_slice(if is_formula { b"\"'" } else { b"\"" });
        let is_special = |c: char| c == '"' || is_active(c) && !matches!(c, '\n' | '\r' | '\t');
        let mut written = 0;
        for (at, special) in text.match_indices(is_special) {
            self.0.extend_from_slice(&text.as_bytes()[written..at]);
            let shown = if special == "\"" { "\"\"".into() } else { escape(special) };
            self.0.extend_from_slice(shown.as_bytes());
            written = at + special.len();
        }
        self.0.extend_from_slice(&text.as_bytes()[written..]);
        self.0.extend_from_slice(b"\",");
        self
    }

    /// A JSON value: a string without its quotes, null as an empty cell, the rest as it is.
    pub fn json(&mut self, json: &[u8]) -> &mut Self {
        let json = String::from_utf8_lossy(json);
        let is_numeric = |text: &str| {
            let digits = text.strip_prefix('-').unwrap_or(text).replacen('.', "", 1);
            !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
        };
        match json.as_bytes() {
            b"null" => self.optional_text(None),
            [b'-' | b'0'..=b'9', ..] => self.number(Some(json.trim_end())),
            [b'"', ..] => match serde_json::from_str::<String>(&json) {
                // JSON has decimals and Protobuf's long integers as strings.
                Ok(text) if text.starts_with('-') && is_numeric(&text) => self.number(Some(text)),
                Ok(text) => self.text(&text),
                Err(_) => self.text(&json),
            },
            _ => self.text(&json),
        }
    }

    pub fn end_line(&mut self) {
        self.0.pop();
        self.0.extend_from_slice(b"\r\n");
    }
}
