//! The ways in which a payload names its schema. Numbers are big-endian.
//!
//! | Framing | Layout |
//! |---|---|
//! | Confluent | `00`, 4-byte id, data; or `01`, 16-byte GUID, data |
//! | Confluent header | the same up to the data, in `__key_schema_id` or `__value_schema_id` |
//! | Apicurio | `00`, 4- or 8-byte id, data |
//! | Apicurio header | 8-byte id in `apicurio.PART.globalId` or `.contentId` |
//! | Glue | `03`, `00` or `05` for zlib, 16-byte UUID, data |
//! | Avro single object | `c3 01`, 8-byte little-endian fingerprint, data |
//!
//! Protobuf data starts with a choice of message; see [`super::prefix`].

use std::borrow::Cow;
use std::cell::RefCell;

use flate2::{Decompress, FlushDecompress, Status};

use super::prefix::Prefix;
use super::profile::Name;
use super::{Framing, Part, SchemaId, Wanted};
use crate::limits::MAX_PAYLOAD_SIZE;
use crate::record::{Header, Record};
use crate::schema::{Container, Guid};

pub(super) const GLUE: u8 = 3;
pub(super) const GLUE_ZLIB: u8 = 5;
pub(super) const SINGLE_OBJECT: [u8; 2] = [0xc3, 1];
/// Epoch milliseconds from 2001 to 2100.
pub(crate) const RECENT_TIMES: std::ops::Range<i64> = 1_000_000_000_000..4_102_444_800_000;

/// A key or value, and what its record's headers say about it.
#[derive(Clone, Copy, Debug)]
pub struct Payload<'a> {
    /// Which of the two it is.
    pub part: Part,
    /// `None` for null.
    pub bytes: Option<&'a [u8]>,
    /// The rest of its record; `None` for a standalone payload.
    pub(crate) record: Option<Neighbours<'a>>,
    confluent_id: Option<&'a [u8]>,
    global_id: Option<&'a [u8]>,
    content_id: Option<&'a [u8]>,
    apicurio_type: Option<&'a [u8]>,
    is_apicurio_json: bool,
    /// Whether it is known to have no frame, whatever it starts with.
    is_bare: bool,
}

/// The rest of a payload's record. In Kafka's own topics, the key says what the value is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Neighbours<'a> {
    pub offset: i64,
    pub key: Option<&'a [u8]>,
    pub value: Option<&'a [u8]>,
}

impl Part {
    #[inline(always)]
    pub(crate) fn of<'a>(self, record: &Record<'a>) -> Option<&'a [u8]> {
        if self == Self::Key { record.key } else { record.value }
    }
}

impl<'a> Payload<'a> {
    /// `bytes` is `None` for null. Of two headers with one name the last counts, as in Java.
    #[inline]
    pub fn new(
        part: Part,
        bytes: Option<&'a [u8]>,
        headers: impl IntoIterator<Item = Header<'a>>,
    ) -> Self {
        let mut payload = Self {
            part,
            bytes,
            record: None,
            confluent_id: None,
            global_id: None,
            content_id: None,
            apicurio_type: None,
            is_apicurio_json: false,
            is_bare: false,
        };
        let mut java_class = None;
        for Header { name, value } in headers {
            if name == confluent_header(part).as_bytes() {
                payload.confluent_id = value;
                continue;
            }
            match apicurio_header(part, name) {
                Some(b"globalId") => payload.global_id = value,
                Some(b"contentId") => payload.content_id = value,
                Some(b"encoding") => payload.is_apicurio_json = value == Some(b"JSON"),
                Some(b"type") => payload.apicurio_type = value,
                Some(b"msgType") => java_class = value,
                _ => {}
            }
        }
        Self { apicurio_type: payload.apicurio_type.or(java_class), ..payload }
    }

    /// One part of a record.
    #[inline]
    pub fn of(record: &Record<'a>, part: Part) -> Self {
        let neighbours = Neighbours { offset: record.offset, key: record.key, value: record.value };
        Self::new(part, part.of(record), record.headers.clone()).among(neighbours)
    }

    #[inline]
    pub(crate) fn among(self, record: Neighbours<'a>) -> Self {
        Self { record: Some(record), ..self }
    }

    pub(super) fn without_frame(self) -> Self {
        Self { is_bare: true, confluent_id: None, global_id: None, content_id: None, ..self }
    }

    /// The id that the headers or else the first bytes claim.
    pub fn claimed_id(&self) -> Option<SchemaId> {
        self.frame()?.id
    }

