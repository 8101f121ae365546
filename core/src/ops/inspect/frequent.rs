//! Finds the most frequent items of a stream in bounded memory (Misra and Gries).
//!
//! When the table is full, every item loses the median count, and those left with none make room.
//! An item that is more frequent than the sum of those losses is never dropped.

use hashbrown::HashTable;

use crate::limits::MAX_COUNTED_ITEMS;

pub(crate) struct Counted<T> {
    pub label: T,
    /// What has been seen since it last entered the table.
    pub records: u64,
    pub size: u64,
    /// What had been subtracted from every item before it entered; zero means nothing was missed.
    pub missed: u64,
    hash: u64,
}

pub(crate) struct Frequent<T> {
    items: Vec<Counted<T>>,
    /// Indexes into `items`, by hash. Kept apart so that the part that is probed stays small.
    table: HashTable<u16>,
    subtracted: u64,
}

impl<T> Default for Frequent<T> {
    fn default() -> Self {
        Self { items: Vec::new(), table: HashTable::new(), subtracted: 0 }
    }
}

impl<T> Frequent<T> {
    /// Items with the same 64-bit hash count as one.
    #[inline]
    pub fn add(&mut self, hash: u64, records: u64, size: u64, label: impl FnOnce() -> T) {
        if let Some(&index) =
            self.table.find(hash, |&index| self.items[usize::from(index)].hash == hash)
        {
            let item = &mut self.items[usize::from(index)];
            (item.records, item.size) = (item.records + records, item.size + size);
            return;
        }
        if self.items.len() == MAX_COUNTED_ITEMS {
            self.make_room();
        }
        self.items.push(Counted { label: label(), records, size, missed: self.subtracted, hash });
        self.index(self.items.len() - 1);
    }

    #[inline]
    fn index(&mut self, index: usize) {
        self.table.insert_unique(self.items[index].hash, index as u16, |&index| {
            self.items[usize::from(index)].hash
        });
    }

    #[cold]
    fn make_room(&mut self) {
        let mut upper_bounds: Vec<u64> =
            self.items.iter().map(|item| item.records + item.missed).collect();
        let median = *upper_bounds.select_nth_unstable(MAX_COUNTED_ITEMS / 2).1;
        self.subtracted = median;
        self.items.retain(|item| item.records + item.missed > median);
        self.table.clear();
        (0..self.items.len()).for_each(|index| self.index(index));
    }

    /// The `count` most frequent, most frequent first; of equals, the one seen first.
    pub fn top(&self, count: usize) -> impl Iterator<Item = &Counted<T>> {
        let mut items: Vec<_> = self.items.iter().collect();
        items.sort_by_key(|item| std::cmp::Reverse(item.records));
        items.into_iter().take(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hot_item_stands_out_among_a_million_others() {
        let mut frequent = Frequent::default();
        for index in 0..1_000_000u64 {
            let item = if index > 500_000 && index % 100 == 0 { 0 } else { index + 1 };
            frequent.add(item.wrapping_mul(0x9e37_79b9_7f4a_7c15), 1, 10, || item);
        }
        let hottest = frequent.top(1).next().unwrap();
        assert_eq!(hottest.label, 0);
        assert!((4990..=4999).contains(&hottest.records) && hottest.missed > 0);
        assert!(frequent.items.len() <= MAX_COUNTED_ITEMS);
    }
}
