//! The keys and values of Kafka's own topics, whose specs are built in.

use std::collections::BTreeMap;
use std::sync::{LazyLock, Mutex, PoisonError};

use super::byte_map::Piece;
use super::{Format, Framing, Outcome, Part, Payload, Reader, plain};
use crate::finding::{Blame, Code, Finding};
use crate::internal::{Located, Topic, Unreadable};
use crate::limits::MAX_PAYLOAD_GROUPS;
use crate::message_spec::{HIDDEN, Mapped};
use crate::schema::{Name, RecordType, Sink, Value};
use crate::source::Origin;
use crate::text::Count;
use crate::wire::checksum::Crc;

/// What goes around a key's or a value's own fields.
static ENVELOPE: LazyLock<RecordType> = LazyLock::new(|| {
    RecordType::new("KafkaRecord", ["type", "version", "data"].map(Name::new).into(), false)
});

/// A bit for each payload's offset, by its segment and the first offset of its word. A filter and a
/// listing may both meet a payload, and it must count once.
type Offsets = BTreeMap<(u64, i64), u64>;

/// The payloads that one scan could not decode, by topic, part and reason.
#[derive(Default)]
pub(super) struct Undecoded(Mutex<BTreeMap<(Topic, Part, String), Offsets>>);

/// What tells the offsets of one segment from the same ones elsewhere.
pub(super) fn segment_of(origin: &Origin) -> u64 {
    let file = Crc::Castagnoli.of(origin.file.as_deref().unwrap_or_default().as_bytes());
    u64::from(file) << 32 | u64::from(origin.partition.unwrap_or(-1) as u32)
}

impl Undecoded {
    fn note(&self, (topic, segment): (Topic, u64), payload: Payload<'_>, reason: Unreadable) {
        let Some(offset) = payload.record.map(|record| record.offset) else { return };
        let mut groups = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut key = (topic, payload.part, reason.to_string());
        if groups.len() >= MAX_PAYLOAD_GROUPS && !groups.contains_key(&key) {
            key.2 = "it fits no record type of Kafka 4.4".into();
        }
        *groups.entry(key).or_default().entry((segment, offset & !63)).or_default() |=
            1 << (offset & 63);
    }

    /// One warning for each reason.
    pub fn take(&self) -> Vec<Finding> {
        let groups = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        let warn = |((topic, part, reason), offsets): ((Topic, Part, String), Offsets)| {
            let count = offsets.values().map(|bits| u64::from(bits.count_ones())).sum();
            let first =
                offsets.iter().map(|(at, bits)| at.1 + i64::from(bits.trailing_zeros())).min();
            let last = offsets.iter().map(|(at, bits)| at.1 + i64::from(bits.ilog2())).max();
            let (payloads, topic) = (Count(count, part.name()), topic.name());
            Finding::warning(
                Code::UnknownVersion,
                format!("Not decoded: {payloads} of {topic}, because {reason}."),
                "A newer Kafka or another vendor's broker wrote it. `recordscope records INPUT --raw` gives its bytes.",
            )
            .offsets(first, last)
        };
        groups.into_iter().map(warn).collect()
    }
}

