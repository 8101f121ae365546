//! All that a client can send. Only this module can make a [`Request`], and none of them writes.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};
use std::sync::LazyLock;

use bytes::Bytes;
use serde_json::{Value as Json, json};

use super::answers::{self, Fetch, Listed, Login, Metadata, Problem};
use super::groups::{self, Commit, Group};
use crate::message_spec::{self, MessageSpec};
use crate::protocol::{Api, Direction, ResponseHeader};

const TOPIC_RESOURCE: i8 = 2;
/// How long a broker may wait for records. There are some, so it waits only if it lags.
const MAX_WAIT_MS: i32 = 200;

static CONFIGS: LazyLock<Vec<MessageSpec>> =
    LazyLock::new(|| message_spec::parse(include_str!("configs.spec")));

/// The versions that a broker has of each API.
#[derive(Clone, Debug, Default)]
pub struct Versions(pub(super) BTreeMap<i16, RangeInclusive<i16>>);

/// A response, after its size and with its header.
pub(super) struct Body<'a> {
    pub spec: &'static MessageSpec,
    pub version: i16,
    pub frame: &'a Bytes,
    pub span: Range<usize>,
}

/// A request whose answer is a `T`.
pub struct Request<T> {
    api: &'static Api,
    versions: RangeInclusive<i16>,
    fields: Json,
    read: fn(Body<'_>) -> Result<T, Problem>,
}

impl<T> Request<T> {
    fn new(
        name: &str,
        versions: RangeInclusive<i16>,
        fields: Json,
        read: fn(Body<'_>) -> Result<T, Problem>,
    ) -> Self {
        Self { api: Api::from_name(name).expect(name), versions, fields, read }
    }

    /// The name of its API.
    pub fn name(&self) -> &'static str {
        self.api.name
    }

    /// The versions in which it can be sent.
    pub fn versions(&self) -> RangeInclusive<i16> {
        self.versions.clone()
    }

    /// The latest version that both sides have.
    pub fn version(&self, theirs: &Versions) -> Result<i16, Problem> {
        let ours = &self.versions;
        let latest = |it: &RangeInclusive<i16>| {
            Some(*it.end().min(ours.end())).filter(|last| it.contains(last) && ours.contains(last))
        };
        theirs.0.get(&self.api.key).and_then(latest).ok_or_else(|| {
            let (name, first, last) = (self.name(), ours.start(), ours.end());
            Problem::fatal(format!(
                "the broker has none of the versions {first} to {last} of {name}; Kafka has them from 0.11 on"
            ))
        })
    }

    /// Its bytes on the wire, with their size.
    pub fn frame(&self, version: i16, correlation_id: i32, client_id: &str) -> Vec<u8> {
        let mut out = vec![0; 4];
        out.extend([self.api.key, version].iter().flat_map(|it| it.to_be_bytes()));
        out.extend(correlation_id.to_be_bytes());
        out.extend((client_id.len() as i16).to_be_bytes());
        out.extend(client_id.as_bytes());
        out.extend(self.api.is_flexible(version).then_some(0));
        self.spec(Direction::Request).write(&self.fields, version, &mut out);
        let size = out.len() as u32 - 4;
        out[..4].copy_from_slice(&size.to_be_bytes());
        out
    }

    /// Reads the response, which starts after its size.
    pub fn answer(&self, version: i16, correlation_id: i32, frame: &Bytes) -> Result<T, Problem> {
        let spec = self.spec(Direction::Response);
        let header = ResponseHeader::read(frame, self.api.key, version);
        match header.ok().filter(|it| it.correlation_id == correlation_id) {
            Some(it) => (self.read)(Body { spec, version, frame, span: it.body_at..frame.len() }),
            None => Err(Problem::fatal(format!("what it sends is no answer to {}", self.name()))),
        }
    }

    fn spec(&self, direction: Direction) -> &'static MessageSpec {
        let own = || &CONFIGS[usize::from(direction == Direction::Response)];
        self.api.spec(direction).unwrap_or_else(own)
    }
}

