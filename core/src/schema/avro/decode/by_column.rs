//! Decodes many payloads together: the first field of each, then the second, and so on.
//!
//! It gives up at any error, and leaves the verdict to decoding them one by one.

use super::Decoder;
use super::cut::{cut_items, long_of, take_array, take_long, take_prefixed, take_symbol};
use crate::limits::{MAX_EMPTY_VALUES, MAX_VALUE_DEPTH};
use crate::schema::avro::input::Input;
use crate::schema::avro::resolve::{Branch, Op, Record};
use crate::schema::{Branched, Cell, ColumnSink, Value};

/// The index of each of so many branches takes one byte.
const MAX_BRANCHES: usize = 64;

impl<'a, S: ColumnSink> Decoder<'a, '_, S> {
    /// Each payload must hold exactly one value.
    pub fn root_by_column(&mut self, column: usize, payloads: &mut [Cell]) -> Option<()> {
        self.column(0, column, payloads)?;
        let are_whole = payloads.iter().fold(true, |all, rest| all & (rest.start == rest.end));
        // The count is of all payloads together, so it can only be too high.
        (are_whole && self.empty_values <= MAX_EMPTY_VALUES).then_some(())
    }

    /// Takes one value off the front of each of `rests`.
    fn column(&mut self, op: usize, column: usize, rests: &mut [Cell]) -> Option<()> {
        let (ops, bytes) = (self.ops, self.input.bytes);
        macro_rules! each {
            (|$rest:ident| $value:expr) => {
                self.sink.values(
                    column,
                    rests,
                    #[inline(always)]
                    move |$rest| Some($value),
                )
            };
        }
        let float = move |rest: &mut Cell| take_array(bytes, rest).map(f32::from_le_bytes);
        match &ops[op] {
            _ if rests.is_empty() => Some(()),
            Op::String => self.texts(column, rests),
            Op::Bytes => each!(|it| Value::Bytes(&bytes[take_prefixed(bytes, it)?])),
            Op::Boolean => each!(|it| match take_array(bytes, it)? {
                [flag @ 0..2] => Value::Boolean(flag == 1),
                _ => return None,
            }),
            Op::Temporal { meaning, is_long, is_debezium }
                if !is_debezium || self.options.debezium_times =>
            {
                let (meaning, is_long) = (*meaning, *is_long);
                self.sink.counts(
                    column,
                    rests,
                    move |count| meaning.value(count),
                    #[inline(always)]
                    move |it| take_long(bytes, it, is_long),
                )
            }
            Op::Int | Op::Temporal { is_long: false, .. } => {
                each!(|it| Value::Integer(take_long(bytes, it, false)?))
            }
            Op::Long | Op::Temporal { .. } => {
                each!(|it| Value::Integer(take_long(bytes, it, true)?))
            }
            Op::Float if self.sink.keeps_floats() => each!(|it| Value::Float(float(it)?)),
            Op::Float => each!(|it| Value::Double(float(it)?.into())),
            Op::Double => each!(|it| Value::Double(f64::from_le_bytes(take_array(bytes, it)?))),
            Op::Enum(symbols) => {
                let symbols = &symbols[..];
                each!(|it| Value::Symbol(symbols.get(take_symbol(bytes, it)?)?.as_ref().ok()?))
            }
            Op::Record(record)
                if record.has_only_written_fields()
                    && let Some(columns) = self.sink.records(column, rests, &record.reader) =>
            {
                self.fields(record, &columns, rests)
            }
            Op::Union(branches) if branches.len() > MAX_BRANCHES => {
                self.one_by_one(op, column, rests)
            }
            Op::Union(branches) if let Some(present) = only_one_not_null(ops, branches) => {
                self.unions(branches, &[(present, column)], None, rests)
            }
            Op::Union(branches) if let Some(columns) = self.branch_columns(branches, column) => {
                self.unions(branches, &columns, Some(column), rests)
            }
            Op::Array(item)
                if let Some((items, first_row)) = self.sink.items(column)
                    && let Some(cells) =
                        cut_items((ops, bytes), (false, *item), first_row, rests) =>
            {
                self.sink.containers(column, rests);
                match ops[*item] {
                    Op::Int | Op::Long => {
                        self.integers(matches!(ops[*item], Op::Long), items, cells)
                    }
                    _ => self.items(*item, items, cells),
                }
            }
            Op::Map(value)
                if let Some(([keys, values], first_row)) = self.sink.entries(column)
                    && let Some(mut cells) =
                        cut_items((ops, bytes), (true, *value), first_row, rests) =>
            {
                self.sink.containers(column, rests);
                self.texts(keys, &mut cells)?;
                self.items(*value, values, cells)
            }
            _ => self.one_by_one(op, column, rests),
        }
    }

    #[expect(clippy::redundant_closure, reason = "the function itself would stay a call")]
    fn texts(&mut self, column: usize, rests: &mut [Cell]) -> Option<()> {
        let bytes = self.input.bytes;
        self.sink.texts(
            column,
            rests,
            bytes,
            #[inline(always)]
            |bytes, rest| take_prefixed(bytes, rest),
        )
    }

    fn fields(&mut self, record: &Record, columns: &[usize], rests: &mut [Cell]) -> Option<()> {
        self.descend().ok()?;
        // The most that `count_if_empty` could add for one payload.
        self.empty_values += record.steps.len();
        for step in &record.steps {
            self.column(step.op, columns[*step.target.as_ref().ok()?], rests)?;
        }
        self.depth -= 1;
        Some(())
    }

    /// The place and the column of each branch that is not null, if each has a column to itself.
    fn branch_columns(
        &mut self,
        branches: &[Branch],
        column: usize,
    ) -> Option<Vec<(usize, usize)>> {
        let mut columns = Vec::<(usize, usize)>::new();
        for (place, branch) in branches.iter().enumerate() {
            let sample = match &self.ops[branch.op] {
                Op::Null => continue,
                Op::Record(record) => Branched::Record(&record.reader),
                Op::Boolean => Branched::Like(Value::Boolean(false)),
                Op::Int | Op::Long => Branched::Like(Value::Integer(0)),
                Op::Double => Branched::Like(Value::Double(0.0)),
                Op::String | Op::Enum(_) => Branched::Like(Value::Text("")),
                Op::Bytes => Branched::Like(Value::Bytes(&[])),
                _ => return None,
            };
            let own = self.sink.branch_column(column, sample)?;
            columns.iter().all(|other| other.1 != own).then(|| columns.push((place, own)))?;
        }
        Some(columns)
    }

    /// `columns` has the place and the column of each branch that is not null. With only one, the
    /// union has no column of its `own`.
    fn unions(
        &mut self,
        branches: &[Branch],
        columns: &[(usize, usize)],
        own: Option<usize>,
        rests: &mut [Cell],
    ) -> Option<()> {
        let (mut indexes, mut all_bits, mut highest) = (vec![0; rests.len()], 0, 0);
        for (rest, index) in rests.iter_mut().zip(&mut indexes) {
            let zigzag = *self.input.bytes.get(rest.span())?.first()?;
            (*index, rest.start) = (zigzag / 2, rest.start + 1);
            (all_bits, highest) = (all_bits | zigzag, highest.max(zigzag / 2));
        }
        (all_bits % 2 == 0 && usize::from(highest) < branches.len()).then_some(())?;
        let (mut chosen, mut places) = (rests.to_vec(), vec![0; rests.len()]);
        let choose = |rests: &[Cell], chosen: &mut [Cell], places: &mut [usize], set: u64| {
            let mut count = 0;
            for (place, (rest, index)) in rests.iter().zip(&indexes).enumerate() {
                // Without a jump, because a union's branches come at random.
                (chosen[count], places[count]) = (*rest, place);
                count += (set >> index & 1) as usize;
            }
            count
        };
        if let Some(own) = own {
            let not_null = columns.iter().fold(0, |set, (branch, _)| set | 1 << branch);
            let count = choose(rests, &mut chosen, &mut places, not_null);
            self.sink.containers(own, &mut chosen[..count]);
        }
        for &(branch, column) in columns {
            let count = choose(rests, &mut chosen, &mut places, 1 << branch);
            self.column(branches[branch].op, column, &mut chosen[..count])?;
            for (&place, rest) in places.iter().zip(&chosen[..count]) {
                rests[place].start = rest.start;
            }
        }
        Some(())
    }

    /// The items of arrays or maps have been cut out, and are a column like any other.
    fn items(&mut self, op: usize, column: usize, mut cells: Vec<Cell>) -> Option<()> {
        self.descend().ok()?;
        self.column(op, column, &mut cells)?;
        self.depth -= 1;
        Some(())
    }

    /// Cutting an array's integers has read them already.
    fn integers(&mut self, is_long: bool, column: usize, mut cells: Vec<Cell>) -> Option<()> {
        (self.depth < MAX_VALUE_DEPTH).then_some(())?;
        self.sink
            .values(column, &mut cells, move |it| long_of(it.bits, is_long).map(Value::Integer))
    }

    fn one_by_one(&mut self, op: usize, column: usize, rests: &mut [Cell]) -> Option<()> {
        let bytes = self.input.bytes;
        for rest in rests {
            self.sink.go(column, rest.row);
            self.input = Input::new(bytes.get(..rest.end as usize)?, rest.start as usize);
            self.outlined(op).ok()?;
            rest.start = self.input.at as u32;
        }
        self.input.bytes = bytes;
        Some(())
    }
}

/// The place of the one branch that is not null, if there is just one.
fn only_one_not_null(ops: &[Op], branches: &[Branch]) -> Option<usize> {
    let mut places = (0..branches.len()).filter(|&at| !matches!(ops[branches[at].op], Op::Null));
    places.next().filter(|_| places.next().is_none())
}

impl Record {
    fn has_only_written_fields(&self) -> bool {
        self.defaults.is_empty() && self.steps.iter().all(|step| step.target.is_ok())
    }
}
