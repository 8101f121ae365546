use clap::Args;
use recordscope_core::open::Input;
use recordscope_core::ops::file::BrokerFile;
use recordscope_core::ops::inspect::Inspection;
use recordscope_core::payload::{Decoding, Part};

use super::explain::explain_payload;
use crate::args::{FilterArgs, InputArgs};
use crate::console::Console;
use crate::failure::Failure;
use crate::show;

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
        let log = match self.input.open_with(&self.input.options())? {
            Input::Payload(lone) if lone.is_certain() => {
                let report = lone.explain(&Decoding::default(), lone.payload(Part::Value, []));
                return explain_payload(&report, &self.input.name(), console);
            }
            input => input.into_log(),
        };
        if let Some(file) = BrokerFile::of(&log).filter(|_| self.input.kinds.is_empty()) {
            let (report, name) = (file.report()?, self.input.name());
            return console
                .report(&report, &report.findings, |page| show::file::draw(page, &name, &report));
        }
        let filter = self.filter.filter(&log, console);
        let mut inspection = Inspection::new(&log, &filter, &self.input.threads());
        console.wait_for(&mut inspection, log.size(&filter))?;
        let report = inspection.report();
        let name = if filter.selects_everything() {
            self.input.name()
        } else {
            format!("the selection from {}", self.input.name())
        };
        console.report(&report, &report.findings, |page| {
            show::inspect::draw(page, &name, &report);
            show::form(page, &report.form);
        })
    }
}
