//! Bytes that are expected again and again, such as a frame or a key.

use super::json::Json;
use super::marks::{BLOCK, Block};

/// Most are too short to be worth a call of `memcmp`, or a branch on their length.
#[derive(Clone, Debug, Default)]
pub struct Literal {
    bytes: Box<[u8]>,
    /// The first 16 of them, and a bit for each of those.
    start: Block,
    mask: u32,
}

impl Literal {
    /// Those bytes.
    pub fn new(bytes: impl Into<Box<[u8]>>) -> Self {
        let bytes = bytes.into();
        let start = Block::at_start_of(&bytes).unwrap_or_else(|| Block::padded(&bytes));
        Self { start, mask: (1 << bytes.len().min(BLOCK)) - 1, bytes }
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
        match Block::at_start_of(bytes) {
            Some(start) if !start.alike(self.start) & self.mask != 0 => None,
            Some(_) if self.bytes.len() <= BLOCK => Some(&bytes[self.bytes.len()..]),
            _ => {
                std::hint::cold_path();
                bytes.strip_prefix(&*self.bytes)
            }
        }
    }
}
