//! A table as the bytes of a file, a piece at a time.

use std::fmt::Display;
use std::mem::take;
use std::path::Path;
use std::str::FromStr;

use arrow_array::RecordBatch;
use arrow_ipc::writer::FileWriter;
use arrow_schema::SchemaRef;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use recordscope_core::api::{
    Answer, Error, Run, Selection, TableQuery, TableRows, TableStep, Tone, Verdict,
};
use recordscope_core::finding::{Code, Finding, FindingList};
use recordscope_core::ops::csv::RecordCsv;
use recordscope_core::ops::records::RecordLines;
use recordscope_core::payload::{Cache, Decoding};
use recordscope_core::record::{Batch, Records};
use recordscope_core::scan::{Isolation, Job, Scope, Step, Stream};
use recordscope_core::source::{Origin, ReadError};
use recordscope_core::table::{Draft, Lines, Table, TextFormat};
use recordscope_core::task::Task;
use recordscope_core::text::{Count, Size, spelt};
use serde::Serialize;

use crate::spool::spool;
use crate::{Addition, Threads};

/// Parquet holds a whole row group in memory, so one ends once it takes this much.
const ROW_GROUP_MEMORY: usize = 32 << 20;
/// Each column's dictionary takes memory even when it is empty, so a wider table gets none.
const MOST_DICTIONARIES: usize = 500;

/// A format for tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExportFormat {
    /// Parquet, compressed with snappy.
    Parquet,
    /// Arrow's IPC file format, also known as Feather.
    Arrow,
    /// JSON Lines or CSV.
    Text(TextFormat),
}

impl ExportFormat {
    /// The format that is `stated`, or else the one that the output's extension names.
    pub fn choose(stated: Option<Self>, output: &Path) -> Result<Self, Error> {
        let advice =
            "end the output's name with .parquet, .arrow, .jsonl or .csv, or give {--format}";
        let by_name = || output.extension()?.to_str()?.parse().ok();
        stated.or_else(by_name).ok_or_else(|| Error::Invalid(spelt(advice)))
    }
}

impl FromStr for ExportFormat {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Ok(match &*name.to_ascii_lowercase() {
            "parquet" | "pq" => Self::Parquet,
            "arrow" | "feather" | "ipc" => Self::Arrow,
            "jsonl" | "ndjson" => Self::Text(TextFormat::JsonLines),
            "csv" => Self::Text(TextFormat::Csv),
            _ => return Err(format!("`{name}` is not a format; use parquet, arrow, jsonl or csv")),
        })
    }
}

/// What an export wrote.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct ExportReport {
    /// The number of rows.
    pub records: u64,
    /// The bytes written.
    pub size: u64,
    /// The records of aborted transactions that were left out.
    pub aborted_records: u64,
    /// The rows that have an `error`.
    pub undecoded_records: u64,
    /// Whether nothing was written. The last finding says why.
    pub refused: bool,
    /// What is wrong with the input.
    pub findings: Vec<Finding>,
    #[serde(skip)]
    is_text: bool,
}

impl ExportReport {
    /// The report on an export that ended with [`Error::Refused`].
    pub fn of_refusal(refusal: Finding) -> Self {
        Self { refused: true, findings: vec![refusal], ..Self::default() }
    }
}

impl Answer for ExportReport {
    const SUBJECT: &str = "the output";

    fn findings(&self) -> &[Finding] {
        &self.findings
    }

    fn verdict(&self, name: &str) -> Verdict {
        if self.refused {
            return Verdict::refused(name);
        }
        let mut text = format!("{name}: {}, {}.", Count(self.records, "record"), Size(self.size));
        if self.undecoded_records > 0 {
            let place = match self.is_text {
                true => "`error` has the cause",
                false => "the columns `error` and `undecoded_value` have the cause and the bytes",
            };
            text +=
                &format!(" {} did not decode; {place}.", Count(self.undecoded_records, "record"));
        }
        let is_clean = self.findings.is_empty() && self.undecoded_records == 0;
        Verdict::new(if is_clean { Tone::Good } else { Tone::Warning }, "Wrote", text)
    }

    fn is_refused(&self) -> bool {
        self.refused
    }
}

fn unwritable(error: impl Display) -> Error {
    Error::Invalid(format!("the table cannot be written in this format: {error}"))
}

enum Stage {
    Drafting(Box<Draft>),
    Text(Stream<Step<Lines>>),
    Binary(Box<TableRows<Threads>>, Option<Encoder>),
    Done,
}

