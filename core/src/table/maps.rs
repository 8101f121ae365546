//! Avro and JSON let a map have a key twice, and Arrow's readers refuse that. As in Java and
//! Python, the last value wins.

use std::collections::HashSet;

use super::column::Column;
use super::columns::Columns;
use super::tree::{Kind, Tree};

impl Columns {
    /// Of each map of `node` from row `first` on, keeps only the last entry with each key.
    pub fn drop_repeated_keys(&mut self, tree: &Tree, node: usize, first: usize) {
        let (children, ends) = (&tree.nodes[node].children, &self.all[node].words[first..]);
        let (keys, start) = (&self.all[children[0]], ends[0] as usize);
        let mut kept = Vec::new();
        for entries in ends.array_windows().map(|&[start, end]| start as usize..end as usize) {
            if keys.may_repeat(entries.clone()) {
                let mut later = HashSet::new();
                for entry in entries.rev().filter(|&entry| !later.insert(keys.key(entry))) {
                    kept.resize(self.all[node].end() as usize - start, true);
                    kept[entry - start] = false;
                }
            }
        }
        if kept.is_empty() {
            return;
        }
        let (mut seen, mut dropped) = (0, 0);
        for end in &mut self.all[node].words[first..] {
            let entries = &kept[seen..*end as usize - start];
            dropped += entries.iter().filter(|&&is_kept| !is_kept).count() as i64;
            (seen, *end) = (seen + entries.len(), *end - dropped);
        }
        children.iter().for_each(|&child| self.retain(tree, child, start, &kept));
    }

    /// `kept` has all the node's rows from `first` on.
    fn retain(&mut self, tree: &Tree, node: usize, first: usize, kept: &[bool]) {
        let column = &mut self.all[node];
        column.pad(first + kept.len());
        let (mut below, mut first_below) = (kept.to_vec(), first);
        if matches!(column.kind, Kind::List | Kind::Map) {
            let lists = column.words[first..].array_windows().zip(kept);
            let items =
                lists.flat_map(|(&[start, end], &is_kept)| (start..end).map(move |_| is_kept));
            (below, first_below) = (items.collect(), column.words[first] as usize);
        }
        column.retain(first, kept);
        for &child in &tree.nodes[node].children {
            self.retain(tree, child, first_below, &below);
        }
    }
}

impl Column {
    #[inline(always)]
    fn key(&self, row: usize) -> (i64, &[u8]) {
        match self.kind.has_ends() {
            true => (0, &self.bytes[self.words[row] as usize..self.words[row + 1] as usize]),
            false => (self.words[row + 1], &[]),
        }
    }

    /// False for most small maps without a repeated key, at a fraction of the cost of a set.
    #[inline(always)]
    fn may_repeat(&self, rows: std::ops::Range<usize>) -> bool {
        let hash =
            |(word, bytes): (i64, &[u8])| twox_hash::XxHash3_64::oneshot(bytes) ^ word as u64;
        const FEW: usize = 32;
        let mut hashes = [0; FEW];
        rows.len() > FEW
            || rows.len() > 1
                && rows.enumerate().any(|(place, row)| {
                    hashes[place] = hash(self.key(row));
                    hashes[..place].contains(&hashes[place])
                })
    }

    fn retain(&mut self, first: usize, kept: &[bool]) {
        let (mut next, mut start) = (first, self.words[first]);
        self.nulls.resize(self.len(), false);
        for (row, &is_kept) in (first..).zip(kept) {
            let (word, end) = (self.words[row + 1], self.words[next]);
            if is_kept {
                if !self.bytes.is_empty() {
                    self.bytes.copy_within(start as usize..word as usize, end as usize);
                }
                self.words[next + 1] = if self.kind.has_ends() { end + word - start } else { word };
                self.nulls[next] = self.nulls[row];
                next += 1;
            }
            start = word;
        }
        self.truncate(next);
    }
}
