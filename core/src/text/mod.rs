//! Data and numbers as text that is safe to show.

pub(crate) mod csv;
mod escape;
pub(crate) mod json;
mod json_check;
mod spelling;
mod time;
mod units;

pub use escape::{as_text, escape, preview};
pub use json::json_line;
pub use spelling::{Spelling, spelt};
pub use time::{
    EARLIEST, EARLIEST_LOCAL, Elapsed, LATEST, MAX_TIMESTAMP, Timestamp, check_milliseconds,
    doubt_milliseconds, now, parse_moment, parse_sought_time, parse_time,
};
pub(crate) use units::list_some;
pub use units::{Count, Grouped, Size, parse_size, range};
