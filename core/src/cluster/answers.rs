//! What a broker's responses say, and what its errors mean to a reader.

use std::collections::BTreeMap;
use std::ops::Range;

use bytes::Bytes;

use super::requests::{Body, Versions};
use crate::message_spec::{Field, Scalar, Value, Visitor};
use crate::protocol::KafkaError;
use crate::record::BatchStart;
use crate::text::{escape, list_some};
use crate::wire::Malformed;

/// The errors that pass once a leader is elected, found or has caught up.
const PASSING: [&str; 16] = [
    "UNKNOWN_TOPIC_OR_PARTITION",
    "LEADER_NOT_AVAILABLE",
    "NOT_LEADER_OR_FOLLOWER",
    "REQUEST_TIMED_OUT",
    "BROKER_NOT_AVAILABLE",
    "REPLICA_NOT_AVAILABLE",
    "NETWORK_EXCEPTION",
    "KAFKA_STORAGE_ERROR",
    "LISTENER_NOT_FOUND",
    "FENCED_LEADER_EPOCH",
    "UNKNOWN_LEADER_EPOCH",
    "OFFSET_NOT_AVAILABLE",
    "COORDINATOR_LOAD_IN_PROGRESS",
    "COORDINATOR_NOT_AVAILABLE",
    "NOT_COORDINATOR",
    "GROUP_ID_NOT_FOUND",
];

/// Why there is no answer.
#[derive(Clone, Debug)]
pub struct Problem {
    /// The cause and the fix.
    pub message: String,
    /// Whether asking again may help.
    pub may_pass: bool,
    /// The name of the broker's error, if it gave one.
    pub error: Option<&'static str>,
}

impl Problem {
    /// One that asking again does not solve.
    pub fn fatal(message: impl Into<String>) -> Self {
        Self { message: message.into(), may_pass: false, error: None }
    }

    /// One that may go away.
    pub fn passing(message: impl Into<String>) -> Self {
        Self { may_pass: true, ..Self::fatal(message) }
    }

    /// The same, with what it is about.
    pub fn about(self, subject: impl std::fmt::Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }
}

pub(super) fn check(code: i64) -> Result<(), Problem> {
    let message = match KafkaError::from_code(code as i16) {
        _ if code == 0 => return Ok(()),
        None => return Err(Problem::fatal(format!("the broker answers with the error {code}"))),
        Some(it) if it.name == "TOPIC_AUTHORIZATION_FAILED" => {
            (it.name, "This user needs the ACL Read on the topic, and none on a group.".into())
        }
        Some(it) if it.name == "GROUP_AUTHORIZATION_FAILED" => {
            (it.name, "This user needs the ACL Describe on the group.".into())
        }
        // When a cluster is opened, this is told in other words.
        Some(it) if it.name == "UNKNOWN_TOPIC_OR_PARTITION" => {
            (it.name, "The topic has been deleted, or the partition has moved.".into())
        }
        Some(it) => (it.name, format!("{} {}", it.meaning, it.fix)),
    };
    let (name, advice): (_, String) = message;
    let message = format!("the broker answers {name}. {}", advice.trim_end_matches('.'));
    Err(Problem { message, may_pass: PASSING.contains(&name), error: Some(name) })
}

impl Body<'_> {
    fn unreadable(&self, Malformed { field, at }: Malformed) -> Problem {
        let (name, version) = (self.spec.name, self.version);
        Problem::fatal(format!("its {name} v{version} cannot be read at byte {at}, in {field}"))
    }

    pub(super) fn value(&self) -> Result<Value, Problem> {
        let read = self.spec.read(self.frame, self.span.start, self.version);
        Ok(read.map_err(|malformed| self.unreadable(malformed))?.0)
    }
}

pub(super) fn text(value: &Value, name: &str) -> String {
    value.get(name).text().unwrap_or_default().into()
}

pub(super) fn versions(body: Body<'_>) -> Result<Versions, Problem> {
    let value = body.value()?;
    check(value.get("errorCode").int())?;
    let own = |api: &Value| {
        let [key, first, last] =
            ["apiKey", "minVersion", "maxVersion"].map(|it| api.get(it).int() as i16);
        (key, first..=last)
    };
    Ok(Versions(value.get("apiKeys").items().iter().map(own).collect()))
}

impl Versions {
    /// What can be asked before the broker has said.
    pub fn unknown() -> Self {
        Self([(crate::protocol::Api::API_VERSIONS, 0..=0)].into())
    }
}

