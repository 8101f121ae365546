//! The questions that each partition answers for itself: offsets, epochs, transactions and diff.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use recordscope_core::log;
use recordscope_core::ops::diff::{Diff, pair_replicas};
use recordscope_core::ops::epochs::EpochCheck;
use recordscope_core::ops::offsets::{OffsetLookup, offsets_before};
use recordscope_core::ops::transactions::TransactionScan;
use recordscope_core::scan::Filter;
use recordscope_native::{Threads, now};

use crate::errors::{read_error, to_json};
use crate::keywords;
use crate::log::{Log, finish};
use crate::progress::Progress;

/// At least one partition of a log. Each question gives the JSON of one answer for each.
#[pyclass(frozen, module = "recordscope._native")]
pub struct Partitions {
    logs: Vec<log::Log>,
    threads: Threads,
    /// Whether the input or the keywords name one partition, as opposed to all that happen to match.
    #[pyo3(get)]
    is_one: bool,
    /// The findings on the partitions whose folders are gone.
    #[pyo3(get)]
    missing: String,
}

impl Partitions {
    fn each(&self, answer: impl Fn(&log::Log) -> PyResult<String>) -> PyResult<Vec<String>> {
        self.logs.iter().map(answer).collect()
    }
}

fn progress_over<'a>(logs: impl IntoIterator<Item = &'a log::Log>) -> Progress {
    Progress::new(logs.into_iter().map(|log| log.size(&Filter::default())).sum())
}

#[pymethods]
impl Partitions {
    #[new]
    fn new(log: &Log, place: &Bound<'_, PyDict>) -> PyResult<Self> {
        let filter = keywords::filter(place)?;
        let logs = place.py().detach(|| log.log.partitions(&filter));
        if logs.is_empty() {
            return Err(PyValueError::new_err(
                "the input holds no such partition; inspect().partitions lists those that it does",
            ));
        }
        let is_named = filter.topic.is_some() && filter.partition.is_some();
        let is_one = matches!(&logs[..], [only] if is_named || only.partition_path().is_none_or(str::is_empty));
        let missing = to_json(&log.log.missing_partitions(&filter))?;
        Ok(Self { logs, threads: log.threads, is_one, missing })
    }

    fn offsets_at(&self, question: &Bound<'_, PyDict>) -> PyResult<Vec<String>> {
        let (py, asked) = (question.py(), keywords::lookup(question)?);
        let progress = progress_over(&self.logs);
        self.each(|log| {
            let lookup = py.detach(|| OffsetLookup::new(log, asked.time, asked.isolation));
            let mut lookup = lookup.map_err(read_error)?;
            finish(py, &progress, &mut lookup)?;
            to_json(&py.detach(|| lookup.finish()).map_err(read_error)?)
        })
    }

    fn offsets_before(&self, question: &Bound<'_, PyDict>) -> PyResult<Vec<String>> {
        let (py, asked) = (question.py(), keywords::lookup(question)?);
        self.each(|log| {
            py.check_signals()?;
            let answer = py.detach(|| offsets_before(log, asked.time, asked.max, now()));
            to_json(&answer.map_err(read_error)?)
        })
    }

    fn epochs(&self, py: Python<'_>, end_of: Option<i32>) -> PyResult<Vec<String>> {
        let progress = progress_over(&self.logs);
        self.each(|log| {
            let mut check = py.detach(|| EpochCheck::new(log, end_of)).map_err(read_error)?;
            finish(py, &progress, &mut check)?;
            to_json(&py.detach(|| check.finish()).map_err(read_error)?)
        })
    }

    fn transactions(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        let progress = progress_over(&self.logs);
        self.each(|log| {
            let mut scan = py.detach(|| TransactionScan::new(log)).map_err(read_error)?;
            finish(py, &progress, &mut scan)?;
            to_json(&py.detach(|| scan.finish()).map_err(read_error)?)
        })
    }

    /// The reports, and the findings on what has no counterpart.
    fn diff(&self, py: Python<'_>, followers: &Self) -> PyResult<(Vec<String>, String)> {
        let (pairs, unpaired) = pair_replicas(&self.logs, &followers.logs);
        if pairs.is_empty() {
            return Err(PyValueError::new_err("the two have no partition in common"));
        }
        let progress =
            progress_over(pairs.iter().flat_map(|(leader, follower)| [leader, follower]));
        let compare = |(leader, follower): &(log::Log, log::Log)| {
            let diff = py.detach(|| Diff::new(leader, follower, &self.threads));
            let mut diff = diff.map_err(read_error)?;
            finish(py, &progress, &mut diff)?;
            to_json(&py.detach(|| diff.finish()).map_err(read_error)?)
        };
        Ok((pairs.iter().map(compare).collect::<PyResult<_>>()?, to_json(&unpaired.as_slice())?))
    }
}
