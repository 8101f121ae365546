use clap::Args;
use recordscope_core::api::{CleanupPolicy, ReframeOptions};
use recordscope_core::payload::{Framing, SchemaId};
use recordscope_native::names_folder;

use crate::args::{FilterArgs, InputArgs};
use crate::console::Console;
use crate::decoding::{DecodeArgs, Wanted};
use crate::destination::OutputArgs;
use crate::failure::Failure;

const EXAMPLES: &str = "\
Examples:
  recordscope reframe value.json --schemas schemas/ --to confluent --schema-id 7 -o value.bin
  recordscope reframe orders-0 --schemas schemas/ --to confluent -o repaired.log
  recordscope reframe kafka://localhost:9092/orders --schemas schemas/ --to confluent --only-repaired -o repaired/
  recordscope reframe orders-0 --to confluent --map 7=100007 -o for-the-new-registry.log";

/// Repair a payload or the records of a log: add, strip or change the framing
#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("path", |arg| arg.help("A key or value, a segment, a folder, kafka://HOST:PORT/TOPIC, or - for standard input")))]
#[command(mut_arg("output", |arg| arg.help("The file to write, or - for standard output; a new folder for several partitions, or if it ends with /")))]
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

    /// Write only the records that change, without aborted and open ones, to be sent again
    #[arg(long)]
    only_repaired: bool,

    /// The topic's policy; under compact, keys with a later record are left out [default: what the input tells]
    #[arg(long, value_name = "compact|delete", requires = "only_repaired")]
    cleanup_policy: Option<CleanupPolicy>,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    filter: FilterArgs,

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
        let input = self.decode.open(&self.input, &self.filter.place, Wanted::Records, console)?;
        self.input.note_layers(&input);
        let filter = console.checked((&self.filter).into(), &input, true);
        let Self {
            to, schema_id, long_ids, zlib, skip_damage, only_repaired, cleanup_policy, ..
        } = self;
        let map = self.map.iter().copied().collect();
        let options = ReframeOptions {
            to,
            schema_id,
            map,
            long_ids,
            zlib,
            skip_damage,
            only_repaired,
            cleanup_policy,
        };
        let (inputs, path) = (self.decode.inputs(&self.input), &self.output.output);
        match names_folder(path) || input.reframes_to_folder(&filter, &path.to_string_lossy())? {
            true => self.output.write_folder(
                input.reframe_partitions(&filter, options)?,
                &inputs,
                console,
            ),
            false => self.output.write_binary(input.reframe(&filter, options)?, &inputs, console),
        }
    }
}
