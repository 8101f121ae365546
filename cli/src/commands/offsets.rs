use clap::{ArgGroup, Args};
use recordscope_core::api::{Isolation, OffsetsOptions};
use recordscope_core::text::{now, parse_moment};

use crate::args::PartitionArgs;
use crate::console::Console;
use crate::failure::Failure;

/// Look up the offset for a time, as a broker would
///
/// For a log directory, it answers for each partition.
#[derive(Args, Debug)]
#[command(
    group = ArgGroup::new("question").required(true),
    after_help = "Examples:\n  recordscope offsets orders-0 --time '2h ago'\n  recordscope offsets /var/lib/kafka --topic orders --time latest\n  recordscope offsets orders-0 --before 2024-06-10 --max 1"
)]
pub(crate) struct Offsets {
    /// The first record at or after this: epoch milliseconds, ISO 8601 (UTC by default), "2h ago",
    /// earliest, latest or max-timestamp
    #[arg(long, value_name = "TIME", group = "question", value_parser = moment, allow_negative_numbers = true)]
    time: Option<i64>,

    /// With read_committed, answer only below the last stable offset [default: read_uncommitted]
    #[arg(long, value_name = "LEVEL")]
    isolation: Option<Isolation>,

    /// Answer as the old getOffsetsBefore, which goes by the segments' modification times
    #[arg(long, value_name = "TIME", group = "question", value_parser = moment, allow_negative_numbers = true)]
    before: Option<i64>,

    /// At most N of those offsets [default: all]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    max: Option<i64>,

    /// Print one JSON object for each partition
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    partitions: PartitionArgs,
}

fn moment(text: &str) -> Result<i64, String> {
    parse_moment(text, now())
}

impl Offsets {
    pub fn run(self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.json;
        let Self { time, isolation, before, max, .. } = self;
        let (input, options) =
            (self.partitions.input.open(None)?, OffsetsOptions { time, isolation, before, max });
        console.answer_each(input.offsets((&self.partitions).into(), options)?)
    }
}
