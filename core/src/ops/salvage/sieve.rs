//! Decides which batches are intact, and keeps account of the rest.

use std::sync::Arc;

use super::account::Account;
use super::writer::Writer;
use super::{Recovery, Report};
use crate::finding::{Code, Finding, FindingList};
use crate::partition::Partition;
use crate::record::control::ControlType;
use crate::record::{BatchHeader, Decoder, Frame, RESTORE};
use crate::scan::{Piece, ReadOptions, fault_finding};
use crate::text::{Count, list_some};

/// A step ends once it has opened this many bytes of records, however well they compress.
const STEP_SIZE: usize = 4 << 20;

pub(super) struct Sieve {
    pub findings: FindingList,
    partition: Arc<Partition>,
    options: ReadOptions,
    decoder: Decoder,
    account: Account,
    totals: Report,
    /// The finding about the offset or epoch of the batch that comes next.
    doubt: Option<Finding>,
    /// The intact batches whose offsets had been used already.
    repeated: u64,
}

impl Sieve {
    pub fn new(partition: Arc<Partition>, options: ReadOptions) -> Self {
        Self {
            findings: FindingList::default(),
            partition,
            options,
            decoder: Decoder::default(),
            account: Account::default(),
            totals: Report::default(),
            doubt: None,
            repeated: 0,
        }
    }

    pub fn report(&self) -> Report {
        Report {
            kept: self.account.kept.clone(),
            lost: self.account.lost.clone(),
            may_have_lost_more: self.account.may_have_lost_more,
            findings: self.findings.to_vec(),
            ..self.totals.clone()
        }
    }

    fn base_of(&self, segment: usize) -> Option<i64> {
        self.partition.segments.get(segment)?.base_offset
    }

    /// Writes the intact batches of a piece of segment `number`, and returns what is left to do.
    pub fn sift(&mut self, number: usize, mut piece: Piece, writer: &mut Writer) -> Option<Piece> {
        let mut opened = 0;
        while let Some(length) = piece.batch_at(0).map(<[u8]>::len) {
            if opened >= STEP_SIZE {
                return Some(piece);
            }
            opened += self.sift_batch(number, &piece, length, writer);
            piece.advance(length);
        }
        if let Some(finding) = piece.finding.take() {
            self.note(number, finding, &piece.evidence);
        }
        None
    }

    /// Returns the size of its records.
    fn sift_batch(
        &mut self,
        number: usize,
        piece: &Piece,
        length: usize,
        writer: &mut Writer,
    ) -> usize {
        let bytes = &piece.batches[..length];
        // Where a finding has the batch's own offset, it is the order that is wrong, not the field.
        let stored = Frame::peek(bytes).map(|frame| frame.offset);
        let doubt = self
            .doubt
            .take()
            .filter(|it| it.code == Code::EpochOutOfOrder || it.first_offset != stored);
        if let Some(doubt) = doubt {
            self.lose(number, &doubt, true);
            return length;
        }
        let (batch, fault) = match self.decoder.open(bytes, self.options.batch_size_limit()) {
            Ok((header, decoded)) => {
                let (flaw, records) = (decoded.flaw, decoded.records());
                let first = records.get(0).filter(|_| header.control);
                (
                    Some((
                        header,
                        first.and_then(|it| ControlType::of(it.key)),
                        records.body().len(),
                    )),
                    flaw,
                )
            }
            Err(fault) => (None, Some(fault)),
        };
        let previous = self.account.last_kept();
        let finding = fault.map(|fault| {
            fault_finding(fault, &piece.origin, piece.position, bytes, previous, &self.options)
        });
        match (batch, &finding) {
            (_, Some(finding)) if finding.is_error() => self.lose(number, finding, true),
            (Some((header, control, _)), _) if self.fits(number, piece, &header) => {
                self.count(&header, length, writer);
                writer.append(number, self.base_of(number), &header, control, bytes);
            }
            _ => {}
        }
        self.findings.extend(finding);
        batch.map_or(length, |(.., size)| size)
    }

    /// Offsets must rise, or no broker could load the result.
    fn fits(&mut self, number: usize, piece: &Piece, header: &BatchHeader) -> bool {
        let (first, previous) = (header.base_offset, self.account.last_kept());
        if first < 0 || Some(first) <= previous {
            self.repeated += 1;
            self.account.lose(Some(first), Some(header.last_offset), false);
            return false;
        }
        // Kept, one wrong offset at a segment's end would make all later segments look repeated.
        let expected = previous.map(|last| last + 1).max(self.base_of(number));
        let next =
            self.base_of(number + 1).filter(|&next| first >= next && Some(first) != expected);
        let Some(next) = next else { return true };
        let message = format!(
            "The batch's offset, {first}, belongs to a later segment: the next starts at {next}."
        );
        let finding = Finding::error(Code::OffsetOutOfOrder, message, RESTORE)
            .in_file(piece.origin.file.clone());
        self.findings.push(finding.at(piece.position..piece.position + 8));
        self.account.lose(expected, None, true);
        false
    }

