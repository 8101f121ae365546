//! Loaded schemas, and what is asked of one key or value: decode, explain, reframe.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use pyo3::exceptions::{PyConnectionError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use recordscope_core::finding::{Code, Finding};
use recordscope_core::ops::{explain, reframe};
use recordscope_core::payload::{
    Cache, Call, DecodeOptions, Decoding, Format, Framing, Part, Payload, Wanted,
};
use recordscope_core::record::Header;
use recordscope_core::schema::NullSink;
use recordscope_core::source::Origin;
use recordscope_core::text::escape;

use crate::errors::{read_error, to_json};
use crate::keywords;
use crate::objects::Objects;

/// Bytes that only look like frames have ever new ids.
const MAX_REMEMBERED_NEEDS: usize = 4096;

pub type Headers = Vec<(String, Option<Vec<u8>>)>;

/// What decides which schemas a payload needs: its topic, its part and its id.
type Need = (Option<String>, Part, Option<Wanted>);

/// The engine behind `recordscope.Schemas`.
#[pyclass(frozen, module = "recordscope._native")]
#[derive(Clone)]
pub struct Payloads(Arc<Loaded>);

struct Loaded {
    decoding: Decoding,
    damage: Vec<Finding>,
    /// Only ever tried: building an object can let another thread run, which must not wait here.
    cache: Mutex<Cache>,
    /// The needs that registries have answered, and in which round; `None` without a registry.
    fetched: Option<Mutex<(u64, BTreeSet<Need>)>>,
}

/// A registry that gave no answer during the call is an input that cannot be read.
pub fn check_registries(call: &Call) -> PyResult<()> {
    call.failure().map_or(Ok(()), |why| Err(PyConnectionError::new_err(why)))
}

/// Where a payload came from, as far as that is known.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub origin: &'a Origin,
    pub offset: Option<i64>,
}

impl Payloads {
    fn over(decoding: Decoding, damage: Vec<Finding>, has_registry: bool) -> Self {
        let fetched = has_registry.then(Mutex::default);
        Self(Arc::new(Loaded { decoding, damage, cache: Mutex::default(), fetched }))
    }

    pub fn decoding(&self) -> &Decoding {
        &self.0.decoding
    }

    pub fn begin(&self) -> Call {
        self.decoding().begin()
    }

    /// `options` may name a reader's schema, which a registry has to give.
    fn with_options(&self, py: Python<'_>, options: DecodeOptions) -> PyResult<Self> {
        let call = self.begin();
        let decoding = py.detach(|| self.decoding().with_options(options));
        let decoding =
            decoding.or_else(|error| check_registries(&call).and(Err(unusable(error))))?;
        Ok(Self::over(decoding, self.0.damage.clone(), self.0.fetched.is_some()))
    }

    pub fn to_object<'py>(
        &self,
        py: Python<'py>,
        payload: Payload<'_>,
        place: Place<'_>,
        is_native: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        if !Decoding::is_prepared(place.origin) {
            py.detach(|| Decoding::prepare(place.origin)).map_err(read_error)?;
        }
        let call = self.fetch(py, payload, place.origin)?;
        let (mut kept, mut fresh) = (self.0.cache.try_lock().ok(), None);
        let cache = kept.as_deref_mut().unwrap_or_else(|| fresh.insert(Cache::default()));
        let mut objects = Objects::new(py, is_native);
        let (cause, message, fix) =
            match self.decoding().reader(cache, Some(place.origin)).decode(payload, &mut objects) {
                Ok(outcome) if outcome.format != Some(Format::Base64) => return objects.finish(),
                Ok(outcome) if outcome.framing == Framing::None => {
                    return Ok(PyBytes::new(py, payload.bytes.unwrap_or_default()).into_any());
                }
                Ok(outcome) => {
                    let id = outcome.schema_id.map_or(String::new(), |id| format!(" {id}"));
                    let fix = "Give schemas= or value_schema=; explain() outlines it without one.";
                    (Code::SchemaNeeded, format!("Its schema{id} is not at hand."), fix.into())
                }
                Err(problem) => (problem.cause, problem.message, problem.fix),
            };
        call.as_ref().map_or(Ok(()), check_registries)?;
        if cause == Code::SchemaUnavailable {
            return Err(PyConnectionError::new_err(escape(&message).into_owned()));
        }
        let file = place.origin.file.as_deref();
        let details = (cause.name(), escape(&message), escape(&fix), file, place.offset);
        let error = py.import("recordscope._errors")?.call_method1("undecodable", details)?;
        Err(PyErr::from_value(error))
    }

    /// Objects are built with the GIL, so whatever a registry must be asked is asked before.
    fn fetch(
        &self,
        py: Python<'_>,
        payload: Payload<'_>,
        origin: &Origin,
    ) -> PyResult<Option<Call>> {
        let Some(fetched) = &self.0.fetched else { return Ok(None) };
        let call = self.begin();
        let (round, need) = (call.round(), (origin.topic.clone(), payload.part, payload.wanted()));
        if fetched.lock().is_ok_and(|fetched| fetched.0 == round && fetched.1.contains(&need)) {
            return Ok(Some(call));
        }
        py.detach(|| {
            _ = self
                .decoding()
                .reader(&mut Cache::default(), Some(origin))
                .decode(payload, &mut NullSink);
        });
        check_registries(&call)?;
        if let Ok(mut fetched) = fetched.lock() {
            if fetched.0 != round || fetched.1.len() > MAX_REMEMBERED_NEEDS {
                *fetched = (round, BTreeSet::new());
            }
            fetched.1.insert(need);
        }
        Ok(Some(call))
    }
}

