use clap::Args;
use recordscope_core::api::{BytesOptions, View};

use crate::args::{InputArgs, PlaceArgs};
use crate::console::Console;
use crate::decoding::{DecodeArgs, Wanted};
use crate::failure::Failure;
use crate::show::hex;

/// Show what each byte means
#[derive(Args, Debug)]
#[command(
    after_help = "Examples:\n  recordscope bytes 00000000000000000000.log --at 4096\n  recordscope bytes value.bin --schemas schemas/\n  recordscope bytes kafka.pcap --frame 12"
)]
pub(crate) struct Bytes {
    /// Only the batch, or the damaged span, that holds this byte; decimal, or hex after 0x
    #[arg(long, value_name = "POSITION", value_parser = parse_position)]
    at: Option<u64>,

    /// In a capture, the requests and responses that this packet completes, as `requests` numbers it
    #[arg(long, value_name = "N")]
    frame: Option<u64>,

    /// Show all the bytes of long fields
    #[arg(long)]
    full: bool,

    /// Print one JSON object for each field
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    place: PlaceArgs,

    #[command(flatten)]
    decode: DecodeArgs,
}

fn parse_position(text: &str) -> Result<u64, std::num::ParseIntError> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u64::from_str_radix(hex, 16))
}

impl Bytes {
    pub fn run(self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.json;
        let input = self.decode.open(&self.input, &self.place, Wanted::PayloadIfOne, console)?;
        self.input.note_layers(&input);
        let place = console.checked(View::from(&self.place).into(), &input, true);
        let (options, look) = (BytesOptions { at: self.at, frame: self.frame }, console.look);
        let draw = move |annotation| hex::draw(&annotation, self.at, self.full, look).text().into();
        let listing = match self.json {
            true => input.field_lines(&place, options)?,
            false => {
                input.bytes(&place, options)?.map(move |it, _| it.map(draw).unwrap_or_default())
            }
        };
        console.list(listing, hex::TITLES, &input)
    }
}
