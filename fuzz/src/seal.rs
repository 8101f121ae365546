//! Right checksums for mutated batches, so that a mutation reaches the parsers behind them.

const LENGTH: std::ops::Range<usize> = 8..12;
const MAGIC: usize = 16;
const SMALLEST: usize = 22;

/// The size of the batch at the start, if its length fits.
pub(crate) fn batch_size(bytes: &[u8]) -> Option<usize> {
    let length = u32::from_be_bytes(bytes.get(LENGTH)?.try_into().ok()?);
    Some(LENGTH.end + length as usize).filter(|size| (SMALLEST..=bytes.len()).contains(size))
}

/// Sets a batch's checksum to what its bytes give.
pub fn batch(bytes: &mut [u8]) {
    let (at, checksum) = match bytes[MAGIC] {
        2 => (17, crc32c::crc32c(&bytes[21..])),
        _ => (12, crc32fast::hash(&bytes[MAGIC..])),
    };
    bytes[at..at + 4].copy_from_slice(&checksum.to_be_bytes());
}

/// Seals batches for as long as their lengths lead from one to the next.
pub fn all(bytes: &[u8]) -> Vec<u8> {
    let (mut bytes, mut start) = (bytes.to_vec(), 0);
    while let Some(size) = batch_size(&bytes[start..]) {
        batch(&mut bytes[start..start + size]);
        start += size;
    }
    bytes
}

/// Makes all the bytes one batch.
pub fn as_one(bytes: &[u8]) -> Vec<u8> {
    let mut batch = bytes.to_vec();
    if let Some(length) = batch.get_mut(LENGTH) {
        length.copy_from_slice(&((bytes.len() - LENGTH.end) as u32).to_be_bytes());
    }
    all(&batch)
}

/// A producer snapshot has its checksum after a version of two bytes.
pub(crate) fn snapshot(bytes: &[u8]) -> Vec<u8> {
    let Some((head, entries)) = bytes.split_at_checked(6) else { return bytes.into() };
    [&head[..2], &crc32c::crc32c(entries).to_be_bytes(), entries].concat()
}
