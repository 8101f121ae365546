//! Strings with escapes: Python's and Rust's `b'..'`, the strings of JSON, Go, C and Java, and such
//! text without its quotes.

use std::ops::Range;

use super::{Candidate, Candidates, Evidence, noise};
use crate::log::Form;
use crate::text::as_text;

pub(super) fn find(text: &str, found: &mut Candidates) {
    // Literals of bytes are looked for on their own, since they may stand inside a quoted message.
    let mut taken = literals(text, true, &[], found);
    taken.extend(literals(text, false, &taken, found));
    taken.sort_by_key(|span| span.start);
    let mut start = 0;
    for line in text.split('\n') {
        let span = start..start + line.len();
        start = span.end + 1;
        let is_taken =
            line.find('\\').is_none_or(|at| overlaps(&taken, span.start + at..span.start + at + 1));
        if !is_taken {
            unquoted(text, span, found);
        }
    }
}

/// The bytes of the Python literal that `text` starts with, and what follows it.
pub(in crate::open) fn literal(text: &str) -> Option<(Vec<u8>, &str)> {
    let quote = usize::from(text.starts_with('b'));
    text[quote..].starts_with(['"', '\'']).then_some(())?;
    let (content, end, true) = quoted(text, quote, false) else { return None };
    let (mut bytes, mut rest) = (Vec::new(), &*content);
    while !rest.is_empty() {
        let (unit, after) = next_unit(rest)?;
        match unit {
            Unit::Byte(byte) if quote == 1 => bytes.push(byte),
            Unit::Byte(code) => bytes.extend(char::from(code).to_string().bytes()),
            Unit::Char(c) => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
        }
        rest = after;
    }
    Some((bytes, &text[end..]))
}

/// The byte of the character literal that `text` starts with, as in Go, C and Java, and its length.
pub(super) fn character(text: &str) -> Option<(u8, usize)> {
    let (unit, after) = next_unit(text.strip_prefix('\'')?)?;
    let byte = match unit {
        Unit::Byte(byte) => byte,
        Unit::Char(c) => c.try_into().ok()?,
    };
    Some((byte, text.len() - after.strip_prefix('\'')?.len()))
}

/// `spans` are in order.
fn overlaps(spans: &[Range<usize>], span: Range<usize>) -> bool {
    let later = spans.partition_point(|other| other.start < span.end);
    later > 0 && spans[later - 1].end > span.start
}

/// Offers the quoted strings of one kind, and returns the spans of those with something to decode.
fn literals(
    text: &str,
    of_bytes: bool,
    taken: &[Range<usize>],
    found: &mut Candidates,
) -> Vec<Range<usize>> {
    let (mut spans, mut at) = (Vec::new(), 0);
    while let Some(quote) = text[at..].find(['"', '\'']).map(|found| at + found) {
        at = quote + 1;
        let Some(start) = opening(text, quote, of_bytes).filter(|_| !overlaps(taken, quote..at))
        else {
            continue;
        };
        let (mut content, mut end, mut is_closed) = quoted(text, quote, of_bytes);
        while let Some(next) = continuation(text, end, of_bytes).filter(|_| is_closed) {
            let more = quoted(text, next, of_bytes);
            content += &more.0;
            (end, is_closed) = (more.1, more.2);
        }
        at = end;
        let Some(mut candidate) = candidate(start..end, &content, of_bytes, !is_closed) else {
            continue;
        };
        // A string that only quotes a bytes literal is not a payload itself.
        if overlaps(taken, start..end) && as_text(&candidate.readings[0].1).is_none() {
            continue;
        }
        let is_empty = content.is_empty();
        if !is_closed && !is_empty {
            let why = content.ends_with("...").then_some("The print ends in \"...\".");
            candidate.cut = Some(why.unwrap_or("The string is never closed.").into());
        } else if text[end..].starts_with("...") || text[end..].starts_with('…') {
            candidate.cut = noise::ellipsis(text, end);
        }
        spans.push(start..end);
        found.offer(candidate);
    }
    spans
}

