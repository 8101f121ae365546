//! A client's messages, or a column of payloads, copied into a log.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_schema::DataType;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyList;
use recordscope_core::log::{self, PayloadColumn};
use recordscope_core::payload::Part;
use recordscope_core::text::Count;

use crate::arrow::import_stream;
use crate::errors::value_error;
use crate::messages::{self, Message};
use crate::payloads;

/// The records that are packed at once. A topic's first ones tell what its payloads should be.
const AT_ONCE: usize = 2048;
const ROWS_BETWEEN_SIGNALS: usize = 1 << 16;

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
        let (mut column, mut taken) =
            (PayloadColumn::new(payloads::part(part)? == Part::Key), Vec::new());
        let mut rest = items.iter();
        loop {
            for item in rest.by_ref().take(AT_ONCE) {
                taken.push(messages::payload(item)?);
            }
            if taken.is_empty() {
                return Ok(column.into());
            }
            column.extend(taken.drain(..)).map_err(value_error)?;
            items.py().check_signals()?;
        }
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
        let mut column = PayloadColumn::new(payloads::part(part)? == Part::Key);
        for rows in import_stream(table)? {
            let rows = rows.map_err(value_error)?;
            let Some(array) = rows.columns().first() else { continue };
            for start in (0..array.len()).step_by(ROWS_BETWEEN_SIGNALS) {
                let length = ROWS_BETWEEN_SIGNALS.min(array.len() - start);
                add_array(&mut column, &array.slice(start, length))?;
                table.py().check_signals()?;
            }
        }
        Ok(column.into())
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

impl From<PayloadColumn> for Polled {
    fn from(column: PayloadColumn) -> Self {
        Self { count: column.count(), log: column.into_log() }
    }
}

fn add_array(column: &mut PayloadColumn, array: &dyn Array) -> PyResult<()> {
    let added = match array.data_type() {
        DataType::Null => column.extend(std::iter::repeat_n(None::<&[u8]>, array.len())),
        DataType::Binary => column.extend(array.as_binary::<i32>().iter()),
        DataType::LargeBinary => column.extend(array.as_binary::<i64>().iter()),
        DataType::BinaryView => column.extend(array.as_binary_view().iter()),
        DataType::FixedSizeBinary(_) => column.extend(array.as_fixed_size_binary().iter()),
        DataType::Utf8 => column.extend(array.as_string::<i32>().iter()),
        DataType::LargeUtf8 => column.extend(array.as_string::<i64>().iter()),
        DataType::Utf8View => column.extend(array.as_string_view().iter()),
        other => return Err(PyTypeError::new_err(format!("payloads are binary, not {other}"))),
    };
    added.map_err(value_error)
}
