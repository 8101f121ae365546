//! `.index` and `.timeindex`: sorted entries of a fixed size, with no header and no checksum.
//!
//! | File | Bytes | Field |
//! |---|---|---|
//! | `.index` | 4 | an offset, less the segment's base offset |
//! | | 4 | the position of the append that held it |
//! | `.timeindex` | 8 | the highest timestamp so far |
//! | | 4 | the offset that has it, less the base offset |
//!
//! While its segment is active, an index is padded with zeros, to 10 MiB by default.

use std::io;
use std::marker::PhantomData;

use serde::Serialize;

use super::FileKind;
use crate::limits::MAX_HELD_SIZE;
use crate::source::{ReadAt, read_exactly};
use crate::wire::{Cursor, Malformed, Observer};

/// One entry of an index.
pub(crate) trait Entry: Copy {
    const KIND: FileKind;
    const SIZE: usize;

    fn read(cursor: &mut Cursor<'_, '_, impl Observer>, base: i64) -> Result<Self, Malformed>;

    /// The offset must be within 2^31 of `base`.
    fn write(&self, base: i64, output: &mut Vec<u8>);

    /// What the entries are sorted by.
    fn key(&self) -> i64;

    /// Whether a broker could have written it for a segment that starts at `base`.
    fn is_possible(&self, base: i64) -> bool;

    /// Whether a broker could have written it after `previous`.
    fn follows(&self, previous: &Self) -> bool;

    fn from_bytes(bytes: &[u8], base: i64) -> Option<Self> {
        Self::read(&mut Cursor::new(bytes, 0, &mut ()), base).ok()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub(crate) struct OffsetEntry {
    pub offset: i64,
    /// Negative only in a damaged index.
    #[cfg_attr(feature = "schemars", schemars(extend("format" = "int53")))]
    pub position: i64,
}

impl Entry for OffsetEntry {
    const KIND: FileKind = FileKind::OffsetIndex;
    const SIZE: usize = 8;

    fn read(cursor: &mut Cursor<'_, '_, impl Observer>, base: i64) -> Result<Self, Malformed> {
        let offset = base.wrapping_add(cursor.i32("relative_offset")?.into());
        Ok(Self { offset, position: cursor.i32("position")?.into() })
    }

    fn write(&self, base: i64, output: &mut Vec<u8>) {
        output.extend(((self.offset - base) as i32).to_be_bytes());
        output.extend((self.position as i32).to_be_bytes());
    }

    fn key(&self) -> i64 {
        self.offset
    }

    fn is_possible(&self, base: i64) -> bool {
        self.offset >= base && self.position >= 0
    }

    fn follows(&self, previous: &Self) -> bool {
        self.offset > previous.offset && self.position > previous.position
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub(crate) struct TimeEntry {
    pub timestamp: i64,
    pub offset: i64,
}

impl Entry for TimeEntry {
    const KIND: FileKind = FileKind::TimeIndex;
    const SIZE: usize = 12;

    fn read(cursor: &mut Cursor<'_, '_, impl Observer>, base: i64) -> Result<Self, Malformed> {
        let timestamp = cursor.i64("timestamp")?;
        Ok(Self { timestamp, offset: base.wrapping_add(cursor.i32("relative_offset")?.into()) })
    }

    fn write(&self, base: i64, output: &mut Vec<u8>) {
        output.extend(self.timestamp.to_be_bytes());
        output.extend(((self.offset - base) as i32).to_be_bytes());
    }

    fn key(&self) -> i64 {
        self.timestamp
    }

    fn is_possible(&self, base: i64) -> bool {
        self.offset >= base && self.timestamp >= 0
    }

    fn follows(&self, previous: &Self) -> bool {
        self.timestamp > previous.timestamp && self.offset >= previous.offset
    }
}

/// Every whole entry before the padding.
pub(crate) fn read_entries<E: Entry>(bytes: &[u8], base: i64) -> Vec<E> {
    let slots = bytes.chunks_exact(E::SIZE).take(used_slots::<E>(bytes));
    slots.filter_map(|slot| E::from_bytes(slot, base)).collect()
}

/// The number of whole entries before the padding.
pub(crate) fn used_slots<E: Entry>(bytes: &[u8]) -> usize {
    bytes.chunks_exact(E::SIZE).rposition(|slot| !is_padding(slot)).map_or(0, |last| last + 1)
}

fn is_padding(slot: &[u8]) -> bool {
    slot.iter().all(|&byte| byte == 0)
}

/// An index that is searched in its file, a few entries at a time.
pub(crate) struct Index<'a, E> {
    file: &'a dyn ReadAt,
    base: i64,
    length: u64,
    entry: PhantomData<E>,
}

impl<'a, E: Entry> Index<'a, E> {
    /// Reads one entry of a closed index, and bisects an active one for its padding.
    pub fn open(file: &'a dyn ReadAt, base: i64) -> io::Result<Self> {
        let slots = file.size() / E::SIZE as u64;
        let mut index = Self { file, base, length: slots, entry: PhantomData };
        if slots > 0 && index.get(slots - 1)?.is_none() {
            // Only the first entry can be all zeros and still be real: timestamp 0 at the base
            // offset.
            let used = bisect(1, slots, |slot| Ok(index.get(slot)?.is_some()))?;
            index.length = if used == 1 && index.get(0)?.is_none() { 0 } else { used };
        }
        Ok(index)
    }

    pub fn last(&self) -> io::Result<Option<E>> {
        self.length.checked_sub(1).map_or(Ok(None), |slot| self.get(slot))
    }

    /// The last entry whose key is at most `key`. Nothing has checked it against the log.
    pub fn floor(&self, key: i64) -> io::Result<Option<E>> {
        self.last_where(|entry| entry.key() <= key)
    }

    /// The last entry that `is_before`, which must hold up to some entry and no further.
    pub fn last_where(&self, is_before: impl Fn(&E) -> bool) -> io::Result<Option<E>> {
        let is_before = |slot| Ok(self.get(slot)?.is_none_or(|entry| is_before(&entry)));
        let slot = bisect(0, self.length, is_before)?.checked_sub(1);
        slot.map_or(Ok(None), |slot| self.get(slot))
    }

    /// Every entry, without reading the padding.
    pub fn entries(&self) -> io::Result<Vec<E>> {
        if self.used_size() > MAX_HELD_SIZE as u64 {
            return Err(io::Error::other("it is far larger than any index"));
        }
        let mut bytes = vec![0; self.used_size() as usize];
        read_exactly(self.file, 0, &mut bytes)?;
        Ok(read_entries(&bytes, self.base))
    }

    /// The bytes before the padding.
    pub fn used_size(&self) -> u64 {
        self.length * E::SIZE as u64
    }

    /// `None` for zeros, and for what a broker has trimmed since the file was opened.
    fn get(&self, slot: u64) -> io::Result<Option<E>> {
        let bytes = &mut [0; 64][..E::SIZE];
        match read_exactly(self.file, slot * E::SIZE as u64, bytes) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(None),
            read => read.map(|()| E::from_bytes(bytes, self.base).filter(|_| !is_padding(bytes))),
        }
    }
}

/// The first slot in `low..high` for which `is_before` is false.
fn bisect(
    mut low: u64,
    mut high: u64,
    is_before: impl Fn(u64) -> io::Result<bool>,
) -> io::Result<u64> {
    while low < high {
        let middle = low + (high - low) / 2;
        if is_before(middle)? { low = middle + 1 } else { high = middle }
    }
    Ok(low)
}
