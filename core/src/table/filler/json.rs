//! Puts a JSON document into columns as it is parsed.

use std::fmt;

use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor,
};
use serde_json::value::RawValue;

use super::Filler;
use crate::schema::json::infer::{is_exact_as_double, may_be_rounded};
use crate::schema::{Sink, Value};
use crate::table::tree::Kind;

impl Filler<'_> {
    /// Takes a whole payload of valid JSON.
    #[inline(never)]
    pub fn document(&mut self, json: &str) {
        if self.kind() == Kind::Skip {
            return;
        }
        if self.kind() == Kind::Text && self.plan.is_none() {
            return self.columns.all[self.node].push_bytes(self.row, json.as_bytes());
        }
        // A string with half a surrogate pair is valid JSON, but no text.
        if self.parse(json).is_err() {
            let plan = self.plan;
            self.roll_back();
            self.plan = plan;
            self.refuse();
        }
    }

    fn parse(&mut self, json: &str) -> serde_json::Result<()> {
        if self.kind() == Kind::Union {
            self.go_to_branch_for(json.trim_ascii_start().bytes().next());
        }
        let parser = &mut serde_json::Deserializer::from_str(json);
        match self.kind() {
            Kind::Union => parser.deserialize_any(Next(self)),
            _ => Next(self).deserialize(parser),
        }
    }
}

/// The next value.
struct Next<'f, 'a>(&'f mut Filler<'a>);

impl Next<'_, '_> {
    /// Where types were learnt from the data, a value of another type is news and not converted.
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
}

impl<'de> DeserializeSeed<'de> for Next<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        let filler = self.0;
        match filler.kind() {
            Kind::Skip if !filler.is_writing_text() => {
                parser.deserialize_ignored_any(IgnoredAny).map(drop)
            }
            // Even a null, since its key would have had a column.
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

    fn visit_f64<E>(self, number: f64) -> Result<(), E> {
        if self.0.tree.is_strict && may_be_rounded(number) {
            self.0.refuse();
        }
        self.scalar(Value::Double(number))
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.scalar(Value::Text(text))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.0.begin_list();
        while items.next_element_seed(Item(self.0))?.is_some() {}
        self.0.end_list();
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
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
