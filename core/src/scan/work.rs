//! Shows the selected batches and records of one piece to a job.

use super::merge::{Merger, small_size};
use super::order::is_suspicious_step;
use super::prepared::Testers;
use super::{Filter, Job, Piece, ReadOptions, Scope, Step, Uncommitted};
use crate::finding::Finding;
use crate::record::{Batch, BatchHeader, BatchStart, Decoder, Fault, Records, Transaction};
use crate::source::Origin;
use crate::wire::Cursor;

/// A step ends once it has opened this many bytes of records, however well they compress.
const STEP_SIZE: usize = 4 << 20;

/// What one thread reuses to open batches and select their records.
#[derive(Default)]
pub(super) struct Worker {
    decoder: Decoder,
    merger: Merger,
    testers: Testers,
}

/// Works through `piece` up to its first finding, and returns what is left of it.
pub(super) fn work<J: Job>(
    piece: Piece,
    job: &J,
    filter: &Filter,
    options: &ReadOptions,
    (worker, scratch): &mut (Worker, J::Scratch),
) -> (Step<J::Output>, Option<Piece>) {
    let mut output = J::Output::default();
    let mut visit = |origin: &Origin, batch: &Batch<'_>, records: Records<'_>| {
        job.visit(origin, batch, records, scratch, &mut output);
        job.hidden_secrets(origin, records)
    };
    let merges = job.takes_merged_batches()
        && filter.prepared.tests.iter().all(|test| test.takes_merged_batches());
    let wanted = (job.scope(), job.row_size(), merges);
    let (step, rest) = visit_batches(piece, wanted, filter, options, worker, &mut visit);
    (step.map(|()| output), rest)
}

/// Takes a batch, and may return a warning about it.
type Visit<'a> = dyn FnMut(&Origin, &Batch<'_>, Records<'_>) -> Option<Finding> + 'a;

/// Not generic, so that all jobs share one decoder. `#[inline]` has it compiled in the front end,
/// which wasm optimises for speed.
#[inline]
fn visit_batches(
    mut piece: Piece,
    (scope, row_size, merges): (Scope, usize, bool),
    filter: &Filter,
    options: &ReadOptions,
    worker: &mut Worker,
    visit: &mut Visit<'_>,
) -> (Step<()>, Option<Piece>) {
    let live = (piece.log_start > filter.from_offset)
        .then(|| Filter { from_offset: piece.log_start, ..filter.clone() });
    let mut selection = Selection {
        filter: live.as_ref().unwrap_or(filter),
        options,
        scope,
        skip: piece.skip,
        take: piece.take,
        previous_offset: piece.previous_offset,
        undecoded: 0,
    };
    let (mut at, mut opened, mut finding) = (0, 0, None);
    let mut uncommitted = Uncommitted::default();
    uncommitted.aborted = std::mem::take(&mut piece.aborted);
    while finding.is_none() && opened < STEP_SIZE && selection.take > 0 {
        let Some(mut bytes) = piece.batch_at(at) else { break };
        let position = piece.position + at as u64;
        let transaction = piece.mark_at(position).map(|mark| mark.transaction);
        let mut warning = None;
        let result = if filter.isolation().hides(&piece.origin, transaction) {
            if transaction == Some(Transaction::Aborted) && selection.skip == 0 {
                let (count, size) = selection.count_hidden(&piece, (position, bytes), worker);
                (uncommitted.aborted, opened) = (uncommitted.aborted + count, opened + size);
            }
            Ok(())
        } else {
            let show = |batch: &Batch<'_>, records: Records<'_>| {
                let header = batch.header;
                opened += records.body().len() + records.len() * row_size;
                if transaction == Some(Transaction::Open) {
                    let first = records.get(0).map_or(header.base_offset, |record| record.offset);
                    let count = count_records(scope, &header, &records);
                    uncommitted.add_open(count, first, &header);
                }
                warning = visit(&piece.origin, batch, records).map(|it| {
                    let span = batch.span_with(it.first_offset);
                    it.at(span)
                });
            };
            // The reading engine is kept small, and has no job that would gain.
            let may_merge = cfg!(feature = "complete") && merges;
            match may_merge.then(|| selection.merge((&piece, at), row_size, worker)).flatten() {
                Some((batch, last)) => {
                    let Worker { merger, testers, .. } = worker;
                    selection.show(&piece.origin, (&batch, merger.records()), testers, show);
                    (at, bytes) = (at + batch.bytes.len() - last.len(), last);
                    Ok(())
                }
                None => selection.visit(&piece, (position, bytes), worker, show),
            }
        };
        finding = result.err().map(|fault| {
            fault_finding(fault, &piece.origin, position, bytes, selection.previous_offset, options)
        });
        finding = finding.or_else(|| Some(warning?.in_file(piece.origin.file.clone())));
        selection.previous_offset = BatchStart::peek(bytes)
            .filter(|peeked| peeked.offset >= 0)
            .map(|peeked| peeked.last_offset);
        at += bytes.len();
    }
    piece.advance(if selection.take == 0 { piece.batches.len() } else { at });
    (piece.skip, piece.take, piece.previous_offset) =
        (selection.skip, selection.take, selection.previous_offset);
    // A piece that was trimmed already carries the finding of its last batch.
    if piece.batches.is_empty() && (finding.is_none() || finding == piece.finding) {
        finding = piece.finding.take();
    }
    let (origin, progress) = (piece.origin.clone(), piece.progress);
    let undecoded = piece.undecoded.as_mut().map_or(selection.undecoded, std::mem::take);
    let has_caught_up = piece.has_caught_up;
    let step =
        Step { output: (), finding, origin, progress, uncommitted, undecoded, has_caught_up };
    (step, (!piece.batches.is_empty() || piece.finding.is_some()).then_some(piece))
}

