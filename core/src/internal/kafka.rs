//! The topics in which Kafka keeps its own state. Each has its `.spec` file.
//!
//! | Topic | Key | Value |
//! |---|---|---|
//! | of a coordinator | int16 record type, fields | int16 version, fields; null deletes the key |
//! | `__cluster_metadata`, `__remote_log_metadata` | null | unsigned varints: 1, record type, version; fields |
//! | MirrorMaker's | fields | int16 version, but not for an offset sync; fields |
//! | none: what a group's member sends | | int16 version, fields |

use std::sync::LazyLock;

use crate::message_spec::{CONSUMER_PROTOCOL, Mapped, MessageSpec, Value, parse};
use crate::text::as_text;
use crate::wire::{Cursor, Malformed};

static SPECS: [LazyLock<Vec<MessageSpec>>; 6] = [
    LazyLock::new(|| parse(include_str!("consumer_offsets.spec"))),
    LazyLock::new(|| parse(include_str!("transaction_state.spec"))),
    LazyLock::new(|| parse(include_str!("share_group_state.spec"))),
    LazyLock::new(|| parse(include_str!("cluster_metadata.spec"))),
    LazyLock::new(|| parse(include_str!("remote_log_metadata.spec"))),
    LazyLock::new(|| parse(include_str!("mirror_maker.spec"))),
];

