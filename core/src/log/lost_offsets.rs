//! `OFFSET.lost`: our own note that offsets after a salvaged segment were lost before the salvage.
//!
//! It is one line: the first lost offset and, if another segment follows, the last. A broker ignores the file.

pub(crate) fn read_lost_offsets(bytes: &[u8]) -> Option<(i64, Option<i64>)> {
    let mut numbers = str::from_utf8(bytes).ok()?.split_ascii_whitespace().map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next().transpose().ok()?))
}

pub(crate) fn write_lost_offsets(first: i64, last: Option<i64>) -> Vec<u8> {
    last.map_or_else(|| format!("{first}\n"), |last| format!("{first} {last}\n")).into_bytes()
}
