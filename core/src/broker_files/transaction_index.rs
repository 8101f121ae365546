//! `.txnindex`: the transactions whose abort marker is in this segment. It is never padded, and
//! exists only where there is one.
//!
//! | Bytes | Field |
//! |---|---|
//! | 2 | version, 0 |
//! | 8 | producer id |
//! | 8 | the transaction's first offset, which may be in an earlier segment |
//! | 8 | the offset of its marker |
//! | 8 | the last stable offset once it was aborted |

use serde::Serialize;

use super::{Entry, FileKind};
use crate::wire::{Cursor, Malformed, Observer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub(crate) struct AbortedEntry {
    pub version: i16,
    pub producer_id: i64,
    pub first_offset: i64,
    pub last_offset: i64,
    pub last_stable_offset: i64,
}

impl Entry for AbortedEntry {
    const KIND: FileKind = FileKind::TransactionIndex;
    const SIZE: usize = 34;

    fn read(cursor: &mut Cursor<'_, '_, impl Observer>, _base: i64) -> Result<Self, Malformed> {
        Ok(Self {
            version: cursor.i16("version")?,
            producer_id: cursor.i64("producer_id")?,
            first_offset: cursor.i64("first_offset")?,
            last_offset: cursor.i64("last_offset")?,
            last_stable_offset: cursor.i64("last_stable_offset")?,
        })
    }

    fn write(&self, _base: i64, output: &mut Vec<u8>) {
        let fields =
            [self.producer_id, self.first_offset, self.last_offset, self.last_stable_offset];
        output.extend(self.version.to_be_bytes());
        output.extend(fields.map(i64::to_be_bytes).as_flattened());
    }

    fn key(&self) -> i64 {
        self.last_offset
    }

    fn is_possible(&self, base: i64) -> bool {
        self.version == 0
            && self.last_offset >= base
            && (0..=self.last_offset).contains(&self.first_offset)
    }

    fn follows(&self, previous: &Self) -> bool {
        self.last_offset > previous.last_offset
    }
}
