//! Groups the records of a log by framing, schema and cause, and finds the poison pills.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::classify::{Advice, Class, Classify, Run, Times};
use super::ranges::Ranges;
use super::senders::Senders;
use super::{Kind, SchemaChanges, Trait, encrypted_fields, skip_command};
use crate::error::Error;
use crate::finding::{Blame, Code, Finding, FindingList};
use crate::limits::MAX_PAYLOAD_GROUPS;
use crate::log::{Form, Log};
use crate::payload::{Decoding, Format, Framing, Part, PartProfile, Profiles, SchemaId};
use crate::scan::{Executor, Filter, Job, Step, Stream};
use crate::task::Task;
use crate::text::{Count, Timestamp};

/// Keys or values of one partition that are alike.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(rename = "PayloadGroup"))]
#[non_exhaustive]
pub struct Group {
    /// The topic, if it is known.
    pub topic: Option<String>,
    /// The partition, if it is known.
    pub partition: Option<i32>,
    /// Keys or values.
    pub part: Part,
    /// How they name their schema.
    pub framing: Framing,
    /// How they are encoded; `None` for null.
    pub format: Option<Format>,
    /// The id in their frames.
    pub schema_id: Option<SchemaId>,
    /// Why the topic's consumers fail on them.
    pub cause: Option<Code>,
    /// Whose failure that is. Without a cause, [`Blame::Reader`] says that they were not checked.
    pub blame: Option<Blame>,
    /// How many there are.
    pub count: u64,
    /// The lowest offset; -1 if none is known.
    pub first_offset: i64,
    /// The highest offset.
    pub last_offset: i64,
    /// The earliest timestamp.
    pub first_timestamp: Option<i64>,
    /// The latest timestamp.
    pub last_timestamp: Option<i64>,
    /// If they fail, what sets them apart from the topic's sound records.
    pub traits: Vec<Trait>,
    /// The runs of them, as first and last offsets.
    pub ranges: Vec<[i64; 2]>,
    /// Whether there are more runs than are listed.
    pub more_ranges: bool,
}

/// A run of poison pills, with no sound record among them.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Skip {
    /// The topic, if it is known.
    pub topic: Option<String>,
    /// The partition, if it is known.
    pub partition: Option<i32>,
    /// Where a consumer gets stuck.
    pub first_offset: i64,
    /// The last pill of the run.
    pub last_offset: i64,
    /// How many records the command skips.
    pub records: u64,
    /// Moves a stopped group that is stuck there to the offset after it.
    pub command: String,
}

/// What a log means for its consumers. Of several that apply, it is the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum TopicVerdict {
    /// There are poison pills.
    Pills,
    /// The consumer fails on sound records.
    Consumer,
    /// Some payloads could not be judged, or there are none.
    Unknown,
    /// The log is damaged, and what can be read has no pill.
    Damaged,
    /// Every payload was checked, and none fails.
    Sound,
}

/// The answer about a log.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TopicExplanation {
    /// Whether a filter has left records out.
    #[serde(skip)]
    pub is_selection: bool,
    /// Always [`Kind::Topic`].
    pub kind: Kind,
    /// The layers that were taken off the input, outermost first.
    pub form: Vec<Form>,
    /// The framing of most values.
    pub framing: Option<Framing>,
    /// Their format.
    pub format: Option<Format>,
    /// Their schema.
    pub schema_id: Option<SchemaId>,
    /// The headline.
    pub verdict: TopicVerdict,
    /// How many keys and values it is about.
    pub payloads: u64,
    /// The cause of the first failure.
    pub cause: Option<Code>,
    /// The causes of the others.
    pub other_causes: Vec<Code>,
    /// The records that were read.
    pub records: u64,
    /// Whether there were schemas to check the data inside the frames with.
    pub has_schemas: bool,
    /// What each topic's keys and values are taken for.
    pub profiles: Vec<PartProfile>,
    /// The groups by partition, then values before keys, then by first offset.
    pub groups: Vec<Group>,
    /// With a reader's schema, how that differs from each schema in the data.
    pub schema_changes: Vec<SchemaChanges>,
    /// The first runs of pills in each partition.
    pub skips: Vec<Skip>,
    /// Damage to the log, and the evidence and fix for each group that fails.
    pub findings: Vec<Finding>,
}

#[derive(Default)]
struct Tally {
    count: u64,
    offsets: [i64; 2],
    ranges: Ranges,
    times: Times,
    senders: Senders,
    advice: Option<Box<Advice>>,
}

