//! Payloads and header values that need no schema.

use super::{Format, document};
use crate::record::Header;
use crate::schema::{Sink, Value};
use crate::text::as_text;
use crate::text::json::is_document;

/// Spring Kafka writes these as binary numbers, some of any length.
const NUMERIC_HEADERS: [&str; 7] = [
    "original-offset",
    "original-partition",
    "original-timestamp",
    "retry_topic-attempts",
    "retry_topic-backoff-timestamp",
    "kafka_deliveryAttempt",
    "kafka_replyPartition",
];

/// Decodes a header's value into `sink`. Text stays text, even if it is JSON.
#[inline]
pub fn decode_header(header: Header<'_>, sink: &mut impl Sink) -> Option<Format> {
    let Some(bytes) = header.value else {
        emit(sink, Value::Null, 0);
        return None;
    };
    if let Some(text) = as_text(bytes) {
        emit(sink, Value::Text(text), bytes.len());
        return Some(Format::Text);
    }
    let is_numeric = NUMERIC_HEADERS.iter().any(|name| header.name.ends_with(name.as_bytes()));
    Some(match integer(bytes).filter(|_| is_numeric) {
        Some(number) => {
            emit(sink, Value::Integer(number), bytes.len());
            if bytes.len() > 4 { Format::Int64 } else { Format::Int32 }
        }
        None => decode_binary(bytes, sink),
    })
}

#[inline]
pub(super) fn decode(bytes: &[u8], sink: &mut impl Sink) -> Format {
    let (format, value) = match as_text(bytes) {
        Some(text) if is_document(text) => (Format::Json, Value::Json(text)),
        Some(text) => (Format::Text, Value::Text(text)),
        None => return decode_binary(bytes, sink),
    };
    emit(sink, value, bytes.len());
    format
}

fn decode_binary(bytes: &[u8], sink: &mut impl Sink) -> Format {
    let document = document::read(bytes);
    let (format, value) = match &document {
        Some((format, json)) => (*format, Value::Json(json)),
        None => likely_number(bytes).unwrap_or((Format::Base64, Value::Bytes(bytes))),
    };
    emit(sink, value, bytes.len());
    format
}

#[inline]
pub(super) fn emit(sink: &mut impl Sink, value: Value<'_>, size: usize) {
    sink.begin();
    sink.value(value, 0..size);
    sink.commit();
}

/// Two's complement of up to eight bytes.
pub(super) fn integer(bytes: &[u8]) -> Option<i64> {
    let (&first, rest) = bytes.split_first().filter(|_| bytes.len() <= 8)?;
    Some(rest.iter().fold(i64::from(first as i8), |number, &byte| number << 8 | i64::from(byte)))
}

/// Any four or eight bytes are a number, so only small integers and short decimals count.
pub(super) fn likely_number(bytes: &[u8]) -> Option<(Format, Value<'static>)> {
    match bytes {
        [0 | 0xff, _, _, _] => Some((Format::Int32, Value::Integer(integer(bytes)?))),
        [0 | 0xff, _, _, _, _, _, _, _] => Some((Format::Int64, Value::Integer(integer(bytes)?))),
        _ => {
            let number = f64::from_be_bytes(bytes.try_into().ok()?);
            let is_short = (1e-6..1e12).contains(&number.abs()) && number.to_string().len() <= 13;
            is_short.then_some((Format::Float64, Value::Double(number)))
        }
    }
}
