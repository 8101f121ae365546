//! Where is each group, how far behind is it, and how did it get there?
//!
//! ```text
//! __consumer_offsets, __share_group_state -> ledger -> positions -> one pass over each partition
//! ```

mod backlog;
mod entries;
mod history;
mod holdings;
mod ledger;
#[cfg(feature = "cluster")]
mod live;
mod membership;
mod names;
mod offset_file;
mod positions;
mod remarks;
mod report;

use std::collections::{BTreeMap, HashSet, VecDeque};

use serde::Deserialize;

pub use history::{Change, Event, Outcome};
pub use report::{
    Group, GroupsReport, Member, Position, Protocol, Reset, ResetReason, Rewind, State,
};

use crate::broker_files::FolderName;
use crate::broker_files::is_offset_file;
use crate::error::Error;
use crate::finding::{Code, Finding, FindingList};
use crate::internal::Topic;
use crate::limits::MAX_LISTED_FINDINGS;
use crate::log::Log;
use crate::partition::Bounds;
use crate::scan::{Executor, Filter, Step, Stream};
use crate::source::{File, ReadError};
use crate::task::Task;
use backlog::{Backlog, Run};
use entries::{Entry, ReadEntries, ReadTopicNames, TopicId};
use history::History;
use holdings::Holdings;
use ledger::{Account, Ledger, Place};
use positions::Line;

/// What to find out. The default is every group, with its records counted and no history.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct GroupsOptions {
    /// Only these groups.
    #[serde(rename = "group")]
    pub groups: Vec<String>,
    /// Only this topic and its groups. Each group that is named then has a line for all its partitions, committed or not.
    pub topic: Option<String>,
    /// Reads only the end of each partition, so there is no lag in records or in time.
    pub quick: bool,
    /// Lists every commit and rebalance that compaction has left.
    pub history: bool,
    /// Lists only the commits that went backwards.
    pub rewinds: bool,
    /// Asks only for the groups and their members.
    pub members: bool,
    /// Hands the history over step by step, without a limit, and then measures no lag.
    #[serde(skip)]
    pub streams_history: bool,
}

enum Stage {
    Replay(Topic, Place),
    ReplayUnnamed(Log),
    FindNames,
    ReadNames(Log),
    List,
    Measure(Place, Vec<Line>),
}

enum Scan {
    Entries { steps: Stream<Step<Vec<Entry>>>, name: Option<String> },
    Names(Stream<Step<Vec<(TopicId, String)>>>),
    Backlog { steps: Stream<Step<Vec<Run>>>, backlog: Backlog, bounds: Bounds, lines: Vec<Line> },
}

/// The work of answering.
pub struct GroupScan<E> {
    executor: E,
    options: GroupsOptions,
    holdings: Holdings,
    offset_files: Vec<File>,
    stages: VecDeque<Stage>,
    scan: Option<Scan>,
    ledger: Ledger,
    groups: Vec<Group>,
    lines: Vec<Line>,
    stale: Vec<Place>,
    findings: FindingList,
    /// The end of a partition is read twice, and a checkpoint serves many partitions.
    reported: HashSet<(Code, Option<String>, Option<u64>)>,
    /// By the scans that are over, and by the current one.
    scanned: (u64, u64),
}

impl<E: Executor> GroupScan<E> {
    /// `inputs` are log directories of one cluster, parts of them, or librdkafka's offset files.
    pub fn new(inputs: &[Log], mut options: GroupsOptions, executor: E) -> Self {
        options.history |= options.rewinds;
        options.quick |= options.members || options.history && options.streams_history;
        let holdings = Holdings::new(inputs);
        let files = inputs.iter().flat_map(Log::files);
        let offset_files: Vec<File> =
            files.filter(|file| is_offset_file(file.path())).cloned().collect();
        let replay =
            |topic| holdings.places_of(topic).map(move |place| Stage::Replay(topic, place));
        let mut stages: VecDeque<Stage> = replay(Topic::ConsumerOffsets).collect();
        stages.extend(holdings.unnamed.iter().cloned().map(Stage::ReplayUnnamed));
        stages.extend(replay(Topic::ShareGroupState));
        let mut findings = FindingList::default();
        findings
            .extend((stages.is_empty() && offset_files.is_empty()).then(remarks::nothing_to_read));
        stages.extend([Stage::FindNames, Stage::List]);
        let mut survey = Self {
            executor,
            ledger: Ledger::new(
                History::new(options.history, options.topic.clone()),
                !options.groups.is_empty(),
            ),
            options,
            holdings,
            offset_files,
            stages,
            scan: None,
            groups: Vec::new(),
            lines: Vec::new(),
            stale: Vec::new(),
            findings,
            reported: HashSet::new(),
            scanned: (0, 0),
        };
        // What a cut archive lacks is never read, so no scan would tell of it.
        inputs.iter().flat_map(Log::wrapping_findings).for_each(|it| survey.report(it));
        let missing = inputs.iter().flat_map(|it| it.missing_partitions(&Default::default()));
        for finding in missing {
            let name = finding.file.as_deref().and_then(FolderName::of_path);
            if !name.is_some_and(|it| survey.holdings.holds(&(it.topic.into(), it.partition))) {
                survey.report(finding);
            }
        }
        survey
    }

