//! Data and numbers as text that is safe to show.

pub(crate) mod canonical;
pub(crate) mod csv;
mod encoding;
mod escape;
pub(crate) mod json;
pub(crate) mod json_check;
pub mod json_walk;
mod literal;
pub(crate) mod marks;
mod spelling;
mod time;
mod units;

pub use encoding::{EncodingError, decode_text};
pub(crate) use encoding::{from_utf8, from_utf16, has_utf16_mark, is_textual, is_textual_utf16};
pub use escape::{as_text, escape, preview};
pub use json::json_line;
pub use literal::Literal;
pub use marks::is_printable;
pub(crate) use marks::starts_printable;
pub(crate) use spelling::spelt_flag;
pub use spelling::{Spelling, spelt};
#[cfg(feature = "complete")]
pub(crate) use time::zone;
pub use time::{
    Clock, EARLIEST, EARLIEST_LOCAL, Elapsed, LATEST, MAX_TIMESTAMP, Timestamp, adopt_zone,
    check_milliseconds, doubt_milliseconds, now, parse_moment, parse_sought_time, parse_time,
};
pub(crate) use units::list_some;
pub use units::{Count, Grouped, Size, parse_size, range};
