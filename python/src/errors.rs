//! The core's errors as Python's.

use std::io::{self, ErrorKind};
use std::path::PathBuf;

use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use recordscope_core::finding::{Code, Finding};
use recordscope_core::source::ReadError;
use serde::Serialize;

/// The `OSError` subclass that Python's own `open` would raise, with `errno` and `filename`.
pub fn os_error(path: PathBuf, cause: io::Error) -> PyErr {
    match cause.raw_os_error().filter(|_| cfg!(unix)) {
        Some(errno) => {
            let text = cause.to_string();
            let reason = text.split(" (os error").next().unwrap_or_default().to_owned();
            PyOSError::new_err((errno, reason, path.into_os_string()))
        }
        None => io::Error::new(cause.kind(), format!("{}: {cause}", path.display())).into(),
    }
}

/// Text that can be read in two ways, or is not what it is said to be, is a `ValueError`.
pub fn open_error(file: Option<PathBuf>, cause: io::Error) -> PyErr {
    if cause.kind() != ErrorKind::InvalidData {
        return host_error(file, cause);
    }
    let name = file.unwrap_or_else(|| "the input".into());
    PyValueError::new_err(format!("cannot read {}: {cause}", name.display()))
}

pub fn read_error(error: ReadError) -> PyErr {
    host_error(error.file.map(Into::into), error.cause)
}

/// What a file object raised comes out as it went in.
fn host_error(file: Option<PathBuf>, cause: io::Error) -> PyErr {
    match (cause.downcast::<PyErr>(), file) {
        (Ok(raised), _) => raised,
        (Err(cause), file)
            if cause.kind() == ErrorKind::InvalidInput && cause.raw_os_error().is_none() =>
        {
            let name = file.unwrap_or_else(|| "the input".into());
            PyValueError::new_err(format!("cannot read {}: {cause}", name.display()))
        }
        (Err(cause), Some(file)) => os_error(file, cause),
        (Err(cause), None) => cause.into(),
    }
}

pub fn refusal_error(finding: &Finding) -> PyErr {
    let make = |py: Python<'_>| {
        let error = py.import("recordscope._errors")?.call_method1("refusal", (to_json(finding)?,));
        error.map(PyErr::from_value)
    };
    Python::attach(make).unwrap_or_else(|error| error)
}

/// Whether a warning with this code must reach a program that only gets records.
#[pyfunction]
pub fn casts_doubt(code: &str) -> bool {
    Code::ALL.iter().any(|known| known.name() == code && known.casts_doubt())
}

pub fn to_json(report: &impl Serialize) -> PyResult<String> {
    serde_json::to_string(report).map_err(|error| PyValueError::new_err(error.to_string()))
}
