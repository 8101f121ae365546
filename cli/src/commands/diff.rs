use std::path::PathBuf;

use clap::Args;
use recordscope_core::ops::diff::{self, pair_replicas};
use recordscope_core::scan::Filter;

use crate::args::{PartitionArgs, partition_title};
use crate::console::Console;
use crate::failure::Failure;
use crate::show;

/// Compare two replicas, and say what the follower will truncate
///
/// For two log directories, it compares each partition that both hold.
#[derive(Args, Debug)]
#[command(
    after_help = "Example:\n  recordscope diff broker-2/orders-0 broker-1/orders-0",
    mut_arg("path", |path| path.index(1).value_name("LEADER").help("The leader's replica: a partition's folder, a segment or a log directory"))
)]
pub(crate) struct Diff {
    /// Print one JSON object for each partition
    #[arg(long)]
    json: bool,

    /// The replica that will fetch from it
    #[arg(value_name = "FOLLOWER", index = 2)]
    follower: PathBuf,

    #[command(flatten)]
    leader: PartitionArgs,
}

impl Diff {
    pub fn run(self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.json;
        let (leaders, _) = self.leader.open()?;
        let (followers, _) = self.leader.at(&self.follower).open()?;
        let (pairs, unpaired) = pair_replicas(&leaders, &followers);
        if pairs.is_empty() {
            return Err(Failure::Usage("the two have no partition in common".into()));
        }
        unpaired.inspect(|finding| console.finding(finding));
        for (number, (leader, follower)) in pairs.iter().enumerate() {
            let mut diff = diff::Diff::new(leader, follower, &self.leader.input.threads())?;
            let sizes = [leader, follower].map(|log| log.size(&Filter::default()));
            console.wait_for(&mut diff, sizes.into_iter().sum())?;
            let report = diff.finish()?;
            console.report(&report, &report.findings, |page| {
                page.title(partition_title(leader, number, pairs.len()).as_deref());
                show::replicas::draw_diff(page, &report)
            })?;
        }
        Ok(())
    }
}
