//! The lines of a text file, as Java's `BufferedReader` cuts them.

use std::ops::Range;

use super::FileError;
use crate::text::preview;

#[derive(Clone, Debug)]
pub(crate) struct Line<'a> {
    /// Counted from 1.
    pub number: usize,
    /// Without the line break.
    pub span: Range<usize>,
    pub bytes: &'a [u8],
}

pub(crate) fn lines(file: &[u8]) -> impl Iterator<Item = Line<'_>> {
    let mut start = 0;
    (1..).map_while(move |number| {
        let rest = file.get(start..).filter(|rest| !rest.is_empty())?;
        let length = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        let line = Line { number, span: start..start + length, bytes: &rest[..length] };
        start += length + if rest[length..].starts_with(b"\r\n") { 2 } else { 1 };
        Some(line)
    })
}

impl<'a> Line<'a> {
    pub fn text(&self) -> Option<&'a str> {
        str::from_utf8(self.bytes).ok()
    }

    /// Exactly `N` words. Like Kafka, this allows white space after them and none before.
    pub(super) fn words<const N: usize>(&self) -> Option<[&'a str; N]> {
        let text = self.text().filter(|text| text.trim_ascii_start().len() == text.len())?;
        text.split_ascii_whitespace().collect::<Vec<_>>().try_into().ok()
    }

    pub(super) fn error(&self, problem: String) -> FileError {
        FileError::at(self.span.clone(), format!("line {} {problem}", self.number))
    }

    pub(super) fn is_not(&self, expected: &str) -> FileError {
        let found = match self.bytes {
            [] => "is empty".into(),
            zeros if zeros.iter().all(|&byte| byte == 0) => "is nothing but zero bytes".into(),
            bytes => format!("reads `{}`", preview(bytes, 60)),
        };
        self.error(format!("{found}, and should be {expected}"))
    }
}
