//! The flags of commands that decode, and their input: a log or a lone payload.

use std::path::{Path, PathBuf};

use clap::Args;
use recordscope_core::log::Log;
use recordscope_core::open::{Input, OpenOptions, Standalone};
use recordscope_core::payload::{
    Consumer, DecodeOptions, Decoding, Holds, Part, Payload, SchemaId,
};
use recordscope_core::record::Header;
use recordscope_core::scan::Filter;
use recordscope_native::SchemaSources;

use crate::args::PlaceArgs;
use crate::console::Console;
use crate::failure::Failure;

#[derive(Args, Debug, Default)]
#[command(next_help_heading = "Decoding")]
pub(crate) struct DecodeArgs {
    /// A folder or file of schemas, a _schemas partition, or a registry's URL; may be repeated
    ///
    /// A registry gets its credentials from RECORDSCOPE_REGISTRY_USER_INFO (USER:PASSWORD) or
    /// RECORDSCOPE_REGISTRY_TOKEN, and PEM files from RECORDSCOPE_REGISTRY_CA, _CERT and _KEY.
    /// HTTPS_PROXY, HTTP_PROXY and NO_PROXY apply.
    #[arg(long, value_name = "PLACE")]
    schemas: Vec<PathBuf>,

    /// The schema of values that have no id, or an unknown one
    #[arg(long, value_name = "FILE")]
    value_schema: Option<PathBuf>,

    /// The same for keys
    #[arg(long, value_name = "FILE")]
    key_schema: Option<PathBuf>,

    /// What the values are, in place of what the subjects or a sample suggest
    ///
    /// One of text, json, int32, int64, float64, uuid, msgpack, cbor, bytes, and schema for data
    /// whose frame names one. A value that is not in that format is an error.
    #[arg(long, value_name = "FORMAT")]
    value_format: Option<Holds>,

    /// The same for keys
    #[arg(long, value_name = "FORMAT")]
    key_format: Option<Holds>,

    /// The Protobuf message, where the data does not say [default: the first]
    #[arg(long, value_name = "NAME")]
    message_type: Option<String>,

    /// Show what a consumer with this version of the schema gets
    #[arg(long, value_name = "ID")]
    reader_schema_id: Option<SchemaId>,

    /// Show what a consumer with the schema in this file gets
    #[arg(long, value_name = "FILE", conflicts_with = "reader_schema_id")]
    reader_schema: Option<PathBuf>,

    /// The consumer's deserializer: what it cannot read is an error
    #[arg(long, value_name = "avro|protobuf|json-schema|string")]
    expect: Option<Consumer>,

    /// What a lone payload is; in a log, the part that these flags are about [default: value]
    #[arg(long, value_name = "key|value")]
    part: Option<Part>,

    /// A header of a lone payload's record; may be repeated
    #[arg(long, value_name = "NAME=BASE64", value_parser = parse_header)]
    with_header: Vec<(String, Vec<u8>)>,

    /// Check JSON against its JSON Schema
    #[arg(long)]
    validate: bool,

    /// Show Debezium's dates and times as such, and not as numbers
    #[arg(long)]
    debezium_times: bool,

    /// Show or copy SASL credentials, delegation tokens and sensitive settings
    #[arg(long)]
    show_secrets: bool,
}

fn parse_header(text: &str) -> Result<(String, Vec<u8>), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write NAME=BASE64")?;
    let value = base64_simd::forgiving_decode_to_vec(value.as_bytes());
    Ok((name.into(), value.map_err(|_| "the value after = must be base64")?))
}

impl DecodeArgs {
    /// Whether any flag says that the input is data to decode.
    pub fn is_given(&self) -> bool {
        let has_schemas =
            !self.schemas.is_empty() || self.value_schema.is_some() || self.key_schema.is_some();
        let has_format = self.key_format.or(self.value_format).is_some();
        has_schemas
            || has_format
            || self.expect.is_some()
            || self.part.is_some()
            || !self.with_header.is_empty()
    }

