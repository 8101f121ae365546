//! Which offsets are kept and which are lost.

/// Damage since the last batch that was kept, as far as its offsets can be told.
#[derive(Clone, Copy)]
struct Loss {
    first: Option<i64>,
    last: Option<i64>,
    /// False for zeros or foreign bytes, which may have taken nothing's place.
    held_batch: bool,
}

#[derive(Default)]
pub(super) struct Account {
    pub kept: Vec<[i64; 2]>,
    pub lost: Vec<[i64; 2]>,
    pub may_have_lost_more: bool,
    pending: Option<Loss>,
}

impl Account {
    pub fn last_kept(&self) -> Option<i64> {
        self.kept.last().map(|[_, last]| *last)
    }

    pub fn follows_damage(&self) -> bool {
        self.pending.is_some()
    }

    pub fn lose(&mut self, first: Option<i64>, last: Option<i64>, held_batch: bool) {
        let earlier = self.pending.unwrap_or(Loss { first, last, held_batch });
        self.pending =
            Some(Loss { first: earlier.first, last, held_batch: held_batch || earlier.held_batch });
    }

    pub fn keep(&mut self, first: i64, last: i64) {
        self.settle(Some(first));
        extend(&mut self.kept, first, last);
    }

    /// Ends the damage at `next`, the first offset after it.
    pub fn settle(&mut self, next: Option<i64>) {
        let Some(loss) = self.pending.take() else { return };
        let lowest = self.last_kept().map(|last| last.saturating_add(1));
        let highest = next.map(|next| next.saturating_sub(1));
        let first = loss.first.max(lowest);
        let last = loss.last.into_iter().chain(highest).min();
        let range = match (first, last) {
            (Some(first), Some(last)) => Some([first, last]),
            (known, None) | (None, known) => {
                self.may_have_lost_more |= loss.held_batch;
                known.filter(|_| loss.held_batch).map(|offset| [offset, offset])
            }
        };
        let range = range.filter(|&[first, last]| (0..=last).contains(&first));
        range.into_iter().for_each(|[first, last]| extend(&mut self.lost, first, last));
    }

    /// Adds what is `known` to be lost, and each gap from `start` on, if none can be compaction's.
    pub fn close(&mut self, known: Vec<[i64; 2]>, start: Option<i64>, is_compacted: bool) {
        let mut ranges = std::mem::take(&mut self.lost);
        if !is_compacted {
            let start = start.or(ranges.iter().min().map(|lost| lost[0]));
            ranges.extend(start.zip(self.kept.first()).map(|(start, kept)| [start, kept[0] - 1]));
            ranges.extend(self.kept.windows(2).map(|pair| [pair[0][1] + 1, pair[1][0] - 1]));
        }
        ranges.extend(known);
        ranges.sort_unstable();
        for [first, last] in ranges.into_iter().filter(|[first, last]| first <= last) {
            extend(&mut self.lost, first, last);
        }
    }
}

fn extend(ranges: &mut Vec<[i64; 2]>, first: i64, last: i64) {
    match ranges.last_mut() {
        Some([_, end]) if first <= end.saturating_add(1) => *end = last.max(*end),
        _ => ranges.push([first, last]),
    }
}
