use clap::Args;
use recordscope_core::api::InspectOptions;

use crate::args::{FilterArgs, InputArgs};
use crate::console::Console;
use crate::decoding::{DecodeArgs, Wanted};
use crate::failure::Failure;

/// Say what the input is and what is wrong with it
#[derive(Args, Debug)]
#[command(after_help = "Example:\n  recordscope inspect /var/lib/kafka/orders-0")]
pub(crate) struct Inspect {
    /// Print one JSON object
    #[arg(long)]
    json: bool,

    /// Show a label in place of each key
    #[arg(long)]
    redact: bool,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    filter: FilterArgs,

    #[command(flatten)]
    decode: DecodeArgs,
}

impl Inspect {
    pub fn run(self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.json;
        let input = self.decode.open(&self.input, &self.filter.place, Wanted::Records, console)?;
        let filter = console.checked((&self.filter).into(), &input, false);
        let options = InspectOptions { redact: self.redact, ..InspectOptions::default() };
        console.answer(input.inspect_with(&filter, options)?, &self.input.name())
    }
}
