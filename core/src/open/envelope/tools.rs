//! The JSON that tools put around a record.
//!
//! | Tool | Key and value | Headers |
//! |---|---|---|
//! | `kcat -J` | `key`, `payload`: the bytes, raw in a string | names and values in turn, or an object |
//! | `rpk topic consume` | `key`, `value`: strings, left out if empty | `[{key, value}]` |
//! | AWS Lambda, in `records` by partition | base64 | `[{NAME: [bytes]}]` |
//! | REST Proxy 2, a reply | base64, or JSON in place | none; Strimzi's `[{key, value: base64}]` |
//! | REST Proxy 3, a request | `{type, data}` | `[{name, value: base64}]` |

use std::borrow::Cow;

use super::Entry;
use super::json::{Object, Raw};
use crate::assemble::{NewHeader, NewRecord};
use crate::log::Form;
use crate::text::parse_time;

const PLACE: [&str; 3] = ["topic", "partition", "offset"];
const OF_CONSUMERS: [&str; 8] =
    ["topic", "partition", "offset", "timestamp", "key", "value", "value_size", "headers"];
const OF_V3_REQUESTS: [&str; 5] = ["partition_id", "timestamp", "key", "value", "headers"];
const OF_V3_REPLIES: [&str; 3] = ["topic_name", "partition_id", "offset"];
const LACKS_FIELDS: &str = "lacks its partition or offset";

/// `is_listed` says that the object is an item of a list.
pub(super) fn form_of(object: &Object<'_>, is_listed: bool) -> Option<Form> {
    let source = object.text("eventSource");
    let has_place =
        object.has(&PLACE) && object.text("topic").is_some() && object.integer("offset").is_some();
    // Strimzi's bridge has a timestamp too, but as its last field.
    let is_rpks = object
        .position("timestamp")
        .is_some_and(|at| !is_listed || Some(at) < object.position("partition"));
    let has_data = |name: &&str| {
        object.get(name).and_then(Raw::object).is_some_and(|part| {
            part.has(&["data"])
                && part
                    .text("type")
                    .is_some_and(|it| ["BINARY", "JSON", "STRING"].contains(&it.as_str()))
        })
    };
    let is_consumed = object.has_only(&OF_CONSUMERS) && object.has(&["value"]);
    let has_lambdas_records = || {
        let first = object.get("records")?.object()?.0.first()?.1.items()?.first()?.object()?;
        Some(first.has(&PLACE) && first.has(&["timestampType"]))
    };
    Some(match () {
        () if matches!(
            source.as_deref(),
            Some("aws:kafka" | "aws:SelfManagedKafka" | "SelfManagedKafka")
        ) =>
        {
            Form::Lambda
        }
        () if object.has_only(&["records"]) && has_lambdas_records() == Some(true) => Form::Lambda,
        () if object.has(&["key_format", "value_format", "magic"]) => Form::RecordscopeJson,
        () if object.has(&["base_offset", "crc", "magic"]) => Form::RecordscopeJson,
        () if has_place && object.has(&["key", "payload"]) => Form::KcatJson,
        () if has_place && object.has(&["timestampType", "value"]) && is_binary(object) => {
            Form::Lambda
        }
        () if has_place && object.has_only(&OF_CONSUMERS) && is_rpks => Form::Rpk,
        () if has_place && is_consumed && (is_listed || object.has(&["key"])) => Form::RestProxy,
        () if has_place && is_consumed => Form::Rpk,
        // A reply about one topic does not name it.
        () if (is_listed || object.has(&PLACE))
            && is_consumed
            && object.has(&["key"])
            && has_position(object) =>
        {
            Form::RestProxy
        }
        () if object.has_only(&OF_V3_REQUESTS) && ["key", "value"].iter().any(has_data) => {
            Form::RestProxy
        }
        () if object.has(&OF_V3_REPLIES) && object.has(&["cluster_id"]) => Form::RestProxy,
        () => return None,
    })
}

fn has_position(object: &Object<'_>) -> bool {
    object.integer("partition").and(object.integer("offset")).is_some()
}

/// Whether the key and the value could be those of a REST Proxy's binary format.
pub(super) fn is_binary(object: &Object<'_>) -> bool {
    ["key", "value"].iter().filter_map(|name| object.get(name)).all(|part| part.base64().is_some())
}

/// Adds the records in one object, or none. An error is a predicate, such as "lacks its partition or offset".
pub(super) fn read(
    form: Form,
    object: &Object<'_>,
    is_binary: bool,
    mut add: impl FnMut(Entry),
) -> Result<(), &'static str> {
    let plain = |raw: Raw<'_>| Some(raw.content());
    let base64 = |raw: Raw<'_>| raw.base64();
    match form {
        Form::Lambda if object.has(&["records"]) => {
            let partitions = object.get("records").and_then(Raw::object).ok_or(LACKS_FIELDS)?;
            let records =
                partitions.0.iter().map(|(_, records)| records.items()).collect::<Option<Vec<_>>>();
            let records = records.ok_or(LACKS_FIELDS)?.concat();
            let entries =
                records.iter().map(|record| lambda(&record.object().ok_or(LACKS_FIELDS)?));
            entries.collect::<Result<Vec<_>, _>>().map(|all| all.into_iter().for_each(&mut add))
        }
        Form::Lambda => lambda(object).map(add),
        Form::KcatJson if object.has(&["payload_error"]) || object.has(&["key_error"]) => {
            Err("has no bytes, because kcat could not decode them; leave out -s")
        }
        Form::KcatJson => entry(object, ["payload", "ts"], plain, kcat_headers).map(add),
        Form::Rpk if object.has(&["value_size"]) => Err("has no value; leave out --meta-only"),
        Form::Rpk => {
            entry(object, ["value", "timestamp"], plain, |raw| pairs(raw, "key", plain)).map(add)
        }
        _ if object.has(&OF_V3_REPLIES) => {
            Err("is the reply to a produce, which has only the sizes of the key and the value")
        }
        _ if has_position(object) => {
            let part = if is_binary { base64 } else { plain };
            entry(object, ["value", "timestamp"], part, |raw| pairs(raw, "key", base64)).map(add)
        }
        _ => v3_request(object).map(add),
    }
}

