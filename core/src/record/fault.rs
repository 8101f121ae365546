//! What can be wrong inside a batch whose own checksum is right.

use crate::codec::{CodecError, Compression};
use crate::finding::{Code, Finding};
use crate::text::{Count, Size, spelt};
use crate::wire::Malformed;

/// The fix for bytes that changed after they were written.
pub(crate) const RESTORE: &str = "Take these offsets from another replica or a backup, and check the disk or the copy that these bytes came through.";

/// For damage at which a broker's recovery would cut the log.
pub(crate) const SALVAGE_FIRST: &str = "Do not restart the broker before you have copied the partition or run `recordscope salvage`: after a crash, its recovery deletes everything from here on. Take these offsets from another replica or a backup, and check the disk or the copy that these bytes came through.";

const WRITER_AT_FAULT: &str = "The batch's checksum is right, so it was written like this: find the client or tool that wrote it. \
    To get a consumer past it, move its group to the offset after the batch.";

const CONSUMER_THROWS: &str =
    "A consumer throws at this batch on every poll, until it seeks past it.";

/// Positions count in the batch, or in its decompressed bytes if it is compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    UnknownCodec {
        id: u8,
    },
    LegacyZstd {
        magic: u8,
    },
    Codec {
        codec: Compression,
        error: CodecError,
    },
    TooLarge {
        limit: usize,
    },
    TooManyRecords,
    NegativeCount {
        declared: i32,
    },
    /// `found` is unknown if what follows the declared records is not records.
    Miscount {
        declared: u32,
        found: Option<u32>,
    },
    Malformed(Malformed),
    /// A record's fields do not end where its length says.
    RecordLength {
        fields_end: usize,
    },
    EmptyWrapper,
    Lz4ChecksumForMagic0,
    /// What a valid lz4 stream has that Kafka's Java code does not read.
    Lz4BeyondJava(&'static str),
    NestedWrapper,
    NotAMessage {
        at: usize,
    },
    InnerCutShort {
        number: usize,
    },
    InnerChecksum {
        number: usize,
        stored: u32,
        computed: u32,
    },
    WrapperBelowInner {
        last_inner: i64,
    },
    /// A wrapper's first offset turned out to be among those of the batch before it.
    Overlap {
        previous: i64,
    },
    /// Its first offset is so far from the one before that it looks damaged.
    Jump {
        previous: i64,
    },
    RecordOffsets {
        first: i64,
        last: i64,
    },
}

impl From<Malformed> for Fault {
    fn from(malformed: Malformed) -> Self {
        Self::Malformed(malformed)
    }
}

impl Fault {
    /// The finding for the batch at `position`, without its place.
    #[cold]
    pub fn describe(self, position: u64, is_compressed: bool) -> Finding {
        let byte = |at: usize| match is_compressed {
            true => format!("byte {at} of the decompressed records"),
            false => format!("byte {}", position + at as u64),
        };
        let (code, message) = self.message(byte);
        let finding = Finding::error(code, message, self.fix());
        match self {
            Self::TooLarge { .. } | Self::TooManyRecords => finding,
            Self::Lz4ChecksumForMagic0 => finding
                .downgraded()
                .kafka("Clients from 0.10 on ignore that checksum; those of 0.8.2 and 0.9 throw."),
            Self::Lz4BeyondJava(_) => finding.downgraded().kafka(JAVA_CANNOT_READ),
            Self::Jump { .. } => finding.downgraded(),
            Self::RecordOffsets { .. } => finding.downgraded().kafka(SKIPS_SILENTLY),
            _ => finding.kafka(self.kafka()),
        }
    }