fn count_records(scope: Scope, header: &BatchHeader, records: &Records<'_>) -> u64 {
    if scope == Scope::Headers { header.record_count.into() } else { records.len() as u64 }
}

struct Selection<'a> {
    filter: &'a Filter,
    options: &'a ReadOptions,
    scope: Scope,
    skip: u64,
    take: u64,
    previous_offset: Option<i64>,
    undecoded: u64,
}

impl Selection<'_> {
    /// Calls `visit` if the batch is selected. A fault that leaves the records readable is
    /// returned after that.
    #[inline]
    fn visit(
        &mut self,
        piece: &Piece,
        (position, bytes): (u64, &[u8]),
        Worker { decoder, testers, .. }: &mut Worker,
        visit: impl FnOnce(&Batch<'_>, Records<'_>),
    ) -> Result<(), Fault> {
        let Self { filter, options, scope, .. } = *self;
        let mut unobserved = ();
        let mut cursor = Cursor::new(bytes, 0, &mut unobserved);
        let mut header = BatchHeader::read(&mut cursor)?;
        if !filter.may_select(&header) {
            return Ok(());
        }
        let (mark, crc_valid) = (piece.mark_at(position), piece.crc_valid);
        let (transaction, marker) =
            (mark.map(|it| it.transaction), mark.and_then(|it| it.marker.as_ref()));
        let batch_of = |header| Batch { position, bytes, header, crc_valid, transaction, marker };
        if scope == Scope::Headers && header.magic == 2 && !filter.looks_into_records() {
            if self.count_batch() {
                visit(&batch_of(header), Records::default());
            }
            return Ok(());
        }

        let decoded = decoder.decode(bytes, cursor, &mut header, options.batch_size_limit())?;
        let flaw = match decoded.flaw {
            Some(fault @ Fault::InnerChecksum { .. }) if !options.ignore_crc => return Err(fault),
            flaw => flaw.or_else(|| check_order(self.previous_offset, &header)),
        };
        if scope == Scope::Records && header.control && !filter.control {
            return flaw.map_or(Ok(()), Err);
        }
        self.show(&piece.origin, (&batch_of(header), decoded.records()), testers, visit);
        flaw.map_or(Ok(()), Err)
    }

    /// Calls `visit` with what is selected of an opened batch.
    #[inline]
    fn show(
        &mut self,
        origin: &Origin,
        (batch, all): (&Batch<'_>, Records<'_>),
        testers: &mut Testers,
        visit: impl FnOnce(&Batch<'_>, Records<'_>),
    ) {
        let (filter, scope, header) = (self.filter, self.scope, &batch.header);
        let is_decided = !filter.tests_records()
            || scope != Scope::Records && header.magic == 2 && !filter.looks_into_records();
        let selected = match is_decided {
            true => all,
            false => testers.select(filter, (origin, batch), all, &mut self.undecoded),
        };
        if scope == Scope::Records {
            let records = self.count_records(selected);
            if !records.is_empty() || header.record_count == 0 && !filter.looks_into_records() {
                visit(batch, records);
            }
        } else if (is_decided || !selected.is_empty()) && self.count_batch() {
            visit(batch, all);
        }
    }

    /// The small batches from `at` on as one, and the last of them.
    fn merge<'p>(
        &self,
        place: (&'p Piece, usize),
        row_size: usize,
        Worker { decoder, merger, .. }: &mut Worker,
    ) -> Option<(Batch<'p>, &'p [u8])> {
        let (limit, previous) = (self.options.batch_size_limit(), self.previous_offset);
        let room = usize::try_from(self.skip.saturating_add(self.take)).unwrap_or(usize::MAX);
        merger.merge(place, (self.filter, room, small_size(row_size)), (decoder, limit), previous)
    }

    /// Counts the records that the filter would select in a batch that is left out, and the bytes
    /// decompressed for that. Faults in the batch are ignored.
    fn count_hidden(
        &self,
        piece: &Piece,
        batch: (u64, &[u8]),
        worker: &mut Worker,
    ) -> (u64, usize) {
        let scope = if self.filter.tests_records() { Scope::Records } else { Scope::Headers };
        let (mut all, mut counted) = (Self { scope, skip: 0, take: u64::MAX, ..*self }, (0, 0));
        let _ = all.visit(piece, batch, worker, |batch, records| {
            counted = (count_records(scope, &batch.header, &records), records.body().len());
        });
        counted
    }

    #[inline]
    fn count_batch(&mut self) -> bool {
        let is_skipped = self.skip > 0;
        *(if is_skipped { &mut self.skip } else { &mut self.take }) -= 1;
        !is_skipped
    }

    #[inline]
    fn count_records<'r>(&mut self, records: Records<'r>) -> Records<'r> {
        let skipped = self.skip.min(records.len() as u64);
        let taken = self.take.min(records.len() as u64 - skipped);
        (self.skip, self.take) = (self.skip - skipped, self.take - taken);
        records.window(skipped as usize, taken as usize)
    }
}

