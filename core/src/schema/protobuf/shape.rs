//! The shape of the values that a Protobuf message gives.

use super::types::{self, Field, Kind, Types};
use crate::schema::shape::{Form, Shape, Unfolding};

pub fn of(types: &Types, index: usize, unfolding: &mut Unfolding) -> Shape {
    let message = &types.messages[index];
    unfolding.of(index, |unfolding| {
        Shape::from(match message.form {
            types::Form::Plain => {
                let named = message.record.fields.iter().zip(&message.fields);
                let fields = named
                    .map(|(name, field)| (name.as_str().into(), of_field(types, field, unfolding)));
                let names = vec![message.record.name.as_str().into()];
                Form::Record { names, fields: fields.collect() }
            }
            types::Form::Transparent if message.fields[0].shape == types::Shape::Single => {
                return of_field(types, &message.fields[0], unfolding);
            }
            types::Form::Transparent | types::Form::Value | types::Form::Any => Form::Json,
            types::Form::Timestamp => Form::Timestamp { digits: 9, is_utc: true },
            types::Form::Duration => Form::Duration,
            types::Form::FieldMask => Form::Text,
        })
    })
}

fn of_field(types: &Types, field: &Field, unfolding: &mut Unfolding) -> Shape {
    if let types::Shape::Map(entry) = field.shape {
        let pair = &types.messages[entry].fields;
        let value = of_field(types, &pair[1], unfolding);
        return Form::Map { key: Box::new(of_scalar(pair[0].kind)), value }.into();
    }
    let one = match field.kind {
        Kind::Message(message) => of(types, message, unfolding),
        // Through `unfolding` only to be counted.
        kind => unfolding.of(usize::MAX, |_| of_scalar(kind).into()),
    };
    if field.shape == types::Shape::Single { one } else { Form::List(one).into() }
}

fn of_scalar(kind: Kind) -> Form {
    match kind {
        Kind::Double => Form::Double,
        Kind::Float => Form::Float,
        Kind::Int32 | Kind::Sint32 => Form::Int32,
        Kind::Int64 | Kind::Sint64 => Form::Int64,
        Kind::Uint32 => Form::Uint32,
        Kind::Uint64 => Form::Uint64,
        Kind::Bool => Form::Boolean,
        Kind::String { .. } | Kind::Enum(_) => Form::Text,
        Kind::Bytes | Kind::Message(_) => Form::Bytes,
    }
}
