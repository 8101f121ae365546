//! Reads one line of `build`'s input.
//!
//! | The line is | It becomes |
//! |---|---|
//! | an object with a list of `records` | a batch; bytes are base64 if it has `magic` and `base_offset` |
//! | an object with `key`, `value`, `headers` or `marker` | a record; bytes are text or JSON, unless a format says base64 |
//! | anything else | a record with that line as its value |

mod contents;
pub(super) mod raw;

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use self::contents::{read_bytes, read_headers, read_timestamp};
use super::{NewControl, NewRecord};
use crate::finding::{Code, Finding};
use crate::payload::{Part, SchemaId};
use crate::record::BatchSettings;

pub(super) enum Line {
    Blank,
    Record(NewRecord),
    Batch(BatchSettings, Vec<NewRecord>),
}

type Parsed<T> = Result<T, Box<Finding>>;

const FORMS: &str = "A line is a batch from `batches --records --json`, a record from `records --raw --json`, \
    or one typed like {\"key\": \"k\", \"value\": {\"id\": 1}, \"headers\": {\"name\": \"text\"}}.";

const ONE_PER_LINE: &str = "Put one record on each line: `jq -c '.[]'` does that.";

/// In any case, so that `Key` is refused as a slip and not stored as part of a value.
fn names_a_record<T>(fields: &BTreeMap<String, T>) -> bool {
    fields.keys().any(|name| {
        ["key", "value", "headers", "marker"].iter().any(|known| name.eq_ignore_ascii_case(known))
    })
}

fn is_list_of_records(text: &str) -> bool {
    text.starts_with('[')
        && serde_json::from_str::<Vec<BTreeMap<String, IgnoredAny>>>(text)
            .is_ok_and(|items| items.iter().any(names_a_record))
}

fn refuse(message: impl Into<String>, fix: &str) -> Box<Finding> {
    Finding::error(Code::BadLine, message, fix).into()
}

/// The schema id that a line has for a part, which may be null.
pub(super) type Id = Option<Option<SchemaId>>;

/// Encodes the JSON of a part, or else its text, into a record of a topic.
pub(super) type Fill<'a> = dyn FnMut(&mut NewRecord, Option<&str>, Part, Id, &str) + 'a;

pub(super) fn parse(line: &[u8], mut fill: Option<&mut Fill<'_>>) -> Parsed<Line> {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    let line = line.strip_suffix(b"\r").unwrap_or(line);
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    if let Some((raw, b"")) = raw::RawLine::at_start_of(line) {
        return Ok(Line::Record(raw.record));
    }
    let text = str::from_utf8(line).map_err(|error| {
        refuse(format!("Column {} is not UTF-8 text.", error.valid_up_to() + 1), FORMS)
    })?;
    let mut as_value = || {
        let mut record = NewRecord::default();
        match &mut fill {
            Some(fill) => fill(&mut record, None, Part::Value, None, text),
            None => record.value = Some(line.into()),
        }
        Ok(Line::Record(record))
    };
    match text.trim() {
        "" => return Ok(Line::Blank),
        "[" => {
            return Err(refuse("A JSON list over several lines starts here.", ONE_PER_LINE));
        }
        trimmed if is_list_of_records(trimmed) => {
            return Err(refuse("This is a JSON list of records.", ONE_PER_LINE));
        }
        trimmed if !trimmed.starts_with('{') => return as_value(),
        _ => {}
    }
    // Most lines are records, and those need no look at their fields' names first.
    if let Ok(record) = serde_json::from_str::<RecordLine<'_>>(text)
        && record.key.or(record.value).is_some()
    {
        return record.into_record("text", &mut fill).map(Line::Record);
    }
    let fields: BTreeMap<String, &RawValue> = from_json(text)?;
    let has = |name: &str| fields.contains_key(name);
    if fields.get("records").is_some_and(|records| records.get().starts_with('[')) {
        from_json::<BatchLine<'_>>(text)?.into_batch(fill)
    } else if has("base_offset") && has("crc") {
        Err(refuse(
            "This is a batch without its records.",
            "List the batches with `batches --records --json`.",
        ))
    } else if names_a_record(&fields) {
        from_json::<RecordLine<'_>>(text)?.into_record("text", &mut fill).map(Line::Record)
    } else {
        as_value()
    }
}

