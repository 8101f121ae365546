//! Why a consumer cannot read a payload.
//!
//! Every way to read the bytes is tried, and each that works is a [`Reading`] with some [`Proof`].
//! The one with the strongest proof is the cause. In a tie the first wins, so the order of trying
//! matters.

mod blame;
mod broken;
mod container;
mod copied;
mod flawed;
mod messages;
mod nearly;
mod profiled;
mod reading;
mod sound;
mod text;
mod unframed;

use std::sync::Arc;

pub(super) use nearly::after_own_length;
pub(crate) use reading::{Proof, Reading};

use super::{Cache, Content, Decoding, Format, Frame, Framing, Known, Part, Payload, Profile};
use crate::finding::Code;

/// How many wrappers, such as base64 around gzip, are taken off.
const MAX_WRAPPERS: u8 = 3;

/// Which schemas are tried when the topic has none of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effort {
    /// Plain schema files, since this may happen for every record.
    Quick,
    /// All the schemas at hand.
    Thorough,
}

pub(crate) struct Diagnosis {
    pub best: Reading,
    /// Other causes that explain the bytes exactly.
    pub others: Vec<Reading>,
}

impl Decoding {
    /// Whether the named schema takes the whole payload.
    pub(super) fn fits_bare(&self, Payload { part, bytes, .. }: Payload<'_>) -> bool {
        let bare = Frame::bare(bytes.unwrap_or_default(), self.message_type(part));
        self.named(part).is_some_and(|schema| bare.fit(schema).is_ok())
    }

    /// Whether a schema at hand decodes a standalone payload, with whatever framing.
    pub(crate) fn has_schema_that_decodes(&self, payload: Payload<'_>) -> bool {
        let (mut cache, part) = (Cache::default(), payload.part);
        let reader = self.reader(&mut cache, None);
        let best = reader.diagnose(reader.profile(part).apply(payload), Effort::Thorough).best;
        best.content.is_some() && best.json(self, part).is_some()
    }
}

impl Diagnosis {
    pub fn of(
        decoding: &Decoding,
        expected: &Profile,
        payload: Payload<'_>,
        effort: Effort,
    ) -> Self {
        let (part, bytes) = (payload.part, payload.bytes.unwrap_or_default());
        let is_bare = payload.frame().is_some_and(|it| decoding.may_be_bare(&it, expected))
            && decoding.fits_bare(payload);
        let payload = if is_bare { payload.without_frame() } else { expected.apply(payload) };
        if payload.frame().is_none()
            && let Some(best) = expected.reading(bytes)
        {
            return Self { best, others: Vec::new() };
        }
        let unrelated = match effort {
            _ if !expected.schemas.is_empty() => Vec::new(),
            Effort::Quick => decoding.0.files.clone(),
            Effort::Thorough => decoding.0.catalog.select(|_| true),
        };
        let mut diagnosis =
            Case { decoding, expected, unrelated: &unrelated, part, bytes, depth: 0 }
                .judge(payload.frame());
        let best = &mut diagnosis.best;
        if payload.has_id_in_headers()
            && payload.frame().is_none_or(|it| it.size > 0)
            && best.framing == Framing::None
            && !best.is_sound
        {
            best.cause = Some(Code::IdHeaderCut);
            best.evidence.insert_str(0, "Its header for the schema id holds no whole id. ");
        }
        diagnosis
    }
}

#[derive(Clone, Copy)]
struct Case<'a> {
    decoding: &'a Decoding,
    expected: &'a Profile,
    /// Schemas that are not known to belong to the topic.
    unrelated: &'a [Arc<Known>],
    part: Part,
    bytes: &'a [u8],
    depth: u8,
}

