//! Decodes many payloads together: the first field of each, then the second, and so on.
//!
//! It gives up at any error, and leaves the verdict to decoding them one by one.

use super::Decoder;
use crate::limits::{MAX_EMPTY_VALUES, MAX_VALUE_DEPTH};
use crate::schema::avro::input::Input;
use crate::schema::avro::resolve::{Branch, Op, Record};
use crate::schema::error::Decoding;
use crate::schema::{Cell, ColumnSink, Value};

/// The encodings that are read in a loop of their own.
#[derive(Clone, Copy)]
enum Encoding {
    Int,
    Long,
    OneByte,
    FourBytes,
    EightBytes,
    Prefixed,
}

impl Encoding {
    fn of(op: &Op) -> Option<Self> {
        Some(match op {
            Op::Int | Op::Temporal { is_long: false, .. } => Self::Int,
            Op::Long | Op::Temporal { .. } | Op::Enum(_) => Self::Long,
            Op::Boolean => Self::OneByte,
            Op::Float => Self::FourBytes,
            Op::Double => Self::EightBytes,
            Op::String | Op::Bytes => Self::Prefixed,
            _ => return None,
        })
    }

    #[inline(always)]
    fn read(self, input: &mut Input<'_>, row: usize) -> Option<Cell> {
        // `Result::ok` would stay a call, for the sake of dropping the error.
        let Ok(cell) = self.try_read(input, row) else { return None };
        Some(cell)
    }

    #[inline(always)]
    fn try_read(self, input: &mut Input<'_>, row: usize) -> Decoding<Cell> {
        let number = |bits| Cell { row, bits, start: 0, end: 0 };
        Ok(match self {
            Self::Int => number(input.integer(false)? as u64),
            Self::Long => number(input.long()? as u64),
            Self::OneByte => number(u8::from_le_bytes(input.array()?).into()),
            Self::FourBytes => number(u32::from_le_bytes(input.array()?).into()),
            Self::EightBytes => number(u64::from_le_bytes(input.array()?)),
            Self::Prefixed => {
                let (length, end) = (input.prefixed()?.len(), input.at);
                Cell { row, bits: 0, start: (end - length) as u32, end: end as u32 }
            }
        })
    }
}

#[inline(always)]
fn input_of<'a>(bytes: &'a [u8], rest: &Cell) -> Option<Input<'a>> {
    Some(Input::new(bytes.get(..rest.end as usize)?, rest.start as usize))
}

/// Takes one value off each of `rests`, into `room`.
fn read_each<'c>(
    bytes: &[u8],
    rests: &mut [Cell],
    encoding: Encoding,
    room: &'c mut [Cell],
) -> Option<&'c [Cell]> {
    let cells = &mut room[..rests.len()];
    // Each arm has a loop of its own, with no choice left in it.
    macro_rules! each_as {
        ($($name:ident),*) => {
            match encoding {
                $(Encoding::$name => for (rest, cell) in rests.iter_mut().zip(&mut *cells) {
                    let input = &mut input_of(bytes, rest)?;
                    *cell = Encoding::$name.read(input, rest.row)?;
                    rest.start = input.at as u32;
                })*
            }
        };
    }
    each_as!(Int, Long, OneByte, FourBytes, EightBytes, Prefixed);
    Some(cells)
}

/// One value in each item of an array or map, where no item has anything nested.
struct Leaf<'a> {
    op: &'a Op,
    encoding: Encoding,
    /// If it may be null: the place of its own branch, and the number of branches.
    union: Option<(u64, u64)>,
    cells: Vec<Cell>,
}

impl<'a> Leaf<'a> {
    fn new(op: &'a Op, encoding: Encoding) -> Self {
        Self { op, encoding, union: None, cells: Vec::new() }
    }

    fn of(ops: &'a [Op], op: usize) -> Option<Self> {
        let Op::Union(branches) = &ops[op] else {
            return Some(Self::new(&ops[op], Encoding::of(&ops[op])?));
        };
        let present = only_one_not_null(ops, branches)?;
        let union = Some((present as u64, branches.len() as u64));
        Some(Self { union, ..Self::of(ops, branches[present].op)? })
    }

    /// Each takes at least a byte, so the items are no more than the bytes.
    fn all_of(ops: &'a [Op], item: usize) -> Option<Vec<Self>> {
        match &ops[item] {
            Op::Record(record) if record.has_only_written_fields() && !record.steps.is_empty() => {
                record.steps.iter().map(|step| Self::of(ops, step.op)).collect()
            }
            // A sink counts a list's items, so it must hear of those that are null.
            op => Some(vec![Self::new(op, Encoding::of(op)?)]),
        }
    }

    #[inline(always)]
    fn read(&mut self, input: &mut Input<'_>, row: usize) -> Option<()> {
        if let Some((present, count)) = self.union
            && let index = Encoding::Long.read(input, row)?.bits
            && index != present
        {
            return (index < count).then_some(());
        }
        self.cells.push(self.encoding.read(input, row)?);
        Some(())
    }
}

