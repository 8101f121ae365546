use clap::Args;
use recordscope_core::api::AuditOptions;

use crate::args::{FilterArgs, InputArgs, columns_in};
use crate::console::Console;
use crate::decoding::{DecodeArgs, Wanted};
use crate::failure::Failure;

const EXAMPLES: &str = "\
Examples:
  recordscope audit /var/lib/kafka/data --topic orders
  recordscope audit kafka://localhost:9092/orders --schemas schemas/ --identity value.order_id";

/// Say what is wrong with intact topics: duplicates, order, keys, retention and cost
///
/// The records of aborted and open transactions are compared with none.
#[derive(Args, Debug)]
#[command(after_help = EXAMPLES, mut_arg("isolation", |it| it.hide(true)))]
pub(crate) struct Audit {
    /// The column that names one event, such as value.order_id; may be repeated for several together
    #[arg(long, value_name = "COLUMN")]
    identity: Vec<String>,

    /// The column that should not go back within a key, such as value.version [default: timestamp]
    #[arg(long, value_name = "COLUMN")]
    order_by: Option<String>,

    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    filter: FilterArgs,

    #[command(flatten)]
    decode: DecodeArgs,
}

impl Audit {
    pub fn run(self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.json;
        let input = self.decode.open(&self.input, &self.filter.place, Wanted::Records, console)?;
        self.input.note_layers(&input);
        let filter = console.checked((&self.filter).into(), &input, false);
        let options =
            AuditOptions { identity: columns_in(&self.identity), order_by: self.order_by };
        console.answer_unless_refused(input.audit(&filter, options), &self.input.name())
    }
}
