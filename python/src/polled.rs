//! A client's messages, or a column of payloads, copied into a log.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_schema::DataType;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyList;
use recordscope_core::log::{self, PolledRecord};
use recordscope_core::payload::Part;
use recordscope_core::text::Count;

use crate::arrow::import_stream;
use crate::errors::value_error;
use crate::messages::{self, Message};
use crate::payloads;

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
        Ok(Self::of(pack(messages.py(), read, Message::record)?, usual_topics))
    }

    /// Python's values as the keys or values of records numbered from 0.
    #[staticmethod]
    fn of_payloads(items: &Bound<'_, PyList>, part: &str) -> PyResult<Self> {
        let part = payloads::part(part)?;
        let rows = (0..).zip(items).map(|(row, item)| Ok((row, messages::payload(item)?)));
        let polled = pack(items.py(), rows, |(row, payload)| {
            PolledRecord::of_payload(*row, part == Part::Key, messages::bytes_of(payload))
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
        Ok(Self::of(pack(pairs.py(), read, Message::record)?, Vec::new()))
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
                let length = ROWS_BETWEEN_SIGNALS.min(array.len() - start);
                add_array(&mut polled, part, &array.slice(start, length))?;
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

#[inline]
fn pack<M>(
    py: Python<'_>,
    mut messages: impl Iterator<Item = PyResult<M>>,
    record_of: impl Fn(&M) -> PolledRecord<'_> + Copy,
) -> PyResult<log::Polled> {
    let (mut polled, mut failure) = (log::Polled::default(), Ok(()));
    loop {
        let (before, some) = (polled.count(), messages.by_ref().take(ROWS_BETWEEN_SIGNALS));
        let sound = some.map_while(|it| it.map_err(|error| failure = Err(error)).ok());
        polled.extend(sound, record_of).map_err(value_error)?;
        if failure.is_err() || polled.count() - before < ROWS_BETWEEN_SIGNALS as u64 {
            return failure.map(|()| polled);
        }
        py.check_signals()?;
    }
}

fn add_array(polled: &mut log::Polled, part: Part, array: &dyn Array) -> PyResult<()> {
    let rows = polled.count()..;
    macro_rules! add {
        ($payloads:expr) => {
            polled.extend(rows.zip($payloads), |(row, it)| {
                PolledRecord::of_payload(*row, part == Part::Key, it.map(AsRef::as_ref))
            })
        };
    }
    let added = match array.data_type() {
        DataType::Null => add!(std::iter::repeat_n(None::<&[u8]>, array.len())),
        DataType::Binary => add!(array.as_binary::<i32>()),
        DataType::LargeBinary => add!(array.as_binary::<i64>()),
        DataType::BinaryView => add!(array.as_binary_view()),
        DataType::FixedSizeBinary(_) => add!(array.as_fixed_size_binary()),
        DataType::Utf8 => add!(array.as_string::<i32>()),
        DataType::LargeUtf8 => add!(array.as_string::<i64>()),
        DataType::Utf8View => add!(array.as_string_view()),
        other => return Err(PyTypeError::new_err(format!("payloads are binary, not {other}"))),
    };
    added.map_err(value_error)
}
