use std::path::PathBuf;

use clap::Args;
use recordscope_core::ops::verify::{Verification, VerifyOptions};
use recordscope_core::text::json_line;
use recordscope_native::survey;

use crate::args::InputArgs;
use crate::console::Console;
use crate::failure::Failure;
use crate::show;

/// Check every record, index and checkpoint, and say what would stop a broker
#[derive(Args, Debug)]
#[command(
    after_help = "Examples:\n  recordscope verify /var/lib/kafka/orders-0\n  recordscope verify /disk1/kafka /disk2/kafka --node-id 3"
)]
pub(crate) struct Verify {
    /// The node.id or broker.id in the broker's configuration
    #[arg(long, value_name = "ID")]
    node_id: Option<i32>,

    /// Print one JSON object for each finding
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    input: InputArgs,

    /// The other log directories of the same broker
    #[arg(value_name = "MORE")]
    more: Vec<PathBuf>,
}

impl Verify {
    pub fn run(self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.json;
        let more = self.more.iter().map(|path| self.input.with_path(path));
        let inputs: Vec<_> = [self.input.clone()].into_iter().chain(more).collect();
        let subjects = inputs.iter().map(|input| Ok(survey(input.path(), input.open()?)));
        let subjects = subjects.collect::<Result<Vec<_>, Failure>>()?;
        let mut options = VerifyOptions::default();
        options.node_id = self.node_id;

        let mut verification = Verification::new(&subjects, options, &self.input.threads());
        console.expect(verification.size());
        for checked in &mut verification {
            let checked = checked?;
            console.heed(&checked.findings);
            for finding in checked.findings.iter().filter(|_| self.json) {
                console.write(json_line(finding).as_bytes())?;
            }
            console.progress(checked.progress);
        }
        if self.json {
            return Ok(());
        }
        let (report, names) = (verification.report(), inputs.iter().map(InputArgs::name));
        let name = names.collect::<Vec<_>>().join(" with ");
        console.report(&report, &report.findings, |page| show::verify::draw(page, &name, &report))
    }
}
