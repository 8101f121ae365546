//! Reads JSON a token at a time, and checks it on the way. Numbers stay text, which alone tells
//! whether a type holds them.

use std::borrow::Cow;

use super::Literal;
use super::json_check::{
    POWERS_OF_TEN, skip_number, skip_plain, skip_space, skip_string, skip_value, take_digits,
    take_plain_string,
};
use crate::limits::MAX_JSON_DEPTH;

/// A whole scalar, or an opening bracket.
#[expect(missing_docs)]
pub enum Token<'j> {
    Null,
    Boolean(bool),
    Number(&'j str),
    Text(Cow<'j, str>),
    List,
    Object,
}

/// A number of so few digits that a double holds it too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Short {
    /// It has no fraction.
    Integer(i64),
    /// It has one.
    Double(f64),
}

/// Each method gives `None` where the JSON is not valid, or is nested too deeply.
pub struct Walk<'j> {
    /// All of it, if that is known to be UTF-8.
    json: Option<&'j str>,
    /// Never starts with a space.
    rest: &'j [u8],
    depth: usize,
}

impl<'j> Walk<'j> {
    /// Stands before the first token.
    #[inline]
    pub fn new(json: &'j str) -> Self {
        Self { json: Some(json), ..Self::of_bytes(json.as_bytes()) }
    }

    /// The same for bytes that may not be UTF-8, which [`Walk::plain_text`] leaves to its caller.
    #[inline]
    pub fn of_bytes(json: &'j [u8]) -> Self {
        Self { json: None, rest: skip_space(json), depth: 0 }
    }

    /// The first byte of what comes next; `None` at the end.
    #[inline(always)]
    pub fn peek(&self) -> Option<u8> {
        self.rest.first().copied()
    }

    /// Goes on to `rest`, and returns the text before it.
    #[inline(always)]
    fn advance(&mut self, rest: &'j [u8]) -> Option<&'j str> {
        let start = std::mem::replace(&mut self.rest, skip_space(rest));
        match self.json {
            Some(json) => json.get(json.len() - start.len()..json.len() - rest.len()),
            None => simdutf8::basic::from_utf8(&start[..start.len() - rest.len()]).ok(),
        }
    }

    /// The next value as it is written.
    #[inline]
    pub fn skip(&mut self) -> Option<&'j str> {
        Some(self.advance(skip_value(self.rest, self.depth)?)?.trim_ascii_end())
    }