/// One of Kafka's own topics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Topic {
    ConsumerOffsets,
    TransactionState,
    ShareGroupState,
    ClusterMetadata,
    RemoteLogMetadata,
    Heartbeats,
    Checkpoints,
    OffsetSyncs,
    /// No topic, but a member's subscription or assignment by itself.
    ConsumerProtocol,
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
        if self.body_at == 0 {
            return Vec::new();
        }
        if !topic.has_typed_values() {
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
    const ALL: [Self; 5] = [
        Self::ConsumerOffsets,
        Self::TransactionState,
        Self::ShareGroupState,
        Self::ClusterMetadata,
        Self::RemoteLogMetadata,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::ConsumerOffsets => "__consumer_offsets",
            Self::TransactionState => "__transaction_state",
            Self::ShareGroupState => "__share_group_state",
            Self::ClusterMetadata => "__cluster_metadata",
            Self::RemoteLogMetadata => "__remote_log_metadata",
            Self::Heartbeats => "heartbeats",
            Self::Checkpoints => "checkpoints.internal",
            Self::OffsetSyncs => "mm2-offset-syncs",
            Self::ConsumerProtocol => "the consumer protocol",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|topic| topic.name() == name)
    }

    /// The same with MirrorMaker's, whose names anybody's topic may have too.
    #[inline]
    pub fn of_name(name: &str) -> Option<Self> {
        match name.as_bytes() {
            [b'_', b'_', ..] => Self::from_name(name),
            _ if name.ends_with("heartbeats") => Some(Self::Heartbeats),
            _ if !name.ends_with("internal") => None,
            _ if name.contains("offset-syncs") => Some(Self::OffsetSyncs),
            _ => name.contains("checkpoints").then_some(Self::Checkpoints),
        }
    }

    pub fn is_mirror_makers(self) -> bool {
        matches!(self, Self::Heartbeats | Self::Checkpoints | Self::OffsetSyncs)
    }

    /// Whether a value says its own type, and has no key.
    pub fn has_typed_values(self) -> bool {
        matches!(self, Self::ClusterMetadata | Self::RemoteLogMetadata)
    }

    /// Whether a key and a value, which are not both null, are exactly one of its records.
    pub fn fits(self, key: Option<&[u8]>, value: Option<&[u8]>) -> bool {
        key.map_or(self.has_typed_values(), |key| self.locate_key(key).is_ok())
            && value.is_none_or(|value| self.locate_value(key, value).is_ok())
    }

    /// The consumer protocol, if the bytes are exactly one of its messages about some topic.
    #[inline]
    pub fn recognise_standalone(bytes: &[u8]) -> Option<Self> {
        let [0, 0..=3, 0, 0, 0, 1..=255, 0, length @ 1..=255, rest @ ..] = bytes else {
            return None;
        };
        as_text(rest.get(..usize::from(*length))?)?;
        Self::ConsumerProtocol.locate_standalone_value(bytes).ok().map(|_| Self::ConsumerProtocol)
    }

    /// The only topic whose specs a record fits exactly.
    #[inline]
    pub fn recognise(key: Option<&[u8]>, value: Option<&[u8]>) -> Option<Self> {
        match (key, value) {
            (None, Some([1, ..0x40, ..0x10, ..])) => Self::only_fit(key, value),
            // The length of a name, and a version.
            (Some([0, 1..=255, 0x20..0x7f, ..]), Some([0, 0, 0, 0, ..])) => {
                [Self::Heartbeats, Self::Checkpoints].into_iter().find(|it| it.fits(key, value))
            }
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
        // Without its value, a transaction's key looks like any text after an int32 length.
        let may_be = |topic: &Self| value.is_some() || *topic != Self::TransactionState;
        let mut fitting = Self::ALL.into_iter().filter(|it| may_be(it) && it.fits(key, value));
        fitting.next().filter(|_| fitting.next().is_none())
    }

    pub fn key(self, key: &[u8]) -> Result<InternalRecord, Unreadable> {
        self.locate_key(key)?.read(key)
    }

    pub fn value(self, key: Option<&[u8]>, value: &[u8]) -> Result<InternalRecord, Unreadable> {
        self.locate_value(key, value)?.read(value)
    }

    pub fn locate_key(self, key: &[u8]) -> Result<Located, Unreadable> {
        if self.is_mirror_makers() {
            return self.locate(true, self as i16 - Self::Heartbeats as i16, 0, key, 0);
        }
        let kind = Cursor::new(key, 0, &mut ()).i16("type")?;
        self.locate(true, kind, 0, key, 2)
    }

    pub fn locate_value(self, key: Option<&[u8]>, value: &[u8]) -> Result<Located, Unreadable> {
        let observer = &mut ();
        let mut cursor = Cursor::new(value, 0, observer);
        let (kind, version) = if self.has_typed_values() {
            let mut short = |name| {
                let fault = cursor.malformed(name);
                i16::try_from(cursor.unsigned_varint(name)?).map_err(|_| fault)
            };
            match short("frameVersion")? {
                1 => (short("type")?, short("version")?),
                version => return Err(Unreadable::UnknownVersion { name: "the frame", version }),
            }
        } else if self.is_mirror_makers() {
            let version = if self == Self::OffsetSyncs { 0 } else { cursor.i16("version")? };
            (self as i16 - Self::Heartbeats as i16, version)
        } else {
            let kind = key.and_then(<[u8]>::first_chunk).ok_or(Unreadable::NoKey)?;
            (i16::from_be_bytes(*kind), cursor.i16("version")?)
        };
        self.locate(false, kind, version, value, cursor.position())
    }

    /// A value without its key is taken for the first of the classic types that it fits, or
    /// else for the one that goes furthest.
    pub fn locate_standalone_value(self, value: &[u8]) -> Result<Located, Unreadable> {
        let as_type = |kind| self.locate_value(Some(&[0, kind]), value);
        // An assignment may fit a subscription too. One with partitions is the likelier.
        if self == Self::ConsumerProtocol
            && let [_, _, _, _, _, _, 0, length, rest @ ..] = value
            && matches!(rest.get(usize::from(*length)..), Some([0, 0, _, 1..=255, ..]))
            && let Ok(assignment) = as_type(1)
        {
            return Ok(assignment);
        }
        let reach = |kind: &u8| match as_type(*kind) {
            Ok(_) => usize::MAX,
            Err(Unreadable::Malformed(Malformed { at, .. }) | Unreadable::Surplus(at)) => at,
            Err(_) => 0,
        };
        as_type((0..=2).rev().max_by_key(reach).unwrap_or_default())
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
        let specs = match self {
            Self::ConsumerProtocol => CONSUMER_PROTOCOL.iter(),
            _ => SPECS[(self as usize).min(Self::Heartbeats as usize)].iter(),
        };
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
