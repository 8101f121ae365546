//! The flags that several commands share.

use std::io;
use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use recordscope_core::api::{Error, Filter, Isolation, OpenOptions, Place, View};
use recordscope_core::log::Form;
use recordscope_core::options::{parse_header, split_columns};
use recordscope_core::scan::Pattern;
use recordscope_core::text::{now, parse_size, parse_sought_time, parse_time};
use recordscope_native::{ClientConfig, HostOptions, Input, Opener, is_cluster};

use crate::console::{Console, unpacking_bar};

#[derive(Args, Clone, Debug)]
pub(crate) struct InputArgs {
    /// A segment, a folder, an archive, a capture, pasted bytes, a tool's JSON, kafka://HOST:PORT/TOPIC, or - for standard input
    #[arg(index = 1, value_name = "INPUT")]
    pub path: PathBuf,

    /// More segments or folders, which are read with it as one folder
    #[arg(index = 2, value_name = "MORE")]
    pub more: Vec<PathBuf>,

    /// Read the input as this kind, whatever it looks like; several layers as in hex,payload
    #[arg(long = "as", value_name = "KIND", value_delimiter = ',', value_parser = kinds(), help_heading = "Reading")]
    kinds: Vec<Form>,

    /// Read batches with a wrong checksum too, with a warning
    #[arg(long, help_heading = "Reading")]
    ignore_crc: bool,

    /// The most that one batch may take, stored or decompressed [default: 256MiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_size, help_heading = "Reading")]
    max_batch_size: Option<u64>,

    /// Use at most this many cores [default: all]
    #[arg(long, value_name = "N", help_heading = "Reading")]
    threads: Option<u64>,

    /// Read at most this much a second, such as 50MiB
    #[arg(long, value_name = "SIZE", value_parser = parse_rate, help_heading = "Reading")]
    max_read_rate: Option<u64>,

    /// The version of a lone response, which does not say [default: inferred]
    #[arg(long, value_name = "N", help_heading = "Reading")]
    api_version: Option<i16>,

    /// A client's settings: Java's client.properties, or a file of librdkafka's or kcat's
    #[arg(long, value_name = "FILE", help_heading = "A cluster")]
    command_config: Option<PathBuf>,

    /// One such setting, which wins over the file; may be repeated
    #[arg(short = 'X', value_name = "NAME=VALUE", help_heading = "A cluster")]
    properties: Vec<String>,

    /// A command that prints an OAuth token
    #[arg(long, value_name = "COMMAND", help_heading = "A cluster")]
    token_command: Option<String>,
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
    /// For a command that decodes nothing. Says on standard error what form the input has.
    pub fn open(&self, api: Option<&str>) -> Result<Input, Error> {
        self.open_with(self.options(api)).inspect(|input| self.note_layers(input))
    }

    /// `api` is that of a lone response, and a filter too.
    pub fn options(&self, api: Option<&str>) -> OpenOptions {
        let Self { ignore_crc, max_batch_size, api_version, .. } = *self;
        let (kinds, api) = (self.kinds.clone(), api.map(Into::into));
        OpenOptions { kinds, api, api_version, ignore_crc, max_batch_size, ..Default::default() }
    }

    pub fn opener(&self) -> Result<Opener, Error> {
        let host = HostOptions { threads: self.threads, max_read_rate: self.max_read_rate };
        Ok(Opener::new(host)?.connecting_by(self.client()))
    }

    pub fn client(&self) -> ClientConfig {
        let Self { command_config, properties, token_command, .. } = self.clone();
        ClientConfig { command_config, properties, token_command }
    }

    pub fn open_with(&self, mut options: OpenOptions) -> Result<Input, Error> {
        let (opener, bar) = (self.opener()?, unpacking_bar(&mut options));
        options.on_progress.take_if(|_| is_cluster(&self.path));
        let input = match is_dash(&self.path) && self.more.is_empty() {
            true => opener.open_given(opener.stream(io::stdin()), &options),
            false => opener.open_all(&self.paths(), &options),
        };
        bar.finish_and_clear();
        input
    }

    pub fn note_layers(&self, input: &Input) {
        if let Some(layers) = input.layers() {
            Console::new().note(&format!("{} is read as {layers}.", self.name()));
        }
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        [std::slice::from_ref(&self.path), &self.more].concat()
    }

    /// The same flags for one input.
    pub fn only(&self, path: &Path) -> Self {
        Self { path: path.into(), more: Vec::new(), ..self.clone() }
    }

    /// With `config`, no setting or token of another cluster goes to this one.
    pub fn connecting_by(self, config: Option<PathBuf>) -> Self {
        match config {
            None => self,
            command_config => {
                Self { command_config, properties: Vec::new(), token_command: None, ..self }
            }
        }
    }

    /// The first input and the others, each by itself.
    pub fn open_each(&self) -> Result<(Input, Vec<Input>), Error> {
        let open = |path: &PathBuf| self.only(path).open(None);
        Ok((open(&self.path)?, self.more.iter().map(open).collect::<Result<_, _>>()?))
    }

