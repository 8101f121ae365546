//! What `inspect` says of requests and responses outside a capture.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::capture::lone_calls;
use crate::ops::requests::error_name;
use crate::protocol::{Inferred, Start};

/// One request or response.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct MessageSummary {
    /// Its first byte.
    pub start: u64,
    /// One past its last byte.
    pub end: u64,
    /// What it starts with: `size`, `header` or `body`.
    pub starts_with: &'static str,
    /// `request` or `response`.
    pub direction: &'static str,
    /// The name of its API; for an unknown key, `Api` and the number.
    pub api: String,
    /// The lowest version that it can be.
    pub api_version: i16,
    /// The highest, since a response does not say and versions can share a layout.
    pub max_api_version: i16,
    /// The number that pairs a request with its response.
    pub correlation_id: Option<i32>,
    /// The name that a request's client gave itself.
    pub client_id: Option<String>,
    /// The names of a response's errors.
    pub errors: Vec<String>,
}

impl MessageSummary {
    pub(super) fn of(Inferred { message, last_version, .. }: &Inferred) -> Self {
        let calls = lone_calls([message]);
        let codes = calls.iter().flat_map(|call| call.answered()).map(|part| part.error);
        let codes: BTreeSet<_> = codes.filter(|&code| code != 0).collect();
        Self {
            start: message.position,
            end: message.position + message.bytes.len() as u64,
            starts_with: match message.start {
                Start::Size => "size",
                Start::Header => "header",
                Start::Body => "body",
            },
            direction: message.direction.name(),
            api: calls.iter().map(|call| call.api_name()).collect(),
            api_version: message.version,
            max_api_version: *last_version,
            correlation_id: message.correlation_id(),
            errors: codes.into_iter().map(error_name).collect(),
            client_id: message.client_id(),
        }
    }
}

impl MessageSummary {
    /// Such as `Fetch response (v4 to v5)`.
    pub fn title(&self) -> String {
        let versions = crate::text::range(self.api_version, " to v", self.max_api_version);
        format!("{} {} (v{versions})", self.api, self.direction)
    }
}
