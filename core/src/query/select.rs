//! The filter `where`.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use super::bounds;
use super::column::{Column, instant};
use super::condition::{Condition, Met, Operand, Test};
use super::fields::Fields;
use super::parse::{Parsed, parse};
use super::path::Path;
use super::picker::{Picker, probe_for};
use super::scalar::Scalar;
use crate::error::Error;
use crate::finding::{Code, Finding};
use crate::log::Log;
use crate::options::label;
use crate::payload::Decoding;
use crate::record::{Batch, RecordSpans, Records};
use crate::scan::{Filter, Marks, RecordTest, Tester};
use crate::schema::Value;
use crate::schema::shape::Form;
use crate::source::Origin;
use crate::text::preview;

/// Whose condition it is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Strictness {
    /// The user's: its mistakes are errors, and what it cannot decode is counted.
    Checked,
    /// A query engine's, which has checked it against a table's types.
    Trusted,
}

/// Makes `filter` select only the records that meet the condition in `text`.
pub(crate) fn narrow(
    filter: &mut Filter,
    text: &str,
    input: (&Log, &Decoding),
    strictness: Strictness,
) -> Result<(), Error> {
    let invalid = |problem: String| Error::Invalid(labelled(&problem));
    let Parsed { condition, paths, tests } = parse(text).map_err(invalid)?;
    let parts = if let Condition::All(parts) = condition { parts } else { vec![condition] };
    let uses_only = |part: &Condition, is_it: fn(&Column) -> bool| {
        part.paths().into_iter().all(|path| is_it(&paths[path].column))
    };
    let of_places =
        |it: &&Condition| uses_only(it, |it| matches!(it, Column::Topic | Column::Partition));
    let of_places = Condition::All(parts.iter().filter(of_places).cloned().collect());
    rule_out_partitions(filter, input.0, (&of_places, &paths, tests.len()));
    let (stored, decoded) = parts.into_iter().partition(|it| uses_only(it, |it| !it.is_decoded()));
    let stages = [Condition::All(stored), Condition::All(decoded)];
    if strictness == Strictness::Checked {
        filter.prepared.unconditioned = Some(filter.clone().into());
    }
    narrow_bounds(filter, &stages[0], &paths);

    let checked = Some(&*filter).filter(|_| strictness == Strictness::Checked);
    let fields = Fields::new(paths, input, checked).map_err(invalid)?;
    if fields.has(&Column::Transaction) {
        filter.marks = filter.marks.max(Marks::Outcomes);
    }
    let met = Mutex::new(vec![Met::default(); tests.len()]);
    let test = Where { fields, stages, tests, strictness, met };
    test.check_types().map_err(invalid)?;
    filter.prepared.tests.push(Arc::new(test));
    Ok(())
}

fn labelled(problem: &str) -> String {
    format!("{}: {problem}", label("where"))
}

fn rule_out_partitions(
    filter: &mut Filter,
    log: &Log,
    (condition, paths, tests): (&Condition, &[Path], usize),
) {
    if log.has_record_sets() || condition.paths().is_empty() {
        return;
    }
    let (mut probe, columns) = probe_for(paths);
    let mut is_ruled_out = |origin: &&Origin| {
        probe.start_batch(b"");
        for (column, node) in columns.iter().zip(1..) {
            probe.put(node, 0, column.of_origin(origin).unwrap_or(Value::Null));
        }
        let mut met = vec![Met::default(); tests];
        // A test of the wrong type is left to the scan, which reports it.
        condition.truth(&probe.rows(b""), &mut met) != Some(true)
            && met.iter().all(|it| it.misfit.is_none())
    };
    let places =
        log.origins(filter).filter(&mut is_ruled_out).map(|it| (it.topic.clone(), it.partition));
    let all = BTreeSet::from_iter(places.chain(filter.prepared.ruled_out.iter().cloned()));
    filter.prepared.ruled_out = all.into();
}

fn narrow_bounds(filter: &mut Filter, condition: &Condition, paths: &[Path]) {
    let Filter { from_offset, to_offset, since, until, .. } = filter;
    let offset: fn(i64) -> _ = |offset| Some(Scalar::integer(offset));
    let time: fn(i64) -> _ = |time| Scalar::of_fixed(instant(time));
    for (column, scalar, low, high) in
        [(Column::Offset, offset, from_offset, to_offset), (Column::Timestamp, time, since, until)]
    {
        let Some(path) = paths.iter().position(|it| it.column == column) else { continue };
        let (first, last) = bounds::of(condition, path, scalar).into_inner();
        *low = (*low).max(Some(first).filter(|&it| it > i64::MIN));
        *high = high.iter().copied().chain(Some(last).filter(|&it| it < i64::MAX)).min();
    }
}

struct Where {
    fields: Arc<Fields>,
    /// What needs no decoding, and the rest, for the records that have passed that.
    stages: [Condition; 2],
    /// The text of each test, and the types that it has met.
    tests: Vec<String>,
    met: Mutex<Vec<Met>>,
    strictness: Strictness,
}