#[derive(Default)]
struct Partition {
    groups: BTreeMap<Class, Tally>,
    previous: Option<[Class; 2]>,
    pills: Ranges,
}

impl Partition {
    /// Records from the wire may lack offsets, which are -1 here, and may come more than once.
    fn add(&mut self, mut run: Run, is_sparse: bool) {
        for (class, advice) in run.classes.iter_mut().zip(run.advice) {
            if self.groups.len() >= MAX_PAYLOAD_GROUPS && !self.groups.contains_key(class) {
                class.schema_id = None;
            }
            let tally = self
                .groups
                .entry(*class)
                .or_insert_with(|| Tally { offsets: run.offsets, ..Tally::default() });
            tally.count += run.count;
            run.times.0.into_iter().flatten().for_each(|it| tally.times.add(it));
            if tally.offsets[0] < 0 || (0..tally.offsets[0]).contains(&run.offsets[0]) {
                tally.offsets[0] = run.offsets[0];
            }
            tally.offsets[1] = tally.offsets[1].max(run.offsets[1]);
            tally.advice = tally.advice.take().or(advice);
            tally.ranges.add(
                run.offsets,
                run.count,
                self.previous.is_some_and(|previous| previous.contains(class)),
            );
        }
        let is_pill =
            |classes: [Class; 2]| classes.iter().any(|class| class.blame == Some(Blame::Record));
        if is_pill(run.classes) {
            // A skip must not cover records that were never looked at.
            self.pills.add(
                run.offsets,
                run.count,
                !is_sparse && self.previous.is_some_and(is_pill),
            );
        }
        self.previous = Some(run.classes);
    }

    /// The format of most sound payloads of a part.
    fn usual_format(&self, part: Part) -> Option<Format> {
        let is_sound =
            |class: &Class| class.part == part && class.format.is_some() && class.cause.is_none();
        let sound = self.groups.iter().filter(|(class, _)| is_sound(class));
        sound.rev().max_by_key(|(_, tally)| tally.count)?.0.format
    }
}

/// A scan that groups a log's payloads.
pub struct TopicScan {
    steps: Stream<Step<<Classify as Job>::Output>>,
    grouping: Grouping,
}

/// What the steps of a scan add up to.
pub(in crate::ops) struct Grouping {
    decoding: Decoding,
    profiles: Profiles,
    form: Vec<Form>,
    partitions: BTreeMap<(String, Option<i32>), Partition>,
    /// Who has sent the sound records of each topic.
    sound: BTreeMap<String, Senders>,
    records: u64,
    is_sparse: bool,
    is_selection: bool,
    findings: FindingList,
}

impl TopicScan {
    /// Starts on the records that `filter` selects.
    pub fn new(log: &Log, decoding: &Decoding, filter: &Filter, executor: &impl Executor) -> Self {
        let (job, profiles) =
            (Classify::new(log, decoding, filter), Profiles::of_report(log, decoding));
        let grouping = Grouping::new(log, decoding, filter, profiles.clone());
        Self { steps: decoding.watch(log, job, filter, executor, profiles, false), grouping }
    }
}

impl Grouping {
    pub fn new(log: &Log, decoding: &Decoding, filter: &Filter, profiles: Profiles) -> Self {
        Self {
            decoding: decoding.clone(),
            profiles,
            form: log.form().into(),
            partitions: BTreeMap::new(),
            sound: BTreeMap::new(),
            records: 0,
            is_sparse: filter.looks_into_records(),
            is_selection: !filter.selects_everything(),
            findings: FindingList::default(),
        }
    }

    pub fn add(&mut self, step: Step<<Classify as Job>::Output>) {
        let place: (String, _) = (
            self.decoding.topic_name(Some(&step.origin)).into(),
            step.origin.partition.or(self.decoding.options().partition.only().copied()),
        );
        self.sound.entry(place.0.clone()).or_default().merge(&step.output.sound);
        let partition = self.partitions.entry(place).or_default();
        // Records that nobody fetched or produced may lie between two calls.
        if step.origin.call.is_some() {
            partition.previous = None;
        }
        for mut run in step.output.runs {
            if step.origin.lacks_offsets {
                run.offsets = [-1; 2];
            }
            self.records += run.count;
            partition.add(run, self.is_sparse);
        }
        for (class, senders) in &step.output.failing {
            partition.groups.entry(*class).and_modify(|it| it.senders.merge(senders));
        }
        // So may sound ones in what was lost to damage.
        if step.finding.as_ref().is_some_and(Finding::is_error) {
            partition.previous = None;
        }
        self.findings.extend(step.finding);
    }

