//! The readings of a payload that would be sound, but for a few bytes before or after it.

use super::{Case, Proof, Reading};
use crate::finding::Code;
use crate::payload::embedded::Embedded;
use crate::payload::frame::RECENT_TIMES;
use crate::payload::prefix::Prefix;
use crate::payload::window::Window;
use crate::payload::{Format, Frame, Outline, Part, plain};
use crate::schema::JsonSink;
use crate::text::json::is_document;
use crate::text::{Count, as_text};
use crate::wire::varint;

/// Fewer zeros than this after binary data are likelier nulls of another schema.
const LEAST_PADDING: usize = 4;
/// So many zeros may be the end of the value itself.
const OWN_ZEROS: usize = 32;

/// What follows a varint that gives exactly its length.
#[inline]
pub(in crate::payload) fn after_own_length(bytes: &[u8]) -> Option<&[u8]> {
    let (length, start) = varint::read_unsigned::<5>(bytes, 0)?;
    bytes.get(start..).filter(|rest| length > 1 && rest.len() as u64 == length)
}

impl Case<'_> {
    pub(super) fn length_delimited(&self) -> Option<Reading> {
        let message = self.bare(after_own_length(self.bytes)?);
        let is_protobuf =
            |it: &(crate::payload::Content, Proof)| it.0.plan.message_indexes().is_some();
        if self.search_frame(&self.bare(self.bytes)).is_some() {
            return None;
        }
        let found = self.search_frame(&message).filter(is_protobuf);
        let parses = |frame: &Frame<'_>| Outline::of_protobuf(frame, Prefix::Absent).is_some();
        let is_likely =
            || as_text(self.bytes).is_none() && parses(&message) && !parses(&self.bare(self.bytes));
        (found.is_some() || self.expected.schemas.is_empty() && is_likely()).then_some(())?;
        let evidence = "It is a length and then one Protobuf message, as writeDelimitedTo and ClickHouse write them.";
        let reading = Reading::new(Code::LengthDelimited, Proof::Guess, evidence);
        let reading = Reading {
            format: Some(Format::Protobuf),
            unwrapped: Some(message.data.to_vec()),
            ..reading
        };
        Some(reading.at(0..self.bytes.len() - message.data.len()).holding("The message", found))
    }

    pub(super) fn padded(&self) -> Option<Reading> {
        let end = self.bytes.iter().rposition(|&byte| byte != 0)? + 1;
        let is_json = as_text(&self.bytes[..end]).is_some_and(is_document);
        let last = self.bytes.len().checked_sub(if is_json { 1 } else { LEAST_PADDING })?;
        // The inner readings must not look for padding again.
        let mut ends = (end..=last).take(OWN_ZEROS).filter(|_| self.depth == 0);
        ends.find_map(|end| {
            let inner = self.inner(&self.bytes[..end])?;
            let is_whole =
                inner.content.is_some() && inner.proof >= Proof::OneSchema && !inner.is_broken();
            (is_json || is_whole).then(|| {
                let zeros = Count((self.bytes.len() - end) as u64, "zero byte");
                inner
                    .wrapped(
                        Code::ZeroPadding,
                        &format!("It ends in {zeros} that are no part of the value."),
                    )
                    .at(end..self.bytes.len())
            })
        })
    }

    pub(super) fn with_id_zero(&self) -> Option<Reading> {
        let data = self.bytes.strip_prefix(&[0; 5])?;
        // Protobuf's index of its first message is one more zero.
        let mut starts = [Some(data), data.strip_prefix(&[0])].into_iter().flatten();
        let found = starts.find_map(|data| self.search_frame(&self.bare(data)));
        let evidence = "It has Confluent's frame with the id 0, which no registry gives out.";
        let reading = Reading::new(Code::SchemaIdZero, Proof::Guess, evidence).at(0..5);
        match as_text(data).filter(|it| is_document(it) && found.is_none()) {
            Some(json) => Some(
                Reading { proof: Proof::Structure, ..reading }.showing(Format::Json, json.into()),
            ),
            None => Some(reading.holding("The data", Some(found?))),
        }
    }

    pub(super) fn behind_embedded_headers(&self) -> Option<Reading> {
        let Embedded { headers, payload } = Embedded::of(self.bytes)?;
        let evidence = format!("It starts with Spring Cloud Stream's embedded headers: {headers}.");
        let reading = self.inner(payload)?.wrapped(Code::EmbeddedHeaders, &evidence);
        Some(reading.at(0..self.bytes.len() - payload.len()))
    }

    /// A key without a frame that a window follows. Text is known to be one only as a key.
    pub(super) fn windowed_plain(&self) -> Option<Reading> {
        let is_likely = |it: &Window<'_>| match as_text(it.key) {
            Some(_) => self.part == Part::Key || it.is_evident(),
            None => {
                self.part == Part::Key && it.is_evident() && plain::likely_number(it.key).is_some()
            }
        };
        let window = Window::readings(self.bytes, RECENT_TIMES).find(is_likely)?;
        let mut key = Vec::new();
        plain::decode(window.key, &mut JsonSink::new(&mut key));
        let json = window.json(str::from_utf8(&key).ok()?);
        let reading = self.window_reading(window, Proof::Structure);
        Some(reading.showing(Format::Windowed, json))
    }

    pub(super) fn window_reading(&self, window: Window<'_>, proof: Proof) -> Reading {
        let (size, window) = (self.bytes.len() - window.key.len(), window.describe());
        let evidence = format!("Its last {size} bytes are a window of Kafka Streams, {window}.");
        Reading::new(Code::WindowedKey, proof, evidence)
            .at(self.bytes.len() - size..self.bytes.len())
    }
}
