use clap::Args;
use recordscope_core::ops::explain::{self, Survey};
use recordscope_core::payload::{Decoding, Payload};
use recordscope_core::text::as_text;

use crate::args::{FilterArgs, InputArgs, InputKind, is_dash};
use crate::console::Console;
use crate::decoding::{DecodeArgs, Input, check_registries};
use crate::failure::Failure;
use crate::show;

const EXAMPLES: &str = "\
Examples:
  recordscope explain value.bin --schemas http://localhost:8081 --topic orders --expect avro
  recordscope explain /var/lib/kafka/orders-0            find the poison pills
  recordscope explain --text 'Unknown magic byte!'       or an error's name or number";

/// Say why a consumer fails on a payload or a topic, or what an error message means
#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("path", |arg| arg.required(false).default_value("-").hide_default_value(true).allow_negative_numbers(true).help("A key or value, a segment or folder, a file with a stack trace, or - for standard input")))]
pub(crate) struct Explain {
    /// An error message or stack trace, or the name or number of one of Kafka's error codes
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with = "path")]
    text: Option<String>,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    decode: DecodeArgs,

    #[command(flatten)]
    filter: FilterArgs,
}

impl Explain {
    pub fn run(mut self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.json;
        if let Some(text) = self.text.as_deref().or(self.message_in_place_of_file()) {
            return explain_message(text, console);
        }
        if is_dash(self.input.path()) && std::io::IsTerminal::is_terminal(&std::io::stdin()) {
            console.note("Reading standard input: paste an error message, then press Ctrl-D.");
        }
        let input = self.input.open_either()?;
        let decoding = self.decode.load(&mut self.filter.place, input.log(), console)?;
        match input {
            Input::Payload(bytes) => {
                let may_be_message =
                    self.input.kind != Some(InputKind::Payload) && !self.decode.is_given();
                if let Some(text) =
                    as_text(&bytes).filter(|text| may_be_message && explain::is_message(text))
                {
                    return explain_message(text, console);
                }
                explain_payload(
                    &decoding,
                    self.decode.payload(&bytes),
                    &self.input.name(),
                    console,
                )?;
            }
            Input::Log(log) => {
                let filter = self.filter.filter(&log, console);
                let mut survey = Survey::new(&log, &decoding, &filter, &self.input.threads());
                console.wait_for(&mut survey, log.size(&filter))?;
                check_registries(&decoding)?;
                let report = survey.report();
                console.report(&report, &report.findings, |page| {
                    show::topic::draw(page, &self.input.name(), &report)
                })?;
            }
        }
        check_registries(&decoding)
    }

    /// People type `explain 35` and `explain OFFSET_OUT_OF_RANGE`.
    fn message_in_place_of_file(&self) -> Option<&str> {
        let path = Some(self.input.path()).filter(|path| !is_dash(path) && !path.exists())?;
        path.to_str().filter(|text| explain::message(text).cause.is_some())
    }
}

pub(super) fn explain_payload(
    decoding: &Decoding,
    payload: Payload<'_>,
    name: &str,
    console: &mut Console,
) -> Result<(), Failure> {
    let report = explain::payload(decoding, payload);
    console
        .report(&report, &report.findings, |page| show::explain::draw_payload(page, name, &report))
}

fn explain_message(text: &str, console: &mut Console) -> Result<(), Failure> {
    let report = explain::message(text);
    console.report(&report, &report.findings, |page| show::explain::draw_message(page, &report))
}
