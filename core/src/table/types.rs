//! The Arrow type of a [`Shape`].
//!
//! Strings, binaries and lists are the large ones, so that a column over 2 GiB can still be sorted,
//! joined or made into one array. A union is a struct, because Parquet and Polars have no unions.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use arrow_schema::{DataType, Field, FieldRef, Fields, TimeUnit};

use crate::limits::{MAX_COLUMN_DEPTH, MAX_TYPED_COLUMNS};
use crate::schema::shape::{Form, Shape};

/// The digits of the widest decimal that Polars, DuckDB and Spark take.
pub(super) const DECIMAL_DIGITS: usize = 38;
const MARK_KEY: &str = "recordscope.type";
const NAMES_KEY: &str = "recordscope.names";

/// What a field's metadata adds to its type, so that a table's schema can be given back to us.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mark {
    Json,
    Mixed,
    Union,
}

impl Mark {
    fn name(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Mixed => "mixed",
            Self::Union => "union",
        }
    }

    pub fn of(field: &Field) -> Option<Self> {
        let name = field.metadata().get(MARK_KEY)?;
        [Self::Json, Self::Mixed, Self::Union].into_iter().find(|mark| mark.name() == name)
    }

    fn on(self, name: &str, data_type: DataType) -> Field {
        with_metadata(Field::new(name, data_type, true), MARK_KEY, self.name())
    }
}

fn with_metadata(field: Field, key: &str, value: &str) -> Field {
    let old = field.metadata().iter().map(|(key, value)| (key.clone(), value.clone()));
    let all: HashMap<String, String> = old.chain([(key.into(), value.into())]).collect();
    field.with_metadata(all)
}

/// The full names of the record types that a branch of a union takes.
pub(super) fn record_names(field: &Field) -> Option<impl Iterator<Item = &str>> {
    Some(field.metadata().get(NAMES_KEY)?.split('\n'))
}

pub(super) fn field(name: &str, data_type: DataType) -> FieldRef {
    Arc::new(Field::new(name, data_type, true))
}

pub(super) fn fields_of(field: &Field) -> Fields {
    if let DataType::Struct(fields) = field.data_type() { fields.clone() } else { Fields::empty() }
}

pub(super) fn timestamp(digits: u8, is_utc: bool) -> DataType {
    DataType::Timestamp(unit(digits), is_utc.then(|| "UTC".into()))
}

fn unit(digits: u8) -> TimeUnit {
    match digits {
        3 => TimeUnit::Millisecond,
        6 => TimeUnit::Microsecond,
        _ => TimeUnit::Nanosecond,
    }
}

/// What the values of a field show, where its schema allows more than any Arrow type holds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Extremes {
    /// A time is over 292 years from 1970, or a decimal has over [`DECIMAL_DIGITS`] digits.
    pub is_large: bool,
    /// A time is not in whole microseconds.
    pub is_fine: bool,
    /// An integer is beyond those that a double holds.
    pub is_long: bool,
}

impl Extremes {
    pub fn with(self, other: Self) -> Self {
        Self {
            is_large: self.is_large | other.is_large,
            is_fine: self.is_fine | other.is_fine,
            is_long: self.is_long | other.is_long,
        }
    }
}

/// Whether only the values can tell which type holds them.
pub(super) fn depends_on_values(form: &Form) -> bool {
    match *form {
        Form::Decimal { whole, scale } => whole.saturating_add(scale) > DECIMAL_DIGITS,
        _ => {
            matches!(form, Form::Timestamp { digits: 9, .. } | Form::Duration | Form::LongOrDouble)
        }
    }
}

pub(super) struct Typing<'a> {
    /// By the name of a field.
    extremes: &'a BTreeMap<String, Extremes>,
    columns: usize,
}

impl<'a> Typing<'a> {
    pub fn new(extremes: &'a BTreeMap<String, Extremes>) -> Self {
        Self { extremes, columns: 0 }
    }

    pub fn column(&mut self, name: &str, shape: &Shape) -> FieldRef {
        self.of_shape(name, shape, "", 0).into()
    }

