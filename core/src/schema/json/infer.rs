//! The shape of JSON documents, learnt from one after another without building them.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::limits::MAX_INFERRED_FIELDS;
use crate::schema::shape::{Conflict, Form, Shape};

/// The name of an object's type where no schema gives a title.
pub(crate) const OBJECT_NAME: &str = "object";

/// Whether a double holds the integer exactly.
pub(crate) fn is_exact_as_double(integer: i64) -> bool {
    integer.unsigned_abs() <= 1 << 53
}

/// Whether a number that was read as a double may be an integer that has lost digits.
pub(crate) fn may_be_rounded(number: f64) -> bool {
    number.abs() >= i64::MAX as f64
}

/// Widens `shape` so that it holds `json` without a loss.
pub(crate) fn infer(json: &str, shape: &mut Shape) {
    // What cannot be read here cannot be put in a column either, and is reported there.
    let _ = Widen(shape).deserialize(&mut serde_json::Deserializer::from_str(json));
}

struct Widen<'a>(&'a mut Shape);

impl Widen<'_> {
    #[inline]
    fn scalar<E>(self, form: Form) -> Result<(), E> {
        if self.0.0.first() != Some(&form) {
            self.0.merge(form.into(), Conflict::Json);
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Widen<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        match self.0.0[..] {
            [Form::Json] => deserializer.deserialize_ignored_any(IgnoredAny).map(drop),
            _ => deserializer.deserialize_any(self),
        }
    }
}

impl<'de> Visitor<'de> for Widen<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E>(self, _: bool) -> Result<(), E> {
        self.scalar(Form::Boolean)
    }

    fn visit_i64<E>(self, number: i64) -> Result<(), E> {
        self.scalar(if is_exact_as_double(number) { Form::Int53 } else { Form::Int64 })
    }

    fn visit_u64<E: serde::de::Error>(self, number: u64) -> Result<(), E> {
        match i64::try_from(number) {
            Ok(number) => self.visit_i64(number),
            Err(_) => self.scalar(Form::Json),
        }
    }

    fn visit_f64<E>(self, number: f64) -> Result<(), E> {
        self.scalar(if may_be_rounded(number) { Form::Json } else { Form::Double })
    }

    fn visit_str<E>(self, _: &str) -> Result<(), E> {
        self.scalar(Form::Text)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        if !matches!(self.0.0[..], [Form::List(_)]) {
            self.0.merge(Form::List(Shape::default()).into(), Conflict::Json);
        }
        loop {
            let shape = match &mut self.0.0[..] {
                [Form::List(item)] => item,
                _ => &mut *self.0,
            };
            if items.next_element_seed(Widen(shape))?.is_none() {
                return Ok(());
            }
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        if !matches!(self.0.0[..], [Form::Record { .. } | Form::Map { .. }]) {
            let empty = Form::Record { names: vec![OBJECT_NAME.into()], fields: Vec::new() };
            self.0.merge(empty.into(), Conflict::Json);
        }
        let mut next = 0;
        while let Some(index) = members.next_key_seed(Member { object: &mut self.0.0[0], next })? {
            next = index + 1;
            let shape = match &mut self.0.0[..] {
                [Form::Record { fields, .. }] => &mut fields[index].1,
                [Form::Map { value, .. }] => value,
                _ => &mut *self.0,
            };
            members.next_value_seed(Widen(shape))?;
        }
        Ok(())
    }
}

/// Finds or adds the field of a key.
struct Member<'a> {
    object: &'a mut Form,
    /// Where it is likely to be, since documents repeat their order.
    next: usize,
}

impl<'de> DeserializeSeed<'de> for Member<'_> {
    type Value = usize;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<usize, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for Member<'_> {
    type Value = usize;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E>(self, key: &str) -> Result<usize, E> {
        let Form::Record { fields, .. } = &mut *self.object else { return Ok(0) };
        let count = fields.len();
        let mut likeliest_first = (self.next..count).chain(0..self.next.min(count));
        if let Some(index) = likeliest_first.find(|&index| fields[index].0 == key) {
            return Ok(index);
        }
        fields.push((key.into(), Shape::default()));
        if count >= MAX_INFERRED_FIELDS {
            self.object.turn_into_map();
        }
        Ok(count)
    }
}
