//! The filter keywords, as `_filters.py` has prepared them.

use std::time::{SystemTime, UNIX_EPOCH};

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use recordscope_core::scan::{Filter, HeaderFilter, Pattern};
use recordscope_core::text::parse_time;

pub fn read_filter(keywords: &Bound<'_, PyDict>) -> PyResult<Filter> {
    let mut filter = Filter::default();
    for (name, value) in keywords {
        set(&mut filter, name.extract()?, &value).map_err(|error| {
            let py = keywords.py();
            PyErr::from_type(error.get_type(py), format!("{name}: {}", error.value(py)))
        })?;
    }
    Ok(filter)
}

fn set(filter: &mut Filter, name: &str, value: &Bound<'_, PyAny>) -> PyResult<()> {
    match name {
        "from_offset" => filter.from_offset = value.extract()?,
        "to_offset" => filter.to_offset = value.extract()?,
        "since" => filter.since = Some(time(value)?),
        "until" => filter.until = Some(time(value)?),
        "topic" => filter.topic = value.extract()?,
        "partition" => filter.partition = value.extract()?,
        "key" => filter.key = value.extract()?,
        "header" => {
            filter.headers =
                value.try_iter()?.map(|item| header(&item?)).collect::<PyResult<_>>()?
        }
        "grep" => filter.grep = Some(Pattern::new(value.extract()?)),
        "control" => filter.control = value.extract()?,
        "limit" => filter.limit = value.extract()?,
        "tail" => filter.tail = value.extract()?,
        _ => return Err(PyTypeError::new_err("no such filter")),
    }
    Ok(())
}

fn time(value: &Bound<'_, PyAny>) -> PyResult<i64> {
    let Ok(text) = value.cast::<PyString>() else { return value.extract() };
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    parse_time(text.to_str()?, now.as_millis() as i64).map_err(PyValueError::new_err)
}

/// `NAME`, `NAME=VALUE`, or a pair.
fn header(item: &Bound<'_, PyAny>) -> PyResult<HeaderFilter> {
    match item.cast::<PyString>() {
        Ok(text) => Ok(text.to_str()?.parse()?),
        Err(_) => item.extract().map(|(name, value)| HeaderFilter { name, value }),
    }
}
