//! All the columns of a chunk while they are being filled.

use super::column::{Column, with_slack};
use super::tree::{Kind, ROOT, Tree};
use crate::schema::Value;

/// The size of each buffer of a chunk. Chunks are alike, so one gives the capacities for the next.
#[derive(Clone, Debug, Default)]
pub struct Sizes(Vec<(usize, usize)>);

#[derive(Debug, Default)]
pub(super) struct Columns {
    /// One for each node of the tree.
    pub all: Vec<Column>,
    pub rows: usize,
}

impl Columns {
    pub fn new(tree: &Tree, sizes: &Sizes) -> Self {
        let size = |index: usize| sizes.0.get(index).copied().unwrap_or_default();
        let all = tree.nodes.iter().enumerate().map(|(at, node)| Column::new(node.kind, size(at)));
        Self { all: all.collect(), rows: 0 }
    }

    pub fn measure(&self, sizes: &mut Sizes) {
        sizes.0.clear();
        sizes.0.extend(self.all.iter().map(|column| (column.len(), column.bytes.len())));
    }

    /// Makes room for a little more than the chunk of which it has this `share`.
    pub fn reserve(&mut self, share: f64) {
        let more = |length: usize| with_slack((length as f64 / share) as usize) - length;
        for column in &mut self.all {
            column.words.reserve_exact(more(column.len()));
            column.bytes.reserve_exact(more(column.bytes.len()));
        }
    }

    /// Takes a value of the column's own type, or a number of milliseconds for a timestamp.
    #[inline(always)]
    pub fn set(&mut self, node: usize, row: usize, value: Value<'_>) {
        let column = &mut self.all[node];
        if column.kind != Kind::Skip && !column.put(row, value) {
            column.convert(row, value);
        }
    }

    /// Takes back all of a node from `row` on.
    pub fn truncate(&mut self, tree: &Tree, node: usize, row: usize) {
        self.all[node].truncate(row);
        let row = self.all[node].child_rows(row);
        tree.nodes[node].children.iter().for_each(|&child| self.truncate(tree, child, row));
    }

    pub fn append(&mut self, tree: &Tree, other: &Self) {
        for &child in &tree.nodes[ROOT].children {
            self.append_node(tree, child, self.rows, other);
        }
        self.rows += other.rows;
    }

    fn append_node(&mut self, tree: &Tree, node: usize, row: usize, other: &Self) {
        if other.all[node].len() > 0 {
            let child_row = self.all[node].child_rows(row);
            self.all[node].append(row, &other.all[node]);
            for &child in &tree.nodes[node].children {
                self.append_node(tree, child, child_row, other);
            }
        }
    }

    /// About the bytes that the finished arrays of a node take, in which nulls take room too.
    pub fn weight(&self, tree: &Tree, node: usize, rows: usize) -> usize {
        let column = &self.all[node];
        let children = tree.nodes[node].children.iter();
        let below = children.map(|&child| self.weight(tree, child, column.child_rows(rows)));
        match column.kind {
            Kind::Skip => 0,
            _ => rows * size_of::<i64>() + column.bytes.len() + below.sum::<usize>(),
        }
    }
}