    /// `owner` is the nearest field of a record.
    fn of_shape(&mut self, name: &str, shape: &Shape, owner: &str, depth: usize) -> Field {
        match &shape.0[..] {
            [] => Field::new(name, DataType::LargeUtf8, true),
            [form] => self.of_form(name, form, owner, depth),
            forms => {
                let branches = forms.iter().map(|form| {
                    let is_alike = |other: &&Form| other.branch_name() == form.branch_name();
                    let is_unique = forms.iter().filter(is_alike).count() == 1;
                    let Form::Record { names, .. } = form else {
                        return self.of_form(form.branch_name(), form, owner, depth + 1);
                    };
                    let name = if is_unique { form.branch_name() } else { &names[0] };
                    let branch = self.of_form(name, form, owner, depth + 1);
                    with_metadata(branch, NAMES_KEY, &names.join("\n"))
                });
                Mark::Union.on(name, DataType::Struct(branches.collect()))
            }
        }
    }

    fn of_form(&mut self, name: &str, form: &Form, owner: &str, depth: usize) -> Field {
        self.columns += 1;
        let has_room = depth < MAX_COLUMN_DEPTH && self.columns <= MAX_TYPED_COLUMNS;
        let Extremes { is_large, is_fine, is_long } = self
            .extremes
            .get(owner)
            .filter(|_| depends_on_values(form))
            .copied()
            .unwrap_or_default();
        let data_type = match *form {
            Form::Boolean => DataType::Boolean,
            Form::Int32 => DataType::Int32,
            Form::Uint32 => DataType::UInt32,
            Form::Int53 | Form::Int64 => DataType::Int64,
            Form::Uint64 => DataType::UInt64,
            Form::Float => DataType::Float32,
            Form::LongOrDouble if is_long => DataType::LargeUtf8,
            Form::Double | Form::LongOrDouble => DataType::Float64,
            Form::Bytes => DataType::LargeBinary,
            Form::Decimal { whole, scale } if scale <= DECIMAL_DIGITS && !is_large => {
                let precision = whole.saturating_add(scale).min(DECIMAL_DIGITS);
                DataType::Decimal128(precision as u8, scale as i8)
            }
            Form::Date => DataType::Date32,
            Form::Time(3) => DataType::Time32(TimeUnit::Millisecond),
            Form::Time(digits) => DataType::Time64(unit(digits)),
            Form::Timestamp { .. } | Form::Duration if is_large && is_fine => DataType::LargeUtf8,
            Form::Timestamp { digits, is_utc } => {
                timestamp(if is_large { 6 } else { digits }, is_utc)
            }
            Form::Duration => DataType::Duration(unit(if is_large { 6 } else { 9 })),
            Form::Text | Form::Decimal { .. } => DataType::LargeUtf8,
            // Parquet and DuckDB have no empty struct, and Arrow's C interface no name with a NUL.
            Form::Record { ref fields, .. }
                if has_room
                    && !fields.is_empty()
                    && !fields.iter().any(|(name, _)| name.contains('\0')) =>
            {
                let fields =
                    fields.iter().map(|(name, shape)| self.of_shape(name, shape, name, depth + 1));
                DataType::Struct(fields.collect())
            }
            Form::List(ref item) if has_room => {
                DataType::LargeList(self.of_shape("item", item, owner, depth + 1).into())
            }
            Form::Map { ref key, ref value } if has_room => {
                let key = self.of_form("key", key, owner, depth + 2).with_nullable(false);
                let pair = vec![key, self.of_shape("value", value, owner, depth + 2)];
                let entries = Field::new("entries", DataType::Struct(pair.into()), false);
                DataType::Map(entries.into(), false)
            }
            Form::Mixed => return Mark::Mixed.on(name, DataType::LargeUtf8),
            _ => return Mark::Json.on(name, DataType::LargeUtf8),
        };
        Field::new(name, data_type, true)
    }
}

/// A copy of `field` with everything in it nullable, except where Arrow forbids that in a map.
pub(super) fn nullable(field: &Field) -> Field {
    let data_type = match field.data_type() {
        DataType::Struct(fields) => {
            DataType::Struct(fields.iter().map(|it| nullable(it)).collect())
        }
        DataType::List(item) => DataType::List(nullable(item).into()),
        DataType::LargeList(item) => DataType::LargeList(nullable(item).into()),
        DataType::Map(entries, _) => {
            let pair = fields_of(entries);
            let pair = pair.iter().enumerate().map(|(at, it)| nullable(it).with_nullable(at > 0));
            let entries = Field::new(entries.name(), DataType::Struct(pair.collect()), false);
            DataType::Map(entries.into(), false)
        }
        other => other.clone(),
    };
    field.clone().with_data_type(data_type).with_nullable(true)
}
