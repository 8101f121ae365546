//! Records and batches on their way to another process. A record goes as a batch of its own.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyTuple};
use recordscope_core::ops::parcel::Label;
use recordscope_core::payload::{Cache, Decoding, Format, Framing, Holds, Part, Payload};
use recordscope_core::record::Record;
use recordscope_core::scan::ReadOptions;
use recordscope_core::schema::NullSink;
use recordscope_core::source::Origin;

use crate::batch::Batch;
use crate::errors::{Fallible, to_json, value_error};
use crate::payloads::Payloads;

/// What `__reduce__` gives for the batch `bytes`, or with `is_record` for its only record.
pub fn reduce<'py, 'r>(
    py: Python<'py>,
    (payloads, origin): (&Payloads, &Origin),
    (bytes, label, is_record): (&[u8], Label, bool),
    records: impl Iterator<Item = Record<'r>> + Clone + Send,
) -> Fallible<Bound<'py, PyTuple>> {
    let secrecy = payloads.decoding().secrecy(Some(origin));
    if records.clone().any(|it| secrecy.hides(it.value)) {
        return Err(
            PyTypeError::new_err("it holds a secret; open the log with show_secrets=True").into()
        );
    }
    let formats = py.detach(move || plain_formats(payloads.decoding(), origin, records));
    let arguments =
        (PyBytes::new(py, bytes), to_json(&label)?, payloads.owner(), formats, is_record);
    Ok((py.import("recordscope._pickling")?.getattr("restored")?, arguments).into_pyobject(py)?)
}

/// The formats that the topic's sample gave the keys and the values. The other side has no sample.
fn plain_formats<'r>(
    decoding: &Decoding,
    origin: &Origin,
    records: impl Iterator<Item = Record<'r>> + Clone,
) -> [Option<&'static str>; 2] {
    let mut cache = Cache::default();
    let mut reader = decoding.reader(&mut cache, Some(origin));
    [Part::Key, Part::Value].map(|part| {
        let payloads =
            records.clone().map(|it| Payload::of(&it, part)).filter(|it| it.bytes.is_some());
        let mut formats = payloads.map(|payload| {
            let outcome = reader.decode(payload, &mut NullSink).ok()?;
            match outcome.format.filter(|_| outcome.framing == Framing::None)? {
                Format::Base64 => Some("bytes"),
                Format::Json => None,
                plain => plain.name().parse::<Holds>().ok().map(Holds::name),
            }
        });
        formats.next()?.filter(|&first| formats.all(|it| it == Some(first)))
    })
}

/// The batch that [`reduce`] has described. `schemas` has `payloads` as its engine.
#[pyfunction]
pub fn restore(
    bytes: PyBackedBytes,
    label: &str,
    payloads: &Payloads,
    schemas: Py<PyAny>,
    on_finding: Py<PyAny>,
) -> Fallible<Batch> {
    let label: Label = serde_json::from_str(label).map_err(value_error)?;
    let (batch, origin) = label.open(bytes::Bytes::from_owner(bytes), ReadOptions::default())?;
    Ok(Batch::alone(
        batch,
        origin,
        on_finding,
        payloads.owned_by(payloads.decoding().clone(), schemas),
    ))
}
