//! Where the values of many payloads go, one field at a time.

use std::ops::Range;

use super::{RecordType, Sink, Value};

/// One of many values that lie in the same bytes, and the row that it goes to.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cell {
    pub row: usize,
    /// The value, if it is a number; for a list, the row after that of its last item.
    pub bits: u64,
    /// Where it lies, if it is no number.
    pub start: u32,
    pub end: u32,
}

impl Cell {
    #[inline(always)]
    pub fn span(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A sink with numbered columns. Cells always come in the order of their rows, and a row that a
/// column never hears of is null.
///
/// Deciding on a field's type once, and not for each value, is what makes this faster.
pub(crate) trait ColumnSink: Sink {
    /// The next value that comes as to any [`Sink`] goes here.
    fn go(&mut self, column: usize, row: usize);

    /// Takes values without parts. `None` if `value` gives none for a cell.
    fn values<'v>(
        &mut self,
        column: usize,
        cells: &[Cell],
        value: impl Fn(&Cell) -> Option<Value<'v>>,
    ) -> Option<()>;

    /// Takes the texts that the cells span. `None` if one is not UTF-8.
    fn texts(&mut self, column: usize, cells: &[Cell], bytes: &[u8]) -> Option<()>;

    /// Begins a record in each row, and returns the column of each field. `None`, with nothing
    /// taken, if these records must come one by one.
    fn records(&mut self, column: usize, cells: &[Cell], record: &RecordType)
    -> Option<Vec<usize>>;

    /// The column of a list's items, and its next row. `None` if the lists must come one by one.
    fn items(&self, column: usize) -> Option<(usize, usize)>;

    /// The same for the keys and the values of a map.
    fn entries(&self, _column: usize) -> Option<([usize; 2], usize)> {
        None
    }

    /// The column for one branch of a union. `None` if the union's values must come one by one.
    fn branch_column(&mut self, _column: usize, _branch: Branched<'_>) -> Option<usize> {
        None
    }

    /// Takes lists or maps, whose parts then go to the columns that `items` or `entries` named.
    fn lists(&mut self, column: usize, cells: &[Cell]);

    /// Takes unions, whose values then go to the columns of their branches.
    fn unions(&mut self, _column: usize, _cells: &[Cell]) {}
}

/// What one branch of a union holds.
#[derive(Clone, Copy)]
pub(crate) enum Branched<'a> {
    Record(&'a RecordType),
    /// Values like this one.
    Like(Value<'a>),
}
