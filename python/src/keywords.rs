//! Keyword arguments as the core's options.

use std::str::FromStr;
use std::time::{SystemTime, UNIX_EPOCH};

use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use recordscope_core::ops::build::BuildOptions;
use recordscope_core::ops::compat::{Client, Question};
use recordscope_core::ops::convert::ConvertOptions;
use recordscope_core::ops::reframe::ReframeOptions;
use recordscope_core::payload::{DecodeOptions, Framing, SchemaId};
use recordscope_core::scan::{Filter, HeaderFilter, Pattern};
use recordscope_core::text::parse_time;
use recordscope_native::SchemaSources;

type Keywords<'py> = Bound<'py, PyDict>;

pub fn filter(keywords: &Keywords<'_>) -> PyResult<Filter> {
    read(keywords, Filter::default(), |filter, name, value| {
        match name {
            "from_offset" => filter.from_offset = value.extract()?,
            "to_offset" => filter.to_offset = value.extract()?,
            "since" => filter.since = Some(time(value)?),
            "until" => filter.until = Some(time(value)?),
            "topic" => filter.topic = value.extract()?,
            "partition" => filter.partition = value.extract()?,
            "isolation" => filter.isolation = parsed(value)?,
            "include_deleted" => filter.include_deleted = value.extract()?,
            "api" => filter.api = value.extract()?,
            "client_id" => filter.client_id = value.extract()?,
            "key" => filter.key = value.extract()?,
            "header" => {
                for item in value.try_iter()? {
                    filter.headers.push(header(&item?)?);
                }
            }
            "grep" => filter.grep = Some(Pattern::new(value.extract()?)),
            "control" => filter.control = value.extract()?,
            "limit" => filter.limit = value.extract()?,
            "tail" => filter.tail = value.extract()?,
            _ => return Err(unknown()),
        }
        Ok(())
    })
}

pub fn convert_options(keywords: &Keywords<'_>) -> PyResult<ConvertOptions> {
    read(keywords, ConvertOptions::default(), |options, name, value| {
        match name {
            "magic" => options.magic = value.extract()?,
            "compression" => options.compression = Some(parsed(value)?),
            "fetch_offset" => options.fetch_offset = value.extract()?,
            "headers" => options.headers = parsed(value)?,
            "assign_offsets_from" => options.assign_offsets_from = Some(at_least(0, value)?),
            "log_append_time" => options.log_append_time = Some(time(value)?),
            "leader_epoch" => options.leader_epoch = Some(at_least(-1, value)?.try_into()?),
            "skip_damage" => options.skip_damage = value.extract()?,
            "redact" => options.redact = value.extract()?,
            _ => return Err(unknown()),
        }
        Ok(())
    })
}

pub fn build_options(keywords: &Keywords<'_>) -> PyResult<BuildOptions> {
    read(keywords, BuildOptions::new(now()), |options, name, value| {
        match name {
            "magic" => options.magic = value.extract()?,
            "compression" => options.compression = Some(parsed(value)?),
            "timestamp" => options.timestamp = time(value)?,
            _ => return Err(unknown()),
        }
        Ok(())
    })
}

pub fn question(keywords: &Keywords<'_>) -> PyResult<Question> {
    read(keywords, Question::default(), |question, name, value| {
        match name {
            "broker" => question.broker = Some(parsed(value)?),
            "client" => question.client = Some(Client::Release(parsed(value)?)),
            "fetch_version" => question.client = Some(Client::Fetch(value.extract()?)),
            "topic_config" => {
                for (name, value) in value.extract::<Vec<(String, String)>>()? {
                    question.config.set(&name, &value).map_err(PyValueError::new_err)?;
                }
            }
            "fetch_offset" => question.fetch_offset = value.extract()?,
            "max_bytes" => question.max_bytes = value.extract()?,
            _ => return Err(unknown()),
        }
        Ok(())
    })
}

