//! Tables: one that is asked for, one whose schema is fixed, and rows in memory.

use std::thread;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use recordscope_core::finding::Finding;
use recordscope_core::log::Log;
use recordscope_core::payload::Call;
use recordscope_core::scan::{Filter, Step, Stream};
use recordscope_core::table::{self, Chunk, Draft, TableError, TableOptions};
use recordscope_native::{Export, ExportError, ExportFormat, Threads};

use crate::arrow::{import_schema, schema_capsule, stream_capsule, value_error};
use crate::display::{self, Glance};
use crate::errors::{read_error, refusal_error, to_json};
use crate::payloads::{Payloads, check_registries};
use crate::progress::Progress;
use crate::scan::{Gather, Scan, work_in_turns};
use crate::write::{Output, output_error};

const _: () = assert!(align_of::<Query>() <= 16 && align_of::<Table>() <= 16);

/// Hands a finding to the function that decides whether it raises.
fn report(on_finding: &Py<PyAny>, finding: Option<&Finding>) -> PyResult<()> {
    let Some(json) = finding.map(to_json).transpose()? else { return Ok(()) };
    Python::try_attach(|py| on_finding.call1(py, (json,)).map(drop)).unwrap_or(Ok(()))
}

/// `columns`, `schema`, `decode` and `latest_per_key`.
#[derive(FromPyObject)]
pub struct Wishes<'py>(Option<Vec<String>>, Option<Bound<'py, PyAny>>, bool, bool);

/// A table of records that has been asked for. Nothing has been read.
#[pyclass(frozen, module = "recordscope._native")]
pub struct Query {
    log: Log,
    payloads: Payloads,
    /// Boxed, because it needs a stricter alignment than Python's objects have.
    filter: Box<Filter>,
    /// Whether the user has named the filter's isolation.
    has_isolation: bool,
    options: TableOptions,
    threads: Threads,
}

impl Query {
    pub fn new(
        log: Log,
        payloads: Payloads,
        mut filter: Filter,
        has_isolation: bool,
        Wishes(columns, schema, decode, latest_per_key): Wishes<'_>,
        threads: Threads,
    ) -> PyResult<Self> {
        let mut options = TableOptions::default();
        (options.columns, options.raw, options.latest_per_key) = (columns, !decode, latest_per_key);
        options.schema = schema.as_ref().map(import_schema).transpose()?;
        if !has_isolation {
            filter.isolation = options.default_isolation();
        }
        let query = Self { log, payloads, filter: filter.into(), has_isolation, options, threads };
        query.draft().map(|_| query)
    }

    fn size(&self) -> Option<u64> {
        self.log.size(&self.filter)
    }

    fn draft(&self) -> PyResult<Draft> {
        let (decoding, options) = (self.payloads.decoding(), self.options.clone());
        Draft::new(&self.log, decoding, &self.filter, options).map_err(|error| match error {
            TableError::Refused(finding) => refusal_error(&finding),
            other => value_error(other),
        })
    }

    /// Works on the draft up to its end, or until `is_enough`.
    fn advance(
        &self,
        py: Python<'_>,
        draft: &mut Draft,
        on_finding: &Py<PyAny>,
        is_enough: fn(&Draft) -> bool,
    ) -> PyResult<()> {
        let (progress, call) = (Progress::new(self.size()), self.payloads.begin());
        work_in_turns(py, &progress, || {
            let Some(step) = draft.advance(&self.threads).map_err(read_error)? else {
                return Ok(false);
            };
            progress.set(step.progress);
            report(on_finding, step.finding.as_ref())?;
            Ok(!is_enough(draft))
        })?;
        check_registries(&call)
    }

    fn finish(
        &self,
        py: Python<'_>,
        mut draft: Draft,
        on_finding: &Py<PyAny>,
    ) -> PyResult<table::Table> {
        self.advance(py, &mut draft, on_finding, |_| false)?;
        draft.table().map_err(value_error)
    }
}

#[pymethods]
impl Query {
    /// Fixes the schema, which takes a pass over the input unless it was given.
    fn settle(&self, py: Python<'_>, on_finding: Py<PyAny>) -> PyResult<Table> {
        let table = self.finish(py, self.draft()?, &on_finding)?;
        Ok(Table::new(table, self.payloads.clone(), self.threads, self.size()))
    }

