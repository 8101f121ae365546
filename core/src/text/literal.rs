//! Bytes that are expected again and again, such as a frame or a key.

use super::json::Json;

/// Most are too short to be worth a call of `memcmp`, or a branch on their length.
#[derive(Clone, Debug, Default)]
pub struct Literal {
    bytes: Box<[u8]>,
    /// The first 16 of them, and the bits that those take.
    start: u128,
    mask: u128,
}

impl Literal {
    /// Those bytes.
    pub fn new(bytes: impl Into<Box<[u8]>>) -> Self {
        let bytes = bytes.into();
        let first = &bytes[..bytes.len().min(size_of::<u128>())];
        let start = first.iter().rfold(0, |word, &byte| word << 8 | u128::from(byte));
        Self { start, mask: !u128::MAX.unbounded_shl(8 * first.len() as u32), bytes }
    }

    /// The name of a JSON member as it is usually written, with its colon.
    pub fn of_key(name: &str) -> Self {
        let mut key = Vec::with_capacity(name.len() + 3);
        Json(&mut key).string(name).raw(":");
        Self::new(key)
    }

    /// The bytes.
    #[inline(always)]
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// What follows it in `bytes`, if they start with it.
    #[inline(always)]
    pub fn strip_from<'b>(&self, bytes: &'b [u8]) -> Option<&'b [u8]> {
        match bytes.first_chunk() {
            Some(&start) if u128::from_le_bytes(start) & self.mask != self.start => None,
            Some(_) if self.bytes.len() <= size_of::<u128>() => Some(&bytes[self.bytes.len()..]),
            _ => bytes.strip_prefix(&*self.bytes),
        }
    }
}
