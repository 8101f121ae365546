//! Data and numbers as text that is safe to show.

pub(crate) mod canonical;
pub(crate) mod csv;
mod encoding;
mod escape;
pub(crate) mod json;
pub(crate) mod json_check;
#[cfg_attr(not(feature = "complete"), expect(dead_code))]
pub(crate) mod json_walk;
mod spelling;
mod time;
mod units;

pub use encoding::{EncodingError, decode_text};
pub(crate) use encoding::{from_utf8, from_utf16, has_utf16_mark, is_textual, is_textual_utf16};
pub use escape::{as_text, escape, preview};
pub use json::json_line;
pub(crate) use spelling::spelt_flag;
pub use spelling::{Spelling, spelt};
#[cfg(feature = "complete")]
pub(crate) use time::zone;
pub use time::{
    EARLIEST, EARLIEST_LOCAL, Elapsed, LATEST, MAX_TIMESTAMP, Timestamp, adopt_zone,
    check_milliseconds, doubt_milliseconds, now, parse_moment, parse_sought_time, parse_time,
};
pub(crate) use units::list_some;
pub use units::{Count, Grouped, Size, parse_size, range};

/// For a frame or a name, most of which are too short to be worth a call of `memcmp`.
#[cfg(feature = "complete")]
#[inline(always)]
pub(crate) fn starts_with(bytes: &[u8], start: &[u8]) -> bool {
    #[inline(always)]
    fn ends_are_equal<const N: usize>(one: &[u8], other: &[u8]) -> bool {
        one.first_chunk::<N>() == other.first_chunk() && one.last_chunk::<N>() == other.last_chunk()
    }
    let Some(own) = bytes.get(..start.len()) else { return false };
    match start.len() {
        4..=8 => ends_are_equal::<4>(own, start),
        9..=16 => ends_are_equal::<8>(own, start),
        _ => own == start,
    }
}
