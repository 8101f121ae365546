use clap::Args;
use recordscope_core::api::VerifyOptions;
use recordscope_core::text::json_line;

use crate::args::InputArgs;
use crate::console::Console;
use crate::failure::Failure;

/// Check every record, index and checkpoint, and say what would stop a broker
#[derive(Args, Debug)]
#[command(
    after_help = "Examples:\n  recordscope verify /var/lib/kafka/orders-0\n  recordscope verify /disk1/kafka /disk2/kafka --node-id 3"
)]
#[command(mut_arg("more", |more| more.help("The other log directories of the same broker")))]
pub(crate) struct Verify {
    /// The node.id or broker.id in the broker's configuration
    #[arg(long, value_name = "ID")]
    node_id: Option<i32>,

    /// Print one JSON object for each finding
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    input: InputArgs,
}

impl Verify {
    pub fn run(self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.json;
        let (input, more) = self.input.open_each()?;
        let run = input.verify(&more, VerifyOptions { node_id: self.node_id })?;
        let report = console.drive(run, |console, step| {
            console.heed(&step.output);
            let listed = step.output.iter().filter(|_| self.json);
            console.write(String::from_iter(listed.map(json_line)).as_bytes())
        })?;
        if self.json { Ok(()) } else { console.report(&report, &self.input.name()) }
    }
}