impl Where {
    /// Fails for a test that fits none of the types that its field can have.
    fn check_types(&self) -> Result<(), String> {
        let mut problem = None;
        let mut check = |condition: &Condition| {
            let Condition::Test(number, left, test) = condition else { return };
            let path = if let Test::Contains(items, _) = test { Some(*items) } else { left.path() };
            let forms = path.map(|path| self.fields.forms(path)).unwrap_or_default();
            let misfits = forms.iter().map(|form| misfit(form, left, test));
            if let Some(name) = misfits.min().flatten() {
                problem = problem.take().or(Some(self.mismatch(*number, name)));
            }
        };
        self.stages.iter().for_each(|stage| stage.visit(&mut check));
        problem.map_or(Ok(()), Err)
    }

    fn mismatch(&self, test: usize, type_name: &str) -> String {
        format!("the types in `{}` do not fit: the column has {type_name}", self.shown(test))
    }

    fn shown(&self, test: usize) -> String {
        preview(self.tests[test].as_bytes(), 200).into()
    }
}

/// The name of `form`, if `test` cannot be applied to such a value.
fn misfit(form: &Form, left: &Operand, test: &Test) -> Option<&'static str> {
    let example = Scalar::example(form)?;
    let fits = match (left, test) {
        (Operand::Length(_), _) => matches!(form, Form::List(_) | Form::Bytes),
        (_, Test::Matches(_)) => matches!(example, Scalar::Bytes(_) | Scalar::Nested(_)),
        _ => (test.operands().iter().filter_map(Operand::constant))
            .all(|it| it.beside(example).and_then(|it| example.compare(it)).is_some()),
    };
    (!fits).then(|| example.type_name())
}

impl RecordTest for Where {
    fn start(self: Arc<Self>) -> Box<dyn Tester> {
        let (met, told) = (vec![Met::default(); self.tests.len()], Vec::new());
        let columns = self.stages.each_ref().map(|stage| {
            Vec::from_iter(stage.paths().into_iter().map(|it| self.fields.paths[it].column.clone()))
        });
        let picker = Picker::new(&self.fields);
        Box::new(WhereTester {
            test: self,
            picker,
            columns,
            met,
            told,
            stored: Vec::new(),
            rows: Vec::new(),
        })
    }

    fn takes_merged_batches(&self) -> bool {
        !self.fields.has_producers()
    }

    fn conclude(&self, undecoded: u64) -> Result<Vec<Finding>, String> {
        if self.strictness == Strictness::Trusted {
            return Ok(Vec::new());
        }
        let mut findings = self.fields.conclude(undecoded).map_err(|problem| labelled(&problem))?;
        let met = self.met.lock().unwrap_or_else(PoisonError::into_inner);
        for (test, Met { has_fitted, misfit }) in met.iter().enumerate() {
            let Some(name) = misfit else { continue };
            if !has_fitted {
                return Err(labelled(&self.mismatch(test, name)));
            }
            let message =
                format!("In `{}`, some records have another type: {name}.", self.shown(test));
            let fix = "Beside text, such a value is compared as text. Beside anything else, it counts as null.";
            let finding = Finding::warning(Code::MixedTypes, message, fix);
            findings.extend(Some(finding).filter(|it| !findings.contains(it)));
        }
        Ok(findings)
    }
}

struct WhereTester {
    test: Arc<Where>,
    picker: Picker,
    /// Those of each stage.
    columns: [Vec<Column>; 2],
    /// The types that the tests have met here, and what of that the other threads know.
    met: Vec<Met>,
    told: Vec<Met>,
    /// The records that have passed the first stage.
    stored: Vec<RecordSpans>,
    rows: Vec<u32>,
}

impl Tester for WhereTester {
    fn test(
        &mut self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        passed: &mut Vec<RecordSpans>,
    ) -> u64 {
        let Self { test, picker, columns, met, told, stored, rows } = self;
        let mut pass = |stage: usize, records: Records<'_>, passed: &mut Vec<RecordSpans>| {
            let (mut row, undecoded) =
                picker.load((origin, batch), records, |it| columns[stage].contains(it));
            rows.clear();
            rows.extend(0..records.len() as u32);
            test.stages[stage].retain(rows, &mut row, met);
            passed.extend(rows.iter().map(|&row| records.spans()[row as usize]));
            undecoded
        };
        let undecoded = match test
            .stages
            .each_ref()
            .map(|it| matches!(it, Condition::All(parts) if parts.is_empty()))
        {
            [true, _] => pass(1, records, passed),
            [_, true] => pass(0, records, passed),
            _ => {
                stored.clear();
                pass(0, records, stored);
                pass(1, records.only(stored), passed)
            }
        };
        if met != told {
            let mut all = test.met.lock().unwrap_or_else(PoisonError::into_inner);
            all.iter_mut().zip(&*met).for_each(|(all, own)| *all = all.with(*own));
            told.clone_from(met);
        }
        if test.strictness == Strictness::Checked { undecoded } else { 0 }
    }
}
