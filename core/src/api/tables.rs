//! The records as a table.

use std::mem::take;

use arrow_schema::SchemaRef;

use super::{Input, Listing, Run, Selection};
use crate::error::Error;
use crate::scan::{Executor, Filter, Sequential, Step, Stream};
use crate::table::{Chunk, Draft, Table, TableOptions, TextFormat};
use crate::task::Task;

/// A table of records that has been asked for. Nothing has been read.
#[derive(Clone)]
pub struct TableQuery<E> {
    /// Its records. The filter has an isolation only if the user named one.
    pub selection: Selection<E>,
    /// Its columns.
    pub options: TableOptions,
}

/// All the rows of a table, which has their schema.
pub type Collected = (Table, Vec<Chunk>);

/// The steps that a preview may take, for its types and again for its rows.
const PREVIEW_STEPS: usize = 16;

/// The start of a table.
#[derive(Clone, Debug, serde::Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Preview {
    /// The names of its columns, and their Arrow types.
    pub columns: Vec<(String, String)>,
    /// Its first rows, each as JSON.
    pub rows: Vec<String>,
    /// Whether those are all.
    pub is_all: bool,
}

impl<E: Executor> Input<E> {
    /// Refuses diverged replicas, and columns that no data could make right.
    pub fn table(&self, filter: &Filter, options: TableOptions) -> Result<TableQuery<E>, Error> {
        let query = TableQuery { selection: self.select(filter)?, options };
        query.draft()?.check_columns().map(|()| query)
    }
}

impl<E: Executor> Selection<E> {
    /// The rows of a table of these records, a chunk at a time.
    pub fn rows(&self, table: &Table) -> Listing<Chunk> {
        self.run_decoding(|| table.read(&self.executor))
    }

    /// At most `count` rows of that table, for a bounded amount of work. `None` for a stream, which
    /// that would use up.
    pub fn preview(&self, table: &Table, count: usize) -> Result<Option<Preview>, Error> {
        if self.log.is_stream(&self.filter) {
            return Ok(None);
        }
        let (mut table, schema) = (table.clone(), table.schema());
        table.stop_soon_after(count as u64 + 1);
        let (mut steps, mut rows) =
            (table.read_text(TextFormat::JsonLines, &Sequential), Vec::new());
        let mut is_all = false;
        for _ in 0..PREVIEW_STEPS {
            match steps.next().transpose()? {
                Some(step) => {
                    rows.extend(String::from_utf8_lossy(&step.output.0).lines().map(String::from))
                }
                None => is_all = true,
            }
            if is_all || rows.len() > count {
                break;
            }
        }
        rows.truncate(count);
        let columns =
            schema.fields().iter().map(|it| (it.name().clone(), it.data_type().to_string()));
        Ok(Some(Preview { columns: columns.collect(), rows, is_all }))
    }
}

impl<E: Executor> TableQuery<E> {
    /// The table before its types are known.
    pub fn draft(&self) -> Result<Draft, Error> {
        let Selection { log, decoding, filter, .. } = &self.selection;
        let isolation = Some(self.options.isolation(filter));
        Draft::new(log, decoding, &Filter { isolation, ..filter.clone() }, self.options.clone())
    }

    /// Like [`Selection::preview`], with the types that the start of the input tells. `None` where
    /// it would take a whole pass.
    pub fn preview(&self, count: usize) -> Result<Option<Preview>, Error> {
        let (it, mut draft) = (&self.selection, self.draft()?);
        if it.log.is_stream(&it.filter) {
            return Ok(None);
        }
        for _ in 0..PREVIEW_STEPS {
            if draft.advance(&Sequential)?.is_none() {
                return it.preview(&draft.table()?, count);
            }
        }
        let guess = draft.table().ok().filter(|_| !self.options.latest_per_key);
        guess.map_or(Ok(None), |table| it.preview(&table, count))
    }

