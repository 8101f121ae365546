use clap::Args;
use recordscope_core::api::{Answer, GroupsOptions};

use crate::args::InputArgs;
use crate::console::Console;
use crate::failure::Failure;
use crate::show::{self, Page};

const EXAMPLES: &str = "\
Examples:
  recordscope groups /var/lib/kafka/data                   commits and lag
  recordscope groups broker-1 broker-2 broker-3            the same for a whole cluster
  recordscope groups data --group billing --history        who joined, who left, who rewound
  recordscope groups data --group new-app --topic orders   where would it start?";

/// List the consumer groups' commits, lag and members from brokers' directories
#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("path", |path| path.value_name("LOG_DIR").help("A log directory, a part of one, or librdkafka's .offset files")))]
#[command(mut_arg("more", |more| more.value_name("LOG_DIR").help("More of them, such as the other brokers'")))]
pub(crate) struct Groups {
    /// Only this group; may be repeated
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    group: Vec<String>,

    /// Only this topic; with --group, its partitions without a commit too
    #[arg(long, value_name = "NAME")]
    topic: Option<String>,

    /// List each group's members, their timeouts and their partitions
    #[arg(long)]
    members: bool,

    /// List every commit and rebalance that compaction has left
    #[arg(long)]
    history: bool,

    /// List only the commits that went backwards
    #[arg(long)]
    rewinds: bool,

    /// Do not read the unread records; leaves out the lag in records and in time
    #[arg(long)]
    quick: bool,

    /// Print one JSON object on each line
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    input: InputArgs,
}

impl Groups {
    pub fn run(self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.json;
        let (input, others) = self.input.open_each()?;
        let Self { group: groups, topic, quick, history, rewinds, members, .. } = self;
        let options = GroupsOptions {
            groups,
            topic,
            quick,
            history,
            rewinds,
            members,
            streams_history: true,
        };
        let mut has_events = false;
        let report = console.drive(input.groups(&others, options)?, |console, step| {
            let mut page = Page::new(console.look);
            for event in &step.output {
                has_events = true;
                if self.json { page.json(event) } else { show::groups::event(&mut page, event) }
            }
            console.write(page.text().as_bytes())
        })?;

        let mut page = Page::new(console.look);
        match (self.json, members) {
            (false, _) if rewinds && !has_events => page.line("No rewind is left in the log."),
            (false, _) if history && !has_events => {
                page.line("No commit or rebalance is left in the log.")
            }
            _ if history || rewinds => {}
            (true, true) => report.groups.iter().for_each(|group| page.json(group)),
            (true, false) => report.offsets.iter().for_each(|line| page.json(line)),
            (false, _) => {
                page.verdict(&report.verdict(""));
                let table = if members { show::groups::members } else { show::groups::positions };
                table(&mut page, &report);
            }
        }
        if !self.json && !report.findings.is_empty() {
            page.line("");
        }
        console.write(page.text().as_bytes())?;
        report.findings.iter().for_each(|finding| console.finding(finding));
        Ok(())
    }
}
