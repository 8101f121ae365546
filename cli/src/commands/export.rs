use clap::Args;
use recordscope_core::api::{Error, Filter};
use recordscope_core::table::TableOptions;
use recordscope_native::{ExportFormat, ExportReport, export};

use crate::args::{FilterArgs, InputArgs, columns_in};
use crate::console::Console;
use crate::decoding::{DecodeArgs, Wanted};
use crate::destination::OutputArgs;
use crate::failure::Failure;

/// Write the records as a table: Parquet, Arrow, JSON Lines or CSV
///
/// The records of aborted transactions are left out and counted, unless --columns names
/// `transaction`, or --raw or --isolation is given.
#[derive(Args, Debug)]
#[command(
    after_help = "Examples:\n  recordscope export orders-0 --schemas schemas/ -o orders.parquet\n  recordscope export users-0 --latest-per-key --columns 'key,value.*' -o users.csv"
)]
#[command(mut_arg("output", |arg| arg.value_name("OUT.{parquet,arrow,jsonl,csv}")))]
pub(crate) struct Export {
    /// The format [default: by the extension of OUT]
    #[arg(long, value_name = "parquet|arrow|jsonl|csv")]
    format: Option<ExportFormat>,

    /// Only these columns; value.NAME is a field of the value, and value.* each field
    #[arg(long, value_name = "NAME,...")]
    columns: Vec<String>,

    /// Only the last plain or committed record of each key, unless it is a tombstone: a compacted topic's state
    #[arg(long)]
    latest_per_key: bool,

    /// Keep keys and values as bytes
    #[arg(long)]
    raw: bool,

    /// Include transaction markers and other control records
    #[arg(long)]
    control: bool,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    filter: FilterArgs,

    #[command(flatten)]
    decode: DecodeArgs,
}

impl Export {
    pub fn run(self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.output.json;
        match self.write(console) {
            Err(Failure::Api(Error::Refused(refusal))) => {
                self.output.conclude(&ExportReport::of_refusal(*refusal), console)
            }
            other => other,
        }
    }

    fn write(&self, console: &mut Console) -> Result<(), Failure> {
        let format = ExportFormat::choose(self.format, &self.output.output)?;
        let input = self.decode.open(&self.input, &self.filter.place, Wanted::Records, console)?;
        self.input.note_layers(&input);
        let filter = console.checked(
            Filter { control: self.control, ..(&self.filter).into() },
            &input,
            false,
        );
        let Self { raw, latest_per_key, .. } = *self;
        let options =
            TableOptions { raw, latest_per_key, columns: columns_in(&self.columns), schema: None };
        let (run, inputs) = (
            export(input.table(&filter, options)?, format, self.output.can_start_over())?,
            self.decode.inputs(&self.input),
        );
        match format {
            ExportFormat::Text(_) => self.output.write(run, &inputs, console),
            _ => self.output.write_binary(run, &inputs, console),
        }
    }
}
