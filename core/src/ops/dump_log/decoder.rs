//! Keys and values, as the tool's decoders print them.

use std::borrow::Cow;
use std::str::FromStr;

use super::java;
use crate::internal::{InternalRecord, Topic, Unreadable};
use crate::message_spec::Value;
use crate::record::Record;

const PACKAGE: &str = "org.apache.kafka.tools.api.";
const OLD_PACKAGE: &str = "kafka.serializer.";

const TRANSACTION_STATES: [&str; 8] = [
    "Empty",
    "Ongoing",
    "PrepareCommit",
    "PrepareAbort",
    "CompleteCommit",
    "CompleteAbort",
    "Dead",
    "PrepareEpochFence",
];

/// How keys and values are printed.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub(super) enum Decoders {
    /// A class for keys, and one for values.
    Classes(DecoderClass, DecoderClass),
    /// As records of `__consumer_offsets` or `__share_group_state`.
    Coordinator(Topic),
    /// As records of `__transaction_state`.
    TransactionLog,
    /// As records of `__cluster_metadata`.
    ClusterMetadata,
    /// As records of `__remote_log_metadata`.
    RemoteLogMetadata,
}

impl super::DumpOptions {
    /// How keys and values are printed. Of several flags, the one wins that does in the tool.
    pub(super) fn decoders(&self) -> Option<Decoders> {
        let (key, value) = (self.key_decoder_class, self.value_decoder_class);
        let classes = Decoders::Classes(key.unwrap_or_default(), value.unwrap_or_default());
        let choices = [
            (self.offsets_decoder, Decoders::Coordinator(Topic::ConsumerOffsets)),
            (self.transaction_log_decoder, Decoders::TransactionLog),
            (self.cluster_metadata_decoder, Decoders::ClusterMetadata),
            (self.remote_log_metadata_decoder, Decoders::RemoteLogMetadata),
            (self.share_group_state_decoder, Decoders::Coordinator(Topic::ShareGroupState)),
            (self.print_data_log || key.or(value).is_some(), classes),
        ];
        choices.into_iter().find_map(|(is_chosen, decoders)| is_chosen.then_some(decoders))
    }
}

/// One of the decoder classes that come with Kafka, parsed from its name. The default prints text.
#[derive(Clone, Copy, Debug, Default)]
pub struct DecoderClass {
    kind: ClassKind,
    is_deprecated: bool,
}

#[derive(Clone, Copy, Debug, Default)]
enum ClassKind {
    #[default]
    String,
    Integer,
    Long,
    Default,
}

crate::options::by_name!(DecoderClass);

impl FromStr for DecoderClass {
    type Err = String;

    fn from_str(class: &str) -> Result<Self, String> {
        let old_name = class.strip_prefix(OLD_PACKAGE);
        let kind = match old_name.or(class.strip_prefix(PACKAGE)) {
            Some("StringDecoder") => ClassKind::String,
            Some("IntegerDecoder") => ClassKind::Integer,
            Some("LongDecoder") => ClassKind::Long,
            Some("DefaultDecoder") => ClassKind::Default,
            _ => {
                return Err(format!(
                    "there is no JVM to run it; only StringDecoder, IntegerDecoder, LongDecoder and DefaultDecoder of {PACKAGE}* are built in. \
                     `recordscope records FILE --schemas PLACE` decodes Avro, Protobuf and JSON"
                ));
            }
        };
        Ok(Self { kind, is_deprecated: old_name.is_some() })
    }
}

impl DecoderClass {
    fn notice(self) -> Option<String> {
        let kind = self.kind;
        self.is_deprecated.then(|| {
            format!("{OLD_PACKAGE}{kind:?}Decoder is deprecated. Please use {PACKAGE}{kind:?}Decoder instead\n")
        })
    }

    fn decode(self, bytes: &[u8]) -> Result<Cow<'_, str>, String> {
        let text = match self.kind {
            ClassKind::String => return Ok(java::string(bytes)),
            ClassKind::Integer => bytes.first_chunk().map(|it| i32::from_be_bytes(*it).to_string()),
            ClassKind::Long => bytes.first_chunk().map(|it| i64::from_be_bytes(*it).to_string()),
            // The tool prints the address of a Java array.
            ClassKind::Default => Some(bytes.iter().map(|byte| format!("{byte:02x}")).collect()),
        };
        let too_short = || format!("{} bytes are too few for {:?}Decoder", bytes.len(), self.kind);
        text.map(Into::into).ok_or_else(too_short)
    }
}

type KeyAndValue<'a> = (Option<Cow<'a, str>>, Option<Cow<'a, str>>);

