use clap::Args;
use recordscope_core::ops::inspect::Inspection;

use super::explain::explain_payload;
use crate::args::{FilterArgs, InputArgs};
use crate::console::Console;
use crate::decoding::Input;
use crate::failure::Failure;
use crate::show;
use recordscope_core::payload::{Decoding, Part, Payload};

/// Say what the input is and what is wrong with it
#[derive(Args, Debug)]
#[command(after_help = "Example:\n  recordscope inspect /var/lib/kafka/orders-0")]
pub(crate) struct Inspect {
    /// Print one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    filter: FilterArgs,
}

impl Inspect {
    pub fn run(self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.json;
        let may_be_payload = self.input.kind.is_some() || self.input.path().is_file();
        let log = match may_be_payload.then(|| self.input.open_either()).transpose()? {
            Some(Input::Log(log)) => log,
            Some(Input::Payload(bytes)) => {
                let payload = Payload::new(Part::Value, Some(&bytes), []);
                if self.input.kind.is_some() || payload.is_framed() {
                    return explain_payload(
                        &Decoding::default(),
                        payload,
                        &self.input.name(),
                        console,
                    );
                }
                self.input.open()?
            }
            None => self.input.open()?,
        };
        let filter = self.filter.filter(&log, console);
        let mut inspection = Inspection::new(&log, &filter, &self.input.threads());
        console.wait_for(&mut inspection, log.size(&filter))?;
        let report = inspection.report();
        let name = if filter.selects_everything() {
            self.input.name()
        } else {
            format!("the selection from {}", self.input.name())
        };
        console.report(&report, &report.findings, |page| show::inspect::draw(page, &name, &report))
    }
}
