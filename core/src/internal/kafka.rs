//! The topics in which Kafka keeps its own state. Each has its `.spec` file.
//!
//! | Topic | Key | Value |
//! |---|---|---|
//! | of a coordinator | int16 record type, fields | int16 version, fields; null deletes the key |
//! | `__cluster_metadata` | null | unsigned varints: 1, record type, version; fields |

use std::sync::LazyLock;

use crate::message_spec::{Mapped, MessageSpec, Value, parse};
use crate::text::as_text;
use crate::wire::{Cursor, Malformed};

static SPECS: [LazyLock<Vec<MessageSpec>>; 4] = [
    LazyLock::new(|| parse(include_str!("consumer_offsets.spec"))),
    LazyLock::new(|| parse(include_str!("transaction_state.spec"))),
    LazyLock::new(|| parse(include_str!("share_group_state.spec"))),
    LazyLock::new(|| parse(include_str!("cluster_metadata.spec"))),
];

/// One of Kafka's own topics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Topic {
    ConsumerOffsets,
    TransactionState,
    ShareGroupState,
    ClusterMetadata,
}

/// Why a key or value stays bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Unreadable {
    #[error("its record type, {0}, is not one of Kafka 4.4's")]
    UnknownType(i16),
    #[error("version {version} of {name} is not one of Kafka 4.4's")]
    UnknownVersion { name: &'static str, version: i16 },
    #[error("it has no key to say what its value is")]
    NoKey,
    #[error("its field {} at byte {} is cut short or impossible", .0.field, .0.at)]
    Malformed(Malformed),
    #[error("its fields end at byte {0}, and more bytes follow")]
    Surplus(usize),
}

impl From<Malformed> for Unreadable {
    fn from(malformed: Malformed) -> Self {
        Self::Malformed(malformed)
    }
}

/// A key or value that is known to fit its spec.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Located {
    pub spec: &'static MessageSpec,
    /// The record type.
    pub kind: i16,
    /// 0 for a key.
    pub version: i16,
    pub body_at: usize,
}

/// A decoded key or value.
#[derive(Clone, Debug)]
pub(crate) struct InternalRecord {
    /// Such as `OffsetCommit` or `PartitionRecord`.
    pub name: &'static str,
    /// The record type.
    pub kind: i16,
    /// 0 for a key.
    pub version: i16,
    pub data: Value,
}

impl InternalRecord {
    /// The name as `kafka-dump-log` prints it, such as `PARTITION_RECORD`.
    pub fn constant_name(&self) -> String {
        crate::message_spec::snake_case(self.name).to_ascii_uppercase()
    }
}

impl Located {
    /// The spec's name, without `Key` or `Value`.
    pub fn name(&self) -> &'static str {
        self.spec.name.trim_end_matches("Key").trim_end_matches("Value")
    }

    /// The spans of the numbers before the fields.
    pub fn prefix(&self, topic: Topic, bytes: &[u8]) -> Vec<Mapped> {
        let named = |mapped| Mapped { meaning: Some(self.name().into()), ..mapped };
        if topic != Topic::ClusterMetadata {
            return vec![named(match self.spec.name.ends_with("Key") {
                true => Mapped::number(0..2, "(type)", self.kind.into()),
                false => Mapped::number(0..2, "(version)", self.version.into()),
            })];
        }
        let observer = &mut ();
        let mut cursor = Cursor::new(bytes, 0, observer);
        let mut next = |path| {
            let (start, number) = (cursor.position(), cursor.unsigned_varint(path).unwrap_or(0));
            Mapped::number(start..cursor.position(), path, number.into())
        };
        vec![next("(frame version)"), named(next("(type)")), next("(version)")]
    }

    fn read(self, bytes: &[u8]) -> Result<InternalRecord, Unreadable> {
        let (data, _) = self.spec.read(bytes, self.body_at, self.version)?;
        Ok(InternalRecord { name: self.name(), kind: self.kind, version: self.version, data })
    }
}

