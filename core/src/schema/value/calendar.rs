//! Dates and times as ISO 8601 text.
//!
//! A 64-bit timestamp reaches far past the year 9999, where date libraries stop, and such values
//! are common as markers of "never". Years outside 0 to 9999 get a sign, as in Java.

use std::io::Write;

pub const NANOS_PER_SECOND: i64 = 1_000_000_000;
pub const SECONDS_PER_DAY: i64 = 86_400;
/// The calendar repeats every 400 years.
const DAYS_PER_ERA: i64 = 146_097;
/// Counting years from 1 March of the year 0 puts each leap day at the end of one.
const DAYS_BEFORE_1970: i64 = 719_468;

/// The year, month and day that is `days` after 1970 began.
#[inline]
fn civil(days: i64) -> (i64, u32, u32) {
    let days = days + DAYS_BEFORE_1970;
    let (era, day) = (days.div_euclid(DAYS_PER_ERA), days.rem_euclid(DAYS_PER_ERA) as u32);
    let year = (day - day / 1460 + day / 36_524 - day / 146_096) / 365;
    let day = day - (365 * year + year / 4 - year / 100);
    let month = (5 * day + 2) / 153;
    let year = era * 400 + i64::from(year) + i64::from(month >= 10);
    (year, (month + 2) % 12 + 1, day - (153 * month + 2) / 5 + 1)
}

#[inline(always)]
fn pair(number: u32) -> [u8; 2] {
    [b'0' + (number / 10) as u8, b'0' + (number % 10) as u8]
}

#[inline]
pub fn write_date(days: i64, out: &mut Vec<u8>) {
    let (year, month, day) = civil(days);
    if let Ok(year @ 0..=9999) = u32::try_from(year) {
        out.extend_from_slice([pair(year / 100), pair(year % 100)].as_flattened());
    } else {
        let _ = write!(out, "{year:+05}");
    }
    let ([m0, m1], [d0, d1]) = (pair(month), pair(day));
    out.extend_from_slice(&[b'-', m0, m1, b'-', d0, d1]);
}

#[inline]
fn write_clock(seconds: u32, out: &mut Vec<u8>) {
    let [[h0, h1], [m0, m1], [s0, s1]] =
        [seconds / 3600, seconds / 60 % 60, seconds % 60].map(pair);
    out.extend_from_slice(&[h0, h1, b':', m0, m1, b':', s0, s1]);
}

#[inline]
fn write_fraction(nanos: u32, digits: u8, out: &mut Vec<u8>) {
    if digits > 0 {
        out.push(b'.');
    }
    let groups = [nanos / 1_000_000, nanos / 1000 % 1000, nanos % 1000];
    for group in groups.into_iter().take(usize::from(digits / 3)) {
        let [tens, ones] = pair(group % 100);
        out.extend_from_slice(&[b'0' + (group / 100) as u8, tens, ones]);
    }
}

pub fn write_time(nanos: u64, digits: u8, out: &mut Vec<u8>) {
    write_clock((nanos / NANOS_PER_SECOND as u64) as u32, out);
    write_fraction((nanos % NANOS_PER_SECOND as u64) as u32, digits, out);
}

pub fn write_timestamp(seconds: i64, nanos: u32, digits: u8, is_utc: bool, out: &mut Vec<u8>) {
    write_date(seconds.div_euclid(SECONDS_PER_DAY), out);
    out.push(b'T');
    write_clock(seconds.rem_euclid(SECONDS_PER_DAY) as u32, out);
    write_fraction(nanos, digits, out);
    if is_utc {
        out.push(b'Z');
    }
}

pub fn write_duration(seconds: i64, nanos: i32, out: &mut Vec<u8>) {
    let sign = if seconds < 0 || nanos < 0 { "-" } else { "" };
    let _ = write!(out, "{sign}{}", seconds.unsigned_abs());
    write_fraction(nanos.unsigned_abs(), digits_needed(nanos.unsigned_abs()), out);
    out.push(b's');
}

/// The fewest of 0, 3, 6 or 9 digits that lose nothing.
#[inline]
pub fn digits_needed(nanos: u32) -> u8 {
    match nanos {
        0 => 0,
        _ if nanos.is_multiple_of(1_000_000) => 3,
        _ if nanos.is_multiple_of(1000) => 6,
        _ => 9,
    }
}

