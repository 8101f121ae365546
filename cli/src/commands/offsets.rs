use clap::{ArgGroup, Args};
use recordscope_core::ops::offsets::{OffsetLookup, check_max, offsets_before, parse_moment};
use recordscope_core::scan::{Filter, Isolation};
use recordscope_native::now;

use crate::args::PartitionArgs;
use crate::console::Console;
use crate::failure::Failure;
use crate::show;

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
    #[arg(long, value_name = "LEVEL", conflicts_with = "before")]
    isolation: Option<Isolation>,

    /// Answer as the old getOffsetsBefore, which goes by the segments' modification times
    #[arg(long, value_name = "TIME", group = "question", value_parser = moment, allow_negative_numbers = true)]
    before: Option<i64>,

    /// At most N of those offsets [default: all]
    #[arg(long, value_name = "N", conflicts_with = "time", value_parser = max, allow_negative_numbers = true)]
    max: Option<usize>,

    /// Print one JSON object for each partition
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    partitions: PartitionArgs,
}

fn moment(text: &str) -> Result<i64, String> {
    parse_moment(text, now())
}

fn max(text: &str) -> Result<usize, String> {
    check_max(text.parse().map_err(|error| format!("{error}"))?)
}

impl Offsets {
    pub fn run(self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.json;
        self.partitions.for_each(console, |console, log, title| {
            if let Some(time) = self.before {
                let answer = offsets_before(log, time, self.max, now())?;
                return console.report(&answer, &answer.findings, |page| {
                    page.title(title);
                    show::offsets::draw_before(page, &answer)
                });
            }
            let (time, isolation) =
                (self.time.unwrap_or_default(), self.isolation.unwrap_or_default());
            let mut lookup = OffsetLookup::new(log, time, isolation)?;
            console.wait_for(&mut lookup, log.size(&Filter::default()))?;
            let answer = lookup.finish()?;
            console.report(&answer, &answer.findings, |page| {
                page.title(title);
                show::offsets::draw_time(page, &answer)
            })
        })
    }
}
