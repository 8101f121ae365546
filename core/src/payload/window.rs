//! The keys of Kafka Streams' windows: a key of any format, and then big-endian numbers.
//!
//! | After the key | Where |
//! |---|---|
//! | start | a time window in an output topic |
//! | start, 4-byte sequence | the changelog of a window store |
//! | end, start | a session |

use std::ops::Range;

use super::frame::RECENT_TIMES;
use super::{Frame, Holds, Payload, plain};
use crate::schema::Value;
use crate::text::json::Json;
use crate::text::{Timestamp, as_text};

/// The sizes of those, the least likely to fit by chance first.
const SIZES: [usize; 3] = [16, 12, 8];

/// A key taken apart.
#[derive(Clone, Copy)]
pub(crate) struct Window<'a> {
    pub key: &'a [u8],
    start: i64,
    end: Option<i64>,
    sequence: Option<i64>,
}

impl<'a> Window<'a> {
    /// Each way to read the end of `bytes` as a window whose times are within `times`.
    pub fn readings(bytes: &'a [u8], times: Range<i64>) -> impl Iterator<Item = Self> {
        SIZES.into_iter().filter_map(move |size| Self::of_size(bytes, size, &times))
    }

    fn of_size(bytes: &'a [u8], size: usize, times: &Range<i64>) -> Option<Self> {
        let (key, rest) = bytes.split_at(bytes.len().checked_sub(size).filter(|&it| it > 0)?);
        let time = |bytes| plain::integer(bytes).filter(|time| times.contains(time));
        let (first, rest) = (time(&rest[..8])?, &rest[8..]);
        let window = Self { key, start: first, end: None, sequence: None };
        Some(match rest.len() {
            0 => window,
            4 => Self { sequence: Some(plain::integer(rest).filter(|&it| it >= 0)?), ..window },
            _ => Self { start: time(rest).filter(|&it| it <= first)?, end: Some(first), ..window },
        })
    }

    /// A key and a time may be anybody's composite key. These marks are those of Streams.
    pub fn is_evident(&self) -> bool {
        self.start % 1000 == 0 || self.end.is_some()
    }

    /// Such as `from 2026-03-04T10:00:00.000Z`.
    pub fn describe(&self) -> String {
        let end = self.end.map_or(String::new(), |end| format!(" to {}", Timestamp(end)));
        format!("from {}{end}", Timestamp(self.start))
    }

    /// An object of the decoded `key` and the rest.
    pub fn json(&self, key: &str) -> String {
        let mut out = Vec::new();
        Json(&mut out).raw("{\"key\":").raw(key);
        for (name, time) in [("window_start", Some(self.start)), ("window_end", self.end)] {
            let Some(time) = time else { continue };
            let (seconds, nanos) = (time / 1000, (time % 1000) as u32 * 1_000_000);
            Json(&mut out).raw(",").string(name).raw(":");
            Value::Timestamp { seconds, nanos, digits: 3, is_utc: true }.write_json(&mut out);
        }
        if let Some(sequence) = self.sequence {
            Json(&mut out).raw(",\"sequence\":").integer(sequence);
        }
        String::from_utf8_lossy(&out).into_owned() + "}"
    }
}

/// How all the keys of a topic are windowed.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Windowing {
    /// `None` if there is no sample to tell.
    size: Option<usize>,
    /// What the keys inside are, if all are alike.
    pub inner: Option<Holds>,
}

impl Windowing {
    /// That of a sample. `is_expected` says that the topic's name or the user speaks for it.
    pub fn of<'a>(examples: impl Iterator<Item = Payload<'a>>, is_expected: bool) -> Option<Self> {
        let keys = Vec::from_iter(examples.filter_map(|it| it.bytes));
        SIZES.into_iter().find_map(|size| {
            let windows = keys.iter().filter_map(|it| Window::of_size(it, size, &RECENT_TIMES));
            let windows = Vec::from_iter(windows.filter(|it| is_expected || it.is_evident()));
            (!windows.is_empty() && windows.len() * 10 >= keys.len() * 9).then_some(())?;
            let are_all = |is_it: fn(&[u8]) -> bool| windows.iter().all(|it| is_it(it.key));
            let is_framed = |key: &[u8]| {
                key.len() > 5
                    && key.len() != 8
                    && Frame::at_start_of(key).is_some_and(|it| it.has_likely_id())
            };
            let inner = match () {
                _ if are_all(|key| as_text(key).is_some()) => Holds::Text,
                _ if are_all(|key| key.len() == 4) => Holds::Int32,
                _ if are_all(|key| key.len() == 8) => Holds::Int64,
                _ if windows.iter().any(|it| is_framed(it.key)) => Holds::Schema,
                _ => Holds::Bytes,
            };
            Some(Self { size: Some(size), inner: Some(inner) })
        })
    }

    pub fn split(self, bytes: &[u8]) -> Option<Window<'_>> {
        match self.size {
            Some(size) => Window::of_size(bytes, size, &(0..RECENT_TIMES.end)),
            None => Window::readings(bytes, RECENT_TIMES).next(),
        }
    }
}
