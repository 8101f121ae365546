//! Validation against a JSON Schema. A `$ref` reaches only schemas of the set, never a file or host.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use jsonschema::paths::LocationSegment;
use jsonschema::{Draft, Retrieve, Uri, ValidationError};
use serde_json::Value as Json;

use crate::limits::MAX_LISTED_FINDINGS;
use crate::schema::error::Step;
use crate::schema::{Schema, SchemaError, ValueError};

#[derive(Debug)]
pub struct Validator {
    imports: Imports,
    /// Built on first use, since most payloads are only shown.
    built: OnceLock<Result<jsonschema::Validator, SchemaError>>,
}

/// The schemas that a `$ref` may name, by the end of their address.
#[derive(Clone, Debug)]
struct Imports(Arc<BTreeMap<String, Json>>);

impl Validator {
    pub fn new(schema: Schema<'_>, json: &Json) -> Self {
        let read = |schema: Option<Schema<'_>>| serde_json::from_str::<Json>(schema?.text()).ok();
        let referenced = schema.references().into_iter().rev();
        let mut imports: BTreeMap<_, _> = referenced
            .filter_map(|(reference, found)| Some((tail(&reference.name).to_owned(), read(found)?)))
            .collect();
        let mut wanted = Vec::new();
        collect_refs(json, &mut wanted);
        while let Some(name) = wanted.pop() {
            if !imports.contains_key(&name)
                && let Some(file) = read(schema.neighbour(&name))
            {
                collect_refs(&file, &mut wanted);
                imports.insert(name, file);
            }
        }
        Self { imports: Imports(Arc::new(imports)), built: OnceLock::new() }
    }

    pub fn validate(&self, schema: &Json, value: &Json) -> Result<Vec<ValueError>, SchemaError> {
        let built = self.built.get_or_init(|| {
            let options = jsonschema::options().with_retriever(self.imports.clone());
            // A registry takes a schema that names no draft for draft 7.
            let is_silent = schema.get("$schema").is_none();
            let options = if is_silent { options.with_draft(Draft::Draft7) } else { options };
            options.build(schema).map_err(SchemaError::invalid)
        });
        let errors = built.as_ref().map_err(Clone::clone)?.iter_errors(value);
        Ok(errors.take(MAX_LISTED_FINDINGS).map(|error| translate(&error)).collect())
    }
}

impl Retrieve for Imports {
    fn retrieve(
        &self,
        uri: &Uri<String>,
    ) -> Result<Json, Box<dyn std::error::Error + Send + Sync>> {
        let is_whole = |before: &str| before.is_empty() || before.ends_with('/');
        let matches = self
            .0
            .iter()
            .filter(|(name, _)| uri.as_str().strip_suffix(*name).is_some_and(is_whole));
        let (_, json) = matches.max_by_key(|(name, _)| name.len()).ok_or("give that schema too")?;
        Ok(json.clone())
    }
}

/// What is left of an address wherever it is resolved from.
fn tail(address: &str) -> &str {
    let address = address.split('#').next().unwrap_or_default();
    address.rsplit("./").next().unwrap_or_default().trim_start_matches('/')
}

fn collect_refs(json: &Json, out: &mut Vec<String>) {
    out.extend(json["$ref"].as_str().map(tail).filter(|name| !name.is_empty()).map(Into::into));
    let members = json.as_object().into_iter().flat_map(|members| members.values());
    members.chain(json.as_array().into_iter().flatten()).for_each(|part| collect_refs(part, out));
}

fn translate(error: &ValidationError<'_>) -> ValueError {
    // A whole object in the message would bury the point.
    let is_large = error.instance().is_object() || error.instance().is_array();
    let mut translated =
        if is_large { ValueError::new(error.masked()) } else { ValueError::new(error) };
    for segment in error.instance_path().iter() {
        match segment {
            LocationSegment::Property(name) => Step::Field(&name).append_to(&mut translated.path),
            LocationSegment::Index(index) => Step::Item(index).append_to(&mut translated.path),
        }
    }
    translated
}