/// Every broker answers version 0, also before a login.
pub fn api_versions() -> Request<Versions> {
    Request::new("ApiVersions", 0..=0, json!({}), answers::versions)
}

/// After version 0, a login's messages go without a header.
pub fn sasl_handshake(mechanism: &str) -> Request<()> {
    Request::new("SaslHandshake", 0..=1, json!({"mechanism": mechanism}), answers::handshake)
}

/// One message of a login.
pub fn sasl_authenticate(message: &str) -> Request<Login> {
    Request::new("SaslAuthenticate", 0..=2, json!({"authBytes": message}), answers::login)
}

/// About one topic, or all. Before version 4, asking would create a topic that is not there.
pub fn metadata(topic: Option<&str>) -> Request<Metadata> {
    let topics = topic.map(|name| json!([{"name": name}]));
    let fields = json!({"topics": topics, "allowAutoTopicCreation": false});
    Request::new("Metadata", 4..=12, fields, answers::metadata)
}

/// The offsets of some partitions of one leader at `time`, which may be one of the special values.
pub fn list_offsets(
    partitions: &[(&str, i32)],
    time: i64,
    is_committed: bool,
) -> Request<Vec<Listed>> {
    let topics = partitions.chunk_by(|a, b| a.0 == b.0).map(|own| {
        let list = own.iter().map(|it| json!({"partitionIndex": it.1, "timestamp": time}));
        json!({"name": own[0].0, "partitions": Vec::from_iter(list)})
    });
    let (topics, level) = (Vec::from_iter(topics), i8::from(is_committed));
    let fields = json!({"replicaId": -1, "isolationLevel": level, "topics": topics});
    let first = match time {
        -2.. => 2,
        -3 => 7,
        _ => 8,
    };
    Request::new("ListOffsets", first..=8, fields, answers::offsets)
}

/// About `size` bytes of one partition, and at least a batch. Later versions name topics by id.
pub fn fetch(partition: (&str, i32), offset: i64, size: i32, is_committed: bool) -> Request<Fetch> {
    let own = json!({"partition": partition.1, "fetchOffset": offset, "partitionMaxBytes": size});
    let fields = json!({
        "maxWaitMs": MAX_WAIT_MS,
        "minBytes": 1,
        "maxBytes": size,
        "isolationLevel": i8::from(is_committed),
        "topics": [{"topic": partition.0, "partitions": [own]}],
    });
    Request::new("Fetch", 4..=12, fields, answers::fetch)
}

/// A topic's settings for retention, compaction and compression.
pub fn settings(topic: &str) -> Request<std::collections::BTreeMap<String, String>> {
    let keys = crate::partition::UPKEEP_SETTINGS;
    let own =
        json!({"resourceType": TOPIC_RESOURCE, "resourceName": topic, "configurationKeys": keys});
    Request::new("DescribeConfigs", 0..=3, json!({"resources": [own]}), answers::settings)
}

/// The groups that a broker coordinates. FindCoordinator could create `__consumer_offsets`.
pub fn list_groups() -> Request<Vec<Group>> {
    Request::new("ListGroups", 0..=5, json!({}), groups::listed)
}

/// A group's state and members; `None` for a kind of group that has requests of its own.
pub fn describe_group(Group { id, kind, .. }: &Group) -> Option<Request<Group>> {
    let (name, last, fields) = match kind.as_str() {
        "" | "classic" => ("DescribeGroups", 5, json!({"groups": [id]})),
        "consumer" => ("ConsumerGroupDescribe", 1, json!({"groupIds": [id]})),
        _ => return None,
    };
    Some(Request::new(name, 0..=last, fields, groups::described))
}

/// All that a group has committed; `None` for a share group, which commits nothing.
pub fn commits(Group { id, kind, .. }: &Group) -> Option<Request<Vec<Commit>>> {
    (kind != "share")
        .then(|| Request::new("OffsetFetch", 2..=7, json!({"groupId": id}), groups::commits))
}
