use std::path::PathBuf;

use clap::Args;
use recordscope_core::api::{CutOptions, Filter};

use crate::args::{FilterArgs, InputArgs};
use crate::console::Console;
use crate::decoding::{DecodeArgs, Wanted};
use crate::destination::OutputArgs;
use crate::failure::Failure;
use crate::show::records::{RecordRows, TITLES};

/// List the records
#[derive(Args, Debug)]
#[command(
    after_help = "Examples:\n  recordscope records orders-0 --since '2h ago' --header LOG_ID --json\n  recordscope records orders-0 --schemas http://localhost:8081 --tail 10\n  recordscope records orders-0 --from-offset 120 --limit 5 --redact -o report.log"
)]
pub(crate) struct Records {
    /// Print one JSON object for each record
    #[arg(long)]
    json: bool,

    /// Print JSON with keys, values and header values in base64, exactly as stored
    #[arg(long)]
    raw: bool,

    /// Include transaction markers and other control records
    #[arg(long)]
    control: bool,

    /// Write the selected records to this file, as a valid segment with the markers of their
    /// transactions, instead of listing them
    #[arg(short, long, value_name = "OUT.log", conflicts_with = "raw")]
    output: Option<PathBuf>,

    /// In that file, fill keys, values and header values with zeros, and keep their sizes
    #[arg(long, requires = "output")]
    redact: bool,

    /// Replace that file if it exists
    #[arg(long, requires = "output")]
    force: bool,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    filter: FilterArgs,

    #[command(flatten)]
    decode: DecodeArgs,
}

impl Records {
    pub fn run(self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.json || self.raw;
        let input = self.decode.open(&self.input, &self.filter.place, Wanted::Records, console)?;
        self.input.note_layers(&input);
        let filter = console.checked(
            Filter { control: self.control, ..(&self.filter).into() },
            &input,
            false,
        );
        if let Some(output) = self.output {
            let options =
                CutOptions { redact: self.redact, skip_damage: true, show_secrets: false };
            let (output, run) = (
                OutputArgs { output, force: self.force, json: self.json },
                input.cut(&filter, options)?,
            );
            return output.write_binary(run, &self.decode.inputs(&self.input.path), console);
        }
        let listing = if console.json {
            input.record_lines(&filter, self.raw)?
        } else {
            let selection = input.select(&filter)?;
            selection.read_decoded(RecordRows(console.look, selection.decoding.clone()))
        };
        console.list(listing, TITLES, &input)
    }
}
