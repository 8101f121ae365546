//! One request or response, which may lack its size or its header.
//!
//! | Bytes | Holds |
//! |---|---|
//! | 4 | the size of the rest |
//! | 4 or more | the header |
//! | the rest | the body |

use bytes::Bytes;

use super::{Api, Direction, KafkaError, RequestHeader, header};
use crate::finding::{Code, Finding};
use crate::message_spec::{Mapped, MessageSpec, Role, Visitor};
use crate::text::{Count, spelt};
use crate::wire::Malformed;

pub(super) const SIZE_BYTES: usize = 4;

/// What a message starts with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Start {
    Size,
    Header,
    Body,
}

#[derive(Clone, Debug)]
pub(crate) struct Message {
    pub bytes: Bytes,
    /// Where `bytes` start in the input.
    pub position: u64,
    pub start: Start,
    pub direction: Direction,
    pub api_key: i16,
    pub version: i16,
}

/// The size that `bytes` start with, its own four bytes included.
pub(crate) fn declared_size(bytes: &[u8]) -> Option<usize> {
    usize::try_from(i32::from_be_bytes(*bytes.first_chunk()?)).ok()?.checked_add(SIZE_BYTES)
}

impl Message {
    pub fn api(&self) -> Option<&'static Api> {
        Api::from_key(self.api_key)
    }

    /// Such as `Fetch response`.
    pub fn name(&self) -> String {
        let api = self.api().map_or_else(|| format!("API {}", self.api_key), |api| api.name.into());
        format!("{api} {}", self.direction.name())
    }

    /// The bytes from the header on, if there is one.
    fn frame(&self) -> Option<&[u8]> {
        self.bytes.get(self.header_at()?..)
    }

    fn header_at(&self) -> Option<usize> {
        match self.start {
            Start::Size => Some(SIZE_BYTES),
            Start::Header => Some(0),
            Start::Body => None,
        }
    }

    /// Its size as sent, with the size field, as far as that can be told.
    pub fn size(&self) -> usize {
        let declared = declared_size(&self.bytes).filter(|_| self.start == Start::Size);
        declared.unwrap_or(SIZE_BYTES + self.bytes.len())
    }

    pub fn is_cut_short(&self) -> bool {
        self.start == Start::Size && self.size() > self.bytes.len()
    }

    pub fn client_id(&self) -> Option<String> {
        let frame = self.frame().filter(|_| self.direction == Direction::Request)?;
        Some(String::from_utf8_lossy(RequestHeader::read(frame).ok()?.client_id?).into())
    }

    pub fn correlation_id(&self) -> Option<i32> {
        let at = if self.direction == Direction::Request { 4 } else { 0 };
        Some(i32::from_be_bytes(*self.frame()?.get(at..)?.first_chunk()?))
    }

    /// Hands `read` the header and then the body, each as a spec, a position and a version.
    /// Returns where they end; `None` if the body has no spec.
    fn each_part(
        &self,
        mut read: impl FnMut(&'static MessageSpec, usize, i16) -> Result<usize, Malformed>,
    ) -> Result<Option<usize>, Malformed> {
        let (spec, version) = header::spec(self.direction, self.api_key, self.version);
        let at = self.header_at().map_or(Ok(0), |at| read(spec, at, version))?;
        let Some(api) = self.api() else { return Ok(None) };
        let version = api.body_version(self.direction, self.version, &self.bytes[at..]);
        let spec = api.spec(self.direction).filter(|it| it.versions.contains(version));
        let end = spec.map(|spec| read(spec, at, version)).transpose()?;
        Ok(end.map(|end| api.body_end(self.direction, version, &self.bytes, end)))
    }

    /// Walks the header and the body. Returns where they end; `None` if the body has no spec.
    pub fn walk<'a>(&'a self, visitor: &mut dyn Visitor<'a>) -> Result<Option<usize>, Malformed> {
        self.each_part(|spec, at, version| spec.walk(&self.bytes, at, version, visitor))
    }

    pub fn may_hold_secret(&self) -> bool {
        self.api().is_some_and(Api::may_hold_secret)
    }

    /// The spans of all its bytes, in order.
    pub fn map(&self) -> Vec<Mapped> {
        let size = declared_size(&self.bytes).filter(|_| self.start == Start::Size);
        let size =
            size.map(|size| Mapped::number(0..SIZE_BYTES, "(size)", (size - SIZE_BYTES) as i64));
        let mut spans = Vec::from_iter(size);
        let end =
            self.each_part(|spec, at, version| spec.map(&self.bytes, at, version, &mut spans));
        for span in &mut spans {
            let number = || span.json.as_ref()?.parse::<i16>().ok();
            let name = match span.role {
                Role::Error => number().and_then(KafkaError::from_code).map(|error| error.name),
                Role::ApiKey => number().and_then(Api::from_key).map(|api| api.name),
                _ => continue,
            };
            span.meaning = name.map(Into::into);
        }
        let rest = spans.last().map_or(0, |last| last.span.end)..self.bytes.len();
        if !rest.is_empty() {
            let name = match end {
                Ok(None) => "(body)",
                Ok(Some(end)) if end > rest.start => "not_annotated",
                _ => "unreadable",
            };
            spans.push(Mapped::bytes(rest, name, self.may_hold_secret()));
        }
        spans
    }

    /// What keeps the message from being read to its end, if anything.
    pub fn finding(&self) -> Option<Finding> {
        let (name, version, size) = (self.name(), self.version, self.bytes.len());
        let from = |at: usize| self.position + at as u64..self.position + size as u64;
        if self.is_cut_short() {
            let declared = self.size();
            let lacking = Count((declared - size) as u64, "byte");
            let message =
                format!("The {name} is cut short: it lacks the last {lacking} of {declared}.");
            let fix = "Copy all of it. A large message takes several packets.";
            return Some(Finding::warning(Code::BadMessage, message, fix).at(from(0)));
        }
        let fix = spelt(
            "Check that it was copied whole. For a response, give {--api} and {--api-version} as in its request.",
        );
        let (at, problem) = match self.walk(&mut ()) {
            Ok(None) if self.api().is_none_or(|api| !api.versions.contains(version)) => {
                let message = format!("Kafka 4.4 has no {name} of version {version}.");
                let fix =
                    "A newer Kafka or another vendor's client sent it. Only its header is read.";
                return Some(Finding::warning(Code::UnknownVersion, message, fix).at(from(0)));
            }
            Ok(end) => {
                let end = end.filter(|&end| end < size)?;
                (
                    end,
                    format!("its fields end {} before it does", Count((size - end) as u64, "byte")),
                )
            }
            Err(Malformed { field, at }) => (at, format!("`{field}` is cut short or impossible")),
        };
        let message = format!("The {name} does not fit version {version}: {problem}.");
        Some(Finding::error(Code::BadMessage, message, fix).at(from(at.min(size))))
    }
}
