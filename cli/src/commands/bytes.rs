use clap::Args;
use recordscope_core::ops::bytes::annotate;
use recordscope_core::scan::Filter;

use crate::args::InputArgs;
use crate::console::Console;
use crate::failure::Failure;
use crate::show::{Listing, hex};

/// Show what each byte means
#[derive(Args, Debug)]
#[command(after_help = "Example:\n  recordscope bytes 00000000000000000000.log --at 4096")]
pub(crate) struct Bytes {
    /// Only the batch, or the damaged span, that holds this byte; decimal, or hex after 0x
    #[arg(long, value_name = "POSITION", value_parser = parse_position)]
    at: Option<u64>,

    /// Show all the bytes of long fields
    #[arg(long)]
    full: bool,

    /// Print one JSON object for each field
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    input: InputArgs,
}

fn parse_position(text: &str) -> Result<u64, std::num::ParseIntError> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u64::from_str_radix(hex, 16))
}

impl Bytes {
    pub fn run(self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.json;
        let (log, everything) = (self.input.open()?, Filter::default());
        if self.at.is_some() && log.origins(&everything).count() > 1 {
            return Err(Failure::Usage(
                "--at is a position in one segment; give that file instead of its folder".into(),
            ));
        }
        let mut listing = Listing::new(hex::TITLES, log.is_folder());
        console.follow(
            annotate(&log, self.at),
            log.size(&everything),
            |console, annotation, origin| {
                let Some(annotation) = annotation else { return Ok(()) };
                if self.json {
                    let mut lines = Vec::new();
                    annotation.write_json_lines(
                        origin.file.as_deref().filter(|_| log.is_folder()),
                        &mut lines,
                    );
                    return console.write(&lines);
                }
                listing.write(
                    console,
                    hex::draw(&annotation, self.at, self.full, console.look).text().as_bytes(),
                    origin,
                )
            },
        )
    }
}
