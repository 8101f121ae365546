//! Tables: one that is asked for, one whose schema is fixed, and rows in memory.

use std::thread;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use recordscope_core::api::{Selection, Step, TableQuery};
use recordscope_core::table::{self, Chunk};
use recordscope_native::{ExportFormat, Threads, can_start_over, export};

use crate::arrow::{schema_capsule, stream_capsule};
use crate::errors::{Fallible, to_json, value_error};
use crate::progress::Progress;
use crate::scan::{Gather, Scan, drive, work_in_turns};
use crate::write::Output;

const SHOWN_ROWS: usize = 10;

/// Hands a step's finding to the function that decides whether it raises.
fn report<T>(on_finding: &Py<PyAny>, step: &Step<T>) -> Fallible<()> {
    let Some(json) = step.finding.as_ref().map(to_json).transpose()? else { return Ok(()) };
    Ok(Python::try_attach(|py| on_finding.call1(py, (json,)).map(drop)).unwrap_or(Ok(()))?)
}

/// A table of records that has been asked for. Nothing has been read.
#[pyclass(frozen, module = "recordscope._native")]
pub struct Query(pub Box<TableQuery<Threads>>);

#[pymethods]
impl Query {
    /// Fixes the schema, which takes a pass over the input unless it was given.
    fn settle(&self, py: Python<'_>, on_finding: Py<PyAny>) -> Fallible<Table> {
        let table = drive(py, self.0.settle()?, |step| report(&on_finding, &step))??;
        Ok(Table::new(table, self.0.selection.clone()))
    }

    /// The JSON of its first rows, or of null.
    fn preview(&self, py: Python<'_>) -> Fallible<String> {
        Ok(to_json(&py.detach(|| self.0.preview(SHOWN_ROWS))?)?)
    }

    fn collect(&self, py: Python<'_>, on_finding: Py<PyAny>) -> Fallible<Option<Rows>> {
        let collected = drive(py, self.0.collect()?, |step| report(&on_finding, &step))?;
        Ok(collected.map(|(table, chunks)| Rows::of(&table, chunks)))
    }

    /// Returns the number of rows.
    fn export(
        &self,
        py: Python<'_>,
        output: Output,
        format: Option<&str>,
        on_finding: Py<PyAny>,
    ) -> Fallible<u64> {
        let stated = format.map(str::parse).transpose().map_err(value_error)?;
        let format = ExportFormat::choose(stated, &output.path)?;
        let run = export((*self.0).clone(), format, can_start_over(&output.path))?;
        let mut file = py.detach(|| output.create())?;
        let written = drive(py, run, |step| {
            report(&on_finding, &step)?;
            Ok(file.add(&step.output)?)
        })?;
        py.detach(|| file.commit())?;
        Ok(written.records)
    }
}

/// A table whose schema is fixed. Each scan reads the input anew.
#[pyclass(frozen, module = "recordscope._native")]
pub struct Table {
    /// Both are boxed, because they need a stricter alignment than Python's objects have.
    table: Box<table::Table>,
    selection: Box<Selection<Threads>>,
}

impl Table {
    pub fn new(table: table::Table, selection: Selection<Threads>) -> Self {
        Self { table: table.into(), selection: selection.into() }
    }
}

#[pymethods]
impl Table {
    /// The JSON of its first rows, or of null.
    fn preview(&self, py: Python<'_>) -> Fallible<String> {
        Ok(to_json(&py.detach(|| self.selection.preview(&self.table, SHOWN_ROWS))?)?)
    }

    fn empty(&self) -> Rows {
        Rows::of(&self.table, Vec::new())
    }

    /// For each column, the names that lead to it.
    fn paths(&self) -> Vec<Vec<String>> {
        self.table.paths()
    }

    /// The same table, without some or all of the rows that do not meet `condition`.
    fn pushed_down(&self, condition: &str) -> Fallible<Self> {
        let mut table = (*self.table).clone();
        table.push_down(condition)?;
        Ok(Self::new(table, (*self.selection).clone()))
    }

    /// Yields a chunk at a time, with only `columns`, and perhaps no more than `limit` rows.
    fn scan(&self, columns: Option<Vec<String>>, limit: Option<u64>) -> Fallible<Scan> {
        let mut table = columns.map_or(Ok((*self.table).clone()), |it| self.table.select(&it))?;
        limit.into_iter().for_each(|limit| table.stop_soon_after(limit));
        Ok(Scan::new(self.selection.rows(&table), Rows::of(&table, Vec::new())))
    }

    fn collect(&self, py: Python<'_>, on_finding: Py<PyAny>) -> Fallible<Rows> {
        let mut chunks = Vec::new();
        drive(py, self.selection.rows(&self.table), |step| {
            report(&on_finding, &step).map(|()| chunks.push(step.output))
        })?;
        Ok(Rows::of(&self.table, chunks))
    }

    /// A capsule whose consumer does the reading. An exception reaches it as text.
    fn stream<'py>(
        &self,
        py: Python<'py>,
        on_finding: Py<PyAny>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        let mut run = self.selection.rows(&self.table);
        let (progress, asker) = (Progress::new(run.total()), thread::current().id());
        stream_capsule(py, self.table.schema(), move || {
            let mut rows = None;
            let mut step = || {
                let Some(step) = run.step()? else { return Ok(false) };
                progress.set(step.progress);
                report(&on_finding, &step)?;
                run.check_registries()?;
                rows = step.output.rows;
                Fallible::Ok(rows.is_none())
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
            result.map(|()| rows).map_err(|error| error.to_string())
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
    fn of(table: &table::Table, chunks: Vec<Chunk>) -> Self {
        Self {
            schema: table.schema(),
            chunks: chunks.into_iter().filter_map(|it| it.rows).collect(),
        }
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
