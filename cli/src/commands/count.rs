use clap::Args;
use recordscope_core::api::{Answer, CountOptions, Error, Filter};

use crate::args::{FilterArgs, InputArgs, columns_in};
use crate::console::Console;
use crate::decoding::{DecodeArgs, Wanted};
use crate::failure::Failure;
use crate::show::{self, Page};

const EXAMPLES: &str = "\
Examples:
  recordscope count orders-0 --schemas schemas/ --by value.state --by headers.app
  recordscope count orders-0 --schemas schemas/ --where 'value.amount > 250' --json";

/// Count the records and their bytes, in all or by the values of columns
///
/// The records of aborted transactions are left out, unless the column `transaction` is named or
/// --isolation is given.
#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Count {
    /// Count each value of this column by itself, such as key, value.state or headers.app; may be repeated
    #[arg(long, value_name = "COLUMN")]
    by: Vec<String>,

    /// Print one JSON object for each group
    #[arg(long)]
    json: bool,

    /// Include transaction markers and other control records
    #[arg(long)]
    control: bool,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    filter: FilterArgs,

    #[command(flatten)]
    decode: DecodeArgs,
}

impl Count {
    pub fn run(self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.json;
        let input = self.decode.open(&self.input, &self.filter.place, Wanted::Records, console)?;
        self.input.note_layers(&input);
        let filter = Filter { control: self.control, ..(&self.filter).into() };
        let options = CountOptions { by: columns_in(&self.by) };
        let report = match input.count(&console.checked(filter, &input, false), options) {
            Err(Error::Refused(refusal)) => {
                console.finding(&refusal);
                return Ok(());
            }
            run => console.drive(run?, |_, _| Ok(()))?,
        };
        let mut page = Page::new(console.look);
        if self.json {
            report.groups.iter().for_each(|group| page.json(group));
        } else {
            page.verdict(&report.verdict(""));
            show::columns::groups(&mut page, &report);
        }
        console.write(page.text().as_bytes())?;
        report.findings.iter().for_each(|finding| console.finding(finding));
        Ok(())
    }
}
