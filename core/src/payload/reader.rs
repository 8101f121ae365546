//! Decodes one payload after another. A valid one costs no lock and no allocation.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use memchr::memmem::Finder;

use super::connect::LastSchema;
use super::diagnose::{Diagnosis, Effort, Reading, after_own_length};
use super::fit::{Read, unknown_fields, violation};
use super::frameworks::may_be_connects;
use super::internal::{Undecoded, segment_of};
use super::prefix::Prefix;
use super::profile::{Name, Topic};
use super::repeats::{Repeat, Repeats};
use super::{
    Consumer, Decoding, Format, Frame, Framing, Holds, Known, Outline, Part, Payload, Pending,
    Profile, SchemaId, Secrecy, plain,
};
use crate::finding::{Blame, Code};
use crate::internal;
use crate::limits::MAX_COUNTED_ITEMS;
use crate::schema::{Container, MessageChoice, NullSink, Plan, SchemaError, Sink, Value};
use crate::source::Origin;
use crate::text::as_text;
use crate::text::json::is_document;

/// U+FFFD, which decoding bytes as UTF-8 leaves for what it cannot read.
pub(super) static REPLACEMENT: LazyLock<Finder<'static>> =
    LazyLock::new(|| Finder::new("\u{fffd}"));

/// Where the first U+FFFD is, if the bytes may have passed through a string.
#[inline]
pub(super) fn first_replacement(bytes: &[u8]) -> Option<usize> {
    REPLACEMENT.find(bytes).filter(|_| simdutf8::basic::from_utf8(bytes).is_ok())
}

type Found = BTreeMap<(Name, Part), Option<Arc<Known>>>;

/// What one thread remembers from payload to payload.
#[derive(Default)]
pub struct Cache {
    owner: Option<Decoding>,
    /// The catalog's round, which changes when its answers expire.
    round: u64,
    topic: Option<(String, Arc<Topic>)>,
    schemas: Found,
    /// The topic that is being read, which `schemas` and `repeats` are of.
    current: Option<Arc<Topic>>,
    /// The plans resolved against the reader's schema, by the address of the writer's plan. The
    /// schema in each entry keeps that address valid.
    resolved: BTreeMap<usize, (Arc<Known>, Result<Plan, SchemaError>)>,
    /// For keys and for values.
    pub(super) connect_schemas: [LastSchema; 2],
    pub(super) repeats: [Repeats; 2],
    /// That of the scan that is being read for.
    pub(super) undecoded: Option<Arc<Undecoded>>,
}

/// What a payload turned out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// How it names its schema.
    pub framing: Framing,
    /// What the sink was given; `None` for null.
    pub format: Option<Format>,
    /// The id in its frame.
    pub schema_id: Option<SchemaId>,
    /// Whether it has Protobuf fields that its schema lacks; see [`Reader::unknown_fields`].
    pub has_unknown_fields: bool,
    /// What is wrong with it, though Java's deserializer gives this value.
    pub warning: Option<Code>,
}

impl Outcome {
    pub(super) const fn new(
        framing: Framing,
        format: Option<Format>,
        schema_id: Option<SchemaId>,
    ) -> Self {
        Self { framing, format, schema_id, has_unknown_fields: false, warning: None }
    }

    /// Whether the payload names a schema, and was left as bytes for want of it.
    pub(crate) fn lacks_schema(&self) -> bool {
        self.format == Some(Format::Base64) && self.framing != Framing::None
    }
}

/// Why a payload is not what it should be.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {message}", cause.name())]
#[non_exhaustive]
pub struct Problem {
    /// The cause.
    pub cause: Code,
    /// Whether recordscope only lacks a schema or a key to read it.
    pub is_readers: bool,
    /// The evidence. Not yet escaped.
    pub message: String,
    /// What to do.
    pub fix: String,
    /// What the payload holds after all, as JSON.
    pub value: Option<String>,
}

