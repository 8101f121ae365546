//! What can be wrong with an input, in one shape for every front end.

#[cfg(feature = "complete")]
pub mod cases;

use std::fmt;
use std::ops::Range;

use serde::{Serialize, Serializer};

use crate::limits::MAX_LISTED_FINDINGS;
use crate::text::Count;

/// Whether a finding means that data is wrong or lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// Worth knowing, and normal in some situations.
    Warning,
    /// Data is wrong or lost, or a request was refused.
    Error,
}

impl Severity {
    /// The name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// Whose failure it is that a payload is not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Blame {
    /// It is a poison pill. Nothing else is ever skipped.
    Record,
    /// The consumer has the wrong deserializer, schema, classes or credentials.
    Consumer,
    /// recordscope lacks a schema, a key or a feature.
    Reader,
    /// The evidence does not tell. In JSON it is null.
    #[serde(untagged)]
    Unknown,
}

macro_rules! codes {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// The stable name of a kind of finding. `docs/findings.md` lists them.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Code {
            $($(#[$doc])* $variant,)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Code] = &[$(Code::$variant),*];

            /// The name in JSON.
            pub fn name(self) -> &'static str {
                match self {
                    $(Code::$variant => $name,)*
                }
            }
        }
    };
}

codes! {
    /// The input holds no batch at all.
    NotKafkaData = "not-kafka-data",
    /// The input ends inside a batch.
    TruncatedBatch = "truncated-batch",
    /// Nothing but zeros follows the last batch.
    ZeroTail = "zero-tail",
    /// Bytes that belong to no intact batch.
    UnreadableBytes = "unreadable-bytes",
    /// A stored checksum disagrees with the bytes.
    CrcMismatch = "crc-mismatch",
    /// A batch's length field is wrong.
    BadLength = "bad-length",
    /// A batch's magic byte is wrong.
    BadMagic = "bad-magic",
    /// Offsets do not increase.
    OffsetOutOfOrder = "offset-out-of-order",
    /// Leader epochs decrease.
    EpochOutOfOrder = "epoch-out-of-order",
    /// Offsets are missing between two segments, or on one replica.
    MissingOffsets = "missing-offsets",
    /// A partition's folder is not there, though the checkpoints or the other side of a diff have it.
    MissingPartition = "missing-partition",
    /// A copy of a segment or of a partition is not read beside the original.
    CopyLeftOut = "copy-left-out",
    /// A broker changed a file during the read.
    FileChanged = "file-changed",
    /// An answer rests on a checkpoint that is behind the log.
    StaleHighWatermark = "stale-high-watermark",
    /// A broker's lookup by time finds nothing, though there are records.
    LookupMisses = "lookup-misses",
    /// The segments' modification times are missing, or look reset.
    ModificationTimes = "modification-times",
    /// A transaction has no marker.
    OpenTransaction = "open-transaction",
    /// The records of aborted transactions are left out.
    AbortedLeftOut = "aborted-left-out",
    /// A producer skips sequence numbers.
    SequenceGap = "sequence-gap",
    /// A producer repeats sequence numbers.
    DuplicateSequence = "duplicate-sequence",
    /// `leader-epoch-checkpoint` disagrees with the batches.
    EpochMismatch = "epoch-mismatch",
    /// Two replicas have different records at one offset.
    ReplicasDiverged = "replicas-diverged",
    /// A follower will drop records.
    FollowerTruncates = "follower-truncates",
    /// Two logs have no offset in common.
    NothingCompared = "nothing-compared",
    /// A batch names a codec that does not exist for its magic.
    UnknownCompression = "unknown-compression",
    /// A compressed stream cannot be decompressed.
    BadCompression = "bad-compression",
    /// A batch holds another number of records than it declares.
    BadRecordCount = "bad-record-count",
    /// A record's fields do not parse.
    BadRecord = "bad-record",
    /// A batch is over the size limit.
    BatchTooLarge = "batch-too-large",
    /// A request or response does not fit its layout.
    BadMessage = "bad-message",
    /// A message, or a record of one of Kafka's own topics, has no layout that is known.
    UnknownVersion = "unknown-version",
    /// A checkpoint, a snapshot or another small file of a broker cannot be read.
    BadFile = "bad-file",
    /// Pasted bytes are not all there.
    PasteCutShort = "paste-cut-short",
    /// A line break has been added after some bytes.
    TrailingNewline = "trailing-newline",
    /// A carriage return has been put before each line feed.
    AddedCarriageReturns = "added-carriage-returns",
    /// A record that a tool printed cannot be read.
    BadEnvelope = "bad-envelope",
    /// A compressed file or an archive is cut short or damaged.
    BadArchive = "bad-archive",
    /// An index disagrees with its segment, or with itself.
    BadIndex = "bad-index",
    /// A file or folder has a name that does not fit its place or its contents.
    BadFileName = "bad-file-name",
    /// A file that a broker keeps is not there.
    MissingFile = "missing-file",
    /// A file or folder is left from work that did not finish.
    LeftoverFile = "leftover-file",
    /// An offset checkpoint is past the end of its partition's log.
    CheckpointMismatch = "checkpoint-mismatch",
    /// `meta.properties` disagrees with another, or with the configured id.
    MetaPropertiesMismatch = "meta-properties-mismatch",
    /// One topic has two ids.
    TopicIdMismatch = "topic-id-mismatch",
    /// Two log directories of a node hold one partition.
    DuplicatePartition = "duplicate-partition",
    /// A process holds a log directory's lock.
    DirectoryLocked = "directory-locked",
    /// A transaction's marker may be lost, and nothing tells its outcome.
    TransactionInDoubt = "transaction-in-doubt",
    /// A transaction's marker is lost, and another file tells its outcome.
    MarkerLost = "marker-lost",
    /// Headers cannot be written below magic 2.
    HeadersUnsupported = "headers-unsupported",
    /// zstd cannot be written below magic 2, or read by a client before 2.1.
    ZstdUnsupported = "zstd-unsupported",
    /// Something else that a magic has no place for.
    UnsupportedByMagic = "unsupported-by-magic",
    /// A timestamp or timestamp type that cannot be written.
    BadTimestamp = "bad-timestamp",
    /// Producer fields that do not go together.
    BadProducer = "bad-producer",
    /// A control record in the wrong kind of batch, or the reverse.
    BadControlRecord = "bad-control-record",
    /// A line that describes no batch or record.
    BadLine = "bad-line",
    /// One segment cannot hold several partitions.
    SeveralPartitions = "several-partitions",
    /// A conversion drops headers.
    HeadersDropped = "headers-dropped",
    /// A conversion drops or overwrites timestamps.
    TimestampsDropped = "timestamps-dropped",
    /// A conversion drops producer ids.
    ProducerIdsDropped = "producer-ids-dropped",
    /// A conversion drops control records.
    MarkersDropped = "markers-dropped",
    /// A conversion drops batches that compaction has emptied.
    EmptyBatchesDropped = "empty-batches-dropped",
    /// A conversion leaves out records before the fetch offset.
    RecordsSkipped = "records-skipped",
    /// After a conversion, aborted records look like any other.
    AbortedRecordsVisible = "aborted-records-visible",
    /// After a conversion, so do those of open transactions.
    OpenTransactionVisible = "open-transaction-visible",
    /// A broker and a client have no Fetch version in common.
    FetchVersionUnsupported = "fetch-version-unsupported",
    /// A broker is older than the format of the data.
    BrokerTooOld = "broker-too-old",
    /// A topic's configuration forbids the conversion that a client needs.
    ConversionDisabled = "conversion-disabled",
    /// A client is sent bytes that it cannot read.
    ClientCannotRead = "client-cannot-read",
    /// A batch is larger than an old client's fetch.
    FetchTooSmall = "fetch-too-small",
    /// A group's commit lies outside its partition's log.
    CommitOutOfRange = "commit-out-of-range",
    /// The input has no groups, or not the one that was asked for.
    GroupNotFound = "group-not-found",
    /// A version or setting was not taken as it may have been meant.
    Assumption = "assumption",
    /// A capture holds no call of Kafka's.
    NoKafkaTraffic = "no-kafka-traffic",
    /// Connections in a capture are encrypted.
    Tls = "tls",
    /// A capture's own structure cannot be read.
    BadCapture = "bad-capture",
    /// A capture ends inside a packet.
    TruncatedCapture = "truncated-capture",
    /// Packets are missing from a capture.
    CaptureGap = "capture-gap",
    /// The snap length has cut packets short.
    PacketsCut = "packets-cut",
    /// A capture starts or ends inside a call.
    PartialMessage = "partial-message",
    /// A consumer fetches the same offset again and again.
    StuckConsumer = "stuck-consumer",
    /// A broker converts batches down for a client.
    DownConverted = "down-converted",
    /// A client uses versions that Kafka 4.0 removed.
    RefusedByKafka4 = "refused-by-kafka-4",
    /// A payload is JSON with no frame.
    PlainJson = "plain-json",
    /// A payload is text with no frame.
    PlainString = "plain-string",
    /// A payload is Avro with no frame.
    BareAvro = "bare-avro",
    /// The same, and its first byte passes for a frame's.
    BareAvroLeadingZero = "bare-avro-leading-zero",
    /// A payload is Protobuf with no frame.
    BareProtobuf = "bare-protobuf",
    /// A payload is a binary number.
    BigEndianNumber = "big-endian-number",
    /// A payload is a whole Avro file.
    AvroContainer = "avro-container",
    /// A payload has Avro's single-object frame.
    AvroSingleObject = "avro-single-object",
    /// A payload has AWS Glue's frame.
    Glue = "glue",
    /// Confluent's schema id is in a header.
    IdInHeaders = "id-in-headers",
    /// Apicurio's schema id is in a header.
    ApicurioIdInHeaders = "apicurio-id-in-headers",
    /// A payload has Apicurio's 8-byte id.
    Apicurio8ByteId = "apicurio-8-byte-id",
    /// A payload is Connect's JSON of schema and payload.
    ConnectJsonEnvelope = "connect-json-envelope",
    /// A payload is in Avro's JSON encoding.
    AvroJsonEncoding = "avro-json-encoding",
    /// A payload is the base64 text of one.
    Base64Text = "base64-text",
    /// A payload is the hex text of one.
    HexText = "hex-text",
    /// A payload is compressed with gzip.
    GzipPayload = "gzip-payload",
    /// A payload is compressed with snappy, lz4 or zstd.
    CompressedPayload = "compressed-payload",
    /// A payload has two frames.
    FramedTwice = "framed-twice",
    /// A schema id has its bytes reversed.
    LittleEndianId = "little-endian-id",
    /// No schema has a payload's id.
    UnknownId = "unknown-id",
    /// A payload's data is of another schema than its id names.
    WrongSchemaId = "wrong-schema-id",
    /// A Protobuf frame has no message indexes.
    ProtobufMissingIndexes = "protobuf-missing-indexes",
    /// Message indexes are in the old, unsigned form.
    ProtobufDeprecatedIndexes = "protobuf-deprecated-indexes",
    /// A payload is cut short.
    Truncated = "truncated",
    /// A payload has no bytes, and is not null.
    EmptyPayload = "empty-payload",
    /// A payload is a serialized Java object.
    JavaSerialization = "java-serialization",
    /// A binary payload has passed through a string.
    Utf8Mangled = "utf8-mangled",
    /// A key has a window of Kafka Streams after it.
    WindowedKey = "windowed-key",
    /// A Protobuf message has its length before it.
    LengthDelimited = "length-delimited",
    /// Zeros follow a whole value.
    ZeroPadding = "zero-padding",
    /// A frame has the id 0.
    SchemaIdZero = "schema-id-zero",
    /// A payload is the JSON of a Node.js Buffer that holds one.
    BufferJson = "buffer-json",
    /// Spring Cloud Stream's headers come before a payload.
    EmbeddedHeaders = "embedded-headers",
    /// A payload is sound, and of another format than expected.
    OtherFormat = "other-format",
    /// A payload is among JSON or starts like it, and is not JSON.
    BadJson = "bad-json",
    /// A payload is not in the format that was stated, or is no number among numbers.
    FormatMisfit = "format-misfit",
    /// A partition's keys or values change their format for good.
    FormatChanged = "format-changed",
    /// Several schemas fit a payload, and nothing says which is its own.
    SchemaGuessed = "schema-guessed",
    /// Nothing about a payload is recognised.
    UnknownFormat = "unknown-format",
    /// A payload does not decode with its schema, for none of the reasons above.
    BadPayload = "bad-payload",
    /// Bytes follow a whole Avro value.
    TrailingBytes = "trailing-bytes",
    /// An Avro string is not UTF-8.
    StringNotUtf8 = "string-not-utf8",
    /// A Protobuf message lacks a `required` field.
    MissingRequiredField = "missing-required-field",
    /// A schema's rules encrypt a payload, or some of its fields.
    Encrypted = "encrypted",
    /// The header for a schema id is too short to hold one.
    IdHeaderCut = "id-header-cut",
    /// A schema does not compile.
    BadSchema = "bad-schema",
    /// A registry gave no answer.
    SchemaUnavailable = "schema-unavailable",
    /// Without its schema, a payload is not decoded.
    SchemaNeeded = "schema-needed",
    /// JSON breaks its JSON Schema.
    SchemaViolation = "schema-violation",
    /// The reader's schema cannot read a payload.
    IncompatibleSchema = "incompatible-schema",
    /// A value is sound, and its column in a table has no place for it.
    ColumnMisfit = "column-misfit",
    /// Records did not decode, so that a query took their fields for null.
    NotDecoded = "not-decoded",
    /// A listing of columns has aborted records, and no column that tells them from the others.
    AbortedIncluded = "aborted-included",
    /// No record that was read has a field that a query names.
    FieldNotFound = "field-not-found",
    /// Some values of a field are of a type that a condition does not compare.
    MixedTypes = "mixed-types",
    /// A frame needs an id, and the schema has none.
    SchemaNotRegistered = "schema-not-registered",
    /// A payload cannot be written in the chosen framing.
    CannotReframe = "cannot-reframe",
    /// A value does not fit the schema that it is to be written with.
    CannotEncode = "cannot-encode",
    /// A consumer's schema drops or misreads a field without an error.
    FieldMisread = "field-misread",
    /// A repaired record's key has a later record.
    Superseded = "superseded",
    /// Redacted records may not be judged as the originals are.
    EvidenceLost = "evidence-lost",
    /// Values that hold a secret are not shown, or were not when the input was listed.
    SecretsHidden = "secrets-hidden",
    /// An output would hold a secret that was not asked for.
    HoldsSecrets = "holds-secrets",
    /// Records were written more than once.
    DuplicateRecords = "duplicate-records",
    /// Records of one key go back in time, or in a field.
    RecordsOutOfOrder = "records-out-of-order",
    /// Keys are in more than one partition.
    KeyOnSeveralPartitions = "key-on-several-partitions",
    /// One key has a large share of a topic's records.
    HotKey = "hot-key",
    /// One partition has far more records than the others.
    PartitionSkew = "partition-skew",
    /// Timestamps in the future keep segments from being deleted.
    FutureTimestamp = "future-timestamp",
    /// Timestamps in seconds get segments deleted at once.
    TimestampInSeconds = "timestamp-in-seconds",
    /// Records have outlived `retention.ms`.
    RetentionOverdue = "retention-overdue",
    /// The cleaner has not passed segments that are due.
    CompactionBehind = "compaction-behind",
    /// Tombstones have outlived `delete.retention.ms`.
    OldTombstones = "old-tombstones",
    /// Larger batches would save much room.
    SmallBatches = "small-batches",
    /// A copy lacks records of its source.
    RecordsMissing = "records-missing",
    /// A copy has records that its source lacks.
    RecordsExtra = "records-extra",
    /// A copy has records more often than its source.
    RecordsDoubled = "records-doubled",
    /// A copy has records in another order than its source.
    RecordsReordered = "records-reordered",
    /// Memory did not hold all the records that are to be compared.
    PartlyCompared = "partly-compared",
    /// A text holds an error that is explained.
    KnownError = "known-error",
    /// A text holds no error that is known.
    UnknownError = "unknown-error",
    /// A report has more findings than it lists.
    MoreFindings = "more-findings",
}

