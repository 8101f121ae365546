//! Tells whether text is a JSON document, which is asked of every key and value that is listed.

use super::marks::{Block, skip_unmarked};
use crate::limits::MAX_JSON_DEPTH;

const _: () = assert!(MAX_JSON_DEPTH < u128::BITS as usize);

const ONES: u64 = u64::from_le_bytes([1; 8]);
pub(super) const POWERS_OF_TEN: [i64; 16] = {
    let (mut powers, mut at) = ([1; 16], 1);
    while at < powers.len() {
        powers[at] = 10 * powers[at - 1];
        at += 1;
    }
    powers
};

/// Whether the text is a JSON object or array. A bare number or word is more likely plain text.
#[inline]
pub(crate) fn is_document(text: &str) -> bool {
    let bytes = skip_space(text.as_bytes());
    matches!(bytes, [b'{' | b'[', ..]) && skip_value(bytes, 0).is_some_and(<[u8]>::is_empty)
}

/// Skips a value within `depth` brackets, and the space after it. Like the others here, it returns
/// what follows.
#[inline]
pub(crate) fn skip_value(mut rest: &[u8], depth: usize) -> Option<&[u8]> {
    // After a leading 1, a bit for each open bracket: 1 for an object.
    let mut open = 1u128;
    loop {
        rest = match rest {
            [b'"', rest @ ..] => skip_string(rest)?,
            [bracket @ (b'{' | b'['), inside @ ..] => {
                (open >> MAX_JSON_DEPTH.saturating_sub(depth) == 0).then_some(())?;
                match skip_space(inside) {
                    // Each closing bracket is two codes after its opening one.
                    [closing, rest @ ..] if *closing == bracket + 2 => rest,
                    inside => {
                        open = open << 1 | u128::from(*bracket == b'{');
                        rest = if *bracket == b'{' { skip_key(inside)? } else { inside };
                        continue;
                    }
                }
            }
            [b't', b'r', b'u', b'e', rest @ ..]
            | [b'f', b'a', b'l', b's', b'e', rest @ ..]
            | [b'n', b'u', b'l', b'l', rest @ ..] => rest,
            _ => skip_number(rest)?,
        };
        rest = loop {
            match (skip_space(rest), open & 1 == 1) {
                (end, _) if open == 1 => return Some(end),
                ([b',', next @ ..], true) => break skip_key(skip_space(next))?,
                ([b',', next @ ..], false) => break skip_space(next),
                ([b'}', next @ ..], true) | ([b']', next @ ..], false) => {
                    (rest, open) = (next, open >> 1);
                }
                _ => return None,
            }
        };
    }
}

#[inline(always)]
pub(crate) fn skip_space(mut bytes: &[u8]) -> &[u8] {
    while let [b' ' | b'\n' | b'\r' | b'\t', rest @ ..] = bytes {
        bytes = rest;
    }
    bytes
}

#[inline(always)]
fn skip_key(bytes: &[u8]) -> Option<&[u8]> {
    let rest = skip_space(skip_string(bytes.strip_prefix(b"\"")?)?);
    Some(skip_space(rest.strip_prefix(b":")?))
}

/// Up to a quote, a backslash or a control character.
#[inline(always)]
pub(crate) fn skip_plain(bytes: &[u8]) -> &[u8] {
    skip_unmarked(bytes, Block::ends_of_plain_text)
}

/// The content of a string without escapes, and what follows it.
#[inline(always)]
pub(crate) fn take_plain_string(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let start = bytes.strip_prefix(b"\"")?;
    let rest = skip_plain(start).strip_prefix(b"\"")?;
    Some((&start[..start.len() - rest.len() - 1], rest))
}

/// Like [`skip_plain`], but passes escaped quotes, of which JSON within a string is full.
#[inline(never)]
pub(crate) fn skip_plain_and_quotes(mut bytes: &[u8]) -> &[u8] {
    let mut is_escaped = 0;
    while let Some(ahead) = bytes.first_chunk::<33>()
        && let Some((low, high)) = Block::at_start_of(ahead).zip(Block::at_start_of(&ahead[16..]))
    {
        let both = |marks: fn(Block) -> u32| marks(low) | marks(high) << 16;
        let (quotes, backslashes) = (both(|it| it.equal_to(b'"')), both(|it| it.equal_to(b'\\')));
        let escapes = backslashes & (quotes >> 1 | u32::from(ahead[32] == b'"') << 31);
        let others = both(Block::ends_of_plain_text) & !(escapes | escapes << 1 | is_escaped);
        if others != 0 {
            return &bytes[others.trailing_zeros() as usize..];
        }
        (bytes, is_escaped) = (&bytes[32..], escapes >> 31);
    }
    bytes = &bytes[is_escaped as usize..];
    loop {
        match skip_plain(bytes) {
            [b'\\', b'"', rest @ ..] => bytes = rest,
            rest => return rest,
        }
    }
}

