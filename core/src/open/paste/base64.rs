//! base64: standard or URL-safe, padded or not, percent-encoded or not, on one line or wrapped.

use std::ops::Range;

use super::{Candidate, Candidates, Evidence, noise};
use crate::log::Form;

/// Shorter words are base64 only if the user says so.
const LEAST_LENGTH: usize = 8;
/// A word this long at the end of a line may go on in the next.
const LEAST_WIDTH: usize = 16;
const USUAL_WIDTHS: [usize; 5] = [60, 64, 72, 76, 80];

pub(super) fn find(text: &str, is_wanted: bool, found: &mut Candidates) {
    let mut offer = |lines: &[Range<usize>], least: Evidence| {
        let length: usize = lines.iter().map(Range::len).sum();
        if length >= if is_wanted { 2 } else { LEAST_LENGTH } {
            candidate(text, lines, least).into_iter().for_each(|it| found.offer(it));
        }
    };
    let (mut lines, mut words) = (Vec::new(), words(text).peekable());
    while let Some(word) = words.next() {
        lines.push(word);
        if words.peek().is_some_and(|next| continues(text, &lines, next)) {
            continue;
        }
        let start = |line: &Range<usize>| text[line.clone()].get(..6);
        let are_rows = lines.len() > 1 && lines.iter().all(|line| start(line) == start(&lines[0]));
        offer(&lines, if are_rows { Evidence::Certain } else { Evidence::None });
        if are_rows {
            // The cells of a query, each with the same frame.
            lines.chunks(1).take(2).for_each(|row| offer(row, Evidence::Likely));
        } else if lines.len() > 1 && lines[0].len() != lines[1].len() {
            // The first line may be a title.
            offer(&lines[1..], Evidence::Likely);
        }
        lines.clear();
    }
}

fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_digit = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/-_".contains(byte);
    let (bytes, mut at) = (text.as_bytes(), 0);
    let width = |at: usize, fits: fn(&u8) -> bool| match bytes.get(at..)? {
        [byte, ..] if fits(byte) => Some(1),
        rest => from_url(rest).filter(fits).map(|_| 3),
    };
    std::iter::from_fn(move || {
        while width(at, is_digit).is_none() {
            at += from_url(bytes.get(at..).filter(|rest| !rest.is_empty())?).map_or(1, |_| 3);
        }
        let start = at;
        while let Some(width) = width(at, is_digit) {
            at += width;
        }
        let is_padding = |byte: &u8| *byte == b'=';
        let first = width(at, is_padding).unwrap_or(0);
        let padding = first + width(at + first, is_padding).unwrap_or(0);
        // In `value=AAAA` it is no padding.
        if !bytes.get(at + padding).is_some_and(is_digit) {
            at += padding;
        }
        Some(start..at)
    })
}

/// The sign of base64 that `bytes` start with, as a URL writes it.
fn from_url(bytes: &[u8]) -> Option<u8> {
    match bytes {
        [b'%', b'2', b'B' | b'b', ..] => Some(b'+'),
        [b'%', b'2', b'F' | b'f', ..] => Some(b'/'),
        [b'%', b'3', b'D' | b'd', ..] => Some(b'='),
        _ => None,
    }
}

fn continues(text: &str, lines: &[Range<usize>], next: &Range<usize>) -> bool {
    let Some(last) = lines.last() else { return false };
    let (gap, word, next_word) =
        (&text[last.end..next.start], &text[last.clone()], &text[next.clone()]);
    let is_prose = |word: &str| {
        word.len() > 2 && word[1..].bytes().all(|byte| byte.is_ascii_lowercase())
            || !word.contains(char::is_alphanumeric) && word.len() > 2
    };
    let is_usual = USUAL_WIDTHS.contains(&word.len());
    if word.ends_with('=') || !gap.trim().is_empty() || is_prose(word) {
        return false;
    }
    if !gap.contains('\n') {
        // A shell turns line breaks into spaces.
        return is_usual && gap == " " && !is_prose(next_word) && next.len() <= last.len();
    }
    let is_followed =
        noise::has_words_after(text, next.end) && noise::ellipsis(text, next.end).is_none();
    let is_short_last = lines.len() > 2 && last.len() < lines[lines.len() - 2].len();
    let is_wrapped = word.len() >= LEAST_WIDTH
        || word.len().is_multiple_of(4) && (next.len() == last.len() || lines.len() > 1)
        || lines.len() == 1
            && next.len() >= LEAST_WIDTH
            && noise::before(text, last.start).ends_with(['=', '"']);
    is_wrapped
        && !is_short_last
        && (!is_followed || next_word.ends_with('='))
        && (is_usual || !is_prose(next_word))
}

fn candidate(text: &str, lines: &[Range<usize>], least: Evidence) -> Option<Candidate> {
    let span = lines.first()?.start..lines.last()?.end;
    let mut joined = String::new();
    for mut rest in lines.iter().map(|line| &text[line.clone()]) {
        while let Some(at) = rest.find('%') {
            joined.push_str(&rest[..at]);
            joined.push(from_url(&rest.as_bytes()[at..])?.into());
            rest = &rest[at + 3..];
        }
        joined.push_str(rest);
    }
    let digits = joined.trim_end_matches('=');
    let (bytes, is_complete) = decode(digits)?;
    let cut = noise::ellipsis(text, span.end).filter(|_| digits == joined);
    let cut = cut.or((!is_complete).then(|| "The base64 ends inside a byte.".into()));
    let capitals = digits.bytes().filter(u8::is_ascii_uppercase).count();
    // Words and names have few capitals or nothing else; base64 has two in five.
    let is_mixed = 4 * capitals >= digits.len() && digits.contains(char::is_lowercase);
    let is_padded = digits != joined && joined.len().is_multiple_of(4);
    let is_hex = joined.bytes().all(|byte| byte.is_ascii_hexdigit());
    let needs = match noise::is_all(text, &span) {
        _ if is_hex || !is_complete => Evidence::Likely,
        true if is_padded || is_mixed && digits.len() >= 20 => Evidence::None,
        true if is_mixed => Evidence::Plausible,
        false if is_padded && digits.len() >= LEAST_WIDTH => Evidence::None,
        false if is_padded && noise::is_labelled(text, span.start) => Evidence::None,
        false if is_padded || is_mixed && digits.len() >= 12 => Evidence::Plausible,
        _ => Evidence::Likely,
    };
    Some(Candidate { cut, ..Candidate::new(span, Form::Base64, bytes, needs.max(least)) })
}

/// The bytes of unpadded base64, and whether it ends as an encoder would end it.
pub(super) fn decode(digits: &str) -> Option<(Vec<u8>, bool)> {
    if digits.contains(['+', '/']) && digits.contains(['-', '_']) {
        return None;
    }
    let standard = digits.replace('-', "+").replace('_', "/");
    if let Ok(bytes) = base64_simd::STANDARD_NO_PAD.decode_to_vec(&standard) {
        return Some((bytes, true));
    }
    let usable = standard.get(..standard.len() - usize::from(standard.len() % 4 == 1))?;
    Some((base64_simd::forgiving_decode_to_vec(usable.as_bytes()).ok()?, false))
}
