//! `OFFSET.lost`: our own note on what a salvaged segment had lost before. A broker ignores the file.
//!
//! `lost FIRST LAST` gives a gap up to the next batch, without `LAST` if
//! none follows. `doubt OFFSET` is the last offset of a transaction whose marker may be lost.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

#[derive(Clone, Debug, Default)]
pub(crate) struct LostOffsets {
    pub gaps: BTreeMap<i64, Option<i64>>,
    pub in_doubt: BTreeSet<i64>,
}

impl LostOffsets {
    /// Adds a note. A line that cannot be read excuses nothing.
    pub fn read(&mut self, note: &[u8]) {
        for line in String::from_utf8_lossy(note).lines() {
            let mut words = line.split_ascii_whitespace();
            let kind = words.next();
            match (kind, words.map(str::parse).collect::<Result<Vec<i64>, _>>().as_deref()) {
                (Some("lost"), Ok(&[first])) => _ = self.gaps.insert(first, None),
                (Some("lost"), Ok(&[first, last])) => _ = self.gaps.insert(first, Some(last)),
                (Some("doubt"), Ok(&[offset])) => _ = self.in_doubt.insert(offset),
                _ => {}
            }
        }
    }
}

impl fmt::Display for LostOffsets {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for gap in &self.gaps {
            match gap {
                (first, Some(last)) => writeln!(out, "lost {first} {last}")?,
                (first, None) => writeln!(out, "lost {first}")?,
            }
        }
        self.in_doubt.iter().try_for_each(|offset| writeln!(out, "doubt {offset}"))
    }
}
