//! Which offset belongs to a time? Both of the answers that ListOffsets has given.

mod before;
mod search;
mod time;

pub use before::{OffsetsBefore, check_max, offsets_before};
pub use time::{OffsetAnswer, OffsetLookup};

use crate::finding::{Code, Finding};
use crate::text::{doubt_milliseconds, parse_sought_time};

/// In place of a time: the offset after the last record that a consumer gets.
pub const LATEST: i64 = -1;
/// In place of a time: the log start offset.
pub const EARLIEST: i64 = -2;
/// In place of a time: the record with the highest timestamp.
pub const MAX_TIMESTAMP: i64 = -3;
/// The same as [`EARLIEST`] without tiered storage. Anything lower asks about that storage.
const EARLIEST_LOCAL: i64 = -4;

/// Like [`parse_sought_time`], and also reads `earliest`, `latest` and `max-timestamp`.
pub fn parse_moment(text: &str, now: i64) -> Result<i64, String> {
    match text.trim() {
        "latest" => Ok(LATEST),
        "earliest" => Ok(EARLIEST),
        "max-timestamp" => Ok(MAX_TIMESTAMP),
        "earliest-local" => Ok(EARLIEST_LOCAL),
        // Only a number can be one of the above; a date before 1970 is simply early.
        time => parse_sought_time(time, now)
            .map(|parsed| time.parse().unwrap_or(parsed.max(0)))
            .map_err(|problem| {
                format!("{problem}; there are also earliest, latest and max-timestamp")
            }),
    }
}

fn seconds_warning(time: i64) -> Option<Finding> {
    let fix = "Kafka's timestamps are milliseconds since 1970.";
    doubt_milliseconds(time).map(|doubt| Finding::warning(Code::Assumption, doubt, fix))
}
