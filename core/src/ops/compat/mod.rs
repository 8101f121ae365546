//! What does a client get when it fetches this data from that broker?

mod answer;
mod config;
mod failure;
mod rules;
mod survey;
mod versions;

use serde::Deserialize;

pub use answer::{Cell, CompatReport, Fetch, Matrix, Outcome, Single};
pub use config::TopicConfig;
pub use failure::Failure;
pub use versions::Version;
pub(crate) use versions::magic_of_fetch;

use super::convert::{ConvertOptions, Converter};
use crate::error::Error;
use crate::finding::{Code, Finding, FindingList};
use crate::log::Log;
use crate::record::JAVA_CANNOT_READ;
use crate::scan::{Executor, Filter, Step, Stream};
use crate::task::Task;
use rules::Pairing;
use survey::{DEFAULT_FETCH_SIZE, Survey, Surveyed, Surveyor, Trait};
use versions::FETCH_WITH_WHOLE_BATCH;

/// The brokers of the matrix: the releases that behave alike, and the one that stands for them.
const BROKERS: [(&str, &str); 9] = [
    ("0.8", "0.8.2.2"),
    ("0.9", "0.9.0.1"),
    ("0.10", "0.10.2.2"),
    ("0.11, 1.0.0, 1.0.1, 1.1.0", "0.11.0.3"),
    ("1.0.2, 1.1.1", "1.1.1"),
    ("2.0", "2.0.1"),
    ("2.1 to 2.8", "2.8.2"),
    ("3.x", "3.9"),
    ("4.x", "4.x"),
];

/// The clients of the matrix, likewise.
const CLIENTS: [(&str, &str); 7] = [
    ("0.8.2", "0.8.2.2"),
    ("0.9", "0.9.0.1"),
    ("0.10.0", "0.10.0.1"),
    ("0.10.2", "0.10.2.2"),
    ("0.11 to 2.0", "2.0.1"),
    ("2.1 to 3.9", "3.9"),
    ("4.x", "4.x"),
];

/// Who fetches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Client {
    /// The consumer of a Kafka release. From 0.10.2 on, it steps down to what the broker serves.
    Release(Version),
    /// Any client that sends this Fetch version.
    Fetch(u8),
}

/// Who fetches from whom. Without a broker or a client, the answer is a matrix over all of them.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct CompatOptions {
    /// The broker's release, from 0.8 to 4.x. The patch number matters.
    pub broker: Option<Version>,
    /// The Kafka release that the consumer is from.
    pub client: Option<Version>,
    /// In place of `client`, the Fetch version that it sends.
    pub fetch_version: Option<u8>,
    /// `compression.type`, `message.format.version` or `message.downconversion.enable`.
    pub topic_config: TopicConfig,
    /// Where the client starts; by default at the start of the data.
    pub fetch_offset: Option<i64>,
    /// Answer for one fetch of this many bytes, and not for all the data.
    pub max_bytes: Option<u64>,
}

/// A scan that tells what clients get.
pub struct CompatCheck {
    steps: Stream<Step<Vec<Surveyed>>>,
    options: CompatOptions,
    survey: Survey,
    findings: FindingList,
}

impl CompatCheck {
    /// Starts the scan.
    pub fn new(log: &Log, options: CompatOptions, executor: &impl Executor) -> Self {
        let pairing = options
            .broker
            .zip(options.client())
            .map(|(broker, client)| options.pairing(broker, client));
        let converter = pairing.and_then(|pairing| pairing.target_magic()).map(|magic| {
            Converter(
                ConvertOptions {
                    magic: Some(magic),
                    fetch_offset: options.fetch_offset,
                    // Its output is only measured.
                    show_secrets: true,
                    ..ConvertOptions::default()
                },
                None,
            )
        });
        let surveyor = Surveyor {
            fetch_offset: options.fetch_offset,
            converter,
            by_batch: options.max_bytes.is_some(),
        };
        let steps = log.read(
            surveyor,
            &Filter { from_offset: options.fetch_offset, ..Filter::default() },
            executor,
        );
        Self { steps, options, survey: Survey::default(), findings: FindingList::default() }
    }

    /// The answer for what has been read so far.
    fn so_far(&self) -> CompatReport {
        match (self.options.broker, self.options.client()) {
            (Some(broker), Some(client)) => {
                CompatReport::Single(self.single(&self.options.pairing(broker, client)).into())
            }
            _ => CompatReport::Matrix(self.matrix()),
        }
    }

    fn verdict(&self, pairing: &Pairing) -> Fetch {
        let facts = &self.survey.facts;
        let obstacle = pairing.first_obstacle(facts);
        let (failure, finding) = obstacle
            .and_then(|(obstacle, spot)| failure::describe(obstacle, spot, pairing, facts))
            .unzip();
        let converted_to =
            pairing.target_magic().filter(|&magic| facts.first_above(magic).is_some());
        Fetch {
            outcome: obstacle
                .map_or(converted_to.map_or(Outcome::Unchanged, |_| Outcome::Converted), |_| {
                    Outcome::Fails
                }),
            magic: converted_to.or(facts.newest_magic()),
            first_failing_offset: obstacle.and_then(|(_, spot)| Some(spot?.first_offset)),
            broker: pairing.broker,
            client: if let Client::Release(client) = pairing.client { Some(client) } else { None },
            fetch_version: pairing.fetch(),
            failure,
            findings: Vec::from_iter(finding),
        }
    }

