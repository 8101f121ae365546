//! The passes that come before a table's first row: for the latest records, and for the types.

use std::sync::Arc;

use arrow_schema::{DataType, Fields, SchemaRef};
use serde::Deserialize;

use super::census::{Census, TakeCensus};
use super::fields::{Extent, PAYLOADS, SCHEMA_IDS, TRANSACTION};
use super::latest::{Keys, LastByKey, ListKeys};
use super::projection::Projection;
use super::records::parts_behind;
use super::{Content, Selection, Table, types};
use crate::error::Error;
use crate::limits::UNCONDITIONED_RECORDS;
use crate::log::Log;
use crate::options::ColumnNames;
use crate::payload::{Decoding, Part};
use crate::scan::{Executor, Filter, Isolation, Step, Stream};
use crate::source::ReadError;

/// Which table to make of the records.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct TableOptions {
    /// Keep keys and values binary.
    #[serde(skip)]
    pub raw: bool,
    /// Only these columns, in this order. `value.id` is a field, and `value.*` each field.
    #[serde(with = "ColumnNames")]
    pub columns: Option<Vec<String>>,
    /// The columns and their types, so that they need not be learnt from the data.
    #[serde(skip)]
    pub schema: Option<SchemaRef>,
    /// Of the selected plain and committed records only the last of each key in each partition,
    /// unless it is a tombstone. Keys with a schema are compared decoded, and all are held in memory.
    pub latest_per_key: bool,
}

impl TableOptions {
    /// The isolation of a table with these columns.
    pub fn isolation(&self, filter: &Filter) -> Isolation {
        let is_named = match (&self.columns, &self.schema) {
            (Some(columns), _) if columns.iter().any(|it| it == TRANSACTION) => true,
            (None, Some(schema)) => schema.field_with_name(TRANSACTION).is_ok(),
            _ => false,
        };
        filter.isolation_unless_marked(is_named)
    }
}

/// The types of keys and values, and the number of records that show them.
type Inference = Stream<Step<([Census; 2], u64)>>;

enum Pass {
    Unstarted,
    Keys(Stream<Step<Keys>>, LastByKey),
    /// The first records, whether or not they meet a condition. So a condition does not take away
    /// the columns that it names, even if it selects nothing.
    Start(Inference),
    /// The pass that infers types, and whether it reads longs. Few tables depend on those, so they
    /// have a pass of their own.
    Types(Inference, bool),
    Done,
}

/// A table whose schema is being worked out. Call [`Draft::advance`] until it gives `None`.
pub struct Draft {
    selection: Selection,
    options: TableOptions,
    extent: Extent,
    /// Whether the types of keys and of values are to be inferred.
    wanted: [bool; 2],
    pass: Pass,
    censuses: [Census; 2],
    has_sample: bool,
}

impl Draft {
    /// Reads nothing yet, but refuses diverged replicas.
    pub fn new(
        log: &Log,
        decoding: &Decoding,
        filter: &Filter,
        options: TableOptions,
    ) -> Result<Self, Error> {
        if let Some(refusal) = log.refuse_diverged_replicas(filter) {
            return Err(Error::Refused(refusal.into()));
        }
        let (is_decoded, has_sets) = (!options.raw, log.has_record_sets());
        let extent = Extent { is_decoded, has_sets, has_calls: log.has_calls() };
        let columns = options.columns.clone().unwrap_or_else(|| vec!["*".into()]);
        let learns = is_decoded && options.schema.is_none();
        let wanted = [0, 1].map(|part| learns && columns.iter().any(|it| parts_behind(it)[part]));
        let (log, decoding, filter) = (log.clone(), decoding.clone(), filter.clone());
        let selection = Selection { log, decoding, filter, latest: None };
        let (pass, censuses) = (Pass::Unstarted, Default::default());
        Ok(Self { selection, options, extent, wanted, pass, censuses, has_sample: false })
    }

    /// Refuses columns that no data could make right.
    pub fn check_columns(&self) -> Result<(), Error> {
        let Some(mut known) = self
            .options
            .columns
            .clone()
            .or_else(|| self.options.schema.as_ref().map(|_| vec!["*".into()]))
        else {
            return Ok(());
        };
        let learns = self.extent.is_decoded && self.options.schema.is_none();
        known.retain(|path| {
            !(learns && PAYLOADS.iter().any(|it| path.starts_with(&format!("{it}."))))
        });
        Projection::new(&self.fields(&self.censuses)?, false, Some(&known)).map(drop)
    }

    /// How often it reads the input, which the table then reads again.
    pub fn passes(&self) -> u64 {
        u64::from(self.options.latest_per_key) + u64::from(self.wanted.contains(&true))
    }

