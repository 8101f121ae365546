//! A client's messages, or a column of payloads, copied into a log.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_schema::DataType;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use recordscope_core::log::{self, PolledRecord};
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

    /// Python's values as the keys or values of records numbered from 0. With `has_headers`, each is
    /// in a pair with its record's headers.
    #[staticmethod]
    fn of_payloads(items: &Bound<'_, PyAny>, part: &str, has_headers: bool) -> PyResult<Self> {
        let part = payloads::part(part)?;
        let read = (0..).zip(items.try_iter()?).map(|(offset, item)| {
            let (mut message, mut item) =
                (Message { offset: Some(offset), ..Message::default() }, item?);
            if has_headers {
                (message.headers, item) =
                    (messages::headers(&item.get_item(1)?)?, item.get_item(0)?);
            }
            *(if part == Part::Key { &mut message.key } else { &mut message.value }) =
                messages::payload(item)?;
            Ok(message)
        });
        Self::pack(items.py(), read, Vec::new())
    }

    /// Those of its messages, or else the usual ones.
    #[getter]
    fn topics(&self) -> &[String] {
        self.log.polled_topics().unwrap_or_default()
    }

    /// The first column of an Arrow table, as the keys or values of records numbered from 0.
    #[staticmethod]
    fn of_column(table: &Bound<'_, PyAny>, part: &str) -> PyResult<Self> {
        let (part, mut polled, mut count) = (payloads::part(part)?, log::Polled::default(), 0);
        for chunk in import_stream(table)? {
            let chunk = chunk.map_err(value_error)?;
            let Some(column) = chunk.columns().first() else { continue };
            for payloads in bytes_of(column)?.chunks(AT_ONCE) {
                let records = (count..).zip(payloads).map(|(offset, &payload)| {
                    let mut record = PolledRecord::default();
                    record.offset = Some(offset);
                    *(if part == Part::Key { &mut record.key } else { &mut record.value }) =
                        payload;
                    record
                });
                polled.extend(&Vec::from_iter(records)).map_err(value_error)?;
                count += payloads.len() as i64;
                table.py().check_signals()?;
            }
        }
        Ok(Self { log: polled.into_log(Vec::new()), count: count as u64 })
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

fn bytes_of(column: &dyn Array) -> PyResult<Vec<Option<&[u8]>>> {
    fn bytes(text: Option<&str>) -> Option<&[u8]> {
        text.map(str::as_bytes)
    }
    Ok(match column.data_type() {
        DataType::Null => vec![None; column.len()],
        DataType::Binary => column.as_binary::<i32>().iter().collect(),
        DataType::LargeBinary => column.as_binary::<i64>().iter().collect(),
        DataType::BinaryView => column.as_binary_view().iter().collect(),
        DataType::FixedSizeBinary(_) => column.as_fixed_size_binary().iter().collect(),
        DataType::Utf8 => column.as_string::<i32>().iter().map(bytes).collect(),
        DataType::LargeUtf8 => column.as_string::<i64>().iter().map(bytes).collect(),
        DataType::Utf8View => column.as_string_view().iter().map(bytes).collect(),
        other => return Err(PyTypeError::new_err(format!("payloads are binary, not {other}"))),
    })
}
