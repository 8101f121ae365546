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
