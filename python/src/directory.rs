//! The questions about whole directories: groups, verify and salvage.

use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use recordscope_core::ops::groups::GroupScan;
use recordscope_core::ops::salvage::{Salvage, SalvageOptions};
use recordscope_core::ops::verify::{Subject, Verification, VerifyOptions};
use recordscope_core::scan::Filter;
use recordscope_native::survey;

use crate::errors::{read_error, to_json};
use crate::keywords;
use crate::log::{Log, finish};
use crate::progress::Progress;
use crate::scan::work_in_turns;
use crate::write::{Output, output_error};

fn nothing_given() -> PyErr {
    PyValueError::new_err("give at least one input")
}

#[pyfunction]
pub fn groups(
    logs: Vec<PyRef<'_, Log>>,
    options: &Bound<'_, PyDict>,
    only_rewinds: bool,
) -> PyResult<String> {
    let (py, options) = (options.py(), keywords::group_options(options)?);
    let threads = logs.first().ok_or_else(nothing_given)?.threads;
    let inputs: Vec<_> = logs.iter().map(|log| log.log.clone()).collect();
    let (mut survey, mut history) =
        (py.detach(|| GroupScan::new(&inputs, options, threads)), Vec::new());
    // The survey keeps only so many events for someone who does not take them as they come.
    let steps = std::iter::from_fn(|| {
        let done = survey.next();
        let events = survey.take_history().into_iter();
        history.extend(events.filter(|event| !only_rewinds || event.change.is_rewind()));
        done
    });
    finish(py, &Progress::new(None), steps)?;
    let mut report = py.detach(|| survey.finish()).map_err(read_error)?;
    report.history = history;
    to_json(&report)
}

/// `inputs` are logs with their paths, where they have one.
#[pyfunction]
pub fn verify(
    py: Python<'_>,
    inputs: Vec<(PyRef<'_, Log>, Option<PathBuf>)>,
    node_id: Option<i32>,
) -> PyResult<String> {
    let threads = inputs.first().ok_or_else(nothing_given)?.0.threads;
    let inputs: Vec<_> = inputs.into_iter().map(|(log, path)| (log.log.clone(), path)).collect();
    let (mut options, mut findings) = (VerifyOptions::default(), Vec::new());
    options.node_id = node_id;
    let mut verification = py.detach(|| {
        let subjects = inputs.into_iter().zip(1..).map(|((log, path), number)| match path {
            Some(path) => survey(&path, log),
            None => Subject::new(format!("input {number}"), log),
        });
        Verification::new(&Vec::from_iter(subjects), options, &threads)
    });
    let progress = Progress::new(verification.size());
    let steps = verification.by_ref().map(|checked| {
        checked.map(|checked| {
            findings.extend(checked.findings);
            checked.progress
        })
    });
    finish(py, &progress, steps)?;
    let mut report = verification.report();
    // It lists only the first ones.
    report.findings = findings;
    to_json(&report)
}

#[pyfunction]
pub fn salvage(
    py: Python<'_>,
    log: &Log,
    output: Output,
    index_interval: Option<u64>,
) -> PyResult<String> {
    let (log, mut options) = (&log.log, SalvageOptions::default());
    let mut files = py.detach(|| output.create_for_salvage(log.is_folder()))?;
    options.segment_name = files.segment_name().map(Into::into);
    options.index_interval = index_interval.unwrap_or(options.index_interval);
    let mut salvage = py.detach(|| Salvage::new(log, options));
    let progress = Progress::new(log.size(&Filter::default()));
    work_in_turns(py, &progress, || {
        let Some(salvaged) = salvage.next().transpose().map_err(read_error)? else {
            return Ok(false);
        };
        progress.set(salvaged.progress);
        salvaged.chunks.iter().try_for_each(|chunk| files.write(chunk)).map_err(output_error)?;
        Ok(true)
    })?;
    let report = salvage.report();
    if !report.refused {
        py.detach(|| files.commit()).map_err(output_error)?;
    }
    to_json(&report)
}
