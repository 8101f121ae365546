//! How likely it is that bytes are Kafka data. This chooses between the ways to decode a pasted
//! text.

use super::envelope;
use super::signature::{signature, starts_with_intact_batch};
use crate::codec::Compression;
use crate::log::{Form, starts_like_batch};
use crate::payload::{self, Decoding, Outline, Payload};
use crate::text::as_text;

/// Fewer bytes than this fit a schema or an outline by chance.
const MIN_EVIDENCE_SIZE: usize = 8;
/// A schema id, and nothing after it.
const BARE_FRAME_SIZE: usize = 5;
const PAYLOAD_SIGNATURES: [&[u8]; 2] = [b"Obj\x01", b"\xac\xed\x00\x05"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Evidence {
    None,
    /// Text, or the outline of Avro or Protobuf.
    Plausible,
    /// A frame, a signature or a batch's header.
    Likely,
    /// A schema at hand decodes it.
    Fits,
    /// A checksum is right, or a whole format parses.
    Certain,
}

impl Evidence {
    pub fn of(bytes: &[u8], decoding: &Decoding) -> Self {
        let is_whole_format =
            matches!(signature(bytes), Some(Form::Capture | Form::Tar | Form::Zip));
        if starts_with_intact_batch(bytes)
            || is_whole_format
            || crate::capture::lone_packet(bytes).is_some()
            || envelope::recognise(bytes).is_some()
        {
            return Self::Certain;
        }
        if super::messages::is_message(bytes) {
            return Self::Certain;
        }
        if as_text(bytes).is_some() {
            return if bytes.len() >= 4 { Self::Plausible } else { Self::None };
        }
        let payload = Payload::new(decoding.options().standalone_part(), Some(bytes), []);
        let is_framed = bytes.len() > BARE_FRAME_SIZE && has_convincing_frame(bytes, payload);
        let is_worth_decoding = is_framed || bytes.len() >= MIN_EVIDENCE_SIZE;
        if is_worth_decoding && decoding.has_schemas() && decoding.has_schema_that_decodes(payload)
        {
            return Self::Fits;
        }
        let has_signature = Compression::recognise(bytes).is_some()
            || PAYLOAD_SIGNATURES.iter().any(|signature| bytes.starts_with(signature));
        if is_framed || has_signature || starts_like_batch(bytes) {
            return Self::Likely;
        }
        if has_outline(bytes) { Self::Plausible } else { Self::None }
    }
}

/// Whether the payload has a frame other than a GUID's, which 1 in 256 random payloads seem to
/// have.
fn has_convincing_frame(bytes: &[u8], payload: Payload<'_>) -> bool {
    payload.is_framed() && bytes[0] != 1
}

fn has_outline(bytes: &[u8]) -> bool {
    let outline = || Outline::of(&payload::Frame::bare(bytes, ""));
    (bytes.len() >= MIN_EVIDENCE_SIZE).then(outline).flatten().is_some_and(|outline| {
        let in_strings: usize = outline.strings.iter().flatten().map(String::len).sum();
        outline.fields.is_some() || in_strings >= MIN_EVIDENCE_SIZE.max(bytes.len() / 4)
    })
}
