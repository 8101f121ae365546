//! A record: a place in a shared batch.
//!
//! Its offset, timestamp and key are made at once, since CPython reads such fields without a call.
//! The rest become objects when they are read: a value may be large, or be wanted only decoded.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyString, PyTuple};
use recordscope_core::codec::Compression;
use recordscope_core::ops::build::{NewControl, NewRecord};
use recordscope_core::ops::parcel::Label;
use recordscope_core::payload::{Payload, Secrecy};
use recordscope_core::record::{self as core, BatchSettings, Builder, Header, Transaction};
use recordscope_core::scan::ReadOptions;
use recordscope_core::source::{Call, Origin};

use crate::display::{self, Stored};
use crate::kept::Kept;
use crate::payloads::{self, Payloads, Place};

/// The bytes of a key or value that `repr` shows.
const SHOWN: usize = 60;

/// What the records of one batch share.
pub struct Shared {
    origin: Arc<Origin>,
    kept: Kept,
    options: ReadOptions,
    payloads: Payloads,
    secrecy: Secrecy,
    /// The header names of the first record. The others mostly have the same.
    names: OnceLock<Vec<Py<PyString>>>,
}

impl Shared {
    pub fn new(
        origin: Arc<Origin>,
        kept: Kept,
        options: ReadOptions,
        payloads: Payloads,
    ) -> Arc<Self> {
        let secrecy = payloads.decoding().secrecy(Some(&origin));
        Arc::new(Self { origin, kept, options, payloads, secrecy, names: OnceLock::new() })
    }

    pub fn len(&self) -> usize {
        self.kept.records.view().len()
    }

    #[inline]
    fn view(&self, index: usize) -> core::Record<'_> {
        self.kept.records.view().get(index).expect("the index is one of the batch's")
    }

    #[inline]
    fn offset_of(&self, record: &core::Record<'_>) -> Option<i64> {
        (!self.origin.lacks_offsets).then_some(record.offset)
    }

    /// The record at `index`, for building another segment.
    pub fn copy(&self, index: usize) -> NewRecord {
        let (batch, record, mut new) = (&self.kept.header, self.view(index), NewRecord::default());
        (new.offset, new.timestamp) = (self.offset_of(&record), Some(record.timestamp));
        new.key = record.key.map(Vec::from);
        new.value = self.secrecy.shown(record.value).map(Vec::from);
        new.headers = record.headers.map(|it| (it.name.into(), it.value.map(Vec::from))).collect();
        new.magic = Some(batch.magic);
        new.control =
            batch.control.then(|| NewControl::of_producer(batch.producer_id, batch.producer_epoch));
        new
    }

    fn usual_names(&self, py: Python<'_>) -> impl Iterator<Item = (&[u8], &Py<PyString>)> {
        let headers =
            || self.kept.records.view().get(0).into_iter().flat_map(|first| first.headers);
        let names =
            self.names.get_or_init(|| headers().map(|header| name(py, &header).unbind()).collect());
        headers().map(|header| header.name).zip(names)
    }
}

fn name<'py>(py: Python<'py>, header: &Header<'_>) -> Bound<'py, PyString> {
    PyString::new(py, &String::from_utf8_lossy(header.name))
}

/// One record. It keeps its whole batch in memory.
#[pyclass(frozen, eq, hash, module = "recordscope")]
pub struct Record {
    batch: Arc<Shared>,
    index: usize,
    /// The absolute offset; `None` where the input does not tell it, as for a produce with acks=0.
    #[pyo3(get)]
    offset: Py<PyAny>,
    /// Milliseconds since 1970; -1 for none.
    #[pyo3(get)]
    timestamp: Py<PyAny>,
    /// The key. `None` is null, which differs from empty.
    #[pyo3(get)]
    key: Py<PyAny>,
}

impl Record {
    #[inline]
    pub fn new(py: Python<'_>, batch: &Arc<Shared>, index: usize) -> PyResult<Self> {
        let record = batch.view(index);
        Ok(Self {
            offset: batch.offset_of(&record).into_py_any(py)?,
            timestamp: record.timestamp.into_py_any(py)?,
            key: record.key.into_py_any(py)?,
            batch: batch.clone(),
            index,
        })
    }

    pub fn copy(&self) -> NewRecord {
        self.batch.copy(self.index)
    }

    fn view(&self) -> core::Record<'_> {
        self.batch.view(self.index)
    }

    fn offset(&self) -> Option<i64> {
        self.batch.offset_of(&self.view())
    }

    fn call(&self) -> Option<&Call> {
        self.batch.origin.call.as_deref()
    }

    fn identity(&self) -> impl Eq + Hash {
        let record = self.view();
        let headers: Vec<_> = record.headers.map(|header| (header.name, header.value)).collect();
        let place = (self.topic(), self.partition(), self.offset());
        (place, record.timestamp, record.key, record.value, headers)
    }
}

impl PartialEq for Record {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Hash for Record {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

#[pymethods]
impl Record {
    /// The topic, if the input or the name of its folder tells it.
    #[getter]
    fn topic(&self) -> Option<&str> {
        self.batch.origin.topic.as_deref()
    }

    /// The partition, if the input or the name of its folder tells it.
    #[getter]
    fn partition(&self) -> Option<i32> {
        self.batch.origin.partition
    }

    /// The format of its batch: 0, 1 or 2.
    #[getter]
    fn magic(&self) -> u8 {
        self.batch.kept.header.magic
    }

    /// Whether it is a control record, such as a transaction marker.
    #[getter]
    fn control(&self) -> bool {
        self.batch.kept.header.control
    }

    /// `committed`, `aborted` or `open`; `None` outside a transaction, and for a marker.
    #[getter]
    fn transaction(&self) -> Option<&'static str> {
        self.batch.kept.transaction.map(Transaction::name)
    }

