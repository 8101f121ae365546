//! Checks a JSON document and picks from it in one pass.

use super::{NO_NAME, Probe, SKIP, Span};
use crate::limits::MAX_JSON_DEPTH;
use crate::query::picked::{Keys, Picked};
use crate::schema::Value;
use crate::text::json_check::{skip_number, skip_space, skip_string, skip_value};

#[derive(Clone, Copy)]
struct Document {
    /// Where the probe has all of it.
    span: Span,
    has_escapes: bool,
}

impl Document {
    /// The span from where `start` is left to where `end` is.
    #[inline(always)]
    fn between(self, start: &[u8], end: &[u8]) -> Span {
        let place = |left: &[u8]| self.span.end - left.len() as u32;
        Span { start: place(start), end: place(end), ..self.span }
    }
}

/// Each returns what follows the value, or `None` if that is not valid.
impl Probe {
    /// Whether `json` is one valid value. If not, some of it may have been kept.
    pub(super) fn take_json(&mut self, json: &[u8]) -> bool {
        let has_escapes = memchr::memchr(b'\\', json).is_some();
        let document = Document { span: self.span_of(json), has_escapes };
        let rest = self.take_value(document, (self.node, self.row), json, 0);
        rest.is_some_and(|rest| skip_space(rest).is_empty())
    }

    #[inline(always)]
    fn take_value<'j>(
        &mut self,
        document: Document,
        (node, row): (usize, usize),
        json: &'j [u8],
        depth: usize,
    ) -> Option<&'j [u8]> {
        let (picked, rest) = match json {
            [b'"', text @ ..] if node == SKIP => return skip_string(text),
            [b'-' | b'0'..=b'9', ..] if node == SKIP => return skip_number(json),
            _ if node == SKIP => return skip_other(json, depth),
            [b'"', text @ ..] => {
                let rest = skip_string(text)?;
                let quoted = &json[..json.len() - rest.len()];
                let mut span = document.between(text, rest);
                span.end -= 1;
                if let Some(text) = document.has_escapes.then(|| unescaped(quoted)).flatten() {
                    span = self.span_of(text.as_bytes());
                }
                (Picked::Text(span), rest)
            }
            [b'{' | b'[', ..] => return self.take_nested(document, (node, row), json, depth),
            [b't', b'r', b'u', b'e', rest @ ..] => (Picked::Fixed(Value::Boolean(true)), rest),
            [b'f', b'a', b'l', b's', b'e', rest @ ..] => {
                (Picked::Fixed(Value::Boolean(false)), rest)
            }
            [b'n', b'u', b'l', b'l', rest @ ..] => (Picked::Fixed(Value::Null), rest),
            _ => skip_number(json)
                .map(|rest| (Picked::Number(document.between(json, rest)), rest))?,
        };
        self.set(node, row, picked);
        Some(rest)
    }

    fn take_nested<'j>(
        &mut self,
        document: Document,
        (node, row): (usize, usize),
        json: &'j [u8],
        depth: usize,
    ) -> Option<&'j [u8]> {
        (depth < MAX_JSON_DEPTH).then_some(())?;
        // Each closing bracket is two codes after its opening one.
        let (is_object, closing) = (json[0] == b'{', json[0] + 2);
        let (items, first, mut length) = (self.nodes[node].items, self.next_item(node), 0);
        let mut rest = skip_space(&json[1..]);
        while length > 0 || rest.first() != Some(&closing) {
            let mut place = (items, first + length);
            if is_object {
                let after = skip_string(rest.strip_prefix(b"\"")?)?;
                place = (self.member_node(document, node, &rest[..rest.len() - after.len()]), row);
                // If a key comes twice, the last value wins.
                if self.nodes[place.0].slots.len() > row {
                    self.truncate(place.0, row);
                }
                rest = skip_space(skip_space(after).strip_prefix(b":")?);
            }
            rest = skip_space(self.take_value(document, place, rest, depth + 1)?);
            length += 1;
            let Some(next) = rest.strip_prefix(b",") else { break };
            rest = skip_space(next);
        }
        let rest = rest.strip_prefix(&[closing])?;
        let json = document.between(json, rest);
        let title = self.plan.as_ref().filter(|_| self.has_plan && depth == 0);
        let picked = match is_object {
            true => Picked::Struct {
                keys: Keys::Members,
                branch: title.map_or(NO_NAME, |it| it.1),
                json,
            },
            false => Picked::List { first: first as u32, length: length as u32, json },
        };
        self.set(node, row, picked);
        Some(rest)
    }

    #[inline(always)]
    fn member_node(&mut self, document: Document, parent: usize, quoted: &[u8]) -> usize {
        match document.has_escapes.then(|| unescaped(quoted)).flatten() {
            Some(key) => self.child(parent, key.as_bytes()),
            None => self.child(parent, &quoted[1..quoted.len() - 1]),
        }
    }
}

#[inline(never)]
fn skip_other(json: &[u8], depth: usize) -> Option<&[u8]> {
    skip_value(json, depth)
}

/// `None` for a string without escapes, and for one with half a surrogate pair.
#[inline(never)]
fn unescaped(quoted: &[u8]) -> Option<String> {
    quoted.contains(&b'\\').then(|| serde_json::from_slice(quoted).ok())?
}
