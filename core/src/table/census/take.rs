//! Infers the types of a batch's keys and values.

use std::ops::Range;

use super::Census;
use crate::payload::{Cache, Decoding, Outcome, Pace, Part, PayloadRun, Run, SchemaId, Taker};
use crate::record::{Batch, Record, Records};
use crate::scan::{Job, Scope};
use crate::schema::json::infer::{infer, infer_document};
use crate::schema::shape::{Form, Shape, is_exact_as_double};
use crate::schema::{self, Cell, ColumnSink, Name, Options, Plan, RecordType, Sink, Value};
use crate::source::Origin;
use crate::table::column::{in_units, rescale};
use crate::table::types::{DECIMAL_DIGITS, Extremes, depends_on_values};

/// The job that infers the types of the parts that are `wanted`.
pub(in crate::table) struct TakeCensus {
    pub decoding: Decoding,
    pub wanted: [bool; 2],
    /// Also reads every payload that has a long.
    pub reads_longs: bool,
}

#[derive(Default)]
pub(in crate::table) struct Scratch {
    cache: Cache,
    /// For each plan met so far, whether all its payloads must be read.
    is_open: Vec<(Plan, bool)>,
    paces: [Pace; 2],
}

impl Job for TakeCensus {
    type Output = [Census; 2];
    type Scratch = Scratch;

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn takes_merged_batches(&self) -> bool {
        true
    }

    fn takes_mixed_partitions(&self) -> bool {
        true
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        Scratch { cache, is_open, paces }: &mut Scratch,
        censuses: &mut [Census; 2],
    ) {
        let mut reader = self.decoding.reader(cache, Some(origin));
        for part in [Part::Key, Part::Value] {
            if batch.header.control || !self.wanted[part as usize] {
                continue;
            }
            let mut counter = Counter {
                part,
                census: &mut censuses[part as usize],
                is_open,
                options: self.decoding.shown(),
                reads_longs: self.reads_longs,
                reads_all: reader.profile(part).is_bare,
                plan: None,
                path: String::new(),
                starts: Vec::new(),
                columns: Vec::new(),
                extremes: Vec::new(),
            };
            let run = &mut Run::new(&mut reader, part, records);
            paces[part as usize].feed(&mut counter, run, 0, records);
        }
    }
}

/// Notes a plan only once it has decoded a payload, so that a wrong id adds no column.
struct Counter<'a> {
    part: Part,
    census: &'a mut Census,
    is_open: &'a mut Vec<(Plan, bool)>,
    options: Options,
    reads_longs: bool,
    /// Without frames, only decoding tells whether a payload is of the plan that is tried on it.
    reads_all: bool,
    /// The place of the payload's plan in `is_open`.
    plan: Option<usize>,
    /// The names of the fields around the next value, and where each open record's begins.
    path: String,
    starts: Vec<usize>,
    /// The field that each column of a run belongs to.
    columns: Vec<String>,
    extremes: Vec<(String, Extremes)>,
}

impl Counter<'_> {
    /// The shape of the JSON payloads of the current plan, or of those without a plan.
    fn enter_plan(&mut self) -> &mut Shape {
        let Some((plan, _)) = self.plan.map(|place| &self.is_open[place]) else {
            return &mut self.census.documents;
        };
        let place = self.census.place_of(plan.identity()).unwrap_or_else(|| {
            self.census.plans.push((plan.clone(), Shape::default()));
            self.census.plans.len() - 1
        });
        &mut self.census.plans[place].1
    }

    fn count(&mut self, outcome: Outcome, payloads: usize) {
        self.census.has_guids |= matches!(outcome.schema_id, Some(SchemaId::Guid(_)));
        if let Some(format) = outcome.format.filter(|_| self.plan.is_none()) {
            *self.census.plain.entry(format).or_default() += payloads as u64;
        }
    }

    /// Where the name of the nearest field begins in `path`.
    #[inline]
    fn field_start(&self) -> usize {
        self.starts.last().copied().unwrap_or_default()
    }

    fn note_if_news(&mut self, extremes: Extremes) {
        let field = &self.path[self.field_start()..];
        let known = self.census.extremes.get(field).copied().unwrap_or_default();
        let is_news = known.with(extremes) != known;
        if is_news && self.extremes.last().is_none_or(|it| (&*it.0, it.1) != (field, extremes)) {
            self.extremes.push((field.into(), extremes));
        }
    }
}

impl Taker for Counter<'_> {
    fn add_together(&mut self, together: &mut PayloadRun<'_>, _: usize, body: &[u8]) -> bool {
        self.plan = None;
        if together.plan.is_some_and(|plan| self.wants(plan)) {
            self.columns = vec![String::new()];
            if together.decode(body, self, 0).is_none() {
                self.roll_back();
                return false;
            }
            self.commit();
        }
        self.count(together.outcome, together.cells.len());
        true
    }

    #[inline(always)]
    fn add_one(&mut self, run: &mut Run<'_, '_>, _: usize, record: &Record<'_>) {
        let Some(bytes) = self.part.of(record) else { return };
        self.plan = None;
        if let Ok((outcome, _)) = run.decode(record, bytes, self) {
            self.count(outcome, 1);
        }
    }
}

