//! What people and their tools put around pasted bytes.

use std::borrow::Cow;
use std::ops::Range;

use super::Evidence;
use crate::text::json::is_document;

/// How far before and after a span its surroundings are looked at.
const NEARBY: usize = 120;
const LABELS: [&str; 7] = ["value", "key", "payload", "bytes", "data", "hex", "buffer"];
/// Names that JSON loggers give to their own fields.
const OF_LOGGERS: [&str; 7] =
    ["level", "log.level", "levelname", "severity", "@timestamp", "logger", "msg"];
const QUOTES: [char; 3] = ['"', '\'', '`'];

/// Evens out line ends and curly quotes, and drops colours and invisible marks.
pub(super) fn clean(text: &str) -> String {
    let has_straight_quotes = text.contains(['"', '\'']);
    let (mut cleaned, mut chars) = (String::with_capacity(text.len()), text.chars().peekable());
    while let Some(c) = chars.next() {
        match c {
            '\r' if matches!(chars.peek(), Some('\n' | '\r')) => {}
            '\r' | '\u{c}' => cleaned.push('\n'),
            '\u{feff}' | '\u{200b}' | '\u{1a}' => {}
            '\u{1b}' => drop(chars.find(char::is_ascii_alphabetic)),
            '‘' | '’' if !has_straight_quotes => cleaned.push('\''),
            '“' | '”' if !has_straight_quotes => cleaned.push('"'),
            _ => cleaned.push(c),
        }
    }
    cleaned
}

/// Blanks what a logger or a mail program put before every line. Positions stay as they are.
pub(super) fn without_line_prefixes(text: &str) -> Option<String> {
    let lines = || text.lines().filter(|line| !line.trim().is_empty());
    let mut middle = lines().skip(lines().count().checked_sub(2)?.div_ceil(2));
    let (sample, next) = (middle.next()?, middle.next()?);
    let is_alike = |(a, b): (u8, u8)| a == b || a.is_ascii_digit() && b.is_ascii_digit();
    let shared = sample.bytes().zip(next.bytes()).take_while(|&pair| is_alike(pair)).count();
    let mut prefix = &sample[..sample[..sample.floor_char_boundary(shared)].rfind([' ', '\t'])?];
    // The first bytes of two lines may be alike too.
    while let Some(word) = prefix.split_whitespace().next_back().filter(|word| is_number(word)) {
        prefix = prefix.trim_end().strip_suffix(word)?;
    }
    let prefix = Some(prefix.trim_end()).filter(|prefix| !prefix.is_empty())?;
    let blank = |line: &str| match line.get(prefix.len()..) {
        Some(rest) if prefix.bytes().zip(line.bytes()).all(is_alike) => {
            " ".repeat(prefix.len()) + rest
        }
        _ => line.into(),
    };
    Some(text.split_inclusive('\n').map(blank).collect())
}

/// Restores the line breaks of a dump inside a JSON string. Positions stay as they are.
pub(super) fn with_rows_apart(text: &str) -> Cow<'_, str> {
    match ["\\n0000", "\\n|0000"].iter().any(|row| text.contains(row)) {
        true => text.replace("\\n", " \n").into(),
        false => text.into(),
    }
}

fn is_number(word: &str) -> bool {
    let digits = word.trim_matches(|c: char| c.is_ascii_punctuation());
    let digits = digits.strip_prefix("0x").unwrap_or(digits);
    word == "(byte)" || !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A JSON document is a payload itself, unless it is a list of bytes or a line of a JSON logger.
pub(super) fn least_evidence(text: &str) -> Evidence {
    let start: String = text.chars().filter(|c| !c.is_whitespace()).take(24).collect();
    let is_bytes = start.starts_with("{\"type\":\"Buffer\"")
        || start.starts_with("{\"data\":[") && text.contains("\"Buffer\"")
        || start.starts_with('[') && !text.contains(['"', '{']) && text.matches('[').count() == 1;
    let has = |name: &&str| text.contains(&format!("\"{name}\""));
    match () {
        () if is_bytes || !is_document(text) => Evidence::None,
        () if OF_LOGGERS.iter().chain(&["Buffer"]).any(has) => Evidence::Likely,
        () => Evidence::Certain,
    }
}

/// The end of the text before `at`.
pub(super) fn before(text: &str, at: usize) -> &str {
    &text[text.floor_char_boundary(at.saturating_sub(NEARBY))..text.floor_char_boundary(at)]
}

pub(super) fn after(text: &str, at: usize) -> &str {
    &text[text.ceil_char_boundary(at)..]
}

/// The start of the text after `at`.
pub(super) fn just_after(text: &str, at: usize) -> &str {
    let rest = after(text, at);
    &rest[..rest.floor_char_boundary(NEARBY)]
}

pub(super) fn has_words_before(text: &str, at: usize) -> bool {
    before(text, at).rsplit('\n').next().is_some_and(|line| line.contains(char::is_alphanumeric))
}

pub(super) fn has_words_after(text: &str, at: usize) -> bool {
    just_after(text, at).split('\n').next().is_some_and(|line| line.contains(char::is_alphanumeric))
}

/// The word that names what starts at `at`, as in `key=b'..'`.
pub(super) fn label(text: &str, at: usize) -> &str {
    let before = before(text, at).trim_end_matches(|c: char| !c.is_alphanumeric() && c != '\n');
    before.rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or_default()
}

/// Whether the [`label`] at `at` says that bytes follow.
pub(super) fn is_labelled(text: &str, at: usize) -> bool {
    let label = label(text, at);
    LABELS.iter().any(|known| known.eq_ignore_ascii_case(label))
}

/// Whether there is nothing around a span but punctuation and a code fence.
pub(super) fn is_all(text: &str, span: &Range<usize>) -> bool {
    let is_empty = |part: &str| {
        part.lines().all(|line| {
            line.trim_start().starts_with("```") || !line.contains(char::is_alphanumeric)
        })
    };
    is_empty(before(text, span.start)) && is_empty(just_after(text, span.end))
}

/// A sentence that reports an ellipsis or a "truncated" at `at`, if there is one.
pub(super) fn ellipsis(text: &str, at: usize) -> Option<String> {
    let rest = just_after(text, at).trim_start_matches(|c: char| c.is_whitespace() || c == ',');
    let mark = rest.trim_start_matches(['[', '(', '<']);
    let is_word = mark.get(..9).is_some_and(|word| word.eq_ignore_ascii_case("truncated"));
    (mark.starts_with("..") || mark.starts_with('…') || is_word).then(|| {
        let words = mark.split(|c| "\n>])}".contains(c) || QUOTES.contains(&c)).next();
        let words = words.filter(|words| words.contains("more") || words.contains("trunc"));
        format!("The print ends in \"{}\".", words.unwrap_or("...").trim())
    })
}

/// Whether `text` has nothing but what closes a quotation or a dump's column of text.
pub(super) fn is_closing(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || QUOTES.contains(&c) || "|<,;".contains(c))
}