    /// For a live cluster. No record is fetched, so there is no lag in records or in time.
    #[cfg(feature = "cluster")]
    pub fn of_cluster(
        cluster: &crate::cluster::Cluster,
        options: GroupsOptions,
        executor: E,
    ) -> Result<Self, ReadError> {
        let (groups, lines, own) = live::ask(cluster, &options)?;
        let mut findings = FindingList::default();
        findings.extend(own);
        Ok(Self {
            groups,
            lines,
            findings,
            stages: VecDeque::new(),
            ..Self::new(&[], options, executor)
        })
    }

    fn take_events(&mut self) -> Vec<Event> {
        let mut events = self.ledger.history.take();
        events.retain(|event| !self.options.rewinds || event.change.is_rewind());
        events
    }

    fn start(&mut self, stage: Stage) -> Result<(), ReadError> {
        match stage {
            Stage::Replay(topic, place) => {
                if let Some((log, _)) = self.holdings.best(&place)? {
                    self.replay(topic, &log.clone(), Some(format!("{}-{}", place.0, place.1)));
                }
            }
            Stage::ReplayUnnamed(log) => self.replay(Topic::ConsumerOffsets, &log, None),
            Stage::FindNames => {
                if self.ledger.lacks_names() {
                    self.holdings.name_topics(&mut self.ledger.names);
                }
                if self.ledger.lacks_names() {
                    let logs = self.holdings.metadata()?.into_iter();
                    logs.rev().for_each(|log| self.stages.push_front(Stage::ReadNames(log)));
                }
            }
            Stage::ReadNames(log) => {
                let steps = log.read(ReadTopicNames, &Filter::default(), &self.executor);
                self.scan = Some(Scan::Names(steps));
            }
            Stage::List => self.list()?,
            Stage::Measure(place, lines) => self.measure(place, lines)?,
        }
        Ok(())
    }

    /// To the log's end, not the high watermark: so does the broker that takes the groups over.
    fn replay(&mut self, topic: Topic, log: &Log, name: Option<String>) {
        let job = ReadEntries { topic, groups: self.options.groups.clone() };
        let steps = log.read(job, &Filter { control: true, ..Filter::default() }, &self.executor);
        self.scan = Some(Scan::Entries { steps, name });
    }

    fn list(&mut self) -> Result<(), ReadError> {
        let GroupsOptions { groups: asked, topic, .. } = &self.options;
        let is_asked = |(name, _): &&Place| !asked.is_empty() && Some(name) == topic.as_ref();
        let more: Vec<Place> = self.holdings.places().filter(is_asked).cloned().collect();
        let is_held = |place: &Place| self.holdings.holds(place);
        let mut lines = Vec::new();
        for (id, account) in self.ledger.accounts.iter().filter(|(_, it)| !it.is_gone()) {
            let (group, own) = positions::describe(id, account, &self.ledger.names, &more);
            self.groups.push(group);
            lines.extend(own);
        }
        let mut local = HashSet::new();
        for file in &self.offset_files {
            let position = offset_file::read(file, is_held, &mut self.findings)?;
            let position = position.filter(|it| asked.is_empty() || asked.contains(&it.group));
            local.extend(position.as_ref().map(|position| position.group.clone()));
            lines.extend(position.map(Line::from));
        }
        let in_files = |group| Group { group, protocol: Protocol::File, ..Group::default() };
        self.groups.extend(local.into_iter().map(in_files));
        for id in asked.iter().filter(|&id| self.groups.iter().all(|group| &group.group != id)) {
            if !self.ledger.accounts.contains_key(id) {
                self.findings.push(remarks::not_found(id, is_held));
            } else if !self.options.history {
                self.findings.push(remarks::gone(id));
            }
            lines.extend(positions::describe(id, &Account::default(), &self.ledger.names, &more).1);
        }

        let mut by_place: BTreeMap<Place, Vec<Line>> = BTreeMap::new();
        for line in lines {
            let place = (line.position.topic.clone(), line.position.partition);
            if topic.as_ref().is_none_or(|topic| *topic == place.0) {
                by_place.entry(place).or_default().push(line);
            }
        }
        if let Some(topic) = topic.as_ref().filter(|_| asked.is_empty()) {
            let readers: HashSet<_> =
                by_place.values().flatten().map(|line| &line.position.group).collect();
            self.groups.retain(|group| readers.contains(&group.group));
            self.findings.extend(readers.is_empty().then(|| remarks::topic_not_found(topic)));
        }
        self.stages.extend(by_place.into_iter().map(|(place, lines)| Stage::Measure(place, lines)));
        Ok(())
    }

