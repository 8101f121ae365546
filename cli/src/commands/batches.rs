use clap::Args;

use crate::args::{FilterArgs, InputArgs};
use crate::console::Console;
use crate::decoding::{DecodeArgs, Wanted};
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

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    filter: FilterArgs,

    #[command(flatten)]
    decode: DecodeArgs,
}

impl Batches {
    pub fn run(self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.json;
        let input = self.decode.open(&self.input, &self.filter.place, Wanted::Records, console)?;
        self.input.note_layers(&input);
        let (filter, look) = (console.checked((&self.filter).into(), &input, false), console.look);
        let listing = match self.json {
            true => input.batch_lines(&filter, self.records)?,
            false => {
                let selection = input.select(&filter)?;
                let records = self.records.then(|| RecordRows(look, selection.decoding.clone()));
                selection.read(BatchRows { look, records })
            }
        };
        console.list(listing, TITLES, &input)
    }
}