/// Decodes the payloads of one topic.
pub struct Reader<'a> {
    decoding: &'a Decoding,
    pub(super) cache: &'a mut Cache,
    /// Kafka's own topics have version numbers that look like frames.
    pub(crate) is_internal: bool,
    /// Which of Kafka's own topics its name says it is, if its specs are known.
    pub(super) internal_topic: Option<internal::Topic>,
    /// Whether nothing but a file's name hints at the topic.
    pub(super) is_unnamed: bool,
    pub(crate) secrecy: Secrecy,
    /// In one of Kafka's own topics, see [`segment_of`].
    pub(super) segment: u64,
}

impl Decoding {
    /// A reader for the records of `origin`, or for standalone payloads.
    pub fn reader<'a>(&'a self, cache: &'a mut Cache, origin: Option<&Origin>) -> Reader<'a> {
        let round = self.0.catalog.round();
        if !cache
            .owner
            .as_ref()
            .is_some_and(|it| Arc::ptr_eq(&it.0, &self.0) && cache.round == round)
        {
            *cache = Cache { owner: Some(self.clone()), round, ..Cache::default() };
        }
        let name = self.topic_name(origin);
        let is_internal = name.starts_with("__");
        let pending = origin.and_then(Pending::of);
        let undecoded = pending.map(|it| &it.undecoded);
        if cache.undecoded.as_ref().map(Arc::as_ptr) != undecoded.map(Arc::as_ptr) {
            cache.undecoded = undecoded.cloned();
        }
        let topic = match pending.filter(|_| !is_internal) {
            Some(pending) => pending.topic(),
            None => {
                // Not `!=`: with AVX-512, glibc takes 70 ns to compare two empty strings.
                cache.topic.take_if(|(cached, _)| cached.bytes().ne(name.bytes()));
                &cache.topic.get_or_insert_with(|| (name.into(), self.unsampled(name))).1
            }
        };
        // In another topic, the same id may be of another context.
        if !cache.current.as_ref().is_some_and(|last| Arc::ptr_eq(last, topic)) {
            (cache.schemas, cache.current) = (Found::new(), Some(topic.clone()));
            cache.repeats = Default::default();
        }
        let internal_topic = internal::Topic::of_name(name);
        let is_unnamed =
            origin.is_none_or(|it| it.topic.is_none()) && self.options().topic.only().is_none();
        let secrecy = Secrecy::of_topic(self.options().show_secrets, name, origin);
        let segment = origin.filter(|_| is_internal).map_or(0, segment_of);
        Reader { decoding: self, cache, is_internal, internal_topic, is_unnamed, secrecy, segment }
    }
}