impl Code {
    /// Whether, as a warning of a read, it means that records may be missing, left out or not final.
    /// A program that only gets records must still hear of those.
    pub fn casts_doubt(self) -> bool {
        use Code::*;
        matches!(
            self,
            TruncatedBatch
                | UnreadableBytes
                | OffsetOutOfOrder
                | MissingOffsets
                | MissingPartition
                | CopyLeftOut
                | FileChanged
                | BadFile
                | StaleHighWatermark
                | OpenTransaction
                | AbortedLeftOut
                | TransactionInDoubt
                | MarkerLost
                | BadMessage
                | UnknownVersion
                | SecretsHidden
                | Tls
                | BadCapture
                | TruncatedCapture
                | PartialMessage
                | NotDecoded
                | AbortedIncluded
                | FieldNotFound
                | EvidenceLost
                | MixedTypes
                | Superseded
        )
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// One thing that is wrong or worth knowing: where it is, what it means and what to do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Finding {
    /// The kind of finding.
    pub code: Code,
    /// How bad it is.
    pub severity: Severity,
    /// The file, relative to the input; `None` for bytes without a name.
    pub file: Option<String>,
    /// The first byte concerned.
    pub start: Option<u64>,
    /// One past the last byte concerned.
    pub end: Option<u64>,
    /// The first offset concerned, where it can be told.
    pub first_offset: Option<i64>,
    /// The last offset concerned, inclusive.
    pub last_offset: Option<i64>,
    /// The number of the packet concerned in a capture, or of the first of several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame: Option<u64>,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub fix: String,
    /// What Kafka's own reader does at this point.
    pub kafka: Option<String>,
    /// Whose failure it is, in a finding about payloads or an error message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blame: Option<Blame>,
    /// The findings that this one stands for, at the end of a list that was cut.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unlisted: Option<Box<Counts>>,
    /// What it rests on, where it stands for many records.
    #[cfg(feature = "complete")]
    #[serde(flatten)]
    pub cases: Option<Box<cases::Cases>>,
    /// Whether it reports a segment that was truncated while it was being read.
    #[serde(skip)]
    pub(crate) has_shrunk: bool,
}

impl Finding {
    pub(crate) fn error(code: Code, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            code,
            severity: Severity::Error,
            file: None,
            start: None,
            end: None,
            first_offset: None,
            last_offset: None,
            frame: None,
            message: message.into(),
            fix: fix.into(),
            kafka: None,
            blame: None,
            unlisted: None,
            #[cfg(feature = "complete")]
            cases: None,
            has_shrunk: false,
        }
    }

