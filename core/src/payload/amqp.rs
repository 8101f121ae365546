//! A header's value as Azure Event Hubs gives it to Kafka's clients: in AMQP 1.0's encoding, where
//! the first byte names the type.

use super::frame::RECENT_TIMES;
use super::plain::{integer, likely_number};
use crate::schema::Value;
use crate::text::as_text;

/// `None` unless the bytes are one value that arbitrary bytes would hardly be.
pub(super) fn read(bytes: &[u8]) -> Option<Value<'_>> {
    let (&kind, rest) = bytes.split_first()?;
    let text = |length_size: usize| {
        let (length, text) = rest.split_at_checked(length_size)?;
        let length = length.iter().fold(0, |high, &low| high << 8 | usize::from(low));
        as_text(text).filter(|_| length == text.len()).map(Value::Text)
    };
    match (kind, rest) {
        // A string or a symbol, short or long.
        (0xa1 | 0xa3, _) => text(1),
        (0xb1 | 0xb3, _) => text(4),
        (0x70 | 0x71, [0, _, _, _]) | (0x71, [0xff, _, _, _]) => integer(rest).map(Value::Integer),
        (0x80 | 0x81, [0, 0, _, _, _, _, _, _]) | (0x81, [0xff, 0xff, _, _, _, _, _, _]) => {
            integer(rest).map(Value::Integer)
        }
        (0x82, _) => likely_number(rest).map(|it| it.1).filter(|it| matches!(it, Value::Double(_))),
        (0x83, [_, _, _, _, _, _, _, _]) => {
            let time = integer(rest).filter(|it| RECENT_TIMES.contains(it))?;
            let (seconds, nanos) = (time / 1000, (time % 1000) as u32 * 1_000_000);
            Some(Value::Timestamp { seconds, nanos, digits: 3, is_utc: true })
        }
        // A random UUID has its version and its variant.
        (0x98, [_, _, _, _, _, _, 0x40..0x50, _, 0x80..0xc0, ..]) => {
            rest.try_into().ok().map(Value::Uuid)
        }
        _ => None,
    }
}
