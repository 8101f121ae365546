//! Which offset belongs to a time? Both of the answers that ListOffsets has given.

mod before;
#[cfg(feature = "cluster")]
mod live;
mod search;
mod time;

pub use before::{OffsetsBefore, offsets_before};
#[cfg(feature = "cluster")]
pub use live::ask_leader;
pub use time::{OffsetAnswer, OffsetLookup};

use crate::finding::{Code, Finding};
use crate::text::{EARLIEST, EARLIEST_LOCAL, LATEST, MAX_TIMESTAMP, doubt_milliseconds};

fn seconds_warning(time: i64) -> Option<Finding> {
    let fix = "Kafka's timestamps are milliseconds since 1970.";
    doubt_milliseconds(time).map(|doubt| Finding::warning(Code::Assumption, doubt, fix))
}
