use clap::Args;
use recordscope_core::api::{Filter, RequestOptions, View};
use recordscope_core::text::json_line;

use crate::args::{InputArgs, PlaceArgs, sought_time};
use crate::console::Console;
use crate::failure::Failure;
use crate::show::requests::{TITLES, row};

const EXAMPLES: &str = "\
Examples:
  tcpdump -i any -w kafka.pcap port 9092
  recordscope requests kafka.pcap --errors
  recordscope requests kafka.pcap --api produce --slower-than 100 --json";

/// List the requests in a packet capture, with their latency and errors
#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("path", |arg| arg.help("A pcap or pcapng file, or - for standard input")))]
pub(crate) struct Requests {
    /// Print one JSON object for each request
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    select: SelectArgs,
}

#[derive(Args, Debug)]
#[command(next_help_heading = "Filters (bounds are inclusive)")]
struct SelectArgs {
    /// Only those whose response has an error code
    #[arg(long)]
    errors: bool,

    /// Only those that took at least this many milliseconds, or got no answer
    #[arg(long, value_name = "MS")]
    slower_than: Option<f64>,

    /// The earliest time of capture: epoch milliseconds, ISO 8601 (UTC by default) or "2h ago"
    #[arg(long, value_name = "TIME", value_parser = sought_time)]
    since: Option<i64>,

    /// The latest time
    #[arg(long, value_name = "TIME", value_parser = sought_time)]
    until: Option<i64>,

    #[command(flatten)]
    place: PlaceArgs,

    /// Stop after N
    #[arg(long, value_name = "N")]
    limit: Option<u64>,

    /// Only the last N
    #[arg(long, value_name = "N")]
    tail: Option<u64>,
}

impl Requests {
    pub fn run(self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.json;
        let SelectArgs { errors, slower_than, since, until, place, limit, tail } = self.select;
        let (input, look) = (self.input.open(place.api.as_deref())?, console.look);
        let filter = Filter { since, until, limit, tail, ..View::from(&place).into() };
        let calls = input.requests(
            &console.checked(filter, &input, false),
            RequestOptions { errors, slower_than },
        )?;
        let line = move |call: &_| if self.json { json_line(call) } else { row(look, call) };
        let lines = calls.map(move |calls, _| String::from_iter(calls.iter().map(line)).into());
        console.list(lines, TITLES, &input)
    }
}
