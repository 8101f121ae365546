//! The shape of the values that an Avro schema gives.

use super::logical::{Logical, Temporal};
use super::types::{Kind, Type};
use crate::schema::Options;
use crate::schema::shape::{Conflict, Form, Shape, Unfolding};

pub fn of(own: Type<'_>, options: Options, unfolding: &mut Unfolding) -> Shape {
    if let Some(form) = own.logical().and_then(|logical| of_logical(logical, options)) {
        return form.into();
    }
    unfolding.of(own.identity().addr(), |unfolding| {
        let mut part = |index: usize| of(own.part(index), options, unfolding);
        Shape::from(match own.kind() {
            Kind::Null => return Shape::default(),
            Kind::Boolean => Form::Boolean,
            Kind::Int => Form::Int32,
            Kind::Long => Form::Int64,
            Kind::Float => Form::Float,
            Kind::Double => Form::Double,
            Kind::Bytes | Kind::Fixed { .. } => Form::Bytes,
            Kind::String | Kind::Enum { .. } => Form::Text,
            Kind::Record { named, fields } => Form::Record {
                names: vec![named.full_name.clone()],
                fields: fields.iter().map(|it| (it.name.clone(), part(it.type_index))).collect(),
            },
            Kind::Array(items) => Form::List(part(*items)),
            Kind::Map(values) => Form::map_of(part(*values)),
            Kind::Union(branches) => {
                let mut union = Shape::default();
                branches.iter().for_each(|&branch| union.add(part(branch), Conflict::Union));
                return union;
            }
        })
    })
}

fn of_logical(logical: Logical, options: Options) -> Option<Form> {
    Some(match logical {
        Logical::Decimal { precision, scale: scale @ 0.. } => {
            Form::Decimal { whole: precision - scale as usize, scale: scale as usize }
        }
        Logical::Decimal { .. } | Logical::VariableScaleDecimal | Logical::Uuid => Form::Text,
        Logical::Duration | Logical::BigDecimal => options.rare_types.then_some(Form::Text)?,
        Logical::Temporal { is_debezium: true, .. } if !options.debezium_times => return None,
        Logical::Temporal { meaning, .. } => match meaning {
            Temporal::Date => Form::Date,
            Temporal::Time(digits) => Form::Time(digits),
            Temporal::Instant(digits) => Form::Timestamp { digits, is_utc: true },
            Temporal::LocalTimestamp(digits) => Form::Timestamp { digits, is_utc: false },
        },
    })
}