pub fn decoding(
    keywords: &Keywords<'_>,
    options: DecodeOptions,
) -> PyResult<(SchemaSources, DecodeOptions)> {
    read(keywords, (SchemaSources::default(), options), |(sources, options), name, value| {
        match name {
            "schemas" => sources.places = value.extract()?,
            "key_schema" => sources.key_schema = value.extract()?,
            "value_schema" => sources.value_schema = value.extract()?,
            "message_type" => options.message_type = value.extract()?,
            "reader_schema_id" => options.reader_schema_id = Some(schema_id(value)?),
            "expect" => options.expect = Some(parsed(value)?),
            "validate" => options.validate = value.extract()?,
            "debezium_times" => options.debezium_times = value.extract()?,
            "topic" => options.topic = value.extract()?,
            "part" => options.part = Some(parsed(value)?),
            _ => return Err(unknown()),
        }
        Ok(())
    })
}

pub fn reframe_options(keywords: &Keywords<'_>) -> PyResult<ReframeOptions> {
    read(keywords, ReframeOptions::new(Framing::None), |options, name, value| {
        match name {
            "to" => options.to = parsed(value)?,
            "schema_id" => options.schema_id = Some(schema_id(value)?),
            "map" => {
                for old in value.try_iter()? {
                    let old = old?;
                    options.map.insert(schema_id(&old)?, schema_id(&value.get_item(&old)?)?);
                }
            }
            "long_ids" => options.long_ids = value.extract()?,
            "zlib" => options.zlib = value.extract()?,
            "skip_damage" => options.skip_damage = value.extract()?,
            _ => return Err(unknown()),
        }
        Ok(())
    })
}

/// A number, a `UUID`, or the text of either.
fn schema_id(value: &Bound<'_, PyAny>) -> PyResult<SchemaId> {
    parsed(value.str()?.as_any())
}

/// Sets each keyword that is not `None`, and names it in any error.
fn read<T>(
    keywords: &Keywords<'_>,
    mut options: T,
    set: impl Fn(&mut T, &str, &Bound<'_, PyAny>) -> PyResult<()>,
) -> PyResult<T> {
    let py = keywords.py();
    for (name, value) in keywords.iter().filter(|(_, value)| !value.is_none()) {
        set(&mut options, name.extract()?, &value).map_err(|error| {
            if error.is_instance_of::<PyOverflowError>(py) {
                PyValueError::new_err(format!("{name}: {value} is out of range"))
            } else if error.is_instance_of::<PyTypeError>(py) {
                PyTypeError::new_err(format!("{name}: {}", error.value(py)))
            } else {
                PyValueError::new_err(format!("{name}: {}", error.value(py)))
            }
        })?;
    }
    Ok(options)
}

fn unknown() -> PyErr {
    PyTypeError::new_err("no such keyword")
}

fn parsed<T: FromStr<Err = String>>(value: &Bound<'_, PyAny>) -> PyResult<T> {
    value.extract::<&str>()?.parse().map_err(PyValueError::new_err)
}

fn at_least(least: i64, value: &Bound<'_, PyAny>) -> PyResult<i64> {
    let number = Some(value.extract()?).filter(|&number| number >= least);
    number.ok_or_else(|| PyValueError::new_err(format!("it must be at least {least}")))
}

fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as i64
}

/// Epoch milliseconds, or text.
/// Milliseconds since 1970, from those or from text such as `2h ago`.
#[pyfunction]
pub fn time(value: &Bound<'_, PyAny>) -> PyResult<i64> {
    let Ok(text) = value.cast::<PyString>() else { return value.extract() };
    parse_time(text.to_str()?, now()).map_err(PyValueError::new_err)
}

/// `NAME`, `NAME=VALUE`, or a pair.
fn header(item: &Bound<'_, PyAny>) -> PyResult<HeaderFilter> {
    match item.cast::<PyString>() {
        Ok(text) => Ok(text.to_str()?.parse()?),
        Err(_) => item.extract().map(|(name, value)| HeaderFilter { name, value }),
    }
}
