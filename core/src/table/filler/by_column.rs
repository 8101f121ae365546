//! Takes one field of many payloads at a time.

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
        cells: &[Cell],
        value: impl Fn(&Cell) -> Option<Value<'v>>,
    ) -> Option<()> {
        let own = &mut self.columns.all[column];
        if own.kind == Kind::Skip {
            return cells.iter().try_for_each(|cell| value(cell).map(drop));
        }
        if !own.put_all(cells, &value) {
            for cell in cells {
                self.value_at(column, cell.row, value(cell)?);
            }
        }
        Some(())
    }

    fn texts(&mut self, column: usize, cells: &[Cell], bytes: &[u8]) -> Option<()> {
        let own = &mut self.columns.all[column];
        if own.kind == Kind::Text {
            let all = own.push_spans(cells, bytes);
            // Otherwise two texts could each hold half of a character.
            let starts_whole = |cell: &Cell| !matches!(bytes[cell.span()], [0x80..0xc0, ..]);
            let is_text = all.is_ascii()
                || simdutf8::basic::from_utf8(all).is_ok() && cells.iter().all(starts_whole);
            return is_text.then_some(());
        }
        self.values(column, cells, |cell| {
            simdutf8::basic::from_utf8(&bytes[cell.span()]).ok().map(Value::Text)
        })
    }

    fn records(
        &mut self,
        column: usize,
        cells: &[Cell],
        record: &RecordType,
    ) -> Option<Vec<usize>> {
        self.node = column;
        let (taker, fields) = self.taker_of(record);
        (self.columns.all[taker].kind == Kind::Struct).then_some(())?;
        if taker != column {
            self.columns.all[column].push_all(cells, |_| 0);
        }
        self.columns.all[taker].push_all(cells, |_| 0);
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

    fn lists(&mut self, column: usize, cells: &[Cell]) {
        self.columns.all[column].push_all(cells, |cell| cell.bits as i64);
    }

    fn unions(&mut self, column: usize, cells: &[Cell]) {
        self.columns.all[column].push_all(cells, |_| 0);
    }
}
