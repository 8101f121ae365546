//! The ordered stage of a conversion: merges plain messages into batches, and renumbers.

use std::mem;

use super::batch::{Converted, Part, Scratch, refuse_build};
use crate::finding::{Code, Finding};
use crate::limits::MAX_MERGED_BATCH_SIZE;
use crate::record::{BatchSettings, OwnedRecords, Record};
use crate::scan::{Executor, Step, Stream};

/// The most that a record takes beyond its key and value, in any magic.
const RECORD_OVERHEAD: usize = 34;

/// Records that are not yet a batch.
pub(crate) struct Draft {
    settings: BatchSettings,
    /// Whether they were plain messages, which may be regrouped.
    is_mergeable: bool,
    records: OwnedRecords,
}

impl Draft {
    pub(super) fn add<'r>(
        parts: &mut Vec<Part>,
        settings: BatchSettings,
        is_mergeable: bool,
        records: impl Iterator<Item = Record<'r>>,
    ) {
        match parts.last_mut() {
            Some(Part::Draft(last))
                if is_mergeable && last.is_mergeable && last.settings == settings =>
            {
                last.records.extend(records)
            }
            _ => {
                let mut draft = Self { settings, is_mergeable, records: OwnedRecords::default() };
                draft.records.extend(records);
                parts.push(Part::Draft(draft.into()));
            }
        }
    }

    /// Whether `record` can join a draft that holds at least one record.
    fn has_room_for(&self, record: &Record<'_>, keeps_offsets: bool) -> bool {
        let held = self.records.view();
        let size = held.body().len() + record.payload_size() + (held.len() + 1) * RECORD_OVERHEAD;
        let ends = held.spans().first().zip(held.spans().last());
        let is_in_range = ends.is_some_and(|(first, last)| {
            last.offset < record.offset && record.offset.abs_diff(first.offset) <= i32::MAX as u64
        });
        size <= MAX_MERGED_BATCH_SIZE && (is_in_range || !keeps_offsets)
    }
}

/// Turns the drafts among `steps` into bytes.
pub(super) fn finish_drafts(
    steps: Stream<Step<Converted>>,
    first_offset: Option<i64>,
    executor: &impl Executor,
) -> Stream<Step<Converted>> {
    let mut arranger = Arranger { open: None, next_offset: first_offset };
    let (mut steps, mut last) = (steps.fuse(), None);
    let arranged = std::iter::from_fn(move || match steps.next() {
        Some(step) => Some(step.map(|mut step| {
            last = Some((step.origin.clone(), step.progress));
            arranger.arrange(&mut step.output);
            step
        })),
        None => {
            let ((origin, progress), mut output) = (last.take()?, Converted::default());
            arranger.close(&mut output);
            Some(Ok(Step::new(output, None, origin, progress)))
        }
    });
    executor.map(Box::new(arranged), |mut step: Step<Converted>, scratch| {
        encode_drafts(&mut step.output, scratch);
        (step, None)
    })
}

struct Arranger {
    /// The merged batch that still has room. It may stay open from one step to the next.
    open: Option<Box<Draft>>,
    next_offset: Option<i64>,
}

impl Arranger {
    fn arrange(&mut self, output: &mut Converted) {
        for part in mem::take(&mut output.parts) {
            match part {
                Part::Draft(draft) if draft.is_mergeable => self.merge(&draft, output),
                other => {
                    self.close(output);
                    self.emit(other, output);
                }
            }
        }
    }

    fn merge(&mut self, draft: &Draft, output: &mut Converted) {
        let keeps_offsets = self.next_offset.is_none();
        for record in draft.records.view().iter() {
            if self.open.as_ref().is_some_and(|open| {
                open.settings != draft.settings || !open.has_room_for(&record, keeps_offsets)
            }) {
                self.close(output);
            }
            self.open
                .get_or_insert_with(|| Draft { records: OwnedRecords::default(), ..*draft }.into())
                .records
                .extend([record]);
        }
    }

    fn close(&mut self, output: &mut Converted) {
        if let Some(draft) = self.open.take() {
            self.emit(Part::Draft(draft), output);
        }
    }

    fn emit(&mut self, mut part: Part, output: &mut Converted) {
        if let (Part::Draft(draft), Some(first)) = (&mut part, self.next_offset) {
            let Some(next) =
                first.checked_add(draft.records.view().len() as i64).filter(|_| first >= 0)
            else {
                let message = format!("Records cannot be numbered from {first}.");
                output.refusal = Some(Finding::error(
                    Code::OffsetOutOfOrder,
                    message,
                    "Offsets run from 0 to 2^63 - 1.",
                ));
                return;
            };
            (draft.settings.base_offset, draft.settings.last_offset) = (None, None);
            draft.records.renumber(first);
            self.next_offset = Some(next);
        }
        output.parts.push(part);
    }
}

fn encode_drafts(output: &mut Converted, scratch: &mut Scratch) {
    for part in mem::take(&mut output.parts) {
        let Part::Draft(draft) = part else {
            output.parts.push(part);
            continue;
        };
        let records = draft.records.view();
        if let Err(error) = output.encode(scratch, draft.settings, records.iter()) {
            let ends = [records.spans().first(), records.spans().last()]
                .map(|record| record.map(|record| record.offset));
            output.refusal = Some(refuse_build(error).offsets(ends[0], ends[1]));
            return;
        }
    }
}
