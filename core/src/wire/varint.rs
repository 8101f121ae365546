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
    read_at_once::<MAX_BYTES>(bytes, at)
}

/// The same without a branch on the size, up to eight bytes. It is quicker where sizes vary.
#[inline(always)]
pub(crate) fn read_at_once<const MAX_BYTES: usize>(
    bytes: &[u8],
    at: usize,
) -> Option<(u64, usize)> {
    if let Some(&bytes) = bytes.get(at..)?.first_chunk() {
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
    std::hint::cold_path();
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

/// Appends a few signed numbers. Short ones are written in one go, with no branch on their sizes.
#[inline(always)]
pub(crate) fn write_all<const N: usize>(out: &mut Vec<u8>, values: [i64; N]) {
    const { assert!(N <= 4) };
    let (mut word, mut size, mut all) = (0, 0, 0);
    for value in values.map(zigzag) {
        let has_two = u64::from(value >= 0x80);
        word |= (value & 0x7f | has_two << 7 | (value & 0x3f80) << 1) << (8 * size);
        (size, all) = (size + 1 + has_two as usize, all | value);
    }
    if all >= 0x4000 {
        return values.into_iter().for_each(|value| write(out, value));
    }
    let end = out.len() + size;
    out.extend_from_slice(&word.to_le_bytes());
    out.truncate(end);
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
            let mut together = Vec::new();
            write_all(&mut together, [value, 0, value, value]);
            assert_eq!(together, [&bytes[..], &[0], &bytes, &bytes].concat());
            bytes.extend([0x85, 1, 0xff, 0, 0xff, 0xff, 0xff]);
            assert_eq!(read_unsigned::<10>(&bytes, 0), Some((read, end)));
            assert_eq!(read_at_once::<10>(&bytes, 0), Some((read, end)));
            assert_eq!(read_unsigned::<5>(&bytes, 0), (end <= 5).then_some((read, end)));
        }
    }
}