impl Case<'_> {
    fn judge(&self, frame: Option<Frame<'_>>) -> Diagnosis {
        let mut readings = Vec::new();
        let is_in_header = frame.as_ref().is_some_and(|frame| frame.size == 0);
        let sound = frame.as_ref().and_then(|frame| self.sound(frame));
        if !is_in_header {
            readings.extend(self.mangled(sound.as_ref()));
        }
        match (&frame, sound) {
            (Some(frame), Some(sound)) => self.doubt(frame, sound, &mut readings),
            (Some(frame), None) => {
                readings.extend((!is_in_header).then(|| self.copied()).flatten());
                self.broken(frame, &mut readings);
            }
            (None, _) => {}
        }
        if !is_in_header || readings.is_empty() {
            self.unframed(frame.is_some(), &mut readings);
        }
        readings.sort_by_key(|reading| std::cmp::Reverse(reading.proof));
        let mut readings = readings.into_iter();
        let best = readings.next().unwrap_or_else(|| self.unrecognised());
        let mut causes = vec![best.cause, None];
        let is_new = |reading: &Reading| {
            let is_new = reading.proof >= Proof::TopicSchema && !causes.contains(&reading.cause);
            causes.push(reading.cause);
            is_new
        };
        Diagnosis { others: readings.filter(is_new).collect(), best }
    }

    /// The schema that a frame names.
    fn schema_of(&self, frame: &Frame<'_>) -> Result<Option<Arc<Known>>, String> {
        let can_mean =
            |schema: &Arc<Known>| self.decoding.can_mean(frame, schema, self.part, self.expected);
        Ok(self.decoding.schema_of(frame, &self.expected.subject)?.filter(can_mean))
    }

    /// The best reading of bytes that were inside the payload.
    fn inner(&self, bytes: &[u8]) -> Option<Reading> {
        let inner = Case { bytes, depth: self.depth + 1, ..*self };
        let mut best =
            (self.depth < MAX_WRAPPERS).then(|| inner.judge(Frame::at_start_of(bytes)))?.best;
        best.unwrapped.get_or_insert_with(|| bytes.into());
        Some(best)
    }

    /// The first schema with which `read` works. The topic's own are tried first.
    fn search(&self, read: impl Fn(&Arc<Known>) -> Option<Content>) -> Option<(Content, Proof)> {
        if let Some(content) = self.expected.schemas.iter().find_map(&read) {
            return Some((content, Proof::TopicSchema));
        }
        // Almost any bytes fit a schema of one number or string, so such a fit is no evidence.
        let is_convincing =
            |content: &Content| content.plan.full_name().is_some() || self.unrelated.len() == 1;
        let mut found: Vec<_> =
            self.unrelated.iter().rev().filter_map(read).filter(is_convincing).collect();
        // A JSON Schema takes nearly any object, so it counts only if nothing stricter does.
        let wanted = self.decoding.consumer(self.part).map(|consumer| consumer.format());
        let rank = |content: &Content| {
            let format = Format::from(content.plan.format());
            let is_imported =
                content.schema.as_ref().is_some_and(|it| self.decoding.is_imported(it));
            (Some(format) == wanted, format != Format::Json, !is_imported)
        };
        let best = found.iter().map(rank).max()?;
        found.retain(|content| rank(content) == best);
        let mut found = found.into_iter();
        let first = found.next()?;
        // Versions of one registered schema are not ambiguous, but files with the same name may be.
        let is_registered = first.schema.as_ref().is_some_and(|it| it.id().is_some());
        let json = |content: &Content| content.json(Default::default());
        let is_alone = found.all(|other| {
            other.plan.full_name() == first.plan.full_name()
                && (is_registered || json(&other) == json(&first))
        });
        Some((first, if is_alone { Proof::OneSchema } else { Proof::SomeSchemas }))
    }

    fn search_frame(&self, frame: &Frame<'_>) -> Option<(Content, Proof)> {
        let read = |schema: &Arc<Known>| Some(frame.clean_fit(schema)?.content);
        let mut found = self.search(read)?;
        if frame.framing == Framing::None {
            found = self.among_messages_of_data(found);
        }
        let (content, proof) = found;
        // Avro has no names in its data, so two versions can swap a record's fields.
        let value = |it: &Content| it.json(Default::default())?.parse::<serde_json::Value>().ok();
        let is_rival = |other: &Content| {
            other.plan.full_name() == content.plan.full_name()
                && Format::from(other.plan.format()) == Format::Avro
                && value(other) != value(&content)
        };
        let mut versions = self.expected.schemas.iter().filter_map(read);
        let has_rival = self.expected.schemas.len() > 1 && versions.any(|it| is_rival(&it));
        Some((content, if has_rival { Proof::SomeVersions } else { proof }))
    }

    fn bare<'b>(&'b self, bytes: &'b [u8]) -> Frame<'b> {
        Frame::bare(bytes, self.decoding.message_type(self.part))
    }

    fn unrecognised(&self) -> Reading {
        let mut evidence = format!(
            "It starts with the byte {:#04x}, has no known framing, and fits no schema at hand.",
            self.bytes.first().unwrap_or(&0)
        );
        let named = self.decoding.named(self.part);
        if let Some(misfit) = named.and_then(|schema| self.bare(self.bytes).fit(schema).err()) {
            evidence += &format!(" With the one that was named, {misfit}.");
        }
        Reading::new(Code::UnknownFormat, Proof::Guess, evidence)
    }
}

impl Decoding {
    /// The schemas at hand, of any topic, that `data` is a value of.
    pub(crate) fn fitting(&self, frame: &Frame<'_>) -> Vec<Content> {
        let all = self.0.catalog.select(|_| true);
        all.iter().filter_map(|schema| Some(frame.clean_fit(schema)?.content)).collect()
    }
}