    pub(crate) fn warning(code: Code, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::error(code, message, fix).downgraded()
    }

    pub(crate) fn downgraded(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }

    pub(crate) fn in_file(self, file: Option<String>) -> Self {
        Self { file, ..self }
    }

    pub(crate) fn at(self, span: Range<u64>) -> Self {
        Self { start: Some(span.start), end: Some(span.end), ..self }
    }

    pub(crate) fn offsets(self, first_offset: Option<i64>, last_offset: Option<i64>) -> Self {
        Self { first_offset, last_offset, ..self }
    }

    pub(crate) fn in_frame(self, frame: u64) -> Self {
        Self { frame: Some(frame), ..self }
    }

    pub(crate) fn kafka(self, behaviour: impl Into<String>) -> Self {
        Self { kafka: Some(behaviour.into()), ..self }
    }

    pub(crate) fn blaming(self, blame: Blame) -> Self {
        Self { blame: Some(blame), ..self }
    }

    /// Whether the severity is [`Severity::Error`].
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The file, bytes and offsets as a phrase; empty if none is known.
    pub fn place(&self) -> String {
        let bytes = self.start.zip(self.end).map(|(start, end)| format!("bytes {start}..{end}"));
        let offsets = match (self.first_offset, self.last_offset) {
            (Some(first), Some(last)) if first == last => Some(format!("offset {first}")),
            (Some(first), Some(last)) => Some(format!("offsets {first} to {last}")),
            (Some(first), None) => Some(format!("offsets from {first}")),
            (None, Some(last)) => Some(format!("offsets up to {last}")),
            (None, None) => None,
        };
        [self.file.clone(), bytes, offsets].into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.code.name())?;
        let place = self.place();
        if !place.is_empty() {
            write!(f, " ({place})")?;
        }
        write!(f, ": {} {}", self.message, self.fix)
    }
}

