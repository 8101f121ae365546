//! The secret that makes stand-ins for keys, and is thrown away afterwards.

use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher, RandomState};

/// Without it, a stand-in tells nothing of its key, even of one that is easy to guess.
#[derive(Clone, Copy, Debug)]
pub struct Salt([u64; 2]);

impl Salt {
    /// A new one. In wasm the standard library has no randomness, so there the host gives `entropy`.
    pub fn new(entropy: u128) -> Self {
        Self([0, 1].map(|half: u8| RandomState::new().hash_one((half, entropy))))
    }

    /// SipHash of the salt and `data`.
    pub(super) fn hash(self, data: impl Hash) -> u64 {
        let mut hasher = DefaultHasher::new();
        (self.0, data, self.0).hash(&mut hasher);
        hasher.finish()
    }

    /// What a report shows in place of a key.
    pub(in crate::ops) fn label(self, key: &str) -> String {
        format!("#{:012x}", self.hash(key) >> 16)
    }
}
