//! The headers of requests and responses. Each follows an int32 size.
//!
//! | Request | Response |
//! |---|---|
//! | int16 API key, int16 API version | |
//! | int32 correlation id | int32 correlation id |
//! | client id, always with an int16 length | |
//! | tagged fields, if the API's version is flexible | likewise, but never for ApiVersions |

use std::ops::Range;

use super::api::SPECS;
use super::{Api, Direction};
use crate::message_spec::{Field, MessageSpec, Scalar, Visitor};
use crate::wire::{Cursor, Malformed};

/// The spec of a header, and its version. An unknown API is newer than flexible versions.
pub(crate) fn spec(direction: Direction, key: i16, version: i16) -> (&'static MessageSpec, i16) {
    let spec = &SPECS[direction as usize];
    let known = Api::from_key(key).map(|api| api.header_version(direction, version));
    (spec, known.unwrap_or(spec.versions.last))
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct RequestHeader<'a> {
    pub api_key: i16,
    pub api_version: i16,
    pub correlation_id: i32,
    pub client_id: Option<&'a [u8]>,
    pub body_at: usize,
}

impl<'a> RequestHeader<'a> {
    /// `frame` starts after the size.
    pub fn read(frame: &'a [u8]) -> Result<Self, Malformed> {
        let observer = &mut ();
        let mut cursor = Cursor::new(frame, 0, observer);
        let (api_key, api_version) =
            (cursor.i16("requestApiKey")?, cursor.i16("requestApiVersion")?);
        let (spec, version) = spec(Direction::Request, api_key, api_version);
        let mut header = Self { api_key, api_version, ..Self::default() };
        header.body_at = spec.walk(frame, 0, version, &mut header)?;
        Ok(header)
    }
}

impl<'a> Visitor<'a> for RequestHeader<'a> {
    fn value(&mut self, field: &'static Field, value: Scalar<'a>, _: Range<usize>) {
        match value {
            Scalar::Int(id) if field.name == "correlationId" => self.correlation_id = id as i32,
            Scalar::Text(id) => self.client_id = Some(id),
            _ => {}
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ResponseHeader {
    pub correlation_id: i32,
    pub body_at: usize,
}

impl ResponseHeader {
    /// `frame` starts after the size. The key and version are those of the request.
    pub fn read(frame: &[u8], api_key: i16, api_version: i16) -> Result<Self, Malformed> {
        let correlation_id = Cursor::new(frame, 0, &mut ()).i32("correlationId")?;
        let (spec, version) = spec(Direction::Response, api_key, api_version);
        Ok(Self { correlation_id, body_at: spec.walk(frame, 0, version, &mut ())? })
    }
}
