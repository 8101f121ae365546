//! One file for each command: its flags, and what it calls.

mod audit;
mod batches;
mod build;
mod bytes;
mod compat;
mod completions;
mod convert;
mod count;
mod diff;
mod dump_log;
mod epochs;
mod explain;
mod export;
mod groups;
mod inspect;
mod offsets;
mod pull;
mod records;
mod reframe;
mod requests;
mod salvage;
mod transactions;
mod verify;

use clap::{Parser, Subcommand};
use jiff::tz::TimeZone;

use crate::args::parse_zone;
use crate::console::Console;
use crate::failure::Failure;

const EXAMPLES: &str = "\
Examples:
  recordscope 00000000000000000000.log      what is this, and what is wrong with it?
  recordscope records orders-0 --tail 10    the last records of a partition
  recordscope kafka://localhost:9092/orders the same, on a live cluster
  recordscope count orders-0 --by key       how many records has each key?
  recordscope audit data/ --topic orders    are there duplicates, and why is the disk full?
  recordscope compat orders-0               which clients can read it, from which brokers?

Exit status: 0 fine or only warnings, 1 an error in the data or a refusal, 2 wrong usage or unreadable input.";

/// Reads Kafka's bytes without a broker: shows what they mean and what is wrong with them.
///
/// Without a command, it inspects INPUT.
#[derive(Debug, Parser)]
#[command(name = "recordscope", bin_name = "recordscope", version, after_help = EXAMPLES, arg_required_else_help = true)]
#[command(override_usage = "recordscope <INPUT>\n       recordscope <COMMAND> [OPTIONS] <INPUT>")]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub command: Command,

    /// Show times in this zone, and read them in it: Europe/Berlin, +05:30 or local [default: UTC]
    #[arg(long, global = true, value_name = "ZONE", allow_hyphen_values = true, value_parser = parse_zone)]
    pub tz: Option<TimeZone>,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    Inspect(inspect::Inspect),
    Batches(batches::Batches),
    Records(records::Records),
    Count(count::Count),
    Requests(requests::Requests),
    Export(export::Export),
    Bytes(bytes::Bytes),
    Explain(explain::Explain),
    Audit(audit::Audit),
    Reframe(reframe::Reframe),
    Offsets(offsets::Offsets),
    Transactions(transactions::Transactions),
    Epochs(epochs::Epochs),
    Diff(diff::Diff),
    Groups(groups::Groups),
    Pull(pull::Pull),
    Build(build::Build),
    Convert(convert::Convert),
    Compat(compat::Compat),
    Verify(verify::Verify),
    Salvage(salvage::Salvage),
    DumpLog(dump_log::DumpLog),
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self, console: &mut Console) -> Result<(), Failure> {
        match self {
            Self::Inspect(command) => command.run(console),
            Self::Batches(command) => command.run(console),
            Self::Records(command) => command.run(console),
            Self::Audit(command) => command.run(console),
            Self::Count(command) => command.run(console),
            Self::Requests(command) => command.run(console),
            Self::Export(command) => command.run(console),
            Self::Bytes(command) => command.run(console),
            Self::Explain(command) => command.run(console),
            Self::Reframe(command) => command.run(console),
            Self::Offsets(command) => command.run(console),
            Self::Transactions(command) => command.run(console),
            Self::Epochs(command) => command.run(console),
            Self::Diff(command) => command.run(console),
            Self::Groups(command) => command.run(console),
            Self::Pull(command) => command.run(console),
            Self::Build(command) => command.run(console),
            Self::Convert(command) => command.run(console),
            Self::Compat(command) => command.run(console),
            Self::Verify(command) => command.run(console),
            Self::Salvage(command) => command.run(console),
            Self::DumpLog(command) => command.run(console),
            Self::Completions(command) => command.run(console),
        }
    }
}
