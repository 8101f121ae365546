//! Spring Cloud Stream's embedded headers, from before Kafka had its own: `ff`, a count, and for
//! each a one-byte length, a name, an int32 length and a value in JSON. The payload follows.

use serde::de::IgnoredAny;

use crate::text::as_text;
use crate::text::json::{Json, is_document};

pub(super) struct Embedded<'a> {
    /// As a JSON object.
    pub headers: String,
    pub payload: &'a [u8],
}

impl<'a> Embedded<'a> {
    #[inline]
    pub fn of(bytes: &'a [u8]) -> Option<Self> {
        let [0xff, count @ 1..=255, rest @ ..] = bytes else { return None };
        Self::read(*count, rest)
    }

    fn read(count: u8, mut rest: &'a [u8]) -> Option<Self> {
        let mut headers = Vec::new();
        for index in 0..count {
            let (&length, after) = rest.split_first()?;
            let (name, after) = after.split_at_checked(length.into())?;
            let (length, after) = after.split_first_chunk()?;
            let (value, after) = after.split_at_checked(u32::from_be_bytes(*length) as usize)?;
            let value =
                as_text(value).filter(|it| serde_json::from_str::<IgnoredAny>(it).is_ok())?;
            let json = &mut Json(&mut headers);
            json.raw(if index == 0 { "{" } else { "," })
                .string(as_text(name)?)
                .raw(":")
                .document(value);
            rest = after;
        }
        Some(Self { headers: String::from_utf8(headers).ok()? + "}", payload: rest })
    }

    /// An object of `headers` and `payload`, which is JSON, text, or else `base64`.
    pub fn json(&self) -> String {
        let mut out = Vec::new();
        let json = &mut Json(&mut out);
        json.raw("{\"headers\":").raw(&self.headers);
        match as_text(self.payload) {
            Some(text) if is_document(text) => json.raw(",\"payload\":").document(text),
            Some(text) => json.raw(",\"payload\":").string(text),
            None => json.raw(",\"base64\":").base64(self.payload),
        };
        String::from_utf8_lossy(&out).into_owned() + "}"
    }
}
