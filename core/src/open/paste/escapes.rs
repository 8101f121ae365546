//! Strings with escapes: Python's and Rust's `b'..'`, the strings of JSON, Go, C and Java, and such
//! text without its quotes.

use std::ops::Range;

use super::{Candidate, Candidates, Evidence, noise};
use crate::log::Form;
use crate::open::literal::{Unit, next_unit, quoted};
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
        // After a quote of its own kind, the letter is a whole string, such as a name in JSON.
        b"b" | b"B" => {
            let marks = [b'\\', b'.', text.as_bytes()[quote]];
            of_bytes && before[..quote - 1].last().is_none_or(|it| !marks.contains(it))
        }
        b"" => !of_bytes && !before.ends_with(b"\\"),
        b"u" | b"E" | b"e" => !of_bytes,
        _ => false,
    };
    is_opening.then_some(quote - letters)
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
