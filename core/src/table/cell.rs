//! A value of an Arrow column, to be encoded again.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrowPrimitiveType, StructArray};
use arrow_schema::{DataType, Field, TimeUnit};
use serde_json::Number;

use super::types::Mark;
use crate::payload::Holds;
use crate::schema::{Datum, Encoding, Name, Seen, Visit};

/// One row of a column.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    field: &'a Field,
    array: &'a dyn Array,
    row: usize,
}

impl<'a> Cell<'a> {
    /// `row` must be one of `array`'s.
    pub fn new(field: &'a Field, array: &'a dyn Array, row: usize) -> Self {
        let Some(coded) = array.as_any_dictionary_opt().filter(|it| it.is_valid(row)) else {
            return Self { field, array, row };
        };
        let key = Self { field, array: coded.keys(), row }.seen().integer().unwrap_or_default();
        Self::new(field, coded.values(), key as usize)
    }

    /// The format that a table of ours gives this type to, where there is no schema.
    pub fn plain_format(&self) -> Option<Holds> {
        match self.array.data_type() {
            DataType::Int32 => Some(Holds::Int32),
            DataType::Int64 => Some(Holds::Int64),
            DataType::Float64 => Some(Holds::Float64),
            _ => None,
        }
    }

    fn of<T: ArrowPrimitiveType>(&self) -> T::Native {
        self.array.as_primitive::<T>().value(self.row)
    }

    /// Any type that counts in `unit`, as nanoseconds.
    fn nanos(&self, unit: TimeUnit) -> i128 {
        let data = self.array.to_data();
        let count = match self.array.data_type() {
            DataType::Time32(_) => data.buffer::<i32>(0)[self.row].into(),
            _ => data.buffer::<i64>(0)[self.row],
        };
        i128::from(count) * 10i128.pow(9 - 3 * unit as u32)
    }

    /// The items of all rows of a list or a map, and which are this row's.
    fn items(&self) -> Option<(&'a Field, &'a dyn Array, std::ops::Range<usize>)> {
        let (array, row) = (self.array, self.row);
        let span = |offsets: &[i32]| offsets[row] as usize..offsets[row + 1] as usize;
        Some(match array.data_type() {
            DataType::List(item) => {
                let list = array.as_list::<i32>();
                (item, list.values(), span(list.offsets()))
            }
            DataType::LargeList(item) => {
                let list = array.as_list::<i64>();
                (
                    item,
                    list.values(),
                    list.offsets()[row] as usize..list.offsets()[row + 1] as usize,
                )
            }
            DataType::FixedSizeList(item, size) => {
                let size = *size as usize;
                (item, array.as_fixed_size_list().values(), row * size..(row + 1) * size)
            }
            DataType::Map(entry, _) => {
                (entry, array.as_map().entries(), span(array.as_map().offsets()))
            }
            _ => return None,
        })
    }

    /// The pairs of a map, or of the list of pairs that Polars makes of one.
    fn pairs(&self) -> Option<(&'a StructArray, std::ops::Range<usize>)> {
        let (item, pairs, span) = self.items()?;
        let is_map =
            matches!(self.array.data_type(), DataType::Map(..)) || item.name() == "entries";
        Some((pairs.as_struct_opt().filter(|it| is_map && it.num_columns() == 2)?, span))
    }

    /// The fields of a struct that are not null.
    fn fields(&self) -> impl Iterator<Item = Self> + use<'a> {
        let (own, row) = (self.array.as_struct_opt(), self.row);
        let all = own.into_iter().flat_map(|it| it.fields().iter().zip(it.columns()));
        all.map(move |(field, array)| Self::new(field, array, row)).filter(|it| !it.is_null())
    }

    /// A column of mixed types shows the string "1" and the number 1 alike.
    fn text(&self, text: &'a str) -> Seen<'a> {
        let is_scalar = || matches!(text, "true" | "false") || text.parse::<Number>().is_ok();
        if self.field.metadata().is_empty()
            || Mark::of(self.field) != Some(Mark::Mixed)
            || !is_scalar()
        {
            return Seen::Text(text);
        }
        let doubt = "in a column of mixed types, where it may have been a string or not";
        Seen::Other(
            format!("{text} {doubt} (the columns raw_key and raw_value keep the bytes)").into(),
        )
    }

    fn is_null(&self) -> bool {
        self.array.data_type().is_null() || self.array.is_null(self.row)
    }
}