impl Sink for Counter<'_> {
    #[inline]
    fn wants(&mut self, plan: &Plan) -> bool {
        let identity = plan.identity();
        let place = self.is_open.iter().position(|(known, _)| known.identity() == identity);
        let place = place.unwrap_or_else(|| {
            let is_json = plan.format() == schema::Format::Json;
            let decides =
                |form: &Form| depends_on_values(form) || self.reads_longs && *form == Form::Int64;
            let is_open = is_json || plan.shape(self.options).has(&decides);
            self.is_open.push((plan.clone(), is_open));
            self.is_open.len() - 1
        });
        self.plan = Some(place);
        self.path.clear();
        self.starts.clear();
        self.reads_all || self.is_open[place].1 || self.census.place_of(identity).is_none()
    }

    /// A trial needs no rollback here: only a JSON document changes state before the commit, and it
    /// is always a whole payload.
    #[inline(always)]
    fn allows_trials(&self) -> bool {
        true
    }

    fn commit(&mut self) {
        self.enter_plan();
        self.extremes.drain(..).for_each(|(field, extremes)| self.census.note(&field, extremes));
    }

    fn roll_back(&mut self) {
        self.plan = None;
        self.extremes.clear();
    }

    #[inline]
    fn begin_record(&mut self, _: &RecordType) {
        self.starts.push(self.path.len());
    }

    #[inline]
    fn field(&mut self, _: usize, name: &Name) {
        self.path.truncate(self.field_start());
        self.path.push_str(name.as_str());
    }

    #[inline]
    fn end_record(&mut self) {
        self.path.truncate(self.starts.pop().unwrap_or_default());
    }

    #[inline(always)]
    fn text(&mut self, bytes: &[u8], _: Range<usize>) -> bool {
        bytes.is_ascii() || simdutf8::basic::from_utf8(bytes).is_ok()
    }

    /// A plan's first payload goes the long way, which notes the plan only if it is valid.
    fn document(&mut self, bytes: &[u8]) -> bool {
        let is_noted =
            |place: usize| self.census.place_of(self.is_open[place].0.identity()).is_some();
        self.plan.is_none_or(is_noted)
            && simdutf8::basic::from_utf8(bytes)
                .is_ok_and(|it| infer_document(it, self.enter_plan()))
    }

    #[inline(always)]
    fn value(&mut self, value: Value<'_>, _: Range<usize>) {
        let of_time =
            |seconds, nanos: i64| (in_units(seconds, nanos, 9).is_none(), nanos % 1000 != 0);
        let (is_large, is_fine) = match value {
            Value::Json(json) => return infer(json, self.enter_plan()),
            Value::Timestamp { seconds, nanos, .. } => of_time(seconds, nanos.into()),
            Value::Duration { seconds, nanos } => of_time(seconds, nanos.into()),
            Value::Decimal { unscaled, .. } => {
                (rescale(unscaled, 0, DECIMAL_DIGITS as u8).is_none(), false)
            }
            Value::Integer(number) | Value::Int64(number)
                if self.reads_longs && !is_exact_as_double(number) =>
            {
                return self.note_if_news(Extremes { is_long: true, ..Extremes::default() });
            }
            _ => return,
        };
        if is_large || is_fine {
            self.note_if_news(Extremes { is_large, is_fine, is_long: false });
        }
    }
}

/// Rows do not matter here, and a list's items belong to the list's own field.
impl ColumnSink for Counter<'_> {
    #[inline]
    fn go(&mut self, column: usize, _: usize) {
        self.path.clone_from(&self.columns[column]);
    }

    fn values<'v>(
        &mut self,
        column: usize,
        cells: &mut [Cell],
        read: impl Fn(&mut Cell) -> Option<Value<'v>> + Copy,
    ) -> Option<()> {
        self.go(column, 0);
        cells.iter_mut().try_for_each(|cell| read(cell).map(|value| self.value(value, 0..0)))
    }

    fn texts(
        &mut self,
        _: usize,
        cells: &mut [Cell],
        bytes: &[u8],
        read: impl Fn(&[u8], &mut Cell) -> Option<Range<usize>> + Copy,
    ) -> Option<()> {
        cells
            .iter_mut()
            .try_for_each(|cell| self.text(&bytes[read(bytes, cell)?], 0..0).then_some(()))
    }

    fn records(&mut self, _: usize, _: &mut [Cell], record: &RecordType) -> Option<Vec<usize>> {
        let first = self.columns.len();
        self.columns.extend(record.fields.iter().map(|name| name.as_str().into()));
        Some((first..self.columns.len()).collect())
    }

    fn items(&self, column: usize) -> Option<(usize, usize)> {
        Some((column, 0))
    }

    fn containers(&mut self, _: usize, _: &mut [Cell]) {}
}
