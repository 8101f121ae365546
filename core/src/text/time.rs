//! Kafka's timestamps, which are milliseconds since 1970, as people read and type them.

use std::fmt;
use std::sync::OnceLock;

use jiff::tz::TimeZone;
use jiff::{Span, civil};

static ZONE: OnceLock<TimeZone> = OnceLock::new();

/// Has times shown in `zone`, and read in it unless they name another. Only the command line does
/// this, once, so it is global.
pub fn adopt_zone(zone: TimeZone) {
    let _ = ZONE.set(zone);
}

pub(crate) fn zone() -> TimeZone {
    ZONE.get().cloned().unwrap_or(TimeZone::UTC)
}

/// Shows a timestamp in ISO 8601, by default in UTC; `-` for Kafka's "no timestamp".
#[derive(Clone, Copy, Debug)]
pub struct Timestamp(pub i64);

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match jiff::Timestamp::from_millisecond(self.0) {
            _ if self.0 == -1 => f.pad("-"),
            Ok(time) if let Some(zone) = ZONE.get().filter(|_| cfg!(feature = "complete")) => {
                f.pad(&format!("{:.3}", time.display_with_offset(zone.to_offset(time))))
            }
            Ok(time) if f.width().is_none() => write!(f, "{time:.3}"),
            Ok(time) => f.pad(&format!("{time:.3}")),
            Err(_) => f.pad(&self.0.to_string()),
        }
    }
}

/// Writes one [`Timestamp`] after another. Most are in the same second as the one before.
#[derive(Default)]
pub struct Clock {
    /// A second since 1970, and its text.
    second: Option<(i64, String)>,
}

impl Clock {
    /// Appends the text of `time`.
    #[inline]
    pub fn write(&mut self, out: &mut Vec<u8>, time: i64) {
        const FRACTION_AT: usize = "2000-01-01T00:00:00.".len();
        let (second, millis) = (time / 1000, time % 1000);
        self.second.take_if(|it| it.0 != second);
        let (_, text) =
            self.second.get_or_insert_with(|| (second, Timestamp(second * 1000).to_string()));
        match text.as_bytes().split_at_checked(FRACTION_AT).filter(|_| time >= 0) {
            Some((start @ [.., b'.'], [_, _, _, zone @ ..])) => {
                let digits = [100, 10, 1].map(|unit| b'0' + (millis / unit % 10) as u8);
                [start, &digits, zone].iter().for_each(|part| out.extend_from_slice(part));
            }
            _ => out.extend(Timestamp(time).to_string().bytes()),
        }
    }
}

/// Shows milliseconds in their two largest units: `250ms`, `45s`, `1h 20m`.
#[derive(Clone, Copy, Debug)]
pub struct Elapsed(pub i64);

impl fmt::Display for Elapsed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const UNITS: [(&str, i64); 5] =
            [("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1)];
        let Some(pair) = UNITS.windows(2).find(|pair| self.0 >= pair[0].1) else {
            return f.pad(&format!("{}ms", self.0));
        };
        let ((name, size), (small_name, small_size)) = (pair[0], pair[1]);
        match (self.0 / size, self.0 % size / small_size) {
            (large, 0) => f.pad(&format!("{large}{name}")),
            (large, small) => f.pad(&format!("{large}{name} {small}{small_name}")),
        }
    }
}

/// The current time, in milliseconds since 1970.
pub fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