fn from_json<'a, T: Deserialize<'a>>(json: &'a str) -> Parsed<T> {
    serde_json::from_str(json).map_err(|error| {
        let text = error.to_string();
        let problem = text
            .split(", expected one of")
            .next()
            .unwrap_or_default()
            .split(" at line ")
            .next()
            .unwrap_or_default();
        let mut refusal = refuse(format!("{problem}."), FORMS);
        refusal.start = Some(error.column() as u64);
        refusal
    })
}

/// Fields that are worked out again, or say where the batch was, are accepted and ignored.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BatchLine<'a> {
    magic: Option<u8>,
    compression: Option<String>,
    timestamp_type: Option<String>,
    base_offset: Option<i64>,
    last_offset: Option<i64>,
    max_timestamp: Option<i64>,
    partition_leader_epoch: Option<i32>,
    producer_id: Option<i64>,
    producer_epoch: Option<i16>,
    base_sequence: Option<i32>,
    transactional: Option<bool>,
    control: Option<bool>,
    delete_horizon: Option<i64>,
    #[serde(borrow)]
    records: Vec<RecordLine<'a>>,
    #[serde(rename = "file")]
    _file: Option<IgnoredAny>,
    #[serde(rename = "topic")]
    _topic: Option<IgnoredAny>,
    #[serde(rename = "partition")]
    _partition: Option<IgnoredAny>,
    #[serde(rename = "topic_id")]
    _topic_id: Option<IgnoredAny>,
    #[serde(rename = "api")]
    _api: Option<IgnoredAny>,
    #[serde(rename = "api_version")]
    _api_version: Option<IgnoredAny>,
    #[serde(rename = "client_id")]
    _client_id: Option<IgnoredAny>,
    #[serde(rename = "correlation_id")]
    _correlation_id: Option<IgnoredAny>,
    #[serde(rename = "connection")]
    _connection: Option<IgnoredAny>,
    #[serde(rename = "frame")]
    _frame: Option<IgnoredAny>,
    #[serde(rename = "time")]
    _time: Option<IgnoredAny>,
    #[serde(rename = "offsets_known")]
    _offsets_known: Option<IgnoredAny>,
    #[serde(rename = "position")]
    _position: Option<IgnoredAny>,
    #[serde(rename = "size")]
    _size: Option<IgnoredAny>,
    #[serde(rename = "crc")]
    _crc: Option<IgnoredAny>,
    #[serde(rename = "crc_valid")]
    _crc_valid: Option<IgnoredAny>,
}

impl BatchLine<'_> {
    fn into_batch(self, mut fill: Option<&mut Fill<'_>>) -> Parsed<Line> {
        // What `batches` prints has both, and what is typed by hand needs neither.
        let format =
            if self.magic.is_some() && self.base_offset.is_some() { "base64" } else { "text" };
        let settings = BatchSettings {
            compression: by_name(self.compression)?,
            timestamp_type: by_name(self.timestamp_type)?,
            base_offset: self.base_offset,
            last_offset: self.last_offset,
            max_timestamp: self.max_timestamp,
            partition_leader_epoch: self.partition_leader_epoch.unwrap_or(-1),
            producer_id: self.producer_id.unwrap_or(-1),
            producer_epoch: self.producer_epoch.unwrap_or(-1),
            base_sequence: self.base_sequence.unwrap_or(-1),
            transactional: self.transactional.unwrap_or(false),
            control: self.control.unwrap_or(false),
            delete_horizon: self.delete_horizon,
            magic: self.magic.unwrap_or(2),
        };
        let records = self.records.into_iter().map(|record| record.into_record(format, &mut fill));
        Ok(Line::Batch(settings, records.collect::<Parsed<_>>()?))
    }
}

