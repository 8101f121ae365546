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
    mut_arg("path", |path| path.value_name("LEADER").help("The leader's replica: a partition's folder, a segment or a log directory"))
)]
#[command(mut_arg("more", |more| more.required(true).num_args(1).action(clap::ArgAction::Set).value_name("FOLLOWER").help("The replica that will fetch from it")))]
pub(crate) struct Diff {
    /// Print one JSON object for each partition
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    leader: PartitionArgs,
}

impl Diff {
    pub fn run(self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.json;
        let (leader, followers) = self.leader.input.open_each()?;
        console.answer_each(leader.diff(&followers[0], (&self.leader).into())?)
    }
}
