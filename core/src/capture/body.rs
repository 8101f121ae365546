//! What a capture needs from a message's body: its partitions, errors and records.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::SIZE_FIELD;
use crate::limits::MAX_PARTITIONS_IN_MESSAGE;
use crate::message_spec::{Field, Role, Scalar, Visitor, uuid_text};
use crate::protocol::{self, Api, Direction, RequestHeader, ResponseHeader};
use crate::wire::Malformed;

/// What a message says about one partition, or about a topic or the whole call.
#[derive(Clone, Debug, Default)]
pub(crate) struct Part {
    pub topic: Option<Arc<str>>,
    pub topic_id: Option<[u8; 16]>,
    pub partition: Option<i32>,
    pub error: i16,
    /// The one that is fetched, assigned, committed or looked up.
    pub offset: Option<i64>,
    pub high_watermark: Option<i64>,
    pub last_stable_offset: Option<i64>,
    /// Where they are in the message, which may have been cut before their end.
    pub records: Option<Range<usize>>,
}

/// A topic's name, or else its id, and a partition. Shown as `orders-0`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place(Option<Arc<str>>, Option<[u8; 16]>, Option<i32>);

impl Part {
    pub fn place(&self) -> Place {
        Place(self.topic.clone(), self.topic_id.filter(|_| self.topic.is_none()), self.partition)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let id = self.1.map(uuid_text).unwrap_or_default();
        f.write_str(self.0.as_deref().unwrap_or(&id))?;
        self.2.map_or(Ok(()), |partition| write!(f, "-{partition}"))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Body {
    pub parts: Vec<Part>,
    pub acks: Option<i16>,
    pub is_read_committed: bool,
    /// The producer of an EndTxn, and whether it commits.
    pub producer_id: Option<i64>,
    pub is_commit: Option<bool>,
    pub group: Option<Box<str>>,
    /// The client's name and version, from ApiVersions.
    pub software: [Option<Box<str>>; 2],
    /// The broker's API keys with their newest versions, from ApiVersions.
    pub offered: Vec<(i16, i16)>,
    /// Where its last field ends. For an API without a spec, that is the end of the message.
    pub end: Result<usize, Malformed>,
}

impl Default for Body {
    fn default() -> Self {
        Self {
            parts: Vec::new(),
            acks: None,
            is_read_committed: false,
            producer_id: None,
            is_commit: None,
            group: None,
            software: [None, None],
            offered: Vec::new(),
            end: Ok(0),
        }
    }
}

impl Body {
    /// Reads up to the first field that does not fit, or that `holes` touch. A version that is too
    /// new is read as the newest known.
    pub fn read(
        message: &[u8],
        holes: &[Range<usize>],
        direction: Direction,
        key: i16,
        version: i16,
    ) -> Self {
        let known = Api::from_key(key).and_then(|api| Some((api, api.spec(direction)?)));
        let Some((api, spec)) = known else {
            return Self { end: Ok(message.len()), ..Self::default() };
        };
        let frame = message.get(SIZE_FIELD..).unwrap_or_default();
        let body_at = match direction {
            Direction::Request => RequestHeader::read(frame).map(|header| header.body_at),
            Direction::Response => ResponseHeader::read(frame, key, version).map(|it| it.body_at),
        };
        let mut reader = Reader::new(key, holes);
        reader.body.end = body_at.and_then(|at| {
            reader.touch(0..SIZE_FIELD + at);
            let version = api.body_version(direction, version, &frame[at..]).min(api.versions.last);
            let end = spec.walk(message, SIZE_FIELD + at, version, &mut reader)?;
            Ok(api.body_end(direction, version, message, end))
        });
        reader.finish()
    }

    /// Reads the body of a standalone message, which may lack its size and its header.
    pub fn of_lone(message: &protocol::Message) -> Self {
        let mut reader = Reader::new(message.api_key, &[]);
        reader.body.end = message.walk(&mut reader).map(|end| end.unwrap_or(message.bytes.len()));
        reader.finish()
    }

    pub fn has_records(&self) -> bool {
        self.parts.iter().any(|part| part.records.is_some())
    }
}

struct Reader<'h> {
    body: Body,
    key: i16,
    /// The holes at or after the current position.
    holes: &'h [Range<usize>],
    /// One for the message, and one for each struct that is open.
    open: Vec<Part>,
    /// A field was in a hole, so whatever follows is misread.
    is_blind: bool,
}

impl<'h> Reader<'h> {
    fn new(key: i16, holes: &'h [Range<usize>]) -> Self {
        Self { body: Body::default(), key, holes, open: vec![Part::default()], is_blind: false }
    }

