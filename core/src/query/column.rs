//! The columns of a table of records, by name.

use crate::payload::Part;
use crate::record::{Batch, Record};
use crate::schema::Value;
use crate::schema::shape::{Form, Shape};
use crate::source::Origin;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Column {
    Topic,
    Partition,
    Offset,
    Timestamp,
    TimestampType,
    Api,
    ApiVersion,
    ClientId,
    Refused,
    Transaction,
    ProducerId,
    ProducerEpoch,
    Sequence,
    Size,
    Headers,
    /// The last header of this name.
    Header(String),
    Raw(Part),
    Payload(Part),
    SchemaId(Part),
    Undecoded(Part),
    Error,
    ErrorMessage,
}

pub(super) const NAMED: [(&str, Column); 25] = [
    ("topic", Column::Topic),
    ("partition", Column::Partition),
    ("offset", Column::Offset),
    ("timestamp", Column::Timestamp),
    ("key", Column::Payload(Part::Key)),
    ("value", Column::Payload(Part::Value)),
    ("headers", Column::Headers),
    ("api", Column::Api),
    ("api_version", Column::ApiVersion),
    ("client_id", Column::ClientId),
    ("refused", Column::Refused),
    ("key_schema_id", Column::SchemaId(Part::Key)),
    ("value_schema_id", Column::SchemaId(Part::Value)),
    ("error", Column::Error),
    ("error_message", Column::ErrorMessage),
    ("undecoded_key", Column::Undecoded(Part::Key)),
    ("undecoded_value", Column::Undecoded(Part::Value)),
    ("timestamp_type", Column::TimestampType),
    ("raw_key", Column::Raw(Part::Key)),
    ("raw_value", Column::Raw(Part::Value)),
    ("transaction", Column::Transaction),
    ("producer_id", Column::ProducerId),
    ("producer_epoch", Column::ProducerEpoch),
    ("sequence", Column::Sequence),
    ("size", Column::Size),
];

/// The names that a condition may start a path with.
pub fn column_names() -> Vec<&'static str> {
    NAMED.iter().map(|it| it.0).collect()
}

impl Column {
    /// As in SQL, case does not count.
    pub fn named(name: &str) -> Option<Self> {
        NAMED.into_iter().find(|it| it.0.eq_ignore_ascii_case(name)).map(|it| it.1)
    }

    /// Whether it takes decoding this part.
    pub fn needs(&self, part: Part) -> bool {
        match self {
            Self::Payload(own) | Self::SchemaId(own) | Self::Undecoded(own) => *own == part,
            other => matches!(other, Self::Error | Self::ErrorMessage),
        }
    }

    /// Whether it comes from the part of a batch's header in which merged batches differ.
    pub fn is_of_producer(&self) -> bool {
        matches!(self, Self::ProducerId | Self::ProducerEpoch | Self::Sequence)
    }

    pub fn is_decoded(&self) -> bool {
        self.needs(Part::Key) || self.needs(Part::Value)
    }

    /// Its value, if it is one that is the same for a whole segment or call.
    pub fn of_origin<'a>(&self, origin: &'a Origin) -> Option<Value<'a>> {
        let call = origin.call.as_deref();
        match self {
            Self::Topic => origin.topic.as_deref().map(Value::Text),
            Self::Partition => origin.partition.map(|it| Value::Integer(it.into())),
            Self::Api => call.map(|call| Value::Text(call.api)),
            Self::ApiVersion => call.map(|call| Value::Integer(call.api_version.into())),
            Self::ClientId => call?.client_id.as_deref().map(Value::Text),
            Self::Refused => origin.refusal().map(Value::Text),
            _ => None,
        }
    }

    /// Its value, if it is one that needs no look into a key, a value or a header.
    #[inline]
    pub fn of_record<'a>(
        &self,
        origin: &'a Origin,
        batch @ Batch { header, transaction, .. }: &Batch<'_>,
        record: &Record<'_>,
    ) -> Option<Value<'a>> {
        let unless_none = |number: i64| (number >= 0).then_some(Value::Integer(number));
        match self {
            Self::Partition => {
                batch.partition_of(origin, record).map(|it| Value::Integer(it.into()))
            }
            Self::Offset => (!origin.lacks_offsets).then_some(Value::Integer(record.offset)),
            Self::Timestamp => (record.timestamp != -1).then(|| instant(record.timestamp)),
            Self::TimestampType => Some(Value::Text(header.timestamp_type.name())),
            Self::Transaction => transaction.map(|it| Value::Text(it.name())),
            Self::ProducerId => unless_none(header.producer_id),
            Self::ProducerEpoch => unless_none(header.producer_epoch.into()),
            Self::Sequence => header.sequence_at(record.offset).map(|it| Value::Integer(it.into())),
            Self::Size => Some(Value::Integer(record.payload_size() as i64)),
            _ => self.of_origin(origin),
        }
    }

    /// Its type; `None` where the data decides.
    pub(super) fn shape(&self) -> Option<Shape> {
        Some(Shape::from(match self {
            Self::Payload(_) => return None,
            Self::SchemaId(_) => return Some(Shape(vec![Form::Int64, Form::Text])),
            Self::Timestamp => Form::Timestamp { digits: 3, is_utc: true },
            Self::Raw(_) | Self::Undecoded(_) => Form::Bytes,
            Self::Headers => {
                let fields =
                    vec![("key".into(), Form::Text.into()), ("value".into(), Form::Bytes.into())];
                Form::List(Form::Record { names: Vec::new(), fields }.into())
            }
            Self::Partition
            | Self::Offset
            | Self::ApiVersion
            | Self::ProducerId
            | Self::ProducerEpoch
            | Self::Sequence
            | Self::Size => Form::Int64,
            _ => Form::Text,
        }))
    }
}

/// Kafka's timestamp as a value.
#[inline]
pub(super) fn instant(milliseconds: i64) -> Value<'static> {
    let (seconds, nanos) = (milliseconds.div_euclid(1000), milliseconds.rem_euclid(1000) as u32);
    Value::Timestamp { seconds, nanos: nanos * 1_000_000, digits: 3, is_utc: true }
}
