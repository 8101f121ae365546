//! Counts records and their bytes by the values of some columns.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashTable;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::value::RawValue;

use super::columns::write_cell;
use crate::error::Error;
use crate::finding::{Finding, FindingList};
use crate::limits::MAX_GROUPS;
use crate::log::Log;
use crate::options::label;
use crate::payload::Decoding;
use crate::query::{Column, Fields, Picker};
use crate::record::{Batch, Records};
use crate::scan::{Executor, Filter, Job, Scope, Step, Stream};
use crate::source::Origin;
use crate::task::Task;
use crate::text::{Grouped, Size};

/// The answer of `count`.
#[derive(Clone, Debug, serde::Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CountReport {
    /// The columns that the groups go by.
    pub by: Vec<String>,
    /// The selected records.
    pub records: u64,
    /// The bytes of their keys, values and headers.
    pub bytes: u64,
    /// The largest first. Without `by` there is one, of all the records.
    pub groups: Vec<CountedGroup>,
    /// What is wrong with the input, and what was left out.
    pub findings: Vec<Finding>,
}

/// The records that agree in some columns. As JSON it has a field for each of those too.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(extend("additionalProperties" = true)))]
pub struct CountedGroup {
    /// How many they are.
    pub records: u64,
    /// The bytes of their keys, values and headers.
    pub bytes: u64,
    #[cfg_attr(feature = "schemars", schemars(skip))]
    by: Arc<[String]>,
    /// Each column's value as JSON and as a cell, each on a line.
    #[cfg_attr(feature = "schemars", schemars(skip))]
    lines: Box<str>,
}

impl CountedGroup {
    /// The value of each column, as JSON.
    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.lines.split_terminator('\n').step_by(2)
    }

    /// The same for people.
    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.lines.split_terminator('\n').skip(1).step_by(2)
    }
}

impl Serialize for CountedGroup {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        for (name, json) in self.by.iter().zip(self.values()) {
            let value: &RawValue = serde_json::from_str(json).map_err(serde::ser::Error::custom)?;
            map.serialize_entry(name, value)?;
        }
        map.serialize_entry("records", &self.records)?;
        map.serialize_entry("bytes", &self.bytes)?;
        map.end()
    }
}

/// Groups in the order in which they were met.
#[derive(Default)]
struct Groups {
    tallies: Vec<Tally>,
    /// The places of the tallies, by their identities.
    places: HashTable<usize>,
    /// For each tally, the identity of its values, and then their lines.
    bytes: Vec<u8>,
}

struct Tally {
    identity: Range<usize>,
    end: usize,
    hash: u64,
    records: u64,
    bytes: u64,
}

impl Groups {
    /// `write` gives the lines of a group that is new.
    #[inline(always)]
    fn add(
        &mut self,
        (identity, hash): (&[u8], u64),
        (records, bytes): (u64, u64),
        write: impl FnOnce(&mut Vec<u8>),
    ) {
        let is_it = |&place: &usize| self.bytes[self.tallies[place].identity.clone()] == *identity;
        if let Some(&place) = self.places.find(hash, is_it) {
            self.tallies[place].records += records;
            self.tallies[place].bytes += bytes;
            return;
        }
        let span = self.bytes.len()..self.bytes.len() + identity.len();
        self.bytes.extend_from_slice(identity);
        write(&mut self.bytes);
        self.tallies.push(Tally { identity: span, end: self.bytes.len(), hash, records, bytes });
        self.places.insert_unique(hash, self.tallies.len() - 1, |&place| self.tallies[place].hash);
    }

    fn lines(&self, tally: &Tally) -> &[u8] {
        &self.bytes[tally.identity.end..tally.end]
    }
}

struct Count {
    fields: Arc<Fields>,
    /// It differs from run to run, so that no data can be made to collide.
    seed: u64,
}

impl Job for Count {
    /// The groups, and how many of their records did not decode.
    type Output = (Groups, u64);
    type Scratch = (Option<Picker>, Vec<u8>);

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn takes_merged_batches(&self) -> bool {
        !self.fields.has_producers()
    }

    fn takes_mixed_partitions(&self) -> bool {
        true
    }

