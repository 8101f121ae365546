use clap::Args;
use recordscope_core::ops::batches::BatchLines;
use recordscope_core::payload::{DecodeOptions, Decoding};

use crate::args::{FilterArgs, InputArgs};
use crate::console::Console;
use crate::failure::Failure;
use crate::show::Listing;
use crate::show::batches::{BatchRows, TITLES};
use crate::show::records::RecordRows;

/// List the batches
///
/// A filter selects the batches that hold a matching record; --limit and --tail count batches.
#[derive(Args, Debug)]
#[command(after_help = "Example:\n  recordscope batches 00000000000000000000.log --records --json")]
pub(crate) struct Batches {
    /// Decompress each batch, and list its records too
    #[arg(long)]
    records: bool,

    /// Print one JSON object for each batch
    #[arg(long)]
    json: bool,

    /// Among the records, show the passwords, SCRAM credentials and tokens of a metadata log
    #[arg(long)]
    show_secrets: bool,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    filter: FilterArgs,
}

impl Batches {
    pub fn run(self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.json;
        let log = self.input.open()?;
        let (filter, threads) = (self.filter.filter(&log, console), self.input.threads());
        let steps = if self.json {
            let mut lines = BatchLines::default();
            (lines.with_records, lines.with_origin) =
                (self.records, log.is_folder() || log.has_record_sets());
            lines.show_secrets = self.show_secrets;
            log.read(lines, &filter, &threads)
        } else {
            let mut options = DecodeOptions::default();
            options.show_secrets = self.show_secrets;
            let decoding = Decoding::default().with_options(options);
            let decoding = decoding.map_err(|error| Failure::Usage(error.to_string()))?;
            let records = self.records.then_some(RecordRows(console.look, decoding));
            log.read(BatchRows { look: console.look, records }, &filter, &threads)
        };
        let mut listing = Listing::new(TITLES, log.is_folder());
        console.follow(steps, log.size(&filter), |console, rows, origin| {
            listing.write(console, &rows, origin)
        })
    }
}
