//! Entries by their hash. They lie in the order of their coming, so that only a small index is
//! reached at random: that takes half the time of a hash table of the entries themselves.

use hashbrown::HashTable;

pub(super) struct Table<T> {
    entries: Vec<(u64, T)>,
    /// A part of each hash, and the place of its entry.
    index: HashTable<(u32, u32)>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), index: HashTable::new() }
    }
}

#[inline]
fn part(hash: u64) -> u32 {
    (hash ^ hash >> 32) as u32
}

/// The index takes bits from both ends.
#[inline]
fn spread(part: u32) -> u64 {
    u64::from(part) << 32 | u64::from(part)
}

impl<T> Table<T> {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// The entry of this hash, with its place.
    #[inline]
    pub fn find(&self, hash: u64) -> Option<(usize, &T)> {
        let is_it = |it: &(u32, u32)| it.0 == part(hash) && self.entries[it.1 as usize].0 == hash;
        let place = self.index.find(spread(part(hash)), is_it)?.1 as usize;
        Some((place, &self.entries[place].1))
    }

    #[inline]
    pub fn at(&mut self, place: usize) -> &mut T {
        &mut self.entries[place].1
    }

    #[inline]
    pub fn push(&mut self, hash: u64, entry: T) {
        self.link(hash, self.len());
        self.entries.push((hash, entry));
    }

    pub fn retain(&mut self, is_kept: impl Fn(u64) -> bool) {
        self.entries.retain(|it| is_kept(it.0));
        self.index.clear();
        (0..self.len()).for_each(|place| self.link(self.entries[place].0, place));
    }

    #[inline]
    fn link(&mut self, hash: u64, place: usize) {
        self.index.insert_unique(spread(part(hash)), (part(hash), place as u32), |it| spread(it.0));
    }
}