    fn needs_outcomes(&self) -> bool {
        self.fields.has(&Column::Transaction)
    }

    fn hidden_secrets(&self, origin: &Origin, records: Records<'_>) -> Option<Finding> {
        self.fields.hidden_secrets(origin, records)
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        (picker, identity): &mut Self::Scratch,
        (groups, undecoded): &mut Self::Output,
    ) {
        let (paths, sizes) =
            (0..self.fields.paths.len(), records.iter().map(|it| it.payload_size() as u64));
        if paths.is_empty() {
            return groups.add((b"", 0), (records.len() as u64, sizes.sum()), |_| {});
        }
        let picker = picker.get_or_insert_with(|| Picker::new(&self.fields));
        let (mut row, failed) = picker.load((origin, batch), records, |_| true);
        *undecoded += failed;
        for (number, size) in sizes.enumerate() {
            row.number = number;
            identity.clear();
            paths.clone().for_each(|path| row.get(path).write_identity(identity));
            let hash = twox_hash::XxHash3_64::oneshot_with_seed(self.seed, identity);
            groups.add((identity, hash), (1, size), |lines| {
                for picked in paths.clone().map(|path| row.get(path)) {
                    picked.write_json(lines);
                    lines.push(b'\n');
                    write_cell(picked, lines);
                    lines.push(b'\n');
                }
            });
        }
    }
}

/// A scan whose memory grows only with the groups.
pub(crate) struct Counting {
    steps: Stream<Step<Groups>>,
    by: Arc<[String]>,
    groups: Groups,
    findings: FindingList,
}

impl Counting {
    pub fn new(
        log: &Log,
        decoding: &Decoding,
        filter: &Filter,
        fields: Arc<Fields>,
        executor: &impl Executor,
    ) -> Self {
        let by = Arc::<[String]>::from_iter(fields.paths.iter().map(|path| path.name.clone()));
        let job = Count { fields: fields.clone(), seed: std::hash::RandomState::new().hash_one(0) };
        let mut groups = Groups::default();
        if by.is_empty() {
            groups.add((b"", 0), (0, 0), |_| {});
        }
        let steps = fields.concluding(decoding.read(log, job, filter, executor), "by");
        Self { steps, by, groups, findings: FindingList::default() }
    }

    fn so_far(&self) -> CountReport {
        let group = |tally: &Tally| {
            let lines = String::from_utf8_lossy(self.groups.lines(tally)).into();
            CountedGroup { records: tally.records, bytes: tally.bytes, by: self.by.clone(), lines }
        };
        let mut groups = Vec::from_iter(self.groups.tallies.iter().map(group));
        groups.sort_by_key(|group| std::cmp::Reverse(group.records));
        CountReport {
            by: self.by.to_vec(),
            records: groups.iter().map(|group| group.records).sum(),
            bytes: groups.iter().map(|group| group.bytes).sum(),
            groups,
            findings: self.findings.to_vec(),
        }
    }
}

impl Task for Counting {
    type Output = ();
    type Report = CountReport;

    fn step(&mut self) -> Result<Option<Step<()>>, Error> {
        let Some(step) = self.steps.next().transpose()? else { return Ok(None) };
        let more = &step.output;
        for tally in &more.tallies {
            let identity = (&more.bytes[tally.identity.clone()], tally.hash);
            self.groups
                .add(identity, (tally.records, tally.bytes), |it| it.extend(more.lines(tally)));
        }
        if self.groups.tallies.len() > MAX_GROUPS.0 || self.groups.bytes.len() > MAX_GROUPS.1 {
            return Err(Error::Invalid(format!(
                "{}: a count may have at most {} groups, in {}. Count by a column with fewer values, select fewer records, or give the records to DuckDB",
                label("by"),
                Grouped(MAX_GROUPS.0 as u64),
                Size(MAX_GROUPS.1 as u64)
            )));
        }
        self.findings.extend(step.finding.clone());
        Ok(Some(step.map(drop)))
    }

    fn partial_report(&self) -> Option<CountReport> {
        Some(self.so_far())
    }

    fn report(self: Box<Self>) -> CountReport {
        self.so_far()
    }
}
