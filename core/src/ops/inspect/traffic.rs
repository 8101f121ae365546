//! The clients of a capture: who they are, which versions they use, and what goes wrong for them.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::sync::Arc;

use serde::Serialize;

use super::stuck::Fetchers;
use crate::capture::{Event, Exchange};
use crate::finding::{Code, Finding};
use crate::limits::MAX_COUNTED_ITEMS;
use crate::ops::compat::magic_of_fetch;
use crate::ops::requests::error_name;
use crate::protocol::Api;
use crate::scan::Filter;
use crate::text::list_some;

/// The pairs of an API and a version, or the error codes, that are told apart for one client.
const MAX_KINDS: usize = 256;
/// A step of every join, and no failure.
const MEMBER_ID_REQUIRED: i16 = 79;

/// The calls in a capture.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Traffic {
    /// The packets of any protocol.
    pub packets: u64,
    /// The connections with Kafka's calls.
    pub connections: u64,
    /// The number of requests.
    pub requests: u64,
    /// When the first message was captured, in milliseconds since 1970.
    #[cfg_attr(feature = "schemars", schemars(extend("format" = "int53")))]
    pub first_time: Option<i64>,
    /// When the last one was.
    #[cfg_attr(feature = "schemars", schemars(extend("format" = "int53")))]
    pub last_time: Option<i64>,
    /// By client id, then by address.
    pub clients: Vec<Client>,
}

/// One client id at one address.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Client {
    /// The name that it gives itself.
    pub client_id: Option<Arc<str>>,
    /// Its IP address.
    pub host: String,
    /// Its library, as it says in ApiVersions from v3.
    pub software: Option<String>,
    /// That library's version.
    pub software_version: Option<String>,
    /// The number of its requests.
    pub requests: u64,
    /// One entry for each API and version that it uses.
    pub apis: Vec<ApiUse>,
    /// How often it got each error, by name.
    pub errors: BTreeMap<String, u64>,
}

/// A client's calls of one API and version.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ApiUse {
    /// Kafka's name for the API.
    pub api: String,
    /// The version.
    pub api_version: i16,
    /// The number of requests.
    pub requests: u64,
    /// The longest wait for a response.
    pub max_latency_ms: Option<f64>,
}

/// A client id, and an address.
pub(super) type ClientKey = (Option<Arc<str>>, IpAddr);

/// How a finding names a client.
pub(super) fn client_name((id, host): &ClientKey) -> String {
    match id.as_deref() {
        None | Some("") => format!("The client without an id at {host}"),
        Some(id) => format!("The client `{id}` at {host}"),
    }
}

#[derive(Default)]
struct ClientTally {
    software: [Option<Box<str>>; 2],
    apis: BTreeMap<(i16, i16), ApiUse>,
    errors: BTreeMap<i16, u64>,
    /// The oldest Fetch version below 4 with which it got records, and of which topics.
    old_fetch: Option<i16>,
    old_topics: BTreeSet<Arc<str>>,
}

#[derive(Default)]
pub(super) struct TrafficTally {
    totals: Traffic,
    clients: BTreeMap<ClientKey, ClientTally>,
    /// The newest version of each API that any broker offers.
    offered: BTreeMap<i16, i16>,
    fetchers: Fetchers,
}

impl TrafficTally {
    pub fn add(&mut self, event: &Event, filter: &Filter) {
        match event {
            Event::Exchange(call) => {
                for &(key, version) in call.response.iter().flat_map(|it| &it.body.offered) {
                    let newest = self.offered.entry(key).or_default();
                    *newest = version.max(*newest);
                }
                self.totals.connections += u64::from(call.is_first);
                if call.is_selected_by(filter) {
                    self.add_call(call);
                }
            }
            Event::Progress { packets, .. } => {
                self.totals.packets = self.totals.packets.max(*packets)
            }
            Event::Finding(_) => {}
        }
    }