impl Datum for Cell<'_> {
    const IS_CELL: bool = true;

    fn seen(&self) -> Seen<'_> {
        let (array, row) = (self.array, self.row);
        match array.data_type() {
            _ if self.is_null() => Seen::Null,
            DataType::Boolean => Seen::Boolean(array.as_boolean().value(row)),
            DataType::Int8 => Seen::Integer(self.of::<Int8Type>().into()),
            DataType::Int16 => Seen::Integer(self.of::<Int16Type>().into()),
            DataType::Int32 => Seen::Integer(self.of::<Int32Type>().into()),
            DataType::Int64 => Seen::Integer(self.of::<Int64Type>().into()),
            DataType::UInt8 => Seen::Integer(self.of::<UInt8Type>().into()),
            DataType::UInt16 => Seen::Integer(self.of::<UInt16Type>().into()),
            DataType::UInt32 => Seen::Integer(self.of::<UInt32Type>().into()),
            DataType::UInt64 => Seen::Integer(self.of::<UInt64Type>().into()),
            DataType::Float32 => Seen::Float(self.of::<Float32Type>().into()),
            DataType::Float64 => Seen::Float(self.of::<Float64Type>()),
            DataType::Decimal128(..) => {
                Seen::Decimal(array.as_primitive::<Decimal128Type>().value_as_string(row).into())
            }
            DataType::Utf8 => self.text(array.as_string::<i32>().value(row)),
            DataType::LargeUtf8 => self.text(array.as_string::<i64>().value(row)),
            DataType::Utf8View => self.text(array.as_string_view().value(row)),
            DataType::Binary => Seen::Bytes(array.as_binary::<i32>().value(row)),
            DataType::LargeBinary => Seen::Bytes(array.as_binary::<i64>().value(row)),
            DataType::BinaryView => Seen::Bytes(array.as_binary_view().value(row)),
            DataType::FixedSizeBinary(_) => {
                let bytes = array.as_fixed_size_binary().value(row);
                let is_uuid = self.field.extension_type_name() == Some("arrow.uuid");
                bytes.try_into().ok().filter(|_| is_uuid).map_or(Seen::Bytes(bytes), Seen::Uuid)
            }
            DataType::Date32 => Seen::Date(self.of::<Date32Type>()),
            DataType::Time32(unit) | DataType::Time64(unit) => Seen::Time(self.nanos(*unit)),
            DataType::Timestamp(unit, zone) => {
                Seen::Timestamp(self.nanos(*unit), Some(zone.is_some()))
            }
            DataType::Duration(unit) => Seen::Duration(self.nanos(*unit)),
            DataType::Struct(_) => Seen::Object(self.fields().count()),
            _ if let Some((_, span)) = self.pairs() => Seen::Object(span.len()),
            _ if let Some((.., span)) = self.items() => Seen::List(span.len()),
            other => Seen::Other(format!("a column of the type {other}").into()),
        }
    }

    fn item(&self, index: usize) -> Option<Self> {
        let (field, items, mut span) = self.items()?;
        Some(Self::new(field, items, span.nth(index)?))
    }

    fn member(&self, name: &Name) -> Option<Self> {
        let own = self.array.as_struct_opt()?;
        let (index, field) = own.fields().find(name.as_str())?;
        Some(Self::new(field, own.column(index), self.row)).filter(|it| !it.is_null())
    }

    fn members(&self, visit: &mut Visit<'_, Self>) -> Encoding {
        let Some((pairs, mut span)) = self.pairs() else {
            return self.fields().try_for_each(|it| visit(Seen::Text(it.field.name()), &it));
        };
        let part = |at: usize, row| Self::new(&pairs.fields()[at], pairs.column(at), row);
        span.try_for_each(|row| visit(part(0, row).seen(), &part(1, row)))
    }

    fn branch(&self) -> Option<(&str, Self)> {
        let mut set = self.fields().filter(|_| self.array.as_struct().num_columns() > 1);
        set.next().filter(|_| set.next().is_none()).map(|it| (it.field.name().as_str(), it))
    }

    fn json(&self) -> Option<&str> {
        let Seen::Text(text) = self.seen() else { return None };
        let is_json = || serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok();
        match Mark::of(self.field)? {
            Mark::Mixed if text.starts_with('"') || text == "null" => None,
            _ => is_json().then_some(text),
        }
    }
}
