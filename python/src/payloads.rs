//! Loaded schemas, and what is asked of one key or value: decode, explain, reframe.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use pyo3::exceptions::{PyConnectionError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use recordscope_core::finding::{Code, Finding};
use recordscope_core::ops::{explain, reframe};
use recordscope_core::payload::{
    Cache, DecodeOptions, Decoding, Format, Framing, Part, Payload, SchemaId,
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
type Need = (Option<String>, Part, Option<SchemaId>);

/// The engine behind `recordscope.Schemas`.
#[pyclass(frozen, module = "recordscope._native")]
#[derive(Clone)]
pub struct Payloads(Arc<Loaded>);

struct Loaded {
    decoding: Decoding,
    damage: Vec<Finding>,
    /// Only ever tried: building an object can let another thread run, which must not wait here.
    cache: Mutex<Cache>,
    /// The needs that registries have been asked about; `None` without a registry.
    fetched: Option<Mutex<BTreeSet<Need>>>,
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

    /// A registry that gave no answer is an input that cannot be read.
    pub fn check_registries(&self) -> PyResult<()> {
        self.decoding().failure().map_or(Ok(()), |why| Err(PyConnectionError::new_err(why)))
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
        self.fetch(py, payload, place.origin);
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
        if matches!(cause, Code::SchemaNeeded | Code::UnknownId) {
            self.check_registries()?;
        }
        let file = place.origin.file.as_deref();
        let details = (cause.name(), escape(&message), escape(&fix), file, place.offset);
        let error = py.import("recordscope._errors")?.call_method1("undecodable", details)?;
        Err(PyErr::from_value(error))
    }

    /// Objects are built with the GIL, so whatever a registry must be asked is asked before.
    fn fetch(&self, py: Python<'_>, payload: Payload<'_>, origin: &Origin) {
        let Some(fetched) = &self.0.fetched else { return };
        let need = (origin.topic.clone(), payload.part, payload.claimed_id());
        if fetched.lock().is_ok_and(|fetched| fetched.contains(&need)) {
            return;
        }
        py.detach(|| {
            _ = self
                .decoding()
                .reader(&mut Cache::default(), Some(origin))
                .decode(payload, &mut NullSink);
        });
        if let Ok(mut fetched) = fetched.lock() {
            if fetched.len() > MAX_REMEMBERED_NEEDS {
                fetched.clear();
            }
            fetched.insert(need);
        }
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
        let (sources, options) = keywords::decoding(choices, DecodeOptions::default())?;
        let (decoding, damage) = choices.py().detach(|| sources.load(options)).map_err(unusable)?;
        Ok(Self::over(decoding, damage, sources.has_registry()))
    }

    /// The same schemas, with `choices` that name no file.
    fn changed(&self, choices: &Bound<'_, PyDict>) -> PyResult<Self> {
        let (_, options) = keywords::decoding(choices, self.decoding().options().clone())?;
        let decoding = choices.py().detach(|| self.decoding().with_options(options));
        Ok(Self::over(decoding.map_err(unusable)?, self.0.damage.clone(), self.0.fetched.is_some()))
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
        let payload = lone(payload, part, &headers)?;
        let explanation = py.detach(|| explain::payload(self.decoding(), payload));
        self.check_registries()?;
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
        let (bytes, report) =
            options.py().detach(|| reframe::payload(self.decoding(), payload, &wanted));
        self.check_registries()?;
        Ok((bytes, to_json(&report)?))
    }
}

#[pyfunction]
pub fn explain_message(text: &str) -> PyResult<String> {
    to_json(&explain::message(text))
}
