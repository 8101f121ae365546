//! The checksums of batches: CRC-32 below magic 2, CRC-32C from then on.

/// Which CRC a batch carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Crc {
    Ieee,
    Castagnoli,
}

impl Crc {
    #[inline]
    pub fn of(self, bytes: &[u8]) -> u32 {
        match self {
            // Most messages are short, and libdeflate needs no table for their last bytes.
            #[cfg(feature = "accelerated")]
            Self::Ieee => libdeflater::crc32(bytes),
            #[cfg(not(feature = "accelerated"))]
            Self::Ieee => crc32fast::hash(bytes),
            #[cfg(feature = "accelerated")]
            Self::Castagnoli => crc_fast::crc32_iscsi(bytes),
            #[cfg(not(feature = "accelerated"))]
            Self::Castagnoli if cfg!(target_family = "wasm") => folded_crc32c(bytes),
            #[cfg(not(feature = "accelerated"))]
            Self::Castagnoli => crc32c::crc32c(bytes),
        }
    }

    /// Continues the checksum `so_far` over more bytes.
    pub fn append(self, so_far: u32, bytes: &[u8]) -> u32 {
        match self {
            Self::Ieee => {
                let mut hasher = crc32fast::Hasher::new_with_initial(so_far);
                hasher.update(bytes);
                hasher.finalize()
            }
            Self::Castagnoli => crc32c::crc32c_append(so_far, bytes),
        }
    }
}

/// CRC-32C for machines that have vectors but no CRC instruction, which means wasm.
///
/// `x^209 + x^144 + x^54 + x^39 + x^14 + 1` is a multiple of the CRC's polynomial, and stays one
/// when every exponent is multiplied by 32. So a stretch of the message can be XORed onto five
/// later ones and then dropped, and the CRC stays the same. That shrinks any message to its last
/// 209 words, and only those go through the table.
///
/// The loops index arrays of words, since a build for size neither vectorises nor inlines iterators.
#[cfg(any(test, not(feature = "accelerated")))]
fn folded_crc32c(bytes: &[u8]) -> u32 {
    const REACH: usize = 209;
    const EXPONENTS: [usize; 5] = [144, 54, 39, 14, 0];
    const GROUP: usize = 1024;

    if bytes.len() < 8 * REACH {
        return crc32c::crc32c(bytes);
    }
    let (head, tail) = bytes.split_at((bytes.len() / 4 - REACH) * 4);
    // What was dropped last: REACH words from before the current group, then the group.
    let mut dropped = [0u32; REACH + GROUP];
    // The CRC's initial state, in the one place that reaches the first word and no other.
    dropped[0] = u32::MAX;
    let [a, b, c, d, _] = EXPONENTS;
    for group in head.as_chunks::<4>().0.chunks(GROUP) {
        let (mut at, length) = (0, group.len().min(GROUP));
        while at < length {
            let earlier = dropped[a + at] ^ dropped[b + at] ^ dropped[c + at] ^ dropped[d + at];
            dropped[REACH + at] = u32::from_le_bytes(group[at]) ^ earlier ^ dropped[at];
            at += 1;
        }
        dropped.copy_within(length..length + REACH, 0);
    }
    let mut rest = [[0; 4]; REACH + 1];
    rest.as_flattened_mut()[..tail.len()].copy_from_slice(tail);
    for exponent in EXPONENTS {
        let mut at = 0;
        while at < REACH - exponent {
            let folded = u32::from_le_bytes(rest[at]) ^ dropped[exponent + at];
            rest[at] = folded.to_le_bytes();
            at += 1;
        }
    }
    // The library inverts the state that it is given, and the initial one is already folded in.
    crc32c::crc32c_append(u32::MAX, &rest.as_flattened()[..tail.len()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_compute_crc32c_agrees() {
        let bytes: Vec<u8> =
            (0..20_000u32).map(|index| (index.wrapping_mul(2_654_435_761) >> 13) as u8).collect();
        for length in (0..bytes.len()).step_by(61) {
            let expected = crc32c::crc32c(&bytes[..length]);
            assert_eq!(folded_crc32c(&bytes[..length]), expected, "{length} bytes");
            assert_eq!(Crc::Castagnoli.of(&bytes[..length]), expected, "{length} bytes");
        }
    }
}