fn parse_digits(text: &str, lengths: std::ops::RangeInclusive<usize>) -> Option<i64> {
    let is_number = lengths.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then(|| text.parse().ok())?
}

/// Days since 1970.
pub fn parse_date(text: &str) -> Option<i64> {
    let mut parts = text.rsplitn(3, '-');
    let (day, month) = (parse_digits(parts.next()?, 2..=2)?, parse_digits(parts.next()?, 2..=2)?);
    let year = parts.next()?;
    let sign = if year.starts_with('-') { -1 } else { 1 };
    let year = sign * parse_digits(year.strip_prefix(['+', '-']).unwrap_or(year), 4..=12)?;
    let from_march = year - i64::from(month < 3);
    let (era, years) = (from_march.div_euclid(400), from_march.rem_euclid(400));
    let in_year = (153 * ((month + 9) % 12) + 2) / 5 + day - 1;
    let days = era * DAYS_PER_ERA + 365 * years + years / 4 - years / 100 + in_year;
    let days = days - DAYS_BEFORE_1970;
    (civil(days) == (year, month as u32, day as u32)).then_some(days)
}

/// Nanoseconds from seconds with a fraction of up to nine digits.
fn parse_seconds(text: &str) -> Option<i128> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
    let nanos = parse_digits(fraction, 1..=9)? * 10i64.pow(9 - fraction.len() as u32);
    Some(
        i128::from(parse_digits(whole, 1..=18)?) * i128::from(NANOS_PER_SECOND) + i128::from(nanos),
    )
}

/// Nanoseconds since midnight, from `12:00` or `12:00:00.123`.
pub fn parse_time(text: &str) -> Option<i128> {
    let mut parts = text.splitn(3, ':');
    let (hour, minute) = (parse_digits(parts.next()?, 2..=2)?, parse_digits(parts.next()?, 2..=2)?);
    let nanos = parts.next().map_or(Some(0), parse_seconds)?;
    let per_minute = i128::from(60 * NANOS_PER_SECOND);
    (hour < 24 && minute < 60 && nanos < per_minute)
        .then(|| i128::from(hour * 60 + minute) * per_minute + nanos)
}

/// Nanoseconds since 1970, and whether the text has `Z` or an offset.
pub fn parse_timestamp(text: &str) -> Option<(i128, bool)> {
    let (date, rest) = text.split_once(['T', 't', ' '])?;
    let (time, zone) = rest.split_at(rest.find(['Z', 'z', '+', '-']).unwrap_or(rest.len()));
    let offset = match zone.split_at_checked(1) {
        None | Some(("Z" | "z", "")) => 0,
        Some(("+", offset)) => parse_time(offset)?,
        Some(("-", offset)) => -parse_time(offset)?,
        _ => return None,
    };
    let midnight = i128::from(parse_date(date)?) * i128::from(SECONDS_PER_DAY * NANOS_PER_SECOND);
    Some((midnight + parse_time(time)? - offset, !zone.is_empty()))
}

/// Nanoseconds, from `-1.5s`.
pub fn parse_duration(text: &str) -> Option<i128> {
    let text = text.strip_suffix('s')?;
    text.strip_prefix('-').map_or_else(|| parse_seconds(text), |rest| Some(-parse_seconds(rest)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(write: impl FnOnce(&mut Vec<u8>)) -> String {
        let mut out = Vec::new();
        write(&mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn dates_agree_with_jiff() {
        for days in (-719_528..2_932_896).step_by(97) {
            let expected =
                jiff::Timestamp::from_second(days * SECONDS_PER_DAY).unwrap().to_string();
            assert_eq!(text(|out| write_date(days, out)), expected[..10]);
            assert_eq!(parse_date(&expected[..10]), Some(days));
        }
        assert_eq!(parse_date("2023-02-29"), None);
    }

    #[test]
    fn the_largest_timestamp_reads_as_in_java() {
        let shown = text(|out| write_timestamp(i64::MAX / 1000, 807_000_000, 3, true, out));
        assert_eq!(shown, "+292278994-08-17T07:12:55.807Z");
        assert_eq!(parse_timestamp(&shown), Some((i128::from(i64::MAX) * 1_000_000, true)));
    }

    #[test]
    fn offsets_count() {
        assert_eq!(parse_timestamp("1970-01-01T01:30:00.000000001+01:30"), Some((1, true)));
        assert_eq!(parse_timestamp("1970-01-01 00:00"), Some((0, false)));
    }
}