/// Exports in memory that does not grow with the input. Each finding comes with one step.
///
/// JSON Lines and CSV have the fields of `records`, unless columns or a schema are given. With an
/// output that `can_start_over`, Parquet and Arrow mostly take one pass.
pub fn export(
    mut query: TableQuery<Threads>,
    format: ExportFormat,
    can_start_over: bool,
) -> Result<Run<Addition, ExportReport>, Error> {
    let TableQuery { selection, options } = &mut query;
    // Raw records are a copy, which keeps everything.
    let isolation = &mut selection.filter.isolation;
    *isolation = isolation.or(options.raw.then_some(Isolation::ReadUncommitted));
    let is_text = matches!(format, ExportFormat::Text(_));
    let is_listing = is_text && options.columns.is_none() && options.schema.is_none();
    let listing = is_listing.then(|| (options.raw, selection.decoding.clone()));
    options.raw |= is_listing;
    let passes = 1 + query.draft()?.passes();
    if passes > 1 && query.selection.is_live {
        let failure =
            |cause| Error::Invalid(format!("cannot copy the input to a temporary file: {cause}"));
        query.selection.log = spool(&query.selection.log).map_err(failure)?;
    }
    let Selection { log, filter, decoding, executor, .. } = &query.selection;
    let guesses = can_start_over && !is_text;
    let likely_passes = if guesses { 1 + u64::from(query.options.latest_per_key) } else { passes };
    let total = log.size(filter).map(|size| size * likely_passes);
    let stage = match is_text {
        true => Stage::Drafting(query.draft()?.into()),
        false => Stage::Binary(query.rows(guesses)?.into(), None),
    };
    let export = Export {
        stage,
        format,
        listing,
        has_calls: log.has_calls(),
        threads: *executor,
        total,
        progress: (0, 0),
        findings: FindingList::default(),
        met: 0,
        told: 0,
        report: ExportReport { is_text, ..ExportReport::default() },
    };
    Ok(Run::new(export, total).within(decoding.begin()))
}

struct Export {
    stage: Stage,
    format: ExportFormat,
    /// For whole records as text: whether they are raw, and how they are decoded otherwise.
    listing: Option<(bool, Decoding)>,
    has_calls: bool,
    threads: Threads,
    total: Option<u64>,
    /// The bytes of the passes that are over, and of this one.
    progress: (u64, u64),
    findings: FindingList,
    /// How many findings the rows have met since they last began, and how many have been told.
    met: u64,
    told: u64,
    report: ExportReport,
}

impl Export {
    fn advance(&mut self) -> Result<Option<Step<Addition>>, Error> {
        let report = &mut self.report;
        Ok(Some(match &mut self.stage {
            Stage::Drafting(draft) => match draft.advance(&self.threads)? {
                Some(step) => drafted(&step, false)?,
                None => {
                    let table = draft.table()?;
                    Step::at(0, self.start_text(&table).into())
                }
            },
            Stage::Text(steps) => {
                let Some(step) = steps.next().transpose()? else { return Ok(None) };
                report.records += step.output.rows;
                report.undecoded_records += step.output.faults;
                step.map(|lines| lines.bytes.into())
            }
            Stage::Binary(rows, encoder) => {
                let Some(step) = rows.step()? else {
                    let end = encoder.as_mut().map_or(Ok(Vec::new()), Encoder::finish)?;
                    self.stage = Stage::Done;
                    return Ok(Some(Step::at(self.progress.1, end.into())));
                };
                match &step.output {
                    TableStep::Drafted => drafted(&step, false)?,
                    TableStep::Began(schema) => {
                        (*report, self.met) = Default::default();
                        let earlier = encoder.replace(Encoder::new(self.format, schema.clone())?);
                        drafted(&step, earlier.is_some())?
                    }
                    TableStep::Read(chunk) => {
                        let rows = chunk.rows.as_ref();
                        report.records += rows.map_or(0, |rows| rows.num_rows() as u64);
                        report.undecoded_records += chunk.faults;
                        let written = encoder.as_mut().zip(rows).map(|(it, rows)| it.write(rows));
                        let bytes = written.transpose()?.unwrap_or_default();
                        step.map(|_| bytes.into())
                    }
                }
            }
            Stage::Done => return Ok(None),
        }))
    }

    /// Goes on from the draft to the lines, and returns what comes before them.
    fn start_text(&mut self, table: &Table) -> Vec<u8> {
        let is_csv = self.format == ExportFormat::Text(TextFormat::Csv);
        let (format, threads) =
            (if is_csv { TextFormat::Csv } else { TextFormat::JsonLines }, &self.threads);
        let (header, steps) = match self.listing.take() {
            None => (table.header(format), table.read_lines(format, threads)),
            Some((raw, decoding)) if is_csv => {
                let mut csv = RecordCsv::default();
                (csv.raw, csv.decoding, csv.with_calls) = (raw, decoding, self.has_calls);
                (csv.header().into_bytes(), Listing::Csv(csv).read(table, threads))
            }
            Some((raw, decoding)) => {
                let mut lines = RecordLines::default();
                (lines.raw, lines.decoding) = (raw, decoding);
                (Vec::new(), Listing::JsonLines(lines).read(table, threads))
            }
        };
        self.stage = Stage::Text(steps);
        header
    }
}

