//! Avro and JSON let a map have a key twice, and Arrow's readers refuse that. As in Java and
//! Python, the last value wins.

use std::collections::HashSet;

use super::column::Column;
use super::columns::Columns;
use super::tree::{Kind, Tree};

/// A map with more keys than this is always checked with a set.
const FEW_KEYS: usize = 32;

impl Columns {
    /// Of each map of `node` from row `first` on, keeps only the last entry with each key.
    pub fn drop_repeated_keys(&mut self, tree: &Tree, node: usize, first: usize) {
        let (children, ends) = (&tree.nodes[node].children, &self.all[node].words[first..]);
        let (keys, start) = (&self.all[children[0]], ends[0] as usize);
        let Some(suspects) = keys.may_repeat(ends) else { return };
        let mut kept = Vec::new();
        for entries in ends.array_windows().map(|&[start, end]| start as usize..end as usize) {
            if entries.len() > FEW_KEYS
                || suspects[entries.start - start..entries.end - start].contains(&1)
            {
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

    /// For each key of the maps with these `ends`, 1 if a near one of its map has the same hash.
    /// `None` if no map needs a closer look. A loop over each map would mispredict its end.
    fn may_repeat(&self, ends: &[i64]) -> Option<Vec<u32>> {
        let (start, end) = (ends[0] as usize, ends[ends.len() - 1] as usize);
        let (mut hashes, mut longest, mut has_large) = (vec![0u32; end - start + 1], 0, false);
        for &[first, end] in ends.array_windows() {
            let length = (end - first) as usize;
            (hashes[end as usize - start], has_large) = (1, has_large || length > FEW_KEYS);
            longest = longest.max(if length > FEW_KEYS { 0 } else { length });
        }
        hashes.pop();
        let mut map = 0u32;
        for (row, hash) in (start..).zip(&mut hashes) {
            let (word, bytes) = self.key(row);
            map += *hash;
            let own = twox_hash::XxHash3_64::oneshot(bytes) ^ word as u64;
            *hash = own as u32 ^ map.wrapping_mul(0x9e37_79b9);
        }
        let mut suspects = vec![0; hashes.len()];
        for distance in 1..longest {
            for (suspect, (own, later)) in
                suspects.iter_mut().zip(hashes.iter().zip(&hashes[distance..]))
            {
                *suspect |= u32::from(own == later);
            }
        }
        (has_large || suspects.contains(&1)).then_some(suspects)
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
