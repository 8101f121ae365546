//! Finds bytes in text, sixteen at a time.

use wide::u8x16;

pub(super) const BLOCK: usize = 16;

/// Sixteen bytes. Each question gives a bit for each of them, the first in the lowest.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Block(u8x16);

impl Block {
    #[inline(always)]
    pub fn at_start_of(bytes: &[u8]) -> Option<Self> {
        Some(Self(u8x16::from_array(*bytes.first_chunk()?)))
    }

    /// Fewer than sixteen bytes, and zeros. A copy through memory would stall the load that follows.
    #[inline(always)]
    pub fn padded(bytes: &[u8]) -> Self {
        let word = match (bytes.first_chunk(), bytes.last_chunk()) {
            (Some(&first), Some(&last)) => {
                let last = u128::from(u64::from_le_bytes(last)) << (8 * (bytes.len() - 8));
                u128::from(u64::from_le_bytes(first)) | last
            }
            _ => bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)).into(),
        };
        Self(u8x16::from_array(word.to_le_bytes()))
    }

    #[inline(always)]
    pub fn alike(self, other: Self) -> u32 {
        self.0.simd_eq(other.0).to_bitmask()
    }

    #[inline(always)]
    pub fn equal_to(self, byte: u8) -> u32 {
        self.alike(Self(u8x16::splat(byte)))
    }

    /// Quotes, backslashes and control characters.
    #[inline(always)]
    pub fn ends_of_plain_text(self) -> u32 {
        self.controls_and(*b"\"\\")
    }

    /// What may begin a character that [`is_active`](super::escape::is_active).
    #[inline(always)]
    pub fn maybe_active(self) -> u32 {
        self.controls_and([0x7f, 0xc2, 0xe2])
    }

    #[inline(always)]
    fn controls_and<const N: usize>(self, others: [u8; N]) -> u32 {
        let controls = self.0.min(u8x16::splat(0x1f)).simd_eq(self.0);
        others
            .into_iter()
            .fold(controls, |all, it| all | self.0.simd_eq(u8x16::splat(it)))
            .to_bitmask()
    }

    /// All but printable ASCII.
    #[inline(always)]
    pub fn unprintable(self) -> u32 {
        let shifted = self.0 - u8x16::splat(0x20);
        shifted.max(u8x16::splat(0x7f - 0x20)).simd_eq(shifted).to_bitmask()
    }
}

/// The bytes from the first one that `marks` has a bit for.
#[inline(always)]
pub(super) fn skip_unmarked(bytes: &[u8], marks: impl Fn(Block) -> u32) -> &[u8] {
    let mut rest = bytes;
    while let Some(block) = Block::at_start_of(rest) {
        match marks(block) {
            0 => rest = &rest[BLOCK..],
            found => return &rest[found.trailing_zeros() as usize..],
        }
    }
    let found = match bytes.last_chunk() {
        Some(&last) => marks(Block(u8x16::from_array(last))) >> (BLOCK - rest.len()),
        None => marks(Block::padded(bytes)),
    };
    rest.get(found.trailing_zeros() as usize..).unwrap_or(&rest[rest.len()..])
}

/// Visits each character whose first byte `marks` has a bit for, with its place.
#[inline(always)]
pub(super) fn for_each_marked(
    text: &str,
    marks: impl Fn(Block) -> u32,
    mut visit: impl FnMut(usize, char),
) {
    for (number, bytes) in text.as_bytes().chunks(BLOCK).enumerate() {
        let block = Block::at_start_of(bytes).unwrap_or_else(|| Block::padded(bytes));
        let mut found = marks(block);
        while found != 0 {
            let at = number * BLOCK + found.trailing_zeros() as usize;
            let Some(marked) = text.get(at..).and_then(|it| it.chars().next()) else { return };
            visit(at, marked);
            found &= found - 1;
        }
    }
}

/// Whether all the bytes are printable ASCII.
#[inline]
pub fn is_printable(bytes: &[u8]) -> bool {
    skip_unmarked(bytes, Block::unprintable).is_empty()
}

/// Whether the first `length` are. With more bytes after them, a short text takes no branch.
#[inline(always)]
pub(crate) fn starts_printable(bytes: &[u8], length: usize) -> bool {
    match Block::at_start_of(bytes) {
        Some(block) if length <= BLOCK => block.unprintable().trailing_zeros() as usize >= length,
        _ => is_printable(&bytes[..length]),
    }
}

/// Appends `bytes` with each `marked` one `TIMES` times, which is 0 or 2.
#[inline]
pub(crate) fn extend_repeating<const TIMES: usize>(
    out: &mut Vec<u8>,
    mut bytes: &[u8],
    marked: u8,
) {
    let mut end = out.len();
    out.resize(end + TIMES.max(1) * bytes.len() + 4 * BLOCK, 0);
    while let (Some(block), Some(from)) =
        (Block::at_start_of(bytes), bytes.first_chunk::<{ 2 * BLOCK + 1 }>())
    {
        let (room, mut marks, mut count) =
            (&mut out[end..][..4 * BLOCK], block.equal_to(marked), 0);
        room[..BLOCK].copy_from_slice(&from[..BLOCK]);
        while marks != 0 {
            // Each round moves all that follows a mark. JSON has a quote every few bytes, so they
            // come in fours with no branch between them, and those too many write past the end.
            for _ in 0..4 {
                let at = (marks | 1 << BLOCK).trailing_zeros() as usize;
                (count, marks) = (count + usize::from(marks != 0), marks & marks.wrapping_sub(1));
                let (to, at) = if TIMES == 0 { (at + 1 - count, at + 1) } else { (at + count, at) };
                room[to.min(3 * BLOCK)..][..BLOCK].copy_from_slice(&from[at..][..BLOCK]);
            }
        }
        (bytes, end) = (&bytes[BLOCK..], end + BLOCK + TIMES * count - count);
    }
    for &byte in bytes {
        out[end..][..2].fill(byte);
        end += if byte == marked { TIMES } else { 1 };
    }
    out.truncate(end);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_byte_is_found_at_any_place() {
        for (length, at) in (1..50).flat_map(|length| (0..length).map(move |at| (length, at))) {
            for byte in 0..=u8::MAX {
                let mut bytes = vec![b'a'; length];
                bytes[at] = byte;
                let left = if byte < 0x20 || b"\"\\".contains(&byte) { length - at } else { 0 };
                assert_eq!(skip_unmarked(&bytes, Block::ends_of_plain_text).len(), left);
                assert_eq!(is_printable(&bytes), (0x20..0x7f).contains(&byte));
                assert_eq!(starts_printable(&bytes, at + 1), is_printable(&bytes));
                assert!(starts_printable(&bytes, at));
            }
        }
    }

    #[test]
    fn marked_bytes_are_dropped_or_doubled() {
        let mut rng = fastrand::Rng::with_seed(1);
        for length in (0..100).cycle().take(3000) {
            let odds = rng.u8(1..40);
            let letter = |_| if rng.u8(..odds) == 0 { '"' } else { rng.alphabetic() };
            let text = String::from_iter((0..length).map(letter));
            let [mut dropped, mut doubled] = [b"x".to_vec(), b"x".to_vec()];
            extend_repeating::<0>(&mut dropped, text.as_bytes(), b'"');
            extend_repeating::<2>(&mut doubled, text.as_bytes(), b'"');
            assert_eq!(dropped, format!("x{}", text.replace('"', "")).as_bytes());
            assert_eq!(doubled, format!("x{}", text.replace('"', "\"\"")).as_bytes());
        }
    }
}