pub(super) fn handshake(body: Body<'_>) -> Result<(), Problem> {
    let value = body.value()?;
    let offered = value.get("mechanisms").items().iter().filter_map(Value::text).map(escape);
    check(value.get("errorCode").int()).map_err(|problem| match problem.error {
        Some("UNSUPPORTED_SASL_MECHANISM") => Problem::fatal(format!(
            "the broker does not have this SASL mechanism; set sasl.mechanism to one of {}",
            list_some(Vec::from_iter(offered).into_iter())
        )),
        Some("ILLEGAL_SASL_STATE") => {
            Problem::fatal("this port takes no SASL; set security.protocol to PLAINTEXT or SSL")
        }
        _ => problem,
    })
}

/// The broker's turn in a login.
pub struct Login {
    /// Its message.
    pub message: String,
    /// How long the login lasts; 0 for ever.
    pub lifetime_ms: i64,
}

pub(super) fn login(body: Body<'_>) -> Result<Login, Problem> {
    let value = body.value()?;
    if value.get("errorCode").int() != 0 {
        let why = text(&value, "errorMessage");
        return Err(Problem::fatal(format!("it says \"{}\"", escape(&why))));
    }
    let bytes = if let Value::Bytes(bytes) = value.get("authBytes") { &bytes[..] } else { &[] };
    let message = String::from_utf8_lossy(bytes).into();
    Ok(Login { message, lifetime_ms: value.get("sessionLifetimeMs").int() })
}

/// A cluster's brokers and topics.
#[derive(Clone, Debug, Default)]
pub struct Metadata {
    /// The host and the port that each advertises.
    pub brokers: BTreeMap<i32, (String, u16)>,
    /// The id of the cluster.
    pub cluster_id: String,
    /// The topics by name.
    pub topics: BTreeMap<String, Result<Topic, Problem>>,
}

/// One of a cluster's topics.
#[derive(Clone, Debug)]
pub struct Topic {
    /// Its id, from Kafka 2.8 on.
    pub id: Option<String>,
    /// Whether it is one of Kafka's own.
    pub is_internal: bool,
    /// The leader of each partition; -1 while it has none.
    pub leaders: BTreeMap<i32, i32>,
}

pub(super) fn metadata(body: Body<'_>) -> Result<Metadata, Problem> {
    let value = body.value()?;
    let number = |value: &Value, name| value.get(name).int() as i32;
    let broker = |it: &Value| (number(it, "nodeId"), (text(it, "host"), number(it, "port") as u16));
    let topic = |it: &Value| {
        check(it.get("errorCode").int())?;
        let leader = |it: &Value| (number(it, "partitionIndex"), number(it, "leaderId"));
        let id = it.get("topicId").uuid().filter(|id| *id != [0; 16]);
        Ok(Topic {
            id: id.map(crate::message_spec::uuid_text),
            is_internal: matches!(it.get("isInternal"), Value::Bool(true)),
            leaders: it.get("partitions").items().iter().map(leader).collect(),
        })
    };
    // A name becomes that of a folder.
    let is_legal = |name: &str| {
        name.bytes().all(|it| it.is_ascii_alphanumeric() || b"._-".contains(&it))
            && !name.is_empty()
    };
    let topics = value.get("topics").items().iter().map(|it| (text(it, "name"), topic(it)));
    Ok(Metadata {
        brokers: value.get("brokers").items().iter().map(broker).collect(),
        cluster_id: text(&value, "clusterId"),
        topics: topics.filter(|it| is_legal(&it.0) || it.1.is_err()).collect(),
    })
}

/// A broker's answer about one partition and a time. What it does not have is -1.
#[derive(Clone, Copy, Debug)]
pub struct Found {
    /// The offset.
    pub offset: i64,
    /// The timestamp of the record there.
    pub timestamp: i64,
    /// The leader epoch there.
    pub leader_epoch: i32,
}

/// A partition, and what was found in it.
pub type Listed = ((String, i32), Result<Found, Problem>);

pub(super) fn offsets(body: Body<'_>) -> Result<Vec<Listed>, Problem> {
    let value = body.value()?;
    let listed = value.get("topics").items().iter().flat_map(|topic| {
        topic.get("partitions").items().iter().map(|it| {
            let [partition, offset, timestamp, epoch] =
                ["partitionIndex", "offset", "timestamp", "leaderEpoch"]
                    .map(|name| it.get(name).int());
            let found = Found { offset, timestamp, leader_epoch: epoch as i32 };
            let place = (text(topic, "name"), partition as i32);
            (place, check(it.get("errorCode").int()).map(|()| found))
        })
    });
    Ok(listed.collect())
}

