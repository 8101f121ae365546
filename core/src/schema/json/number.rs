//! Reads a JSON number from its text, which alone tells whether a double would round it.

#[cfg(feature = "complete")]
use crate::schema::shape::{Form, is_exact_as_double};
use crate::text::json_check::{is_document, skip_number, skip_string};

/// A double holds any number with this many digits.
const SAFE_DIGITS: usize = 15;
/// No program needs more digits to print a double.
const PRINTED_DIGITS: usize = 17;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    Integer(i64),
    Double(f64),
    /// Neither type holds it.
    Other,
}

impl Number {
    /// `text` is a valid JSON number.
    #[inline]
    pub fn read(text: &str) -> Self {
        // Only a double has a negative zero.
        match text.parse() {
            Ok(0) if text.starts_with('-') => {}
            Ok(integer) => return Self::Integer(integer),
            Err(_) if text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'-')) => {
                return Self::Other;
            }
            Err(_) => {}
        }
        match text.parse() {
            Ok(double) if is_short(text) || prints_as(double, text) => Self::Double(double),
            _ => Self::Other,
        }
    }

    /// The narrowest that holds it.
    #[cfg(feature = "complete")]
    pub fn form(self) -> Form {
        match self {
            Self::Integer(integer) if is_exact_as_double(integer) => Form::Int53,
            Self::Integer(_) => Form::Int64,
            Self::Double(_) => Form::Double,
            Self::Other => Form::Mixed,
        }
    }
}

/// Whether `text` is JSON with a number that has more digits than a double holds.
pub(crate) fn is_rounded_when_parsed(text: &str) -> bool {
    let mut rest = text.as_bytes();
    while let [first, after @ ..] = rest {
        let number = skip_number(rest)
            .map(|end| (&text[text.len() - rest.len()..text.len() - end.len()], end));
        rest = match (first, number) {
            (b'"', _) => skip_string(after).unwrap_or_default(),
            (_, Some((it, _)))
                if it.parse::<u64>().is_err() && Number::read(it) == Number::Other =>
            {
                return is_document(text);
            }
            (_, Some((_, end))) => end,
            _ => after,
        };
    }
    false
}

/// Whether a double holds the number whatever its digits: they are few, and it has no exponent.
#[inline]
pub(crate) fn is_short(text: &str) -> bool {
    text.len() <= SAFE_DIGITS && text.bytes().all(|byte| byte <= b'9')
}

/// Whether `text` is the double in its fewest digits, or in more, as C's `%.17g` prints it.
fn prints_as(double: f64, text: &str) -> bool {
    if !double.is_finite() {
        return false;
    }
    let mut buffer = zmij::Buffer::new();
    let shortest = buffer.format_finite(double);
    if shortest == text || digits(shortest).eq(digits(text)) {
        return true;
    }
    let count = digits(text).count();
    (1..=PRINTED_DIGITS).contains(&count)
        && digits(&format!("{double:.*e}", count - 1)).eq(digits(text))
}

/// The significant ones.
fn digits(number: &str) -> impl Iterator<Item = u8> {
    let mantissa = number.split(['e', 'E']).next().unwrap_or_default();
    mantissa.trim_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit)
}
