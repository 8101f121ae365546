//! The habits of Java and Scala that show in the tool's output.

use std::borrow::Cow;

/// As `java.io.File` prints it: without doubled slashes or one at the end.
pub(super) fn path(given: &str) -> String {
    let parts: Vec<_> = given.split('/').filter(|part| !part.is_empty()).collect();
    format!("{}{}", if given.starts_with('/') { "/" } else { "" }, parts.join("/"))
}

/// Java differs from Rust in one case: an encoded surrogate gives one U+FFFD, not three.
pub(super) fn string(mut bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = simdutf8::basic::from_utf8(bytes) {
        return text.into();
    }
    let mut text = String::with_capacity(bytes.len());
    while let Some(chunk) = bytes.utf8_chunks().next() {
        text += chunk.valid();
        bytes = &bytes[chunk.valid().len()..];
        let invalid = match bytes {
            [] => break,
            [0xed, 0xa0..=0xbf, 0x80..=0xbf, ..] => 3,
            [0xed, 0xa0..=0xbf, ..] => 2,
            _ => chunk.invalid().len(),
        };
        text.push(char::REPLACEMENT_CHARACTER);
        bytes = &bytes[invalid..];
    }
    text.into()
}

pub(super) fn optional_long(value: Option<i64>) -> String {
    value.map_or("OptionalLong.empty".into(), |value| format!("OptionalLong[{value}]"))
}

/// Sequence numbers wrap around to 0, and -1 is none.
pub(super) fn sequence_after(sequence: i32, steps: i64) -> i64 {
    if sequence < 0 { -1 } else { i64::from(sequence).wrapping_add(steps) & i64::from(i32::MAX) }
}

/// The order in which Scala 2.13's `mutable.HashSet` gives out topic partitions: by bucket, and
/// within one by hash.
pub(super) fn sort_as_hash_set(partitions: &mut [(&str, i32)]) {
    let mut buckets = 16;
    while partitions.len() >= buckets / 4 * 3 {
        buckets *= 2;
    }
    partitions.sort_by_cached_key(|&(topic, partition)| {
        let mix = |hash: i32, next: i32| hash.wrapping_mul(31).wrapping_add(next);
        let hash = mix(mix(1, partition), topic.encode_utf16().map(i32::from).fold(0, mix));
        let spread = hash ^ (hash as u32 >> 16) as i32;
        (spread as usize & (buckets - 1), spread)
    });
}
