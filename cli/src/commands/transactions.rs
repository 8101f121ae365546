use clap::Args;

use crate::args::PartitionArgs;
use crate::console::Console;
use crate::failure::Failure;

/// List transactions and producers, and say what holds read_committed consumers back
#[derive(Args, Debug)]
#[command(
    after_help = "Examples:\n  recordscope transactions payments-0\n  recordscope transactions /var/lib/kafka --json | jq 'select(.held_back_by)'"
)]
pub(crate) struct Transactions {
    /// Print one JSON object for each partition
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    partitions: PartitionArgs,
}

impl Transactions {
    pub fn run(self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.json;
        let input = self.partitions.input.open(None)?;
        console.answer_each(input.transactions((&self.partitions).into())?)
    }
}
