use clap::Args;
use recordscope_core::api::ReframeOptions;
use recordscope_core::payload::{Framing, SchemaId};

use crate::args::{InputArgs, PlaceArgs, ViewArgs};
use crate::console::Console;
use crate::decoding::{DecodeArgs, Wanted};
use crate::destination::OutputArgs;
use crate::failure::Failure;

const EXAMPLES: &str = "\
Examples:
  recordscope reframe value.json --schemas schemas/ --to confluent --schema-id 7 -o value.bin
  recordscope reframe orders-0 --schemas schemas/ --to confluent -o repaired.log
  recordscope reframe orders-0 --to confluent --map 7=100007 -o for-the-new-registry.log";

/// Repair a payload or every record of a log: add, strip or change the framing
#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("path", |arg| arg.help("A key or value, a segment, a partition's folder, or - for standard input")))]
pub(crate) struct Reframe {
    /// confluent, confluent-header, apicurio, apicurio-header, glue, avro-single-object, avro-container or none
    #[arg(long, value_name = "FRAMING")]
    to: Framing,

    /// The schema and the new id, a number or a UUID; in a log, of the records that lack a usable one
    #[arg(long, value_name = "ID")]
    schema_id: Option<SchemaId>,

    /// Replace one id with another; may be repeated
    #[arg(long, value_name = "OLD=NEW", value_parser = parse_mapping)]
    map: Vec<(SchemaId, SchemaId)>,

    /// Write Apicurio's id in 8 bytes, and not in 4
    #[arg(long)]
    long_ids: bool,

    /// Compress with zlib inside Glue's frame
    #[arg(long)]
    zlib: bool,

    /// Leave damaged batches out, instead of refusing
    #[arg(long)]
    skip_damage: bool,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    place: PlaceArgs,

    #[command(flatten)]
    view: ViewArgs,

    #[command(flatten)]
    decode: DecodeArgs,
}

fn parse_mapping(text: &str) -> Result<(SchemaId, SchemaId), String> {
    let (old, new) = text.split_once('=').ok_or("write OLD=NEW, as in 7=100007")?;
    Ok((old.parse()?, new.parse()?))
}

impl Reframe {
    pub fn run(self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.output.json;
        let input = self.decode.open(&self.input, &self.place, Wanted::Records, console)?;
        self.input.note_layers(&input);
        let (view, map) = (self.view.of(&self.place), self.map.iter().copied().collect());
        console.checked(view.clone().into(), &input, true);
        let Self { to, schema_id, long_ids, zlib, skip_damage, .. } = self;
        let run = input
            .reframe(view, ReframeOptions { to, schema_id, map, long_ids, zlib, skip_damage })?;
        self.output.write_binary(run, &self.decode.inputs(&self.input), console)
    }
}
