//! A set of schemas.

use recordscope_core::api::Error;
use recordscope_core::options::Id;
use recordscope_core::payload::schemas_topic::replay;
use recordscope_core::payload::{DecodeOptions, Decoding, is_schema_text, read_schema_file};
use recordscope_core::schema::{Definition, SchemaKey, Schemas};
use serde::Deserialize;
use wasm_bindgen::prelude::*;

use crate::errors::{JsResult, misuse};
use crate::input::Input;
use crate::to_json;

/// What `Schemas` of `../js/schemas.ts` holds.
#[wasm_bindgen]
#[derive(Default)]
pub struct SchemaSet {
    definitions: Vec<Definition>,
    /// Made on first use after a change. The keys are in the order of `definitions`.
    compiled: Option<(Decoding, Vec<SchemaKey>)>,
    #[cfg(feature = "full")]
    pub(crate) cache: recordscope_core::payload::Cache,
    /// Each with the layout of the settings that it was made for.
    #[cfg(feature = "full")]
    pub(crate) encoders: Vec<(Vec<u8>, recordscope_core::payload::Encoder)>,
}

/// Whether a text is a schema beyond doubt.
#[wasm_bindgen]
pub fn is_schema(text: &str) -> bool {
    is_schema_text(text)
}

/// The options that name a schema of the set, by its file's name or its id.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SchemaNames {
    #[serde(with = "Id")]
    key_schema: Option<String>,
    #[serde(with = "Id")]
    value_schema: Option<String>,
    reader_schema: Option<String>,
}

#[wasm_bindgen]
impl SchemaSet {
    /// An empty set.
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a plain schema, a registry's answer or its list of them.
    pub fn add_text(&mut self, name: &str, text: &str) -> JsResult<()> {
        let unreadable = |problem| misuse(format!("cannot read schemas from `{name}`: {problem}"));
        self.extend(read_schema_file(name, text).map_err(unreadable)?);
        Ok(())
    }

    /// Adds what a `_schemas` segment holds. Returns the JSON of `[how many, findings]`.
    pub fn add_log(&mut self, input: Input) -> JsResult<String> {
        let (definitions, findings) = replay(input.0.log()).map_err(Error::from)?;
        let count = definitions.len();
        self.extend(definitions);
        to_json(&(count, findings))
    }

    /// The JSON of a name and a text for each schema, which `add_text` takes.
    #[cfg(feature = "full")]
    pub fn files(&self) -> JsResult<String> {
        let files = self.definitions.iter().enumerate();
        let write = |(number, it)| recordscope_core::payload::write_schema_file(it, number);
        to_json(&Vec::from_iter(files.map(write)))
    }

    /// The ids that were met and not found, as JSON.
    pub fn wanted(&self) -> JsResult<String> {
        to_json(&self.compiled.as_ref().map_or_else(Vec::new, |(decoding, _)| decoding.wanted()))
    }

    /// Each of them with how a registry is asked for it, as JSON: `[id, JSON]`.
    pub fn questions(&self) -> JsResult<String> {
        let questions = self.compiled.iter().flat_map(|(decoding, _)| decoding.questions());
        let pairs = questions.map(|wanted| Ok((wanted.id(), to_json(&wanted)?)));
        to_json(&pairs.collect::<JsResult<Vec<_>>>()?)
    }

    /// What the set holds, as JSON. This compiles them all.
    pub fn list(&self) -> JsResult<String> {
        to_json(&recordscope_core::payload::SchemaInfo::of(&self.definitions))
    }
}

impl SchemaSet {
    pub(crate) fn decoding(
        &mut self,
        mut options: DecodeOptions,
        names: SchemaNames,
    ) -> JsResult<Decoding> {
        let mut find = |name: Option<String>| name.map(|name| self.find(&name)).transpose();
        (options.key_schema, options.value_schema) =
            (find(names.key_schema)?, find(names.value_schema)?);
        options.reader_schema = find(names.reader_schema)?;
        Ok(self.compiled()?.0.with_options(options)?)
    }

    fn extend(&mut self, definitions: Vec<Definition>) {
        let mut all = std::mem::take(&mut self.definitions);
        all.extend(definitions);
        *self = Self { definitions: all, ..Self::default() };
    }

    pub(crate) fn compiled(&mut self) -> JsResult<&(Decoding, Vec<SchemaKey>)> {
        let compiled = match self.compiled.take() {
            Some(compiled) => compiled,
            None => {
                let mut schemas = Schemas::default();
                let keys = self.definitions.iter().map(|it| schemas.add(it.clone())).collect();
                (Decoding::new(schemas, Vec::new(), DecodeOptions::default())?, keys)
            }
        };
        Ok(self.compiled.insert(compiled))
    }

    /// The schema with this file name or id.
    fn find(&mut self, name: &str) -> JsResult<SchemaKey> {
        let (file, id) = (name.replace('\\', "/"), name.parse().ok());
        let is_named =
            |it: &Definition| it.file.as_ref() == Some(&file) || id.is_some() && it.id == id;
        let missing = || misuse(format!("none of `schemas` has the name or id `{name}`"));
        let index = self.definitions.iter().position(is_named).ok_or_else(missing)?;
        Ok(self.compiled()?.1[index])
    }
}