/// From after the opening quote.
#[inline(always)]
pub(crate) fn skip_string(mut bytes: &[u8]) -> Option<&[u8]> {
    loop {
        bytes = match skip_plain(bytes) {
            [b'"', rest @ ..] => return Some(rest),
            [b'\\', b'"', rest @ ..] => skip_plain_and_quotes(rest),
            [b'\\', b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', rest @ ..] => rest,
            [b'\\', b'u', rest @ ..] => {
                let (digits, rest) = rest.split_first_chunk::<4>()?;
                digits.iter().all(u8::is_ascii_hexdigit).then_some(rest)?
            }
            _ => return None,
        };
    }
}

#[inline(always)]
pub(crate) fn skip_number(bytes: &[u8]) -> Option<&[u8]> {
    let mut rest = match bytes.strip_prefix(b"-").unwrap_or(bytes) {
        [b'0', rest @ ..] => rest,
        whole => skip_digits(whole)?,
    };
    if let [b'.', fraction @ ..] = rest {
        rest = skip_digits(fraction)?;
    }
    match rest {
        [b'e' | b'E', b'+' | b'-', power @ ..] | [b'e' | b'E', power @ ..] => skip_digits(power),
        _ => Some(rest),
    }
}

/// At least one. Looks at eight bytes at a time, since a loop over each mispredicts its end.
#[inline(always)]
fn skip_digits(bytes: &[u8]) -> Option<&[u8]> {
    let mut rest = bytes;
    while let Some(&word) = rest.first_chunk() {
        let (_, count) = leading_digits(word);
        rest = &rest[count..];
        if count < 8 {
            break;
        }
    }
    while let [b'0'..=b'9', after @ ..] = rest {
        rest = after;
    }
    (rest.len() < bytes.len()).then_some(rest)
}

/// The number that the digits at the start make, and how many they are. Only for 1 to 15 of them,
/// and not in the last bytes.
#[inline(always)]
pub(crate) fn take_digits(bytes: &[u8]) -> Option<(i64, usize)> {
    let (high, count) = leading_digits(*bytes.first_chunk()?);
    if count < 8 {
        return (count > 0).then_some((high, count));
    }
    let (low, count) = leading_digits(*bytes[8..].first_chunk()?);
    (count < 8).then(|| (high * POWERS_OF_TEN[count] + low, 8 + count))
}

#[inline(always)]
fn leading_digits(word: [u8; 8]) -> (i64, usize) {
    let values = u64::from_le_bytes(word) ^ (ONES * u64::from(b'0'));
    let others = (((values & (ONES * 0x7f)) + ONES * (0x80 - 10)) | values) & (ONES * 0x80);
    let count = others.trailing_zeros() / 8;
    // Each step joins neighbours: digits to pairs, pairs to fours, and those to the number.
    let digits = values.unbounded_shl(64 - 8 * count);
    let pairs = (digits.wrapping_mul(10) + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100) + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    (i64::from(fours.wrapping_mul(10_000).wrapping_add(fours >> 32) as u32), count as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_serde_json_on_documents_and_their_mutations() {
        let sound = r#" {"a long key, é": [1, -0.5e+3, 0, 10E2, true, false, null, {}, [ ]], "\u00e9\n": {"b": "x\"y\\ and more than eight"}} "#;
        let alphabet = Vec::from_iter("{}[]\",:\\ \n\u{c}\u{1f}\u{7f}é01-+.eEutfn!#".chars());
        let (mut rng, mut verdicts) = (fastrand::Rng::with_seed(1), [0; 2]);
        for _ in 0..20_000 {
            let mut text = Vec::from_iter(sound.chars());
            for _ in 0..rng.usize(..3) {
                let at = rng.usize(..text.len());
                let added = Vec::from_iter(rng.choice(&alphabet).filter(|_| rng.bool()).copied());
                text.splice(at..at + rng.usize(..2), added);
            }
            let text = String::from_iter(text);
            let expected = serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok();
            assert_eq!(is_document(&text), expected, "{text}");
            verdicts[usize::from(expected)] += 1;
        }
        assert!(verdicts.iter().all(|&count| count > 2000), "{verdicts:?}");
    }

    #[test]
    fn a_string_ends_where_serde_json_ends_it() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let part = |_| match rng.u8(..100) {
                0 => *rng.choice(&["\"", "\\", "\n", r"\\", r"\n"]).unwrap(),
                1..30 => "\\\"",
                _ => "b",
            };
            let text = format!("\"{}", String::from_iter((0..120).map(part)));
            let mut values = serde_json::Deserializer::from_str(&text).into_iter::<String>();
            let left = values.next().unwrap().ok().map(|_| text.len() - values.byte_offset());
            assert_eq!(skip_string(&text.as_bytes()[1..]).map(<[u8]>::len), left, "{text}");
        }
    }

    #[test]
    fn only_nesting_counts_as_depth() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert!(is_document(&nested(MAX_JSON_DEPTH)));
        assert!(!is_document(&nested(MAX_JSON_DEPTH + 1)));
        assert!(is_document(&format!(r#"["\"{}",{}[]]"#, "[".repeat(200), "{},".repeat(200))));
    }
}
