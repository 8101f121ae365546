//! Runs of offsets, in bounded memory.

use crate::limits::MAX_LISTED_RANGES;

/// The first runs exactly, and whether there are more.
#[derive(Clone, Debug, Default)]
pub(super) struct Ranges {
    pub listed: Vec<[i64; 2]>,
    /// The records in each.
    pub counts: Vec<u64>,
    pub is_cut: bool,
}

impl Ranges {
    /// `continues` says that no other record came between the last run and this one, though
    /// compaction or markers may have left a gap. A run without offsets, or one that is listed
    /// already, adds nothing.
    pub fn add(&mut self, run: [i64; 2], count: u64, continues: bool) {
        let has_room = self.listed.len() < MAX_LISTED_RANGES;
        let is_listed = |[first, last]: &[i64; 2]| *first <= run[0] && run[1] <= *last;
        let goes_back = self.listed.last().is_some_and(|last| run[0] <= last[1]);
        if run[1] < 0 || goes_back && self.listed.iter().any(is_listed) {
            return;
        }
        match self.listed.last_mut() {
            Some(last) if continues && !self.is_cut && last[0] <= run[0] => last[1] = run[1],
            Some(last) if (last[0]..=last[1].saturating_add(1)).contains(&run[0]) => {
                last[1] = run[1]
            }
            _ if has_room => self.listed.push(run),
            _ => {
                self.is_cut = true;
                return;
            }
        }
        self.counts.resize(self.listed.len(), 0);
        if let Some((total, [first, last])) = self.counts.last_mut().zip(self.listed.last()) {
            // A record that was fetched twice is still one.
            *total = (*total + count).min(last.abs_diff(*first).saturating_add(1));
        }
    }
}
