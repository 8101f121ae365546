//! The flags of the commands that decode.

use std::path::PathBuf;

use clap::Args;
use recordscope_core::api::{DecodeOptions, Error, Given, OpenOptions, PayloadOptions};
use recordscope_core::payload::{Consumer, Holds, Part, SchemaId};
use recordscope_native::{Input, LoadedSchemas, SchemaSources};

use crate::args::{InputArgs, PlaceArgs};
use crate::console::Console;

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
    /// One of text, json, int32, int64, float64, uuid, msgpack, cbor, windowed, bytes, and schema for data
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
    with_header: Vec<(Vec<u8>, Option<Vec<u8>>)>,

    /// Check JSON against its JSON Schema
    #[arg(long)]
    validate: bool,

    /// Show Debezium's dates and times as such, and not as numbers
    #[arg(long)]
    debezium_times: bool,

    /// Show those, and Avro's duration and big-decimal, which most libraries leave as bytes
    #[arg(long)]
    logical_types: bool,

    /// Show or copy SASL credentials, delegation tokens and sensitive settings
    #[arg(long)]
    show_secrets: bool,
}

fn parse_header(text: &str) -> Result<(Vec<u8>, Option<Vec<u8>>), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write NAME=BASE64")?;
    let value = base64_simd::forgiving_decode_to_vec(value.as_bytes());
    Ok((name.into(), Some(value.map_err(|_| "the value after = must be base64")?)))
}

/// What a command would like its input to be.
pub(crate) enum Wanted {
    Records,
    /// A tool's output with one record counts as that record's payload.
    PayloadIfOne,
    /// The same, for this text in place of the input.
    Typed(String),
}

impl DecodeArgs {
    /// Loads the schemas first, since they settle how a text is read.
    pub fn open(
        &self,
        input: &InputArgs,
        place: &PlaceArgs,
        wanted: Wanted,
        console: &mut Console,
    ) -> Result<Input, Error> {
        let LoadedSchemas { decoding, findings: damage, .. } =
            SchemaSources::from(self).load_for(&input.client(), self.into())?;
        damage.iter().for_each(|finding| console.finding(finding));
        let prefers_payload = !matches!(wanted, Wanted::Records);
        let options =
            OpenOptions { decoding, prefers_payload, ..input.options(place.api.as_deref()) };
        let opened = match wanted {
            Wanted::Typed(text) => input
                .opener()?
                .open_given(Given::bytes(text), &OpenOptions { is_typed: true, ..options }),
            _ => input.open_with(options),
        };
        opened?.in_record(PayloadOptions { headers: self.with_header.clone() })
    }

    /// The same with these places of schemas, if there are any.
    pub fn with_schemas(self, schemas: Vec<PathBuf>) -> Self {
        if schemas.is_empty() { self } else { Self { schemas, ..self } }
    }

    /// All that a command reads: its data, and the schemas.
    pub fn inputs(&self, data: &InputArgs) -> Vec<PathBuf> {
        [data.paths(), SchemaSources::from(self).paths()].concat()
    }
}

impl From<&DecodeArgs> for SchemaSources {
    fn from(args: &DecodeArgs) -> Self {
        Self {
            places: args.schemas.clone(),
            key_schema: args.key_schema.clone(),
            value_schema: args.value_schema.clone(),
            reader_schema: args.reader_schema.clone(),
            ..Self::default()
        }
    }
}

impl From<&DecodeArgs> for DecodeOptions {
    fn from(args: &DecodeArgs) -> Self {
        Self {
            key_format: args.key_format,
            value_format: args.value_format,
            message_type: args.message_type.clone(),
            reader_schema_id: args.reader_schema_id,
            part: args.part,
            expect: args.expect,
            validate: args.validate,
            debezium_times: args.debezium_times,
            logical_types: args.logical_types,
            show_secrets: args.show_secrets,
            ..Self::default()
        }
    }
}
