//! The flags of commands that decode, and their input: a log or a lone payload.

use std::io::{self, Read};
use std::path::PathBuf;

use clap::Args;
use recordscope_core::input::{Log, SNIFFED_SIZE, is_payload};
use recordscope_core::limits::MAX_PAYLOAD_SIZE;
use recordscope_core::payload::{Consumer, DecodeOptions, Decoding, Part, Payload, SchemaId};
use recordscope_core::record::Header;
use recordscope_core::scan::Filter;
use recordscope_core::text::Size;
use recordscope_native::SchemaSources;

use crate::args::{InputArgs, InputKind, PlaceArgs, is_dash};
use crate::console::Console;
use crate::failure::Failure;

#[derive(Args, Debug, Default)]
#[command(next_help_heading = "Decoding")]
pub(crate) struct DecodeArgs {
    /// A folder or file of schemas, a _schemas partition, or a registry's URL; may be repeated
    ///
    /// A registry gets its credentials from RECORDSCOPE_REGISTRY_USER_INFO (USER:PASSWORD) or
    /// RECORDSCOPE_REGISTRY_TOKEN, and a custom CA from the PEM file in RECORDSCOPE_REGISTRY_CA.
    #[arg(long, value_name = "PLACE")]
    schemas: Vec<PathBuf>,

    /// The schema of values that have no id, or an unknown one
    #[arg(long, value_name = "FILE")]
    value_schema: Option<PathBuf>,

    /// The same for keys
    #[arg(long, value_name = "FILE")]
    key_schema: Option<PathBuf>,

    /// The Protobuf message, where the data does not say [default: the first]
    #[arg(long, value_name = "NAME")]
    message_type: Option<String>,

    /// Show what a consumer with this version of the schema gets
    #[arg(long, value_name = "ID")]
    reader_schema_id: Option<SchemaId>,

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

    /// Show SASL credentials, delegation tokens and sensitive settings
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
        has_schemas || self.expect.is_some() || self.part.is_some() || !self.with_header.is_empty()
    }

    /// Whether a flag bears on the records of Kafka's own topics.
    pub fn is_about_kafkas_topics(&self, place: &PlaceArgs) -> bool {
        self.show_secrets || place.topic.as_ref().is_some_and(|topic| topic.starts_with("__"))
    }

    /// Where the input names no topic, `--topic` and `--partition` move from the filter to here.
    pub fn load(
        &self,
        place: &mut PlaceArgs,
        log: Option<&Log>,
        console: &mut Console,
    ) -> Result<Decoding, Failure> {
        let (mut sources, mut options) = (SchemaSources::default(), DecodeOptions::default());
        sources.places = self.schemas.clone();
        (sources.key_schema, sources.value_schema) =
            (self.key_schema.clone(), self.value_schema.clone());
        if log.is_none_or(|log| {
            !log.has_record_sets()
                && log.origins(&Filter::default()).all(|origin| origin.topic.is_none())
        }) {
            (options.topic, options.partition) = (place.topic.take(), place.partition.take());
        }
        (options.message_type, options.reader_schema_id) =
            (self.message_type.clone(), self.reader_schema_id);
        (options.expect, options.part) =
            (self.expect, if log.is_some() { self.part } else { Some(self.part()) });
        (options.validate, options.debezium_times) = (self.validate, self.debezium_times);
        options.show_secrets = self.show_secrets;
        let (decoding, findings) =
            sources.load(options).map_err(|error| Failure::Usage(error.to_string()))?;
        findings.iter().for_each(|finding| console.finding(finding));
        Ok(decoding)
    }

    fn part(&self) -> Part {
        let is_key = self.key_schema.is_some() && self.value_schema.is_none();
        self.part.unwrap_or(if is_key { Part::Key } else { Part::Value })
    }

    pub fn payload<'a>(&'a self, bytes: &'a [u8]) -> Payload<'a> {
        let headers = self
            .with_header
            .iter()
            .map(|(name, value)| Header { name: name.as_bytes(), value: Some(value) });
        Payload::new(self.part(), Some(bytes), headers)
    }
}

/// A registry that gave no answer is an input that cannot be read.
pub(crate) fn check_registries(decoding: &Decoding) -> Result<(), Failure> {
    decoding.failure().map_or(Ok(()), |failure| Err(Failure::Usage(failure)))
}

pub(crate) enum Input {
    Log(Log),
    Payload(Vec<u8>),
}

impl Input {
    pub fn log(&self) -> Option<&Log> {
        if let Self::Log(log) = self { Some(log) } else { None }
    }
}

impl InputArgs {
    /// Tells a payload from a log by its content, unless `--as` says which it is.
    pub fn open_either(&self) -> Result<Input, Failure> {
        let (path, is_named) = (self.path(), self.kind == Some(InputKind::Payload));
        let metadata = std::fs::metadata(path).ok().filter(|_| !is_dash(path));
        let is_large =
            metadata.as_ref().is_some_and(|it| it.is_dir() || it.len() >= SNIFFED_SIZE as u64);
        if !is_named && (self.kind.is_some() || is_large) {
            return self.open().map(Input::Log);
        }
        let unreadable = |cause| Failure::Usage(format!("cannot read {}: {cause}", self.name()));
        let mut stream: Box<dyn Read + Send> = match is_dash(path) {
            true => Box::new(io::stdin()),
            false => Box::new(std::fs::File::open(path).map_err(unreadable)?),
        };
        let (mut start, limit) =
            (Vec::new(), if is_named { MAX_PAYLOAD_SIZE + 1 } else { SNIFFED_SIZE });
        stream.by_ref().take(limit as u64).read_to_end(&mut start).map_err(unreadable)?;
        if start.len() > MAX_PAYLOAD_SIZE {
            return Err(Failure::Usage(format!(
                "a payload may have at most {}",
                Size(MAX_PAYLOAD_SIZE as u64)
            )));
        }
        Ok(match metadata {
            _ if is_named || is_payload(&start, path.to_str()) => Input::Payload(start),
            Some(metadata) if metadata.is_file() => Input::Log(self.open()?),
            _ => Input::Log(self.open_stream(io::Cursor::new(start).chain(stream))),
        })
    }
}
