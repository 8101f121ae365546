use clap::Args;
use recordscope_core::ops::epochs::EpochCheck;
use recordscope_core::scan::Filter;
use recordscope_core::text::json_line;

use crate::args::PartitionArgs;
use crate::console::Console;
use crate::failure::Failure;
use crate::show;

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
        self.partitions.for_each(console, |console, log, title| {
            let mut check = EpochCheck::new(log, self.end_of)?;
            console.wait_for(&mut check, log.size(&Filter::default()))?;
            let report = check.finish()?;
            if self.json {
                report.findings.iter().for_each(|finding| console.finding(finding));
                return console
                    .write(report.epochs.iter().map(json_line).collect::<String>().as_bytes());
            }
            console.report(&report, &report.findings, |page| {
                page.title(title);
                show::replicas::draw_epochs(page, &report, self.end_of.is_some())
            })
        })
    }
}
