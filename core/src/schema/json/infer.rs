//! The shape of JSON documents, learnt from one after another without building them.

use std::fmt;

use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor,
};
use serde_json::value::RawValue;

use super::number::{Number, is_short};
use crate::limits::MAX_INFERRED_FIELDS;
use crate::schema::shape::{Conflict, Form, Shape, is_exact_as_double};
use crate::text::json::is_too_deep;

/// The name of an object's type where no schema gives a title.
pub(crate) const OBJECT_NAME: &str = "object";

/// Widens `shape` so that it holds `json` without a loss.
pub(crate) fn infer(json: &str, shape: &mut Shape) {
    let mut widen = |is_careful| {
        Widen { shape, is_careful }.deserialize(&mut serde_json::Deserializer::from_str(json))
    };
    // What cannot be read here cannot be put in a column either, and is reported there.
    let _ = widen(false).or_else(|_| widen(true));
}

struct Widen<'a> {
    shape: &'a mut Shape,
    /// Takes every scalar as its text, which shows whether the parser would round it. Otherwise
    /// only fields of doubles pay for that, and a fraction anywhere else is an error.
    is_careful: bool,
}

impl Widen<'_> {
    #[inline]
    fn scalar<E>(self, form: Form) -> Result<(), E> {
        if self.shape.0.first() != Some(&form) {
            self.shape.merge(form.into(), Conflict::Json);
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Widen<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        match self.shape.0[..] {
            [Form::Json | Form::Mixed] => {
                return deserializer.deserialize_ignored_any(IgnoredAny).map(drop);
            }
            [Form::Double] => {}
            [Form::Record { .. } | Form::Map { .. } | Form::List(_)] => {
                return deserializer.deserialize_any(self);
            }
            _ if self.is_careful => {}
            _ => return deserializer.deserialize_any(self),
        }
        let json = <&RawValue>::deserialize(deserializer)?.get();
        match json.as_bytes()[0] {
            b'n' => Ok(()),
            b'"' => self.scalar(Form::Text),
            b't' | b'f' => self.scalar(Form::Boolean),
            // A new parser counts the depth from its own start.
            b'{' | b'[' if !self.shape.0.is_empty() || is_too_deep(json) => {
                self.scalar(Form::Mixed)
            }
            b'{' | b'[' => serde_json::Deserializer::from_str(json)
                .deserialize_any(self)
                .map_err(Error::custom),
            _ if matches!(self.shape.0[..], [Form::Double]) && is_short(json) => Ok(()),
            _ => self.scalar(Number::read(json).form()),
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

    fn visit_u64<E: Error>(self, number: u64) -> Result<(), E> {
        match i64::try_from(number) {
            Ok(number) => self.visit_i64(number),
            Err(_) => self.scalar(Form::Mixed),
        }
    }

    fn visit_f64<E: Error>(self, _: f64) -> Result<(), E> {
        match self.is_careful {
            // Where a list or an object was expected.
            true => self.scalar(Form::Mixed),
            false => Err(E::custom("it may have been rounded")),
        }
    }

    fn visit_str<E>(self, _: &str) -> Result<(), E> {
        self.scalar(Form::Text)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        if !matches!(self.shape.0[..], [Form::List(_)]) {
            self.shape.merge(Form::List(Shape::default()).into(), Conflict::Json);
        }
        loop {
            let shape = match &mut self.shape.0[..] {
                [Form::List(item)] => item,
                _ => &mut *self.shape,
            };
            if items.next_element_seed(Widen { shape, is_careful: self.is_careful })?.is_none() {
                return Ok(());
            }
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        if !matches!(self.shape.0[..], [Form::Record { .. } | Form::Map { .. }]) {
            let empty = Form::Record { names: vec![OBJECT_NAME.into()], fields: Vec::new() };
            self.shape.merge(empty.into(), Conflict::Json);
        }
        let mut next = 0;
        while let Some(index) =
            members.next_key_seed(Member { object: &mut self.shape.0[0], next })?
        {
            next = index + 1;
            let shape = match &mut self.shape.0[..] {
                [Form::Record { fields, .. }] => &mut fields[index].1,
                [Form::Map { value, .. }] => value,
                _ => &mut *self.shape,
            };
            members.next_value_seed(Widen { shape, is_careful: self.is_careful })?;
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
