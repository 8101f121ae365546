//! A value's place in an order, in a fixed size, so that one can be kept for each of many keys.

use std::num::NonZeroU128;

use jiff::tz::TimeZone;

use super::picked::Picked;
use super::scalar::{Exact, Scalar, Temporal};

/// Numbers keep nine digits after the point.
const SCALE: i32 = 9;
const TEXT_BYTES: usize = 15;
const VALUE_BITS: u32 = 8 * TEXT_BYTES as u32;

/// The kind of value above the value. What is cut off can only make two seem equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, packed(8))]
pub(crate) struct Rank(NonZeroU128);

impl Rank {
    /// `None` for what has no order. Text counts as the number or the time that it spells.
    pub fn of(picked: Picked<&[u8]>) -> Option<Self> {
        Self::of_scalar(picked.scalar()?)
    }

    pub fn of_timestamp(milliseconds: i64) -> Self {
        Self::new(1, i128::from(milliseconds) * 1_000_000)
    }

    /// Values of different kinds have no order.
    pub fn is_before(self, other: Self) -> bool {
        let (own, other) = (self.0.get(), other.0.get());
        own >> (VALUE_BITS + 2) == other >> (VALUE_BITS + 2) && own < other
    }

    /// For two times.
    pub fn milliseconds_before(self, other: Self) -> i64 {
        (other.0.get().abs_diff(self.0.get()) / 1_000_000).try_into().unwrap_or(i64::MAX)
    }

    fn new(kind: u128, value: i128) -> Self {
        let most = 1 << VALUE_BITS;
        Self(
            NonZeroU128::MIN.saturating_add(
                kind << (VALUE_BITS + 2) | (value.clamp(-most, most) + most) as u128,
            ),
        )
    }

    fn of_scalar(scalar: Scalar<'_>) -> Option<Self> {
        Some(match scalar {
            Scalar::Exact(Exact::Short(digits, scale @ 0..=SCALE)) => {
                Self::new(0, digits.saturating_mul(10i128.pow((SCALE - scale) as u32)))
            }
            Scalar::Temporal(_, nanos) => Self::new(1, nanos),
            Scalar::Text(bytes) | Scalar::Bytes(bytes) => {
                let spelt = str::from_utf8(bytes).ok().and_then(|text| {
                    let time = || Scalar::Temporal(Temporal::Instant, 0).cast(text, &TimeZone::UTC);
                    Exact::parse(text).map(Scalar::Exact).or_else(time)
                });
                let (mut start, length) = ([0; 16], bytes.len().min(TEXT_BYTES));
                start[1..=length].copy_from_slice(&bytes[..length]);
                return spelt
                    .map_or(Some(Self::new(2, i128::from_be_bytes(start))), Self::of_scalar);
            }
            other => Self::new(0, (other.to_double().filter(|it| !it.is_nan())? * 1e9) as i128),
        })
    }
}