    fn single(&self, pairing: &Pairing) -> Single {
        let mut verdict = self.verdict(pairing);
        let (lost, losses) = (verdict.outcome == Outcome::Converted)
            .then(|| self.survey.losses.report(verdict.magic))
            .unzip();
        let mut in_the_data = self.findings.to_vec();
        in_the_data.retain(|finding| !verdict.findings.contains(finding));
        verdict
            .findings
            .extend(losses.into_iter().flatten().chain(self.cautions(pairing)).chain(in_the_data));
        Single {
            verdict,
            size: self.survey.facts.size,
            converted_size: lost.as_ref().map(|_| self.survey.converted_size),
            lost,
        }
    }

    fn cautions(&self, pairing: &Pairing) -> impl Iterator<Item = Finding> {
        let (broker, config, facts) = (pairing.broker, pairing.config, &self.survey.facts);
        let assume = |message: String, fix| Finding::warning(Code::Assumption, message, fix);
        let patch_decides = broker.lacks_deciding_patch()
            && pairing.target_magic().is_some()
            && facts.first(Trait::Headers).is_some();
        let oversized = facts
            .first(Trait::Oversized)
            .filter(|_| pairing.fetch() < FETCH_WITH_WHOLE_BATCH && pairing.max_bytes.is_none());
        let cautions = [
            patch_decides.then(|| assume(format!("Broker {broker} is taken as its first patch release, which throws on headers."), "Give the patch number: 1.0.2 and 1.1.1 drop them.")),
            (config.format_version.is_some() && config.honoured_format(broker).is_none()).then(|| {
                let fix = "It counts from 0.10 to 2.8, and on 3.x only while inter.broker.protocol.version is below 3.0; for that, ask about broker 2.8.";
                assume(format!("Broker {broker} ignores message.format.version."), fix)
            }),
            (config.is_conversion_disabled && !config.forbids_conversion(broker)).then(|| assume(format!("Broker {broker} ignores message.downconversion.enable."), "It counts from 2.0 to 3.9.")),
            oversized.map(|spot| {
                let finding = Finding::warning(Code::FetchTooSmall, failure::too_large_for_fetch(Some(spot), DEFAULT_FETCH_SIZE), failure::RAISE_FETCH_SIZE);
                finding.in_file(spot.file.clone()).at(spot.span.clone()).offsets(Some(spot.cause.0), Some(spot.cause.1))
            }),
        ];
        cautions.into_iter().flatten()
    }

    fn matrix(&self) -> Matrix {
        let all = |table: &'static [(&str, &str)]| {
            table
                .iter()
                .filter_map(|(label, release)| Some((label.to_string(), release.parse().ok()?)))
        };
        let brokers: Vec<_> = self
            .options
            .broker
            .map_or_else(|| all(&BROKERS).collect(), |broker| vec![(broker.to_string(), broker)]);
        let clients = match self.options.client() {
            Some(client @ Client::Release(release)) => vec![(release.to_string(), client)],
            Some(client @ Client::Fetch(fetch)) => vec![(format!("Fetch {fetch}"), client)],
            None => {
                all(&CLIENTS).map(|(label, release)| (label, Client::Release(release))).collect()
            }
        };
        let facts = &self.survey.facts;
        let cell = |(brokers, broker): &(String, Version), (clients, client): &(String, Client)| {
            let verdict = self.verdict(&self.options.pairing(*broker, *client));
            let drops_headers =
                verdict.outcome == Outcome::Converted && facts.first(Trait::Headers).is_some();
            Cell { brokers: brokers.clone(), clients: clients.clone(), verdict, drops_headers }
        };
        let matrix = brokers
            .iter()
            .flat_map(|broker| clients.iter().map(|client| cell(broker, client)))
            .collect();
        Matrix {
            matrix,
            header_names: facts.header_names.clone(),
            findings: self.findings.to_vec(),
        }
    }

    fn take_finding(&mut self, finding: Option<Finding>) {
        let Some(finding) = finding else { return };
        let is_readable = matches!(
            finding.code,
            Code::OffsetOutOfOrder | Code::EpochOutOfOrder | Code::BatchTooLarge
        );
        let is_passed = finding
            .last_offset
            .zip(self.options.fetch_offset)
            .is_some_and(|(last, from)| last < from);
        // A fetch version stands for a client that is not Java's.
        let stops_java = !matches!(self.options.client(), Some(Client::Fetch(_)))
            && finding.kafka.as_deref() == Some(JAVA_CANNOT_READ);
        if (finding.is_error() && !is_readable || stops_java) && !is_passed {
            self.survey.facts.add_damage(&finding);
        }
        self.findings.push(finding);
    }

    /// A fetch ends before the first batch that does not fit. Its first batch always counts: from
    /// Fetch 3 on it is sent whole, and before that it is the obstacle.
    fn take(&mut self, step: Step<Vec<Surveyed>>) -> u64 {
        for surveyed in step.output {
            let read = self.survey.facts.size;
            if read > 0
                && self
                    .options
                    .max_bytes
                    .is_some_and(|max_bytes| read + surveyed.facts.size > max_bytes)
            {
                self.steps = Box::new(std::iter::empty());
                return step.progress;
            }
            self.survey.append(surveyed);
        }
        self.take_finding(step.finding);
        step.progress
    }
}

impl CompatOptions {
    fn client(&self) -> Option<Client> {
        self.client.map(Client::Release).or(self.fetch_version.map(Client::Fetch))
    }

    fn pairing(&self, broker: Version, client: Client) -> Pairing {
        Pairing { broker, client, config: self.topic_config, max_bytes: self.max_bytes }
    }
}

impl Task for CompatCheck {
    type Output = ();
    type Report = CompatReport;

    fn step(&mut self) -> Result<Option<Step<()>>, Error> {
        Ok(self.steps.next().transpose()?.map(|step| Step::at(self.take(step), ())))
    }

    fn report(self: Box<Self>) -> CompatReport {
        self.so_far()
    }
}