    /// Does a bounded amount of work. The table's own scan meets each finding again.
    pub fn advance(&mut self, executor: &impl Executor) -> Result<Option<Step<()>>, ReadError> {
        loop {
            match &mut self.pass {
                Pass::Unstarted if self.options.latest_per_key => {
                    let Selection { log, decoding, filter, .. } = &self.selection;
                    // A condition is about the latest records, and does not decide which those are.
                    let filter = filter.prepared.unconditioned.as_deref().unwrap_or(filter);
                    let steps = decoding.read(log, ListKeys(decoding.clone()), filter, executor);
                    self.pass = Pass::Keys(steps, LastByKey::default());
                    continue;
                }
                Pass::Unstarted => {}
                Pass::Keys(steps, latest) => match steps.next().transpose()? {
                    Some(step) => {
                        let origin = step.origin.clone();
                        return Ok(Some(step.map(|keys| latest.add(&origin, keys))));
                    }
                    None => self.selection.latest = Some(Arc::new(std::mem::take(latest).finish())),
                },
                Pass::Start(steps) => {
                    let Some(step) = steps.next().transpose()? else {
                        self.pass = self.census_pass(self.wanted, false, executor);
                        continue;
                    };
                    self.censuses.iter_mut().zip(step.output.0).for_each(|(own, it)| own.add(it));
                    self.has_sample |= step.output.1 > 0;
                    // Its findings may lie outside the selection.
                    return Ok(Some(Step::at(0, ())));
                }
                Pass::Types(steps, reads_longs) => {
                    let Some(step) = steps.next().transpose()? else {
                        let options = self.selection.decoding.shown();
                        let is_open =
                            |census: &Census| !*reads_longs && census.depends_on_longs(options);
                        let wanted = self.censuses.each_ref().map(is_open);
                        self.pass = self.census_pass(wanted, true, executor);
                        continue;
                    };
                    return Ok(Some(step.map(|(later, count)| {
                        self.censuses.iter_mut().zip(later).for_each(|(own, later)| own.add(later));
                        self.has_sample |= count > 0;
                    })));
                }
                Pass::Done => return Ok(None),
            }
            self.pass = match self.start_pass(executor) {
                Some(steps) => Pass::Start(steps),
                None => self.census_pass(self.wanted, false, executor),
            };
        }
    }

    fn start_pass(&self, executor: &impl Executor) -> Option<Inference> {
        let Selection { filter, decoding, .. } = &self.selection;
        let all =
            filter.prepared.unconditioned.as_deref().filter(|_| self.wanted.contains(&true))?;
        let filter = Filter {
            limit: Some(UNCONDITIONED_RECORDS),
            tail: None,
            isolation: filter.isolation,
            ..all.clone()
        };
        let job =
            TakeCensus { decoding: decoding.clone(), wanted: self.wanted, reads_longs: false };
        Some(Selection { filter, ..self.selection.clone() }.read(job, executor))
    }

    fn census_pass(&self, wanted: [bool; 2], reads_longs: bool, executor: &impl Executor) -> Pass {
        let job = TakeCensus { decoding: self.selection.decoding.clone(), wanted, reads_longs };
        match wanted.contains(&true) {
            true => Pass::Types(self.selection.read(job, executor), reads_longs),
            false => Pass::Done,
        }
    }

    /// Whether [`Draft::table`] is worth trying before the pass ends. If no [`Chunk`](super::Chunk)
    /// of that table is surprising, the whole pass would give the same table.
    pub fn has_sample(&self) -> bool {
        self.has_sample && !matches!(self.pass, Pass::Start(_))
    }

    /// The table, for the records that have been seen so far.
    pub fn table(&self) -> Result<Table, Error> {
        let given = self.options.schema.as_ref();
        let names = given.map(|it| Vec::from_iter(it.fields().iter().map(|it| it.name().clone())));
        let censuses = [Part::Key, Part::Value].map(|part| {
            let (seen, is_final) = (&self.censuses[part as usize], matches!(self.pass, Pass::Done));
            match self.wanted[part as usize] {
                true => self.selection.with_subjects(part, seen, is_final),
                false => seen.clone(),
            }
        });
        let fields = self.fields(&censuses)?;
        let censuses = given.is_none().then(|| Arc::new(censuses));
        let content = Content::Records { is_decoded: self.extent.is_decoded, censuses };
        let asked = self.options.columns.clone().or(names).unwrap_or_else(|| vec!["*".into()]);
        let expand = |name: String| if name == "*" { Extent::usual(&fields) } else { vec![name] };
        let columns = Vec::from_iter(asked.into_iter().flat_map(expand));
        Table::new(self.selection.clone(), fields, content, Some(&columns))
    }

    fn fields(&self, censuses: &[Census; 2]) -> Result<Fields, Error> {
        let columns = self.options.columns.as_deref().unwrap_or_default();
        if let Some(given) = &self.options.schema {
            return self.extent.adopt(given, columns);
        }
        let mut fields = self.extent.fields(columns.iter());
        for (part, census) in censuses.iter().enumerate().filter(|it| self.wanted[it.0]) {
            for field in &mut fields {
                if field.name() == PAYLOADS[part] {
                    *field = census.column(PAYLOADS[part], self.selection.decoding.shown());
                } else if field.name() == SCHEMA_IDS[part] && census.has_guids {
                    *field = types::field(SCHEMA_IDS[part], DataType::LargeUtf8);
                }
            }
        }
        Ok(fields.into())
    }
}
