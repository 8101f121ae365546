use std::io::{IsTerminal, stdin};

use clap::Args;
use recordscope_core::ops::explain;

use crate::args::{FilterArgs, InputArgs, is_dash};
use crate::console::Console;
use crate::decoding::{DecodeArgs, Wanted};
use crate::failure::Failure;

const EXAMPLES: &str = "\
Examples:
  recordscope explain value.bin --schemas http://localhost:8081 --topic orders --expect avro
  recordscope explain /var/lib/kafka/orders-0            find the poison pills
  recordscope explain --text 'AAAAAAcIZmVybg=='          or hex, b'..', [0, 0, 7], a line of kcat -J
  recordscope explain --text 'Unknown magic byte!'       or an error's name or number";

/// Say why a consumer fails on a payload or a topic, or what an error message means
#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("path", |arg| arg.required(false).default_value("-").hide_default_value(true).allow_negative_numbers(true).help("A key or value, a segment or folder, a file with a stack trace, or - for standard input")))]
pub(crate) struct Explain {
    /// Pasted bytes, an error message or stack trace, or the name or number of one of Kafka's error codes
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
    pub fn run(self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.json;
        let text = self.text.clone().or(self.message_in_place_of_file().map(Into::into));
        if text.is_none() && is_dash(&self.input.path) && stdin().is_terminal() {
            console.note(
                "Reading standard input: paste bytes or an error message, then press Ctrl-D.",
            );
        }
        let name = if text.is_some() { "the text".into() } else { self.input.name() };
        let wanted = text.map_or(Wanted::PayloadIfOne, Wanted::Typed);
        let input = self.decode.open(&self.input, &self.filter.place, wanted, console)?;
        let filter = console.checked((&self.filter).into(), &input, true);
        console.answer(input.explain(&filter)?, &name)
    }

    /// People type `explain 35` and `explain OFFSET_OUT_OF_RANGE`.
    fn message_in_place_of_file(&self) -> Option<&str> {
        let path = Some(&self.input.path).filter(|path| {
            !is_dash(path) && !path.exists() && !recordscope_native::is_cluster(path)
        })?;
        path.to_str().filter(|text| explain::message(text).cause.is_some())
    }
}