impl Topic {
    const ALL: [Self; 4] = [
        Self::ConsumerOffsets,
        Self::TransactionState,
        Self::ShareGroupState,
        Self::ClusterMetadata,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::ConsumerOffsets => "__consumer_offsets",
            Self::TransactionState => "__transaction_state",
            Self::ShareGroupState => "__share_group_state",
            Self::ClusterMetadata => "__cluster_metadata",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|topic| topic.name() == name)
    }

    /// The one topic whose specs a record fits to the last byte.
    #[inline]
    pub fn recognise(key: Option<&[u8]>, value: Option<&[u8]>) -> Option<Self> {
        match (key, value) {
            (None, Some([1, ..0x40, ..0x10, ..])) => Self::only_fit(key, value),
            // A record type, and the length of a name. A framed key has 0 there.
            (Some([0, ..0x40, high, low, rest @ ..]), None | Some([0, ..0x10, ..])) => {
                as_text(rest.get(..usize::from(u16::from_be_bytes([*high, *low])))?)
                    .filter(|name| !name.is_empty())?;
                Self::only_fit(key, value)
            }
            _ => None,
        }
    }

    fn only_fit(key: Option<&[u8]>, value: Option<&[u8]>) -> Option<Self> {
        let mut fitting = Self::ALL.into_iter().filter(|topic| match value {
            Some(value) => {
                key.is_none_or(|key| topic.locate_key(key).is_ok())
                    && topic.locate_value(key, value).is_ok()
            }
            // Alone, a transaction's key is any text after its int32 length.
            None => {
                *topic != Self::TransactionState
                    && key.is_some_and(|key| topic.locate_key(key).is_ok())
            }
        });
        fitting.next().filter(|_| fitting.next().is_none())
    }

    pub fn key(self, key: &[u8]) -> Result<InternalRecord, Unreadable> {
        self.locate_key(key)?.read(key)
    }

    pub fn value(self, key: Option<&[u8]>, value: &[u8]) -> Result<InternalRecord, Unreadable> {
        self.locate_value(key, value)?.read(value)
    }

    pub fn locate_key(self, key: &[u8]) -> Result<Located, Unreadable> {
        let kind = Cursor::new(key, 0, &mut ()).i16("type")?;
        self.locate(true, kind, 0, key, 2)
    }

    pub fn locate_value(self, key: Option<&[u8]>, value: &[u8]) -> Result<Located, Unreadable> {
        let observer = &mut ();
        let mut cursor = Cursor::new(value, 0, observer);
        let (kind, version) = if self == Self::ClusterMetadata {
            let mut short = |name| {
                let fault = cursor.malformed(name);
                i16::try_from(cursor.unsigned_varint(name)?).map_err(|_| fault)
            };
            match short("frameVersion")? {
                1 => (short("type")?, short("version")?),
                version => return Err(Unreadable::UnknownVersion { name: "the frame", version }),
            }
        } else {
            let kind = key.and_then(<[u8]>::first_chunk).ok_or(Unreadable::NoKey)?;
            (i16::from_be_bytes(*kind), cursor.i16("version")?)
        };
        self.locate(false, kind, version, value, cursor.position())
    }

    /// A value without its key is taken for the first of the classic types that it fits.
    pub fn locate_lone_value(self, value: &[u8]) -> Result<Located, Unreadable> {
        let as_type = |kind| self.locate_value(Some(&[0, kind]), value);
        as_type(0).or_else(|reason| (1..=2).find_map(|kind| as_type(kind).ok()).ok_or(reason))
    }

    /// Share groups changed some records without a new version, so a type can have two specs.
    fn locate(
        self,
        is_key: bool,
        kind: i16,
        version: i16,
        bytes: &[u8],
        body_at: usize,
    ) -> Result<Located, Unreadable> {
        // The two oldest types are both an offset commit.
        let id = if self == Self::ConsumerOffsets && kind == 0 { 1 } else { kind };
        let specs = SPECS[self as usize].iter();
        let mut problem = None;
        for spec in specs.filter(|it| it.id == id && it.name.ends_with("Key") == is_key) {
            let fault = if spec.versions.contains(version) {
                match spec.walk(bytes, body_at, version, &mut ()) {
                    Ok(end) if end == bytes.len() => {
                        return Ok(Located { spec, kind, version, body_at });
                    }
                    Ok(end) => Unreadable::Surplus(end),
                    Err(malformed) => malformed.into(),
                }
            } else {
                Unreadable::UnknownVersion { name: spec.name, version }
            };
            problem.get_or_insert(fault);
        }
        Err(problem.unwrap_or(Unreadable::UnknownType(kind)))
    }
}
