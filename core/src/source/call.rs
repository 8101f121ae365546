//! The request or response that some records travelled in.

use std::sync::Arc;

/// The call that carried a set of records.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Call {
    /// `produce`, `fetch` or `share_fetch`.
    pub api: &'static str,
    /// The version of that API.
    pub api_version: i16,
    /// The name that the client gave itself; `None` if it gave none or the request is missing.
    pub client_id: Option<Arc<str>>,
    /// The number that pairs the request with its response, where a header gives it.
    pub correlation_id: Option<i32>,
    /// The topic's id, where the call has that instead of its name.
    pub topic_id: Option<String>,
    /// The client's and the broker's address, in a capture.
    pub connection: Option<Arc<str>>,
    /// The packet that completed the message, numbered from 1 as in Wireshark.
    pub frame: Option<u64>,
    /// When that packet was captured, in milliseconds since 1970.
    pub time: Option<i64>,
    /// The error that the broker answered a produce of these records with.
    pub refusal: Option<&'static str>,
}