fn by_name<T: FromStr<Err = String> + Default>(name: Option<String>) -> Parsed<T> {
    name.map_or(Ok(T::default()), |name| {
        name.parse().map_err(|problem| refuse(format!("{problem}."), FORMS))
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RecordLine<'a> {
    offset: Option<i64>,
    timestamp: Option<&'a RawValue>,
    magic: Option<u8>,
    #[serde(borrow)]
    key: Option<&'a RawValue>,
    #[serde(default, deserialize_with = "present")]
    key_format: Option<Option<String>>,
    value: Option<&'a RawValue>,
    #[serde(default, deserialize_with = "present")]
    value_format: Option<Option<String>>,
    headers: Option<&'a RawValue>,
    header_format: Option<String>,
    marker: Option<Marker>,
    control: Option<ControlFields>,
    topic: Option<serde_json::Value>,
    #[serde(rename = "partition")]
    _partition: Option<IgnoredAny>,
    #[serde(rename = "topic_id")]
    _topic_id: Option<IgnoredAny>,
    #[serde(rename = "api")]
    _api: Option<IgnoredAny>,
    #[serde(rename = "api_version")]
    _api_version: Option<IgnoredAny>,
    #[serde(rename = "client_id")]
    _client_id: Option<IgnoredAny>,
    #[serde(rename = "correlation_id")]
    _correlation_id: Option<IgnoredAny>,
    #[serde(rename = "connection")]
    _connection: Option<IgnoredAny>,
    #[serde(rename = "frame")]
    _frame: Option<IgnoredAny>,
    #[serde(rename = "time")]
    _time: Option<IgnoredAny>,
    #[serde(default, deserialize_with = "present")]
    key_schema_id: Id,
    #[serde(default, deserialize_with = "present")]
    value_schema_id: Id,
    #[serde(rename = "transaction")]
    _transaction: Option<IgnoredAny>,
    #[serde(rename = "refused")]
    _refused: Option<IgnoredAny>,
    #[serde(rename = "error")]
    _error: Option<IgnoredAny>,
}

/// Tells a field that is null from one that is absent.
fn present<'de, D: serde::Deserializer<'de>, T: Deserialize<'de>>(
    field: D,
) -> Result<Option<Option<T>>, D::Error> {
    Option::deserialize(field).map(Some)
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Marker {
    Commit,
    Abort,
}

#[derive(Default, Deserialize)]
struct ControlFields {
    producer_id: Option<i64>,
    producer_epoch: Option<i16>,
    coordinator_epoch: Option<i32>,
}

impl RecordLine<'_> {
    /// Only `records --raw` names both formats and has no text in them; see `RecordLines`.
    fn is_raw(&self) -> bool {
        [&self.key_format, &self.value_format].into_iter().all(|format| {
            format.as_ref().is_some_and(|name| name.as_ref().is_none_or(|name| name == "base64"))
        })
    }

    /// `format` is that of the bytes whose own is not given.
    fn into_record(self, format: &str, fill: &mut Option<&mut Fill<'_>>) -> Parsed<NewRecord> {
        let header_format = if self.is_raw() { "base64" } else { format };
        let control = (self.marker.is_some() || self.control.is_some()).then(|| {
            let fields = self.control.unwrap_or_default();
            let marker = self
                .marker
                .map(|marker| (marker == Marker::Commit, fields.coordinator_epoch.unwrap_or(0)));
            NewControl {
                marker,
                producer: (fields.producer_id.unwrap_or(-1), fields.producer_epoch.unwrap_or(-1)),
            }
        });
        // No command prints headers as an object, so those were typed.
        let are_typed = self.headers.is_some_and(|headers| headers.get().starts_with('{'));
        let header_format =
            self.header_format.as_deref().unwrap_or(if are_typed { "text" } else { header_format });
        if let Some(offset @ ..-1) = self.offset {
            return Err(refuse(
                format!("The offset {offset} is negative."),
                "Offsets start at 0; -1 is a producer's \"not yet assigned\".",
            ));
        }
        let mut record = NewRecord {
            offset: self.offset,
            timestamp: self.timestamp.map(read_timestamp).transpose()?,
            magic: self.magic,
            headers: self
                .headers
                .map_or(Ok(Vec::new()), |headers| read_headers(headers, header_format))?,
            control,
            ..NewRecord::default()
        };
        let topic = self.topic.as_ref().and_then(|it| it.as_str());
        for (part, json, own, id) in [
            (Part::Key, self.key, self.key_format.flatten(), self.key_schema_id),
            (Part::Value, self.value, self.value_format.flatten(), self.value_schema_id),
        ] {
            let is_decoded = match own.as_deref() {
                Some(own) => {
                    id.flatten().is_some() && own != "base64" || matches!(own, "avro" | "protobuf")
                }
                None => format == "text" && record.control.is_none(),
            };
            if let (Some(fill), Some(json), true) = (&mut *fill, json, is_decoded) {
                fill(&mut record, topic, part, id, json.get());
                continue;
            }
            let bytes = read_bytes(part.name(), json, own.as_deref().unwrap_or(format))?;
            *(if part == Part::Key { &mut record.key } else { &mut record.value }) = bytes;
        }
        Ok(record)
    }
}
