//! Keeps the longest chain of batches whose offsets rise, and leaves out those that contradict it.
//!
//! A page that was written twice, or a stale one from another file, holds intact batches that are
//! not the log's. Only what follows can show that, so after any irregularity the pieces wait here
//! until enough ordinary ones have come.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::Piece;
use super::runs::{self, Passed, Run, Standing};
use crate::finding::{Code, Finding};
use crate::limits::{MAX_EVIDENCE, MAX_UNCHAINED_SIZE};
use crate::record::{BatchStart, RESTORE, SKIPS_SILENTLY};

/// So many bytes of batches in a row after damage are the log's own.
pub(super) const CONVINCING_SIZE: u64 = 2 << 20;
/// The same where nothing is damaged: after the segment's start, or a gap in its offsets.
pub(super) const SETTLED_SIZE: u64 = 64 << 10;

type Judge = Arc<dyn Fn(&Run) -> Standing + Send + Sync>;

/// What is known about an input that is one segment of a broker's, so that its offsets must rise.
#[derive(Clone)]
pub(crate) struct Expected {
    /// The offsets that need no second look.
    pub offsets: Range<i64>,
    /// For a scan that starts within the segment: no offset from there on is at or below it.
    pub floor: Option<i64>,
    /// Asked only once something is irregular.
    pub judge: Option<Judge>,
}

impl Expected {
    /// For a segment by itself. Its indexes hold offsets as 31 bits above its base offset.
    pub fn of_lone(base: Option<i64>) -> Self {
        let offsets = base.map_or(0..i64::MAX, |base| base..base.saturating_add(1 << 31));
        Self { offsets, floor: None, judge: None }
    }
}

#[derive(Default)]
pub(super) struct Chain {
    /// `None` for any other input, in which files may have been joined.
    pub expected: Option<Expected>,
    /// Where the batches start whose offset field their neighbours disprove.
    pub outliers: Vec<u64>,
    passed: Passed,
    held: Vec<Piece>,
    held_size: u64,
    /// The last batch that has come, and the bytes since the last irregularity.
    latest: Option<BatchStart>,
    regular_size: u64,
    /// Whether the held pieces have more than gaps.
    has_conflict: bool,
    /// The report on the batches being left out, which grows while they go on.
    left_out: Option<LeftOut>,
    ready: VecDeque<Piece>,
}

struct LeftOut {
    piece: Piece,
    span: Range<u64>,
    stored: (i64, i64),
    /// The scanner's own finding, if the one batch is an outlier.
    outlier: Option<Finding>,
}

impl Chain {
    pub fn pop(&mut self) -> Option<Piece> {
        self.ready.pop_front()
    }

    /// `last` is the piece's last batch, and `has_gap` says whether its batches skip offsets.
    pub fn push(&mut self, piece: Piece, last: Option<BatchStart>, has_gap: bool) {
        let is_damage = !piece.evidence.is_empty();
        let is_conflict = match (&self.expected, BatchStart::peek(&piece.batches)) {
            (Some(Expected { offsets, .. }), Some(first)) => {
                let is_leap = has_gap || self.latest.is_none();
                let is_outside = |it: BatchStart| !offsets.contains(&it.last_offset);
                self.left_out.is_some()
                    || self.latest.is_some_and(|latest| first.offset <= latest.last_offset)
                    || self.passed.last.is_some_and(|last| first.offset <= last.last_offset)
                    || is_leap && is_outside(first)
                    || last.is_some_and(is_outside)
                        && (is_leap || !self.latest.is_some_and(is_outside))
            }
            (Some(_), None) => piece.finding.is_some(),
            (None, _) => is_damage,
        };
        let is_gap = self.expected.is_some() && has_gap;
        let size = piece.batches.len() as u64;
        self.latest = last.or(self.latest);
        self.has_conflict |= is_conflict;
        self.regular_size =
            match is_damage || piece.finding.is_some() || is_gap && !self.has_conflict {
                true => 0,
                false => self.regular_size + size,
            };
        if size > 0 || piece.finding.is_some() {
            self.held_size += size + (piece.evidence.len() + size_of::<Piece>()) as u64;
            self.held.push(piece);
        }
        if !self.has_conflict {
            let is_settled = self.expected.is_none() || self.regular_size >= SETTLED_SIZE;
            // A compacted log has gaps everywhere, so only its newest pieces wait.
            let mut waiting = if is_settled { SETTLED_SIZE } else { 0 };
            let newest = self.held.iter().rev().take_while(|piece| {
                let size = piece.batches.len() as u64;
                waiting += size;
                waiting - size < SETTLED_SIZE
            });
            self.release(self.held.len() - newest.count());
        } else if self.regular_size >= CONVINCING_SIZE || self.held_size >= MAX_UNCHAINED_SIZE {
            self.resolve(None);
        }
    }

