//! A request and its response.

use std::net::SocketAddr;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use super::SIZE_FIELD;
use super::body::{Body, Part};
use super::flow::Stamp;
use crate::finding::{Code, Finding};
use crate::message_spec::uuid_text;
use crate::protocol::{Api, Direction};
use crate::scan::Filter;

/// The memory that a message or a part takes, besides its bytes.
const OVERHEAD: usize = 256;

/// One request or response.
pub(crate) struct CapturedMessage {
    /// The message with its size field. Emptied once nothing needs it.
    pub bytes: Bytes,
    /// As sent, with the size field.
    pub size: usize,
    /// Whether all of it is in the capture. If not, `bytes` end early or have zeros in `holes`.
    pub is_whole: bool,
    holes: Vec<Range<usize>>,
    /// The packet that completed it.
    pub stamp: Stamp,
    /// Where it starts in an input that is not a capture. Such a message has no stamp.
    pub position: Option<u64>,
    pub body: Body,
}

impl CapturedMessage {
    pub(super) fn new(bytes: Vec<u8>, size: usize, holes: Vec<Range<usize>>, stamp: Stamp) -> Self {
        let is_whole = bytes.len() == size && holes.is_empty();
        Self {
            bytes: bytes.into(),
            size,
            is_whole,
            holes,
            stamp,
            position: None,
            body: Body::default(),
        }
    }

    /// The bytes before the first that is lost.
    pub fn intact(&self) -> &[u8] {
        &self.bytes[..self.holes.first().map_or(self.bytes.len(), |hole| hole.start)]
    }

    /// What its size field says.
    pub fn declared_size(&self) -> u64 {
        (self.size - SIZE_FIELD) as u64
    }

    /// As much of `span` as there is.
    pub fn slice(&self, span: &Range<usize>) -> Bytes {
        self.bytes.slice(span.start.min(self.bytes.len())..span.end.min(self.bytes.len()))
    }

    pub(super) fn weight(&self) -> usize {
        self.bytes.len() + OVERHEAD * (2 + self.body.parts.len())
    }

    /// Reads its body, and says what is wrong with it. Like Kafka, it overlooks bytes after the end.
    pub(super) fn read(&mut self, direction: Direction, key: i16, version: i16) -> Option<Finding> {
        self.body = Body::read(&self.bytes, &self.holes, direction, key, version);
        let (api, frame) = (Api::from_key(key)?, self.stamp.frame);
        let subject =
            || format!("The {} v{version} {} in frame {frame}", api.name, direction.name());
        if version > api.versions.last && self.body.end != Ok(self.size) {
            self.body = Body::default();
            return Some(
                Finding::warning(
                    Code::UnknownVersion,
                    format!(
                        "{} is newer than v{}, the newest known, so its body was not read.",
                        subject(),
                        api.versions.last
                    ),
                    "Use a newer recordscope.",
                )
                .in_frame(frame),
            );
        }
        let fault = self.body.end.err().filter(|_| self.is_whole)?;
        let finding = Finding::error(
            Code::BadMessage,
            format!(
                "{} is malformed: its {} at byte {} is wrong.",
                subject(),
                fault.field,
                fault.at
            ),
            "Its sender, or a proxy on the way, has a fault or means another version.",
        );
        Some(finding.in_frame(frame).at(fault.at as u64..self.size as u64))
    }
}

/// The two ends of a connection.
pub(crate) struct Peers {
    pub client: SocketAddr,
    /// `client -> broker`.
    pub name: Arc<str>,
}

/// A call. One of its messages may be missing.
pub(crate) struct Exchange {
    pub peers: Arc<Peers>,
    /// Whether it is the first that was seen on its connection.
    pub is_first: bool,
    pub api_key: i16,
    pub api_version: i16,
    pub correlation_id: i32,
    pub client_id: Option<Arc<str>>,
    pub request: Option<CapturedMessage>,
    pub response: Option<CapturedMessage>,
}

impl Exchange {
    pub fn api(&self) -> Option<&'static Api> {
        Api::from_key(self.api_key)
    }

    /// An unknown API is named by its key.
    pub fn api_name(&self) -> String {
        self.api().map_or_else(|| format!("Api{}", self.api_key), |api| api.name.into())
    }

    pub fn messages(&self) -> impl Iterator<Item = &CapturedMessage> {
        self.request.iter().chain(&self.response)
    }

    /// Whether it comes from an input that is not a capture.
    pub fn is_lone(&self) -> bool {
        self.messages().any(|message| message.position.is_some())
    }

    pub fn asked(&self) -> &[Part] {
        self.request.as_ref().map_or(&[], |request| &request.body.parts)
    }

    pub fn answered(&self) -> &[Part] {
        self.response.as_ref().map_or(&[], |response| &response.body.parts)
    }

    pub(super) fn parts_mut(&mut self) -> impl Iterator<Item = &mut Part> {
        let messages = self.request.iter_mut().chain(&mut self.response);
        messages.flat_map(|message| &mut message.body.parts)
    }

    /// Whether it has the API and the client, and names the topic and partition, that are asked for.
    pub fn is_selected_by(&self, filter: &Filter) -> bool {
        let is_there = |part: &Part| {
            let id = || part.topic_id.map(uuid_text);
            (filter.topic.admits(part.topic.as_deref()) || filter.topic.admits(id().as_deref()))
                && filter.partition.admits(part.partition.as_ref())
        };
        let is_anywhere = filter.topic.is_any() && filter.partition.is_any();
        filter.selects_api(self.api().map_or("", |api| api.name))
            && (filter.client_id.is_none()
                || filter.client_id.as_deref() == self.client_id.as_deref())
            && (is_anywhere || self.asked().iter().chain(self.answered()).any(is_there))
    }

    /// From the request's last packet to the response's, in milliseconds, to the microsecond.
    pub fn latency_ms(&self) -> Option<f64> {
        let (request, response) = self.request.as_ref().zip(self.response.as_ref())?;
        request.position.is_none().then_some(())?;
        let nanoseconds = response.stamp.time.saturating_sub(request.stamp.time);
        Some((nanoseconds as f64 / 1000.0).round() / 1000.0)
    }
}