fn unusable(error: impl ToString) -> PyErr {
    PyValueError::new_err(escape(&error.to_string()).into_owned())
}

pub fn part(name: &str) -> PyResult<Part> {
    name.parse().map_err(PyValueError::new_err)
}

pub fn lone<'a>(
    bytes: Option<&'a [u8]>,
    part: &str,
    headers: &'a Option<Headers>,
) -> PyResult<Payload<'a>> {
    Ok(Payload::new(self::part(part)?, bytes, borrowed(headers)))
}

pub fn borrowed(headers: &Option<Headers>) -> impl Iterator<Item = Header<'_>> {
    let headers = headers.iter().flatten();
    headers.map(|(name, value)| Header { name: name.as_bytes(), value: value.as_deref() })
}

#[pymethods]
impl Payloads {
    #[new]
    fn new(choices: &Bound<'_, PyDict>) -> PyResult<Self> {
        let (sources, mut options) = keywords::decoding(choices, DecodeOptions::default())?;
        let (py, reader_schema_id) = (choices.py(), options.reader_schema_id.take());
        let (decoding, damage) = py.detach(|| sources.load(options)).map_err(unusable)?;
        let mut options = decoding.options().clone();
        options.reader_schema_id = reader_schema_id;
        Self::over(decoding, damage, sources.has_registry()).with_options(py, options)
    }

    /// The same schemas, with `choices` that name no file.
    fn changed(&self, choices: &Bound<'_, PyDict>) -> PyResult<Self> {
        let (_, options) = keywords::decoding(choices, self.decoding().options().clone())?;
        self.with_options(choices.py(), options)
    }

    /// The damage in a `_schemas` partition, as JSON.
    fn findings(&self) -> PyResult<String> {
        to_json(&self.0.damage)
    }

    fn explain(
        &self,
        py: Python<'_>,
        payload: Option<&[u8]>,
        part: &str,
        headers: Option<Headers>,
    ) -> PyResult<String> {
        let (payload, call) = (lone(payload, part, &headers)?, self.begin());
        let explanation = py.detach(|| explain::payload(self.decoding(), payload));
        check_registries(&call)?;
        to_json(&explanation)
    }

    fn reframe(
        &self,
        payload: Option<&[u8]>,
        part: &str,
        headers: Option<Headers>,
        options: &Bound<'_, PyDict>,
    ) -> PyResult<(Option<Vec<u8>>, String)> {
        let (payload, wanted) =
            (lone(payload, part, &headers)?, keywords::reframe_options(options)?);
        let call = self.begin();
        let (bytes, report) =
            options.py().detach(|| reframe::payload(self.decoding(), payload, &wanted));
        check_registries(&call)?;
        Ok((bytes, to_json(&report)?))
    }
}

#[pyfunction]
pub fn explain_message(text: &str) -> PyResult<String> {
    to_json(&explain::message(text))
}
