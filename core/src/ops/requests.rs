//! Which calls did clients make, how long did they take, and which failed?

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::capture::{Event, Exchange, Part, Purpose};
use crate::finding::{Code, Finding};
use crate::log::Log;
use crate::message_spec::uuid_text;
use crate::protocol::{Api, KafkaError};
use crate::scan::{Filter, Step, Stream};
use crate::source::Origin;
use crate::text::{Size, list_some};

/// A request, and what came of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Request {
    /// When its last packet was captured, in milliseconds since 1970.
    #[cfg_attr(feature = "schemars", schemars(extend("format" = "int53", "x-unit" = "epoch-ms")))]
    pub time: Option<i64>,
    /// `client -> broker`, each as an address and a port.
    pub connection: Option<Arc<str>>,
    /// Kafka's name, such as `ListOffsets`; for an unknown key, `Api` and the number.
    pub api: String,
    /// The version of that API.
    pub api_version: i16,
    /// The number that pairs it with its response; -1 for a lone body, which has none.
    pub correlation_id: i32,
    /// The name that the client gives itself.
    pub client_id: Option<Arc<str>>,
    /// From its last packet to the response's; `None` without a response.
    pub latency_ms: Option<f64>,
    /// The error codes in the response, other than 0.
    pub errors: Vec<CallError>,
    /// The API's number.
    pub api_key: i16,
    /// Its last packet, numbered from 1 as in Wireshark.
    pub frame: Option<u64>,
    /// That of the response.
    pub response_frame: Option<u64>,
    /// What its size field says.
    pub request_size: Option<u64>,
    /// That of the response.
    pub response_size: Option<u64>,
    /// Whether bytes of either are not in the capture, so that errors and partitions may be missing.
    pub incomplete: bool,
    /// For a produce. With 0 there is no response.
    pub acks: Option<i16>,
    /// The consumer group that it names.
    pub group: Option<String>,
    /// The partitions that it or the response names; for Metadata, the topics.
    pub partitions: Vec<CallPartition>,
}

/// An error code, and what it is about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CallError {
    /// Kafka's number.
    pub code: i16,
    /// Kafka's name, such as `OFFSET_OUT_OF_RANGE`.
    pub name: String,
    /// `None` for the whole call, or where the capture does not name the topic.
    pub topic: Option<Arc<str>>,
    /// `None` for a whole call or topic.
    pub partition: Option<i32>,
}

/// What a call did with one partition.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CallPartition {
    /// `None` where the call gives only an id, and the capture does not name it.
    pub topic: Option<Arc<str>>,
    /// The topic's id, where the call has one.
    pub topic_id: Option<String>,
    /// The partition.
    pub partition: Option<i32>,
    /// The offset that was fetched, assigned, committed or looked up.
    pub offset: Option<i64>,
    /// The bytes of the batches that were produced or fetched.
    pub records_size: u64,
}

/// Which calls to list, beyond what a [`Filter`] says.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct RequestOptions {
    /// Only those with an error code.
    pub errors: bool,
    /// Only those that took at least this many milliseconds, or are still waiting for an answer.
    pub slower_than: Option<f64>,
}

pub(crate) fn error_name(code: i16) -> String {
    KafkaError::from_code(code).map_or_else(|| format!("ERROR_{code}"), |error| error.name.into())
}

/// Lists the calls of a capture in the order of their requests. Of `filter`, the bounds on time,
/// `topic`, `partition`, `api`, `client_id`, `limit` and `tail` apply.
pub fn requests(log: &Log, filter: &Filter, options: RequestOptions) -> Stream<Step<Vec<Request>>> {
    let origin = Arc::new(log.origins(&Filter::default()).next().cloned().unwrap_or_default());
    let Some(mut events) = log.calls(Purpose::Requests).or_else(|| log.lone_calls()) else {
        let finding = Finding::error(
            Code::NoKafkaTraffic,
            "This is not a packet capture, so it has no requests.",
            "Take one with `tcpdump -i any -w FILE port 9092`. `recordscope INPUT` says what this is.",
        );
        return Box::new(std::iter::once(Ok(step(&origin, Vec::new(), Some(finding), 0))));
    };
    let filter = filter.clone();
    let (mut left, mut progress, mut tail) = (filter.limit.unwrap_or(u64::MAX), 0, VecDeque::new());
    Box::new(std::iter::from_fn(move || {
        let (mut output, mut finding) = (Vec::new(), None);
        match (left > 0).then(|| events.next())? {
            Some(Ok(Event::Exchange(call))) => {
                let is_selected =
                    (call.request.is_some() || call.is_lone()) && selects(&filter, options, &call);
                output.extend(is_selected.then(|| Request::of(&call)));
                if let Some(length) = filter.tail {
                    tail.extend(output.pop());
                    tail.drain(..(tail.len() as u64).saturating_sub(length) as usize);
                }
            }
            Some(Ok(Event::Finding(found))) => finding = Some(found),
            Some(Ok(Event::Progress { bytes, .. })) => progress = bytes,
            Some(Err(error)) => {
                left = 0;
                return Some(Err(error));
            }
            None => output.push(tail.pop_front()?),
        }
        left -= output.len() as u64;
        Some(Ok(step(&origin, output, finding, progress)))
    }))
}