    /// The report on what has been read so far.
    pub fn so_far(&self) -> TopicExplanation {
        let (mut groups, mut skips, mut findings) = (Vec::new(), Vec::new(), self.findings.clone());
        let profiles = self.profiles.report();
        findings.extend(profiles.iter().flat_map(PartProfile::findings));
        for ((topic, number), partition) in &self.partitions {
            let sound = &self.sound[topic];
            let topic = Some(topic.clone()).filter(|name| !name.is_empty());
            let mut tallies: Vec<_> = partition.groups.iter().collect();
            tallies.sort_by_key(|(class, tally)| (class.part == Part::Key, tally.offsets));
            for (class, tally) in tallies {
                let encrypted = self.encrypted_fields(topic.as_deref().unwrap_or_default(), class);
                let group = Group {
                    topic: topic.clone(),
                    partition: *number,
                    part: class.part,
                    framing: class.framing,
                    format: class.format,
                    schema_id: class.schema_id,
                    cause: class.cause,
                    blame: encrypted.as_ref().map_or(class.blame, |it| it.blame),
                    count: tally.count,
                    first_offset: tally.offsets[0],
                    last_offset: tally.offsets[1],
                    first_timestamp: tally.times.0.map(|it| it[0]),
                    last_timestamp: tally.times.0.map(|it| it[1]),
                    traits: tally.senders.traits(sound),
                    ranges: tally.ranges.listed.clone(),
                    more_ranges: tally.ranges.is_cut,
                };
                findings.extend(group_finding(&group, class, tally, partition));
                findings.extend(encrypted.map(|finding| group.placed(finding)));
                groups.push(group);
            }
            let pills = &partition.pills;
            skips.extend(pills.listed.iter().zip(&pills.counts).map(
                |(&[first_offset, last_offset], &records)| Skip {
                    records,
                    topic: topic.clone(),
                    partition: *number,
                    first_offset,
                    last_offset,
                    command: skip_command(topic.as_deref(), *number, last_offset.saturating_add(1)),
                },
            ));
        }
        let mut causes: Vec<Code> = Vec::new();
        for cause in groups.iter().filter_map(|group| group.cause) {
            causes.extend(Some(cause).filter(|cause| !causes.contains(cause)));
        }
        let values =
            groups.iter().filter(|group| group.part == Part::Value && group.format.is_some());
        let usual = values.max_by_key(|group| group.count);
        let schema_changes = self.schema_changes(&groups);
        findings.extend(schema_changes.iter().flat_map(SchemaChanges::findings));
        let findings = findings.to_vec();
        let (verdict, payloads) = judge(&groups, &findings);
        TopicExplanation {
            is_selection: self.is_selection,
            verdict,
            payloads,
            kind: Kind::Topic,
            form: self.form.clone(),
            framing: usual.map(|group| group.framing),
            format: usual.and_then(|group| group.format),
            schema_id: usual.and_then(|group| group.schema_id),
            cause: causes.first().copied(),
            other_causes: causes.into_iter().skip(1).collect(),
            records: self.records,
            has_schemas: self.decoding.has_schemas(),
            profiles,
            schema_changes,
            skips,
            findings,
            groups,
        }
    }

    /// Against the schemas of the groups that are sound, or that only the consumer fails on.
    fn schema_changes(&self, groups: &[Group]) -> Vec<SchemaChanges> {
        let part = self.decoding.part();
        let is_read = |it: &&Group| {
            it.part == part
                && it.format.is_some()
                && it.cause.is_none_or(|it| it == Code::IncompatibleSchema)
        };
        let groups = groups.iter().filter(|_| self.decoding.reader_schema(part).is_some());
        let writers = groups.filter(is_read).filter_map(|group| {
            let subject =
                crate::payload::subject_of(group.topic.as_deref().unwrap_or_default(), part);
            let own = group.schema_id.and_then(|id| self.decoding.schema(id, &subject).ok()?);
            own.or_else(|| self.decoding.named(part).cloned())
        });
        let distinct = BTreeMap::from_iter(writers.map(|it| ((it.id(), it.key), it)));
        distinct.values().filter_map(|it| SchemaChanges::of(&self.decoding, part, it)).collect()
    }

    fn encrypted_fields(&self, topic: &str, class: &Class) -> Option<Finding> {
        let is_read =
            class.framing.is_confluent() && class.cause.is_none() && class.blame.is_none();
        let subject = crate::payload::subject_of(topic, class.part);
        let schema =
            self.decoding.schema(class.schema_id.filter(|_| is_read)?, &subject).ok()??;
        encrypted_fields(&schema)
    }
}

