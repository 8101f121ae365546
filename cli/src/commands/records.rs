use std::path::PathBuf;

use clap::Args;
use recordscope_core::ops::convert::{Conversion, ConvertOptions};
use recordscope_core::ops::records::RecordLines;

use crate::args::{FilterArgs, InputArgs};
use crate::console::Console;
use crate::decoding::{DecodeArgs, check_registries};
use crate::destination::Destination;
use crate::failure::Failure;
use crate::show::Listing;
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
    pub fn run(mut self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.json || self.raw;
        let log = self.input.open()?;
        let decoding = self.decode.load_for_listing(&mut self.filter.place, &log, console)?;
        let (mut filter, threads) = (self.filter.filter(&log, console), self.input.threads());
        filter.control = self.control;
        if let Some(path) = &self.output {
            let mut options = ConvertOptions::default();
            (options.redact, options.skip_damage) = (self.redact, true);
            options.show_secrets = decoding.options().show_secrets;
            let inputs = self.decode.inputs(self.input.path());
            let destination = Destination::create(path, &inputs, self.force, console)?;
            return destination.fill(
                Conversion::cut(&log, &filter, options, &threads),
                log.size(&filter),
                console,
            );
        }
        let steps = if console.json {
            let mut lines = RecordLines::default();
            (lines.raw, lines.decoding) = (self.raw, decoding.clone());
            match self.raw {
                true => log.read(lines, &filter, &threads),
                false => decoding.read_live(&log, lines, &filter, &threads),
            }
        } else {
            decoding.read_live(&log, RecordRows(console.look, decoding.clone()), &filter, &threads)
        };
        let mut listing = Listing::new(TITLES, log.is_folder());
        console.follow(steps, log.size(&filter), |console, rows, origin| {
            listing.write(console, &rows, origin)
        })?;
        check_registries(&decoding)
    }
}
