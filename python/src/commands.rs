//! Each command by its name: which options it takes, and the JSON that it gives.

use std::mem::take;
use std::path::Path;

use pyo3::prelude::*;
use recordscope_core::api::{
    self, Answer, Error, Filter, GroupsOptions, PerPartition, Run, SalvageOptions, Step,
};
use recordscope_core::ops::dump_log::Printed;
use recordscope_core::options::{Value, parse};
use recordscope_core::text::json_line;
use recordscope_native::{Input, Opener, names_folder};

use crate::errors::{Fallible, to_json, value_error};
use crate::keywords::given;
use crate::scan::{Gather, Lines, Scan, drive};
use crate::write::{Output, collect, keep};

/// Runs the command that `start` starts, and drops its steps.
fn finish<O: 'static, R: Send + 'static>(
    py: Python<'_>,
    start: impl FnOnce() -> Result<Run<O, R>, Error> + Send,
) -> Fallible<R> {
    drive(py, py.detach(start)?, |_| Ok(()))
}

fn json(report: &impl Answer) -> Fallible<String> {
    Ok(to_json(&report.headlined())?)
}

/// The reports, the findings that are about none of them, and whether one partition was named.
fn each(answers: PerPartition<impl Answer>) -> Fallible<String> {
    let reports = Vec::from_iter(answers.reports.iter().map(|(_, report)| report.headlined()));
    Ok(to_json(&(reports, &answers.findings, answers.is_one))?)
}

fn unknown<T>(command: &str) -> Fallible<T> {
    Err(value_error(format!("there is no command {command}")).into())
}

pub fn ask(
    py: Python<'_>,
    input: &Input,
    command: &str,
    given: Value,
    others: &[Input],
) -> Fallible<String> {
    match command {
        "inspect" => {
            let (filter, options) = parse(given)?;
            json(&finish(py, || input.inspect_with(&filter, options))?)
        }
        "explain" => json(&finish(py, || input.explain(&parse(given)?))?),
        "count" => {
            let (filter, options) = parse(given)?;
            json(&finish(py, || input.count(&filter, options))?)
        }
        "audit" => {
            let (filter, options) = parse(given)?;
            json(&finish(py, || input.audit(&filter, options))?)
        }
        "diff_content" => {
            let (place, options) = parse(given)?;
            json(&finish(py, || input.diff_content(&others[0], place, options))?)
        }
        "compat" => json(&finish(py, || input.compat(parse(given)?))?),
        "shape" => Ok(to_json(&finish(py, || input.shape(&parse(given)?))?)?),
        "transactions" => each(finish(py, || input.transactions(parse(given)?))?),
        "diff" => each(finish(py, || input.diff(&others[0], parse(given)?))?),
        "offsets" => {
            let (place, options) = parse(given)?;
            each(finish(py, || input.offsets(place, options))?)
        }
        "epochs" => {
            let (place, options) = parse(given)?;
            each(finish(py, || input.epochs(place, options))?)
        }
        "verify" => {
            let (run, mut findings) =
                (py.detach(|| input.verify(others, parse(given)?))?, Vec::new());
            let mut report = drive(py, run, |step| {
                findings.extend(step.output);
                Ok(())
            })?;
            report.findings = findings;
            json(&report)
        }
        "groups" => {
            let options = GroupsOptions { streams_history: true, ..parse(given)? };
            let (run, mut history) = (py.detach(|| input.groups(others, options))?, Vec::new());
            let mut report = drive(py, run, |step| {
                history.extend(step.output);
                Ok(())
            })?;
            report.history = history;
            json(&report)
        }
        _ => unknown(command),
    }
}

pub fn lines(py: Python<'_>, input: &Input, command: &str, given: Value) -> Fallible<Scan> {
    let listing = match command {
        "bytes" => py.detach(|| input.field_lines(&Filter::default(), parse(given)?))?,
        "requests" => {
            let (filter, options) = parse(given)?;
            let calls = py.detach(|| input.requests(&filter, options))?;
            calls.map(|calls, _| String::from_iter(calls.iter().map(json_line)).into())
        }
        _ => return unknown(command),
    };
    Ok(Scan::new(listing, Lines::default()))
}

pub fn write(
    py: Python<'_>,
    input: &Input,
    command: &str,
    given: Value,
    output: Option<Output>,
) -> Fallible<(Option<Vec<u8>>, String)> {
    let run = match (command, &output) {
        ("convert", _) => {
            let (view, options) = parse(given)?;
            py.detach(|| input.convert(view, options))?
        }
        ("cut", _) => {
            let (filter, options) = parse(given)?;
            py.detach(|| input.cut(&filter, options))?
        }
        ("reframe", _) => {
            let (filter, options) = parse(given)?;
            if let Some(output) = &output {
                let name = output.path.to_string_lossy();
                if names_folder(&output.path)
                    || py.detach(|| input.reframes_to_folder(&filter, &name))?
                {
                    let files = py.detach(|| output.create_files(true))?;
                    let run = py.detach(|| input.reframe_partitions(&filter, options))?;
                    return Ok((None, json(&keep(py, run, files)?)?));
                }
            }
            let (bytes, report) =
                collect(py, py.detach(|| input.reframe(&filter, options))?, output)?;
            return Ok((Some(bytes).filter(|_| !report.is_null), json(&report)?));
        }
        ("salvage", Some(output)) => return Ok((None, salvage(py, input, parse(given)?, output)?)),
        _ => return unknown(command),
    };
    let (bytes, report) = collect(py, run, output)?;
    Ok((Some(bytes), json(&report)?))
}

fn salvage(
    py: Python<'_>,
    input: &Input,
    options: SalvageOptions,
    output: &Output,
) -> Fallible<String> {
    let files = py.detach(|| output.create_files(input.log().is_folder()))?;
    let options = SalvageOptions { segment_name: files.segment_name().map(Into::into), ..options };
    json(&keep(py, py.detach(|| input.salvage(options))?, files)?)
}

/// Yields lines of JSON, each with some of the tool's standard output and standard error.
#[pyfunction]
pub fn dump_log(files: &str, #[pyo3(from_py_with = given)] flags: Value) -> Fallible<Scan> {
    let open = |path: &str| Opener::default().open_seekable(Path::new(path));
    let printed = api::dump_log(files, parse(flags)?, open)?;
    Ok(Scan::new(printed, Dumped::default()))
}

/// Gathers the tool's standard output and standard error.
#[derive(Default)]
struct Dumped(String, String);

impl Gather for Dumped {
    type Output = Printed;
    type Gathered = (String, String);

    fn add(&mut self, Step { output: printed, .. }: Step<Printed>) -> bool {
        self.0 += &printed.output;
        self.1 += &printed.errors;
        !self.0.is_empty()
    }

    fn take(&mut self) -> (String, String) {
        (take(&mut self.0), take(&mut self.1))
    }
}
