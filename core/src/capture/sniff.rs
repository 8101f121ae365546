//! What bytes look like, where nothing says what they are. All start with a message's size.

use super::body::Body;
use super::{SIZE_FIELD, message_size};
use crate::protocol::{Api, Direction};

/// Where the length of a request's client id is.
const CLIENT_ID_AT: usize = 12;
/// A client may be this many versions ahead of the newest known.
const FUTURE_VERSIONS: i16 = 3;

fn int16(bytes: &[u8], at: usize) -> Option<i16> {
    Some(i16::from_be_bytes(*bytes.get(at..)?.first_chunk()?))
}

pub(super) fn int32(bytes: &[u8], at: usize) -> Option<i32> {
    Some(i32::from_be_bytes(*bytes.get(at..)?.first_chunk()?))
}

/// A request's API key and version.
pub(super) fn call_of(request: &[u8]) -> Option<(i16, i16)> {
    int16(request, SIZE_FIELD).zip(int16(request, SIZE_FIELD + 2))
}

/// Whether as much of a header as there is could be that of a known request.
pub(super) fn may_be_request(head: &[u8]) -> bool {
    let Some(room) = message_size(head).and_then(|size| size.checked_sub(CLIENT_ID_AT + 2)) else {
        return false;
    };
    let is_known = |(key, version): (i16, i16)| {
        Api::from_key(key)
            .is_some_and(|api| (0..=api.versions.last + FUTURE_VERSIONS).contains(&version))
    };
    let is_name = |length: i16| {
        let mut name = head[CLIENT_ID_AT + 2..].iter().take(length.max(0) as usize);
        length >= -1 && length.max(0) as usize <= room && name.all(|byte| !byte.is_ascii_control())
    };
    call_of(head).is_none_or(is_known) && int16(head, CLIENT_ID_AT).is_none_or(is_name)
}

/// Whether it has a client id; `None` if too little of it is there to tell. Without one, a run of
/// zeros passes for a request.
pub(super) fn is_named(request: &[u8]) -> Option<bool> {
    int16(request, CLIENT_ID_AT).map(|length| length > 0)
}

/// An early response can pass for the header of a Produce: its correlation id for the version, its
/// count of topics for the correlation id, and the first topic for the client id.
pub(super) fn may_be_response(request: &[u8]) -> bool {
    int16(request, SIZE_FIELD) == Some(Api::PRODUCE)
        && int32(request, 8).is_some_and(|count| (1..=16).contains(&count))
}

/// Whether the body fills the message exactly; `None` if its layout is unknown.
pub(super) fn fits(
    message: &[u8],
    direction: Direction,
    (key, version): (i16, i16),
) -> Option<bool> {
    Api::from_key(key).filter(|api| api.versions.contains(version))?.spec(direction)?;
    Some(Body::read(message, &[], direction, key, version).end == Ok(message.len()))
}

/// After the correlation id, every version has a small throttle time or count.
pub(super) fn may_be_fetch_response(head: &[u8]) -> bool {
    message_size(head).is_some_and(|size| size > 32) && int16(head, 8).is_none_or(|high| high == 0)
}

/// The API and version of a response that holds records, and whose request is missing. Some
/// versions share a layout: then it is `likeliest`, or else the newest.
pub(super) fn fetch_call(response: &[u8], likeliest: Option<(i16, i16)>) -> Option<(i16, i16)> {
    let apis = [Api::FETCH, Api::SHARE_FETCH].into_iter().filter_map(Api::from_key);
    let all = apis.flat_map(|api| (0..=api.versions.last).rev().map(|version| (api.key, version)));
    let mut calls = likeliest.into_iter().chain(all).filter(|_| may_be_fetch_response(response));
    calls.find(|&(key, version)| {
        let body = Body::read(response, &[], Direction::Response, key, version);
        body.end == Ok(response.len()) && body.has_records()
    })
}

/// A TLS record starts with its type, the version 3.x, and a length of little over 16 KiB at most.
pub(super) fn is_tls(packet: &[u8]) -> bool {
    matches!(packet, [0x14..=0x17, 3, 0..=4, 0..=0x48, _, ..])
}
