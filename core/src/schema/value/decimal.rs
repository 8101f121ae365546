//! Decimals of any size: a two's complement integer and a scale, as text.

use num_bigint::BigInt;

use crate::limits::MAX_DECIMAL_DIGITS;

/// Whether the text would stay within [`MAX_DECIMAL_DIGITS`]. A byte makes 2.41 digits.
#[inline]
pub fn is_within_limit(bytes: usize, scale: i64) -> bool {
    bytes <= MAX_DECIMAL_DIGITS * 100 / 241 && scale.unsigned_abs() <= MAX_DECIMAL_DIGITS as u64
}

/// Appends the number without an exponent, with exactly `scale` digits after the point.
pub fn write(unscaled: &[u8], scale: i32, out: &mut Vec<u8>) {
    if unscaled.len() <= 8 {
        let sign = unscaled.first().map_or(0, |&first| i64::from(first as i8) >> 8);
        let number = unscaled.iter().fold(sign, |number, &byte| number << 8 | i64::from(byte));
        place_point(itoa::Buffer::new().format(number).as_bytes(), scale, out);
    } else {
        place_point(BigInt::from_signed_bytes_be(unscaled).to_string().as_bytes(), scale, out);
    }
}

fn place_point(mut digits: &[u8], scale: i32, out: &mut Vec<u8>) {
    if let [b'-', rest @ ..] = digits {
        out.push(b'-');
        digits = rest;
    }
    let places = scale.unsigned_abs() as usize;
    if scale <= 0 {
        out.extend_from_slice(digits);
        out.resize(out.len() + if digits == b"0" { 0 } else { places }, b'0');
        return;
    }
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(places));
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    out.push(b'.');
    out.resize(out.len() + places - fraction.len(), b'0');
    out.extend_from_slice(fraction);
}

/// A decimal that was read from text.
pub struct Parsed {
    /// Big-endian two's complement, in as few bytes as hold it.
    pub unscaled: Vec<u8>,
    pub scale: i32,
    pub precision: usize,
}

/// Reads a number such as `-12.50` or `1e-7`, at `scale` or else at its own. It never rounds.
pub fn parse(text: &str, scale: Option<i32>) -> Option<Parsed> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (sign, mantissa) = mantissa.strip_prefix('-').map_or(("", mantissa), |rest| ("-", rest));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let mut digits = [whole, fraction].concat();
    let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    if !is_number || digits.len() > 2 * MAX_DECIMAL_DIGITS {
        return None;
    }
    let own_scale = fraction.len() as i32 - i32::from(exponent.parse::<i16>().ok()?);
    let scale = scale.unwrap_or(own_scale.max(0));
    for _ in scale..own_scale {
        if digits.pop().is_some_and(|dropped| dropped != '0') {
            return None;
        }
    }
    digits.extend((own_scale..scale).map(|_| '0'));
    let unscaled = format!("{sign}0{digits}").parse::<BigInt>().ok()?.to_signed_bytes_be();
    let precision = digits.trim_start_matches('0').len();
    is_within_limit(unscaled.len(), scale.into()).then_some(Parsed { unscaled, scale, precision })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rewritten(text: &str, scale: Option<i32>) -> Option<String> {
        let (parsed, mut out) = (parse(text, scale)?, Vec::new());
        write(&parsed.unscaled, parsed.scale, &mut out);
        String::from_utf8(out).ok()
    }

    #[test]
    fn keeps_every_digit_and_never_rounds() {
        for text in ["0", "0.00", "-0.05", "-128", "1.28", "-123456789012345678901234567890.1234"] {
            assert_eq!(rewritten(text, None).as_deref(), Some(text));
        }
        assert_eq!(rewritten("1.5e-3", Some(5)).as_deref(), Some("0.00150"));
        assert_eq!(rewritten("1200", Some(-2)).as_deref(), Some("1200"));
        assert_eq!(rewritten("1.2500", Some(2)).as_deref(), Some("1.25"));
        for text in ["1.255", "", "-", "1_0", "1e30000"] {
            assert_eq!(rewritten(text, Some(2)), None, "{text}");
        }
    }
}