    /// The value. `None` is a tombstone. One that holds a secret needs `show_secrets=True`.
    #[getter]
    fn value(&self) -> Option<&[u8]> {
        self.batch.secrecy.shown(self.view().value)
    }

    /// Pairs of name and value, in order. Names may repeat.
    #[getter]
    fn headers<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let headers = self.view().headers;
        if headers.len() == 0 {
            return Ok(PyList::empty(py));
        }
        let mut usual_names = self.batch.usual_names(py);
        let pairs = headers.map(|header| match usual_names.next() {
            Some((bytes, text)) if bytes == header.name => (text.bind(py).clone(), header.value),
            _ => (name(py, &header), header.value),
        });
        PyList::new(py, pairs)
    }

    /// In a capture or a lone message: `produce`, `fetch` or `share_fetch`.
    #[getter]
    fn api(&self) -> Option<&'static str> {
        Some(self.call()?.api)
    }

    /// The version of that API.
    #[getter]
    fn api_version(&self) -> Option<i16> {
        Some(self.call()?.api_version)
    }

    /// The name that the client of that call gave itself.
    #[getter]
    fn client_id(&self) -> Option<&str> {
        self.call()?.client_id.as_deref()
    }

    /// The error with which the broker refused that produce, such as `NOT_LEADER_OR_FOLLOWER`.
    #[getter]
    fn refused(&self) -> Option<&'static str> {
        self.batch.origin.refusal()
    }

    /// The number that pairs that call's request with its response.
    #[getter]
    fn correlation_id(&self) -> Option<i32> {
        self.call()?.correlation_id
    }

    /// The topic's id, where that call has one.
    #[getter]
    fn topic_id(&self) -> Option<&str> {
        self.call()?.topic_id.as_deref()
    }

    /// In a capture, the addresses of the client and the broker.
    #[getter]
    fn connection(&self) -> Option<&str> {
        self.call()?.connection.as_deref()
    }

    /// The packet that completed its message, numbered from 1 as in Wireshark.
    #[getter]
    fn frame(&self) -> Option<u64> {
        self.call()?.frame
    }

    /// When that packet was captured, in milliseconds since 1970.
    #[getter]
    fn time(&self) -> Option<i64> {
        self.call()?.time
    }

    /// The value or the key, decoded with the schemas given to `open`; see `recordscope.decode`.
    #[pyo3(signature = (part = "value", *, native = false))]
    fn decode<'py>(
        &self,
        py: Python<'py>,
        part: &str,
        native: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (record, part) = (self.view(), payloads::part(part)?);
        let payload = Payload::of(&record, part);
        if self.control() {
            return payload.bytes.into_bound_py_any(py);
        }
        let place = Place { origin: &self.batch.origin, offset: self.offset() };
        Ok(self.batch.payloads.to_object(py, payload, place, native)?)
    }

    fn _byte_map(&self, py: Python<'_>) -> crate::errors::Fallible<String> {
        let Shared { origin, kept, options, payloads, .. } = self.batch.as_ref();
        let (_, position) = kept.batch_with(self.view().offset);
        let stored =
            Stored { origin, position, bytes: kept.bytes_from(position), options: *options };
        py.detach(|| stored.byte_map(payloads.decoding(), Some(self.view().offset)))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> crate::errors::Fallible<Bound<'py, PyTuple>> {
        let (Shared { origin, kept, payloads, .. }, record) = (self.batch.as_ref(), self.view());
        let (header, position) = kept.batch_with(record.offset);
        let mut settings = BatchSettings::like(&header, header.magic);
        settings.compression = Compression::None;
        let (mut builder, mut bytes) = (Builder::default(), Vec::new());
        let written = builder.begin(settings, &mut bytes).and_then(|mut batch| {
            batch.append_record(record.clone())?;
            batch.finish()
        });
        written.map_err(crate::errors::value_error)?;
        let label = Label::new(origin, position, true, kept.transaction);
        crate::pickle::reduce(py, (payloads, origin), (&bytes, label, true), [record].into_iter())
    }

    fn _repr_html_(this: &Bound<'_, Self>) -> PyResult<String> {
        display::html(this.as_any(), "record")
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        let record = self.view();
        let place = match self.topic().zip(self.partition()) {
            Some((topic, partition)) => {
                format!("topic={}, partition={partition}, ", PyString::new(py, topic).repr()?)
            }
            None => String::new(),
        };
        let headers = record.headers.map(|header| {
            Ok(format!("({}, {})", name(py, &header).repr()?, shortened(py, header.value)?))
        });
        let mark = match (self.refused(), self.batch.kept.transaction) {
            (Some(error), _) => format!(", refused='{error}'"),
            (None, None | Some(Transaction::Committed)) => String::new(),
            (None, Some(outcome)) => format!(", transaction='{}'", outcome.name()),
        };
        Ok(format!(
            "Record({place}offset={}, timestamp={}, key={}, value={}, headers=[{}]{mark})",
            self.offset().map_or("None".into(), |offset| offset.to_string()),
            record.timestamp,
            shortened(py, record.key)?,
            shortened(py, self.value())?,
            headers.collect::<PyResult<Vec<_>>>()?.join(", "),
        ))
    }
}

fn shortened(py: Python<'_>, bytes: Option<&[u8]>) -> PyResult<String> {
    let Some(bytes) = bytes else { return Ok("None".into()) };
    let shown = PyBytes::new(py, &bytes[..bytes.len().min(SHOWN)]).repr()?;
    let rest = if bytes.len() > SHOWN { format!("... ({} bytes)", bytes.len()) } else { "".into() };
    Ok(format!("{shown}{rest}"))
}
