//! What is this input, and what is wrong with it?

pub(super) mod frequent;
mod messages;
mod partitions;
mod report;
mod stuck;
mod tally;
mod traffic;

use std::sync::{Arc, Mutex};

pub use messages::MessageSummary;
pub use partitions::PartitionSummary;
pub use report::{Busiest, CodecUse, Kind, LargeRecord, Report};
pub use traffic::{ApiUse, Client, Traffic};

use crate::broker_files::{FileKind, FileName};
use crate::error::Error;
use crate::finding::{Code, FindingList};
use crate::log::{Form, Log};
use crate::ops::redact::Salt;
use crate::payload::{Decoding, Profiles};
use crate::protocol::Direction;
use crate::scan::{Executor, Filter, Step, Stream};
use crate::source::ReadError;
use crate::task::Task;
use tally::Totals;
pub(super) use tally::{Sample, Sampler};
use traffic::TrafficTally;

/// A scan that sums up an input in bounded memory.
pub struct Inspection {
    steps: Stream<Step<Sample>>,
    summary: Summary,
}

/// What the steps of a scan add up to.
pub(super) struct Summary {
    kind: Kind,
    is_selection: bool,
    /// Whether it only ends like a snapshot, as a segment that was saved as `backup.checkpoint` does.
    may_be_snapshot: bool,
    form: Vec<Form>,
    files: u64,
    size: u64,
    totals: Totals,
    profiles: Profiles,
    /// For a capture. The scan adds its calls as it passes them.
    traffic: Option<Arc<Mutex<TrafficTally>>>,
    messages: Vec<MessageSummary>,
    findings: FindingList,
    /// The partitions whose bounds are yet to be read.
    unlisted: std::vec::IntoIter<Log>,
    partitions: Vec<PartitionSummary>,
    leftovers: Vec<String>,
    /// For a report that shows no key.
    salt: Option<Salt>,
}

impl Inspection {
    /// Starts to sum up the records that `filter` selects, control records included.
    pub fn new(log: &Log, decoding: &Decoding, filter: &Filter, executor: &impl Executor) -> Self {
        let profiles = Profiles::of_report(log, decoding);
        let (summary, log) = Summary::new(log, filter, profiles.clone());
        let all = Filter { control: true, ..filter.clone() };
        Self { steps: decoding.watch(&log, Sampler, &all, executor, profiles, false), summary }
    }

    /// With a salt, the report has labels in place of keys.
    pub fn redacted_by(mut self, salt: Option<Salt>) -> Self {
        self.summary.salt = salt;
        self
    }
}

impl Summary {
    /// An empty summary, and the view of `log` to scan for it.
    pub fn new(log: &Log, filter: &Filter, profiles: Profiles) -> (Self, Log) {
        let mut places: Vec<_> =
            log.origins(filter).map(|origin| (&origin.topic, origin.partition)).collect();
        let files = places.len() as u64;
        places.dedup();
        let messages = log.messages().map_or(&[][..], |messages| &messages.list);
        let direction = messages.first().map(|first| first.message.direction);
        let snapshot = (log.files().iter().filter(|_| !log.is_folder()))
            .filter_map(|file| FileName::parse(file.name()))
            .find(|name| name.kind == FileKind::MetadataSnapshot);
        let kind = match places[..] {
            _ if direction == Some(Direction::Request) => Kind::Request,
            _ if direction == Some(Direction::Response) => Kind::Response,
            _ if log.is_cluster() => Kind::Cluster,
            _ if log.is_capture() => Kind::Capture,
            _ if log.form().last().is_some_and(|form| form.is_envelope()) => Kind::Envelope,
            _ if snapshot.is_some_and(|name| name.offset.is_some()) => Kind::MetadataSnapshot,
            _ if !log.is_folder() => Kind::Batches,
            [(Some(_), _)] => Kind::Partition,
            _ => Kind::Folder,
        };
        let traffic = log.is_capture().then(Arc::<Mutex<TrafficTally>>::default);
        let watched = traffic.clone().map(|tally| {
            let filter = filter.clone();
            log.watched(move |event| tally.lock().iter_mut().for_each(|it| it.add(event, &filter)))
        });
        let directory = log.directory().filter(|_| log.is_folder());
        let summary = Self {
            kind,
            is_selection: !filter.selects_everything(),
            may_be_snapshot: kind == Kind::Batches && snapshot.is_some(),
            form: log.form().into(),
            files,
            size: 0,
            totals: Totals::default(),
            profiles,
            traffic,
            messages: messages.iter().map(MessageSummary::of).collect(),
            findings: FindingList::default(),
            unlisted: if directory.is_some() { log.partitions(filter) } else { Vec::new() }
                .into_iter(),
            partitions: partitions::of_cluster(log, filter),
            leftovers: directory.map(partitions::leftover_folders).unwrap_or_default(),
            salt: None,
        };
        (summary, watched.unwrap_or_else(|| log.clone()))
    }

