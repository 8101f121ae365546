//! Decodes what Connect and Streams put around a key or value.

use super::connect::{may_be_envelope, may_be_settings, without_secrets};
use super::window::Window;
use super::{Format, Framing, Holds, Outcome, Part, Payload, Reader, plain};
use crate::schema::{JsonSink, Options, Sink, Value};

/// Whether JSON may be more than it seems, so that it needs [`Reader::decode_connects`].
#[inline]
pub(super) fn may_be_connects(key: Option<&[u8]>, bytes: &[u8]) -> bool {
    may_be_envelope(bytes) || may_be_settings(key, bytes)
}

impl Reader<'_> {
    /// An envelope's typed payload, or settings with their secrets hidden.
    #[cold]
    pub(super) fn decode_connects(
        &mut self,
        payload: Payload<'_>,
        sink: &mut impl Sink,
    ) -> Option<Outcome> {
        let (bytes, decoding) = (payload.bytes?, self.decoding());
        let format = if may_be_envelope(bytes) {
            let is_asked = !self.profile(payload.part).is_stated() && !self.is_judged(payload.part);
            let last = &mut self.cache.connect_schemas[payload.part as usize];
            let (plan, body) = is_asked.then(|| decoding.0.envelopes.open(bytes, last))??;
            plan.decode(&body, Options::all_types(), sink).ok()?;
            Format::ConnectJson
        } else {
            let json = without_secrets(bytes).filter(|_| !decoding.options().show_secrets)?;
            plain::emit(sink, Value::Json(&json), bytes.len());
            Format::Kafka
        };
        Some(Outcome::new(Framing::None, Some(format), None))
    }

    /// A windowed key as an object, in a topic of such keys.
    #[inline(never)]
    pub(super) fn decode_windowed(
        &mut self,
        payload: Payload<'_>,
        sink: &mut impl Sink,
    ) -> Option<Outcome> {
        let (bytes, windowing) = (payload.bytes?, self.profile(payload.part).window?);
        let window = windowing.split(bytes)?;
        let json = window.json(&self.key_within(window, windowing.inner)?);
        plain::emit(sink, Value::Json(&json), bytes.len());
        Some(Outcome::new(Framing::None, Some(Format::Windowed), None))
    }

    /// `None` if it has a frame and does not decode.
    fn key_within(
        &mut self,
        Window { key, .. }: Window<'_>,
        holds: Option<Holds>,
    ) -> Option<String> {
        let mut json = Vec::new();
        let sink = &mut JsonSink::new(&mut json);
        let frame = Payload::new(Part::Key, Some(key), []).frame();
        match holds {
            _ if self.decode_valid(key, Part::Key, frame.as_ref(), sink).is_some() => {}
            Some(Holds::Schema) if self.decoding().has_schemas() => return None,
            Some(Holds::Int32 | Holds::Int64) => {
                plain::emit(sink, Value::Integer(plain::integer(key)?), 0)
            }
            Some(Holds::Bytes) => plain::emit(sink, Value::Bytes(key), 0),
            _ => _ = plain::decode(key, sink),
        }
        String::from_utf8(json).ok()
    }
}
