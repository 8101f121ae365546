//! A table as the bytes of a file, a piece at a time.

use std::mem::take;
use std::path::Path;
use std::str::FromStr;

use arrow_array::RecordBatch;
use arrow_ipc::writer::FileWriter;
use arrow_schema::SchemaRef;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use recordscope_core::finding::Finding;
use recordscope_core::log::Log;
use recordscope_core::ops::csv::RecordCsv;
use recordscope_core::ops::records::RecordLines;
use recordscope_core::payload::{Cache, Decoding};
use recordscope_core::record::{Batch, Records};
use recordscope_core::scan::{Filter, Isolation, Job, Scope, Step, Stream};
use recordscope_core::source::{Origin, ReadError};
use recordscope_core::table::{Chunk, Draft, Lines, Table, TableError, TableOptions, TextFormat};

use crate::Threads;

/// Parquet holds a whole row group in memory, so one ends once it takes this much.
const ROW_GROUP_MEMORY: usize = 32 << 20;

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
    /// The format that a file's extension names.
    pub fn of_path(path: &Path) -> Option<Self> {
        path.extension()?.to_str()?.parse().ok()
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

/// Why an export cannot go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ExportError {
    /// The input cannot be read.
    #[error(transparent)]
    Read(#[from] ReadError),
    /// A column is not there.
    #[error(transparent)]
    Table(#[from] TableError),
    /// The format has no place for the table.
    #[error("the table cannot be written in this format: {0}")]
    Format(String),
}

fn unwritable(error: impl ToString) -> ExportError {
    ExportError::Format(error.to_string())
}

/// The result of a bounded amount of work.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct ExportStep {
    /// What comes next in the file; often nothing.
    pub bytes: Vec<u8>,
    /// Damage in the input. Each finding comes once.
    pub finding: Option<Finding>,
    /// The bytes read in all passes so far, of [`Export::total`].
    pub progress: u64,
}

enum Stage {
    Drafting(Box<Draft>),
    Text(Stream<Step<Lines>>),
    Binary(Stream<Step<Chunk>>, Encoder),
    Done,
}

/// Exports in memory that does not grow with the input.
///
/// JSON Lines and CSV have the fields of `records`, unless columns or a schema are given.
pub struct Export {
    stage: Stage,
    format: ExportFormat,
    /// For whole records as text: whether they are raw, and how they are decoded otherwise.
    listing: Option<(bool, Decoding)>,
    has_calls: bool,
    threads: Threads,
    total: Option<u64>,
    /// The bytes of the passes that are over, and of this one.
    progress: (u64, u64),
    /// The rows so far.
    pub records: u64,
    /// Those of them with an `error`.
    pub faults: u64,
    /// The records of aborted transactions that have been left out so far.
    pub aborted: u64,
}

impl Export {
    /// The isolation for a user who names none: that of a table, but a raw export keeps everything.
    pub fn default_isolation(options: &TableOptions) -> Isolation {
        if options.raw { Isolation::ReadUncommitted } else { options.default_isolation() }
    }

    /// Reads nothing yet.
    pub fn new(
        log: &Log,
        decoding: &Decoding,
        filter: &Filter,
        mut options: TableOptions,
        format: ExportFormat,
        threads: Threads,
    ) -> Result<Self, TableError> {
        let is_whole = options.columns.is_none() && options.schema.is_none();
        let is_listing = is_whole && matches!(format, ExportFormat::Text(_));
        let listing = is_listing.then(|| (options.raw, decoding.clone()));
        options.raw |= is_listing;
        let draft = Box::new(Draft::new(log, decoding, filter, options)?);
        let total = log.size(filter).map(|size| size * (1 + draft.passes()));
        let (stage, has_calls) = (Stage::Drafting(draft), log.has_calls());
        Ok(Self {
            stage,
            format,
            listing,
            has_calls,
            threads,
            total,
            progress: (0, 0),
            records: 0,
            faults: 0,
            aborted: 0,
        })
    }

    /// Whether it reads the input more than once. Ask before the first step.
    pub fn rereads(&self) -> bool {
        matches!(&self.stage, Stage::Drafting(draft) if draft.passes() > 0)
    }

    /// The bytes that all its passes read; `None` for a stream.
    pub fn total(&self) -> Option<u64> {
        self.total
    }

    fn advance(&mut self) -> Result<Option<ExportStep>, ExportError> {
        let (bytes, finding, progress) = match &mut self.stage {
            Stage::Drafting(draft) => match draft.advance(&self.threads)? {
                Some(step) => {
                    ReadError::if_shrunk(step.finding.as_ref())?;
                    (Vec::new(), None, step.progress)
                }
                None => (self.start()?, None, 0),
            },
            Stage::Text(steps) => {
                let Some(step) = steps.next().transpose()? else { return Ok(None) };
                self.records += step.output.rows;
                self.faults += step.output.faults;
                self.aborted += step.uncommitted.aborted;
                (step.output.bytes, step.finding, step.progress)
            }
            Stage::Binary(steps, encoder) => match steps.next().transpose()? {
                Some(Step {
                    output: Chunk { rows, faults, .. },
                    finding,
                    progress,
                    uncommitted,
                    ..
                }) => {
                    self.records += rows.as_ref().map_or(0, |rows| rows.num_rows() as u64);
                    self.faults += faults;
                    self.aborted += uncommitted.aborted;
                    (rows.map_or(Ok(Vec::new()), |rows| encoder.write(&rows))?, finding, progress)
                }
                None => {
                    let end = encoder.finish()?;
                    self.stage = Stage::Done;
                    (end, None, self.progress.1)
                }
            },
            Stage::Done => return Ok(None),
        };
        let (before, last) = self.progress;
        self.progress = (before + if progress < last { last } else { 0 }, progress);
        ReadError::if_shrunk(finding.as_ref())?;
        // A draft may find that it needs one more pass than it announced.
        let progress = (self.progress.0 + progress).min(self.total.unwrap_or(u64::MAX));
        Ok(Some(ExportStep { bytes, finding, progress }))
    }

    /// Goes on from the draft to the rows, and returns what comes before them.
    fn start(&mut self) -> Result<Vec<u8>, ExportError> {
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

impl Iterator for Export {
    type Item = Result<ExportStep, ExportError>;

    fn next(&mut self) -> Option<Self::Item> {
        let step = self.advance().transpose();
        if !matches!(step, Some(Ok(_))) {
            self.stage = Stage::Done;
        }
        step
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
    fn new(format: ExportFormat, schema: SchemaRef) -> Result<Self, ExportError> {
        if format == ExportFormat::Arrow {
            let writer = FileWriter::try_new(Vec::new(), &schema);
            return Ok(Self::Arrow(writer.map_err(unwritable)?.into()));
        }
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let writer = ArrowWriter::try_new(Vec::new(), schema, Some(properties));
        Ok(Self::Parquet(writer.map_err(unwritable)?.into()))
    }

    fn write(&mut self, rows: &RecordBatch) -> Result<Vec<u8>, ExportError> {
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

    fn finish(&mut self) -> Result<Vec<u8>, ExportError> {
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