/// A step for the types, without its finding, which the rows meet again.
fn drafted<T>(step: &Step<T>, starts_over: bool) -> Result<Step<Addition>, Error> {
    ReadError::if_shrunk(step.finding.as_ref())?;
    Ok(Step::at(step.progress, Addition { starts_over, bytes: Vec::new() }))
}

impl Task for Export {
    type Output = Addition;
    type Report = ExportReport;

    fn step(&mut self) -> Result<Option<Step<Addition>>, Error> {
        let Some(mut step) = self.advance()? else { return Ok(None) };
        ReadError::if_shrunk(step.finding.as_ref())?;
        // Objects in tiered storage show that they have diverged only once they are read.
        if let Some(refusal) = step.finding.take_if(|it| it.code == Code::ReplicasDiverged) {
            return Err(Error::Refused(refusal.into()));
        }
        self.met += u64::from(step.finding.is_some());
        step.finding.take_if(|_| self.met <= self.told);
        self.told = self.told.max(self.met);
        self.findings.extend(step.finding.clone());
        self.report.size += step.output.bytes.len() as u64;
        self.report.aborted_records += step.uncommitted.aborted;
        let (before, last) = self.progress;
        self.progress = (before + if step.progress < last { last } else { 0 }, step.progress);
        // A draft may find that it needs one more pass than it announced.
        step.progress = (self.progress.0 + step.progress).min(self.total.unwrap_or(u64::MAX));
        Ok(Some(step))
    }

    fn report(self: Box<Self>) -> ExportReport {
        ExportReport { findings: self.findings.to_vec(), ..self.report }
    }
}

/// Whole records as text, and the number of those that did not decode.
enum Listing {
    Csv(RecordCsv),
    JsonLines(RecordLines),
}

impl Listing {
    fn read(self, table: &Table, threads: &Threads) -> Stream<Step<Lines>> {
        let counted = |(mut lines, rows): (Lines, u64)| {
            lines.rows = rows;
            lines
        };
        Box::new(table.run(self, threads).map(move |step| Ok(step?.map(counted))))
    }
}

impl Job for Listing {
    type Output = Lines;
    type Scratch = (Vec<u8>, Cache);

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn takes_merged_batches(&self) -> bool {
        true
    }

    fn takes_mixed_partitions(&self) -> bool {
        true
    }

    fn needs_outcomes(&self) -> bool {
        match self {
            Self::Csv(job) => job.needs_outcomes(),
            Self::JsonLines(job) => job.needs_outcomes(),
        }
    }

    fn hidden_secrets(&self, origin: &Origin, records: Records<'_>) -> Option<Finding> {
        match self {
            Self::Csv(job) => job.hidden_secrets(origin, records),
            Self::JsonLines(job) => job.hidden_secrets(origin, records),
        }
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        scratch: &mut Self::Scratch,
        out: &mut Lines,
    ) {
        out.faults += match self {
            Self::Csv(job) => job.write(origin, batch, records, scratch, &mut out.bytes),
            Self::JsonLines(job) => job.write(origin, batch, records, scratch, &mut out.bytes),
        };
    }
}

/// Both writers count their own position, so their output can be taken away as it comes.
enum Encoder {
    Parquet(Box<ArrowWriter<Vec<u8>>>),
    Arrow(Box<FileWriter<Vec<u8>>>),
}

impl Encoder {
    fn new(format: ExportFormat, schema: SchemaRef) -> Result<Self, Error> {
        if format == ExportFormat::Arrow {
            let writer = FileWriter::try_new(Vec::new(), &schema);
            return Ok(Self::Arrow(writer.map_err(unwritable)?.into()));
        }
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_dictionary_enabled(schema.flattened_fields().len() <= MOST_DICTIONARIES);
        let writer = ArrowWriter::try_new(Vec::new(), schema, Some(properties.build()));
        Ok(Self::Parquet(writer.map_err(unwritable)?.into()))
    }

    fn write(&mut self, rows: &RecordBatch) -> Result<Vec<u8>, Error> {
        match self {
            Self::Arrow(writer) => {
                writer.get_mut().reserve(rows.get_array_memory_size());
                writer.write(rows).map_err(unwritable)?;
            }
            Self::Parquet(writer) => {
                writer.write(rows).map_err(unwritable)?;
                if writer.memory_size() >= ROW_GROUP_MEMORY {
                    writer.flush().map_err(unwritable)?;
                }
            }
        }
        Ok(self.take_output())
    }

    fn finish(&mut self) -> Result<Vec<u8>, Error> {
        match self {
            Self::Arrow(writer) => writer.finish().map_err(unwritable)?,
            Self::Parquet(writer) => drop(writer.finish().map_err(unwritable)?),
        }
        Ok(self.take_output())
    }

    fn take_output(&mut self) -> Vec<u8> {
        take(match self {
            Self::Arrow(writer) => writer.get_mut(),
            Self::Parquet(writer) => writer.inner_mut(),
        })
    }
}
