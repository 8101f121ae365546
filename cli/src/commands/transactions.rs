use clap::Args;
use recordscope_core::ops::transactions::TransactionScan;
use recordscope_core::scan::Filter;

use crate::args::PartitionArgs;
use crate::console::Console;
use crate::failure::Failure;
use crate::show;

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
        self.partitions.for_each(console, |console, log, title| {
            let mut scan = TransactionScan::new(log)?;
            console.wait_for(&mut scan, log.size(&Filter::default()))?;
            let report = scan.finish()?;
            console.report(&report, &report.findings, |page| {
                page.title(title);
                show::transactions::draw(page, &report, title.is_none())
            })
        })
    }
}
