//! Keyword arguments as the core's options.

use std::num::NonZeroU64;
use std::str::FromStr;

use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use recordscope_core::open::OpenOptions;
use recordscope_core::ops::build::BuildOptions;
use recordscope_core::ops::compat::{Client, Question};
use recordscope_core::ops::convert::ConvertOptions;
use recordscope_core::ops::dump_log::{DecoderFlags, DumpOptions};
use recordscope_core::ops::offsets::{check_max, parse_moment};
use recordscope_core::ops::reframe::ReframeOptions;
use recordscope_core::ops::{groups, requests};
use recordscope_core::payload::{DecodeOptions, Framing, SchemaId};
use recordscope_core::scan::Isolation;
use recordscope_core::scan::{Filter, HeaderFilter, Pattern};
use recordscope_core::text::{check_milliseconds, parse_sought_time, parse_time};
use recordscope_native::{Opener, SchemaSources, now};

type Keywords<'py> = Bound<'py, PyDict>;

pub fn filter(keywords: &Keywords<'_>) -> PyResult<Filter> {
    read(keywords, Filter::default(), |filter, name, value| {
        match name {
            "from_offset" => filter.from_offset = value.extract()?,
            "to_offset" => filter.to_offset = value.extract()?,
            "since" => filter.since = Some(read_time(value, parse_sought_time)?),
            "until" => filter.until = Some(read_time(value, parse_sought_time)?),
            "topic" => filter.topic = value.extract()?,
            "partition" => filter.partition = value.extract()?,
            "isolation" => filter.isolation = parsed(value)?,
            "include_deleted" => filter.include_deleted = value.extract()?,
            "api" => filter.api = Some(api_name(value)?),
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
            "log_append_time" => options.log_append_time = Some(read_time(value, parse_time)?),
            "leader_epoch" => options.leader_epoch = Some(at_least(-1, value)?.try_into()?),
            "skip_damage" => options.skip_damage = value.extract()?,
            "show_secrets" => options.show_secrets = value.extract()?,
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
            "timestamp" => options.timestamp = read_time(value, parse_time)?,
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
            "key_format" => options.key_format = Some(parsed(value)?),
            "value_format" => options.value_format = Some(parsed(value)?),
            "reader_schema" => sources.reader_schema = value.extract()?,
            "message_type" => options.message_type = value.extract()?,
            "reader_schema_id" => options.reader_schema_id = Some(schema_id(value)?),
            "expect" => options.expect = Some(parsed(value)?),
            "validate" => options.validate = value.extract()?,
            "debezium_times" => options.debezium_times = value.extract()?,
            "show_secrets" => options.show_secrets = value.extract()?,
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

/// How to read an input, and what it is said to be.
pub fn opening(keywords: &Keywords<'_>, options: OpenOptions) -> PyResult<(Opener, OpenOptions)> {
    read(keywords, (Opener::default(), options), |(opener, options), name, value| {
        match name {
            "as_" => {
                let kinds = value.extract::<&str>()?.split(',').map(|kind| kind.trim().parse());
                options.kinds =
                    kinds.collect::<Result<_, String>>().map_err(PyValueError::new_err)?;
            }
            "api" => options.api = Some(api_name(value)?),
            "api_version" => options.api_version = Some(at_least(0, value)?.try_into()?),
            "max_read_rate" => {
                let rate = NonZeroU64::new(at_least(1, value)?.unsigned_abs());
                *opener = Opener::with_max_read_rate(rate);
            }
            "prefers_payload" => options.prefers_payload = value.extract()?,
            _ => return Err(unknown()),
        }
        Ok(())
    })
}

fn api_name(value: &Bound<'_, PyAny>) -> PyResult<String> {
    let problem = "Kafka has no such API; write a name such as produce, fetch or offset-commit";
    let name = Some(value.extract::<String>()?).filter(|name| requests::is_api(name));
    name.ok_or_else(|| PyValueError::new_err(problem))
}

/// What `offsets` is asked.
#[derive(Clone, Copy, Default)]
pub struct Lookup {
    pub time: i64,
    pub isolation: Isolation,
    pub max: Option<usize>,
}

pub fn lookup(keywords: &Keywords<'_>) -> PyResult<Lookup> {
    read(keywords, Lookup::default(), |lookup, name, value| {
        match name {
            "time" | "before" => lookup.time = read_time(value, parse_moment)?,
            "isolation" => lookup.isolation = parsed(value)?,
            "max" => lookup.max = Some(check_max(value.extract()?).map_err(PyValueError::new_err)?),
            _ => return Err(unknown()),
        }
        Ok(())
    })
}

pub fn group_options(keywords: &Keywords<'_>) -> PyResult<groups::Options> {
    read(keywords, groups::Options::default(), |options, name, value| {
        match name {
            "group" => options.groups = value.extract()?,
            "topic" => options.topic = value.extract()?,
            "quick" => options.quick = value.extract()?,
            "history" => options.history = value.extract()?,
            _ => return Err(unknown()),
        }
        Ok(())
    })
}

pub fn dump_options(keywords: &Keywords<'_>) -> PyResult<DumpOptions> {
    let defaults = (DumpOptions::default(), DecoderFlags::default());
    let (mut options, flags) = read(keywords, defaults, |(options, flags), name, value| {
        match name {
            "deep_iteration" => options.deep_iteration = value.extract()?,
            "skip_record_metadata" => options.skip_record_metadata = value.extract()?,
            "max_bytes" => options.max_bytes = value.extract()?,
            "verify_index_only" => options.verify_index_only = value.extract()?,
            "index_sanity_check" => options.index_sanity_check = value.extract()?,
            "print_data_log" => flags.print_data_log = value.extract()?,
            "offsets_decoder" => flags.offsets_decoder = value.extract()?,
            "transaction_log_decoder" => flags.transaction_log_decoder = value.extract()?,
            "cluster_metadata_decoder" => flags.cluster_metadata_decoder = value.extract()?,
            "key_decoder_class" => flags.key_decoder_class = Some(parsed(value)?),
            "value_decoder_class" => flags.value_decoder_class = Some(parsed(value)?),
            _ => return Err(unknown()),
        }
        Ok(())
    })?;
    options.decoders = flags.choose();
    Ok(options)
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

/// A time to search by, from a user's milliseconds since 1970 or from text such as `2h ago`.
#[pyfunction]
pub fn time(value: &Bound<'_, PyAny>) -> PyResult<i64> {
    let Ok(number) = value.extract() else { return read_time(value, parse_sought_time) };
    check_milliseconds(number).map_err(PyValueError::new_err)
}

/// A number is taken as it is, since it may have been a `datetime`.
fn read_time(
    value: &Bound<'_, PyAny>,
    parse: fn(&str, i64) -> Result<i64, String>,
) -> PyResult<i64> {
    let Ok(text) = value.cast::<PyString>() else { return value.extract() };
    parse(text.to_str()?, now()).map_err(PyValueError::new_err)
}

/// `NAME`, `NAME=VALUE`, or a pair.
fn header(item: &Bound<'_, PyAny>) -> PyResult<HeaderFilter> {
    match item.cast::<PyString>() {
        Ok(text) => Ok(text.to_str()?.parse()?),
        Err(_) => item.extract().map(|(name, value)| HeaderFilter { name, value }),
    }
}