/// The scanner cannot see a wrapper's first offset, so that part of the order is checked here.
#[inline]
pub(super) fn check_order(previous: Option<i64>, header: &BatchHeader) -> Option<Fault> {
    let previous = previous.filter(|_| header.magic < 2)?;
    if header.base_offset <= previous && previous < header.last_offset {
        return Some(Fault::Overlap { previous });
    }
    is_suspicious_step(previous, header.base_offset).then_some(Fault::Jump { previous })
}

/// The finding for a fault in the batch at `position`.
#[cold]
pub(crate) fn fault_finding(
    fault: Fault,
    origin: &Origin,
    position: u64,
    batch: &[u8],
    previous_offset: Option<i64>,
    options: &ReadOptions,
) -> Finding {
    let peeked = BatchStart::peek(batch);
    let first = peeked
        .and_then(|peeked| peeked.first_offset())
        .or(previous_offset.map(|previous| previous.saturating_add(1)));
    let finding = fault.describe(position, peeked.is_some_and(|peeked| peeked.is_compressed));
    let finding = finding.in_file(origin.file.clone()).at(position..position + batch.len() as u64);
    let finding = super::sets::in_call(
        finding.offsets(first, peeked.map(|peeked| peeked.last_offset)),
        origin,
    );
    if options.ignore_crc && matches!(fault, Fault::InnerChecksum { .. }) {
        finding.downgraded()
    } else {
        finding
    }
}
