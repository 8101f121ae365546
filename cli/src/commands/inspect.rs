use clap::Args;
use recordscope_core::open::Input;
use recordscope_core::ops::explain::Explanation;
use recordscope_core::ops::file::BrokerFile;
use recordscope_core::ops::inspect::Inspection;
use serde::Serialize;

use crate::args::{FilterArgs, InputArgs};
use crate::console::Console;
use crate::decoding::{DecodeArgs, check_registries};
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

    #[command(flatten)]
    decode: DecodeArgs,
}

/// An explanation, with the fields that scripts expect of every answer of `inspect`.
#[derive(Serialize)]
struct PayloadReport<'a> {
    #[serde(flatten)]
    explanation: &'a Explanation,
    batches: u64,
    records: u64,
    first_offset: Option<i64>,
    last_offset: Option<i64>,
}

impl Inspect {
    pub fn run(mut self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.json;
        let log = match self.input.open_with(&self.input.options())? {
            Input::Payload(lone) if lone.is_certain() => {
                let decoding = self.decode.load(&mut self.filter.place, None, console)?;
                let report = lone.explain(&decoding, self.decode.payload(&lone));
                check_registries(&decoding)?;
                let answer = PayloadReport {
                    explanation: &report,
                    batches: 0,
                    records: 0,
                    first_offset: None,
                    last_offset: None,
                };
                return console.report(&answer, &report.findings, |page| {
                    show::explain::draw_payload(page, &self.input.name(), &report)
                });
            }
            input => input.into_log(),
        };
        if let Some(file) = BrokerFile::of(&log).filter(|_| self.input.kinds.is_empty()) {
            let (report, name) = (file.report()?, self.input.name());
            return console
                .report(&report, &report.findings, |page| show::file::draw(page, &name, &report));
        }
        let decoding = self.decode.load_for_listing(&mut self.filter.place, &log, console)?;
        let filter = self.filter.filter(&log, console);
        let mut inspection =
            Inspection::with_decoding(&log, &decoding, &filter, &self.input.threads());
        console.wait_for(&mut inspection, log.size(&filter))?;
        check_registries(&decoding)?;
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
