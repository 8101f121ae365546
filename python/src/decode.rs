//! `recordscope.decode`. It is called once for each payload, and a wrapper in Python would add a
//! quarter to its time; so only its unusual arguments go to Python.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyDict;
use recordscope_core::api::PayloadOptions;
use recordscope_core::options::{Value, parse};
use recordscope_core::payload::{Part, Payload};
use recordscope_core::source::Origin;

use crate::errors::Fallible;
use crate::keywords::given;
use crate::payloads::{self, Payloads, Place};

/// The value in one key or value, as `records --json` shows it, or raises `DataError`.
///
/// payload: bytes or `None`; or text, such as hex, base64 or a line of `kcat -J`.
/// as_: what that text is, as in `open`.
/// schemas: a `Schemas`, or its places. Places are loaded again in every call.
/// topic, part, headers: those of the payload's record; an id may be in a header.
/// native: give `datetime`, `Decimal`, `UUID`, `bytes` and `int` where JSON has strings.
///
/// The other keywords are those of `Schemas`.
#[pyfunction]
#[pyo3(signature = (payload, *, schemas = None, topic = None, part = None, headers = None, native = false, **choices))]
pub fn decode<'py>(
    payload: &Bound<'py, PyAny>,
    schemas: Option<&Bound<'py, PyAny>>,
    topic: Option<String>,
    part: Option<&str>,
    headers: Option<&Bound<'py, PyAny>>,
    native: bool,
    choices: Option<&Bound<'py, PyDict>>,
) -> Fallible<Bound<'py, PyAny>> {
    let py = payload.py();
    static NO_SCHEMAS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let owner =
        schemas.map_or_else(|| NO_SCHEMAS.import(py, "recordscope._schemas", "_NO_SCHEMAS"), Ok)?;
    let engine = owner.getattr(intern!(py, "_engine")).ok();
    let (Ok(bytes), Some(engine), None) = (payload.extract(), engine, choices) else {
        let arguments = (payload, (schemas, topic, part, headers), choices, native);
        return Ok(py.import("recordscope._repair")?.call_method1("decode_unusual", arguments)?);
    };
    let (part, record) =
        (part.map_or(Ok(Part::Value), payloads::part)?, headers.map(record_with).transpose()?);
    let mut origin = Origin::default();
    origin.topic = topic;
    let payload = match &record {
        Some(record) => record.payload(part, bytes),
        None => Payload::new(part, bytes, []),
    };
    let engine = engine.cast::<Payloads>().map_err(PyErr::from)?;
    engine.get().to_object(py, payload, Place { origin: &origin, offset: None }, native)
}

#[cold]
fn record_with(headers: &Bound<'_, PyAny>) -> Fallible<PayloadOptions> {
    Ok(parse(Value::Map(vec![(Value::Text("headers".into()), given(headers)?)]))?)
}
