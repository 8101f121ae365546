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
#[cfg(any(test, not(feature = "accelerated")))]
fn folded_crc32c(bytes: &[u8]) -> u32 {
    const REACH: usize = 4 * 209;
    const DISTANCES: [usize; 5] =
        [4 * (209 - 144), 4 * (209 - 54), 4 * (209 - 39), 4 * (209 - 14), REACH];
    // No longer than the shortest distance, so that a block depends on earlier blocks only.
    const BLOCK: usize = 256;
    const BLOCKS_PER_SHIFT: usize = 16;

    if bytes.len() < 2 * REACH {
        return crc32c::crc32c(bytes);
    }
    let (head, tail) = bytes.split_at((bytes.len() - REACH) / BLOCK * BLOCK);
    // What was dropped last: REACH bytes from before the current group of blocks, then the group.
    let mut dropped = [0u8; REACH + BLOCKS_PER_SHIFT * BLOCK];
    let mut initial_state = [0xff; 4];
    for group in head.chunks(BLOCKS_PER_SHIFT * BLOCK) {
        for (index, block) in group.as_chunks::<BLOCK>().0.iter().enumerate() {
            let (earlier, later) = dropped[index * BLOCK..][..REACH + BLOCK].split_at_mut(REACH);
            for at in 0..BLOCK {
                later[at] = DISTANCES
                    .iter()
                    .fold(block[at], |byte, distance| byte ^ earlier[REACH - distance + at]);
            }
            later
                .iter_mut()
                .zip(std::mem::take(&mut initial_state))
                .for_each(|(byte, state)| *byte ^= state);
        }
        dropped.copy_within(group.len()..group.len() + REACH, 0);
    }
    let mut rest = [0u8; REACH + BLOCK];
    let rest = &mut rest[..tail.len()];
    rest.copy_from_slice(tail);
    for distance in DISTANCES {
        rest.iter_mut()
            .zip(&dropped[REACH - distance..REACH])
            .for_each(|(byte, folded)| *byte ^= folded);
    }
    // The library inverts the state that it is given, and the initial one is already folded in.
    crc32c::crc32c_append(u32::MAX, rest)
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