    fn add_call(&mut self, call: &Exchange) {
        let totals = &mut self.totals;
        for message in call.messages() {
            let time = message.stamp.milliseconds();
            totals.packets = totals.packets.max(message.stamp.frame);
            totals.first_time = Some(totals.first_time.map_or(time, |first| first.min(time)));
            totals.last_time = totals.last_time.max(Some(time));
        }
        let Some(request) = &call.request else { return };
        totals.requests += 1;
        let key = (call.client_id.clone(), call.peers.client.ip());
        if call.api_key == Api::FETCH {
            self.fetchers.add(&key, call);
        }
        if self.clients.len() >= MAX_COUNTED_ITEMS && !self.clients.contains_key(&key) {
            return;
        }
        let client = self.clients.entry(key).or_default();
        if request.body.software[0].is_some() {
            client.software = request.body.software.clone();
        }
        let kind = (call.api_key, call.api_version);
        if client.apis.len() < MAX_KINDS || client.apis.contains_key(&kind) {
            let used = client.apis.entry(kind).or_insert_with(|| ApiUse {
                api: call.api_name(),
                api_version: call.api_version,
                ..ApiUse::default()
            });
            used.requests += 1;
            if call.latency_ms() > used.max_latency_ms {
                used.max_latency_ms = call.latency_ms();
            }
        }
        for part in call.answered() {
            if ![0, MEMBER_ID_REQUIRED].contains(&part.error)
                && (client.errors.len() < MAX_KINDS || client.errors.contains_key(&part.error))
            {
                *client.errors.entry(part.error).or_default() += 1;
            }
            if call.api_key == Api::FETCH && call.api_version < 4 && part.records.is_some() {
                client.old_fetch = Some(client.old_fetch.unwrap_or(3).min(call.api_version));
                let has_room = client.old_topics.len() < MAX_KINDS;
                client.old_topics.extend(part.topic.clone().filter(|_| has_room));
            }
        }
    }

    pub fn report(&self) -> Traffic {
        let clients = self.clients.iter().map(|((client_id, host), tally)| {
            let [software, software_version] =
                tally.software.clone().map(|it| it.map(String::from));
            Client {
                client_id: client_id.clone(),
                host: host.to_string(),
                software,
                software_version,
                requests: tally.apis.values().map(|used| used.requests).sum(),
                apis: tally.apis.values().cloned().collect(),
                errors: tally
                    .errors
                    .iter()
                    .map(|(&code, &count)| (error_name(code), count))
                    .collect(),
            }
        });
        Traffic { clients: clients.collect(), ..self.totals.clone() }
    }

    /// The most urgent kind first.
    pub fn findings(&self) -> impl Iterator<Item = Finding> {
        let converted = self.clients.iter().filter_map(|(key, it)| self.down_conversion(key, it));
        let refused = self.clients.iter().filter_map(|(key, it)| self.refusal(key, it));
        self.fetchers.findings().chain(converted).chain(refused)
    }

    /// A broker that offers no newer Fetch has no newer magic to convert from.
    fn down_conversion(&self, key: &ClientKey, client: &ClientTally) -> Option<Finding> {
        let version = client.old_fetch?;
        let magic = magic_of_fetch(version as u8);
        let newest =
            self.offered.get(&Api::FETCH).map_or(2, |&it| magic_of_fetch(it.clamp(0, 4) as u8));
        let lost = if magic == 0 { "headers or timestamps" } else { "headers" };
        (newest > magic).then(|| {
            Finding::warning(
                Code::DownConverted,
                format!(
                    "{} fetches {} with Fetch v{version}, so the broker converts newer batches down to magic {magic} for it. It gets no {lost}, and it gets aborted records.",
                    client_name(key),
                    list_some(client.old_topics.iter())
                ),
                "Upgrade the client, or stop pinning its protocol version: from Fetch v4 (Kafka 0.11) nothing is converted.",
            )
            .kafka("The broker converts on every fetch, which costs it memory and processor time, and logs nothing.")
        })
    }

    /// A client that uses the newest version that its broker offers may well know newer ones.
    fn refusal(&self, key: &ClientKey, client: &ClientTally) -> Option<Finding> {
        let removed = client.apis.keys().filter_map(|&(key, version)| {
            let api = Api::from_key(key).filter(|api| !api.accepted_by_4_0(version))?;
            let is_held_back = self.offered.get(&key).is_some_and(|&newest| version >= newest);
            // An API that is gone altogether is one between brokers.
            (!is_held_back && api.versions_4_0.last >= 0).then_some((api, version))
        });
        let mut by_api: Vec<(&Api, Vec<String>)> = Vec::new();
        for (api, version) in removed {
            match by_api.last_mut().filter(|(last, _)| last.key == api.key) {
                Some((_, versions)) => versions.push(format!("v{version}")),
                None => by_api.push((api, vec![format!("v{version}")])),
            }
        }
        let uses = by_api.iter().map(|(api, versions)| {
            format!(
                "{} {} (4.0 needs v{})",
                api.name,
                versions.join(" and "),
                api.versions_4_0.first
            )
        });
        (uses.len() > 0).then(|| {
            Finding::warning(
                Code::RefusedByKafka4,
                format!("{} uses versions that Kafka 4.0 removed: {}.", client_name(key), list_some(uses)),
                "Before the brokers go to 4.0, upgrade the client to one for Kafka 2.1 or later, or stop pinning its protocol version.",
            )
            .kafka("A 4.x broker closes the connection on such a request.")
        })
    }
}