    /// `None` where that would take a whole pass, or use up a stream.
    fn glance(&self, py: Python<'_>) -> PyResult<Option<Glance>> {
        if self.size().is_none() {
            return Ok(None);
        }
        let (draft, needs_all) = (self.draft()?, self.options.latest_per_key);
        py.detach(|| display::guess(draft, needs_all)?.map(display::glance).transpose())
    }

    /// All the rows. Most topics are all like their start, so that pass waits until one is not.
    fn collect(&self, py: Python<'_>, on_finding: Py<PyAny>) -> PyResult<Rows> {
        let call = self.payloads.begin();
        let mut draft = self.draft()?;
        self.advance(py, &mut draft, &on_finding, Draft::has_sample)?;
        let (mut table, mut draft) = match draft.table() {
            Ok(guess) => (guess, Some(draft)),
            Err(_) => (self.finish(py, draft, &on_finding)?, None),
        };
        let (mut steps, mut rows) = (table.read(&self.threads), Rows::of(&table));
        while rows.fill(py, &mut steps, self.size(), &on_finding, draft.is_some())? {
            let Some(draft) = draft.take() else { break };
            let settled = self.finish(py, draft, &on_finding)?;
            if !settled.has_types_of(&table) {
                table = settled;
                (steps, rows) = (table.read(&self.threads), Rows::of(&table));
            }
        }
        check_registries(&call).map(|()| rows)
    }

    /// Returns the number of rows.
    fn export(
        &self,
        py: Python<'_>,
        output: Output,
        format: Option<&str>,
        on_finding: Py<PyAny>,
    ) -> PyResult<u64> {
        let by_name = || {
            let advice = "end the name with .parquet, .arrow, .jsonl or .csv, or give format=";
            ExportFormat::of_path(&output.path).ok_or(advice.to_owned())
        };
        let format = format.map_or_else(by_name, str::parse).map_err(value_error)?;
        let (decoding, options) = (self.payloads.decoding(), self.options.clone());
        let mut filter = Filter::clone(&self.filter);
        if !self.has_isolation {
            filter.isolation = Export::default_isolation(&options);
        }
        let call = self.payloads.begin();
        let export = Export::new(&self.log, decoding, &filter, options, format, self.threads);
        let (mut export, mut file) = (export.map_err(value_error)?, py.detach(|| output.create())?);
        let progress = Progress::new(export.total());
        work_in_turns(py, &progress, || {
            let step = export.next().transpose().map_err(|error| match error {
                ExportError::Read(error) => read_error(error),
                other => value_error(other),
            });
            let Some(step) = step? else { return Ok(false) };
            progress.set(step.progress);
            report(&on_finding, step.finding.as_ref())?;
            file.write(&step.bytes).map_err(output_error).map(|()| true)
        })?;
        check_registries(&call)?;
        py.detach(|| file.commit()).map_err(output_error).map(|()| export.records)
    }
}

/// A table whose schema is fixed. Each scan reads the input anew.
#[pyclass(frozen, module = "recordscope._native")]
pub struct Table {
    /// Boxed like the filter that it holds.
    table: Box<table::Table>,
    payloads: Payloads,
    /// For `scan`, which is called on a table of its own.
    call: Call,
    threads: Threads,
    /// The bytes that a scan passes over.
    size: Option<u64>,
}

impl Table {
    pub fn new(
        table: table::Table,
        payloads: Payloads,
        threads: Threads,
        size: Option<u64>,
    ) -> Self {
        Self { table: table.into(), call: payloads.begin(), payloads, threads, size }
    }
}

#[pymethods]
impl Table {
    /// Only `columns`, and perhaps no more than `limit` rows.
    fn narrowed(&self, columns: Option<Vec<String>>, limit: Option<u64>) -> PyResult<Self> {
        let table =
            columns.map_or(Ok((*self.table).clone()), |columns| self.table.select(&columns));
        let mut table = table.map_err(value_error)?;
        limit.into_iter().for_each(|limit| table.stop_soon_after(limit));
        Ok(Self::new(table, self.payloads.clone(), self.threads, self.size))
    }

    /// `None` where that would use up a stream.
    fn glance(&self, py: Python<'_>) -> PyResult<Option<Glance>> {
        self.size.map(|_| py.detach(|| display::glance((*self.table).clone()))).transpose()
    }