/// Where the literal starts whose quote is at `quote`; `None` for an apostrophe.
fn opening(text: &str, quote: usize, of_bytes: bool) -> Option<usize> {
    let before = &text.as_bytes()[..quote];
    let letters =
        before.iter().rev().take(2).take_while(|byte| byte.is_ascii_alphanumeric()).count();
    let is_opening = match &before[quote - letters..] {
        b"b" | b"B" => of_bytes && !matches!(before[..quote - 1], [.., b'\\' | b'.']),
        b"" => !of_bytes && !before.ends_with(b"\\"),
        b"u" | b"E" | b"e" => !of_bytes,
        _ => false,
    };
    is_opening.then_some(quote - letters)
}

/// What stands between the quotes, where they end, and whether the second is there.
fn quoted(text: &str, quote: usize, may_wrap: bool) -> (String, usize, bool) {
    let (bytes, mut at) = (text.as_bytes(), quote + 1);
    while let Some(&byte) = bytes.get(at) {
        if byte == bytes[quote] {
            return (text[quote + 1..at].replace('\n', ""), at + 1, true);
        }
        if byte == b'\n' && (!may_wrap || text[at + 1..].starts_with("```")) {
            break;
        }
        at += if byte == b'\\' { 2 } else { 1 };
    }
    let end = at.min(text.len());
    (text[quote + 1..end].replace('\n', ""), end, false)
}

/// The opening quote of a literal on the next line that continues the one ending at `end`.
fn continuation(text: &str, end: usize, of_bytes: bool) -> Option<usize> {
    let rest = text[end..].trim_start_matches([' ', '\t', '\n', '+', '\\']);
    let start = text.len() - rest.len();
    let is_indented = text[end..start].contains('\n')
        && (!text[..start].ends_with('\n') || text[end..start].contains('+'));
    let rest = if of_bytes { rest.strip_prefix('b')? } else { rest };
    (is_indented && rest.starts_with(['"', '\''])).then_some(text.len() - rest.len())
}

/// A line with escapes and no quotes. Its bytes start after a label, or with the first escape.
fn unquoted(text: &str, line: Range<usize>, found: &mut Candidates) {
    let content = &text[line.clone()];
    let first = content.find('\\').unwrap_or(0);
    let labelled = [": ", "=", "] ", " - ", "`"]
        .map(|mark| content[..first].rfind(mark).map_or(0, |at| at + mark.len()));
    let after_label = labelled.into_iter().max().unwrap_or(0);
    let after_label = first - content[after_label..first].trim_start().len();
    for (start, least) in [(after_label, Evidence::None), (first, Evidence::Likely)] {
        let bare = content[start..].trim_end_matches(if content[..start].contains('`') {
            "`"
        } else {
            "\n"
        });
        let is_cut = bare.ends_with("...") || bare.ends_with('…');
        let candidate = candidate(line.start + start..line.end, bare, false, is_cut);
        // One escape is PostgreSQL's hex, or a path on Windows.
        let is_code = |after: &&str| after.starts_with(['x', 'u', '0', '1', '2', '3']);
        let escapes = bare.split('\\').skip(1).filter(is_code).count();
        if let Some(mut candidate) = candidate.filter(|_| escapes > 1) {
            candidate.needs = candidate.needs.max(least);
            candidate.cut = is_cut.then(|| "The print ends in \"...\".".into());
            found.offer(candidate);
        }
    }
}