    /// The claimed id, with the numbering that it belongs to.
    pub fn wanted(&self) -> Option<Wanted> {
        Wanted::of(&self.frame()?)
    }

    #[inline]
    pub(crate) fn has_id_in_headers(&self) -> bool {
        self.confluent_id.or(self.global_id).or(self.content_id).is_some()
    }

    /// Whether nothing but its first bytes says what frame it has.
    #[inline]
    pub(super) fn is_framed_by_its_bytes(&self) -> bool {
        !self.is_bare && !self.has_id_in_headers()
    }

    /// Whether it starts with a frame that is likely to be one.
    pub fn is_framed(&self) -> bool {
        self.frame().is_some_and(|frame| frame.has_likely_id())
    }

    /// The frame that the headers or else the first bytes claim. It is no proof.
    #[inline]
    pub(crate) fn frame(&self) -> Option<Frame<'a>> {
        let bytes = self.bytes.filter(|_| !self.is_bare)?;
        if let Some((id, indexes)) = self.confluent_id.and_then(split_confluent) {
            let frame = Frame::new(Framing::ConfluentHeader, Some(id), bytes, bytes);
            return Some(Frame { message: indexes, ..frame });
        }
        // Apicurio's deserializers prefer the content id.
        if let Some(id) = self.content_id.or(self.global_id).and_then(|id| id.try_into().ok()) {
            let id = SchemaId::Number(u64::from_be_bytes(id));
            let frame = Frame::new(Framing::ApicurioHeader, Some(id), bytes, bytes);
            let message = self.apicurio_type.unwrap_or_default();
            let (is_avro_json, has_global_id) = (self.is_apicurio_json, self.content_id.is_none());
            return Some(Frame { message, is_avro_json, has_global_id, ..frame });
        }
        Frame::at_start_of(bytes)
    }
}

pub(super) fn confluent_header(part: Part) -> &'static str {
    if part == Part::Key { "__key_schema_id" } else { "__value_schema_id" }
}

/// The header in which Apicurio names a Protobuf message.
pub(super) fn apicurio_type_header(part: Part) -> &'static str {
    if part == Part::Key { "apicurio.protobuf.type.key" } else { "apicurio.protobuf.type" }
}

/// What follows `apicurio.PART.` in a header's name; `type` for [`apicurio_type_header`].
#[inline]
pub(super) fn apicurio_header(part: Part, name: &[u8]) -> Option<&[u8]> {
    let own = name.strip_prefix(b"apicurio.")?.strip_prefix(part.name().as_bytes());
    let is_type = || name == apicurio_type_header(part).as_bytes();
    own.and_then(|own| own.strip_prefix(b".")).or_else(|| is_type().then_some(b"type"))
}

#[inline]
pub(super) fn split_confluent(bytes: &[u8]) -> Option<(SchemaId, &[u8])> {
    match bytes.split_first()? {
        (0, rest) => {
            let (id, rest) = rest.split_first_chunk()?;
            Some((SchemaId::Number(u32::from_be_bytes(*id).into()), rest))
        }
        (1, rest) => rest.split_first_chunk().map(|(id, rest)| (SchemaId::Guid(Guid(*id)), rest)),
        _ => None,
    }
}

/// A payload taken apart.
#[derive(Clone, Debug)]
pub(crate) struct Frame<'a> {
    pub framing: Framing,
    pub id: Option<SchemaId>,
    pub fingerprint: Option<u64>,
    /// The bytes of the payload before `data`.
    pub size: usize,
    /// Owned if it was compressed.
    pub data: Cow<'a, [u8]>,
    /// The Protobuf message, if it is chosen outside the data: by indexes, or else by name.
    pub message: &'a [u8],
    pub is_avro_json: bool,
    /// Whether a header says that the id is Apicurio's global one.
    pub has_global_id: bool,
}

impl<'a> Frame<'a> {
    #[inline]
    fn new(framing: Framing, id: Option<SchemaId>, payload: &[u8], data: &'a [u8]) -> Self {
        let (size, data) = (payload.len() - data.len(), data.into());
        Self {
            framing,
            id,
            fingerprint: None,
            size,
            data,
            message: &[],
            is_avro_json: false,
            has_global_id: false,
        }
    }

    /// Data alone. `message` names a Protobuf message, or is empty.
    pub fn bare(bytes: &'a [u8], message: &'a str) -> Self {
        Self { message: message.as_bytes(), ..Self::new(Framing::None, None, bytes, bytes) }
    }