    fn measure(&mut self, place: Place, lines: Vec<Line>) -> Result<(), ReadError> {
        let Some((log, mut bounds)) = self.holdings.best(&place)? else {
            self.lines.extend(lines);
            return Ok(());
        };
        let findings = std::mem::take(&mut bounds.findings);
        self.stale.extend(bounds.staleness().map(|_| place));
        let starts = lines.iter().filter_map(|line| line.counts_from(&bounds));
        let backlog = Backlog::new(starts, bounds.high_watermark);
        match backlog.start().filter(|_| !self.options.quick) {
            Some(start) => {
                // Markers past the high watermark still say which records were aborted.
                let filter =
                    Filter { from_offset: Some(start), control: true, ..Filter::default() };
                let steps =
                    log.read(backlog.job(log.options.batch_size_limit()), &filter, &self.executor);
                self.scan = Some(Scan::Backlog { steps, backlog, bounds, lines });
            }
            None => self.add_lines(lines, &bounds, &backlog),
        }
        findings.into_iter().for_each(|finding| self.report(finding));
        Ok(())
    }

    fn add_lines(&mut self, mut lines: Vec<Line>, bounds: &Bounds, backlog: &Backlog) {
        let backlog = Some(backlog).filter(|_| !self.options.quick);
        lines.iter_mut().for_each(|line| line.measure(bounds, backlog));
        self.lines.extend(lines);
    }

    fn report(&mut self, finding: Finding) {
        let key = (finding.code, finding.file.clone(), finding.start);
        if !self.reported.contains(&key) {
            self.reported.extend((self.reported.len() < MAX_LISTED_FINDINGS).then_some(key));
            self.findings.push(finding);
        }
    }

    fn next_output<T>(&mut self, steps: &mut Stream<Step<T>>) -> Result<Option<T>, ReadError> {
        let (before, current) = self.scanned;
        let Some(step) = steps.next().transpose()? else {
            self.scanned = (before + current, 0);
            return Ok(None);
        };
        self.scanned = (before, current.max(step.progress));
        step.finding.into_iter().for_each(|finding| self.report(finding));
        Ok(Some(step.output))
    }

    /// Takes one step of `scan`, and returns it unless it is over.
    fn advance(&mut self, mut scan: Scan) -> Result<Option<Scan>, ReadError> {
        match &mut scan {
            Scan::Entries { steps, name } => {
                let Some(entries) = self.next_output(steps)? else {
                    self.findings.extend(self.ledger.end_partition(name.as_deref()));
                    return Ok(None);
                };
                entries.into_iter().for_each(|entry| self.ledger.apply(entry));
            }
            Scan::Names(steps) => {
                let Some(names) = self.next_output(steps)? else { return Ok(None) };
                names.into_iter().for_each(|(id, name)| self.ledger.names.learn(id, &name));
            }
            Scan::Backlog { steps, backlog, bounds, lines } => {
                let Some(runs) = self.next_output(steps)? else {
                    self.add_lines(std::mem::take(lines), bounds, backlog);
                    return Ok(None);
                };
                runs.into_iter().for_each(|run| backlog.add(run));
            }
        }
        Ok(Some(scan))
    }
}

impl<E: Executor> Task for GroupScan<E> {
    type Output = Vec<Event>;
    type Report = GroupsReport;

    fn step(&mut self) -> Result<Option<Step<Self::Output>>, Error> {
        let done = match self.scan.take() {
            Some(scan) => self.advance(scan).map(|rest| self.scan = rest),
            None => match self.stages.pop_front() {
                Some(stage) => self.start(stage),
                None => return Ok(None),
            },
        };
        done.inspect_err(|_| self.stages.clear())?;
        let events = if self.options.streams_history { self.take_events() } else { Vec::new() };
        Ok(Some(Step::at(self.scanned.0 + self.scanned.1, events)))
    }

    fn report(mut self: Box<Self>) -> GroupsReport {
        let key = |line: &Position| (line.group.clone(), line.topic.clone(), line.partition);
        self.lines.sort_by_cached_key(|line| key(&line.position));
        self.groups.sort_by(|a, b| a.group.cmp(&b.group));
        self.findings.extend(remarks::stale(&self.stale));
        self.findings.extend(self.ledger.history.overflow());
        self.findings.extend(self.lines.iter().filter_map(Line::finding));
        let history = self.take_events();
        let mut report = GroupsReport {
            summary: String::new(),
            groups: self.groups,
            offsets: self.lines.into_iter().map(|line| line.position).collect(),
            history,
            findings: self.findings.to_vec(),
        };
        report.summary = remarks::summary(&report);
        if self.options.groups.is_empty() {
            report.summary.extend(remarks::gaps(self.holdings.places_of(Topic::ConsumerOffsets)));
        }
        report
    }
}
