//! Reads the options of a call in Python or JavaScript into the structs that the API takes.
//!
//! A binding turns its language's object into a [`Value`] and knows no option by name.

mod choice;
mod readers;
mod value;

use serde::de::{DeserializeOwned, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::forward_to_deserialize_any;

pub use choice::Choice;
pub use readers::*;
pub use value::Value;
use value::{Problem, shown};

use crate::error::Error;
use crate::text::Spelling;

/// Reads `given` as one struct of options, or as a tuple of them that share the names among them.
pub fn parse<T: DeserializeOwned>(given: Value) -> Result<T, Error> {
    let Value::Map(entries) = given else {
        return Err(Error::Misuse(format!("`options` must be an object, not {}", shown(&given))));
    };
    let mut keywords = Keywords { entries, known: Vec::new(), current: None };
    let parsed = T::deserialize(&mut keywords).map_err(|problem| {
        let label = keywords.current.map_or(String::new(), label);
        match problem {
            Problem::Type(wanted) => Error::Misuse(format!("{label} must be {wanted}")),
            Problem::Range(wanted) => Error::Invalid(format!("{label} must be {wanted}")),
            Problem::Value(problem) => Error::Invalid(format!("{label}: {problem}")),
            Problem::Missing(field) => Error::Misuse(format!("give {}", self::label(field))),
        }
    })?;
    keywords.refuse_rest().map(|()| parsed)
}

/// How a message refers to the option that the core calls `field`.
pub fn label(field: &str) -> String {
    let spelling = Spelling::current();
    spelling
        .control(&field.replace('_', "-"))
        .map_or_else(|| quoted(&spelling.name(field)), Into::into)
}

fn quoted(name: &str) -> String {
    match Spelling::current() {
        Spelling::CommandLine | Spelling::Python => name.into(),
        _ => format!("`options.{name}`"),
    }
}

/// Fails if the option has a value below `least`.
pub fn at_least(field: &str, value: Option<impl Into<i128>>, least: i128) -> Result<(), Error> {
    match value.map(Into::into).filter(|&value| value < least) {
        None => Ok(()),
        Some(value) => {
            Err(Error::Invalid(format!("{} must be {least} or more, not {value}", label(field))))
        }
    }
}

/// Fails if both of two options are given.
pub(crate) fn not_both(first: (&str, bool), second: (&str, bool)) -> Result<(), Error> {
    match first.1 && second.1 {
        true => {
            Err(Error::Misuse(format!("give {} or {}, not both", label(first.0), label(second.0))))
        }
        false => Ok(()),
    }
}

struct Keywords {
    /// Those that no struct has taken yet.
    entries: Vec<(Value, Value)>,
    known: Vec<&'static [&'static str]>,
    /// The field whose value is being read.
    current: Option<&'static str>,
}

impl Keywords {
    fn take(&mut self, fields: &[&'static str]) -> Option<(&'static str, Value)> {
        let spelling = Spelling::current();
        let field_of = |name: &Value| {
            let Value::Text(name) = name else { return None };
            fields.iter().find(|field| spelling.letters(field).eq(name.chars()))
        };
        let mut entries = self.entries.iter().enumerate();
        let (at, field) = entries.find_map(|(at, entry)| Some((at, *field_of(&entry.0)?)))?;
        Some((field, self.entries.remove(at).1))
    }

    fn refuse_rest(&self) -> Result<(), Error> {
        let Some((name, _)) = self.entries.first() else { return Ok(()) };
        let name = if let Value::Text(name) = name { quoted(name) } else { shown(name) };
        let known = self.known.concat().into_iter().map(|field| Spelling::current().name(field));
        Err(Error::Misuse(format!("{name} is unknown; use {}", Vec::from_iter(known).join(", "))))
    }
}

impl<'de> Deserializer<'de> for &mut Keywords {
    type Error = Problem;

    /// Only a tuple comes here.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        visitor.visit_seq(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        self.known.push(fields);
        visitor.visit_map(Fields { keywords: self, fields, value: Value::Null })
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

impl<'de> SeqAccess<'de> for &mut Keywords {
    type Error = Problem;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Problem> {
        seed.deserialize(&mut **self).map(Some)
    }
}

struct Fields<'a> {
    keywords: &'a mut Keywords,
    fields: &'static [&'static str],
    value: Value,
}

impl<'de> MapAccess<'de> for Fields<'_> {
    type Error = Problem;

    /// Null stands for an option that is not given.
    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Problem> {
        let mut given = std::iter::from_fn(|| self.keywords.take(self.fields));
        let Some((field, value)) = given.find(|it| it.1 != Value::Null) else { return Ok(None) };
        (self.keywords.current, self.value) = (Some(field), value);
        seed.deserialize(serde::de::value::StrDeserializer::new(field)).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Problem> {
        seed.deserialize(std::mem::replace(&mut self.value, Value::Null))
    }
}

/// Lets a type that parses from its name be an option's value, and describes it by `names`.
macro_rules! by_name {
    ($kind:ident $(, $names:expr)?) => {
        impl<'de> serde::Deserialize<'de> for $kind {
            fn deserialize<D: serde::Deserializer<'de>>(given: D) -> Result<Self, D::Error> {
                String::deserialize(given)?.parse().map_err(serde::de::Error::custom)
            }
        }
        crate::options::described_as_text!($kind $(, $names)?);
    };
}

/// Gives a type the schema of a string: one of `names`, or any.
macro_rules! described_as_text {
    ($kind:ident $(, $names:expr)?) => {
        #[cfg(feature = "schemars")]
        impl schemars::JsonSchema for $kind {
            fn inline_schema() -> bool {
                stringify!($($names)?).is_empty()
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($kind).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({"type": "string" $(, "enum": Vec::from_iter($names))?})
            }
        }
    };
}

#[cfg(feature = "schemars")]
use crate::finding::Code;
described_as_text!(Code);

pub(crate) use {by_name, described_as_text};