/// Reads epoch milliseconds, an ISO 8601 date or time (in the adopted zone unless it has an
/// offset), `now`, the start of `today` or `yesterday`, or a distance such as `2h ago`.
pub fn parse_time(text: &str, now: i64) -> Result<i64, String> {
    let text = text.trim();
    let zoned_now = || Some(jiff::Timestamp::from_millisecond(now).ok()?.to_zoned_datetime(zone()));
    if let Some(distance) = text.strip_prefix('+')
        && let Ok(span) = text.parse::<Span>()
    {
        let then = zoned_now().and_then(|now| now.checked_add(span).ok());
        let date = then
            .map_or("a date".into(), |it| Timestamp(it.timestamp().as_millisecond()).to_string());
        return Err(format!(
            "`{text}` is not a time, as a distance counts back from now; write {date} for the future, or \"{distance} ago\" for the past"
        ));
    }
    let absolute = || {
        let in_zone = || text.parse::<civil::DateTime>().and_then(|time| zone().to_timestamp(time));
        // As our own listings print a time.
        let in_utc = text.strip_suffix(" UTC").map(|time| format!("{}Z", time.trim_end()));
        in_utc.as_deref().unwrap_or(text).parse::<jiff::Timestamp>().or_else(|_| in_zone()).ok()
    };
    let relative = || {
        let now = zoned_now()?;
        let then = match &*text.to_ascii_lowercase() {
            "now" => Ok(now),
            "today" => now.start_of_day(),
            "yesterday" => now.yesterday().and_then(|it| it.start_of_day()),
            _ => now.checked_sub(text.parse::<Span>().ok()?.abs()),
        };
        Some(then.ok()?.timestamp())
    };
    let parsed = text.parse().ok().or_else(|| Some(absolute().or_else(relative)?.as_millisecond()));
    parsed.ok_or_else(|| {
        format!(
            "`{text}` is not a time; write epoch milliseconds, 2024-06-10T08:00:00Z, \"2h ago\" or today"
        )
    })
}

/// Like [`parse_time`], for a time to search by: a number must pass [`check_milliseconds`].
pub fn parse_sought_time(text: &str, now: i64) -> Result<i64, String> {
    text.trim().parse().map_or_else(|_| parse_time(text, now), check_milliseconds)
}

/// In place of a time: the offset after the last record that a consumer gets.
pub const LATEST: i64 = -1;
/// In place of a time: the log start offset.
pub const EARLIEST: i64 = -2;
/// In place of a time: the record with the highest timestamp.
pub const MAX_TIMESTAMP: i64 = -3;
/// In place of a time: the first offset that is not only in tiered storage.
pub const EARLIEST_LOCAL: i64 = -4;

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

/// Refuses a number of ten digits. As seconds it is in the years 2001 to 2286, and as milliseconds
/// early in 1970, so a search by it would find everything or nothing.
pub fn check_milliseconds(time: i64) -> Result<i64, String> {
    match time {
        1_000_000_000..10_000_000_000 => Err(format!(
            "{time} looks like seconds, and Kafka counts milliseconds; write {time}000, or a date if you do mean 1970"
        )),
        _ => Ok(time),
    }
}

/// A warning for a time that may have been meant as seconds.
pub fn doubt_milliseconds(time: i64) -> Option<String> {
    // Read as milliseconds, this is in 1973; read as seconds, in 5138.
    const LEAST_LIKELY: i64 = 100_000_000_000;
    (1..LEAST_LIKELY).contains(&time).then(|| {
        format!(
            "{time} is read as milliseconds, which is {}. If it is seconds, add 000.",
            Timestamp(time)
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const JUNE_10: i64 = 1_717_977_600_000;

    #[test]
    fn every_way_to_name_a_time_agrees() {
        let now = JUNE_10 + 26 * 3_600_000;
        for text in [
            "1717977600000",
            "2024-06-10",
            "2024-06-10 00:00",
            "2024-06-10 00:00:00.000 UTC",
            "2024-06-10T02:00:00+02:00",
            "1d 2h ago",
            "26h",
            "Yesterday",
        ] {
            assert_eq!(parse_time(text, now), Ok(JUNE_10), "{text}");
        }
        assert!(parse_time("06/10/2024", now).is_err());
    }

    #[test]
    fn shows_any_timestamp() {
        let shown = [JUNE_10, -1, i64::MAX].map(|time| Timestamp(time).to_string());
        assert_eq!(shown, ["2024-06-10T00:00:00.000Z", "-", "9223372036854775807"]);
    }
}
