//! Takes one field of many payloads at a time.

use std::ops::Range;

use super::Filler;
use crate::schema::{Branched, Cell, ColumnSink, RecordType, Sink, Value};
use crate::table::column::Column;
use crate::table::tree::Kind;

impl Filler<'_> {
    /// Takes a value that needs converting for its column.
    #[inline(never)]
    fn value_at(&mut self, column: usize, row: usize, value: Value<'_>) {
        self.go(column, row);
        self.value(value, 0..0);
    }
}

impl ColumnSink for Filler<'_> {
    #[inline(always)]
    fn go(&mut self, column: usize, row: usize) {
        (self.node, self.row) = (column, row);
    }

    fn values<'v>(
        &mut self,
        column: usize,
        cells: &mut [Cell],
        read: impl Fn(&mut Cell) -> Option<Value<'v>> + Copy,
    ) -> Option<()> {
        let own = &mut self.columns.all[column];
        if own.kind == Kind::Skip {
            return cells.iter_mut().try_for_each(|cell| read(cell).map(drop));
        }
        let taken = own.put_all(cells, read);
        for cell in &mut cells[taken..] {
            self.value_at(column, cell.row, read(cell)?);
        }
        Some(())
    }

    fn texts(
        &mut self,
        column: usize,
        cells: &mut [Cell],
        bytes: &[u8],
        read: impl Fn(&[u8], &mut Cell) -> Option<Range<usize>> + Copy,
    ) -> Option<()> {
        let own = &mut self.columns.all[column];
        if own.kind == Kind::Text {
            return own.push_texts(cells, bytes, read).then_some(());
        }
        self.values(column, cells, |cell| {
            simdutf8::basic::from_utf8(&bytes[read(bytes, cell)?]).ok().map(Value::Text)
        })
    }

    fn counts(
        &mut self,
        column: usize,
        cells: &mut [Cell],
        value: impl Fn(i64) -> Value<'static> + Copy,
        read: impl Fn(&mut Cell) -> Option<i64> + Copy,
    ) -> Option<()> {
        let own = &mut self.columns.all[column];
        match value(0) {
            // A column with the same unit takes the counts as they are.
            Value::Timestamp { digits, is_utc, .. }
                if own.kind == Kind::Timestamp(digits, is_utc) =>
            {
                (own.push_all(
                    cells,
                    #[inline(always)]
                    move |cell, _| read(cell),
                ) == cells.len())
                .then_some(())
            }
            _ => self.values(
                column,
                cells,
                #[inline(always)]
                move |cell| Some(value(read(cell)?)),
            ),
        }
    }

    fn records(
        &mut self,
        column: usize,
        cells: &mut [Cell],
        record: &RecordType,
    ) -> Option<Vec<usize>> {
        self.node = column;
        let (taker, fields) = self.taker_of(record);
        (self.columns.all[taker].kind == Kind::Struct).then_some(())?;
        if taker != column {
            self.containers(column, cells);
        }
        self.containers(taker, cells);
        Some(self.memory.fields[fields..][..record.fields.len()].to_vec())
    }

    fn items(&self, column: usize) -> Option<(usize, usize)> {
        let own = &self.columns.all[column];
        // A node's first child comes right after it.
        (own.kind == Kind::List).then(|| (column + 1, own.end() as usize))
    }

    fn entries(&self, column: usize) -> Option<([usize; 2], usize)> {
        let own = &self.columns.all[column];
        let columns: [usize; 2] = self.tree.nodes[column].children[..].try_into().ok()?;
        let has_text_keys = self.columns.all[columns[0]].kind == Kind::Text;
        (own.kind == Kind::Map && has_text_keys).then(|| (columns, own.end() as usize))
    }

    fn branch_column(&mut self, column: usize, branch: Branched<'_>) -> Option<usize> {
        // With a user's types, each value may have to be converted for another branch.
        (self.tree.is_strict && self.columns.all[column].kind == Kind::Union).then_some(())?;
        self.node = column;
        let value = match branch {
            Branched::Record(record) => {
                let (taker, _) = self.taker_of(record);
                return (self.columns.all[taker].kind == Kind::Struct).then_some(taker);
            }
            Branched::Like(value) => value,
        };
        let takes =
            |&child: &usize| Column::new(self.columns.all[child].kind, (0, 0)).put(0, value);
        let mut takers = self.tree.nodes[column].children.iter().copied().filter(takes);
        takers.next().filter(|_| takers.next().is_none())
    }

    fn containers(&mut self, column: usize, cells: &mut [Cell]) {
        self.columns.all[column].push_all(cells, |cell, _| Some(cell.bits as i64));
    }
}