impl std::error::Error for Finding {}

/// How many findings there are of each severity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Counts {
    /// The number of errors.
    pub errors: u64,
    /// The number of warnings.
    pub warnings: u64,
}

impl Counts {
    /// Those of a report's findings, listed or not.
    pub fn of(findings: &[Finding]) -> Self {
        let mut counts = Self::default();
        findings.iter().for_each(|finding| counts.add(finding));
        counts
    }

    fn add(&mut self, finding: &Finding) {
        let errors = u64::from(finding.is_error());
        let own = finding.unlisted.as_deref().copied();
        let own = own.unwrap_or(Self { errors, warnings: 1 - errors });
        self.errors += own.errors;
        self.warnings += own.warnings;
    }
}

/// Collects findings in bounded memory: past a limit, they are only counted.
#[derive(Clone, Debug, Default)]
pub struct FindingList {
    listed: Vec<Finding>,
    unlisted: Counts,
}

impl FindingList {
    /// Adds one finding.
    pub fn push(&mut self, finding: Finding) {
        if self.listed.len() < MAX_LISTED_FINDINGS {
            self.listed.push(finding);
        } else {
            self.unlisted.add(&finding);
        }
    }

    /// The same, unless it is listed already, as when two reads overlap.
    pub(crate) fn push_new(&mut self, finding: Finding) {
        if !self.listed.contains(&finding) {
            self.push(finding);
        }
    }

    /// The findings in order, with one more at the end that stands for those not listed.
    pub fn to_vec(&self) -> Vec<Finding> {
        let Counts { errors, warnings } = self.unlisted;
        let rest = (errors + warnings > 0).then(|| Finding {
            severity: if errors > 0 { Severity::Error } else { Severity::Warning },
            unlisted: Some(self.unlisted.into()),
            ..Finding::error(
                Code::MoreFindings,
                format!("Not listed: {}.", Count(errors + warnings, "more finding")),
                "`recordscope records INPUT` prints every finding to standard error.",
            )
        });
        self.listed.iter().cloned().chain(rest).collect()
    }
}

impl Extend<Finding> for FindingList {
    fn extend<I: IntoIterator<Item = Finding>>(&mut self, findings: I) {
        findings.into_iter().for_each(|finding| self.push(finding));
    }
}
