//! Where the values of many payloads go, one field at a time.

use std::ops::Range;

use super::{RecordType, Sink, Value};

/// What is left of one of many payloads or values in the same bytes, and the row that it goes to.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cell {
    pub row: usize,
    /// A number that has been read: a value, a symbol's place, or the row after a list's last item.
    pub bits: u64,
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
/// Deciding on a field's type once, and not for each value, is what makes this faster. The sink's loop
/// does the reading, so that a value goes straight to its column. To read a cell again, a sink
/// puts its `start` back.
pub(crate) trait ColumnSink: Sink {
    /// The next value that comes as to any [`Sink`] goes here.
    fn go(&mut self, column: usize, row: usize);

    /// Takes values without parts. `None` if `read` gives none for a cell.
    fn values<'v>(
        &mut self,
        column: usize,
        cells: &mut [Cell],
        read: impl Fn(&mut Cell) -> Option<Value<'v>> + Copy,
    ) -> Option<()>;

    /// The same for texts, of which `read` gives the place in `bytes`. `None` if one is not UTF-8.
    fn texts(
        &mut self,
        column: usize,
        cells: &mut [Cell],
        bytes: &[u8],
        read: impl Fn(&[u8], &mut Cell) -> Option<Range<usize>> + Copy,
    ) -> Option<()>;

    /// The same for numbers that `value` gives a meaning, such as a count of milliseconds.
    #[inline(always)]
    fn counts(
        &mut self,
        column: usize,
        cells: &mut [Cell],
        value: impl Fn(i64) -> Value<'static> + Copy,
        read: impl Fn(&mut Cell) -> Option<i64> + Copy,
    ) -> Option<()> {
        self.values(
            column,
            cells,
            #[inline(always)]
            move |cell| Some(value(read(cell)?)),
        )
    }

    /// Begins a record in each row, and returns the column of each field. `None`, with nothing
    /// taken, if these records must come one by one.
    fn records(
        &mut self,
        column: usize,
        cells: &mut [Cell],
        record: &RecordType,
    ) -> Option<Vec<usize>>;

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

    /// Begins lists, maps or unions, whose parts then go to the columns that were named for them.
    fn containers(&mut self, column: usize, cells: &mut [Cell]);
}

/// What one branch of a union holds.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "table"), expect(dead_code))]
pub(crate) enum Branched<'a> {
    Record(&'a RecordType),
    /// Values like this one.
    Like(Value<'a>),
}