    fn count(&mut self, header: &BatchHeader, size: usize, writer: &Writer) {
        let (first, last) = (header.base_offset, header.last_offset);
        if self.account.keep(first, last) {
            self.warn_of_open_transactions(writer);
        }
        let (records, size) = (u64::from(header.record_count), size as u64);
        let totals = &mut self.totals;
        (totals.batches, totals.records, totals.size) =
            (totals.batches + 1, totals.records + records, totals.size + size);
        if let Some(cut) = &mut totals.recovery {
            (cut.batches, cut.records, cut.size) =
                (cut.batches + 1, cut.records + records, cut.size + size);
            cut.offsets = Some([cut.offsets.map_or(first, |[first, _]| first), last]);
        }
    }

    fn warn_of_open_transactions(&mut self, writer: &Writer) {
        let (producers, lost) = (writer.transactions.producers(), self.account.lost.last());
        let Some(&[first, last]) = lost.filter(|_| !producers.is_empty()) else { return };
        let message = format!(
            "Transactions were open at these lost offsets, of the producers {}. If a marker was among them, its transaction now ends with that producer's next marker, or stays open.",
            list_some(producers.iter())
        );
        let fix =
            "Look at `recordscope transactions OUT`, and prefer an intact replica if there is one.";
        self.findings.push(
            Finding::warning(Code::TransactionInDoubt, message, fix)
                .offsets(Some(first), Some(last)),
        );
    }

    fn lose(&mut self, number: usize, finding: &Finding, held_batch: bool) {
        // What cut a closed segment short may have taken more than the batch that it tore.
        let is_cut = finding.code == Code::TruncatedBatch && self.base_of(number + 1).is_some();
        let first = finding.first_offset.or(self.base_of(number));
        self.account.lose(first, finding.last_offset.filter(|_| !is_cut), held_batch);
    }

    /// Takes in a finding of the scan. Only bytes that it skipped have `evidence`.
    fn note(&mut self, number: usize, finding: Finding, evidence: &[u8]) {
        match finding.code {
            Code::OffsetOutOfOrder | Code::EpochOutOfOrder if finding.is_error() => {
                self.doubt = Some(finding.clone());
            }
            Code::FileChanged if finding.is_error() => self.lose(number, &finding, true),
            Code::OffsetOutOfOrder
            | Code::EpochOutOfOrder
            | Code::MissingOffsets
            | Code::FileChanged => {}
            // These are about how the input was wrapped, and name no bytes of a segment.
            code if evidence.is_empty() && code != Code::ZeroTail => {}
            code => {
                // Foreign bytes may have taken nothing's place, but a zeroed page has.
                let held_batch = match code {
                    Code::UnreadableBytes => finding.is_error() && evidence.starts_with(&[0; 64]),
                    code => !matches!(code, Code::ZeroTail | Code::NotKafkaData),
                };
                self.account.may_have_lost_more |= code == Code::UnreadableBytes
                    && self.account.last_kept().or(self.base_of(number)).is_none();
                // A few zeros can also be the start of a batch's offset.
                let is_few = finding
                    .end
                    .zip(finding.start)
                    .is_some_and(|(end, start)| end - start < Frame::PREFIX as u64);
                self.account.may_have_lost_more |= code == Code::ZeroTail && is_few;
                if code != Code::ZeroTail || self.base_of(number + 1).is_some() {
                    self.lose(number, &finding, held_batch);
                }
                // Recovery takes any magic above 2 for 2, and has no limit on sizes.
                let is_overlooked = code == Code::BatchTooLarge
                    || code == Code::BadMagic
                        && Frame::peek(evidence).is_some_and(|frame| {
                            frame.magic as i8 > 2
                                && evidence
                                    .get(..frame.size())
                                    .is_some_and(|batch| frame.compute_crc(batch) == frame.crc)
                        });
                if let (None, false, Some(position)) =
                    (&self.totals.recovery, is_overlooked, finding.start)
                {
                    self.totals.recovery = Some(Recovery {
                        file: finding.file.clone(),
                        position,
                        ..Recovery::default()
                    });
                }
            }
        }
        self.findings.push(finding);
    }

    pub fn conclude(&mut self, writer: &mut Writer) {
        // An empty last segment is what tells a broker where the log ends.
        let last = self.partition.segments.last().and_then(|segment| segment.base_offset);
        let end = last.filter(|&base| Some(base) > self.account.last_kept());
        let is_after_loss = self.partition.segments.last().is_some_and(|it| it.log.size() == 0);
        if self.account.settle(end.filter(|_| is_after_loss)) {
            self.warn_of_open_transactions(writer);
        }
        if self.repeated > 0 {
            let message = format!(
                "Left out: {} whose offsets are not above those before.",
                Count(self.repeated, "intact batch")
            );
            let fix = "If they are not duplicates, `recordscope convert --assign-offsets-from OFFSET` gives all batches new offsets.";
            self.findings.push(Finding::warning(Code::OffsetOutOfOrder, message, fix));
        }
        self.findings.extend(writer.finish(end, self.partition.is_lone));
    }
}
