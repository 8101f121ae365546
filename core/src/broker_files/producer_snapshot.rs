//! `.snapshot`: the state of every producer just before the offset in the file's name.
//!
//! | Bytes | Field |
//! |---|---|
//! | 2 | version, 1 |
//! | 4 | CRC-32C of the rest |
//! | 4 | the number of producers |
//! | 46 each | the fields of [`ProducerEntry`], in order |

use serde::Serialize;

use super::FileError;
use crate::wire::checksum::Crc;
use crate::wire::{Cursor, Malformed, Observer};

const VERSION: i16 = 1;
const CHECKED_FROM: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub(crate) struct ProducerEntry {
    pub producer_id: i64,
    pub producer_epoch: i16,
    pub last_sequence: i32,
    /// The end of its last batch of data; -1 if it has written none in this epoch.
    pub last_offset: i64,
    /// That batch's last offset less its first.
    pub offset_delta: i32,
    pub timestamp: i64,
    pub coordinator_epoch: i32,
    /// Where its open transaction starts; -1 for none.
    pub transaction_first_offset: i64,
}

/// A snapshot's fields, before any is checked.
pub(crate) struct ProducerSnapshot {
    pub version: i16,
    pub crc: u32,
    pub producers: Vec<ProducerEntry>,
}

impl ProducerSnapshot {
    pub fn read(cursor: &mut Cursor<'_, '_, impl Observer>) -> Result<Self, Malformed> {
        let (version, crc) = (cursor.i16("version")?, cursor.u32("crc")?);
        let impossible_count = cursor.malformed("producer_count");
        let count = usize::try_from(cursor.i32("producer_count")?).map_err(|_| impossible_count)?;
        let mut producers = Vec::new();
        for index in 0..count {
            cursor.observer.enter("producers", index);
            producers.push(ProducerEntry {
                producer_id: cursor.i64("producer_id")?,
                producer_epoch: cursor.i16("producer_epoch")?,
                last_sequence: cursor.i32("last_sequence")?,
                last_offset: cursor.i64("last_offset")?,
                offset_delta: cursor.i32("offset_delta")?,
                timestamp: cursor.i64("timestamp")?,
                coordinator_epoch: cursor.i32("coordinator_epoch")?,
                transaction_first_offset: cursor.i64("transaction_first_offset")?,
            });
            cursor.observer.leave();
        }
        Ok(Self { version, crc, producers })
    }

    pub fn has_known_version(&self) -> bool {
        self.version == VERSION
    }

    pub fn compute_crc(file: &[u8]) -> u32 {
        Crc::Castagnoli.of(file.get(CHECKED_FROM..).unwrap_or_default())
    }
}

/// The snapshot of a log that has seen no producer.
pub(crate) fn empty_producer_snapshot() -> Vec<u8> {
    let count = 0i32.to_be_bytes();
    [&VERSION.to_be_bytes()[..], &Crc::Castagnoli.of(&count).to_be_bytes(), &count].concat()
}

pub(crate) fn read_producer_snapshot(bytes: &[u8]) -> Result<Vec<ProducerEntry>, FileError> {
    let snapshot = ProducerSnapshot::read(&mut Cursor::new(bytes, 0, &mut ())).map_err(|bad| {
        let problem = format!("the field {} at byte {} is cut short or wrong", bad.field, bad.at);
        FileError::at(bad.at..bytes.len(), problem)
    })?;
    if !snapshot.has_known_version() {
        return Err(FileError::at(0..2, format!("its version is {}, not 1", snapshot.version)));
    }
    let (stored, computed) = (snapshot.crc, ProducerSnapshot::compute_crc(bytes));
    if stored != computed {
        let problem = format!("it stores the checksum {stored}, and its bytes give {computed}");
        return Err(FileError::at(2..bytes.len(), problem));
    }
    Ok(snapshot.producers)
}
