//! Messages outside a capture, as calls. They have no time, frame or connection.

use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use super::body::Body;
use super::exchange::Peers;
use super::flow::Stamp;
use super::{CapturedMessage, Exchange};
use crate::protocol::{self, Direction};

/// Joins each response to the request before it, where there is one.
pub(crate) fn lone_calls<'m>(
    messages: impl IntoIterator<Item = &'m protocol::Message>,
) -> Vec<Exchange> {
    let peers =
        Arc::new(Peers { client: SocketAddr::from((Ipv4Addr::UNSPECIFIED, 0)), name: "".into() });
    let (mut calls, mut waiting) = (Vec::<Exchange>::new(), HashMap::new());
    for lone in messages {
        let mut message =
            CapturedMessage::new(Vec::new(), lone.size(), Vec::new(), Stamp::default());
        (message.bytes, message.body) = (lone.bytes.clone(), Body::of_lone(lone));
        (message.position, message.is_whole) = (Some(lone.position), !lone.is_cut_short());
        let (api_key, correlation_id) = (lone.api_key, lone.correlation_id().unwrap_or(-1));
        let (request, response) = if lone.direction == Direction::Request {
            waiting.insert((api_key, correlation_id), calls.len());
            (Some(message), None)
        } else if let Some(asked) = waiting.remove(&(api_key, correlation_id)) {
            calls[asked].response = Some(message);
            continue;
        } else {
            (None, Some(message))
        };
        calls.push(Exchange {
            peers: peers.clone(),
            is_first: false,
            api_key,
            api_version: lone.version,
            correlation_id,
            client_id: lone.client_id().map(Into::into),
            request,
            response,
        });
    }
    calls
}
