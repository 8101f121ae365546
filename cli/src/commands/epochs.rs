use clap::Args;
use recordscope_core::api::EpochsOptions;
use recordscope_core::text::json_line;

use crate::args::PartitionArgs;
use crate::console::Console;
use crate::failure::Failure;

/// List the leader epochs, and check their checkpoint against the batches
#[derive(Args, Debug)]
#[command(
    after_help = "Examples:\n  recordscope epochs orders-0\n  recordscope epochs orders-0 --end-of 7"
)]
pub(crate) struct Epochs {
    /// Say where this epoch ends, as a broker answers OffsetForLeaderEpoch
    #[arg(long, value_name = "EPOCH", allow_negative_numbers = true)]
    end_of: Option<i32>,

    /// Print one JSON object for each epoch
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    partitions: PartitionArgs,
}

impl Epochs {
    pub fn run(self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.json;
        let input = self.partitions.input.open(None)?;
        let run = input.epochs((&self.partitions).into(), EpochsOptions { end_of: self.end_of })?;
        if !self.json {
            return console.answer_each(run);
        }
        let answers = console.drive(run, |_, _| Ok(()))?;
        answers.findings.iter().for_each(|finding| console.finding(finding));
        answers.reports.iter().try_for_each(|(_, report)| {
            report.findings.iter().for_each(|finding| console.finding(finding));
            console.write(String::from_iter(report.epochs.iter().map(json_line)).as_bytes())
        })
    }
}
