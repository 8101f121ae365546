use std::path::PathBuf;

use clap::Args;
use recordscope_core::ops::groups::{Event, GroupScan, Options};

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
#[command(mut_arg("path", |path| path.index(1).value_name("LOG_DIR").help("A log directory, a part of one, or librdkafka's .offset files")))]
pub(crate) struct Groups {
    /// Only this group; may be repeated
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    group: Vec<String>,

    /// Only this topic; with --group, its partitions without a commit too
    #[arg(long, value_name = "NAME")]
    topic: Option<String>,

    /// List each group's members, their timeouts and their partitions
    #[arg(long, conflicts_with_all = ["history", "rewinds"])]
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

    /// More of them, such as the other brokers'
    #[arg(index = 2, value_name = "LOG_DIR")]
    others: Vec<PathBuf>,
}

impl Groups {
    pub fn run(self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.json;
        let others = self.others.iter().map(|path| self.input.with_path(path).open());
        let inputs =
            [self.input.open()].into_iter().chain(others).collect::<Result<Vec<_>, _>>()?;
        let mut options = Options::default();
        (options.groups, options.topic) = (self.group.clone(), self.topic.clone());
        options.history = self.history || self.rewinds;
        options.quick = self.quick || self.members || options.history;
        let is_history = options.history;

        let mut survey = GroupScan::new(&inputs, options, self.input.threads());
        let mut events = 0;
        console.expect(None);
        while let Some(done) = survey.next() {
            console.progress(done?);
            events += self.print_events(survey.take_history(), console)?;
        }
        let report = survey.finish()?;

        let mut page = Page::new(console.look);
        match (self.json, self.members) {
            (false, _) if is_history && events == 0 => {
                let what = if self.rewinds { "rewind" } else { "commit or rebalance" };
                page.line(&format!("No {what} is left in the log."));
            }
            _ if is_history => {}
            (true, true) => report.groups.iter().for_each(|group| page.json(group)),
            (true, false) => report.offsets.iter().for_each(|line| page.json(line)),
            (false, true) => show::groups::members(&mut page, &report),
            (false, false) => show::groups::positions(&mut page, &report),
        }
        if !self.json && !report.findings.is_empty() {
            page.line("");
        }
        console.write(page.text().as_bytes())?;
        report.findings.iter().for_each(|finding| console.finding(finding));
        Ok(())
    }

    /// Returns how many it printed.
    fn print_events(
        &self,
        mut events: Vec<Event>,
        console: &mut Console,
    ) -> Result<usize, Failure> {
        events.retain(|event| !self.rewinds || event.change.is_rewind());
        let mut page = Page::new(console.look);
        for event in &events {
            if self.json { page.json(event) } else { show::groups::event(&mut page, event) }
        }
        console.write(page.text().as_bytes()).map(|()| events.len())
    }
}