fn entry(
    object: &Object<'_>,
    names: [&str; 2],
    part: impl Fn(Raw<'_>) -> Option<Vec<u8>>,
    headers: impl Fn(Raw<'_>) -> Option<Vec<NewHeader>>,
) -> Result<Entry, &'static str> {
    let partition = object.integer("partition").ok_or(LACKS_FIELDS)?;
    let offset = object.integer("offset").filter(|offset| *offset >= 0).ok_or(LACKS_FIELDS)?;
    let record = NewRecord { offset: Some(offset), ..record(object, names, part, headers)? };
    Ok(Entry { topic: object.text("topic"), partition: partition.try_into().ok(), record })
}

fn record(
    object: &Object<'_>,
    [value, timestamp]: [&str; 2],
    part: impl Fn(Raw<'_>) -> Option<Vec<u8>>,
    headers: impl Fn(Raw<'_>) -> Option<Vec<NewHeader>>,
) -> Result<NewRecord, &'static str> {
    let part = |name| {
        object
            .get(name)
            .map(|raw| part(raw).ok_or("has a key or value that is not base64"))
            .transpose()
    };
    let headers = object
        .get("headers")
        .map_or(Some(Vec::new()), headers)
        .ok_or("has headers of an unknown shape")?;
    let timestamp =
        object.integer(timestamp).or_else(|| parse_time(&object.text(timestamp)?, i64::MIN).ok());
    Ok(NewRecord {
        timestamp: timestamp.map(|it| it.max(-1)),
        key: part("key")?,
        value: part(value)?,
        headers,
        ..NewRecord::default()
    })
}

fn pairs(
    list: Raw<'_>,
    name: &str,
    value: impl Fn(Raw<'_>) -> Option<Vec<u8>>,
) -> Option<Vec<NewHeader>> {
    let header = |item: Raw<'_>| {
        let header = item.object()?;
        let value = header.get("value").map_or(Some(None), |raw| value(raw).map(Some))?;
        Some((header.get(name)?.string()?, value))
    };
    list.items()?.into_iter().map(header).collect()
}

fn kcat_headers(raw: Raw<'_>) -> Option<Vec<NewHeader>> {
    let value = |raw: Raw<'_>| raw.unless_null().map(Raw::content);
    if let Some(object) = raw.object() {
        let each = object.0.iter().flat_map(|(name, raw)| {
            raw.items()
                .unwrap_or(vec![*raw])
                .into_iter()
                .map(move |raw| (name.to_vec(), value(raw)))
        });
        return Some(each.collect());
    }
    raw.items()?.chunks(2).map(|pair| Some((pair[0].string()?, value(*pair.get(1)?)))).collect()
}

fn lambda(object: &Object<'_>) -> Result<Entry, &'static str> {
    let byte =
        |number: Raw<'_>| number.integer().filter(|it| (-128..256).contains(it)).map(|it| it as u8);
    let header = |(name, raw): (Cow<'_, [u8]>, Raw<'_>)| {
        let bytes =
            |raw: Raw<'_>| raw.base64().or_else(|| raw.items()?.into_iter().map(byte).collect());
        Some((name.into_owned(), raw.unless_null().map_or(Some(None), |raw| bytes(raw).map(Some))?))
    };
    let headers = |raw: Raw<'_>| {
        let objects = raw.items()?.into_iter().map(Raw::object).collect::<Option<Vec<_>>>()?;
        objects.into_iter().flat_map(|object| object.0).map(header).collect()
    };
    entry(object, ["value", "timestamp"], |raw| raw.base64(), headers)
}

fn v3_request(object: &Object<'_>) -> Result<Entry, &'static str> {
    if !object.has_only(&OF_V3_REQUESTS) {
        return Err(LACKS_FIELDS);
    }
    let part = |raw: Raw<'_>| {
        let part = raw.object()?;
        match (part.text("type").as_deref(), part.get("data")?) {
            (Some("BINARY"), data) => data.base64(),
            (Some("STRING"), data) => data.string(),
            (_, data) => Some(data.0.into()),
        }
    };
    let record =
        record(object, ["value", "timestamp"], part, |raw| pairs(raw, "name", |raw| raw.base64()))?;
    Ok(Entry {
        topic: None,
        partition: object.integer("partition_id").and_then(|it| it.try_into().ok()),
        record,
    })
}
