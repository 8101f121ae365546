//! An option's value, whatever language it came from.

use std::fmt::{self, Display};

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{
    self, Deserialize, Deserializer, Expected, IntoDeserializer, MapAccess, SeqAccess, Unexpected,
    Visitor,
};
use serde::forward_to_deserialize_any;

use crate::text::{Spelling, preview};

/// What Python and JavaScript have in common.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// `None`, `null` or `undefined`.
    Null,
    /// True or false.
    Bool(bool),
    /// A whole number, as a person types it.
    Integer(i64),
    /// A `bigint`, or an integer past 64 bits. It is never taken for a time in seconds.
    BigInteger(i128),
    /// An integer past 128 bits, which no option takes.
    HugeInteger,
    /// Any other number.
    Float(f64),
    /// A string.
    Text(String),
    /// A buffer.
    Bytes(Vec<u8>),
    /// A date, in microseconds since 1970.
    Time(i128),
    /// An array, or another iterable.
    List(Vec<Value>),
    /// An object or a mapping, in order.
    Map(Vec<(Value, Value)>),
}

/// What is wrong with a value. `Type` and `Range` complete the words "it must be".
#[derive(Debug)]
pub enum Problem {
    Type(String),
    Range(String),
    Value(String),
    Missing(&'static str),
}

impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Type(text) | Self::Range(text) | Self::Value(text)) = self else {
            return Ok(());
        };
        f.write_str(text)
    }
}

impl std::error::Error for Problem {}

impl de::Error for Problem {
    fn custom<T: Display>(problem: T) -> Self {
        Self::Value(problem.to_string())
    }

    fn invalid_type(given: Unexpected<'_>, wanted: &dyn Expected) -> Self {
        let Unexpected::Other(given) = given else { return Self::Type(wanted.to_string()) };
        Self::Type(format!("{wanted}, not {given}"))
    }

    fn missing_field(field: &'static str) -> Self {
        Self::Missing(field)
    }
}

pub(super) fn shown(value: &Value) -> String {
    match value {
        Value::Null => "null".into(),
        Value::Bool(truth) => truth.to_string(),
        Value::Integer(number) => number.to_string(),
        Value::BigInteger(number) => number.to_string(),
        Value::HugeInteger => "a number past 128 bits".into(),
        Value::Float(number) => zmij::Buffer::new().format(*number).into(),
        Value::Text(text) => format!("\"{}\"", preview(text.as_bytes(), 40)),
        Value::Bytes(_) => "bytes".into(),
        Value::Time(_) => "a date".into(),
        Value::List(_) => "a list".into(),
        Value::Map(_) => "an object".into(),
    }
}

impl Value {
    pub(super) fn is_not<E: de::Error>(&self, wanted: &str) -> E {
        E::invalid_type(Unexpected::Other(&shown(self)), &wanted)
    }

    fn integer(&self, least: i128, most: i128) -> Result<i128, Problem> {
        let wanted = || match (i64::try_from(most), Spelling::current()) {
            (Err(_), _) => "a whole number, 0 or more".into(),
            (Ok(i64::MAX), Spelling::Python) => "a 64-bit integer".into(),
            (Ok(i64::MAX), _) => "a 64-bit integer (beyond 2^53, a bigint)".into(),
            _ => format!("a whole number from {least} to {most}"),
        };
        let number = match *self {
            Self::Integer(number) => number.into(),
            Self::BigInteger(number) => number,
            _ => return Err(self.is_not(&wanted())),
        };
        let is_within = (least..=most).contains(&number);
        is_within
            .then_some(number)
            .ok_or_else(|| Problem::Range(format!("{}, not {number}", wanted())))
    }
}

macro_rules! integers {
    ($($method:ident $visit:ident $kind:ident,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
            visitor.$visit(self.integer($kind::MIN.into(), $kind::MAX.into())? as $kind)
        }
    )*};
}

impl<'de> Deserializer<'de> for Value {
    type Error = Problem;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        match self {
            Self::Null => visitor.visit_unit(),
            Self::Bool(truth) => visitor.visit_bool(truth),
            Self::Integer(number) => visitor.visit_i64(number),
            Self::BigInteger(number) => visitor.visit_i128(number),
            Self::HugeInteger => Err(self.is_not("a smaller number")),
            Self::Float(number) => visitor.visit_f64(number),
            Self::Text(text) => visitor.visit_string(text),
            Self::Bytes(bytes) => visitor.visit_byte_buf(bytes),
            // serde has no dates.
            Self::Time(time) => visitor.visit_newtype_struct(Self::BigInteger(time)),
            Self::List(items) => visitor.visit_seq(SeqDeserializer::new(items.into_iter())),
            Self::Map(entries) => visitor.visit_map(MapDeserializer::new(entries.into_iter())),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        if self == Self::Null { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        let Self::Bool(truth) = self else { return Err(self.is_not("true or false")) };
        visitor.visit_bool(truth)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        let Self::Text(text) = self else { return Err(self.is_not("a string")) };
        visitor.visit_string(text)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        match self {
            Self::Float(number) => visitor.visit_f64(number),
            Self::Integer(number) => visitor.visit_f64(number as f64),
            Self::BigInteger(number) => visitor.visit_f64(number as f64),
            _ => Err(self.is_not("a number")),
        }
    }

    /// One item stands for a list of it.
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        let items = if let Self::List(items) = self { items } else { vec![self] };
        visitor.visit_seq(SeqDeserializer::new(items.into_iter()))
    }

    integers! {
        deserialize_i16 visit_i16 i16,
        deserialize_i32 visit_i32 i32,
        deserialize_i64 visit_i64 i64,
        deserialize_u8 visit_u8 u8,
        deserialize_u64 visit_u64 u64,
    }

    forward_to_deserialize_any! {
        i8 u16 u32 f32 char str bytes byte_buf unit unit_struct newtype_struct tuple tuple_struct
        map struct enum identifier ignored_any
    }
}

impl IntoDeserializer<'_, Problem> for Value {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// Lets the readers of options that take several types look at the whole value.
impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(given: D) -> Result<Self, D::Error> {
        given.deserialize_any(AnyValue)
    }
}

struct AnyValue;

macro_rules! scalars {
    ($($visit:ident $kind:ty => $variant:ident,)*) => {$(
        fn $visit<E>(self, given: $kind) -> Result<Value, E> {
            Ok(Value::$variant(given.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    scalars! {
        visit_bool bool => Bool,
        visit_i64 i64 => Integer,
        visit_i128 i128 => BigInteger,
        visit_f64 f64 => Float,
        visit_str &str => Text,
        visit_bytes &[u8] => Bytes,
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, time: D) -> Result<Value, D::Error> {
        match Value::deserialize(time)? {
            Value::BigInteger(time) => Ok(Value::Time(time)),
            other => Ok(other),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let items = std::iter::from_fn(|| items.next_element().transpose());
        items.collect::<Result<_, _>>().map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let entries = std::iter::from_fn(|| entries.next_entry().transpose());
        entries.collect::<Result<_, _>>().map(Value::Map)
    }
}
