//! Loaded schemas, and one key or value as a Python object.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use recordscope_core::api::{self, DecodeOptions, Decoded, EncodeOptions, Error};
use recordscope_core::options::{Value, parse};
use recordscope_core::payload::{
    Cache, Call, Decoding, Encoder, Part, Payload, SchemaInfo, Wanted, write_schema_file,
};
use recordscope_core::schema::NullSink;
use recordscope_core::source::Origin;
use recordscope_native::{ClientConfig, LoadedSchemas, SchemaSources};

use crate::errors::{Fallible, to_json, value_error};
use crate::keywords::given;
use crate::objects::Objects;

/// Bytes that only look like frames have ever new ids.
const MAX_REMEMBERED_NEEDS: usize = 4096;

/// What decides which schemas a payload needs: its topic, its part and its id.
type Need = (Option<String>, Part, Option<Wanted>);

/// What decides how a value is encoded.
type Writing = (String, Part, EncodeOptions);
type File = (String, String);
const MAX_ENCODERS: usize = 256;

/// The engine behind `recordscope.Schemas`.
#[pyclass(frozen, module = "recordscope._native")]
#[derive(Clone)]
pub struct Payloads(Arc<Loaded>);

struct Loaded {
    decoding: Decoding,
    sources: Arc<LoadedSchemas>,
    /// For the records of a scan: the `Schemas` that they are pickled with.
    owner: Option<Py<PyAny>>,
    encoders: Mutex<Vec<(Writing, Arc<Encoder>)>>,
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
    fn over(
        decoding: Decoding,
        sources: Arc<LoadedSchemas>,
        has_registry: bool,
        owner: Option<Py<PyAny>>,
    ) -> Self {
        let (fetched, (cache, encoders)) = (has_registry.then(Mutex::default), Default::default());
        Self(Arc::new(Loaded { decoding, sources, owner, encoders, cache, fetched }))
    }

    pub fn decoding(&self) -> &Decoding {
        &self.0.decoding
    }

    /// The same schemas, for a decoding that was made of theirs.
    pub fn with(&self, decoding: Decoding) -> Self {
        Self::over(decoding, self.0.sources.clone(), self.0.fetched.is_some(), None)
    }

    /// The same for records and batches, which keep `owner`.
    pub fn owned_by(&self, decoding: Decoding, owner: Py<PyAny>) -> Self {
        Self::over(decoding, self.0.sources.clone(), self.0.fetched.is_some(), Some(owner))
    }

    pub fn owner(&self) -> Option<&Py<PyAny>> {
        self.0.owner.as_ref()
    }

    #[inline]
    pub fn encoder(
        &self,
        py: Python<'_>,
        topic: &str,
        part: Part,
        options: EncodeOptions,
    ) -> Fallible<Arc<Encoder>> {
        let known = || self.0.encoders.lock().unwrap_or_else(PoisonError::into_inner);
        let is_it = |(own, ..): &&(Writing, _)| {
            (own.1, own.2) == (part, options) && own.0.bytes().eq(topic.bytes())
        };
        if let Some((_, encoder)) = known().iter().find(is_it) {
            return Ok(Arc::clone(encoder));
        }
        let encoder =
            Arc::new(py.detach(|| self.decoding().required_encoder(topic, part, options))?);
        let mut known = known();
        known.truncate(MAX_ENCODERS);
        known.insert(0, ((topic.into(), part, options), encoder.clone()));
        Ok(encoder)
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
        let loaded = py.detach(|| sources.load_for(&client, DecodeOptions::default()))?;
        Self::over(loaded.decoding.clone(), loaded.into(), sources.has_registry(&client), None)
            .with_options(py, options)
    }

    /// The same schemas and files, with the rest of `choices`.
    fn changed(
        &self,
        py: Python<'_>,
        #[pyo3(from_py_with = given)] choices: Value,
    ) -> Fallible<Self> {
        self.with_options(py, parse::<(SchemaSources, DecodeOptions, ClientConfig)>(choices)?.1)
    }

    /// The same, but for what its scans have noted.
    fn renewed(&self, py: Python<'_>) -> Fallible<Self> {
        self.with_options(py, self.decoding().options().clone())
    }

    /// The damage in a `_schemas` partition, as JSON.
    fn findings(&self) -> PyResult<String> {
        to_json(&self.0.sources.findings)
    }

    /// The JSON of what it holds.
    fn list(&self, py: Python<'_>) -> PyResult<String> {
        let LoadedSchemas { definitions, named, .. } = &*self.0.sources;
        let named =
            named.iter().flatten().filter(|it| definitions.iter().all(|own| own.file != it.file));
        let all = Vec::from_iter(
            definitions.iter().chain(named).cloned().chain(self.decoding().fetched()),
        );
        to_json(&py.detach(|| SchemaInfo::of(&all)))
    }

    /// The names and texts of the files that it was given, and of the three that were named.
    fn texts(&self) -> (Vec<File>, Vec<Option<File>>) {
        let LoadedSchemas { definitions, named, .. } = &*self.0.sources;
        let files = definitions.iter().zip(0..).map(|(it, number)| write_schema_file(it, number));
        (files.collect(), named.iter().map(|it| Some(write_schema_file(it.as_ref()?, 0))).collect())
    }
}
