//! Payloads and header values that need no schema.

use serde::de::IgnoredAny;

use super::embedded::Embedded;
use super::{Format, Framing, Holds, Outcome, Profile, amqp, document};
use crate::finding::Code;
use crate::record::Header;
use crate::schema::{Guid, Sink, Value};
use crate::text::json::is_document;
use crate::text::{as_text, starts_printable};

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
    if let Some(value) = amqp::read(bytes) {
        emit(sink, value, bytes.len());
        return Some(Format::Amqp);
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

/// A header's value as a column has it: text, the digits or JSON of what it decodes to, or hex.
pub(crate) fn header_text(header: Header<'_>) -> Option<std::borrow::Cow<'_, str>> {
    let (bytes, mut json) = (header.value?, Vec::new());
    Some(as_text(bytes).map(Into::into).unwrap_or_else(|| {
        match decode_header(header, &mut crate::schema::JsonSink::new(&mut json)) {
            Some(Format::Base64) => crate::text::preview(bytes, usize::MAX),
            _ => serde_json::from_slice(&json)
                .unwrap_or_else(|_| String::from_utf8_lossy(&json).into_owned())
                .into(),
        }
    }))
}

/// Decodes a payload in its topic's schemaless format. `None` if it breaks a stated format, or is
/// broken JSON. Any other outlier is decoded as what it looks like.
#[inline]
pub(super) fn decode_as(profile: &Profile, bytes: &[u8], sink: &mut impl Sink) -> Option<Outcome> {
    let (holds, has_stated) = (profile.plain?, profile.is_stated());
    let outcome = |format| Outcome::new(Framing::None, Some(format), None);
    let document = || as_text(bytes).filter(|text| is_document(text));
    let (format, value) = match holds {
        Holds::Int32 if bytes.len() == 4 => (Format::Int32, Value::Integer(integer(bytes)?)),
        Holds::Int64 if bytes.len() == 8 => (Format::Int64, Value::Integer(integer(bytes)?)),
        Holds::Float64 if bytes.len() == 8 => {
            (Format::Float64, Value::Double(f64::from_bits(integer(bytes)? as u64)))
        }
        Holds::Json if emit_document(sink, bytes) => return Some(outcome(Format::Json)),
        Holds::Json => match document() {
            Some(json) => (Format::Json, Value::Json(json)),
            None if !has_stated && is_tolerated(bytes, profile.is_strict) => {
                return Some(outcome(decode(bytes, sink)));
            }
            None => other_json(bytes)?,
        },
        Holds::Bytes if !has_stated && Embedded::of(bytes).is_some() => {
            return Some(outcome(decode_binary(bytes, sink)));
        }
        // A key that lacks the window of the others.
        Holds::Windowed => return Some(outcome(decode(bytes, sink))),
        // Random bytes are sometimes text or `{}`, but never a longer JSON document.
        Holds::Bytes => match (!has_stated && bytes.len() > 3).then(document).flatten() {
            Some(json) => (Format::Json, Value::Json(json)),
            None => (Format::Base64, Value::Bytes(bytes)),
        },
        _ if !has_stated => return Some(outcome(decode(bytes, sink))),
        Holds::Text => {
            let text = String::from_utf8_lossy(bytes);
            emit(sink, Value::Text(&text), bytes.len());
            let warning = (text.as_bytes() != bytes).then_some(Code::StringNotUtf8);
            return Some(Outcome { warning, ..outcome(Format::Text) });
        }
        Holds::Uuid => {
            let parsed = || Some(as_text(bytes)?.parse::<Guid>().ok()?.0);
            (Format::Uuid, Value::Uuid(bytes.try_into().ok().or_else(parsed)?))
        }
        Holds::MessagePack | Holds::Cbor => {
            let format = if holds == Holds::Cbor { Format::Cbor } else { Format::MessagePack };
            emit(sink, Value::Json(&document::read_as(format, bytes)?), bytes.len());
            return Some(outcome(format));
        }
        _ => return None,
    };
    emit(sink, value, bytes.len());
    Some(outcome(format))
}

/// Whether it is meant to be an object or an array. Lines of a log start with `[` too.
pub(super) fn starts_like_json(bytes: &[u8]) -> bool {
    match bytes.trim_ascii_start() {
        [b'{', b'"', ..] | [b'[', b'{' | b'[' | b'"', ..] => true,
        start => start.starts_with(b"{") && as_text(bytes).is_some(),
    }
}

/// Whether text by itself starts as an object with a quoted name does, or a list of those.
pub(crate) fn is_meant_as_json(text: &str) -> bool {
    let start = text.trim_start().trim_start_matches('[').trim_start().strip_prefix('{');
    start.is_some_and(|rest| rest.trim_start().starts_with(['"', '\'']))
}

/// Whether a JSON topic may hold this without an error: an empty value, several documents in one,
/// or another format unless the topic is nearly all JSON.
#[cold]
fn is_tolerated(bytes: &[u8], is_pure: bool) -> bool {
    let is_series = |text| {
        serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>().all(|it| it.is_ok())
    };
    !is_pure && !starts_like_json(bytes) || as_text(bytes).is_some_and(is_series)
}

/// Valid JSON that the fast check refuses: a scalar, or a document with a byte order mark or deep
/// nesting.
#[cold]
fn other_json(bytes: &[u8]) -> Option<(Format, Value<'_>)> {
    let text = str::from_utf8(bytes).ok().filter(|_| json_flaw(bytes).is_none())?;
    Some(match text.trim_start().starts_with(['{', '[', '\u{feff}']) {
        true => (Format::Text, Value::Text(text)),
        false => (Format::Json, Value::Json(text)),
    })
}

/// Whether the bytes are a valid JSON value, and then more than white space.
pub(super) fn has_text_after_json(bytes: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(bytes) else { return false };
    let mut parser = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}'));
    <IgnoredAny as serde::Deserialize>::deserialize(&mut parser).is_ok() && parser.end().is_err()
}

/// Why the bytes are not JSON.
pub(super) fn json_flaw(bytes: &[u8]) -> Option<String> {
    let Ok(text) = str::from_utf8(bytes) else { return Some("it is not UTF-8".into()) };
    let parsed = serde_json::from_str::<IgnoredAny>(text.trim_start_matches('\u{feff}'));
    parsed.err().map(|error| error.to_string())
}

/// Decodes a payload by itself, as what it looks like.
#[inline]
pub(super) fn decode(bytes: &[u8], sink: &mut impl Sink) -> Format {
    if emit_document(sink, bytes) {
        return Format::Json;
    }
    if emit_plain_text(sink, bytes) {
        return Format::Text;
    }
    let (format, value) = match as_text(bytes) {
        Some(text) if is_document(text) => (Format::Json, Value::Json(text)),
        Some(text) => (Format::Text, Value::Text(text)),
        None => return decode_binary(bytes, sink),
    };
    emit(sink, value, bytes.len());
    format
}

fn decode_binary(bytes: &[u8], sink: &mut impl Sink) -> Format {
    let embedded = || Some((Format::EmbeddedHeaders, Embedded::of(bytes)?.json()));
    let document = document::read(bytes).or_else(embedded);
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

/// Whether the first `length` bytes are printable ASCII that cannot begin a JSON document. No frame
/// is such text.
#[inline(always)]
pub(super) fn is_plain_text(bytes: &[u8], length: usize) -> bool {
    !matches!(bytes[..length], [b'{' | b'[' | b' ', ..]) && starts_printable(bytes, length)
}

/// False, with nothing in the sink, unless the bytes are such text.
#[inline(always)]
pub(super) fn emit_plain_text(sink: &mut impl Sink, bytes: &[u8]) -> bool {
    let is_plain = is_plain_text(bytes, bytes.len());
    if is_plain {
        sink.begin();
        sink.text(bytes, 0..bytes.len());
        sink.commit();
    }
    is_plain
}

/// False, with nothing in the sink, unless it takes the bytes as a JSON object.
#[inline(always)]
pub(super) fn emit_document(sink: &mut impl Sink, bytes: &[u8]) -> bool {
    if !bytes.starts_with(b"{") {
        return false;
    }
    sink.begin();
    let is_taken = sink.document(bytes);
    if is_taken {
        sink.commit()
    } else {
        sink.roll_back()
    };
    is_taken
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
