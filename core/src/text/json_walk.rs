//! Reads JSON a token at a time, and checks it on the way. Numbers stay text, which alone tells
//! whether a type holds them.

use std::borrow::Cow;

use super::json_check::{skip_number, skip_plain, skip_space, skip_string, skip_value};
use crate::limits::MAX_JSON_DEPTH;

/// A whole scalar, or an opening bracket.
pub(crate) enum Token<'j> {
    Null,
    Boolean(bool),
    Number(&'j str),
    Text(Cow<'j, str>),
    List,
    Object,
}

/// Each method gives `None` where the JSON is not valid, or is nested too deeply.
pub(crate) struct Walk<'j> {
    json: &'j str,
    /// Never starts with a space.
    rest: &'j [u8],
    depth: usize,
}

impl<'j> Walk<'j> {
    #[inline]
    pub fn new(json: &'j str) -> Self {
        Self { json, rest: skip_space(json.as_bytes()), depth: 0 }
    }

    /// The first byte of what comes next; `None` at the end.
    #[inline(always)]
    pub fn peek(&self) -> Option<u8> {
        self.rest.first().copied()
    }

    /// Goes on to `rest`, and returns the text before it.
    #[inline(always)]
    fn advance(&mut self, rest: &'j [u8]) -> Option<&'j str> {
        let span = self.json.len() - self.rest.len()..self.json.len() - rest.len();
        self.rest = skip_space(rest);
        self.json.get(span)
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
    #[cfg(feature = "table")]
    #[inline(always)]
    pub fn skip_key(&mut self, written: &[u8]) -> bool {
        let is_next = super::starts_with(self.rest, written);
        if is_next {
            self.rest = skip_space(&self.rest[written.len()..]);
        }
        is_next
    }

    /// A member's name. Its value comes next.
    #[inline(always)]
    pub fn key(&mut self) -> Option<Cow<'j, str>> {
        let key = self.text()?;
        self.rest = skip_space(self.rest.strip_prefix(b":")?);
        Some(key)
    }
}

#[inline(never)]
fn unescaped(quoted: &str) -> Option<String> {
    serde_json::from_str(quoted).ok()
}