/// The verdict, and the payloads that it is about.
fn judge(groups: &[Group], findings: &[Finding]) -> (TopicVerdict, u64) {
    let verdict_of = |group: &Group| match group.blame? {
        Blame::Record => Some(TopicVerdict::Pills),
        Blame::Consumer => Some(TopicVerdict::Consumer),
        Blame::Reader | Blame::Unknown => Some(TopicVerdict::Unknown),
    };
    let counted =
        [TopicVerdict::Pills, TopicVerdict::Consumer, TopicVerdict::Unknown].map(|verdict| {
            let own = groups.iter().filter(|group| verdict_of(group) == Some(verdict));
            (verdict, own.map(|group| group.count).sum())
        });
    match counted.into_iter().find(|&(_, count)| count > 0) {
        Some(found) => found,
        None if findings.iter().any(Finding::is_error) => (TopicVerdict::Damaged, 0),
        None if groups.is_empty() => (TopicVerdict::Unknown, 0),
        None => match framed_among_plain(groups) {
            0 => (TopicVerdict::Sound, 0),
            count => (TopicVerdict::Unknown, count),
        },
    }
}

/// The values with a schema's id in topics that have plain ones too. A consumer reads one kind,
/// and nothing has said which.
fn framed_among_plain(groups: &[Group]) -> u64 {
    let values = || groups.iter().filter(|it| it.part == Part::Value && it.format.is_some());
    let plain = values().filter(|it| it.framing == Framing::None).map(|it| &it.topic);
    let plain = BTreeSet::from_iter(plain);
    values()
        .filter(|it| it.schema_id.is_some() && plain.contains(&it.topic))
        .map(|it| it.count)
        .sum()
}

fn group_finding(
    group: &Group,
    class: &Class,
    tally: &Tally,
    partition: &Partition,
) -> Option<Finding> {
    let code = group.cause.or(class.warning)?;
    let among = partition
        .usual_format(group.part)
        .map_or(String::new(), |format| format!(" among {}", format.title()));
    let (evidence, fix) = tally.advice.as_deref()?;
    let (count, which) =
        (Count(group.count, group.part.name()), if group.count > 1 { "The first: " } else { "" });
    let place = match group.count {
        _ if group.ranges.is_empty() => "without a known offset".into(),
        1 => format!("at offset {}", group.runs()),
        _ => format!("at offsets {}", group.runs()),
    };
    let mut message = format!("{count}{among}, {place}. {which}{evidence}");
    match tally.times.0.filter(|_| group.cause.is_some()).map(|it| it.map(Timestamp)) {
        Some([first, last]) if first.0 < last.0 => {
            message += &format!(" Written from {first} to {last}.")
        }
        Some([only, _]) => message += &format!(" Written at {only}."),
        None => {}
    }
    group.traits.iter().take(4).for_each(|it| message += &format!(" {}", it.sentence(group.count)));
    let finding = Finding::error(code, message, fix).blaming(group.blame.unwrap_or(Blame::Unknown));
    Some(group.placed(if group.cause.is_some() { finding } else { finding.downgraded() }))
}

impl Group {
    fn placed(&self, finding: Finding) -> Finding {
        let known = |offset: i64| (offset >= 0).then_some(offset);
        let place = self.topic.as_ref().zip(self.partition);
        finding
            .in_file(place.map(|(topic, number)| format!("{topic}-{number}")))
            .offsets(known(self.first_offset), known(self.last_offset))
    }

    /// Its first runs as text, such as `12, 4120-4127`.
    pub fn runs(&self) -> String {
        const SHOWN: usize = 4;
        let run = |&[first, last]: &[i64; 2]| {
            if first == last { first.to_string() } else { format!("{first}-{last}") }
        };
        let runs: Vec<_> = self.ranges.iter().take(SHOWN).map(run).collect();
        let rest = if self.ranges.len() > SHOWN {
            format!(", … {}", self.last_offset)
        } else {
            String::new()
        };
        runs.join(", ") + &rest
    }
}

impl Task for TopicScan {
    type Output = ();
    type Report = TopicExplanation;

    fn step(&mut self) -> Result<Option<Step<()>>, Error> {
        let Some(step) = self.steps.next().transpose()? else { return Ok(None) };
        let progress = step.progress;
        self.grouping.add(step);
        Ok(Some(Step::at(progress, ())))
    }

    fn partial_report(&self) -> Option<TopicExplanation> {
        Some(self.grouping.so_far())
    }

    fn report(self: Box<Self>) -> TopicExplanation {
        self.grouping.so_far()
    }
}
