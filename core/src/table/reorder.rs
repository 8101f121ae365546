//! Puts the last rows of columns in another order.

use std::ops::Range;

use super::column::Column;
use super::columns::Columns;
use super::tree::{Kind, Tree};

impl Columns {
    /// Moves each of a node's last `rows` to its place among them. The places are all different,
    /// and a row that gets nothing is null.
    pub fn reorder(&mut self, tree: &Tree, node: usize, rows: Range<usize>, places: &[usize]) {
        let (column, children) = (&mut self.all[node], &tree.nodes[node].children);
        if column.len() <= rows.start {
            return;
        }
        let (old, places_of_old) = column.reorder(rows.clone(), places);
        if !column.kind.has_ends() {
            return children.iter().for_each(|&it| self.reorder(tree, it, rows.clone(), places));
        }
        // Then all the bytes or items are where they belong.
        if places_of_old.is_sorted() {
            return;
        }
        let contents = old[0] as usize..column.end() as usize;
        let moves = old.windows(2).zip(places_of_old);
        if matches!(column.kind, Kind::List | Kind::Map) {
            let mut places = Vec::with_capacity(contents.len());
            for (ends, place) in moves {
                let to = (column.words[rows.start + place] - old[0]) as usize;
                places.extend(to..to + (ends[1] - ends[0]) as usize);
            }
            return children
                .iter()
                .for_each(|&it| self.reorder(tree, it, contents.clone(), &places));
        }
        let mut sources = vec![(0, 0); rows.len()];
        for (ends, &place) in moves {
            sources[place] = ((ends[0] - old[0]) as usize, (ends[1] - ends[0]) as usize);
        }
        let old_bytes = column.bytes.split_off(contents.start);
        for (start, length) in sources {
            column.store(&old_bytes[start..], length);
        }
    }
}

impl Column {
    /// Moves only the words and the nulls. Returns the old words from the one before the first
    /// value on, and the places of those values.
    fn reorder<'p>(&mut self, rows: Range<usize>, places: &'p [usize]) -> (Vec<i64>, &'p [usize]) {
        let length = self.len();
        self.nulls.resize(length, false);
        // Of many record types, each has a value in few rows.
        let first = rows.start + self.nulls[rows.start..].iter().take_while(|&&it| it).count();
        let (old, old_nulls) = (self.words[first..].to_vec(), self.nulls[first..].to_vec());
        let places = &places[first - rows.start..length - rows.start];
        self.words.truncate(rows.start + 1);
        self.words.resize(rows.end + 1, 0);
        self.nulls.truncate(rows.start);
        self.nulls.resize(rows.end, true);
        let (slots, nulls) = (&mut self.words[rows.start + 1..], &mut self.nulls[rows.start..]);
        let has_ends = self.kind.has_ends();
        for ((pair, is_null), &place) in old.windows(2).zip(old_nulls).zip(places) {
            (slots[place], nulls[place]) = (pair[1] - if has_ends { pair[0] } else { 0 }, is_null);
        }
        if has_ends {
            let mut end = old[0];
            for slot in slots {
                end += *slot;
                *slot = end;
            }
        }
        (old, places)
    }
}
