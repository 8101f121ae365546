//! Bytes as text: UTF-8, or UTF-16 where a byte order mark or the user says so.

use std::borrow::Cow;

/// Bytes are not valid in the encoding that they were read in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EncodingError {
    /// They are not UTF-8.
    #[error(
        "the text is not UTF-8 (byte 0x{byte:02x} on line {line}); convert it to UTF-8, as with `iconv -f WINDOWS-1252 -t UTF-8`"
    )]
    Utf8 {
        /// The first byte that is not valid.
        byte: u8,
        /// The line that it is on, from 1.
        line: usize,
    },
    /// They are not UTF-16.
    #[error(
        "the text is not valid UTF-16: it is cut short, or a part has another encoding; save it again as UTF-8"
    )]
    Utf16,
}

/// The text of a file: UTF-16 if it starts with that byte order mark, and otherwise UTF-8.
pub fn decode_text(bytes: &[u8]) -> Result<Cow<'_, str>, EncodingError> {
    if has_utf16_mark(bytes) {
        from_utf16(bytes).map(Cow::Owned)
    } else {
        from_utf8(bytes).map(Cow::Borrowed)
    }
}

pub(crate) fn from_utf8(bytes: &[u8]) -> Result<&str, EncodingError> {
    str::from_utf8(bytes).map_err(|error| {
        let (valid, rest) = bytes.split_at(error.valid_up_to());
        EncodingError::Utf8 { byte: rest[0], line: valid.split(|&byte| byte == b'\n').count() }
    })
}

/// Drops the byte order mark. Text without one is little-endian, as Windows writes it.
pub(crate) fn from_utf16(bytes: &[u8]) -> Result<String, EncodingError> {
    let text = String::from_utf16(&Vec::from_iter(utf16_units(bytes))).ok();
    text.filter(|_| bytes.len().is_multiple_of(2)).ok_or(EncodingError::Utf16)
}

pub(crate) fn has_utf16_mark(bytes: &[u8]) -> bool {
    matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
}

fn utf16_units(bytes: &[u8]) -> impl Iterator<Item = u16> {
    let from_pair =
        if bytes.starts_with(&[0xfe, 0xff]) { u16::from_be_bytes } else { u16::from_le_bytes };
    let pairs = bytes.as_chunks().0.iter().skip(has_utf16_mark(bytes).into());
    pairs.copied().map(from_pair)
}

/// Whether bytes have none of the control characters that set binary data apart from text.
pub(crate) fn is_textual(bytes: &[u8]) -> bool {
    !bytes
        .iter()
        .any(|&byte| byte < 0x20 && !matches!(byte, b'\t' | b'\n' | b'\r' | 0x0c | 0x1a | 0x1b))
}

/// Whether bytes that start with UTF-16's mark are text. Binary data may start so by chance.
pub(crate) fn is_textual_utf16(bytes: &[u8]) -> bool {
    let ascii =
        Vec::from_iter(utf16_units(bytes).filter(|&unit| unit < 0x80).map(|unit| unit as u8));
    2 * ascii.len() > utf16_units(bytes).count() && is_textual(&ascii)
}
