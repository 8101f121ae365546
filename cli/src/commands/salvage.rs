use std::path::PathBuf;

use clap::Args;
use recordscope_core::ops::salvage::{self, SalvageOptions};
use recordscope_core::scan::Filter;
use recordscope_core::text::parse_size;
use recordscope_native::{SalvageOutput, leave_nothing_on_signals};

use crate::args::{InputArgs, is_dash};
use crate::console::Console;
use crate::destination::on_disk;
use crate::failure::Failure;
use crate::show;

/// Write a new segment or partition with every intact batch, and say what is lost
#[derive(Args, Debug)]
#[command(
    after_help = "Examples:\n  recordscope salvage /var/lib/kafka/orders-0 -o /backup/orders-0\n  recordscope salvage damaged.log -o intact.log"
)]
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
            return Err(Failure::Usage(
                "salvage writes files; name a file or a folder after -o".into(),
            ));
        }
        let (log, input) = (self.input.open()?, on_disk(self.input.path()));
        leave_nothing_on_signals();
        let mut output = SalvageOutput::create(&self.output, input, log.is_folder(), self.force)?;
        let mut options = SalvageOptions::default();
        options.segment_name = output.segment_name().map(Into::into);
        options.index_interval = self.index_interval.unwrap_or(options.index_interval);

        let mut salvage = salvage::Salvage::new(&log, options);
        console.expect(log.size(&Filter::default()));
        for salvaged in &mut salvage {
            let salvaged = salvaged?;
            salvaged.chunks.iter().try_for_each(|chunk| output.write(chunk))?;
            console.progress(salvaged.progress);
        }
        let report = salvage.report();
        if !report.refused {
            output.commit()?;
        }
        let name = self.output.display().to_string();
        console.report(&report, &report.findings, |page| show::salvage::draw(page, &name, &report))
    }
}
