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
use recordscope_core::api::{Answer, Error, Run, Selection, TableQuery, Tone, Verdict};
use recordscope_core::finding::{Code, Finding, FindingList};
use recordscope_core::ops::csv::RecordCsv;
use recordscope_core::ops::records::RecordLines;
use recordscope_core::payload::{Cache, Decoding};
use recordscope_core::record::{Batch, Records};
use recordscope_core::scan::{Isolation, Job, Scope, Step, Stream};
use recordscope_core::source::{Origin, ReadError};
use recordscope_core::table::{Chunk, Draft, Lines, Table, TextFormat};
use recordscope_core::task::Task;
use recordscope_core::text::{Count, Size, spelt};
use serde::Serialize;

use crate::Threads;
use crate::spool::spool;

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
    Binary(Stream<Step<Chunk>>, Encoder),
    Done,
}

/// Exports in memory that does not grow with the input. Each finding comes with one step.
///
/// JSON Lines and CSV have the fields of `records`, unless columns or a schema are given.
pub fn export(
    mut query: TableQuery<Threads>,
    format: ExportFormat,
) -> Result<Run<Vec<u8>, ExportReport>, Error> {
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
    let total = log.size(filter).map(|size| size * passes);
    let export = Export {
        stage: Stage::Drafting(query.draft()?.into()),
        format,
        listing,
        has_calls: log.has_calls(),
        threads: *executor,
        total,
        progress: (0, 0),
        findings: FindingList::default(),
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
    report: ExportReport,
}

impl Export {
    fn advance(&mut self) -> Result<Option<Step<Vec<u8>>>, Error> {
        let report = &mut self.report;
        Ok(Some(match &mut self.stage {
            Stage::Drafting(draft) => match draft.advance(&self.threads)? {
                Some(step) => {
                    ReadError::if_shrunk(step.finding.as_ref())?;
                    Step::at(step.progress, Vec::new())
                }
                None => Step::at(0, self.start()?),
            },
            Stage::Text(steps) => {
                let Some(step) = steps.next().transpose()? else { return Ok(None) };
                report.records += step.output.rows;
                report.undecoded_records += step.output.faults;
                step.map(|lines| lines.bytes)
            }
            Stage::Binary(steps, encoder) => match steps.next().transpose()? {
                Some(step) => {
                    let rows = step.output.rows.as_ref();
                    report.records += rows.map_or(0, |rows| rows.num_rows() as u64);
                    report.undecoded_records += step.output.faults;
                    let bytes = rows.map_or(Ok(Vec::new()), |rows| encoder.write(rows))?;
                    step.map(|_| bytes)
                }
                None => {
                    let end = encoder.finish()?;
                    self.stage = Stage::Done;
                    Step::at(self.progress.1, end)
                }
            },
            Stage::Done => return Ok(None),
        }))
    }

    /// Goes on from the draft to the rows, and returns what comes before them.
    fn start(&mut self) -> Result<Vec<u8>, Error> {
        let Stage::Drafting(draft) = &self.stage else { return Ok(Vec::new()) };
        let (table, threads) = (draft.table()?, &self.threads);
        let (header, steps) = match (self.format, self.listing.take()) {
            (ExportFormat::Text(format), None) => {
                (table.header(format), table.read_lines(format, threads))
            }
            (ExportFormat::Text(TextFormat::Csv), Some((raw, decoding))) => {
                let mut csv = RecordCsv::default();
                (csv.raw, csv.decoding, csv.with_calls) = (raw, decoding, self.has_calls);
                (csv.header().into_bytes(), Listing::Csv(csv).read(&table, threads))
            }
            (ExportFormat::Text(_), Some((raw, decoding))) => {
                let mut lines = RecordLines::default();
                (lines.raw, lines.decoding) = (raw, decoding);
                (Vec::new(), Listing::JsonLines(lines).read(&table, threads))
            }
            (format, _) => {
                self.stage =
                    Stage::Binary(table.read(threads), Encoder::new(format, table.schema())?);
                return Ok(Vec::new());
            }
        };
        self.stage = Stage::Text(steps);
        Ok(header)
    }
}

impl Task for Export {
    type Output = Vec<u8>;
    type Report = ExportReport;

    fn step(&mut self) -> Result<Option<Step<Vec<u8>>>, Error> {
        let Some(mut step) = self.advance()? else { return Ok(None) };
        ReadError::if_shrunk(step.finding.as_ref())?;
        // Objects in tiered storage show that they have diverged only once they are read.
        if let Some(refusal) = step.finding.take_if(|it| it.code == Code::ReplicasDiverged) {
            return Err(Error::Refused(refusal.into()));
        }
        self.findings.extend(step.finding.clone());
        self.report.size += step.output.len() as u64;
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
            Self::Arrow(writer) => writer.write(rows).map_err(unwritable)?,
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
