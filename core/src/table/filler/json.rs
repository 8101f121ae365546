//! Puts a JSON document into columns as it is checked.

use super::Filler;
use crate::schema::json::number::{Number, is_short};
use crate::schema::shape::is_exact_as_double;
use crate::schema::{Sink, Value};
use crate::table::tree::Kind;
use crate::text::json_walk::{Short, Token, Walk};

impl Filler<'_> {
    /// Takes a whole payload of UTF-8, or nothing if it is not JSON or has a string that is not Unicode.
    #[inline(never)]
    pub fn take_json(&mut self, json: &[u8]) -> bool {
        let walk = &mut Walk::of_bytes(json);
        let taken = match self.kind() {
            Kind::Text if self.plan.is_none() => {
                walk.skip().map(|_| self.columns.all[self.node].push_bytes(self.row, json))
            }
            _ => self.json_value(walk),
        };
        let is_whole = taken.is_some() && walk.peek().is_none();
        if !is_whole {
            let plan = self.plan;
            self.roll_back();
            self.plan = plan;
        }
        is_whole
    }

    #[inline(always)]
    fn json_value(&mut self, walk: &mut Walk<'_>) -> Option<()> {
        let column = &mut self.columns.all[self.node];
        match column.kind {
            Kind::Text if let Some((start, length)) = walk.plain_text() => {
                column.push_start_of(self.row, start, length);
            }
            Kind::Double if let Some(number) = walk.short_number() => {
                let number = match number {
                    Short::Integer(number) => number as f64,
                    Short::Double(number) => number,
                };
                column.push(self.row, number.to_bits() as i64);
            }
            Kind::Integer { .. } if let Some(number) = walk.short_number() => match number {
                Short::Integer(number) => self.scalar(Value::Integer(number)),
                Short::Double(number) => self.place(Value::Double(number), !self.tree.is_strict),
            },
            _ => return self.any_json_value(walk),
        }
        Some(())
    }

    #[inline]
    fn any_json_value(&mut self, walk: &mut Walk<'_>) -> Option<()> {
        if matches!(self.kind(), Kind::Union) {
            self.go_to_branch_for(walk.peek());
        }
        match self.kind() {
            Kind::Skip | Kind::Unknown | Kind::Json => return self.as_written(walk),
            Kind::Text if matches!(walk.peek()?, b'{' | b'[') && !self.tree.is_strict => {
                return self.as_written(walk);
            }
            _ => {}
        }
        match walk.token()? {
            Token::Null => {}
            Token::Boolean(flag) => self.scalar(Value::Boolean(flag)),
            Token::Text(text) => self.scalar(Value::Text(&text)),
            Token::Number(text) => self.number(text),
            Token::List => self.json_list(walk)?,
            Token::Object => self.json_object(walk)?,
        }
        Some(())
    }

    #[inline(never)]
    fn json_list(&mut self, walk: &mut Walk<'_>) -> Option<()> {
        self.begin_list();
        walk.parts(b']', |walk| {
            self.item();
            self.json_value(walk)
        })?;
        self.end_list();
        Some(())
    }

    #[inline(never)]
    fn json_object(&mut self, walk: &mut Walk<'_>) -> Option<()> {
        self.begin_map();
        walk.parts(b'}', |walk| {
            if !self.go_to_likely_member(|node| walk.skip_key(&node.json_key)) {
                self.key(&walk.key()?, 0..0);
            }
            self.json_value(walk)
        })?;
        self.end_map();
        Some(())
    }

    #[inline(never)]
    fn as_written(&mut self, walk: &mut Walk<'_>) -> Option<()> {
        let (json, column) = (walk.skip()?, &mut self.columns.all[self.node]);
        match column.kind {
            Kind::Json if json != "null" => {
                column.push_bytes(self.row, json.as_bytes());
                self.may_retype |= json != "{}" && !self.tree.nodes[self.node].is_mixed;
            }
            Kind::Text => column.push_bytes(self.row, &without_spaces(json)),
            // Even a null is a misfit, since inference would have given its key a column.
            Kind::Unknown => self.refuse(),
            _ => {}
        }
        Some(())
    }

    /// If the types were inferred, a value of another type is a misfit, except an integer that a
    /// double holds exactly.
    #[inline(always)]
    fn scalar(&mut self, value: Value<'_>) {
        if !self.columns.all[self.node].put(self.row, value) {
            let is_exact = matches!(value, Value::Integer(number) if is_exact_as_double(number));
            let is_promoted = is_exact && self.kind() == Kind::Double;
            self.place(value, is_promoted || !self.tree.is_strict);
        }
    }

    #[inline(always)]
    fn number(&mut self, text: &str) {
        let value = match self.kind() {
            Kind::Double if is_short(text) => text.parse().ok().map(Value::Double),
            Kind::Text if self.tree.is_strict => None,
            Kind::Text | Kind::Decimal { .. } => Some(Value::Text(text)),
            // A user who asks for a 32-bit float accepts rounding.
            Kind::Float => text.parse().ok().filter(|it: &f64| it.is_finite()).map(Value::Double),
            Kind::Uint64 if let Ok(number) = text.parse() => Some(Value::Uint64(number)),
            kind => match Number::read(text) {
                Number::Integer(number) => Some(Value::Integer(number)),
                // A column of whole numbers would take what was rounded to one.
                Number::Double(number) => (matches!(kind, Kind::Double | Kind::Union)
                    || number.abs() < (1u64 << 53) as f64)
                    .then_some(Value::Double(number)),
                Number::Other => None,
            },
        };
        match value {
            Some(value) => self.scalar(value),
            None => self.place(Value::Json(text), false),
        }
    }
}

fn without_spaces(json: &str) -> Vec<u8> {
    let (mut is_in_string, mut is_escaped) = (false, false);
    let mut bytes = Vec::from(json);
    bytes.retain(|&byte| {
        is_in_string ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        is_in_string || !byte.is_ascii_whitespace()
    });
    bytes
}