    fn message(self, byte: impl Fn(usize) -> String) -> (Code, String) {
        match self {
            Self::UnknownCodec { id } => (
                Code::UnknownCompression,
                format!("The batch names codec {id}; Kafka's codecs are 0 to 4."),
            ),
            Self::LegacyZstd { magic } => (
                Code::UnknownCompression,
                format!("The batch names zstd, which magic {magic} does not allow."),
            ),
            Self::Codec { codec, error } => (
                Code::BadCompression,
                format!("The batch's {} stream cannot be read: {error}.", codec.name()),
            ),
            Self::TooLarge { limit } => (
                Code::BatchTooLarge,
                format!("The batch decompresses to more than the limit of {}.", Size(limit as u64)),
            ),
            Self::TooManyRecords => (
                Code::BatchTooLarge,
                "The batch has more records and headers than the size limit allows.".into(),
            ),
            Self::NegativeCount { declared } => {
                (Code::BadRecordCount, format!("The batch declares {declared} records."))
            }
            Self::Miscount { declared, found } => {
                let rest = found
                    .map_or("other bytes follow them".into(), |found| format!("holds {found}"));
                (
                    Code::BadRecordCount,
                    format!("The batch declares {}, but {rest}.", Count(declared.into(), "record")),
                )
            }
            Self::Malformed(Malformed { field, at }) => (
                Code::BadRecord,
                format!(
                    "A record's {} at {} is impossible, or runs past the end.",
                    field.replace('_', " "),
                    byte(at)
                ),
            ),
            Self::RecordLength { fields_end } => (
                Code::BadRecord,
                format!("A record's fields end at {}, which is not where its length says.", byte(fields_end)),
            ),
            Self::Lz4ChecksumForMagic0 => (Code::BadCompression, "The batch's lz4 header checksum is not the non-standard one that magic 0 calls for.".into()),
            Self::Lz4BeyondJava(what) => {
                (Code::BadCompression, format!("The batch's lz4 stream is valid, but {what}."))
            }
            Self::EmptyWrapper => {
                (Code::BadRecord, "The compressed message holds no messages.".into())
            }
            Self::NestedWrapper => {
                (Code::BadRecord, "The compressed message holds another compressed message.".into())
            }
            Self::NotAMessage { at } => {
                (Code::BadRecord, format!("There is no valid message at {}.", byte(at)))
            }
            Self::InnerCutShort { number } => (
                Code::BadRecord,
                format!("Message {} inside the compressed message is cut short.", number + 1),
            ),
            Self::InnerChecksum { number, stored, computed } => (
                Code::CrcMismatch,
                format!(
                    "Message {} inside the compressed message has checksum {stored}, but its bytes give {computed}.",
                    number + 1
                ),
            ),
            Self::WrapperBelowInner { last_inner } => (
                Code::OffsetOutOfOrder,
                format!(
                    "The compressed message's offset is below its last inner offset, {last_inner}."
                ),
            ),
            Self::Overlap { previous } => (
                Code::OffsetOutOfOrder,
                format!(
                    "The batch starts before the one before it ends, at offset {previous}: one of their offset fields is wrong."
                ),
            ),
            Self::Jump { previous } => (Code::OffsetOutOfOrder, format!("The jump from offset {previous} to this batch looks like damage to its offset field, or to the one before.")),
            Self::RecordOffsets { first, last } => (
                Code::OffsetOutOfOrder,
                format!(
                    "The records' offsets ({first} first, {last} last) do not increase within the range that their batch declares."
                ),
            ),
        }
    }

    fn fix(self) -> String {
        let fix = match self {
            Self::TooLarge { .. } | Self::TooManyRecords => return raise_limit(),
            Self::Overlap { .. } | Self::WrapperBelowInner { .. } => RESTORE,
            Self::RecordOffsets { .. } => {
                "The records are shown with the offsets that they store. Find the client or tool that wrote them."
            }
            Self::Lz4ChecksumForMagic0 => {
                "Its records are intact. It matters only to consumers older than 0.10."
            }
            Self::Lz4BeyondJava(_) => {
                "Its records are intact. Have the producer write one frame of independent blocks; `recordscope convert INPUT --compression gzip -o OUT.log` repairs a file."
            }
            Self::Jump { .. } => {
                "Compaction can leave such a gap by chance. Compare with another replica."
            }
            _ => WRITER_AT_FAULT,
        };
        fix.into()
    }

    fn kafka(self) -> String {
        let throws = |text: &str| format!("{CONSUMER_THROWS} Java says \"{text}\".");
        match self {
            Self::UnknownCodec { id } => throws(&format!("Unknown compression type id: {id}")),
            Self::Codec { error: CodecError::LegacyLz4Checksum | CodecError::Checksum("header"), .. } => throws("Stream frame descriptor corrupted"),
            Self::NegativeCount { declared } => throws(&format!("Found invalid record count {declared} in magic v2 batch")),
            Self::Miscount { declared: 0, .. } => "A consumer reads the batch as empty, and loses its records without an error.".into(),
            Self::InnerCutShort { .. } => {
                "A consumer drops that message without an error; in magic 1 it also gives the others wrong offsets.".into()
            }
            Self::InnerChecksum { stored, computed, .. } => throws(&format!("Record is corrupt (stored crc = {stored}, computed crc = {computed})")),
            Self::Overlap { .. } => SKIPS_SILENTLY.into(),
            _ => CONSUMER_THROWS.into(),
        }
    }
}

/// The fix for a batch over the size limit.
pub(crate) fn raise_limit() -> String {
    spelt("If a batch of that size is real, raise the limit with {--max-batch-size}.")
}

/// How Kafka reacts to a stream that only the codec's own library reads.
pub(crate) const JAVA_CANNOT_READ: &str =
    "A broker refuses it from a producer, and a Java consumer throws at it or misses records.";

/// How a consumer reacts to offsets that go backwards.
pub(crate) const SKIPS_SILENTLY: &str = "A consumer raises no error: it silently skips every record below the highest offset that it has seen.";
