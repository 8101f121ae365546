//! Loaded schemas, and one key or value as a Python object.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use recordscope_core::api::{self, DecodeOptions, Decoded, Error};
use recordscope_core::finding::Finding;
use recordscope_core::options::{Value, parse};
use recordscope_core::payload::{Cache, Call, Decoding, Part, Payload, Wanted};
use recordscope_core::schema::NullSink;
use recordscope_core::source::Origin;
use recordscope_native::{ClientConfig, SchemaSources};

use crate::errors::{Fallible, to_json, value_error};
use crate::keywords::given;
use crate::objects::Objects;

/// Bytes that only look like frames have ever new ids.
const MAX_REMEMBERED_NEEDS: usize = 4096;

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

    /// The same schemas, for a decoding that was made of theirs.
    pub fn with(&self, decoding: Decoding) -> Self {
        Self::over(decoding, self.0.damage.clone(), self.0.fetched.is_some())
    }

    /// `options` may name a reader's schema, which a registry has to give.
    fn with_options(&self, py: Python<'_>, options: DecodeOptions) -> Fallible<Self> {
        let (decoding, own) = (self.decoding(), self.decoding().options());
        let DecodeOptions { key_schema, value_schema, reader_schema, .. } = *own;
        let options = DecodeOptions { key_schema, value_schema, reader_schema, ..options };
        let call = decoding.begin();
        let changed = py.detach(|| decoding.with_options(options));
        Ok(self.with(changed.or_else(|error| call.check().and(Err(error)))?))
    }

    pub fn to_object<'py>(
        &self,
        py: Python<'py>,
        payload: Payload<'_>,
        place: Place<'_>,
        is_native: bool,
    ) -> Fallible<Bound<'py, PyAny>> {
        if !Decoding::is_prepared(place.origin) {
            py.detach(|| Decoding::prepare(place.origin))?;
        }
        let call = self.fetch(py, payload, place.origin)?;
        let (mut kept, mut fresh) = (self.0.cache.try_lock().ok(), None);
        let cache = kept.as_deref_mut().unwrap_or_else(|| fresh.insert(Cache::default()));
        let mut objects = Objects::new(py, is_native);
        match api::decode(self.decoding(), cache, Some(place.origin), payload, &mut objects) {
            Ok(Decoded::Value) => Ok(objects.finish()?),
            Ok(Decoded::Bytes) => {
                Ok(PyBytes::new(py, payload.bytes.unwrap_or_default()).into_any())
            }
            Err(mut error) => {
                call.as_ref().map_or(Ok(()), Call::check)?;
                if let Error::Damage(finding) = &mut error {
                    (finding.first_offset, finding.last_offset) = (place.offset, place.offset);
                }
                Err(error.into())
            }
        }
    }

    /// Objects are built with the GIL, so whatever a registry must be asked is asked before.
    fn fetch(
        &self,
        py: Python<'_>,
        payload: Payload<'_>,
        origin: &Origin,
    ) -> Fallible<Option<Call>> {
        let Some(fetched) = &self.0.fetched else { return Ok(None) };
        let call = self.decoding().begin();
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
        call.check()?;
        if let Ok(mut fetched) = fetched.lock() {
            if fetched.0 != round || fetched.1.len() > MAX_REMEMBERED_NEEDS {
                *fetched = (round, BTreeSet::new());
            }
            fetched.1.insert(need);
        }
        Ok(Some(call))
    }
}

pub fn part(name: &str) -> PyResult<Part> {
    name.parse().map_err(value_error)
}

#[pymethods]
impl Payloads {
    #[new]
    fn new(py: Python<'_>, #[pyo3(from_py_with = given)] choices: Value) -> Fallible<Self> {
        let (sources, options, client): (SchemaSources, DecodeOptions, ClientConfig) =
            parse(choices)?;
        let (decoding, damage) =
            py.detach(|| sources.load_for(&client, DecodeOptions::default()))?;
        Self::over(decoding, damage, sources.has_registry(&client)).with_options(py, options)
    }

    /// The same schemas and files, with the rest of `choices`.
    fn changed(
        &self,
        py: Python<'_>,
        #[pyo3(from_py_with = given)] choices: Value,
    ) -> Fallible<Self> {
        self.with_options(py, parse::<(SchemaSources, DecodeOptions, ClientConfig)>(choices)?.1)
    }

    /// The damage in a `_schemas` partition, as JSON.
    fn findings(&self) -> PyResult<String> {
        to_json(&self.0.damage)
    }
}
