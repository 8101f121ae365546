//! What the builder refuses. Kafka's own builder refuses the same things, in the same order.

use crate::finding::{Code, Finding};

/// Why a batch or a record cannot be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message describes it")]
pub enum BuildError {
    #[error("There is no magic {magic}.")]
    UnknownMagic { magic: u8 },
    /// In Kafka's words, since people search for them.
    #[error("Magic v{magic} does not support record headers.")]
    Headers { magic: u8 },
    #[error("Magic {magic} cannot be compressed with zstd.")]
    Zstd { magic: u8 },
    #[error("Magic {magic} has no place for {feature}.")]
    NeedsMagic2 { magic: u8, feature: &'static str },
    #[error("Magic {magic} needs a timestamp type.")]
    NoTimestampType { magic: u8 },
    #[error("The timestamp {timestamp} is negative.")]
    NegativeTimestamp { timestamp: i64 },
    #[error("Offset {offset} follows offset {previous}, but offsets must increase.")]
    OffsetOrder { offset: i64, previous: i64 },
    #[error("Offset {offset} is too far from its batch's base offset, {base_offset}.")]
    OffsetDelta { base_offset: i64, offset: i64 },
    #[error("Offset {offset} is past its batch's last offset, {last_offset}.")]
    PastLastOffset { offset: i64, last_offset: i64 },
    #[error("A transactional batch needs a producer id.")]
    NoProducerId,
    #[error("A batch with a producer id needs a producer epoch.")]
    NoProducerEpoch,
    #[error("A batch with a producer id needs a base sequence.")]
    NoSequence,
    #[error("A control batch can hold only control records.")]
    DataInControlBatch,
    #[error("A control record can only be in a control batch.")]
    ControlInDataBatch,
    #[error("A transaction marker needs a producer id.")]
    MarkerWithoutProducer,
    #[error("A transaction marker can only be in a transactional batch.")]
    MarkerOutsideTransaction,
    #[error("The batch would take more than 2 GiB.")]
    TooLarge,
}

impl From<BuildError> for Finding {
    fn from(error: BuildError) -> Self {
        use BuildError::*;
        let (code, fix) = match error {
            UnknownMagic { .. } => (Code::UnsupportedByMagic, "Use 0, 1 or 2."),
            Headers { .. } => (Code::HeadersUnsupported, "Use magic 2, or leave the headers out."),
            Zstd { .. } => {
                (Code::ZstdUnsupported, "Use magic 2, or compress with gzip, snappy or lz4.")
            }
            NeedsMagic2 { .. } => (
                Code::UnsupportedByMagic,
                "Use magic 2, or build that and let `convert` drop what does not fit.",
            ),
            NoTimestampType { .. } => (Code::BadTimestamp, "Use create or log_append."),
            NegativeTimestamp { .. } => {
                (Code::BadTimestamp, "Use milliseconds since 1970, or -1 for none.")
            }
            OffsetOrder { .. } | PastLastOffset { .. } => {
                (Code::OffsetOutOfOrder, "Renumber the records.")
            }
            OffsetDelta { .. } => (
                Code::OffsetOutOfOrder,
                "Start a new batch: one spans at most 2,147,483,647 offsets.",
            ),
            NoProducerId | NoProducerEpoch | NoSequence => {
                (Code::BadProducer, "Set producer_id, producer_epoch and base_sequence together.")
            }
            DataInControlBatch
            | ControlInDataBatch
            | MarkerWithoutProducer
            | MarkerOutsideTransaction => (
                Code::BadControlRecord,
                "Give each marker a batch of its own, with control and transactional set, and a producer id and epoch.",
            ),
            TooLarge => (Code::BatchTooLarge, "Put fewer records in it."),
        };
        Finding::error(code, error.to_string(), fix)
    }
}
