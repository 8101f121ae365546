//! Checks a JSON document and picks from it in one pass.
//!
//! The objects of a topic repeat their keys in one order. So a node remembers the text that has led
//! to each member's value, such as `, "id": `, and which came next. One comparison then stands for
//! checking a key and looking it up.

use super::{NO_NAME, Probe, SKIP, Span};
use crate::limits::MAX_JSON_DEPTH;
use crate::query::path::Step;
use crate::query::picked::{Keys, Picked};
use crate::schema::Value;
use crate::text::Literal;
use crate::text::json::is_plain;
use crate::text::json_check::{skip_number, skip_space, skip_string, skip_value};

/// A node remembers at most so many leads, of at most so many bytes.
const MAX_LEADS: usize = 64;
const LEAD_SIZE: usize = 48;

/// The text from an object's brace or from the end of a value up to the next member's value.
#[derive(Clone)]
pub(super) struct Lead {
    text: Literal,
    is_first: bool,
    /// The member's node, and the place of the lead that followed it last.
    node: usize,
    next: usize,
}

/// The span from where `start` is left of a `document` to where `end` is.
#[inline(always)]
fn between(document: Span, start: &[u8], end: &[u8]) -> Span {
    let place = |left: &[u8]| document.end - left.len() as u32;
    Span { start: place(start), end: place(end), ..document }
}

/// Each returns what follows the value, or `None` if that is not valid.
impl Probe {
    /// Whether `json` is one valid value. If not, some of it may have been kept.
    #[inline]
    pub(super) fn take_json(&mut self, json: &[u8]) -> bool {
        let document = self.span_of(json);
        let rest = self.take_value(document, (self.node, self.row), json, 0);
        rest.is_some_and(|rest| skip_space(rest).is_empty())
    }

