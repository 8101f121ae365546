//! The core's errors as Python's.

use std::io::{self, ErrorKind};

use pyo3::exceptions::{PyConnectionError, PyOSError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use recordscope_core::api::Error;
use recordscope_core::finding::{Code, Finding};
use recordscope_core::source::ReadError;
use recordscope_core::text::escape;
use recordscope_native::OutputError;
use serde::Serialize;

/// An exception, which `?` makes of any of our errors.
pub struct Raised(PyErr);

pub type Fallible<T> = Result<T, Raised>;

impl From<Raised> for PyErr {
    fn from(raised: Raised) -> Self {
        raised.0
    }
}

impl From<PyErr> for Raised {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Error> for Raised {
    fn from(error: Error) -> Self {
        Self(match error {
            Error::Read(error) => return error.into(),
            Error::Registry(why) => PyConnectionError::new_err(why),
            Error::Misuse(problem) => PyTypeError::new_err(problem),
            Error::Invalid(problem) => value_error(problem),
            Error::Damage(finding) => with_finding("DataError", &finding),
            Error::Refused(finding) => with_finding("RefusalError", &finding),
        })
    }
}

/// What a file object raised comes out as it went in. Bytes that make no sense are a `ValueError`.
impl From<ReadError> for Raised {
    fn from(ReadError { file, cause }: ReadError) -> Self {
        let is_about_bytes =
            matches!(cause.kind(), ErrorKind::InvalidData | ErrorKind::InvalidInput);
        Self(match (cause.downcast::<PyErr>(), file) {
            (Ok(raised), _) => raised,
            (Err(cause), file) if is_about_bytes && cause.raw_os_error().is_none() => {
                value_error(ReadError { file, cause })
            }
            (Err(cause), Some(file)) => os_error(file, cause),
            (Err(cause), None) => cause.into(),
        })
    }
}

impl From<OutputError> for Raised {
    fn from(error: OutputError) -> Self {
        Self(match error {
            OutputError::Io(path, cause) => os_error(path.display().to_string(), cause),
            OutputError::Exists(_) => {
                io::Error::new(ErrorKind::AlreadyExists, error.to_string()).into()
            }
            _ => value_error(error),
        })
    }
}

pub fn value_error(error: impl ToString) -> PyErr {
    PyValueError::new_err(escape(&error.to_string()).into_owned())
}

/// The `OSError` subclass that Python's own `open` would raise, with `errno` and `filename`.
fn os_error(path: String, cause: io::Error) -> PyErr {
    let Some(errno) = cause.raw_os_error().filter(|_| cfg!(unix)) else {
        return io::Error::new(cause.kind(), format!("{path}: {cause}")).into();
    };
    let reason =
        Python::attach(|py| py.import("os")?.call_method1("strerror", (errno,)).map(Bound::unbind));
    reason.map_or_else(|error| error, |reason| PyOSError::new_err((errno, reason, path)))
}

fn with_finding(class: &str, finding: &Finding) -> PyErr {
    let make = |py: Python<'_>| {
        let class = py.import("recordscope._errors")?.getattr(class)?;
        class.call_method1("_from_json", (to_json(finding)?,)).map(PyErr::from_value)
    };
    Python::attach(make).unwrap_or_else(|error| error)
}

/// Whether a warning with this code must reach a program that only gets records.
#[pyfunction]
pub fn casts_doubt(code: &str) -> bool {
    Code::ALL.iter().any(|known| known.name() == code && known.casts_doubt())
}

pub fn to_json(report: &impl Serialize) -> PyResult<String> {
    serde_json::to_string(report).map_err(value_error)
}