impl<'a> Reader<'a> {
    pub(crate) fn decoding(&self) -> &'a Decoding {
        self.decoding
    }

    /// Gives `sink` exactly one value, or nothing if there is a problem.
    #[inline]
    pub fn decode(
        &mut self,
        payload: Payload<'_>,
        sink: &mut impl Sink,
    ) -> Result<Outcome, Box<Problem>> {
        let Some(bytes) = payload.bytes else {
            plain::emit(sink, Value::Null, 0);
            return Ok(Outcome::new(Framing::None, None, None));
        };
        if self.internal_topic_of(payload).is_some()
            && let Some(outcome) = self.decode_kafkas(payload, sink)
        {
            return Ok(outcome);
        }
        let (part, profile) = (payload.part, self.profile(payload.part));
        let wrapped = match profile.window {
            Some(_) => self.decode_windowed(payload, sink),
            None if may_be_connects(payload.record.and_then(|it| it.key), bytes) => {
                self.decode_connects(payload, sink)
            }
            None => None,
        };
        if let Some(outcome) = wrapped {
            return Ok(outcome);
        }
        if let Some(repeat) = self.repeat_of(payload)
            && let Some(outcome) = repeat.decode(bytes, self.decoding.shown(), sink)
        {
            return Ok(outcome);
        }
        let profile = self.profile(part);
        let frame = profile.frame(&payload).filter(|_| !self.is_internal);
        if profile.plain.is_some() && frame.is_none() {
            let outcome = plain::decode_as(profile, bytes, sink);
            return outcome.map_or_else(|| self.decode_suspect(payload, sink), Ok);
        }
        if frame.as_ref().is_some_and(|it| self.decoding.may_be_bare(it, profile))
            && let Some(outcome) = self.decode_valid(bytes, part, None, sink)
        {
            return Ok(outcome);
        }
        if let Some(outcome) = self.decode_valid(bytes, part, frame.as_ref(), sink) {
            return Ok(outcome);
        }
        // In a topic of binary data, a frame with an unknown id may be a coincidence.
        let is_frame = frame.is_some() && self.profile(part).plain != Some(Holds::Bytes);
        if self.is_judged(part) || is_frame && self.decoding.has_schemas() {
            return self.decode_suspect(payload, sink);
        }
        Ok(self.without_schema(payload, sink))
    }

    #[inline(always)]
    fn repeat_of(&self, payload: Payload<'_>) -> Option<&Repeat> {
        let bytes = payload.bytes?;
        let repeat = self.cache.repeats[payload.part as usize].of(bytes)?;
        (payload.is_framed_by_its_bytes() && first_replacement(bytes).is_none()).then_some(repeat)
    }

    /// What can be told of a payload that was decoded as [`Format::Base64`].
    pub fn outline(&self, payload: Payload<'_>) -> Option<Outline> {
        let profile = self.profile(payload.part);
        match profile.frame(&payload).filter(Frame::has_likely_id) {
            _ if self.is_internal || profile.is_stated() && profile.plain.is_some() => None,
            Some(frame) => Outline::of(&frame),
            None => Outline::of_protobuf(&Frame::bare(payload.bytes?, ""), Prefix::Absent),
        }
    }

    /// The Protobuf fields that a payload has and its schema lacks, as a JSON object by path.
    pub fn unknown_fields(&self, payload: Payload<'_>) -> Option<String> {
        let repeated = |it: &Repeat| unknown_fields(&it.plan, it.start.strip_from(payload.bytes?)?);
        let diagnosed = || self.diagnose(payload, Effort::Quick).best.content?.unknown_fields();
        let bare = self.cache.repeats[payload.part as usize].bare.as_ref();
        let repeat = self.repeat_of(payload).or(bare.filter(|_| payload.frame().is_none()));
        repeat.and_then(repeated).or_else(diagnosed)
    }

    /// Every reading of a payload that is not null.
    pub(crate) fn diagnose(&self, payload: Payload<'_>, effort: Effort) -> Diagnosis {
        Diagnosis::of(self.decoding, self.profile(payload.part), payload, effort)
    }

    #[inline]
    pub(crate) fn profile(&self, part: Part) -> &Profile {
        profile_in(&self.cache.current, part)
    }

    /// Whether anything says what this part should be.
    #[inline]
    pub(crate) fn is_judged(&self, part: Part) -> bool {
        !self.profile(part).schemas.is_empty() || self.decoding.consumer(part).is_some()
    }

    /// The fast path: `None`, with nothing in the sink, if the payload needs a closer look.
    #[inline]
    pub(super) fn decode_valid(
        &mut self,
        bytes: &[u8],
        part: Part,
        frame: Option<&Frame<'_>>,
        sink: &mut impl Sink,
    ) -> Option<Outcome> {
        let (decoding, expected) = (self.decoding, profile_in(&self.cache.current, part));
        let (consumer, bare) =
            (decoding.consumer(part), Frame::bare(bytes, decoding.message_type(part)));
        let (frame, schema) = match frame {
            Some(frame) => {
                let own = find(&mut self.cache.schemas, decoding, frame, part, expected)
                    .filter(|schema| decoding.can_mean(frame, schema, part, expected));
                let stand_in = || decoding.stand_in(part).or_else(|| expected.stand_in(frame));
                (frame, own.or_else(|| stand_in().filter(|_| frame.has_likely_id()))?)
            }
            None => (&bare, decoding.named(part)?),
        };
        let is_usual = match consumer {
            Some(consumer) => {
                frame.framing == Framing::Confluent && consumer.format() == schema.format()
            }
            None => {
                frame.framing.is_confluent()
                    || !expected.is_confluent && frame.framing != Framing::AvroContainer
            }
        };
        let may_be_framed_twice =
            schema.is_bytes && frame.data.first().is_some_and(|&byte| byte < 2);
        let may_have_length = frame.framing == Framing::None
            && schema.format() == Format::Protobuf
            && after_own_length(bytes).is_some();
        if !is_usual || may_have_length || may_be_framed_twice || first_replacement(bytes).is_some()
        {
            return None;
        }
        let is_foreign = !expected.schemas.is_empty() && !expected.has(schema);
        if is_foreign && schema.is_bytes {
            return None;
        }
        // Nearly any Protobuf parses as any message, so a doubtful payload is first decoded without
        // output.
        let needs_trial = match schema.format() {
            Format::Protobuf => is_foreign || consumer.is_some(),
            format => format == Format::Json && decoding.options().validate,
        };
        if needs_trial {
            let read = frame.decode(schema, decoding.shown(), |_| Ok(None), &mut NullSink).ok()?;
            let is_sound = read.decoded.unknown_fields == 0 && read.prefix != Prefix::Unsigned;
            (is_sound && violation(read.plan, &frame.data).is_none()).then_some(())?;
        }
        let resolved = &mut self.cache.resolved;
        let adapt = |plan: &Plan| {
            let Some(reader) = decoding.reader_schema(part) else { return Ok(None) };
            let resolve = || (schema.clone(), read_as(plan, reader));
            resolved
                .entry(std::ptr::from_ref(plan).addr())
                .or_insert_with(resolve)
                .1
                .clone()
                .map(Some)
        };
        let Read { plan, prefix, start, decoded } =
            frame.decode(schema, decoding.shown(), adapt, sink).ok()?;
        let outcome = Outcome::new(frame.framing_with(prefix), Some(schema.format()), frame.id);
        let depends_on_more = needs_trial
            || is_foreign
            || schema.is_bytes
            || consumer.is_some()
            || decoding.reader_schema(part).is_some()
            || expected.plain.is_some()
            || decoding.may_be_bare(frame, expected)
            // What follows id 0 may make it a longer id.
            || frame.id == Some(SchemaId::Number(0));
        let is_first_form =
            schema.format() != Format::Protobuf || prefix == Prefix::forms(frame.framing)[0];
        let is_all_in_bytes = matches!(frame.data, Cow::Borrowed(_))
            && (frame.size > 0 || frame.framing == Framing::None);
        if is_all_in_bytes && is_first_form && !depends_on_more {
            self.cache.repeats[part as usize].add(&bytes[..frame.size + start], plan, outcome);
        }
        Some(Outcome { has_unknown_fields: decoded.unknown_fields > 0, ..outcome })
    }

    #[cold]
    fn decode_suspect(
        &mut self,
        payload: Payload<'_>,
        sink: &mut impl Sink,
    ) -> Result<Outcome, Box<Problem>> {
        let diagnosis = self.diagnose(payload, Effort::Quick);
        let reading = &diagnosis.best;
        if let Some(cause) = self.fault(payload.part, reading) {
            let value = reading.json(self.decoding, payload.part);
            let (message, fix) = (reading.evidence.clone(), reading.fix(payload.part));
            let is_readers = self.blame(payload.part, reading) == Some(Blame::Reader);
            return Err(Box::new(Problem { cause, is_readers, message, fix, value }));
        }
        let sound = reading.content.as_ref().filter(|_| reading.is_sound);
        let plan = sound.and_then(|content| self.decoding.plan_to_show(content, payload.part).ok());
        match sound.zip(plan) {
            Some((content, plan))
                if reading.framing != Framing::AvroContainer
                    && plan.decode(&content.body, self.decoding.shown(), sink).is_ok() =>
            {
                Ok(Outcome {
                    framing: reading.framing,
                    format: Some(plan.format().into()),
                    schema_id: reading.schema_id,
                    has_unknown_fields: content.unknown_fields().is_some(),
                    warning: reading.flaw(),
                })
            }
            _ => Ok(self.without_schema(payload, sink)),
        }
    }

    fn without_schema(&self, payload: Payload<'_>, sink: &mut impl Sink) -> Outcome {
        let (bytes, profile) = (payload.bytes.unwrap_or_default(), self.profile(payload.part));
        let Some(frame) = profile.likely_frame(&payload).filter(|_| !self.is_internal) else {
            return plain::decode_as(profile, bytes, sink).unwrap_or_else(|| {
                Outcome::new(Framing::None, Some(plain::decode(bytes, sink)), None)
            });
        };
        let is_container = frame.framing == Framing::AvroContainer
            && Container::open(bytes).and_then(|it| it.decode(Default::default(), sink)).is_ok();
        let format = match as_text(&frame.data).filter(|text| is_document(text)) {
            _ if is_container => Format::Avro,
            Some(json) => {
                plain::emit(sink, Value::Json(json), bytes.len());
                Format::Json
            }
            None if frame.size == 0 && as_text(bytes).is_some() => plain::decode(bytes, sink),
            None => {
                plain::emit(sink, Value::Bytes(bytes), bytes.len());
                Format::Base64
            }
        };
        Outcome::new(frame.framing, Some(format), frame.id)
    }

    /// The cause, if the reading is an error for a record of this topic.
    pub(crate) fn fault(&self, part: Part, reading: &Reading) -> Option<Code> {
        let cause = reading.cause.filter(|_| reading.flaw().is_none())?;
        let is_fault = match self.decoding.consumer(part) {
            Some(Consumer::String) => {
                !matches!(reading.format, Some(Format::Text | Format::Json | Format::ConnectJson))
                    || reading.framing != Framing::None
            }
            Some(_) => true,
            None if reading.is_sound => {
                self.profile(part).is_confluent && !reading.framing.is_confluent()
            }
            None => self.is_judged(part) || reading.is_broken(),
        };
        is_fault.then_some(cause)
    }
}