/// Takes an array or map off each of `rests`, and leaves the row after its last item in its `bits`.
#[inline(always)]
fn each_item(
    bytes: &[u8],
    rests: &mut [Cell],
    mut row: usize,
    mut read: impl FnMut(&mut Input<'_>, usize) -> Option<()>,
) -> Option<usize> {
    for rest in rests {
        let input = &mut input_of(bytes, rest)?;
        loop {
            let Ok((count, size)) = input.block() else { return None };
            if count == 0 {
                break;
            }
            let first = input.at;
            for _ in 0..count {
                read(input, row)?;
                row += 1;
            }
            size.is_none_or(|size| size == input.at - first).then_some(())?;
        }
        (rest.start, rest.bits) = (input.at as u32, row as u64);
    }
    Some(row)
}

impl<'a, S: ColumnSink> Decoder<'a, '_, S> {
    /// Each payload must hold exactly one value.
    pub fn root_by_column(&mut self, column: usize, payloads: &[Cell]) -> Option<()> {
        let (mut rests, mut room) = (payloads.to_vec(), payloads.to_vec());
        self.column(0, column, &mut rests, &mut room)?;
        // The count is of all payloads together, so it can only be too high.
        let is_within_limit = self.empty_values <= MAX_EMPTY_VALUES;
        (is_within_limit && rests.iter().all(|rest| rest.start == rest.end)).then_some(())
    }

    /// Takes one value off the front of each of `rests`. `room` is for as many cells.
    fn column(
        &mut self,
        op: usize,
        column: usize,
        rests: &mut [Cell],
        room: &mut [Cell],
    ) -> Option<()> {
        let ops = self.ops;
        match &ops[op] {
            _ if rests.is_empty() => Some(()),
            scalar if let Some(encoding) = Encoding::of(scalar) => {
                let cells = read_each(self.input.bytes, rests, encoding, room)?;
                self.scalars(scalar, column, cells)
            }
            Op::Record(record)
                if record.has_only_written_fields()
                    && let Some(columns) = self.sink.records(column, rests, &record.reader) =>
            {
                self.fields(record, &columns, rests, room)
            }
            Op::Union(branches) if let Some(present) = only_one_not_null(ops, branches) => {
                self.unions(branches, &[(present, column)], None, rests, room)
            }
            Op::Union(branches) if let Some(columns) = self.branch_columns(branches, column) => {
                self.unions(branches, &columns, Some(column), rests, room)
            }
            Op::Array(item)
                if let Some(mut leaves) = Leaf::all_of(ops, *item)
                    && let Some((items, next_row)) = self.sink.items(column)
                    && let Some(columns) = self.columns_of(*item, items, &[]) =>
            {
                let end = self.collections(&mut leaves, (column, next_row), rests)?;
                if let Op::Record(_) = ops[*item] {
                    (self.depth + 2 <= MAX_VALUE_DEPTH).then_some(())?;
                    let rows = (next_row..end).map(|row| Cell { row, ..Cell::default() });
                    self.columns_of(*item, items, &Vec::from_iter(rows))?;
                }
                self.leaves(&leaves, &columns)
            }
            Op::Map(value)
                if let Some(leaf) = Leaf::of(ops, *value)
                    && let Some((columns, next_row)) = self.sink.entries(column) =>
            {
                let mut leaves = [Leaf::new(&Op::String, Encoding::Prefixed), leaf];
                self.collections(&mut leaves, (column, next_row), rests)?;
                self.leaves(&leaves, &columns)
            }
            _ => self.one_by_one(op, column, rests),
        }
    }

    fn scalars(&mut self, op: &Op, column: usize, cells: &[Cell]) -> Option<()> {
        let (sink, bytes) = (&mut *self.sink, self.input.bytes);
        match *op {
            Op::String => sink.texts(column, cells, bytes),
            Op::Bytes => sink.values(column, cells, |it| Some(Value::Bytes(&bytes[it.span()]))),
            Op::Boolean => sink
                .values(column, cells, |it| (it.bits < 2).then_some(Value::Boolean(it.bits == 1))),
            Op::Float if sink.keeps_floats() => {
                sink.values(column, cells, |it| Some(Value::Float(f32::from_bits(it.bits as u32))))
            }
            Op::Float => sink.values(column, cells, |it| {
                Some(Value::Double(f32::from_bits(it.bits as u32).into()))
            }),
            Op::Double => {
                sink.values(column, cells, |it| Some(Value::Double(f64::from_bits(it.bits))))
            }
            Op::Enum(ref symbols) => sink.values(column, cells, |it| {
                symbols.get(usize::try_from(it.bits).ok()?)?.as_ref().ok().map(Value::Symbol)
            }),
            Op::Temporal { meaning, is_debezium, .. }
                if !is_debezium || self.options.debezium_times =>
            {
                sink.values(
                    column,
                    cells,
                    #[inline(always)]
                    |it| Some(meaning.value(it.bits as i64)),
                )
            }
            _ => sink.values(column, cells, |it| Some(Value::Integer(it.bits as i64))),
        }
    }

    fn fields(
        &mut self,
        record: &Record,
        columns: &[usize],
        rests: &mut [Cell],
        room: &mut [Cell],
    ) -> Option<()> {
        self.descend().ok()?;
        // The most that `count_if_empty` could add for one payload.
        self.empty_values += record.steps.len();
        for step in &record.steps {
            self.column(step.op, columns[*step.target.as_ref().ok()?], rests, room)?;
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
                Op::Record(record) => Ok(&record.reader),
                Op::Boolean => Err(Value::Boolean(false)),
                Op::Int | Op::Long => Err(Value::Integer(0)),
                Op::Double => Err(Value::Double(0.0)),
                Op::String | Op::Enum(_) => Err(Value::Text("")),
                Op::Bytes => Err(Value::Bytes(&[])),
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
        room: &mut [Cell],
    ) -> Option<()> {
        let read = read_each(self.input.bytes, rests, Encoding::Long, room)?;
        let indexes = Vec::from_iter(read.iter().map(|it| it.bits));
        indexes.iter().all(|&index| index < branches.len() as u64).then_some(())?;
        if let Some(own) = own {
            let has_value = |index: u64| !matches!(self.ops[branches[index as usize].op], Op::Null);
            let cell = |place: usize| Cell { row: rests[place].row, ..Cell::default() };
            self.sink.lists(
                own,
                &Vec::from_iter(places_where(&indexes, has_value).into_iter().map(cell)),
            );
        }
        for &(branch, column) in columns {
            let places = places_where(&indexes, |index| index == branch as u64);
            if places.len() == rests.len() {
                return self.column(branches[branch].op, column, rests, room);
            }
            let mut chosen = Vec::from_iter(places.iter().map(|&place| rests[place]));
            self.column(branches[branch].op, column, &mut chosen, room)?;
            places.into_iter().zip(chosen).for_each(|(place, rest)| rests[place] = rest);
        }
        Some(())
    }

    /// The columns of an item's leaves. If it is a record, one begins in each of `rows`.
    fn columns_of(&mut self, item: usize, column: usize, rows: &[Cell]) -> Option<Vec<usize>> {
        let Op::Record(record) = &self.ops[item] else { return Some(vec![column]) };
        let columns = self.sink.records(column, rows, &record.reader)?;
        record.steps.iter().map(|step| Some(columns[*step.target.as_ref().ok()?])).collect()
    }

    /// Gives the sink the arrays or maps, and each leaf its part of their items. Returns the row
    /// after the last item.
    fn collections(
        &mut self,
        leaves: &mut [Leaf<'_>],
        (column, first_row): (usize, usize),
        rests: &mut [Cell],
    ) -> Option<usize> {
        (self.depth < MAX_VALUE_DEPTH).then_some(())?;
        leaves.iter_mut().for_each(|leaf| leaf.cells.reserve(4 * rests.len()));
        let (bytes, rows) = (self.input.bytes, first_row);
        let end = match leaves {
            // Texts, the most usual items, get a loop with no choice left in it.
            [Leaf { encoding: Encoding::Prefixed, union: None, cells, .. }] => {
                each_item(bytes, rests, rows, |input, row| {
                    Encoding::Prefixed.read(input, row).map(|cell| cells.push(cell))
                })
            }
            _ => each_item(bytes, rests, rows, |input, row| {
                leaves.iter_mut().try_for_each(|leaf| leaf.read(input, row))
            }),
        }?;
        self.sink.lists(column, rests);
        Some(end)
    }

    fn leaves(&mut self, leaves: &[Leaf<'_>], columns: &[usize]) -> Option<()> {
        let mut pairs = leaves.iter().zip(columns);
        pairs.try_for_each(|(leaf, &column)| self.scalars(leaf.op, column, &leaf.cells))
    }

    fn one_by_one(&mut self, op: usize, column: usize, rests: &mut [Cell]) -> Option<()> {
        let bytes = self.input.bytes;
        for rest in rests {
            self.sink.go(column, rest.row);
            self.input = input_of(bytes, rest)?;
            self.outlined(op).ok()?;
            rest.start = self.input.at as u32;
        }
        self.input.bytes = bytes;
        Some(())
    }
}

#[inline(always)]
fn places_where(indexes: &[u64], is_chosen: impl Fn(u64) -> bool) -> Vec<usize> {
    let (mut places, mut count) = (vec![0; indexes.len()], 0);
    for (place, &index) in indexes.iter().enumerate() {
        // Without a jump, because a union's branches come at random.
        places[count] = place;
        count += usize::from(is_chosen(index));
    }
    places.truncate(count);
    places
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
