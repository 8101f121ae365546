use clap::Args;
use recordscope_core::open::Input;
use recordscope_core::ops::reframe::{ReframeOptions, Reframing};
use recordscope_core::payload::{Framing, SchemaId};

use crate::args::{InputArgs, PlaceArgs, ViewArgs};
use crate::console::Console;
use crate::decoding::{DecodeArgs, check_registries};
use crate::destination::OutputArgs;
use crate::failure::Failure;
use crate::show;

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
    pub fn run(mut self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.output.json;
        let mut options = ReframeOptions::new(self.to);
        (options.schema_id, options.map) = (self.schema_id, self.map.iter().copied().collect());
        (options.long_ids, options.zlib, options.skip_damage) =
            (self.long_ids, self.zlib, self.skip_damage);
        let open = |options: &_| self.input.open_with(options);
        let (input, decoding) =
            self.decode.open(self.input.options(), open, &mut self.place, console)?;
        self.input.note_form(input.form());
        let mut destination =
            self.output.create(&self.decode.inputs(self.input.path()), console)?;
        let report = match &input {
            Input::Payload(lone) => {
                let (bytes, report) = lone.reframe(&decoding, self.decode.payload(lone), &options);
                destination.write(&bytes.unwrap_or_default(), console)?;
                report
            }
            Input::Log(log) => {
                let mut filter = self.place.filter(log, console);
                self.view.apply(&mut filter);
                let mut reframing =
                    Reframing::new(log, &decoding, &filter, options, &self.input.threads());
                destination.take_all(&mut reframing, log.size(&filter), console)?;
                reframing.report()
            }
        };
        check_registries(&decoding)?;
        let name = destination.name.clone();
        let draw = |page: &mut show::Page| {
            show::reframe::draw(page, &name, self.to, input.log().is_some(), &report)
        };
        if destination.keep_unless(report.refused)? {
            return console.report(&report, &report.findings, draw);
        }
        console.report_aside(&report, &report.findings, draw);
        Ok(())
    }
}
