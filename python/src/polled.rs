//! A client's messages, or a column of payloads, copied into a log.

use std::iter::Take;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_schema::DataType;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyList;
use recordscope_core::log;
use recordscope_core::payload::Part;
use recordscope_core::record::BuildError;
use recordscope_core::text::Count;

use crate::arrow::import_stream;
use crate::errors::value_error;
use crate::messages::{self, Message};
use crate::payloads;

const ROWS_BETWEEN_SIGNALS: usize = 1 << 13;

/// A source for `Input`.
#[pyclass(frozen, module = "recordscope._native")]
pub struct Polled {
    pub log: log::Log,
    count: u64,
}

#[pymethods]
impl Polled {
    /// Without messages, it is taken to be of `usual_topics`.
    #[new]
    fn new(messages: &Bound<'_, PyAny>, usual_topics: Vec<String>) -> PyResult<Self> {
        let read =
            messages.try_iter()?.filter_map(|it| it.and_then(|it| Message::read(&it)).transpose());
        Ok(Self::of(pack_messages(messages.py(), read)?, usual_topics))
    }

    /// Python's values as the keys or values of records numbered from 0.
    #[staticmethod]
    fn of_payloads(items: &Bound<'_, PyList>, part: &str) -> PyResult<Self> {
        let is_key = payloads::part(part)? == Part::Key;
        let polled = pack(items.py(), items.iter().map(messages::payload), |polled, some| {
            polled.extend_with_payloads(is_key, some)
        });
        Ok(Self::of(polled?, Vec::new()))
    }

    /// The same for pairs of a payload and its record's headers.
    #[staticmethod]
    fn of_pairs(pairs: &Bound<'_, PyAny>, part: &str) -> PyResult<Self> {
        let part = payloads::part(part)?;
        let read = (0..).zip(pairs.try_iter()?).map(|(offset, pair)| {
            let (payload, headers) = pair?.extract()?;
            let (offset, headers) = (Some(offset), messages::headers(&headers)?);
            let mut message = Message { offset, headers, ..Message::default() };
            *(if part == Part::Key { &mut message.key } else { &mut message.value }) =
                messages::payload(payload)?;
            Ok(message)
        });
        Ok(Self::of(pack_messages(pairs.py(), read)?, Vec::new()))
    }

    /// Those of its messages, or else the usual ones.
    #[getter]
    fn topics(&self) -> &[String] {
        self.log.polled_topics().unwrap_or_default()
    }

    /// The first column of an Arrow table, as the keys or values of records numbered from 0.
    #[staticmethod]
    fn of_column(table: &Bound<'_, PyAny>, part: &str) -> PyResult<Self> {
        let (mut polled, part) = (log::Polled::default(), payloads::part(part)?);
        for rows in import_stream(table)? {
            let rows = rows.map_err(value_error)?;
            let Some(array) = rows.columns().first() else { continue };
            for start in (0..array.len()).step_by(ROWS_BETWEEN_SIGNALS) {
                let some = array.slice(start, ROWS_BETWEEN_SIGNALS.min(array.len() - start));
                let payloads = payloads_of(&some)?.into_iter();
                polled.extend_with_payloads(part == Part::Key, payloads).map_err(value_error)?;
                table.py().check_signals()?;
            }
        }
        Ok(Self::of(polled, Vec::new()))
    }

    fn __repr__(&self) -> String {
        Count(self.count, "message").to_string()
    }
}

impl Polled {
    fn of(polled: log::Polled, usual_topics: Vec<String>) -> Self {
        Self { count: polled.count(), log: polled.into_log(usual_topics) }
    }
}

/// Some of the items, up to the first failure.
struct Sound<'a, I> {
    items: Take<&'a mut I>,
    failure: &'a mut PyResult<()>,
}

impl<M, I: Iterator<Item = PyResult<M>>> Iterator for Sound<'_, I> {
    type Item = M;

    #[inline(always)]
    fn next(&mut self) -> Option<M> {
        self.failure.as_ref().ok()?;
        self.items.next()?.map_err(|error| *self.failure = Err(error)).ok()
    }
}

#[inline]
fn pack<M, I: Iterator<Item = PyResult<M>>>(
    py: Python<'_>,
    mut items: I,
    add: impl Fn(&mut log::Polled, Sound<'_, I>) -> Result<(), BuildError>,
) -> PyResult<log::Polled> {
    let (mut polled, mut failure) = (log::Polled::default(), Ok(()));
    loop {
        let (before, items) = (polled.count(), items.by_ref().take(ROWS_BETWEEN_SIGNALS));
        add(&mut polled, Sound { items, failure: &mut failure }).map_err(value_error)?;
        if failure.is_err() || polled.count() - before < ROWS_BETWEEN_SIGNALS as u64 {
            return failure.map(|()| polled);
        }
        py.check_signals()?;
    }
}

fn pack_messages<'py>(
    py: Python<'py>,
    messages: impl Iterator<Item = PyResult<Message<'py>>>,
) -> PyResult<log::Polled> {
    pack(py, messages, |polled, some| polled.extend(some, Message::record))
}

fn payloads_of(array: &dyn Array) -> PyResult<Vec<Option<&[u8]>>> {
    fn all<'a, T: AsRef<[u8]> + ?Sized + 'a>(
        cells: impl IntoIterator<Item = Option<&'a T>>,
    ) -> Vec<Option<&'a [u8]>> {
        cells.into_iter().map(|cell| cell.map(T::as_ref)).collect()
    }
    Ok(match array.data_type() {
        DataType::Null => vec![None; array.len()],
        DataType::Binary => all(array.as_binary::<i32>()),
        DataType::LargeBinary => all(array.as_binary::<i64>()),
        DataType::BinaryView => all(array.as_binary_view()),
        DataType::FixedSizeBinary(_) => all(array.as_fixed_size_binary()),
        DataType::Utf8 => all(array.as_string::<i32>()),
        DataType::LargeUtf8 => all(array.as_string::<i64>()),
        DataType::Utf8View => all(array.as_string_view()),
        other => return Err(PyTypeError::new_err(format!("payloads are binary, not {other}"))),
    })
}
