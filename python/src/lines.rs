//! Answers that come as lines, a part at a time: fields, requests and `dump-log`'s output.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use recordscope_core::ops::bytes::{
    Annotation, annotate_decoded, annotate_frame, annotate_payload,
};
use recordscope_core::ops::dump_log::Dump;
use recordscope_core::ops::requests::{self, Request, RequestOptions};
use recordscope_core::payload::Part;
use recordscope_core::scan::{Filter, Step};
use recordscope_core::text::json_line;
use recordscope_native::Opener;

use crate::errors::{read_error, to_json};
use crate::keywords;
use crate::log::Log;
use crate::payloads::check_registries;
use crate::scan::{Gather, Scan};

/// Some output, and the JSON of what comes with it.
type Printed = (Vec<u8>, Option<String>);

/// Yields pairs as a `Scan` does, for work that is no scan of batches.
#[pyclass(module = "recordscope._native")]
pub struct Parts(Mutex<Box<dyn Iterator<Item = PyResult<Printed>> + Send>>);

impl Parts {
    fn new(parts: impl Iterator<Item = PyResult<Printed>> + Send + 'static) -> Self {
        Self(Mutex::new(Box::new(parts)))
    }

    fn of_annotations(annotations: impl Iterator<Item = Annotation> + Send + 'static) -> Self {
        Self::new(annotations.map(|annotation| {
            let mut lines = Vec::new();
            annotation.write_json_lines(None, &mut lines);
            Ok((lines, None))
        }))
    }
}

#[pymethods]
impl Parts {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__(&mut self, py: Python<'_>) -> PyResult<Option<Printed>> {
        let parts = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        py.detach(|| parts.next()).transpose()
    }
}

/// The lines of `bytes --json`.
#[pyfunction]
pub fn fields(
    py: Python<'_>,
    input: &Log,
    at: Option<u64>,
    frame: Option<u64>,
) -> PyResult<Py<PyAny>> {
    let (log, decoding, everything) = (&input.log, input.payloads.decoding(), Filter::default());
    if let Some(lone) = input.lone.as_ref().filter(|_| frame.is_none()) {
        let call = input.payloads.begin();
        let annotation = py.detach(|| annotate_payload(decoding, lone.payload(Part::Value, [])));
        check_registries(&call)?;
        return Parts::of_annotations(std::iter::once(annotation)).into_py_any(py);
    }
    if let Some(file) = input.broker_file().filter(|_| frame.is_none()) {
        let annotations = py.detach(|| file.annotate(at)).map_err(read_error)?;
        return Parts::of_annotations(annotations).into_py_any(py);
    }
    let steps = match (frame, at) {
        (Some(frame), _) => annotate_frame(log, frame, at, decoding),
        (None, Some(_)) if log.is_capture() => {
            let problem = "in a capture, at is a position in one message; give frame too";
            return Err(PyValueError::new_err(problem));
        }
        (None, Some(_)) if log.origins(&everything).count() > 1 => {
            let problem = "at is a position in one segment; open that file instead of its folder";
            return Err(PyValueError::new_err(problem));
        }
        (None, _) => annotate_decoded(log, &everything, at, decoding),
    };
    Scan::new(
        steps,
        FieldLines { lines: Vec::new(), with_file: log.is_folder() },
        log.size(&everything),
    )
    .into_py_any(py)
}

struct FieldLines {
    lines: Vec<u8>,
    with_file: bool,
}

impl Gather for FieldLines {
    type Output = Option<Annotation>;
    type Gathered = Vec<u8>;

    fn add(&mut self, step: Step<Self::Output>) -> bool {
        if let Some(annotation) = step.output {
            let file = step.origin.file.as_deref().filter(|_| self.with_file);
            annotation.write_json_lines(file, &mut self.lines);
        }
        !self.lines.is_empty()
    }

    fn take(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.lines)
    }
}

/// The lines of `requests --json`.
#[pyfunction]
pub fn calls(
    log: &Log,
    filters: &Bound<'_, PyDict>,
    errors: bool,
    slower_than: Option<f64>,
) -> PyResult<Scan> {
    let (filter, mut options) = (keywords::filter(filters)?, RequestOptions::default());
    (options.errors_only, options.min_latency_ms) = (errors, slower_than);
    let steps = filters.py().detach(|| requests::requests(&log.log, &filter, options));
    Ok(Scan::new(steps, RequestLines(Vec::new()), log.log.size(&filter)))
}

struct RequestLines(Vec<u8>);

impl Gather for RequestLines {
    type Output = Vec<Request>;
    type Gathered = Vec<u8>;

    fn add(&mut self, step: Step<Self::Output>) -> bool {
        const HANDED_OVER_AT: usize = 64 << 10;
        step.output.iter().for_each(|call| self.0.extend(json_line(call).bytes()));
        self.0.len() >= HANDED_OVER_AT
    }

    fn take(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.0)
    }
}

/// Yields standard output, and the JSON of standard error and a finding.
#[pyfunction]
pub fn dump_log(files: &str, flags: &Bound<'_, PyDict>) -> PyResult<Parts> {
    let open = |path: &str| Opener::default().open_seekable(Path::new(path));
    Ok(Parts::new(Dump::new(files, keywords::dump_options(flags)?, open).map(|printed| {
        let printed = printed.map_err(read_error)?;
        Ok((printed.output.into_bytes(), Some(to_json(&(printed.errors, printed.finding))?)))
    })))
}
