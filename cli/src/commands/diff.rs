use std::path::PathBuf;

use clap::Args;

use crate::args::PartitionArgs;
use crate::console::Console;
use crate::failure::Failure;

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
        let leader = self.leader.input.open(None)?;
        let followers = self.leader.input.open_others(&[self.follower])?;
        console.answer_each(leader.diff(&followers[0], (&self.leader).into())?)
    }
}