    /// A string with half a surrogate pair is valid JSON but no text, and gives `None` too.
    #[inline(always)]
    pub fn token(&mut self) -> Option<Token<'j>> {
        let (token, rest) = match self.rest {
            [b'"', ..] => return self.text().map(Token::Text),
            [b'-' | b'0'..=b'9', ..] => {
                return self.advance(skip_number(self.rest)?).map(Token::Number);
            }
            [bracket @ (b'{' | b'['), rest @ ..] if self.depth < MAX_JSON_DEPTH => {
                self.depth += 1;
                (if *bracket == b'{' { Token::Object } else { Token::List }, rest)
            }
            [b'n', b'u', b'l', b'l', rest @ ..] => (Token::Null, rest),
            [b't', b'r', b'u', b'e', rest @ ..] => (Token::Boolean(true), rest),
            [b'f', b'a', b'l', b's', b'e', rest @ ..] => (Token::Boolean(false), rest),
            _ => return None,
        };
        self.rest = skip_space(rest);
        Some(token)
    }

    /// A quicker [`Walk::token`] for a string without escapes: the JSON from its first byte on, and
    /// its length. It leaves any other token.
    #[inline(always)]
    pub fn plain_text(&mut self) -> Option<(&'j [u8], usize)> {
        let ((text, rest), start) = (take_plain_string(self.rest)?, &self.rest[1..]);
        self.rest = skip_space(rest);
        Some((start, text.len()))
    }

    /// A quicker [`Walk::token`] for most numbers. It leaves any other token.
    #[inline(always)]
    pub fn short_number(&mut self) -> Option<Short> {
        let unsigned = self.rest.strip_prefix(b"-").unwrap_or(self.rest);
        let (sign, (whole, count)) =
            (if unsigned.len() < self.rest.len() { -1 } else { 1 }, take_digits(unsigned)?);
        let (number, rest) = match &unsigned[count..] {
            _ if unsigned[0] == b'0' && (count > 1 || sign < 0 && unsigned[1] != b'.') => {
                return None;
            }
            [b'.', fraction @ ..] => {
                let (part, scale) =
                    take_digits(fraction).filter(|it| count + it.1 < POWERS_OF_TEN.len())?;
                // Both are exact as doubles, so their quotient is rounded once, as it should be.
                let (digits, unit) =
                    (whole * POWERS_OF_TEN[scale] + part, sign * POWERS_OF_TEN[scale]);
                (Short::Double(digits as f64 / unit as f64), &fraction[scale..])
            }
            rest => (Short::Integer(sign * whole), rest),
        };
        (!matches!(rest, [b'e' | b'E', ..])).then(|| {
            self.rest = skip_space(rest);
            number
        })
    }

    #[inline(always)]
    fn text(&mut self) -> Option<Cow<'j, str>> {
        match skip_plain(self.rest.strip_prefix(b"\"")?) {
            [b'"', rest @ ..] => {
                let quoted = self.advance(rest)?;
                quoted.get(1..quoted.len() - 1).map(Cow::Borrowed)
            }
            escaped => unescaped(self.advance(skip_string(escaped)?)?).map(Cow::Owned),
        }
    }

    /// After an opening bracket: calls `part` at each item or member, up to the `closing` one.
    #[inline(always)]
    pub fn parts(
        &mut self,
        closing: u8,
        mut part: impl FnMut(&mut Self) -> Option<()>,
    ) -> Option<()> {
        if self.peek()? != closing {
            loop {
                part(self)?;
                let [b',', rest @ ..] = self.rest else { break };
                self.rest = skip_space(rest);
            }
        }
        self.rest = skip_space(self.rest.strip_prefix(&[closing])?);
        self.depth -= 1;
        Some(())
    }

    /// Passes a member's name and its colon, if they are written just as `written`.
    #[inline(always)]
    pub fn skip_key(&mut self, written: &Literal) -> bool {
        written.strip_from(self.rest).map(|rest| self.rest = skip_space(rest)).is_some()
    }

    /// A member's name. Its value comes next.
    #[inline(always)]
    pub fn key(&mut self) -> Option<Cow<'j, str>> {
        let key = self.text()?;
        self.skip_colon().map(|()| key)
    }

    /// Passes the colon after a member's name.
    #[inline(always)]
    pub fn skip_colon(&mut self) -> Option<()> {
        self.rest = skip_space(self.rest.strip_prefix(b":")?);
        Some(())
    }
}

#[inline(never)]
fn unescaped(quoted: &str) -> Option<String> {
    serde_json::from_str(quoted).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_number_is_the_one_that_its_token_parses_to() {
        let (mut rng, mut taken) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..100_000 {
            let letters =
                (0..rng.u8(1..20)).map(|_| *rng.choice(b"0123456789000999.-e").unwrap() as char);
            let json = String::from_iter(letters) + ", \"more text after it\"";
            let (quick, usual) = (&mut Walk::new(&json), &mut Walk::new(&json));
            let Some(number) = quick.short_number() else { continue };
            let Some(Token::Number(text)) = usual.token() else { panic!("{json}") };
            let expected =
                text.parse().map_or_else(|_| Short::Double(text.parse().unwrap()), Short::Integer);
            assert_eq!((format!("{number:?}"), quick.rest), (format!("{expected:?}"), usual.rest));
            taken += 1;
        }
        assert!(taken > 20_000, "{taken}");
    }
}