    fn empty(&self) -> Rows {
        Rows::of(&self.table)
    }

    /// Yields a chunk at a time.
    fn scan(&self) -> Scan {
        Scan::new(self.table.read(&self.threads), self.empty(), self.size)
    }

    fn check_registries(&self) -> PyResult<()> {
        check_registries(&self.call)
    }

    fn collect(&self, py: Python<'_>, on_finding: Py<PyAny>) -> PyResult<Rows> {
        let (mut rows, call) = (self.empty(), self.payloads.begin());
        rows.fill(py, &mut self.table.read(&self.threads), self.size, &on_finding, false)?;
        check_registries(&call).map(|()| rows)
    }

    /// A capsule whose consumer does the reading. An exception reaches it as text.
    fn stream<'py>(
        &self,
        py: Python<'py>,
        on_finding: Py<PyAny>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        let (call, mut steps) = (self.payloads.begin(), self.table.read(&self.threads));
        let (progress, asker) = (Progress::new(self.size), thread::current().id());
        stream_capsule(py, self.table.schema(), move || {
            let mut rows = None;
            let mut step = || {
                let Some(step) = steps.next().transpose().map_err(read_error)? else {
                    return Ok(false);
                };
                progress.set(step.progress);
                report(&on_finding, step.finding.as_ref())?;
                rows = step.output.rows;
                PyResult::Ok(rows.is_none())
            };
            // A consumer's own threads get no signals, and it may hold the GIL while it waits for them.
            let is_asker = thread::current().id() == asker;
            let attached =
                is_asker.then(|| Python::try_attach(|py| work_in_turns(py, &progress, &mut step)));
            let result = attached.flatten().unwrap_or_else(|| {
                while step()? {}
                Ok(())
            });
            if rows.is_none() {
                progress.hide();
            }
            result.map_err(|error| error.to_string())?;
            call.failure().map_or(Ok(rows), Err)
        })
    }
}

/// Rows in memory, which any Arrow library takes without a copy.
#[pyclass(frozen, module = "recordscope._native")]
pub struct Rows {
    schema: SchemaRef,
    chunks: Vec<RecordBatch>,
}

impl Rows {
    fn of(table: &table::Table) -> Self {
        Self { schema: table.schema(), chunks: Vec::new() }
    }

    /// Returns whether it stopped at a surprise.
    fn fill(
        &mut self,
        py: Python<'_>,
        steps: &mut Stream<Step<Chunk>>,
        size: Option<u64>,
        on_finding: &Py<PyAny>,
        stops_at_surprise: bool,
    ) -> PyResult<bool> {
        let (mut has_stopped, progress) = (false, Progress::new(size));
        work_in_turns(py, &progress, || {
            let Some(step) = steps.next().transpose().map_err(read_error)? else {
                return Ok(false);
            };
            report(on_finding, step.finding.as_ref())?;
            progress.set(step.progress);
            has_stopped = stops_at_surprise && step.output.is_surprising;
            self.chunks.extend(step.output.rows);
            Ok(!has_stopped)
        })?;
        Ok(has_stopped)
    }
}

#[pymethods]
impl Rows {
    /// A table of JSON objects, one on each line.
    #[new]
    fn new(py: Python<'_>, lines: &str, example: &str, times: Vec<String>) -> PyResult<Self> {
        let rows =
            py.detach(|| table::of_json_lines(lines, example, &times)).map_err(value_error)?;
        Ok(Self { schema: rows.schema(), chunks: vec![rows] })
    }

    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        schema_capsule(py, &self.schema)
    }

    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        // The protocol lets a producer leave casting to the consumer.
        drop(requested_schema);
        let mut chunks = self.chunks.clone().into_iter();
        stream_capsule(py, self.schema.clone(), move || Ok(chunks.next()))
    }
}

impl Gather for Rows {
    type Output = Chunk;
    type Gathered = Self;

    fn add(&mut self, step: Step<Chunk>) -> bool {
        self.chunks.extend(step.output.rows);
        !self.chunks.is_empty()
    }

    fn take(&mut self) -> Self {
        Self { schema: self.schema.clone(), chunks: std::mem::take(&mut self.chunks) }
    }
}
