//! Goes through two replicas side by side, record by record.

use std::cmp::Ordering;
use std::collections::VecDeque;

use super::Affected;
use crate::finding::{Finding, FindingList};
use crate::ops::records::CollectRecords;
use crate::partition::{Bounds, Epochs};
use crate::record::{BatchHeader, OwnedRecords, Record};
use crate::scan::{Job, Step, Stream};
use crate::source::ReadError;

pub(super) type Steps = Stream<Step<<CollectRecords as Job>::Output>>;

pub(super) struct Side {
    /// `leader` or `follower`.
    role: &'static str,
    pub bounds: Bounds,
    pub epochs: Epochs,
    steps: Option<Steps>,
    batches: VecDeque<(BatchHeader, OwnedRecords)>,
    /// The number of the next record in the first batch.
    next: usize,
    progress: u64,
    pub has_records: bool,
    pub only_here: Affected,
}

impl Side {
    pub fn new(role: &'static str, bounds: Bounds, epochs: Epochs, steps: Steps) -> Self {
        let (steps, batches, only_here) = (Some(steps), VecDeque::new(), Affected::default());
        Self {
            role,
            bounds,
            epochs,
            steps,
            batches,
            next: 0,
            progress: 0,
            has_records: false,
            only_here,
        }
    }

    pub fn own(&self, finding: Finding) -> Finding {
        Self::of_role(self.role, finding)
    }

    /// Both replicas name their files alike, so a finding must say whose it is.
    pub fn of_role(role: &str, finding: Finding) -> Finding {
        Finding { message: format!("On the {role}: {}", finding.message), ..finding }
    }

    fn needs_step(&self) -> bool {
        self.batches.is_empty() && self.steps.is_some()
    }

    fn read_step(&mut self, findings: &mut FindingList) -> Result<(), ReadError> {
        let Some(step) = self.steps.as_mut().and_then(Iterator::next).transpose()? else {
            self.steps = None;
            return Ok(());
        };
        self.batches.extend(step.output.into_iter().filter(|(_, it)| !it.view().is_empty()));
        self.has_records |= !self.batches.is_empty();
        self.progress = step.progress;
        findings.extend(step.finding.map(|finding| self.own(finding)));
        Ok(())
    }

    fn peek(&self) -> Option<(&BatchHeader, Record<'_>)> {
        let (header, records) = self.batches.front()?;
        Some((header, records.view().get(self.next)?))
    }

    fn pop(&mut self) {
        self.next += 1;
        if self.peek().is_none() {
            self.batches.pop_front();
            self.next = 0;
        }
    }

    /// What it means that this side lacks a record that the other has, in a batch of `epoch`.
    fn judge_absence(&self, offset: i64, epoch: i32) -> Match {
        if !(self.bounds.log_start..self.bounds.log_end).contains(&offset) {
            Match::OutOfRange
        } else if epoch >= 0 && self.epochs.epoch_at(offset).is_some_and(|own| own != epoch) {
            // Another leader wrote what was here, so it was another record.
            Match::Different
        } else {
            Match::Absent
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Match {
    Equal,
    Different,
    Absent,
    OutOfRange,
}

#[derive(Default)]
pub(super) struct Tally {
    pub equal: u64,
    pub different: Affected,
    pub lost: Affected,
    pub above_watermark: Affected,
    pub shared_above_watermark: Affected,
    pub different_below_watermark: Affected,
}

pub(super) struct Comparison {
    pub leader: Side,
    pub follower: Side,
    pub truncate_to: Option<i64>,
    pub tally: Tally,
}

impl Comparison {
    /// Reads one step, compares as far as that allows, and returns the bytes passed on both sides.
    pub fn advance(&mut self, findings: &mut FindingList) -> Result<Option<u64>, ReadError> {
        let Some(side) =
            [&mut self.leader, &mut self.follower].into_iter().find(|it| it.needs_step())
        else {
            return Ok(None);
        };
        side.read_step(findings)?;
        while !self.leader.needs_step() && !self.follower.needs_step() && self.compare_next() {}
        Ok(Some(self.leader.progress + self.follower.progress))
    }

    fn compare_next(&mut self) -> bool {
        let (theirs, ours) = (self.leader.peek(), self.follower.peek());
        let order = match (&theirs, &ours) {
            (Some((_, theirs)), Some((_, ours))) => theirs.offset.cmp(&ours.offset),
            (Some(_), None) => Ordering::Less,
            (None, _) => Ordering::Greater,
        };
        let Some((header, record)) = (if order.is_lt() { &theirs } else { &ours }) else {
            return false;
        };
        let (offset, epoch, is_control) =
            (record.offset, header.partition_leader_epoch, header.control);
        let is_equal = |(other, twin): &(&BatchHeader, Record<'_>)| {
            other.control == is_control && have_same_content(record, twin)
        };
        let outcome = match order {
            Ordering::Less => self.follower.judge_absence(offset, epoch),
            Ordering::Greater => self.leader.judge_absence(offset, epoch),
            Ordering::Equal if theirs.as_ref().is_some_and(is_equal) => Match::Equal,
            Ordering::Equal => Match::Different,
        };
        let is_below_watermark = offset < self.follower.bounds.high_watermark;
        let tally = &mut self.tally;
        match outcome {
            Match::Different => {
                tally.different.add(offset);
                if is_below_watermark {
                    tally.different_below_watermark.add(offset);
                }
            }
            Match::Absent if order.is_lt() => self.leader.only_here.add(offset),
            Match::Absent => self.follower.only_here.add(offset),
            Match::Equal => tally.equal += 1,
            Match::OutOfRange => {}
        }
        if order.is_ge() && !is_control {
            if self.truncate_to.is_some_and(|end| offset >= end) {
                tally.lost.add(offset);
            }
            if !is_below_watermark {
                tally.above_watermark.add(offset);
                if outcome == Match::Equal {
                    tally.shared_above_watermark.add(offset);
                }
            }
        }
        if order.is_le() {
            self.leader.pop();
        }
        if order.is_ge() {
            self.follower.pop();
        }
        true
    }
}

fn have_same_content<'a>(a: &Record<'a>, b: &Record<'a>) -> bool {
    let headers = |record: &Record<'a>| record.headers.clone().map(|it| (it.name, it.value));
    (a.timestamp, a.key, a.value) == (b.timestamp, b.key, b.value) && headers(a).eq(headers(b))
}
