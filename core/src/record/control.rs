//! Control records: transaction markers, and KRaft's own records.
//!
//! The key is a version and a type, 16 bits each. Every value starts with a 16-bit version too.
//!
//! | Type | Name | The rest of the value |
//! |---|---|---|
//! | 0, 1 | abort, commit | coordinator epoch |
//! | 2 | leader change | leader id, voters, the voters that granted their vote |
//! | 3 | snapshot header | timestamp of the last record in the snapshot |
//! | 4 | snapshot footer | |
//! | 5 | KRaft version | that version |
//! | 6 | KRaft voters | for each: id, directory id, endpoints, supported versions |
//!
//! From type 2 on, the encoding is the flexible one: compact lengths, and tagged fields at the end
//! of every structure.

use crate::wire::{Cursor, Malformed, Observer};

/// The type of a control record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ControlType(pub i16);

const NAMES: [&str; 7] = [
    "abort",
    "commit",
    "leader_change",
    "snapshot_header",
    "snapshot_footer",
    "kraft_version",
    "kraft_voters",
];

impl ControlType {
    pub const ABORT: Self = Self(0);
    pub const COMMIT: Self = Self(1);
    pub const SNAPSHOT_HEADER: Self = Self(3);
    pub const SNAPSHOT_FOOTER: Self = Self(4);

    /// `None` if the key is too short to be a control record's.
    pub fn of(key: Option<&[u8]>) -> Option<Self> {
        read_key(&mut Cursor::new(key?, 0, &mut ())).ok()
    }

    /// The key and value of the marker that ends a transaction.
    pub fn marker(commit: bool, coordinator_epoch: i32) -> ([u8; 4], [u8; 6]) {
        let [a, b, c, d] = coordinator_epoch.to_be_bytes();
        ([0, 0, 0, commit.into()], [0, 0, a, b, c, d])
    }

    pub fn name(self) -> &'static str {
        NAMES.get(self.0 as usize).unwrap_or(&"unknown")
    }

    pub fn is_marker(self) -> bool {
        matches!(self, Self::ABORT | Self::COMMIT)
    }

    /// Whether only KRaft's log and its snapshots have it.
    pub fn is_krafts(self) -> bool {
        (2..NAMES.len()).contains(&(self.0 as usize))
    }

    /// Whether `value` has exactly this type's layout. Kafka 2.7 and 2.8 used others.
    pub fn describes(self, value: &[u8]) -> bool {
        let mut unobserved = ();
        let mut cursor = Cursor::new(value, 0, &mut unobserved);
        read_value(&mut cursor, self).is_ok() && cursor.is_done()
    }
}

pub(crate) fn read_key(
    cursor: &mut Cursor<'_, '_, impl Observer>,
) -> Result<ControlType, Malformed> {
    cursor.i16("version")?;
    cursor.i16("type").map(ControlType)
}

/// Shows the value's fields to the observer.
pub(crate) fn read_value<O: Observer>(
    cursor: &mut Cursor<'_, '_, O>,
    kind: ControlType,
) -> Result<(), Malformed> {
    let version = cursor.i16("version")?;
    match kind.0 {
        0 | 1 => return cursor.i32("coordinator_epoch").map(drop),
        2 => {
            cursor.i32("leader_id")?;
            let voter = |cursor: &mut Cursor<'_, '_, O>| read_voter_identity(cursor, version >= 1);
            read_list(cursor, "voter_count", "voters", voter)?;
            read_list(cursor, "granting_voter_count", "granting_voters", voter)?;
        }
        3 => drop(cursor.i64("last_contained_log_timestamp")?),
        4 => {}
        5 => drop(cursor.i16("kraft_version")?),
        6 => read_list(cursor, "voter_count", "voters", read_voter)?,
        _ => return Err(cursor.malformed("type")),
    }
    skip_tagged_fields(cursor, "tagged_field_count")
}

fn read_voter_identity(
    cursor: &mut Cursor<'_, '_, impl Observer>,
    has_directory: bool,
) -> Result<(), Malformed> {
    cursor.i32("voter_id")?;
    if has_directory {
        cursor.span("directory_id", 16)?;
    }
    Ok(())
}

fn read_voter(cursor: &mut Cursor<'_, '_, impl Observer>) -> Result<(), Malformed> {
    read_voter_identity(cursor, true)?;
    read_list(cursor, "endpoint_count", "endpoints", |cursor| {
        for (length_field, field) in [("name_length", "name"), ("host_length", "host")] {
            let length = cursor.compact_length(length_field)?;
            cursor.span(field, length)?;
        }
        cursor.u16("port").map(drop)
    })?;
    cursor.i16("min_supported_version")?;
    cursor.i16("max_supported_version")?;
    skip_tagged_fields(cursor, "versions_tagged_field_count")
}

fn read_list<'a, 'o, O: Observer>(
    cursor: &mut Cursor<'a, 'o, O>,
    count_field: &'static str,
    list: &'static str,
    read_item: impl Fn(&mut Cursor<'a, 'o, O>) -> Result<(), Malformed>,
) -> Result<(), Malformed> {
    for index in 0..cursor.compact_length(count_field)? {
        cursor.observer.enter(list, index as usize);
        read_item(cursor)?;
        skip_tagged_fields(cursor, "tagged_field_count")?;
        cursor.observer.leave();
    }
    Ok(())
}

fn skip_tagged_fields(
    cursor: &mut Cursor<'_, '_, impl Observer>,
    count_field: &'static str,
) -> Result<(), Malformed> {
    for index in 0..cursor.unsigned_varint(count_field)? {
        cursor.observer.enter("tagged_fields", index as usize);
        cursor.unsigned_varint("tag")?;
        let length = cursor.unsigned_varint("data_length")?;
        cursor.span("data", length)?;
        cursor.observer.leave();
    }
    Ok(())
}
