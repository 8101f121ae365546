//! The filters `key` and `grep`, which match a record as it is stored and as it is shown.

use std::sync::Arc;

use super::{Decoding, Format, Holds, Part, Payload, Reader, Readers, decode_header};
use crate::finding::{Code, Finding};
use crate::log::Log;
use crate::record::{Batch, Record, RecordSpans, Records};
use crate::scan::{Pattern, RecordTest, Tester};
use crate::schema::JsonSink;
use crate::source::Origin;
use crate::text::canonical::write_canonical;
use crate::text::json_check::skip_string;
use crate::text::{Count, as_text, spelt};

pub(crate) struct ShownTest {
    pub key: Option<Vec<u8>>,
    pub grep: Option<Pattern>,
    pub decoding: Decoding,
    pub log: Log,
}

impl RecordTest for ShownTest {
    fn start(self: Arc<Self>) -> Box<dyn Tester> {
        let readers = Readers::new(&self.decoding, &self.log);
        let wanted =
            self.key.as_deref().filter(|key| matches!(key.trim_ascii(), [b'{' | b'[', ..]));
        let canonical_keys = [false, true].map(|is_protobuf| canonical(wanted?, is_protobuf));
        let binary_key = self.key.as_deref().and_then(from_shown_hex);
        Box::new(ShownTester { test: self, readers, canonical_keys, binary_key, json: Vec::new() })
    }

    fn conclude(&self, undecoded: u64) -> Result<Vec<Finding>, String> {
        let count = Count(undecoded, "record");
        let message = format!("{count} did not decode, so only their stored bytes were searched.");
        let fix = spelt("If their schemas are missing, give them with {--schemas}.");
        Ok(Vec::from_iter(
            (undecoded > 0).then(|| Finding::warning(Code::NotDecoded, message, fix)),
        ))
    }
}

struct ShownTester {
    test: Arc<ShownTest>,
    readers: Readers,
    /// The wanted key if it is an object or an array, as other formats have it and as Protobuf does.
    canonical_keys: [Option<Vec<u8>>; 2],
    /// The bytes that the wanted key spells out, if it is hex.
    binary_key: Option<Vec<u8>>,
    json: Vec<u8>,
}

impl Tester for ShownTester {
    fn test(
        &mut self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        passed: &mut Vec<RecordSpans>,
    ) -> u64 {
        let Self { test, readers, canonical_keys, binary_key, json } = self;
        let (reader, is_control, mut undecoded) = (readers.of(origin), batch.header.control, 0);
        let mut shown = Shown { reader, is_control, json, has_failed: false };
        records.copy_where(passed, |record| {
            let is_spelt = binary_key.is_some() && record.key == binary_key.as_deref();
            let has_key = |key: &Vec<u8>| is_spelt || shown.has_key(record, key, canonical_keys);
            let passes = test.key.as_ref().is_none_or(has_key)
                && test.grep.as_ref().is_none_or(|pattern| shown.has(record, pattern));
            undecoded += u64::from(std::mem::take(&mut shown.has_failed) && !passes);
            passes
        });
        undecoded
    }
}

struct Shown<'a> {
    reader: Reader<'a>,
    is_control: bool,
    json: &'a mut Vec<u8>,
    /// Whether a part of the current record has failed to decode, or lacks its schema.
    has_failed: bool,
}