#[inline]
fn profile_in(current: &Option<Arc<Topic>>, part: Part) -> &Profile {
    &current.as_ref().expect("making a reader sets its topic")[part as usize]
}

#[inline]
fn find<'c>(
    schemas: &'c mut Found,
    decoding: &Decoding,
    frame: &Frame<'_>,
    part: Part,
    expected: &Profile,
) -> Option<&'c Arc<Known>> {
    if schemas.len() > MAX_COUNTED_ITEMS {
        schemas.clear();
    }
    schemas
        .entry((frame.name(), part))
        .or_insert_with(|| decoding.schema_of(frame, &expected.subject).ok().flatten())
        .as_ref()
}

pub(crate) fn read_as(writer: &Plan, reader: &Known) -> Result<Plan, SchemaError> {
    writer.read_as(counterpart(writer, reader)?)
}

/// A Protobuf reader takes its message of the same name, or else in the same place.
pub(crate) fn counterpart<'k>(writer: &Plan, reader: &'k Known) -> Result<&'k Plan, SchemaError> {
    let plans = reader.plans.as_deref().map_err(Clone::clone)?;
    let same_name = MessageChoice::Name(writer.full_name().unwrap_or_default()).choose(plans);
    let same_place =
        || MessageChoice::Indexes(writer.message_indexes().unwrap_or_default()).choose(plans);
    let is_one = plans.len() == 1 && reader.format() != Format::Protobuf;
    if is_one { Ok(&plans[0]) } else { same_name.or_else(|_| same_place()) }
}