    /// How a report refers to the input.
    pub fn name(&self) -> String {
        match (is_dash(&self.path), &self.more[..]) {
            (true, _) => "standard input".into(),
            (_, []) => self.path.display().to_string(),
            (_, [second]) => format!("{} with {}", self.path.display(), second.display()),
            (_, more) => format!("{} with {} more", self.path.display(), more.len()),
        }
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

    /// The earliest time: epoch milliseconds, ISO 8601, "2h ago", now, today or yesterday
    #[arg(long, value_name = "TIME", value_parser = sought_time)]
    since: Option<i64>,

    /// The latest time
    #[arg(long, value_name = "TIME", value_parser = sought_time)]
    until: Option<i64>,

    #[command(flatten)]
    pub place: PlaceArgs,

    /// A condition on the columns, as in SQL: "value.state = 'PAID' and value.amount > 250"
    #[arg(long = "where", value_name = "EXPR", allow_hyphen_values = true)]
    condition: Option<String>,

    /// Exactly this key, as stored or as shown
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    key: Option<String>,

    /// A header with this name, or name and value; may be repeated
    #[arg(long, value_name = "NAME[=VALUE]")]
    header: Vec<String>,

    /// Text or a regular expression in the key, the value or a header, as stored or as shown
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
    grep: Option<Pattern>,

    #[command(flatten)]
    view: ViewArgs,

    /// Stop after N
    #[arg(long, value_name = "N")]
    limit: Option<u64>,

    /// Only the last N
    #[arg(long, value_name = "N")]
    tail: Option<u64>,
}

/// The names in some lists of columns; `None` if there is no list.
pub(crate) fn columns_in(lists: &[String]) -> Option<Vec<String>> {
    (!lists.is_empty()).then(|| lists.iter().flat_map(|list| split_columns(list)).collect())
}

pub(crate) fn parse_zone(name: &str) -> Result<TimeZone, String> {
    // In POSIX, `UTC+2` is two hours behind, which nobody means.
    let offset = ["UTC", "GMT"].iter().find_map(|it| name.strip_prefix(it));
    let offset = offset.unwrap_or(name).split_at_checked(1).filter(|it| matches!(it.0, "+" | "-"));
    let fixed = || {
        let (sign, rest) = offset.unwrap_or_default();
        let padding = if rest.split(':').next().is_some_and(|it| it.len() == 1) { "0" } else { "" };
        DateTimeParser::new().parse_time_zone(format!("{sign}{padding}{rest}"))
    };
    let zone = if name == "local" {
        TimeZone::try_system()
    } else {
        TimeZone::get(name).or_else(|_| fixed())
    };
    zone.map_err(|_| format!("`{name}` is no time zone; write Europe/Berlin, +05:30, UTC or local"))
}

pub(crate) fn parse_time_from_now(text: &str) -> Result<i64, String> {
    parse_time(text, now())
}

pub(crate) fn sought_time(text: &str) -> Result<i64, String> {
    parse_sought_time(text, now())
}

impl From<&FilterArgs> for Filter {
    fn from(args: &FilterArgs) -> Self {
        let FilterArgs { from_offset, to_offset, since, until, limit, tail, .. } = *args;
        let (key, grep) = (args.key.clone().map(String::into_bytes), args.grep.clone());
        let headers = args.header.iter().map(|text| parse_header(text)).collect();
        let view = args.view.of(&args.place).into();
        let condition = args.condition.clone();
        Self {
            from_offset,
            to_offset,
            since,
            until,
            key,
            headers,
            grep,
            condition,
            limit,
            tail,
            ..view
        }
    }
}

/// Which of the stored records count as being in the log.
#[derive(Args, Debug)]
pub(crate) struct ViewArgs {
    /// read_uncommitted keeps every record; skip_aborted all but those proven aborted;
    /// read_committed also none from the last stable offset on
    /// [default: read_uncommitted; for export and count, skip_aborted]
    #[arg(long, value_name = "LEVEL")]
    isolation: Option<Isolation>,

    /// Also the records before a partition's log start offset that are still in its segments
    #[arg(long)]
    include_deleted: bool,
}

impl ViewArgs {
    pub fn of(&self, place: &PlaceArgs) -> View {
        View { isolation: self.isolation, include_deleted: self.include_deleted, ..place.into() }
    }
}

/// The input of a question that each partition answers for itself.
#[derive(Args, Clone, Debug)]
pub(crate) struct PartitionArgs {
    /// In a log directory, only these topics
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    topic: Vec<String>,

    /// In a log directory, only these partitions
    #[arg(long, value_name = "N,...", value_delimiter = ',')]
    partition: Vec<i32>,

    #[command(flatten)]
    pub input: InputArgs,
}

impl From<&PlaceArgs> for Place {
    fn from(args: &PlaceArgs) -> Self {
        let View { topic, partition, .. } = args.into();
        Self { topic, partition }
    }
}

impl From<&PartitionArgs> for Place {
    fn from(args: &PartitionArgs) -> Self {
        Self {
            topic: args.topic.iter().cloned().collect(),
            partition: args.partition.iter().copied().collect(),
        }
    }
}

#[derive(Args, Clone, Debug, Default)]
pub(crate) struct PlaceArgs {
    /// Only these topics; when decoding an input that names none, the topic that it is from
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    topic: Vec<String>,

    /// Only these partitions
    #[arg(long, value_name = "N,...", value_delimiter = ',')]
    partition: Vec<i32>,

    /// In a capture, only the calls of this API, such as produce or fetch; for a lone response, its API
    #[arg(long, value_name = "NAME")]
    pub api: Option<String>,

    /// In a capture, only the calls of this client
    #[arg(long, value_name = "ID")]
    pub client_id: Option<String>,
}

impl From<&PlaceArgs> for View {
    fn from(args: &PlaceArgs) -> Self {
        let PlaceArgs { topic, partition, api, client_id } = args.clone();
        let (topic, partition) = (topic.into_iter().collect(), partition.into_iter().collect());
        Self { topic, partition, api, client_id, ..Self::default() }
    }
}
