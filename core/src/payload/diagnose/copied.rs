//! The readings of a payload that was handled as a line of text.

use super::{Case, Reading};
use crate::finding::Code;
use crate::scan::without_added_returns;

impl Case<'_> {
    /// The reading of a framed payload that decodes once added line breaks are removed.
    pub(super) fn copied(&self) -> Option<Reading> {
        let sound = |bytes: &[u8]| {
            self.inner(bytes).filter(|inner| inner.is_sound && inner.content.is_some())
        };
        let line = self.bytes.strip_suffix(b"\n");
        let mut lines = line.into_iter().chain(line.and_then(|line| line.strip_suffix(b"\r")));
        let with_break = lines.find_map(|line| {
            let reading = sound(line)?
                .wrapped(Code::TrailingNewline, "A line break has been added after it.");
            Some(reading.at(line.len()..self.bytes.len()))
        });
        with_break.or_else(|| {
            let original = without_added_returns(self.bytes)?;
            let reading = sound(&original).or_else(|| sound(original.strip_suffix(b"\n")?))?;
            Some(reading.wrapped(
                Code::AddedCarriageReturns,
                "A carriage return has been put before each byte 0a.",
            ))
        })
    }
}
