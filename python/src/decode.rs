//! `recordscope.decode`. It is called once for each payload, and a wrapper in Python would add a
//! quarter to its time; so only its unusual arguments go to Python.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::IntoPyDict;
use recordscope_core::source::Origin;

use crate::payloads::{Headers, Payloads, Place, lone};

type Object<'py> = Bound<'py, PyAny>;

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
#[pyo3(signature = (
    payload, *, schemas = None, topic = None, part = "value", headers = None, native = false,
    key_schema = None, value_schema = None, message_type = None, reader_schema_id = None,
    expect = None, validate = None, debezium_times = None, show_secrets = None, as_ = None,
    key_format = None, value_format = None, reader_schema = None
))]
#[expect(clippy::too_many_arguments, reason = "with `**choices`, every call would build a dict")]
pub fn decode<'py>(
    payload: &Object<'py>,
    schemas: Option<&Object<'py>>,
    topic: Option<String>,
    part: &str,
    headers: Option<&Object<'py>>,
    native: bool,
    key_schema: Option<&Object<'py>>,
    value_schema: Option<&Object<'py>>,
    message_type: Option<&Object<'py>>,
    reader_schema_id: Option<&Object<'py>>,
    expect: Option<&Object<'py>>,
    validate: Option<&Object<'py>>,
    debezium_times: Option<&Object<'py>>,
    show_secrets: Option<&Object<'py>>,
    as_: Option<&str>,
    key_format: Option<&Object<'py>>,
    value_format: Option<&Object<'py>>,
    reader_schema: Option<&Object<'py>>,
) -> PyResult<Object<'py>> {
    static HELPERS: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    let py = payload.py();
    let helpers = HELPERS
        .get_or_try_init(py, || py.import("recordscope._schemas").map(Bound::unbind))?
        .bind(py);
    let choices = [
        ("key_schema", key_schema),
        ("value_schema", value_schema),
        ("key_format", key_format),
        ("value_format", value_format),
        ("message_type", message_type),
        ("reader_schema_id", reader_schema_id),
        ("reader_schema", reader_schema),
        ("expect", expect),
        ("validate", validate),
        ("debezium_times", debezium_times),
        ("show_secrets", show_secrets),
    ];
    let mut choices = choices.into_iter().filter(|(_, value)| value.is_some()).peekable();
    let copy;
    let bytes = match payload.extract() {
        Ok(bytes) if as_.is_none() => bytes,
        _ if as_.is_some() || helpers.call_method1("is_text", (payload,))?.is_truthy()? => {
            let context = (schemas, topic, part, headers);
            let arguments = (payload, as_, context, choices.into_py_dict(py)?, native);
            return py.import("recordscope._repair")?.call_method1("decode_text", arguments);
        }
        _ => {
            copy = helpers.call_method1("plain_bytes", (payload,))?;
            copy.extract()?
        }
    };
    let ready = schemas.filter(|_| choices.peek().is_none());
    let engine = match ready.and_then(|schemas| schemas.getattr(intern!(py, "_engine")).ok()) {
        Some(engine) => engine,
        None => helpers.call_method1("engine_for", (schemas, choices.into_py_dict(py)?, part))?,
    };
    let plain_headers = |headers: &Object<'py>| {
        headers
            .extract::<Headers>()
            .or_else(|_| helpers.call_method1("header_list", (headers,))?.extract())
    };
    let headers = headers.map(plain_headers).transpose()?;
    let mut origin = Origin::default();
    origin.topic = topic;
    let place = Place { origin: &origin, offset: None };
    engine.cast::<Payloads>()?.get().to_object(py, lone(bytes, part, &headers)?, place, native)
}
