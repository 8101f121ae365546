//! Reads the messages of confluent-kafka, kafka-python and aiokafka. Only a payload or a header of an
//! unusual type goes to Python.

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyBytes, PyList, PyTuple};
use recordscope_core::log::PolledRecord;
use recordscope_core::record::Header;

/// What librdkafka's event for the end of a partition has as its error code.
const PARTITION_EOF: i32 = -191;

type Bytes<'py> = Option<Bound<'py, PyBytes>>;

/// A record whose bytes are still Python's.
#[derive(Default)]
pub struct Message<'py> {
    pub topic: Option<PyBackedStr>,
    pub partition: Option<i32>,
    pub offset: Option<i64>,
    pub timestamp: Option<i64>,
    pub is_log_append: bool,
    pub key: Bytes<'py>,
    pub value: Bytes<'py>,
    pub headers: Vec<(PyBackedStr, Bytes<'py>)>,
}

impl<'py> Message<'py> {
    /// `None` for what a poll gives in place of a message.
    #[inline(always)]
    pub fn read(message: &Bound<'py, PyAny>) -> PyResult<Option<Self>> {
        let py = message.py();
        if message.is_none() {
            return Ok(None);
        }
        let Some(offset) = message.getattr_opt(intern!(py, "offset"))? else {
            let name = message.get_type().name()?;
            return Err(PyTypeError::new_err(format!(
                "{name} is no message; decode_column takes bytes"
            )));
        };
        // Only confluent-kafka's have methods.
        let has_methods = offset.is_callable();
        // A closure would stay a call.
        macro_rules! field {
            ($name:literal) => {
                match has_methods {
                    true => message.call_method0(intern!(py, $name))?,
                    false => message.getattr(intern!(py, $name))?,
                }
            };
        }
        let (offset, timestamp, is_log_append) = if has_methods {
            let error = field!("error");
            if !error.is_none() {
                return skip_if_end(&error).map(|()| None);
            }
            let (kind, time): (i32, Option<i64>) = field!("timestamp").extract()?;
            (offset.call0()?, time.filter(|_| kind != 0), kind == 2)
        } else {
            let kind = message.getattr_opt(intern!(py, "timestamp_type"))?;
            (
                offset,
                field!("timestamp").extract()?,
                kind.is_some_and(|it| matches!(it.extract(), Ok(Some(1)))),
            )
        };
        Ok(Some(Self {
            topic: field!("topic").extract()?,
            partition: field!("partition").extract()?,
            offset: offset.extract()?,
            timestamp,
            is_log_append,
            key: payload(field!("key"))?,
            value: payload(field!("value"))?,
            headers: headers(&field!("headers"))?,
        }))
    }

    #[inline(always)]
    pub fn record(&self) -> PolledRecord<'_> {
        let mut record = PolledRecord::default();
        (record.topic, record.partition) = (self.topic.as_deref(), self.partition);
        (record.offset, record.timestamp) = (self.offset, self.timestamp);
        record.is_log_append = self.is_log_append;
        (record.key, record.value) = (bytes_of(&self.key), bytes_of(&self.value));
        for (name, value) in &self.headers {
            record.headers.push(Header { name: name.as_bytes(), value: bytes_of(value) });
        }
        record
    }
}

#[inline]
fn bytes_of<'a>(bytes: &'a Bytes<'_>) -> Option<&'a [u8]> {
    bytes.as_ref().map(|it| it.as_bytes())
}

fn skip_if_end(error: &Bound<'_, PyAny>) -> PyResult<()> {
    if error.call_method0("code")?.eq(PARTITION_EOF)? {
        return Ok(());
    }
    let words = error.call_method0("str")?;
    Err(PyValueError::new_err(format!("the consumer gave an error instead of a message: {words}")))
}

#[inline(always)]
pub fn payload(given: Bound<'_, PyAny>) -> PyResult<Bytes<'_>> {
    match given.cast_into::<PyBytes>().map_err(|it| it.into_inner()) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(other) if other.is_none() => Ok(None),
        Err(other) => in_python("as_bytes", &other)?.extract().map_err(PyErr::from),
    }
}

#[inline]
pub fn headers<'py>(given: &Bound<'py, PyAny>) -> PyResult<Vec<(PyBackedStr, Bytes<'py>)>> {
    let pair = |pair: Bound<'py, PyAny>| {
        let (name, value): (PyBackedStr, Bound<'py, PyAny>) = pair.extract().ok()?;
        Some((name, payload(value).ok()?))
    };
    let plain = match (given.cast_exact::<PyTuple>(), given.cast_exact::<PyList>()) {
        (Ok(pairs), _) if pairs.is_empty() => return Ok(Vec::new()),
        (Ok(pairs), _) => pairs.iter().map(pair).collect(),
        (_, Ok(pairs)) => pairs.iter().map(pair).collect(),
        _ => given.is_none().then(Vec::new),
    };
    plain.map_or_else(|| in_python("header_list", given)?.extract(), Ok)
}

#[cold]
fn in_python<'py>(function: &str, given: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    given.py().import("recordscope._schemas")?.call_method1(function, (given,))
}
