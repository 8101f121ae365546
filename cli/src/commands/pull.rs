use std::path::PathBuf;

use clap::Args;
use recordscope_core::api::{Filter, PullReport};
use recordscope_native::{PullOutput, is_cluster, leave_nothing_on_signals};

use crate::args::{InputArgs, PlaceArgs, is_dash, sought_time};
use crate::console::Console;
use crate::failure::Failure;

/// Save a cluster's partitions as a broker's folders; run again, it goes on
#[derive(Args, Debug)]
#[command(
    after_help = "Examples:\n  recordscope pull kafka://localhost:9092/orders -o saved\n  recordscope pull kafka://broker:9093/orders/3 --since \"2h ago\" --command-config client.properties -o saved"
)]
#[command(mut_arg("more", |more| more.hide(true)))]
pub(crate) struct Pull {
    /// A new or empty folder, or one that pull has made
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,

    /// Start at the batch with this offset
    #[arg(long, value_name = "OFFSET")]
    from_offset: Option<i64>,

    /// End with the batch that has this offset
    #[arg(long, value_name = "OFFSET")]
    to_offset: Option<i64>,

    /// Start at the first record of this time or later
    #[arg(long, value_name = "TIME", value_parser = sought_time)]
    since: Option<i64>,

    /// End before the first record after this time
    #[arg(long, value_name = "TIME", value_parser = sought_time)]
    until: Option<i64>,

    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    place: PlaceArgs,
}

impl Pull {
    pub fn run(self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.json;
        if is_dash(&self.output) || !is_cluster(&self.input.path) {
            return Err(Failure::Usage(
                "pull takes kafka://HOST:PORT/TOPIC, and a folder after -o",
            ));
        }
        let Self { from_offset, to_offset, since, until, .. } = self;
        let filter = Filter { from_offset, to_offset, since, until, ..Filter::default() };
        let partitions = self.input.open(None)?.partitions((&self.place).into())?;
        if partitions.is_empty() {
            return Err(Failure::Usage(
                "the cluster has no such topic and partition that this user may see",
            ));
        }
        leave_nothing_on_signals();
        let (mut output, mut all) = (PullOutput::open(&self.output)?, PullReport::default());
        for partition in partitions {
            let run = output.start(partition.log(), &filter)?;
            let own = console.drive(run, |_, step| {
                Ok(step.output.into_iter().try_for_each(|next| output.write(next))?)
            })?;
            all.partitions.extend(own.partitions);
            all.findings.extend(own.findings);
        }
        console.report(&all, &self.output.display().to_string())
    }
}
