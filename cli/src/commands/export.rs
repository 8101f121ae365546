use std::path::{Path, PathBuf};

use clap::Args;
use recordscope_core::finding::{Code, Finding, FindingList};
use recordscope_core::table::{TableError, TableOptions};
use recordscope_core::text::{Count, Size};
use recordscope_native::{self as native, ExportFormat};
use serde_json::json;

use crate::args::{FilterArgs, InputArgs, is_dash};
use crate::console::Console;
use crate::decoding::{DecodeArgs, check_registries};
use crate::destination::Destination;
use crate::failure::Failure;

/// Write the records as a table: Parquet, Arrow, JSON Lines or CSV
///
/// The records of aborted transactions are left out and counted, unless --columns names
/// `transaction`, or --raw or --isolation is given.
#[derive(Args, Debug)]
#[command(
    after_help = "Examples:\n  recordscope export orders-0 --schemas schemas/ -o orders.parquet\n  recordscope export users-0 --latest-per-key --columns 'key,value.*' -o users.csv"
)]
pub(crate) struct Export {
    /// The file to write, which appears whole or not at all; - for standard output
    #[arg(short, long, value_name = "OUT.{parquet,arrow,jsonl,csv}")]
    output: PathBuf,

    /// The format [default: by the extension of OUT]
    #[arg(long, value_name = "parquet|arrow|jsonl|csv")]
    format: Option<ExportFormat>,

    /// Only these columns; value.NAME is a field of the value, and value.* each field
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    columns: Option<Vec<String>>,

    /// Only the last plain or committed record of each key, unless it is a tombstone: a compacted topic's state
    #[arg(long)]
    latest_per_key: bool,

    /// Keep keys and values as bytes
    #[arg(long)]
    raw: bool,

    /// Include transaction markers and other control records
    #[arg(long)]
    control: bool,

    /// Replace that file if it exists, unless it is the input
    #[arg(long)]
    force: bool,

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

fn usage(error: impl ToString) -> Failure {
    Failure::Usage(error.to_string())
}

fn refuse(output: &Path, refusal: Finding, console: &mut Console) -> Result<(), Failure> {
    if is_dash(output) {
        console.finding(&refusal);
        return Ok(());
    }
    let findings = [refusal];
    console.report(&json!({"records": 0, "size": 0, "findings": findings}), &findings, |page| {
        let text = format!("{} was not written.", output.display());
        page.verdict(page.look.error(), "Refused:", &text);
        page.findings(&findings);
    })
}

impl Export {
    pub fn run(mut self, console: &mut Console) -> Result<(), Failure> {
        console.json = self.json;
        let format =
            self.format.or_else(|| ExportFormat::of_path(&self.output)).ok_or_else(|| {
                usage(
                    "end the output's name with .parquet, .arrow, .jsonl or .csv, or give --format",
                )
            })?;
        let is_shown = is_dash(&self.output) && console.look.width.is_some();
        if is_shown && !matches!(format, ExportFormat::Text(_)) {
            return Err(usage(
                "that format is binary, and standard output is a terminal; name a file after -o",
            ));
        }
        let log = self.input.open()?;
        let decoding = self.decode.load_for_listing(&mut self.filter.place, &log, console)?;
        let (mut filter, mut options) =
            (self.filter.filter(&log, console), TableOptions::default());
        filter.control = self.control;
        (options.raw, options.latest_per_key) = (self.raw, self.latest_per_key);
        options.columns = self.columns.take();
        filter.isolation =
            self.filter.isolation().unwrap_or_else(|| native::Export::default_isolation(&options));
        let begin = |log| {
            native::Export::new(
                log,
                &decoding,
                &filter,
                options.clone(),
                format,
                self.input.threads(),
            )
        };
        let (mut export, path) = match begin(&log) {
            Err(TableError::Refused(refusal)) => return refuse(&self.output, *refusal, console),
            other => (other.map_err(usage)?, self.input.path()),
        };
        let inputs = self.decode.inputs(path);
        let mut destination = Destination::unchecked(&self.output, &inputs, self.force)?;
        let copy;
        if export.rereads() && (is_dash(path) || !path.is_file() && !path.is_dir()) {
            let failure = |cause| {
                usage(format!("cannot copy {} to a temporary file: {cause}", self.input.name()))
            };
            copy = native::spool(&log).map_err(failure)?;
            export = begin(&copy).map_err(usage)?;
        }

        let (mut findings, mut size) = (FindingList::default(), 0);
        console.expect(export.total());
        for step in &mut export {
            let mut step = step.map_err(usage)?;
            // Objects in tiered storage show that only once they are read.
            if let Some(refusal) = step.finding.take_if(|it| it.code == Code::ReplicasDiverged) {
                return refuse(&self.output, refusal, console);
            }
            destination.write(&step.bytes, console)?;
            size += step.bytes.len() as u64;
            findings.extend(step.finding);
            console.progress(step.progress);
        }
        check_registries(&decoding)?;
        let (name, findings) = (destination.name.clone(), findings.to_vec());
        if !destination.keep_unless(false)? {
            findings.iter().for_each(|finding| console.finding(finding));
            return Ok(());
        }
        let report = json!({
            "records": export.records,
            "size": size,
            "aborted_records": export.aborted,
            "undecoded_records": export.faults,
            "findings": findings,
        });
        console.report(&report, &findings, |page| {
            let mut written =
                format!("{name}: {}, {}.", Count(export.records, "record"), Size(size));
            if export.faults > 0 {
                let place = match format {
                    ExportFormat::Text(_) => "`error` has the cause",
                    _ => "the columns `error` and `undecoded_value` have the cause and the bytes",
                };
                written += &format!(" {} did not decode; {place}.", Count(export.faults, "record"));
            }
            let is_clean = findings.is_empty() && export.faults == 0;
            page.verdict(
                if is_clean { page.look.good() } else { page.look.warning() },
                "Wrote",
                &written,
            );
            page.findings(&findings);
        })
    }
}
