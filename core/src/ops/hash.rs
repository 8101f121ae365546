//! The 64-bit hashes by which `audit` and `diff --content` know a record again.

use twox_hash::XxHash3_64;

/// Null differs from empty.
#[inline]
pub(super) fn hash(bytes: Option<&[u8]>) -> u64 {
    bytes.map_or(1, XxHash3_64::oneshot)
}

/// The hash of two in this order.
#[inline]
pub(super) fn mix(first: u64, second: u64) -> u64 {
    XxHash3_64::oneshot(&(u128::from(first) << 64 | u128::from(second)).to_le_bytes())
}

/// Whether it is in the sample of one in `2^level`. A hash table uses the bits at both ends.
#[inline]
pub(super) fn is_sampled(hash: u64, level: u32) -> bool {
    (hash >> 24).trailing_zeros() >= level
}

/// Another hash for each `number` below 2^24 - 2, which is in the same samples.
#[inline]
pub(super) fn varied(hash: u64, number: u32) -> u64 {
    hash ^ u64::from(number.wrapping_add(2).wrapping_mul(0x9e37_79b9) & 0xff_ffff)
}