impl Reader<'_> {
    /// Which of Kafka's own topics a payload belongs to: by name, or without a name, by content. A
    /// payload that holds a secret counts as metadata whatever its name or schema.
    #[inline]
    pub(super) fn internal_topic_of(&self, payload: Payload<'_>) -> Option<Topic> {
        if self.holds_secret(payload) {
            return Some(Topic::ClusterMetadata);
        }
        let topic = match (self.internal_topic, payload.record) {
            (Some(topic), _) if self.is_internal => return Some(topic),
            (Some(topic), Some(record)) => topic.fits(record.key, record.value).then_some(topic),
            (Some(topic), None) => locate(topic, payload).ok().map(|_| topic),
            (None, Some(record)) if self.is_unnamed => Topic::recognise(record.key, record.value),
            (None, Some(_)) => None,
            (None, None) => Topic::recognise_standalone(payload.bytes?),
        };
        topic.filter(|_| !self.is_judged(payload.part) && !self.profile(payload.part).is_stated())
    }

    /// What to say of a standalone payload that is said to be of one of Kafka's own topics, and
    /// fits none of its records. No producer is to blame for that.
    pub(crate) fn unfit_for_kafkas_topic(&self, payload: Payload<'_>) -> Option<Finding> {
        let topic =
            self.internal_topic.filter(|_| self.is_internal && !self.holds_secret(payload))?;
        let (part, name, reason) =
            (payload.part.name(), topic.name(), locate(topic, payload).err()?);
        let message = format!("It is no {part} of {name} that recordscope knows: {reason}.");
        let fix = "A newer Kafka or another vendor's broker may have written it. `recordscope bytes` shows how far it can be read.";
        Some(Finding::warning(Code::UnknownVersion, message, fix).blaming(Blame::Reader))
    }

    /// Whether it holds a secret. A standalone payload is checked even if it is said to be a key.
    #[inline]
    fn holds_secret(&self, payload: Payload<'_>) -> bool {
        (payload.part == Part::Value || payload.record.is_none())
            && payload.bytes.is_some_and(|bytes| self.secrecy.finds(bytes))
    }

    /// Whether a standalone payload is not a metadata record itself, but contains one that may hold
    /// a secret.
    pub(crate) fn hides_whole(&self, payload: Payload<'_>) -> bool {
        let bytes = payload.bytes.unwrap_or_default();
        self.secrecy.hides_within(bytes)
            && Topic::ClusterMetadata.locate_value(None, bytes).is_err()
    }

    fn shows_secrets(&self) -> bool {
        self.decoding().options().show_secrets
    }

    /// Decodes a payload that is not null, if it is one of Kafka's own.
    pub(crate) fn decode_kafkas(
        &self,
        payload: Payload<'_>,
        sink: &mut impl Sink,
    ) -> Option<Outcome> {
        let (topic, bytes) = (self.internal_topic_of(payload)?, payload.bytes?);
        let format = match locate(topic, payload) {
            Ok(located) => {
                self.emit(located, payload.part, bytes, sink);
                Format::Kafka
            }
            Err(_) if let Some(json) = marker(payload) => {
                plain::emit(sink, Value::Json(&json), bytes.len());
                Format::Kafka
            }
            Err(reason) => {
                if let Some(undecoded) = &self.cache.undecoded {
                    undecoded.note((topic, self.segment), payload, reason);
                }
                let (format, value) = match self.holds_secret(payload) && !self.shows_secrets() {
                    true => (Format::Kafka, Value::Text(HIDDEN)),
                    false => (Format::Base64, Value::Bytes(bytes)),
                };
                plain::emit(sink, value, bytes.len());
                format
            }
        };
        Some(Outcome::new(Framing::None, Some(format), None))
    }

    /// [`Reader::decode`], but one of Kafka's own records comes as JSON. It has no plan to tell a
    /// table its types, so they are inferred.
    #[cfg(feature = "complete")]
    #[inline]
    pub(crate) fn decode_for_table(
        &mut self,
        payload: Payload<'_>,
        sink: &mut impl Sink,
    ) -> Result<Outcome, Box<super::Problem>> {
        let Some(bytes) = payload.bytes.filter(|_| self.internal_topic_of(payload).is_some())
        else {
            return self.decode(payload, sink);
        };
        let mut json = Vec::new();
        let outcome = self.decode(payload, &mut crate::schema::JsonSink::new(&mut json))?;
        let json = str::from_utf8(&json).ok().filter(|_| outcome.format == Some(Format::Kafka));
        plain::emit(sink, json.map_or(Value::Bytes(bytes), Value::Json), bytes.len());
        Ok(outcome)
    }

    fn emit(&self, located: Located, part: Part, bytes: &[u8], sink: &mut impl Sink) {
        let Located { spec, version, body_at, .. } = located;
        sink.begin();
        sink.begin_record(&ENVELOPE);
        sink.field(0, &ENVELOPE.fields[0]);
        sink.value(Value::Text(located.name()), 0..0);
        if part == Part::Value {
            sink.field(1, &ENVELOPE.fields[1]);
            sink.value(Value::Integer(version.into()), 0..0);
        }
        sink.field(2, &ENVELOPE.fields[2]);
        // Locating it has read it once, so this cannot fail.
        let _ = spec.decode(bytes, body_at, version, self.shows_secrets(), sink);
        sink.end_record();
        sink.commit();
    }

    pub(super) fn internal_byte_map(&self, topic: Topic, payload: Payload<'_>) -> Vec<Piece> {
        let bytes = payload.bytes.unwrap_or_default();
        let mut spans = Vec::new();
        let meaning = match locate(topic, payload) {
            Ok(located) => {
                spans = located.prefix(topic, bytes);
                let _ = located.spec.map(bytes, located.body_at, located.version, &mut spans);
                None
            }
            Err(reason) => Some(format!("not decoded, because {reason}")),
        };
        let rest = spans.last().map_or(0, |last| last.span.end)..bytes.len();
        if !rest.is_empty() {
            spans.push(Mapped { meaning, ..Mapped::bytes(rest, "", self.holds_secret(payload)) });
        }
        let piece = |Mapped { span, path, json, meaning, is_secret, .. }| {
            let is_hidden = is_secret && !self.shows_secrets();
            Piece { span, path, json, meaning, is_hidden }
        };
        spans.into_iter().map(piece).collect()
    }
}

/// A standalone payload as the key or the value of a transaction's marker. Nothing else in Kafka's
/// own topics is so short.
fn marker(payload: Payload<'_>) -> Option<String> {
    let (kind, data) = match (payload.part, payload.bytes.filter(|_| payload.record.is_none())?) {
        (Part::Key, [0, 0, 0, 0]) => ("AbortMarker", String::new()),
        (Part::Key, [0, 0, 0, 1]) => ("CommitMarker", String::new()),
        (Part::Value, [0, 0, epoch @ ..]) if epoch.len() == 4 => {
            ("EndTransactionMarker", format!(r#""coordinatorEpoch":{}"#, plain::integer(epoch)?))
        }
        _ => return None,
    };
    Some(format!(r#"{{"type":"{kind}","data":{{{data}}}}}"#))
}

pub(super) fn locate(topic: Topic, payload: Payload<'_>) -> Result<Located, Unreadable> {
    let bytes = payload.bytes.unwrap_or_default();
    match (payload.part, payload.record) {
        (_, None) if topic.has_typed_values() => topic.locate_value(None, bytes),
        _ if topic == Topic::ConsumerProtocol => topic.locate_standalone_value(bytes),
        (Part::Key, _) => topic.locate_key(bytes),
        (Part::Value, Some(record)) => topic.locate_value(record.key, bytes),
        (Part::Value, None) => topic.locate_standalone_value(bytes),
    }
}
