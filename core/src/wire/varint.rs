//! Variable-length integers: seven bits a byte, lowest first, the top bit set on all but the last.
//! Signed ones are zigzag-encoded first, so that small negative numbers stay short.

/// Reads the number at `at`, and returns it with the position after it. `None` if the bytes end
/// first, or it takes more than `MAX_BYTES`.
#[inline(always)]
pub(crate) fn read_unsigned<const MAX_BYTES: usize>(
    bytes: &[u8],
    at: usize,
) -> Option<(u64, usize)> {
    let first = *bytes.get(at)?;
    if first < 0x80 {
        return Some((first.into(), at + 1));
    }
    let second = *bytes.get(at + 1)?;
    if second < 0x80 {
        return Some((u64::from(first & 0x7f) | u64::from(second) << 7, at + 2));
    }
    std::hint::cold_path();
    // Up to eight bytes at once, as in ids and timestamps.
    if let Some(&bytes) = bytes[at..].first_chunk() {
        let word = u64::from_le_bytes(bytes);
        let ends = !word & 0x8080_8080_8080_8080;
        let size = ends.trailing_zeros() as usize / 8 + 1;
        if size <= MAX_BYTES.min(8) {
            let word = word & (ends ^ (ends - 1));
            let word = word & 0x007f_007f_007f_007f | (word & 0x7f00_7f00_7f00_7f00) >> 1;
            let word = word & 0x0000_3fff_0000_3fff | (word & 0x3fff_0000_3fff_0000) >> 2;
            return Some((word & 0x0fff_ffff | (word & 0x0fff_ffff_0000_0000) >> 4, at + size));
        }
    }
    let mut value = 0;
    for index in 0..MAX_BYTES {
        let byte = *bytes.get(at + index)?;
        value |= u64::from(byte & 0x7f) << (7 * index);
        if byte < 0x80 {
            return Some((value, at + index + 1));
        }
    }
    None
}

#[inline(always)]
pub(crate) fn unzigzag(value: u64) -> i64 {
    (value >> 1) as i64 ^ -((value & 1) as i64)
}

#[inline]
pub(crate) fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

/// Appends a signed number.
#[inline(always)]
pub(crate) fn write(out: &mut Vec<u8>, value: i64) {
    write_unsigned(out, zigzag(value));
}

/// Appends a number without a sign.
#[inline(always)]
pub(crate) fn write_unsigned(out: &mut Vec<u8>, value: u64) {
    match value {
        ..0x80 => out.push(value as u8),
        0x80..0x4000 => out.extend_from_slice(&[value as u8 | 0x80, (value >> 7) as u8]),
        _ => write_long(out, value),
    }
}

#[inline]
fn write_long(out: &mut Vec<u8>, mut rest: u64) {
    while rest >= 0x80 {
        out.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    out.push(rest as u8);
}

/// The bytes that [`write`] takes.
#[inline(always)]
pub(crate) fn size(value: i64) -> usize {
    match zigzag(value) {
        short @ ..0x4000 => 1 + usize::from(short >= 0x80),
        long => long.ilog2() as usize / 7 + 1,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn round_trips_on_both_sides_of_every_size_step() {
        let steps =
            (0..63).flat_map(|bit| [1i64 << bit, (1 << bit) - 1, -(1 << bit), -(1 << bit) - 1]);
        for value in steps.chain([i64::MIN, i64::MAX]) {
            let mut bytes = Vec::new();
            write(&mut bytes, value);
            let (read, end) = read_unsigned::<10>(&bytes, 0).unwrap();
            assert_eq!((unzigzag(read), end, size(value)), (value, bytes.len(), bytes.len()));
            bytes.extend([0x85, 1, 0xff, 0, 0xff, 0xff, 0xff]);
            assert_eq!(read_unsigned::<10>(&bytes, 0), Some((read, end)));
            assert_eq!(read_unsigned::<5>(&bytes, 0), (end <= 5).then_some((read, end)));
        }
    }
}