fn candidate(span: Range<usize>, content: &str, of_bytes: bool, is_cut: bool) -> Option<Candidate> {
    if !of_bytes && !content.contains('\\') {
        return None;
    }
    let content = if is_cut { content.trim_end_matches(['.', '…']) } else { content };
    let (mut as_utf8, mut as_latin1) = (Vec::new(), Some(Vec::new()));
    let (mut has_byte_escapes, mut has_raw_bytes, mut rest) = (false, false, content);
    while !rest.is_empty() {
        let Some((unit, after)) = next_unit(rest) else {
            // The last escape of a print that was cut may lack digits.
            (is_cut && rest.len() < 6).then_some(())?;
            break;
        };
        let latin1 = match unit {
            Unit::Byte(byte) => {
                // Python's `str` escapes only what Latin-1 cannot print.
                has_raw_bytes |= byte > 0xa0 && byte != 0xad;
                has_byte_escapes = true;
                as_utf8.push(byte);
                Some(byte)
            }
            Unit::Char(c) => {
                as_utf8.extend(c.encode_utf8(&mut [0; 4]).bytes());
                u8::try_from(c).ok()
            }
        };
        as_latin1 = as_latin1.zip(latin1).map(|(mut bytes, byte)| {
            bytes.push(byte);
            bytes
        });
        rest = after;
    }
    let is_binary = as_text(&as_utf8).is_none();
    let needs =
        if of_bytes || has_byte_escapes || is_binary { Evidence::None } else { Evidence::Likely };
    // A string that holds binary data has one character for each byte, as in Latin-1.
    let is_latin1 = is_binary && !of_bytes && !has_raw_bytes && !has_only_letters(&as_utf8);
    let mut readings: Vec<_> = [Some(as_utf8), as_latin1]
        .into_iter()
        .flatten()
        .map(|bytes| (Form::Escaped, bytes))
        .collect();
    readings.dedup();
    if is_latin1 {
        readings.reverse();
    }
    Some(Candidate { span, readings, has_default: true, needs, cut: None })
}

/// Whether all that is beyond ASCII is a letter inside a word, as in `café`.
fn has_only_letters(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let mut pairs = text.chars().zip(text.chars().skip(1));
    pairs.all(|(before, c)| {
        c.is_ascii() || c >= 'À' && c.is_alphabetic() && before.is_ascii_alphabetic()
    })
}

enum Unit {
    Byte(u8),
    Char(char),
}

fn next_unit(text: &str) -> Option<(Unit, &str)> {
    let mut chars = text.chars();
    let first = chars.next()?;
    if first != '\\' {
        return Some((Unit::Char(first), chars.as_str()));
    }
    let (letter, rest) = (chars.next()?, chars.as_str());
    let code = |(value, rest)| Some((Unit::Char(char::from_u32(value)?), rest));
    match letter {
        'x' => hex(rest, 2).map(|(value, rest)| (Unit::Byte(value as u8), rest)),
        '0'..='7' => {
            let digits =
                text[1..].bytes().take(3).take_while(|byte| (b'0'..=b'7').contains(byte)).count();
            // Rust writes `\0` before any character, and C pads octal to three digits before a digit.
            let digits = if letter == '0' && digits == 2 { 1 } else { digits };
            Some((Unit::Byte(u8::from_str_radix(&text[1..=digits], 8).ok()?), &text[1 + digits..]))
        }
        'u' if rest.starts_with('{') => {
            let (value, rest) =
                hex(&rest[1..], rest.bytes().take(8).position(|byte| byte == b'}')? - 1)?;
            code((value, &rest[1..]))
        }
        'u' => match hex(rest, 4)? {
            (high @ 0xd800..0xdc00, rest) => {
                let (low, rest) = hex(rest.strip_prefix("\\u")?, 4)?;
                code((0x10000 + ((high - 0xd800) << 10) + low.checked_sub(0xdc00)?, rest))
            }
            // Python's stand-in for a byte that is not UTF-8.
            (escaped @ 0xdc80..0xdd00, rest) => Some((Unit::Byte(escaped as u8), rest)),
            other => code(other),
        },
        'U' => code(hex(rest, 8)?),
        '\\' | '\'' | '"' | '/' | '?' | '`' => Some((Unit::Char(letter), rest)),
        _ => Some((Unit::Char(control(letter)?.into()), rest)),
    }
}

fn hex(text: &str, length: usize) -> Option<(u32, &str)> {
    let (digits, rest) = text.split_at_checked(length)?;
    Some((u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))?, rest))
}

/// The byte that a letter after a backslash stands for.
pub(super) fn control(letter: char) -> Option<u8> {
    "abtnvfr".find(letter).map(|index| 7 + index as u8).or((letter == 'e').then_some(0x1b))
}
