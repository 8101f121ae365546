//! `recordscope.encode`. Like `decode`, it leaves only its unusual arguments to Python.

use std::cell::Cell;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use recordscope_core::api::EncodeOptions;
use recordscope_core::payload::SchemaId;

use crate::datum::Object;
use crate::errors::{Fallible, value_error};
use crate::payloads::{self, Payloads};

/// A larger buffer is not kept for the next call.
const KEPT_SIZE: usize = 1 << 20;

thread_local! {
    static SPARE: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// One key or value as framed Avro, Protobuf or JSON, or raises `RefusalError`. `None` stays `None`.
///
/// value: what `decode` gives, with or without `native=True`; NumPy's and pandas' scalars too.
/// schemas: a `Schemas`, or its places. Places are loaded again in every call.
/// topic, part: the latest version of their subject is the schema, unless `schema_id` names one.
/// to, long_ids, zlib: the framing, as in `reframe`; by default "confluent".
/// headers: a list or a dict, which gets the id if the framing has it in a header.
///
/// The other keywords are those of `Schemas`, such as `message_type` and `value_schema`.
#[pyfunction]
#[pyo3(signature = (value, *, schemas = None, topic = None, part = None, schema_id = None, to = None, headers = None, long_ids = false, zlib = false, **choices))]
#[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
pub fn encode<'py>(
    value: Bound<'py, PyAny>,
    schemas: Option<&Bound<'py, PyAny>>,
    topic: Option<&str>,
    part: Option<&str>,
    schema_id: Option<&Bound<'py, PyAny>>,
    to: Option<&str>,
    headers: Option<&Bound<'py, PyAny>>,
    long_ids: bool,
    zlib: bool,
    choices: Option<&Bound<'py, PyDict>>,
) -> Fallible<Option<Bound<'py, PyBytes>>> {
    let py = value.py();
    let engine = schemas.and_then(|schemas| schemas.getattr(intern!(py, "_engine")).ok());
    let engine = match (engine, choices) {
        (Some(engine), None) => engine,
        _ => py
            .import("recordscope._values")?
            .call_method1("engine_for", (schemas, part, choices))?,
    };
    if value.is_none() {
        return Ok(None);
    }
    let id_of = |id: &Bound<'_, PyAny>| {
        id.extract()
            .map(SchemaId::Number)
            .or_else(|_| id.str()?.to_str()?.parse().map_err(value_error))
    };
    let (schema_id, to) = (schema_id.map(id_of), to.map(|it| it.parse().map_err(value_error)));
    let options =
        EncodeOptions { to: to.transpose()?, schema_id: schema_id.transpose()?, long_ids, zlib };
    let (engine, part) =
        (engine.cast::<Payloads>().map_err(PyErr::from)?, payloads::part(part.unwrap_or("value"))?);
    let encoder = engine.get().encoder(py, topic.unwrap_or_default(), part, options)?;
    let mut bytes = SPARE.take();
    bytes.clear();
    let own = encoder.encode(&Object::new(value), &mut bytes)?;
    if !own.is_empty() {
        py.import("recordscope._values")?.call_method1("put_headers", (headers, own))?;
    }
    let payload = PyBytes::new(py, &bytes);
    bytes.shrink_to(KEPT_SIZE);
    SPARE.set(bytes);
    Ok(Some(payload))
}
