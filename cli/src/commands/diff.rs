use std::path::PathBuf;

use clap::Args;
use recordscope_core::api::ContentDiffOptions;

use crate::args::{InputArgs, PartitionArgs, PlaceArgs};
use crate::console::Console;
use crate::decoding::{DecodeArgs, Wanted};
use crate::failure::Failure;

const EXAMPLES: &str = "\
Examples:
  recordscope diff broker-2/orders-0 broker-1/orders-0
  recordscope diff kafka://east:9092/orders kafka://west:9092/east.orders --content";

/// Compare two replicas, and say what the follower will truncate; or a topic with its copy
///
/// For two log directories, it compares each partition that both hold.
#[derive(Args, Debug)]
#[command(
    after_help = EXAMPLES,
    mut_group("DecodeArgs", |decoding| decoding.requires("content")),
    mut_arg("path", |path| path.value_name("LEADER").help("The leader's replica: a partition's folder, a segment or a log directory; with --content, the source"))
)]
#[command(mut_arg("more", |more| more.required(true).num_args(1).action(clap::ArgAction::Set).value_name("FOLLOWER").help("The replica that will fetch from it; with --content, the copy")))]
pub(crate) struct Diff {
    /// Compare keys and values, whatever their offsets, batches and schema ids, as after a mirror
    ///
    /// With --schemas, decoded values are compared.
    #[arg(long)]
    content: bool,

    /// The copy's topic, if it has another name than --topic
    #[arg(long, value_name = "NAME", requires = "content")]
    copy_topic: Option<String>,

    /// The copy's schemas, if it has another registry than --schemas; may be repeated
    #[arg(long, value_name = "PLACE", requires = "content")]
    copy_schemas: Vec<PathBuf>,

    /// The copy's client settings, in place of --command-config and -X
    #[arg(long, value_name = "FILE", requires = "content")]
    copy_config: Option<PathBuf>,

    /// Print one JSON object for each partition; with --content, one in all
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    leader: PartitionArgs,

    #[command(flatten)]
    decode: DecodeArgs,
}

impl Diff {
    pub fn run(self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.json;
        let (given, place) = (&self.leader.input, (&self.leader).into());
        if !self.content {
            let (leader, followers) = given.open_each()?;
            return console.answer_each(leader.diff(&followers[0], place)?);
        }
        let mut open = |decode: &DecodeArgs, input: InputArgs| {
            let opened = decode.open(&input, &PlaceArgs::default(), Wanted::Records, console);
            opened.inspect(|it| input.note_layers(it))
        };
        let source = open(&self.decode, given.only(&given.path))?;
        let copy = given.only(&given.more[0]).connecting_by(self.copy_config);
        let copy = open(&self.decode.with_schemas(self.copy_schemas), copy)?;
        let options = ContentDiffOptions { copy_topic: self.copy_topic };
        console.answer_unless_refused(source.diff_content(&copy, place, options), "")
    }
}