    fn finish(mut self) -> Body {
        while !self.open.is_empty() {
            self.close();
        }
        if self.body.parts.len() > MAX_PARTITIONS_IN_MESSAGE {
            self.body.end = Err(Malformed::new("number of partitions", SIZE_FIELD));
        }
        self.body
    }

    /// Whether the field at `span` is free of holes, as all before it were.
    fn touch(&mut self, span: Range<usize>) -> bool {
        while self.holes.first().is_some_and(|hole| hole.end <= span.start) {
            self.holes = &self.holes[1..];
        }
        self.is_blind |= self.holes.first().is_some_and(|hole| hole.start < span.end);
        !self.is_blind
    }

    fn close(&mut self) {
        let Some(mut part) = self.open.pop() else { return };
        let is_subject = match self.key {
            Api::METADATA => part.topic.is_some(),
            _ => part.partition.is_some(),
        };
        if (is_subject || part.error != 0) && self.body.parts.len() <= MAX_PARTITIONS_IN_MESSAGE {
            for outer in self.open.iter().rev() {
                part.topic = part.topic.or_else(|| outer.topic.clone());
                part.topic_id = part.topic_id.or(outer.topic_id);
            }
            self.body.parts.push(part);
        }
    }

    fn number(&mut self, name: &str, number: i64) {
        let (body, Some(part)) = (&mut self.body, self.open.last_mut()) else { return };
        match name {
            "fetchOffset" | "baseOffset" | "committedOffset" | "offset" => {
                part.offset = Some(number).filter(|&offset| offset >= 0);
            }
            "highWatermark" => part.high_watermark = Some(number),
            "lastStableOffset" => part.last_stable_offset = Some(number),
            "acks" => body.acks = Some(number as i16),
            "producerId" => body.producer_id = Some(number),
            "isolationLevel" => body.is_read_committed = number == 1,
            "apiKey" => body.offered.push((number as i16, -1)),
            "maxVersion" => {
                // Features have a field of this name too.
                if let Some((_, newest @ -1)) = body.offered.last_mut() {
                    *newest = number as i16;
                }
            }
            _ => {}
        }
    }
}

impl Visitor<'_> for Reader<'_> {
    fn value(&mut self, field: &'static Field, value: Scalar<'_>, span: Range<usize>) {
        // Batches have checksums, and may have holes.
        if field.role == Role::Records || !self.touch(span) {
            return;
        }
        let Some(part) = self.open.last_mut() else { return };
        match (field.role, value) {
            (Role::Topic, Scalar::Text(name)) => {
                part.topic = Some(String::from_utf8_lossy(name).into())
            }
            (Role::TopicId, Scalar::Uuid(id)) if id != [0; 16] => part.topic_id = Some(id),
            (Role::Partition, Scalar::Int(index)) => part.partition = Some(index as i32),
            (Role::Error, Scalar::Int(code)) if part.error == 0 => part.error = code as i16,
            (Role::Plain, Scalar::Int(number)) => self.number(field.name, number),
            (Role::Plain, Scalar::Bool(is_commit)) if field.name == "committed" => {
                self.body.is_commit = Some(is_commit);
            }
            (Role::Plain, Scalar::Text(text)) => {
                let slot = match field.name {
                    "groupId" => &mut self.body.group,
                    "clientSoftwareName" => &mut self.body.software[0],
                    "clientSoftwareVersion" => &mut self.body.software[1],
                    _ => return,
                };
                *slot = Some(String::from_utf8_lossy(text).into());
            }
            _ => {}
        }
    }

    /// The records are taken from their length, which is there even if the message ends early.
    fn detail(
        &mut self,
        field: Option<&'static Field>,
        _: &'static str,
        number: i64,
        span: Range<usize>,
    ) {
        let (start, is_records) =
            (span.end, field.is_some_and(|field| field.role == Role::Records));
        if self.touch(span)
            && is_records
            && number > 0
            && let Some(part) = self.open.last_mut()
        {
            part.records = Some(start..start.saturating_add(number as usize));
        }
    }

    fn begin_struct(&mut self, _: &'static Field) {
        if !self.is_blind {
            self.open.push(Part::default());
        }
    }

    fn end_struct(&mut self, _: &'static Field) {
        if !self.is_blind {
            self.close();
        }
    }
}
