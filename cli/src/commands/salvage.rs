use std::path::PathBuf;

use clap::Args;
use recordscope_core::api::SalvageOptions;
use recordscope_core::text::parse_size;
use recordscope_native::{OutputFiles, leave_nothing_on_signals};

use crate::args::{InputArgs, is_dash};
use crate::console::Console;
use crate::destination::on_disk;
use crate::failure::Failure;

/// Write a new segment or partition with every intact batch, and say what is lost
#[derive(Args, Debug)]
#[command(
    after_help = "Examples:\n  recordscope salvage /var/lib/kafka/orders-0 -o /backup/orders-0\n  recordscope salvage damaged.log -o intact.log"
)]
#[command(mut_arg("more", |more| more.hide(true)))]
pub(crate) struct Salvage {
    /// A new or empty folder; for a segment, also a file. It appears whole or not at all
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,

    /// Replace that file if it exists. A folder is never replaced
    #[arg(long)]
    force: bool,

    /// The topic's index.interval.bytes [default: 4096]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    index_interval: Option<u64>,

    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    input: InputArgs,
}

impl Salvage {
    pub fn run(self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.json;
        if is_dash(&self.output) {
            return Err(Failure::Usage("salvage writes files; name a file or a folder after -o"));
        }
        if !self.input.more.is_empty() {
            return Err(Failure::Usage("salvage takes one input; give the segments' folder"));
        }
        let (input, read) = (self.input.open(None)?, [on_disk(&self.input.path)]);
        leave_nothing_on_signals();
        let mut output =
            OutputFiles::create(&self.output, &read, input.log().is_folder(), self.force)?;
        let segment_name = output.segment_name().map(Into::into);
        let run =
            input.salvage(SalvageOptions { segment_name, index_interval: self.index_interval })?;
        let report = console.drive(run, |_, step| {
            Ok(step.output.iter().try_for_each(|chunk| output.write(chunk))?)
        })?;
        if !report.refused {
            output.commit()?;
        }
        console.report(&report, &self.output.display().to_string())
    }
}