    #[inline(always)]
    fn take_value<'j>(
        &mut self,
        document: Span,
        (node, row): (usize, usize),
        json: &'j [u8],
        depth: usize,
    ) -> Option<&'j [u8]> {
        let (picked, rest) = match json {
            [b'"', text @ ..] => {
                let rest = skip_string(text)?;
                if node == SKIP {
                    return Some(rest);
                }
                let span = between(document, text, rest);
                let text = unescaped(&json[..json.len() - rest.len()]);
                let span = text
                    .map_or(Span { end: span.end - 1, ..span }, |it| self.span_of(it.as_bytes()));
                (Picked::Text(span), rest)
            }
            [b'-' | b'0'..=b'9', ..] => {
                let rest = skip_number(json)?;
                (Picked::Number(between(document, json, rest)), rest)
            }
            [b'{' | b'[', ..] if node == SKIP => return skip_nested(json, depth),
            [b'{', ..] => return self.take_object(document, (node, row), json, depth),
            [b'[', ..] => return self.take_array(document, (node, row), json, depth),
            [b'n', b'u', b'l', b'l', rest @ ..] => (Picked::Fixed(Value::Null), rest),
            // Without a branch on which it is.
            [first, ..] => {
                let truth = *first == b't';
                let (word, rest) = json.split_at_checked(5 - usize::from(truth))?;
                let is_boolean = word.last_chunk() == Some([b"alse", b"true"][usize::from(truth)]);
                (is_boolean & (truth | (*first == b'f')))
                    .then_some((Picked::Fixed(Value::Boolean(truth)), rest))?
            }
            [] => return None,
        };
        self.set(node, row, picked);
        Some(rest)
    }

    fn take_object<'j>(
        &mut self,
        document: Span,
        (node, row): (usize, usize),
        json: &'j [u8],
        depth: usize,
    ) -> Option<&'j [u8]> {
        (depth < MAX_JSON_DEPTH).then_some(())?;
        // The first lead starts with the brace, and the others with a comma or a space.
        let (mut rest, mut last, mut likely) = (json, None, self.nodes[node].first_lead);
        let rest = loop {
            let is_first = rest.len() == json.len();
            let lead = self.nodes[node].leads.get(likely).filter(|it| it.is_first == is_first);
            let (child, value) = match lead
                .and_then(|lead| Some((lead, lead.text.strip_from(rest)?)))
            {
                Some((lead, value)) => {
                    (last, likely) = (Some(likely), lead.next);
                    (lead.node, value)
                }
                None => {
                    let key = match (is_first, skip_space(&rest[usize::from(is_first)..])) {
                        (_, [b'}', after @ ..]) => break after,
                        (true, key) => key,
                        (false, [b',', key @ ..]) => skip_space(key),
                        _ => return None,
                    };
                    let (child, value, place) = self.take_lead(node, rest, key)?;
                    let own = &mut self.nodes[node];
                    match (last, place) {
                        (_, Some(place)) if is_first => own.first_lead = place,
                        (Some(last), Some(place)) => own.leads[last].next = place,
                        _ => {}
                    }
                    (last, likely) = (place, place.map_or(likely, |place| own.leads[place].next));
                    (child, value)
                }
            };
            // If a key comes twice, the last value wins.
            if child != SKIP && self.nodes[child].slots.len() > row {
                self.truncate(child, row);
            }
            rest = self.take_value(document, (child, row), skip_space(value), depth + 1)?;
        };
        let title = self.plan.as_ref().filter(|_| self.has_plan && depth == 0);
        let (branch, json) = (title.map_or(NO_NAME, |it| it.1), between(document, json, rest));
        self.set(node, row, Picked::Struct { keys: Keys::Members, branch, json });
        Some(rest)
    }

    /// Reads a lead that was not foreseen, whose key starts at `key`. Returns the member's node, its
    /// value, and the lead's place if it is remembered.
    #[inline(never)]
    fn take_lead<'j>(
        &mut self,
        parent: usize,
        start: &'j [u8],
        key: &'j [u8],
    ) -> Option<(usize, &'j [u8], Option<usize>)> {
        let after = skip_string(key.strip_prefix(b"\"")?)?;
        let value = skip_space(skip_space(after).strip_prefix(b":")?);
        let (quoted, length) = (&key[..key.len() - after.len()], start.len() - value.len());
        let leads = &self.nodes[parent].leads;
        let is_it =
            |lead: &Lead| lead.text.strip_from(start).is_some_and(|rest| rest.len() == value.len());
        if let Some(place) = leads.iter().position(is_it) {
            return Some((leads[place].node, value, Some(place)));
        }
        let plain = unescaped(quoted);
        let key = plain.as_deref().map_or(&quoted[1..quoted.len() - 1], str::as_bytes);
        let (known, node) = (self.nodes.len(), self.child(parent, key));
        let is_name = |&(route, next): &(usize, usize)| matches!(&self.routes[route].hops[next].step, Step::Name(name) if name.as_bytes().eq_ignore_ascii_case(key));
        if node >= known && self.nodes[parent].onward.iter().any(is_name) {
            self.spellings.push(String::from_utf8_lossy(key).into());
        }
        let leads = &mut self.nodes[parent].leads;
        let place = Some(leads.len()).filter(|&place| place < MAX_LEADS && length <= LEAD_SIZE);
        leads.extend(place.map(|place| {
            let (text, is_first) = (Literal::new(&start[..length]), start.starts_with(b"{"));
            Lead { text, is_first, node, next: place + 1 }
        }));
        Some((node, value, place))
    }

    fn take_array<'j>(
        &mut self,
        document: Span,
        (node, row): (usize, usize),
        json: &'j [u8],
        depth: usize,
    ) -> Option<&'j [u8]> {
        (depth < MAX_JSON_DEPTH).then_some(())?;
        let (items, first, mut length) = (self.nodes[node].items, self.next_item(node), 0);
        let mut rest = skip_space(&json[1..]);
        while length > 0 || !rest.starts_with(b"]") {
            rest =
                skip_space(self.take_value(document, (items, first + length), rest, depth + 1)?);
            length += 1;
            let Some(next) = rest.strip_prefix(b",") else { break };
            rest = skip_space(next);
        }
        let rest = rest.strip_prefix(b"]")?;
        let (first, length, json) = (first as u32, length as u32, between(document, json, rest));
        self.set(node, row, Picked::List { first, length, json });
        Some(rest)
    }
}

#[inline(never)]
fn skip_nested(json: &[u8], depth: usize) -> Option<&[u8]> {
    skip_value(json, depth)
}

/// `None` for a string without escapes, and for one with half a surrogate pair.
#[inline(always)]
fn unescaped(quoted: &[u8]) -> Option<String> {
    (!is_plain(&quoted[1..quoted.len() - 1]) && quoted.contains(&b'\\'))
        .then(|| serde_json::from_slice(quoted).ok())?
}