pub(super) fn settings(body: Body<'_>) -> Result<BTreeMap<String, String>, Problem> {
    let value = body.value()?;
    let settings = value.get("results").items().iter().flat_map(|it| it.get("configs").items());
    Ok(settings.map(|it| (text(it, "name"), text(it, "value"))).collect())
}

/// The answer to a fetch of one partition.
#[derive(Clone, Debug, Default)]
pub struct Fetch {
    /// The batches, of which the last may be cut.
    pub records: Bytes,
    /// The producer and the first offset of each aborted transaction among them.
    pub aborted: Vec<(i64, i64)>,
    high_watermark: i64,
    last_stable: i64,
    /// How long the broker wants to be left alone.
    pub throttle_ms: i64,
}

/// Takes the records without a copy.
#[derive(Default)]
struct FetchReader {
    fetch: Fetch,
    span: Range<usize>,
    error: i64,
}

impl<'a> Visitor<'a> for FetchReader {
    fn value(&mut self, field: &'static Field, value: Scalar<'a>, span: Range<usize>) {
        let Fetch { aborted, high_watermark, last_stable, throttle_ms, .. } = &mut self.fetch;
        match (field.name, value) {
            ("records", _) => self.span = span,
            ("errorCode", Scalar::Int(code)) if code != 0 => self.error = code,
            ("highWatermark", Scalar::Int(offset)) => *high_watermark = offset,
            ("lastStableOffset", Scalar::Int(offset)) => *last_stable = offset,
            ("throttleTimeMs", Scalar::Int(time)) => *throttle_ms = time,
            ("producerId", Scalar::Int(id)) => aborted.push((id, 0)),
            ("firstOffset", Scalar::Int(offset)) => {
                aborted.last_mut().into_iter().for_each(|it| it.1 = offset)
            }
            _ => {}
        }
    }
}

pub(super) fn fetch(body: Body<'_>) -> Result<Fetch, Problem> {
    let mut reader = FetchReader::default();
    let walked = body.spec.walk(body.frame, body.span.start, body.version, &mut reader);
    walked.map_err(|malformed| body.unreadable(malformed))?;
    check(reader.error)?;
    Ok(Fetch { records: body.frame.slice(reader.span), ..reader.fetch })
}

/// How far a fetch has got.
pub enum Reach {
    /// To before this offset. Its records are now whole batches, each with a wanted offset.
    Offset(i64),
    /// Nowhere, as the first batch is cut, and has this size.
    Needs(usize),
    /// Nowhere.
    Nothing,
}

impl Fetch {
    /// How far the leader now lets a consumer read.
    pub fn readable_end(&self, is_committed: bool) -> i64 {
        if is_committed && self.last_stable >= 0 { self.last_stable } else { self.high_watermark }
    }

    /// Keeps the whole batches that have one of `offsets`.
    pub fn narrow(&mut self, offsets: &Range<i64>) -> Result<Reach, Problem> {
        let (mut kept, mut reach) = (0..0, Reach::Nothing);
        while let Some(batch) = BatchStart::peek(&self.records[kept.end..]) {
            let (end, is_first) = (kept.end.saturating_add(batch.size()), kept.is_empty());
            // A broker that converts down pads with what looks like a batch at offset -1.
            if batch.offset < 0 || !batch.is_well_formed() {
                if is_first {
                    return Err(Problem::fatal(format!(
                        "the broker sends no batch for offset {}; check its folder with `recordscope verify`",
                        offsets.start
                    )));
                }
                break;
            } else if end > self.records.len() {
                reach = if is_first { Reach::Needs(batch.size()) } else { reach };
                break;
            } else if batch.first_offset().is_some_and(|first| first >= offsets.end) {
                reach = Reach::Offset(offsets.end);
                break;
            }
            kept.end = end;
            match (&reach, batch.last_offset.saturating_add(1)) {
                (Reach::Nothing, next) if next <= offsets.start => kept.start = end,
                (&Reach::Offset(known), next) => reach = Reach::Offset(next.max(known)),
                (_, next) => reach = Reach::Offset(next),
            }
            if batch.last_offset >= offsets.end - 1 {
                break;
            }
        }
        self.records = self.records.slice(kept);
        Ok(reach)
    }
}
