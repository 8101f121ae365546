//! Keeps data from acting on the terminal or page that shows it.

use std::borrow::Cow;
use std::fmt::Write;

use super::marks::{Block, for_each_marked};

/// Control characters, line separators, and the marks that reorder the text around them.
pub(super) fn is_active(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Visits each character that [`is_active`], with its place.
#[inline(always)]
pub(super) fn for_each_active(text: &str, mut visit: impl FnMut(usize, char)) {
    for_each_marked(text, Block::maybe_active, |at, marked| {
        if is_active(marked) {
            visit(at, marked);
        }
    });
}

/// The bytes as a string, if a person would call them text.
///
/// Small binary numbers are valid UTF-8 too, so control characters that text does not use rule it
/// out.
pub fn as_text(bytes: &[u8]) -> Option<&str> {
    let is_binary = |byte: u8| byte < 0x20 && !matches!(byte, b'\t' | b'\n' | b'\r' | 0x1b);
    // No early exit, so that it vectorises.
    let has_controls = bytes.iter().fold(false, |found, &byte| found | (byte < 0x20));
    if has_controls && bytes.iter().copied().any(is_binary) {
        return None;
    }
    simdutf8::basic::from_utf8(bytes).ok()
}

/// Replaces control characters with visible escapes such as `\n` and `\x1b`.
pub fn escape(text: &str) -> Cow<'_, str> {
    let (mut escaped, mut written) = (String::new(), 0);
    for_each_active(text, |at, active| {
        escaped.reserve(text.len() - written + 8);
        escaped.push_str(&text[written..at]);
        let _ = match active {
            '\n' | '\r' | '\t' => write!(escaped, "{}", active.escape_default()),
            '\0'..='\x7f' => write!(escaped, "\\x{:02x}", u32::from(active)),
            _ => write!(escaped, "{}", active.escape_unicode()),
        };
        written = at + active.len_utf8();
    });
    if written == 0 { Cow::Borrowed(text) } else { Cow::Owned(escaped + &text[written..]) }
}

/// One line for any bytes: escaped text, or hex after `0x`. It shows at most `max_bytes` of them,
/// and ends in `…` if there are more.
pub fn preview(bytes: &[u8], max_bytes: usize) -> Cow<'_, str> {
    let (mut shown, is_cut) = match as_text(bytes) {
        Some(text) => {
            (escape(&text[..text.floor_char_boundary(max_bytes)]), bytes.len() > max_bytes)
        }
        None => {
            (Cow::Owned(hex(&bytes[..bytes.len().min(max_bytes / 2)])), bytes.len() > max_bytes / 2)
        }
    };
    if is_cut {
        shown.to_mut().push('…');
    }
    shown
}

fn hex(bytes: &[u8]) -> String {
    let digit = |nibble: u8| char::from(b"0123456789abcdef"[usize::from(nibble)]);
    "0x".chars().chain(bytes.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_that_acts_on_a_terminal_survives() {
        assert_eq!(escape("a\x1b[2J\n\u{9b}\u{202e}日志"), r"a\x1b[2J\n\u{9b}\u{202e}日志");
    }

    #[test]
    fn no_active_character_is_passed_over() {
        for active in (char::MIN..=char::MAX).filter(|&it| is_active(it)) {
            for before in ["", "€", &"ж£".repeat(20)] {
                let mut found = Vec::new();
                for_each_active(&format!("{before}{active}z"), |at, it| found.push((at, it)));
                assert_eq!(found, [(before.len(), active)]);
            }
        }
    }

    #[test]
    fn small_numbers_are_not_text() {
        assert_eq!(preview(&5i32.to_be_bytes(), 80), "0x00000005");
    }

    #[test]
    fn previews_are_cut_between_characters() {
        assert_eq!(preview("日志编号".as_bytes(), 7), "日志…");
    }
}
