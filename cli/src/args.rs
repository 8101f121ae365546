//! The flags that several commands share.

use std::io;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use recordscope_core::finding::Finding;
use recordscope_core::log::{Form, Log};
use recordscope_core::open::{Input, OpenOptions};
use recordscope_core::ops::requests::is_api;
use recordscope_core::scan::{Filter, HeaderFilter, Isolation, Pattern};
use recordscope_core::text::{
    doubt_milliseconds, escape, parse_size, parse_sought_time, parse_time,
};
use recordscope_native::{Opener, Threads, now, open_options};

use crate::api_hint::ApiHint;
use crate::console::Console;
use crate::failure::Failure;

#[derive(Args, Clone, Debug)]
pub(crate) struct InputArgs {
    /// A segment, a folder, an archive, a capture, pasted bytes, a tool's JSON, or - for standard input
    #[arg(value_name = "INPUT")]
    path: PathBuf,

    /// Read the input as this kind, whatever it looks like; several layers as in hex,payload
    #[arg(long = "as", value_name = "KIND", value_delimiter = ',', value_parser = kinds(), help_heading = "Reading")]
    pub kinds: Vec<Form>,

    /// Read batches with a wrong checksum too, with a warning
    #[arg(long, help_heading = "Reading")]
    ignore_crc: bool,

    /// The most that one batch may take, stored or decompressed [default: 256MiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_size, help_heading = "Reading")]
    max_batch_size: Option<u64>,

    /// Use at most this many cores [default: all]
    #[arg(long, value_name = "N", help_heading = "Reading")]
    threads: Option<NonZeroUsize>,

    /// Read at most this much a second, such as 50MiB
    #[arg(long, value_name = "SIZE", value_parser = parse_rate, help_heading = "Reading")]
    max_read_rate: Option<u64>,

    #[command(flatten)]
    hint: ApiHint,
}

/// Whether a path stands for standard input or output.
pub(crate) fn is_dash(path: &Path) -> bool {
    path == Path::new("-")
}

fn kinds() -> impl TypedValueParser<Value = Form> {
    PossibleValuesParser::new(Form::ALL.iter().map(|form| form.name())).try_map(|name| name.parse())
}

fn parse_rate(text: &str) -> Result<u64, String> {
    parse_size(text.strip_suffix("/s").unwrap_or(text))
}

impl InputArgs {
    /// For a question about records. Says on standard error what form the input has.
    pub fn open(&self) -> Result<Log, Failure> {
        if self.kinds.contains(&Form::Payload) {
            return Err(Failure::Usage(
                "a lone payload has no batches; use explain, bytes or reframe".into(),
            ));
        }
        let input = self.open_with(&self.options())?;
        self.note_form(input.form());
        Ok(input.into_log())
    }

    pub fn open_with(&self, options: &OpenOptions) -> Result<Input, Failure> {
        let opener = Opener::with_max_read_rate(self.max_read_rate.and_then(NonZeroU64::new));
        let mut options = options.clone();
        let bar = crate::console::unpacking_bar(&mut options);
        let input = match self.is_stdin() {
            true => opener.open_input_stream(io::stdin(), &options).map_err(Failure::from),
            false => opener.open_input(&self.path, &options).map_err(Failure::from),
        };
        bar.finish_and_clear();
        input
    }

    pub fn options(&self) -> OpenOptions {
        let mut options = open_options();
        (options.api, options.api_version) = (self.hint.api.clone(), self.hint.version);
        (options.kinds, options.read.ignore_crc) = (self.kinds.clone(), self.ignore_crc);
        if let Some(size) = self.max_batch_size {
            options.read.max_batch_size = usize::try_from(size).unwrap_or(usize::MAX);
        }
        options
    }

    pub fn note_form(&self, form: &[Form]) {
        if let Some(form) = Form::describe(form) {
            Console::new().note(&format!("{} is read as {form}.", self.name()));
        }
    }

    /// Another input, read the same way.
    pub fn with_path(&self, path: &Path) -> Self {
        Self { path: path.into(), ..self.clone() }
    }

    pub fn threads(&self) -> Threads {
        Threads::new(self.threads)
    }

