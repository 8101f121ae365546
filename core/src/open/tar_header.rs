//! Recognises the header of a tar archive, and reads its fields. `container/tar.rs` lists them.

pub(super) const BLOCK: usize = 512;

pub(super) fn is_tar(start: &[u8]) -> bool {
    start.get(..BLOCK).is_some_and(|header| {
        let sum: u64 = header[..148]
            .iter()
            .chain(&[b' '; 8])
            .chain(&header[156..])
            .map(|&byte| u64::from(byte))
            .sum();
        number(&header[148..156]) == Some(sum) && number(&header[124..136]).is_some()
    })
}

pub(super) fn number(field: &[u8]) -> Option<u64> {
    if field.first() == Some(&0x80) {
        return field[1..]
            .iter()
            .try_fold(0u64, |sum, &byte| sum.checked_mul(256)?.checked_add(byte.into()));
    }
    u64::from_str_radix(str::from_utf8(until_nul(field)).ok()?.trim(), 8).ok()
}

pub(super) fn until_nul(field: &[u8]) -> &[u8] {
    field.split(|&byte| byte == 0).next().unwrap_or_default()
}
