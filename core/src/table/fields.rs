//! The columns of a table of records. The first seven are named as in Spark's Kafka source.

use std::sync::Arc;

use arrow_schema::{DataType, Field, FieldRef, Fields, Schema};

use super::tree::{Kind, ROOT, Tree};
use super::types::{self, field};
use crate::error::Error;

/// The names of the columns for keys and for values.
pub(super) const PAYLOADS: [&str; 2] = ["key", "value"];
pub(super) const SCHEMA_IDS: [&str; 2] = ["key_schema_id", "value_schema_id"];
pub(super) const UNDECODED: [&str; 2] = ["undecoded_key", "undecoded_value"];
pub(super) const RAW: [&str; 2] = ["raw_key", "raw_value"];
pub(super) const TRANSACTION: &str = "transaction";
/// The columns that `*` leaves out.
pub(super) const ON_REQUEST: [&str; 5] = ["timestamp_type", RAW[0], RAW[1], TRANSACTION, "refused"];
/// More of those, which are about a record's producer and size.
pub(super) const NUMBERS: [(&str, DataType); 4] = [
    ("producer_id", DataType::Int64),
    ("producer_epoch", DataType::Int16),
    ("sequence", DataType::Int32),
    ("size", DataType::Int64),
];
/// What the name of a header's own column starts with.
pub(super) const HEADER: &str = "headers.";

/// A list and not a map, because names may repeat and their order counts.
fn headers() -> FieldRef {
    let name = Field::new("key", DataType::LargeUtf8, false).into();
    let header = DataType::Struct(vec![name, field("value", DataType::LargeBinary)].into());
    let list = DataType::LargeList(Field::new_list_field(header, false).into());
    Arc::new(Field::new("headers", list, false))
}

/// What the input and the user's choices decide about the columns.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Extent {
    pub is_decoded: bool,
    /// Whether records may lack an offset.
    pub has_sets: bool,
    pub has_calls: bool,
}

impl Extent {
    /// All the fields, with binary keys and values, and with ids as numbers. A header has one if it
    /// is `named`.
    pub fn fields<'a>(self, named: impl Iterator<Item = &'a String>) -> Vec<FieldRef> {
        let mut fields = vec![
            field("topic", DataType::LargeUtf8),
            field("partition", DataType::Int32),
            Field::new("offset", DataType::Int64, self.has_sets).into(),
            field("timestamp", types::timestamp(3, true)),
        ];
        fields.extend(PAYLOADS.map(|name| field(name, DataType::LargeBinary)));
        fields.push(headers());
        if self.has_calls {
            fields.push(field("api", DataType::LargeUtf8));
            fields.push(field("api_version", DataType::Int16));
            fields.push(field("client_id", DataType::LargeUtf8));
            fields.push(field("refused", DataType::LargeUtf8));
        }
        if self.is_decoded {
            fields.extend(SCHEMA_IDS.map(|name| field(name, DataType::Int64)));
            fields.extend(["error", "error_message"].map(|name| field(name, DataType::LargeUtf8)));
            fields.extend(UNDECODED.map(|name| field(name, DataType::LargeBinary)));
        }
        fields.push(field("timestamp_type", DataType::LargeUtf8));
        fields.extend(RAW.map(|name| field(name, DataType::LargeBinary)));
        fields.push(field(TRANSACTION, DataType::LargeUtf8));
        fields.extend(NUMBERS.map(|(name, data_type)| field(name, data_type)));
        for name in named.filter(|name| name.starts_with(HEADER) && *name != "headers.*") {
            if fields.iter().all(|it| it.name() != name) {
                fields.push(field(name, DataType::LargeUtf8));
            }
        }
        fields
    }

    /// The names of the columns that a table has unless others are asked for.
    pub fn usual(fields: &[FieldRef]) -> Vec<String> {
        let names = fields.iter().map(|field| field.name().clone());
        let on_request = [&ON_REQUEST[..], &NUMBERS.map(|it| it.0)].concat();
        names.filter(|name| !on_request.contains(&&**name) && !name.starts_with(HEADER)).collect()
    }

    /// Our fields, with the types of those that `given` has too.
    pub fn adopt(self, given: &Schema, columns: &[String]) -> Result<Fields, Error> {
        let named = given.fields().iter().map(|it| it.name()).chain(columns);
        let mut fields = Self { has_calls: true, ..self }.fields(named);
        let kinds = |field: &FieldRef| {
            Tree::new(&vec![field.clone()].into(), false).map(|it| it.kinds(ROOT + 1))
        };
        for theirs in given.fields() {
            let name = theirs.name().as_str();
            let Some(ours) = fields.iter_mut().find(|ours| ours.name() == name) else {
                return Err(Error::Invalid(format!(
                    "the schema has `{name}`, which is no column of records; a payload's fields go in a struct named `key` or `value`"
                )));
            };
            if ours == theirs {
                continue;
            }
            let found: Vec<Kind> = kinds(theirs)?;
            let is_free = self.is_decoded && PAYLOADS.contains(&name)
                || SCHEMA_IDS.contains(&name) && matches!(found[..], [Kind::Text]);
            if !is_free && found != kinds(ours)? {
                let (wanted, found) = (ours.data_type(), theirs.data_type());
                return Err(Error::Invalid(format!("`{name}` is {wanted}, and cannot be {found}")));
            }
            *ours = types::nullable(theirs).into();
        }
        Ok(fields.into())
    }
}