    /// The input has ended, after `size` bytes.
    pub fn finish(&mut self, size: u64) {
        if self.has_conflict {
            self.resolve(Some(size));
        }
        self.release(self.held.len());
        self.report_left_out(None);
    }

    /// Passes on the first `count` pieces as they are.
    fn release(&mut self, count: usize) {
        if count == 0 {
            return;
        }
        let rest = self.held.split_off(count);
        let released = std::mem::replace(&mut self.held, rest);
        self.held_size = self.held.iter().map(|piece| piece.batches.len() as u64).sum();
        let last = match self.held.is_empty() {
            true => self.latest,
            false => released.iter().rev().find_map(|piece| Some(piece.batch_starts().last()?.1)),
        };
        if let Some(first) = released.iter().find_map(|piece| BatchStart::peek(&piece.batches)) {
            self.report_left_out(first.first_offset());
            self.passed.last = last;
        }
        self.passed.size += released.iter().map(|piece| piece.batches.len() as u64).sum::<u64>();
        self.ready.extend(released);
    }

    #[cold]
    fn resolve(&mut self, end: Option<u64>) {
        let held = std::mem::take(&mut self.held);
        let outliers = std::mem::take(&mut self.outliers);
        let runs = runs::choose(&held, &self.passed, self.expected.as_ref(), &outliers, end);
        (self.held_size, self.regular_size, self.has_conflict) = (0, 0, false);
        let mut runs = runs.into_iter().peekable();
        // The findings and left-out runs since the last run that was kept.
        let mut between = Vec::new();
        for mut piece in held {
            if piece.batches.is_empty() {
                between.push(Between::Finding(piece));
                continue;
            }
            while let Some(&(ref run, is_kept)) = runs.peek().filter(|_| !piece.batches.is_empty())
            {
                let (first, end) = (run.first, piece.position + piece.batches.len() as u64);
                // Runs with one verdict stay one piece.
                let mut until = run.bytes.end;
                while until <= end {
                    runs.next();
                    match runs.peek().filter(|(_, next)| *next == is_kept && until < end) {
                        Some((next, _)) => until = next.bytes.end,
                        None => break,
                    }
                }
                let length = (until.min(end) - piece.position) as usize;
                let part = Piece { batches: piece.batches.slice(..length), ..piece.clone() };
                piece.advance(length);
                if is_kept {
                    self.report(std::mem::take(&mut between), Some(first));
                    self.pass(part);
                } else {
                    between.push(Between::LeftOut(part));
                }
            }
        }
        self.report(between, None);
    }

    fn pass(&mut self, mut piece: Piece) {
        let previous = self.passed.last.map(|last| last.last_offset);
        piece.previous_offset = piece.previous_offset.filter(|&it| Some(it) == previous);
        self.passed.last = piece.batch_starts().last().map(|(_, peeked)| peeked);
        self.passed.size += piece.batches.len() as u64;
        self.ready.push_back(piece);
    }

