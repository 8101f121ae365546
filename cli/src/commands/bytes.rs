use clap::Args;
use recordscope_core::log::Log;
use recordscope_core::open::Input;
use recordscope_core::ops::bytes::{
    Annotation, annotate_decoded, annotate_frame, annotate_payload,
};
use recordscope_core::ops::file::BrokerFile;
use recordscope_core::payload::Decoding;
use recordscope_core::source::Origin;

use crate::args::{InputArgs, PlaceArgs};
use crate::console::Console;
use crate::decoding::{DecodeArgs, check_registries};
use crate::failure::Failure;
use crate::show::{Listing, hex};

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
    pub fn run(mut self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.json;
        let mut options = self.input.options();
        options.prefers_payload = true;
        let open = |options: &_| self.input.open_with(options);
        let (input, decoding) = self.decode.open(options, open, &mut self.place, console)?;
        self.input.note_form(input.form());
        match input {
            Input::Log(log) => self.annotate_log(&log, &decoding, console)?,
            Input::Payload(lone) => {
                let payload = self.decode.payload(&lone);
                let mut listing = Listing::new(hex::TITLES, false);
                listing.write(
                    console,
                    &self.render(&annotate_payload(&decoding, payload), None, console),
                    &Origin::default(),
                )?;
                lone.explain(&decoding, payload).findings.iter().for_each(|it| console.finding(it));
            }
        }
        check_registries(&decoding)
    }

    fn render(&self, annotation: &Annotation, file: Option<&str>, console: &Console) -> Vec<u8> {
        if !self.json {
            return hex::draw(annotation, self.at, self.full, console.look).text().into();
        }
        let mut lines = Vec::new();
        annotation.write_json_lines(file, &mut lines);
        lines
    }

    fn annotate_log(
        &self,
        log: &Log,
        decoding: &Decoding,
        console: &mut Console,
    ) -> Result<(), Failure> {
        if let Some(file) = BrokerFile::of(log).filter(|_| self.input.kinds.is_empty()) {
            let mut listing = Listing::new(hex::TITLES, false);
            for annotation in file.annotate(self.at)? {
                listing.write(
                    console,
                    &self.render(&annotation, None, console),
                    &Origin::default(),
                )?;
            }
            file.report()?.findings.iter().for_each(|finding| console.finding(finding));
            return Ok(());
        }
        let filter = self.place.filter(log, console);
        if self.at.is_some() && log.origins(&filter).count() > 1 {
            return Err(Failure::Usage(
                "--at is a position in one segment; give that file instead of its folder".into(),
            ));
        }
        let mut listing = Listing::new(hex::TITLES, log.is_folder());
        let steps = match self.frame {
            Some(frame) => annotate_frame(log, frame, self.at, decoding),
            None if log.is_capture() && self.at.is_some() => {
                return Err(Failure::Usage(
                    "in a capture, --at is a position in one message; give --frame too".into(),
                ));
            }
            None => annotate_decoded(log, &filter, self.at, decoding),
        };
        console.follow(steps, log.size(&filter), |console, annotation, origin| {
            let Some(annotation) = annotation else { return Ok(()) };
            let file = origin.file.as_deref().filter(|_| log.is_folder());
            listing.write(console, &self.render(&annotation, file, console), origin)
        })
    }
}