fn step(
    origin: &Arc<Origin>,
    output: Vec<Request>,
    finding: Option<Finding>,
    progress: u64,
) -> Step<Vec<Request>> {
    Step::new(output, finding, origin.clone(), progress)
}

fn selects(filter: &Filter, options: RequestOptions, call: &Exchange) -> bool {
    let time = call.messages().next().map_or(0, |message| message.stamp.milliseconds());
    let expects_answer = call.request.as_ref().is_some_and(|it| it.body.acks != Some(0));
    call.is_selected_by(filter)
        && filter.since.is_none_or(|since| time >= since)
        && filter.until.is_none_or(|until| time <= until)
        && (!options.errors || call.answered().iter().any(|part| part.error != 0))
        && (options.slower_than)
            .is_none_or(|least| call.latency_ms().map_or(expects_answer, |took| took >= least))
}

impl Request {
    fn of(call: &Exchange) -> Self {
        let (request, response) = (call.request.as_ref(), call.response.as_ref());
        let errors = call.answered().iter().filter(|part| part.error != 0).map(|part| CallError {
            code: part.error,
            name: error_name(part.error),
            topic: part.topic.clone(),
            partition: part.partition,
        });
        let listed = Self {
            time: request.map(|request| request.stamp.milliseconds()),
            connection: Some(call.peers.name.clone()),
            api: call.api_name(),
            api_version: call.api_version,
            correlation_id: call.correlation_id,
            client_id: call.client_id.clone(),
            latency_ms: call.latency_ms(),
            errors: errors.collect(),
            api_key: call.api_key,
            frame: request.map(|request| request.stamp.frame),
            response_frame: response.map(|response| response.stamp.frame),
            request_size: request.map(|request| request.declared_size()),
            response_size: response.map(|response| response.declared_size()),
            incomplete: call.messages().any(|message| !message.is_whole),
            acks: request.and_then(|request| request.body.acks),
            group: request.and_then(|request| request.body.group.as_deref().map(String::from)),
            partitions: partitions(call),
        };
        match call.is_lone() {
            true => {
                Self { time: None, connection: None, frame: None, response_frame: None, ..listed }
            }
            false => listed,
        }
    }

    /// Its group and its first partitions as a phrase, such as `orders-0@120 (1.5 KiB)`.
    pub fn subject(&self) -> String {
        let partitions = self.partitions.iter().map(|it| {
            let mut text = it.topic.as_deref().or(it.topic_id.as_deref()).unwrap_or("?").to_owned();
            text.extend(it.partition.map(|partition| format!("-{partition}")));
            text.extend(it.offset.map(|offset| format!("@{offset}")));
            text.extend((it.records_size > 0).then(|| format!(" ({})", Size(it.records_size))));
            text
        });
        let group = self.group.as_ref().map(|group| format!("group {group}"));
        let phrases =
            group.into_iter().chain((partitions.len() > 0).then(|| list_some(partitions)));
        phrases.collect::<Vec<_>>().join(": ")
    }
}

/// Joins what the request and the response say about each partition.
fn partitions(call: &Exchange) -> Vec<CallPartition> {
    let (mut partitions, mut indexes) = (Vec::new(), BTreeMap::new());
    let is_listed = |part: &&Part| match call.api_key {
        Api::METADATA => part.partition.is_none() && part.topic.is_some(),
        _ => part.partition.is_some(),
    };
    for part in call.asked().iter().chain(call.answered()).filter(is_listed) {
        let index = *indexes.entry(part.place()).or_insert(partitions.len());
        if index == partitions.len() {
            let (topic, partition) = (part.topic.clone(), part.partition);
            partitions.push(CallPartition { topic, partition, ..CallPartition::default() });
        }
        let joined = &mut partitions[index];
        joined.topic_id = part.topic_id.map(uuid_text).or(joined.topic_id.take());
        joined.offset = joined.offset.or(part.offset);
        joined.records_size += part.records.as_ref().map_or(0, |span| span.len() as u64);
    }
    partitions
}