    /// How a report refers to the input.
    pub fn name(&self) -> String {
        if self.is_stdin() { "standard input".into() } else { self.path.display().to_string() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn is_stdin(&self) -> bool {
        is_dash(&self.path)
    }
}

#[derive(Args, Debug)]
#[command(next_help_heading = "Filters (bounds are inclusive)")]
pub(crate) struct FilterArgs {
    /// The lowest offset
    #[arg(long, value_name = "OFFSET", allow_negative_numbers = true)]
    from_offset: Option<i64>,

    /// The highest offset
    #[arg(long, value_name = "OFFSET", allow_negative_numbers = true)]
    to_offset: Option<i64>,

    /// The earliest time: epoch milliseconds, ISO 8601 (UTC by default) or "2h ago"
    #[arg(long, value_name = "TIME", value_parser = sought_time)]
    since: Option<i64>,

    /// The latest time
    #[arg(long, value_name = "TIME", value_parser = sought_time)]
    until: Option<i64>,

    #[command(flatten)]
    pub place: PlaceArgs,

    /// Exactly this key
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    key: Option<String>,

    /// A header with this name, or name and value; may be repeated
    #[arg(long, value_name = "NAME[=VALUE]")]
    header: Vec<HeaderFilter>,

    /// Text or a regular expression in the key, the value or a header
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
    grep: Option<String>,

    #[command(flatten)]
    view: ViewArgs,

    /// Stop after N
    #[arg(long, value_name = "N")]
    limit: Option<u64>,

    /// Only the last N
    #[arg(long, value_name = "N")]
    tail: Option<u64>,
}

pub(crate) fn parse_time_from_now(text: &str) -> Result<i64, String> {
    parse_time(text, now())
}

pub(crate) fn sought_time(text: &str) -> Result<i64, String> {
    parse_sought_time(text, now())
}

impl FilterArgs {
    /// `None` leaves it to the command.
    pub fn isolation(&self) -> Option<Isolation> {
        self.view.isolation
    }

    /// Also points out the flags that cannot be meant as they were typed.
    pub fn filter(&self, log: &Log, console: &Console) -> Filter {
        let mut filter = self.place.filter(log, console);
        (filter.from_offset, filter.to_offset) = (self.from_offset, self.to_offset);
        (filter.since, filter.until) = (self.since, self.until);
        filter.key = self.key.clone().map(String::into_bytes);
        filter.headers = self.header.clone();
        filter.grep = self.grep.as_deref().map(Pattern::new);
        (filter.limit, filter.tail) = (self.limit, self.tail);
        self.view.apply(&mut filter);

        let times = [self.since, self.until].into_iter().flatten();
        times.filter_map(doubt_milliseconds).for_each(|doubt| console.note(&doubt));
        filter
    }
}

/// Which of the stored records count as being in the log.
#[derive(Args, Debug)]
pub(crate) struct ViewArgs {
    /// read_uncommitted keeps every record; skip_aborted all but those proven aborted;
    /// read_committed also none from the last stable offset on
    /// [default: read_uncommitted; for export, skip_aborted]
    #[arg(long, value_name = "LEVEL")]
    isolation: Option<Isolation>,

    /// Also the records before a partition's log start offset that are still in its segments
    #[arg(long)]
    include_deleted: bool,
}

impl ViewArgs {
    pub fn apply(&self, filter: &mut Filter) {
        filter.isolation = self.isolation.unwrap_or_default();
        filter.include_deleted = self.include_deleted;
    }
}

/// The input of a question that each partition answers for itself.
#[derive(Args, Clone, Debug)]
pub(crate) struct PartitionArgs {
    /// In a log directory, only this topic
    #[arg(long, value_name = "NAME")]
    topic: Option<String>,

    /// In a log directory, only this partition
    #[arg(long, value_name = "N")]
    partition: Option<i32>,

    #[command(flatten)]
    pub input: InputArgs,
}

impl PartitionArgs {
    /// The same flags for another input.
    pub fn at(&self, path: &Path) -> Self {
        let mut other = self.clone();
        other.input.path = path.into();
        other
    }

    /// At least one partition, and a warning for each that is missing.
    pub fn open(&self) -> Result<(Vec<Log>, Vec<Finding>), Failure> {
        let mut filter = Filter::default();
        (filter.topic, filter.partition) = (self.topic.clone(), self.partition);
        let log = self.input.open()?;
        let partitions = log.partitions(&filter);
        if partitions.is_empty() {
            let name = self.input.name();
            return Err(Failure::Usage(format!(
                "{name} holds no such partition; `recordscope {name}` lists those that it does"
            )));
        }
        Ok((partitions, log.missing_partitions(&filter)))
    }

    /// Gives `answer` each partition, and its title if there are several.
    pub fn for_each(
        &self,
        console: &mut Console,
        mut answer: impl FnMut(&mut Console, &Log, Option<&str>) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let (partitions, missing) = self.open()?;
        missing.iter().for_each(|finding| console.finding(finding));
        partitions.iter().enumerate().try_for_each(|(number, log)| {
            answer(console, log, partition_title(log, number, partitions.len()).as_deref())
        })
    }
}

pub(crate) fn partition_title(log: &Log, number: usize, count: usize) -> Option<String> {
    let path = log.partition_path().filter(|_| count > 1)?;
    Some(format!("{}{}", if number > 0 { "\n" } else { "" }, escape(path)))
}

#[derive(Args, Debug)]
pub(crate) struct PlaceArgs {
    /// Only this topic; when decoding an input that names none, the topic that it is from
    #[arg(long, value_name = "NAME")]
    pub topic: Option<String>,

    /// Only this partition
    #[arg(long, value_name = "N")]
    pub partition: Option<i32>,

    /// In a capture, only the calls of this API, such as produce or fetch; for a lone response, its API
    #[arg(long, value_name = "NAME", value_parser = parse_api)]
    pub api: Option<String>,

    /// In a capture, only the calls of this client
    #[arg(long, value_name = "ID")]
    pub client_id: Option<String>,
}

fn parse_api(name: &str) -> Result<String, &'static str> {
    is_api(name)
        .then(|| name.into())
        .ok_or("Kafka has no such API; write a name such as produce, fetch or offset-commit")
}

impl PlaceArgs {
    pub fn filter(&self, log: &Log, console: &Console) -> Filter {
        let mut filter = Filter::default();
        (filter.topic, filter.partition) = (self.topic.clone(), self.partition);
        (filter.api, filter.client_id) = (self.api.clone(), self.client_id.clone());
        if !log.has_record_sets() && (self.api.is_some() || self.client_id.is_some()) {
            console.note("Only the records of a capture have an API and a client id.");
        } else if (self.topic.is_some() || self.partition.is_some())
            && log.origins(&filter).next().is_none()
        {
            console.note("No segment is in that topic and partition. They are known only from a broker's names, as in orders-0/00000000000000000000.log.");
        }
        filter
    }
}
