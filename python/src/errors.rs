//! The core's errors as Python's.

use std::io::{self, ErrorKind};
use std::path::PathBuf;

use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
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

/// What a file object raised comes out as it went in.
pub fn read_error(error: ReadError) -> PyErr {
    match (error.cause.downcast::<PyErr>(), error.file) {
        (Ok(raised), _) => raised,
        (Err(cause), Some(file)) => os_error(file.into(), cause),
        (Err(cause), None) if cause.kind() == ErrorKind::InvalidInput => {
            PyValueError::new_err(format!("cannot read the input: {cause}"))
        }
        (Err(cause), None) => cause.into(),
    }
}

pub fn to_json(report: &impl Serialize) -> PyResult<String> {
    serde_json::to_string(report).map_err(|error| PyValueError::new_err(error.to_string()))
}
