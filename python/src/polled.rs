//! A client's messages, or a column of payloads, as a log.

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayRef, BinaryArray, BinaryViewArray, FixedSizeBinaryArray, LargeBinaryArray,
};
use arrow_schema::DataType;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyList;
use recordscope_core::log::{self, PayloadChunk};
use recordscope_core::payload::Part;
use recordscope_core::text::Count;

use crate::arrow::import_stream;
use crate::errors::value_error;
use crate::messages::{self, Message};
use crate::payloads;

/// The records that are packed at once. A topic's first ones tell what its payloads should be.
const AT_ONCE: usize = 2048;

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
        Self::pack(messages.py(), read, usual_topics)
    }

    /// Python's values as the keys or values of records numbered from 0.
    #[staticmethod]
    fn of_payloads(items: &Bound<'_, PyList>, part: &str) -> PyResult<Self> {
        let mut held = Vec::with_capacity(items.len());
        items.iter().try_for_each(|it| messages::payload(it).map(|it| held.push(it)))?;
        let count = held.len() as u64;
        Ok(Self { log: log::Log::of_column(payloads::part(part)?, vec![Listed(held)]), count })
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
        Self::pack(pairs.py(), read, Vec::new())
    }

    /// Those of its messages, or else the usual ones.
    #[getter]
    fn topics(&self) -> &[String] {
        self.log.polled_topics().unwrap_or_default()
    }

    /// The first column of an Arrow table, as the keys or values of records numbered from 0.
    #[staticmethod]
    fn of_column(table: &Bound<'_, PyAny>, part: &str) -> PyResult<Self> {
        let mut chunks = Vec::new();
        for rows in import_stream(table)? {
            chunks.extend(
                rows.map_err(value_error)?.columns().first().map(Binaries::of).transpose()?,
            );
        }
        let count = chunks.iter().map(|it| it.count() as u64).sum();
        Ok(Self { log: log::Log::of_column(payloads::part(part)?, chunks), count })
    }

    fn __repr__(&self) -> String {
        Count(self.count, "message").to_string()
    }
}

impl Polled {
    fn pack(
        py: Python<'_>,
        mut messages: impl Iterator<Item = PyResult<Message>>,
        usual_topics: Vec<String>,
    ) -> PyResult<Self> {
        let (mut polled, mut count, mut taken) = (log::Polled::default(), 0, Vec::new());
        loop {
            taken.clear();
            messages.by_ref().take(AT_ONCE).try_for_each(|it| it.map(|it| taken.push(it)))?;
            if taken.is_empty() {
                return Ok(Self { log: polled.into_log(usual_topics), count });
            }
            count += taken.len() as u64;
            polled
                .extend(&Vec::from_iter(taken.iter().map(Message::borrow)))
                .map_err(value_error)?;
            py.check_signals()?;
        }
    }
}

struct Listed(Vec<Option<PyBackedBytes>>);

impl PayloadChunk for Listed {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn payload(&self, row: usize) -> Option<&[u8]> {
        self.0[row].as_deref()
    }
}

enum Binaries {
    Nulls(usize),
    Small(BinaryArray),
    Large(LargeBinaryArray),
    Views(BinaryViewArray),
    Fixed(FixedSizeBinaryArray),
}

impl Binaries {
    fn of(column: &ArrayRef) -> PyResult<Self> {
        Ok(match column.data_type() {
            DataType::Null => Self::Nulls(column.len()),
            DataType::Binary => Self::Small(column.as_binary().clone()),
            DataType::LargeBinary => Self::Large(column.as_binary().clone()),
            DataType::BinaryView => Self::Views(column.as_binary_view().clone()),
            DataType::FixedSizeBinary(_) => Self::Fixed(column.as_fixed_size_binary().clone()),
            DataType::Utf8 => Self::Small(column.as_string().clone().into()),
            DataType::LargeUtf8 => Self::Large(column.as_string().clone().into()),
            DataType::Utf8View => Self::Views(column.as_string_view().clone().to_binary_view()),
            other => return Err(PyTypeError::new_err(format!("payloads are binary, not {other}"))),
        })
    }
}

impl PayloadChunk for Binaries {
    fn count(&self) -> usize {
        match self {
            Self::Nulls(count) => *count,
            Self::Small(array) => array.len(),
            Self::Large(array) => array.len(),
            Self::Views(array) => array.len(),
            Self::Fixed(array) => array.len(),
        }
    }

    #[inline]
    fn payload(&self, row: usize) -> Option<&[u8]> {
        match self {
            Self::Nulls(_) => None,
            Self::Small(array) => array.is_valid(row).then(|| array.value(row)),
            Self::Large(array) => array.is_valid(row).then(|| array.value(row)),
            Self::Views(array) => array.is_valid(row).then(|| array.value(row)),
            Self::Fixed(array) => array.is_valid(row).then(|| array.value(row)),
        }
    }
}