    /// Fixes the schema, which takes a pass over the input unless it was given.
    pub fn settle(&self) -> Result<Run<(), Result<Table, Error>>, Error> {
        let settling = Settling(self.draft()?, self.selection.executor.clone());
        Ok(self.selection.run_decoding(|| settling))
    }

    /// Reads all the rows into memory.
    pub fn collect(&self) -> Result<Run<(), Option<Collected>>, Error> {
        let collecting = Collecting(self.rows(true)?, Vec::new());
        Ok(self.selection.run_decoding(|| collecting))
    }

    /// The types and the rows. Only a caller that `may_start_over` spares the pass for the types.
    pub fn rows(&self, may_start_over: bool) -> Result<TableRows<E>, Error> {
        let (draft, executor) = (Some(self.draft()?), self.selection.executor.clone());
        Ok(TableRows {
            executor,
            draft,
            is_drafting: true,
            may_guess: may_start_over,
            reading: None,
        })
    }
}

struct Settling<E>(Draft, E);

impl<E: Executor> Task for Settling<E> {
    type Output = ();
    type Report = Result<Table, Error>;

    fn step(&mut self) -> Result<Option<Step<()>>, Error> {
        Ok(self.0.advance(&self.1)?)
    }

    fn report(self: Box<Self>) -> Self::Report {
        self.0.table()
    }
}

/// Most topics are like their start throughout, so the types of a first sample serve as a guess.
/// The pass that infers them from all the records waits until a row does not fit that guess.
pub struct TableRows<E> {
    executor: E,
    /// `None` once the types are certain.
    draft: Option<Draft>,
    is_drafting: bool,
    may_guess: bool,
    reading: Option<(Table, Stream<Step<Chunk>>)>,
}

/// What a step of [`TableRows`] has done.
pub enum TableStep {
    /// It has worked on the types. The rows meet its finding again.
    Drafted,
    /// The same, and rows of this schema follow from the first on. Any before them are void.
    Began(SchemaRef),
    /// It has read rows.
    Read(Chunk),
}

impl<E: Executor> TableRows<E> {
    /// Does a bounded amount of work. `None` is the end.
    pub fn step(&mut self) -> Result<Option<Step<TableStep>>, Error> {
        if let Some(draft) = self.draft.as_mut().filter(|_| self.is_drafting) {
            let Some(step) = draft.advance(&self.executor)? else {
                let table = draft.table()?;
                self.draft = None;
                return Ok(Some(Step::at(0, self.read(table))));
            };
            let guess = (draft.has_sample() && take(&mut self.may_guess)).then(|| draft.table());
            let done = guess.and_then(Result::ok).map_or(TableStep::Drafted, |it| self.read(it));
            return Ok(Some(step.map(|()| done)));
        }
        let Some((_, steps)) = &mut self.reading else { return Ok(None) };
        Ok(steps.next().transpose()?.map(|step| {
            self.is_drafting = step.output.is_surprising;
            step.map(TableStep::Read)
        }))
    }

    /// Keeps the rows so far if `table` has their types.
    fn read(&mut self, table: Table) -> TableStep {
        self.is_drafting = false;
        if self.reading.as_ref().is_some_and(|reading| table.has_types_of(&reading.0)) {
            return TableStep::Drafted;
        }
        let (schema, steps) = (table.schema(), table.read(&self.executor));
        self.reading = Some((table, steps));
        TableStep::Began(schema)
    }
}

struct Collecting<E>(TableRows<E>, Vec<Chunk>);

impl<E: Executor> Task for Collecting<E> {
    type Output = ();
    type Report = Option<Collected>;

    fn step(&mut self) -> Result<Option<Step<()>>, Error> {
        Ok(self.0.step()?.map(|step| {
            step.map(|done| match done {
                TableStep::Drafted => {}
                TableStep::Began(_) => self.1.clear(),
                TableStep::Read(chunk) => self.1.push(chunk),
            })
        }))
    }

    fn report(self: Box<Self>) -> Self::Report {
        Some((self.0.reading?.0, self.1))
    }
}
