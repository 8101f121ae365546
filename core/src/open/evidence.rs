//! How surely some bytes are Kafka's. This is what settles between the readings of a text.

use super::envelope;
use crate::codec::Compression;
use crate::log::{Form, starts_like_batch};
use crate::ops::explain;
use crate::payload::{self, Decoding, Outline, Payload};
use crate::record::BatchStart;
use crate::text::as_text;

/// Fewer bytes than this fit a schema or an outline by chance.
const TELLING_SIZE: usize = 8;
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
        let payload = Payload::new(decoding.part(), Some(bytes), []);
        let is_framed = bytes.len() > BARE_FRAME_SIZE && has_telling_frame(bytes, payload);
        if decoding.has_schemas() && (is_framed || bytes.len() >= TELLING_SIZE) {
            let explanation = explain::payload(decoding, payload);
            if explanation.schema.is_some() && explanation.value.is_some() {
                return Self::Fits;
            }
        }
        let has_signature = Compression::recognise(bytes).is_some()
            || PAYLOAD_SIGNATURES.iter().any(|signature| bytes.starts_with(signature));
        if is_framed || has_signature || starts_like_batch(bytes) {
            return Self::Likely;
        }
        if has_outline(bytes) { Self::Plausible } else { Self::None }
    }
}

/// One in 256 random runs of bytes starts like a frame with a GUID, which is too many.
fn has_telling_frame(bytes: &[u8], payload: Payload<'_>) -> bool {
    payload.is_framed() && bytes[0] != 1
}

fn has_outline(bytes: &[u8]) -> bool {
    let outline = || Outline::of(&payload::Frame::bare(bytes, ""));
    (bytes.len() >= TELLING_SIZE).then(outline).flatten().is_some_and(|outline| {
        let in_strings: usize = outline.strings.iter().flatten().map(String::len).sum();
        outline.fields.is_some() || in_strings >= TELLING_SIZE.max(bytes.len() / 4)
    })
}

pub(super) fn starts_with_intact_batch(bytes: &[u8]) -> bool {
    BatchStart::peek(bytes).filter(BatchStart::is_well_formed).is_some_and(|peeked| {
        bytes.get(..peeked.size()).is_some_and(|batch| peeked.compute_crc(batch) == peeked.crc)
    })
}

/// The form that the first bytes of an input announce.
pub(super) fn signature(start: &[u8]) -> Option<Form> {
    Some(match start {
        [0x1f, 0x8b, 8, ..] => Form::Gzip,
        // Parallel zstd starts with a skippable frame.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Form::Zstd,
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Form::Zip,
        _ if super::container::is_tar(start) => Form::Tar,
        _ if crate::capture::is_capture(start) => Form::Capture,
        _ => return None,
    })
}
