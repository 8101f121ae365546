use std::path::PathBuf;

use clap::Args;
use recordscope_core::api::{ColumnOptions, Columns, CutOptions, Filter};
use recordscope_core::ops::columns::Layout;

use crate::args::{FilterArgs, InputArgs, columns_in};
use crate::console::Console;
use crate::decoding::{DecodeArgs, Wanted};
use crate::destination::OutputArgs;
use crate::failure::Failure;
use crate::show::columns::Aligner;
use crate::show::records::{RecordRows, TITLES};

/// List the records
#[derive(Args, Debug)]
#[command(
    after_help = "Examples:\n  recordscope records orders-0 --since '2h ago' --header LOG_ID --json\n  recordscope records orders-0 --schemas http://localhost:8081 --tail 10\n  recordscope records orders-0 --where 'value.amount > 250' --columns offset,value.amount\n  recordscope records orders-0 --follow -f '%k\\t%s\\n'\n  recordscope records orders-0 --from-offset 120 --limit 5 --redact -o report.log"
)]
pub(crate) struct Records {
    /// Print one JSON object for each record
    #[arg(long)]
    json: bool,

    /// Print JSON with keys, values and header values in base64, exactly as stored
    #[arg(long)]
    raw: bool,

    /// Only these columns, such as offset,value.id,headers.app; value.* is each field of the value
    #[arg(long, value_name = "NAME,...", conflicts_with_all = ["raw", "output"])]
    columns: Vec<String>,

    /// Print the stored bytes as kcat does: %s value, %k key, %h headers, %t topic, %p partition,
    /// %o offset, %T timestamp, %S and %K sizes, %R the value's size in 4 bytes, \n, \t
    #[arg(short, long, value_name = "FORMAT", allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["json", "raw", "columns", "output"])]
    format: Option<String>,

    /// Go on with what a broker appends, until Ctrl-C; with --tail 0, show only that
    #[arg(long, conflicts_with = "output")]
    follow: bool,

    /// Include transaction markers and other control records
    #[arg(long)]
    control: bool,

    /// Write the selected records to this file, as a valid segment with the markers of their
    /// transactions, instead of listing them
    #[arg(short, long, value_name = "OUT.log", conflicts_with = "raw")]
    output: Option<PathBuf>,

    /// In that file, blank keys, values and header values; sizes, frames and poison pills stay
    #[arg(long, requires = "output")]
    redact: bool,

    /// Replace that file if it exists
    #[arg(long, requires = "output")]
    force: bool,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    filter: FilterArgs,

    #[command(flatten)]
    decode: DecodeArgs,
}

impl Records {
    pub fn run(self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.json || self.raw;
        let input = self.decode.open(&self.input, &self.filter.place, Wanted::Records, console)?;
        self.input.note_layers(&input);
        let input = if self.follow { input.followed()? } else { input };
        let filter = console.checked(
            Filter { control: self.control, ..(&self.filter).into() },
            &input,
            false,
        );
        if let Some(output) = self.output {
            let options =
                CutOptions { redact: self.redact, skip_damage: true, ..CutOptions::default() };
            let (output, run) = (
                OutputArgs { output, force: self.force, json: self.json },
                input.cut(&filter, options)?,
            );
            return output.write_binary(run, &self.decode.inputs(&self.input), console);
        }
        if let Some(format) = &self.format {
            return console.pass_on(input.formatted(
                &filter,
                format,
                console.look.width.is_some(),
            )?);
        }
        let options = ColumnOptions { columns: columns_in(&self.columns) };
        match (console.json, options.columns.is_some()) {
            (true, true) => console.pass_on(input.columns(&filter, options, Layout::Json)?.lines),
            (true, false) => console.pass_on(input.record_lines(&filter, self.raw)?),
            (false, true) => {
                let Columns { names, lines } = input.columns(&filter, options, Layout::Cells)?;
                let (mut aligner, look) = (Aligner::new(console.look, &names), console.look);
                console.pass_on(lines.map(move |lines, _| look.wrapped(aligner.align(&lines))))
            }
            (false, false) => {
                let selection = input.select(&filter)?;
                let rows = RecordRows(console.look, selection.decoding.clone());
                console.list(selection.read_decoded(rows), TITLES, &input)
            }
        }
    }
}
