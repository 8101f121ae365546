//! A set of schemas, and the choices of one call that decodes with it.

use recordscope_core::open::Standalone;
use recordscope_core::payload::schemas_topic::replay;
use recordscope_core::payload::{DecodeOptions, Decoding, Part, Payload, read_schema_file};
use recordscope_core::record::Header;
use recordscope_core::schema::{Definition, SchemaKey, Schemas};
use serde::Deserialize;
use serde_bytes::ByteBuf;
use wasm_bindgen::prelude::*;

use crate::log::Input;
use crate::{JsResult, by_name, error, from_js, misuse, to_js, to_json};

/// What `Schemas` of `../js/schemas.ts` holds.
#[wasm_bindgen]
#[derive(Default)]
pub struct SchemaSet {
    definitions: Vec<Definition>,
    /// Made on first use after a change. The keys are in the order of `definitions`.
    compiled: Option<(Decoding, Vec<SchemaKey>)>,
}

/// The choices of one call. It must be freed.
#[wasm_bindgen]
pub struct Decoder {
    pub(crate) decoding: Decoding,
    part: Part,
    headers: Vec<(ByteBuf, Option<ByteBuf>)>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Given {
    topic: Option<String>,
    partition: Option<i32>,
    key_schema: Option<String>,
    value_schema: Option<String>,
    key_format: Option<String>,
    value_format: Option<String>,
    message_type: Option<String>,
    reader_schema_id: Option<String>,
    reader_schema: Option<String>,
    part: Option<String>,
    expect: Option<String>,
    validate: Option<bool>,
    debezium_times: Option<bool>,
    show_secrets: Option<bool>,
    headers: Option<Vec<(ByteBuf, Option<ByteBuf>)>>,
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

    /// Adds what a `_schemas` segment holds. Returns `[how many, findings]`.
    pub fn add_log(&mut self, input: Input) -> JsResult<JsValue> {
        let (definitions, findings) = replay(&input.into_log()).map_err(error)?;
        let count = definitions.len() as f64;
        self.extend(definitions);
        to_js(&(count, findings))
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

    /// What the set holds, as JSON: `SchemaInfo` of `../js/schemas.ts`. This compiles them all.
    pub fn list(&self) -> JsResult<String> {
        let mut schemas = Schemas::default();
        let keys: Vec<_> = self.definitions.iter().map(|it| schemas.add(it.clone())).collect();
        let describe = |(definition, key): (&Definition, SchemaKey)| {
            let plans = schemas.get(key).plans();
            serde_json::json!({
                "id": definition.id,
                "guid": definition.guid.unwrap_or(schemas.get(key).guid()).to_string(),
                "subject": definition.subject,
                "version": definition.version,
                "file": definition.file,
                "format": definition.format.name(),
                "name": plans.as_ref().ok().and_then(|plans| plans.first()?.full_name()),
                "error": plans.as_ref().err().map(ToString::to_string),
            })
        };
        to_json(&Vec::from_iter(self.definitions.iter().zip(keys).map(describe)))
    }

    /// Applies `DecodeOptions` of `../js/decoding.ts`.
    pub fn decoder(&mut self, options: JsValue) -> JsResult<Decoder> {
        let given: Given = from_js(options)?;
        let mut options = DecodeOptions::default();
        (options.topic, options.partition) = (given.topic, given.partition);
        options.key_schema = given.key_schema.map(|name| self.find(&name)).transpose()?;
        options.value_schema = given.value_schema.map(|name| self.find(&name)).transpose()?;
        options.key_format = by_name(given.key_format)?;
        options.value_format = by_name(given.value_format)?;
        options.message_type = given.message_type;
        options.reader_schema_id = by_name(given.reader_schema_id)?;
        options.reader_schema = given.reader_schema.map(|name| self.find(&name)).transpose()?;
        options.part = by_name(given.part)?;
        options.expect = by_name(given.expect)?;
        options.validate = given.validate.unwrap_or_default();
        options.debezium_times = given.debezium_times.unwrap_or_default();
        options.show_secrets = given.show_secrets.unwrap_or_default();
        let part = options.part.unwrap_or(Part::Value);
        let decoding = self.compiled()?.0.with_options(options);
        let decoding = decoding.map_err(|problem| misuse(problem.to_string()))?;
        Ok(Decoder { decoding, part, headers: given.headers.unwrap_or_default() })
    }
}

impl SchemaSet {
    fn extend(&mut self, definitions: Vec<Definition>) {
        self.definitions.extend(definitions);
        self.compiled = None;
    }

    fn compiled(&mut self) -> JsResult<&(Decoding, Vec<SchemaKey>)> {
        let compiled = match self.compiled.take() {
            Some(compiled) => compiled,
            None => {
                let mut schemas = Schemas::default();
                let keys = self.definitions.iter().map(|it| schemas.add(it.clone())).collect();
                (Decoding::new(schemas, Vec::new(), DecodeOptions::default()).map_err(error)?, keys)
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

impl Decoder {
    /// A lone key or value, with the headers that were given.
    pub(crate) fn payload<'a>(&'a self, bytes: Option<&'a [u8]>) -> Payload<'a> {
        Payload::new(self.part, bytes, self.headers())
    }

    /// The same for one that was pasted, or came in an envelope.
    pub(crate) fn payload_of<'a>(&'a self, lone: &'a Standalone) -> Payload<'a> {
        lone.payload(self.part, self.headers())
    }

    fn headers(&self) -> impl Iterator<Item = Header<'_>> {
        self.headers
            .iter()
            .map(|(name, value)| Header { name, value: value.as_ref().map(|value| &value[..]) })
    }
}