    /// For a command that lists a log's records. Without a flag that bears on decoding, be it only
    /// on that of Kafka's own topics, `--topic` stays a filter.
    pub fn load_for_listing(
        &self,
        place: &mut PlaceArgs,
        log: &Log,
        console: &mut Console,
    ) -> Result<Decoding, Failure> {
        let is_kafkas = place.topic.as_ref().is_some_and(|topic| topic.starts_with("__"));
        match self.is_given() || self.show_secrets || is_kafkas {
            true => self.load(place, Some(log), console),
            false => Ok(Decoding::default()),
        }
    }

    /// Where the input names no topic, `--topic` and `--partition` move from the filter to here.
    pub fn load(
        &self,
        place: &mut PlaceArgs,
        log: Option<&Log>,
        console: &mut Console,
    ) -> Result<Decoding, Failure> {
        self.adapt(&self.load_schemas(console)?, place, log)
    }

    /// Opens a log or a lone payload. The schemas come first: they settle how a text is read.
    pub fn open(
        &self,
        mut options: OpenOptions,
        open: impl FnOnce(&OpenOptions) -> Result<Input, Failure>,
        place: &mut PlaceArgs,
        console: &mut Console,
    ) -> Result<(Input, Decoding), Failure> {
        options.decoding = self.load_schemas(console)?;
        let input = open(&options)?;
        if let Input::Payload(lone) = &input
            && let Some(origin) = lone.origin()
        {
            place.topic = place.topic.take().or(origin.topic.clone());
            place.partition = place.partition.or(origin.partition);
        }
        let decoding = self.adapt(&options.decoding, place, input.log())?;
        Ok((input, decoding))
    }

    /// All that a command reads: its data, and the schemas.
    pub fn inputs(&self, data: &Path) -> Vec<PathBuf> {
        [vec![data.into()], self.sources().paths()].concat()
    }

    fn sources(&self) -> SchemaSources {
        let mut sources = SchemaSources::default();
        sources.places = self.schemas.clone();
        (sources.key_schema, sources.value_schema) =
            (self.key_schema.clone(), self.value_schema.clone());
        sources.reader_schema = self.reader_schema.clone();
        sources
    }

    fn load_schemas(&self, console: &mut Console) -> Result<Decoding, Failure> {
        let (sources, mut options) = (self.sources(), DecodeOptions::default());
        (options.message_type, options.reader_schema_id) =
            (self.message_type.clone(), self.reader_schema_id);
        (options.expect, options.part) = (self.expect, Some(self.part()));
        (options.validate, options.debezium_times) = (self.validate, self.debezium_times);
        (options.key_format, options.value_format) = (self.key_format, self.value_format);
        options.show_secrets = self.show_secrets;
        let (decoding, findings) =
            sources.load(options).map_err(|error| Failure::Usage(error.to_string()))?;
        findings.iter().for_each(|finding| console.finding(finding));
        Ok(decoding)
    }

    fn adapt(
        &self,
        decoding: &Decoding,
        place: &mut PlaceArgs,
        log: Option<&Log>,
    ) -> Result<Decoding, Failure> {
        let mut options = decoding.options().clone();
        if log.is_none_or(|log| {
            !log.has_record_sets()
                && log.origins(&Filter::default()).all(|origin| origin.topic.is_none())
        }) {
            (options.topic, options.partition) = (place.topic.take(), place.partition.take());
        }
        if log.is_some() {
            options.part = self.part;
        }
        decoding.with_options(options).map_err(|error| Failure::Usage(error.to_string()))
    }

    fn part(&self) -> Part {
        let is_key = (self.key_schema.is_some() || self.key_format.is_some())
            && self.value_schema.is_none()
            && self.value_format.is_none();
        self.part.unwrap_or(if is_key { Part::Key } else { Part::Value })
    }

    pub fn payload<'a>(&'a self, lone: &'a Standalone) -> Payload<'a> {
        let headers = self
            .with_header
            .iter()
            .map(|(name, value)| Header { name: name.as_bytes(), value: Some(value) });
        lone.payload(self.part(), headers)
    }
}

/// A registry that gave no answer is an input that cannot be read.
pub(crate) fn check_registries(decoding: &Decoding) -> Result<(), Failure> {
    decoding.failure().map_or(Ok(()), |failure| Err(Failure::Usage(failure)))
}