    /// The report on what has been read so far.
    pub fn so_far(&self) -> Report {
        let traffic = self.traffic.as_ref().and_then(|tally| tally.lock().ok());
        let mut findings = self.findings.clone();
        findings.extend(traffic.iter().flat_map(|tally| tally.findings()));
        let findings = findings.to_vec();
        let is_foreign = matches!(self.kind, Kind::Batches | Kind::MetadataSnapshot)
            && findings.iter().any(|finding| finding.code == Code::NotKafkaData);
        let kind = match self.kind {
            _ if is_foreign => Kind::Unknown,
            _ if self.may_be_snapshot && self.totals.has_snapshot_header() => {
                Kind::MetadataSnapshot
            }
            kind => kind,
        };
        let mut report = Report {
            is_selection: self.is_selection,
            form: self.form.clone(),
            profiles: self.profiles.report(),
            traffic: traffic.map(|tally| tally.report()),
            messages: self.messages.clone(),
            partitions: self.partitions.clone(),
            leftovers: self.leftovers.clone(),
            ..self.totals.report(kind, self.files, self.size, findings)
        };
        if let Some(salt) = self.salt {
            let largest = report.largest_records.iter_mut().filter_map(|it| it.key.as_mut());
            let busiest = report.busiest_keys.iter_mut().map(|it| &mut it.id);
            largest.chain(busiest).for_each(|key| *key = salt.label(key));
        }
        report
    }

    /// Reads the bounds of one more partition, and says whether there was one. All come before the
    /// scan.
    pub fn list_next(&mut self) -> Result<bool, ReadError> {
        let Some(log) = self.unlisted.next().filter(|_| cfg!(feature = "complete")) else {
            return Ok(false);
        };
        let partition = log.partition()?;
        if !partition.is_lone {
            let bounds = partition.bounds(log.options)?;
            self.partitions.push(PartitionSummary::new(&partition, &bounds));
            // The scan itself comes upon any damage, but reads only one of several replicas.
            let missing = bounds.findings.iter().filter(|it| it.code == Code::MissingOffsets);
            let unseen = missing.cloned().chain(partition.doubt_log_start(&bounds));
            unseen.for_each(|finding| self.findings.push_new(finding));
        }
        Ok(true)
    }

    /// Returns the bytes that have been read.
    pub fn add(&mut self, step: Step<Sample>) -> u64 {
        self.totals.add(step.output, &step.origin);
        match step.finding {
            Some(it) if it.code == Code::MissingOffsets => self.findings.push_new(it),
            other => self.findings.extend(other),
        }
        self.size = self.size.max(step.progress);
        self.size
    }
}

impl Task for Inspection {
    type Output = ();
    type Report = Report;

    fn step(&mut self) -> Result<Option<Step<()>>, Error> {
        if self.summary.list_next()? {
            return Ok(Some(Step::at(0, ())));
        }
        Ok(self.steps.next().transpose()?.map(|step| Step::at(self.summary.add(step), ())))
    }

    fn partial_report(&self) -> Option<Report> {
        Some(self.summary.so_far())
    }

    fn report(self: Box<Self>) -> Report {
        self.summary.so_far()
    }
}
