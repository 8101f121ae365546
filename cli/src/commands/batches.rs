use clap::Args;
use recordscope_core::api::DecodeOptions;
use recordscope_core::payload::Decoding;

use crate::args::{FilterArgs, InputArgs};
use crate::console::Console;
use crate::failure::Failure;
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
        let shown = DecodeOptions { show_secrets: self.show_secrets, ..Default::default() };
        let decoding = Decoding::default().with_options(shown)?;
        let input = self.input.open(self.filter.place.api.as_deref())?.decoded_by(decoding.clone());
        let (filter, look) = (console.checked((&self.filter).into(), &input, false), console.look);
        let records = self.records.then_some(RecordRows(look, decoding));
        let listing = match self.json {
            true => input.batch_lines(&filter, self.records)?,
            false => input.select(&filter)?.read(BatchRows { look, records }),
        };
        console.list(listing, TITLES, &input)
    }
}