impl Decoders {
    /// What the tool says about old class names, before each segment.
    pub(super) fn notices(self) -> String {
        match self {
            Self::Classes(key, value) => [value, key].iter().filter_map(|it| it.notice()).collect(),
            _ => String::new(),
        }
    }

    /// An error where the tool throws one.
    pub(super) fn decode<'a>(self, record: &Record<'a>) -> Result<KeyAndValue<'a>, String> {
        let (offset, key) = (record.offset, record.key.ok_or("it has no key"));
        match self {
            Self::Classes(for_key, for_value) => Ok((
                record.key.map(|key| for_key.decode(key)).transpose()?,
                record.value.map(|value| for_value.decode(value)).transpose()?,
            )),
            Self::Coordinator(topic) => Ok(match group_record(topic, key?, record.value) {
                Ok(printed) => printed,
                Err(Unreadable::UnknownType(kind)) => {
                    only_key(format!("Unknown record type {kind} at offset {offset}, skipping."))
                }
                Err(problem) => only_key(format!("Error at offset {offset}, skipping. {problem}")),
            }),
            Self::TransactionLog => match transaction_record(key?, record.value) {
                Err(Unreadable::UnknownType(kind)) => {
                    Ok(only_key(format!("unknown::version={kind}")))
                }
                printed => printed.map_err(|problem| problem.to_string()),
            },
            Self::ClusterMetadata => {
                let value = metadata_record(record.value.unwrap_or_default())
                    .unwrap_or_else(|problem| format!("Error at {offset}, skipping. {problem}"));
                Ok((None, Some(value.into())))
            }
            Self::RemoteLogMetadata => {
                let value =
                    match Topic::RemoteLogMetadata.value(None, record.value.unwrap_or_default()) {
                        Ok(value) => super::remote::text(&value),
                        Err(problem) => format!("Error at offset {offset}, skipping. {problem}"),
                    };
                Ok((None, Some(value.into())))
            }
        }
    }
}

fn only_key(text: String) -> KeyAndValue<'static> {
    (Some(text.into()), None)
}

fn key_and_value(key: String, value: Option<String>) -> KeyAndValue<'static> {
    (Some(key.into()), Some(value.map_or("<DELETE>".into(), Into::into)))
}

fn json(message: &InternalRecord) -> String {
    let mut json = Vec::new();
    message.data.write_kafka_json(&mut json, true);
    String::from_utf8_lossy(&json).into()
}

fn group_record(
    topic: Topic,
    key: &[u8],
    value: Option<&[u8]>,
) -> Result<KeyAndValue<'static>, Unreadable> {
    let (key, value) = (topic.key(key)?, value.map(|it| topic.value(Some(key), it)).transpose()?);
    Ok(key_and_value(
        format!(r#"{{"type":"{}","data":{}}}"#, key.kind, json(&key)),
        value.map(|value| format!(r#"{{"version":"{}","data":{}}}"#, value.version, json(&value))),
    ))
}

fn metadata_record(value: &[u8]) -> Result<String, Unreadable> {
    let message = Topic::ClusterMetadata.value(None, value)?;
    let (name, version) = (message.constant_name(), message.version);
    Ok(format!(r#"{{"type":"{name}","version":{version},"data":{}}}"#, json(&message)))
}

fn transaction_record(
    key: &[u8],
    value: Option<&[u8]>,
) -> Result<KeyAndValue<'static>, Unreadable> {
    let topic = Topic::TransactionState;
    let (key, value) = (topic.key(key)?, value.map(|it| topic.value(Some(key), it)).transpose()?);
    let id = key.data.get("transactionalId").text().unwrap_or_default();
    Ok(key_and_value(
        format!("transaction_metadata::transactionalId={id}"),
        value.map(|value| transaction_state(&value.data)),
    ))
}

fn transaction_state(value: &Value) -> String {
    let number = |name| value.get(name).int();
    let status = number("transactionStatus");
    let mut partitions = Vec::new();
    for topic in value.get("transactionPartitions").items().iter().filter(|_| status != 0) {
        let name = topic.get("topic").text().unwrap_or_default();
        partitions
            .extend(topic.get("partitionIds").items().iter().map(|id| (name, id.int() as i32)));
    }
    java::sort_as_hash_set(&mut partitions);
    let partitions: Vec<_> = partitions.iter().map(|(topic, id)| format!("{topic}-{id}")).collect();
    format!(
        "producerId:{},producerEpoch:{},state={},partitions=[{}],txnLastUpdateTimestamp={},txnTimeoutMs={}",
        number("producerId"),
        number("producerEpoch"),
        TRANSACTION_STATES.get(status as usize).unwrap_or(&"Unknown"),
        partitions.join(","),
        number("transactionLastUpdateTimestampMs"),
        number("transactionTimeoutMs"),
    )
}
