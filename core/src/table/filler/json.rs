//! Puts a JSON document into columns as it is parsed.

use std::fmt;
use std::mem::replace;

use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor,
};
use serde_json::value::RawValue;

use super::Filler;
use crate::schema::json::number::{Number, is_short};
use crate::schema::shape::is_exact_as_double;
use crate::schema::{Sink, Value};
use crate::table::tree::Kind;

impl Filler<'_> {
    /// Takes a whole payload of valid JSON.
    #[inline(never)]
    pub fn take_json(&mut self, json: &str) {
        if self.kind() == Kind::Skip {
            return;
        }
        if self.kind() == Kind::Text && self.plan.is_none() {
            return self.columns.all[self.node].push_bytes(self.row, json.as_bytes());
        }
        while self.parse(json).is_err() {
            let plan = self.plan;
            self.roll_back();
            self.plan = plan;
            // A string with half a surrogate pair is valid JSON, but not Unicode text.
            if self.tree.is_strict || replace(&mut self.memory.copies_json, true) {
                return self.refuse();
            }
        }
    }

    fn parse(&mut self, json: &str) -> serde_json::Result<()> {
        if self.kind() == Kind::Union {
            self.go_to_branch_for(json.trim_ascii_start().bytes().next());
        }
        match self.kind() {
            Kind::Union => self.as_written(json.trim_ascii()),
            _ => Next(self).deserialize(&mut serde_json::Deserializer::from_str(json)),
        }
    }

    /// Takes one value from its text, since the parser would round its numbers.
    #[inline]
    fn as_written(&mut self, json: &str) -> serde_json::Result<()> {
        match json.as_bytes() {
            [b'-' | b'0'..=b'9', ..] => self.number(json),
            [b'"', text @ .., _] if !text.contains(&b'\\') => {
                Next(self).scalar(Value::Text(&json[1..json.len() - 1]))
            }
            [b'{' | b'[', ..] if self.kind() == Kind::Text => {
                self.columns.all[self.node].push_bytes(self.row, &without_spaces(json));
                Ok(())
            }
            _ => serde_json::Deserializer::from_str(json).deserialize_any(Next(self)),
        }
    }

    #[inline]
    fn number(&mut self, text: &str) -> serde_json::Result<()> {
        let value = match self.kind() {
            Kind::Double if is_short(text) => text.parse().ok().map(Value::Double),
            Kind::Text | Kind::Decimal { .. } => Some(Value::Text(text)),
            // A user who asks for a 32-bit float accepts rounding.
            Kind::Float => text.parse().ok().filter(|it: &f64| it.is_finite()).map(Value::Double),
            _ => match Number::read(text) {
                Number::Integer(number) => Some(Value::Integer(number)),
                Number::Double(number) => Some(Value::Double(number)),
                Number::Other => None,
            },
        };
        match value {
            Some(value) => return Next(self).scalar(value),
            None => self.place(Value::Json(text), false),
        }
        Ok(())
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

/// The next value.
struct Next<'f, 'a>(&'f mut Filler<'a>);

impl Next<'_, '_> {
    /// Takes a scalar. If the types were inferred, a value of another type is a misfit, except an
    /// integer that a double holds exactly.
    #[inline(always)]
    fn scalar<E>(self, value: Value<'_>) -> Result<(), E> {
        let filler = self.0;
        if !filler.columns.all[filler.node].put(filler.row, value) {
            let is_exact = matches!(value, Value::Integer(number) if is_exact_as_double(number));
            let is_promoted = is_exact && filler.kind() == Kind::Double;
            filler.place(value, is_promoted || !filler.tree.is_strict);
        }
        Ok(())
    }

    /// Fails for a text column of the user's, so that a second try can copy the number as it was
    /// written.
    #[inline(always)]
    fn unless_text<E: Error>(&self) -> Result<(), E> {
        match self.0.kind() {
            Kind::Text if !self.0.tree.is_strict => Err(E::custom("it must be copied")),
            _ => Ok(()),
        }
    }
}

impl<'de> DeserializeSeed<'de> for Next<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        let filler = self.0;
        match filler.kind() {
            Kind::Skip => parser.deserialize_ignored_any(IgnoredAny).map(drop),
            // Even a null is a misfit, since inference would have given its key a column.
            Kind::Unknown => parser.deserialize_ignored_any(IgnoredAny).map(|_| filler.refuse()),
            Kind::Json => {
                let json = <&RawValue>::deserialize(parser)?.get();
                if json != "null" {
                    filler.columns.all[filler.node].push_bytes(filler.row, json.as_bytes());
                }
                Ok(())
            }
            Kind::Union => {
                filler.parse(<&RawValue>::deserialize(parser)?.get()).map_err(Error::custom)
            }
            Kind::Text if !filler.memory.copies_json => parser.deserialize_any(Next(filler)),
            Kind::Text | Kind::Double | Kind::Float | Kind::Decimal { .. } => {
                filler.as_written(<&RawValue>::deserialize(parser)?.get()).map_err(Error::custom)
            }
            _ => parser.deserialize_any(Next(filler)),
        }
    }
}

impl<'de> Visitor<'de> for Next<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.scalar(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.scalar(Value::Boolean(value))
    }

    fn visit_i64<E>(self, number: i64) -> Result<(), E> {
        self.scalar(Value::Integer(number))
    }

    fn visit_u64<E>(self, number: u64) -> Result<(), E> {
        self.scalar(i64::try_from(number).map_or(Value::Uint64(number), Value::Integer))
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<(), E> {
        self.unless_text::<E>()?;
        // Only a column of whole numbers could take it, and from 2^53 on it may have been rounded.
        if number.abs() >= (1u64 << 53) as f64 {
            self.0.refuse();
            return Ok(());
        }
        self.scalar(Value::Double(number))
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.scalar(Value::Text(text))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.unless_text::<A::Error>()?;
        self.0.begin_list();
        while items.next_element_seed(Item(self.0))?.is_some() {}
        self.0.end_list();
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        self.unless_text::<A::Error>()?;
        self.0.begin_map();
        while members.next_key_seed(Key(self.0))?.is_some() {
            members.next_value_seed(Next(self.0))?;
        }
        self.0.end_map();
        Ok(())
    }
}

struct Item<'f, 'a>(&'f mut Filler<'a>);

impl<'de> DeserializeSeed<'de> for Item<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        self.0.item();
        Next(self.0).deserialize(parser)
    }
}

struct Key<'f, 'a>(&'f mut Filler<'a>);

impl<'de> DeserializeSeed<'de> for Key<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_str(self)
    }
}

impl Visitor<'_> for Key<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E>(self, key: &str) -> Result<(), E> {
        self.0.key(key, 0..0);
        Ok(())
    }
}