    #[inline]
    pub fn at_start_of(bytes: &'a [u8]) -> Option<Self> {
        match bytes {
            // No registry gives out id 0, so that is the upper half of a longer id.
            [0, 0, 0, 0, 0, a, b, c, d, data @ ..] if [*a, *b, *c, *d] != [0; 4] => {
                let id = SchemaId::Number(u32::from_be_bytes([*a, *b, *c, *d]).into());
                Some(Self::new(Framing::Apicurio, Some(id), bytes, data))
            }
            [0 | 1, ..] => split_confluent(bytes)
                .map(|(id, data)| Self::new(Framing::Confluent, Some(id), bytes, data)),
            [GLUE, compression @ (0 | GLUE_ZLIB), rest @ ..] => {
                let (id, data) = rest.split_first_chunk()?;
                let frame = Self::new(Framing::Glue, Some(SchemaId::Guid(Guid(*id))), bytes, data);
                Some(if *compression == 0 {
                    frame
                } else {
                    Self { data: inflate(data)?.into(), ..frame }
                })
            }
            [0xc3, 1, rest @ ..] => {
                let (fingerprint, data) = rest.split_first_chunk()?;
                let frame = Self::new(Framing::AvroSingleObject, None, bytes, data);
                Some(Self { fingerprint: Some(u64::from_le_bytes(*fingerprint)), ..frame })
            }
            _ => bytes
                .starts_with(Container::MAGIC)
                .then(|| Self::new(Framing::AvroContainer, None, bytes, bytes)),
        }
    }

    #[inline]
    pub fn name(&self) -> Name {
        (self.id, self.fingerprint, self.framing, self.has_global_id)
    }

    /// Whether only its first byte marks it as a frame, so that 1 in 256 random payloads are one.
    pub fn has_leading_guid(&self) -> bool {
        self.framing == Framing::Confluent && matches!(self.id, Some(SchemaId::Guid(_)))
    }

    /// The id if it was written little-endian, provided that a registry could have given that out.
    #[inline]
    pub fn little_endian_id(&self) -> Option<u32> {
        let (Framing::Confluent, Some(SchemaId::Number(id))) = (self.framing, self.id) else {
            return None;
        };
        Some((id as u32).swap_bytes()).filter(|swapped| (1..1 << 20).contains(swapped))
    }

    /// Only the way it names a Protobuf message tells Apicurio's 4-byte frame from Confluent's.
    pub fn framing_with(&self, prefix: Prefix) -> Framing {
        match (self.framing, prefix) {
            (Framing::Confluent, Prefix::TypeName) => Framing::Apicurio,
            (framing, _) => framing,
        }
    }

    /// Whether, without a schema or a sample, the payload is more likely an int64 than a very short
    /// frame.
    pub fn is_likely_number(&self, payload: &[u8], part: Part) -> bool {
        let is_time = super::plain::integer(payload).is_some_and(|it| RECENT_TIMES.contains(&it));
        let is_avro_string = self.data.first() == Some(&4);
        self.size == 5 && payload.len() == 8 && (is_time || part == Part::Key && !is_avro_string)
    }

    /// Whether a registry could have given out the id. They count up from 1 or from 100,001, and a
    /// GUID is a hash, so it is not all letters or all small bytes.
    pub fn has_likely_id(&self) -> bool {
        match self.id {
            _ if self.size == 0 || self.framing == Framing::Glue => true,
            Some(SchemaId::Number(id)) => (1..1 << 24).contains(&id),
            Some(SchemaId::Guid(Guid(bytes))) => {
                let count = |is_it: fn(&&u8) -> bool| bytes.iter().filter(is_it).count();
                count(|byte| byte.is_ascii()) < 15 && count(|byte| **byte < 8) < 5
            }
            None => true,
        }
    }
}

/// A whole zlib stream, within the limit.
fn inflate(mut stream: &[u8]) -> Option<Vec<u8>> {
    thread_local!(static INFLATER: RefCell<Decompress> = Decompress::new(true).into());
    INFLATER.with_borrow_mut(|inflater| {
        inflater.reset(true);
        let mut data = Vec::new();
        while data.len() < MAX_PAYLOAD_SIZE {
            data.reserve(stream.len().max(data.len()) + 256);
            let before = inflater.total_in();
            let status = inflater.decompress_vec(stream, &mut data, FlushDecompress::None).ok()?;
            stream = &stream[(inflater.total_in() - before) as usize..];
            match status {
                Status::StreamEnd => return stream.is_empty().then_some(data),
                _ if data.len() < data.capacity() => return None,
                _ => {}
            }
        }
        None
    })
}