impl Shown<'_> {
    fn has_key(&mut self, record: &Record<'_>, key: &[u8], forms: &[Option<Vec<u8>>; 2]) -> bool {
        if record.key == Some(key) {
            return true;
        }
        let Some(format) = self.decode(record, Part::Key) else { return false };
        let is_protobuf = format == Format::Protobuf;
        match (&self.json[..], &forms[usize::from(is_protobuf)]) {
            (json, _) if json == key => true,
            (json @ [b'{' | b'[', ..], wanted @ Some(_)) => canonical(json, is_protobuf) == *wanted,
            ([b'"', text @ .., _], _) if !text.contains(&b'\\') => text == key,
            (json @ [b'"', ..], _) => string(json).is_some_and(|text| text.as_bytes() == key),
            _ => false,
        }
    }

    fn has(&mut self, record: &Record<'_>, pattern: &Pattern) -> bool {
        // A match inside a hidden secret would give it away.
        let is_hidden = |value: &&[u8]| {
            self.reader.secrecy.hides(Some(value))
                || super::connect::may_be_settings(record.key, value)
        };
        let value = record.value.filter(|value| !is_hidden(value));
        let headers = record.headers.clone().flat_map(|header| [Some(header.name), header.value]);
        [value, record.key].into_iter().chain(headers).flatten().any(|bytes| pattern.is_in(bytes))
            || [Part::Value, Part::Key]
                .into_iter()
                .any(|part| self.decode(record, part).is_some() && is_in_json(pattern, self.json))
            || record.headers.clone().any(|header| {
                // Text is shown as it is stored.
                let is_binary = header.value.is_some_and(|it| !it.iter().all(u8::is_ascii_graphic));
                self.json.clear();
                let format =
                    is_binary.then(|| decode_header(header, &mut JsonSink::new(self.json)));
                !matches!(format.flatten(), None | Some(Format::Text | Format::Base64))
                    && pattern.is_in(self.json)
            })
    }

    /// Leaves a part in `json` and returns its format, unless it is shown as it is stored.
    #[inline]
    fn decode(&mut self, record: &Record<'_>, part: Part) -> Option<Format> {
        let payload = Payload::of(record, part);
        let bytes = payload.bytes.filter(|_| !self.is_control)?;
        let profile = self.reader.profile(part);
        let is_as_stored = matches!(profile.plain, Some(Holds::Text | Holds::Json | Holds::Bytes))
            && profile.frame(&payload).is_none()
            && self.reader.internal_topic_of(payload).is_none()
            && !super::frameworks::may_be_connects(record.key, bytes)
            && !bytes.starts_with(&[0xff])
            && memchr::memchr(b'\\', bytes).is_none();
        if is_as_stored {
            return None;
        }
        self.json.clear();
        let outcome = self.reader.decode(payload, &mut JsonSink::new(self.json)).ok();
        self.has_failed |= outcome.is_none_or(|it| it.lacks_schema());
        let format = outcome?.format?;
        Some(format).filter(|it| !matches!(it, Format::Text | Format::Base64))
    }
}

/// Looks in the JSON as it is, and with the escapes in its strings undone.
fn is_in_json(pattern: &Pattern, json: &[u8]) -> bool {
    if pattern.is_in(json) {
        return true;
    }
    let is_string = json.starts_with(b"\"");
    if !is_string && memchr::memchr(b'\\', json).is_none() {
        return false;
    }
    let (mut plain, mut rest) = (Vec::with_capacity(json.len()), json);
    while let Some(start) = memchr::memchr(b'"', rest)
        && let Some(after) = skip_string(&rest[start + 1..])
    {
        let quoted = &rest[start..rest.len() - after.len()];
        let text = string(quoted).unwrap_or_default();
        [&rest[..=start], text.as_bytes(), b"\""].iter().for_each(|it| plain.extend_from_slice(it));
        rest = after;
    }
    plain.extend(rest);
    pattern.is_in(if is_string {
        plain.get(1..plain.len() - 1).unwrap_or_default()
    } else {
        &plain
    })
}

/// Reads `0x00ff`, as a listing shows binary data, and `00 ff`, as the page does. Text is never
/// shown so.
fn from_shown_hex(text: &[u8]) -> Option<Vec<u8>> {
    let pairs: Vec<_> = match text.strip_prefix(b"0x") {
        Some(digits) => digits.chunks(2).collect(),
        None => text.split(|&byte| byte == b' ').collect(),
    };
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let byte = |pair: &[u8]| match *pair {
        [high, low] => Some((digit(high)? * 16 + digit(low)?) as u8),
        _ => None,
    };
    pairs.into_iter().map(byte).collect::<Option<Vec<_>>>().filter(|it| as_text(it).is_none())
}

fn string(json: &[u8]) -> Option<String> {
    serde_json::from_slice(json).ok()
}

fn canonical(json: &[u8], is_protobuf: bool) -> Option<Vec<u8>> {
    let mut form = Vec::new();
    write_canonical(serde_json::from_slice(json).ok()?, is_protobuf, &mut form);
    Some(form)
}