    /// The scanner took its bearings from batches that are now left out, so its findings there
    /// get the offsets between the kept batches, the next of which starts at `next`.
    fn report(&mut self, between: Vec<Between>, next: Option<i64>) {
        let is_misled = self.left_out.is_some()
            || between.iter().any(|item| matches!(item, Between::LeftOut(_)));
        let goes_back = next.zip(self.passed.last).is_some_and(|(at, it)| at <= it.last_offset);
        let mut order_finding = None;
        for item in between {
            match item {
                Between::Finding(piece) if is_misled && piece.evidence.is_empty() => {
                    order_finding = Some(piece);
                }
                Between::Finding(mut piece) => {
                    self.report_left_out(next);
                    if is_misled {
                        piece.finding = piece.finding.map(|it| self.with_lost_offsets(it, next));
                    }
                    self.ready.push_back(piece);
                }
                Between::LeftOut(piece) => {
                    self.leave_out(piece, order_finding.take().and_then(|it| it.finding));
                }
            }
        }
        if next.is_some() {
            self.report_left_out(next);
            self.ready.extend(order_finding.filter(|_| goes_back));
        }
    }

    fn leave_out(&mut self, mut piece: Piece, order_finding: Option<Finding>) {
        let span = piece.position..piece.position + piece.batches.len() as u64;
        let first = BatchStart::peek(&piece.batches).map_or(0, |peeked| peeked.offset);
        let last = piece.batch_starts().last().map_or(first, |(_, peeked)| peeked.last_offset);
        if let Some(earlier) = &mut self.left_out {
            (earlier.span.end, earlier.stored.1, earlier.outlier) = (span.end, last, None);
            let evidence = &mut earlier.piece.evidence;
            let room = MAX_EVIDENCE - evidence.len();
            if room > 0 {
                piece.batches.truncate(room);
                *evidence = [&evidence[..], &piece.batches].concat().into();
            }
            return;
        }
        let is_outlier = |it: &Finding| {
            it.code == Code::OffsetOutOfOrder
                && it.first_offset != Some(first)
                && it.end == Some(span.end)
        };
        let outlier = order_finding.filter(is_outlier);
        let mut evidence = std::mem::take(&mut piece.batches);
        evidence.truncate(MAX_EVIDENCE);
        self.left_out = Some(LeftOut {
            piece: Piece { evidence, previous_offset: None, ..piece },
            span,
            stored: (first, last),
            outlier,
        });
    }

    fn report_left_out(&mut self, next: Option<i64>) {
        let Some(LeftOut { piece, span, stored: (first, last), outlier }) = self.left_out.take()
        else {
            return;
        };
        let message = match outlier {
            Some(finding) => format!("{} The batch is left out.", finding.message),
            None => format!(
                "The batches here have right checksums, but their offsets, {first} to {last}, do not fit the log around them, so they are left out. They were written twice or come from another file, or an offset field is damaged."
            ),
        };
        let fix = match first {
            -1 | 0 => {
                "If files were joined, read them one by one. For batches that no broker has numbered, `recordscope convert --assign-offsets-from OFFSET` gives new offsets. Otherwise compare with another replica."
            }
            _ => RESTORE,
        };
        let finding = Finding::error(Code::OffsetOutOfOrder, message, fix).kafka(SKIPS_SILENTLY);
        let finding = self.with_lost_offsets(finding, next).in_file(piece.origin.file.clone());
        self.ready.push_back(Piece { finding: Some(finding.at(span)), ..piece });
    }

    fn with_lost_offsets(&self, finding: Finding, next: Option<i64>) -> Finding {
        let first = self.passed.last.map(|last| last.last_offset.saturating_add(1));
        match (first, next.map(|next| next.saturating_sub(1))) {
            (Some(first), Some(last)) if first > last => finding.offsets(None, None),
            (first, last) => finding.offsets(first, last.filter(|&last| last >= 0)),
        }
    }
}

enum Between {
    Finding(Piece),
    LeftOut(Piece),
}
