//! Decides which batches are intact, and keeps account of the rest.

use std::sync::Arc;

use super::account::Account;
use super::writer::Writer;
use super::{Recovery, SalvageReport};
use crate::finding::{Code, Finding, FindingList};
use crate::partition::{CompactionSigns, Marker, Partition, REFETCH_METADATA};
use crate::record::control::ControlType;
use crate::record::{BatchHeader, BatchStart, Decoder};
use crate::scan::{Piece, ReadOptions, fault_finding, wrong_epoch};
use crate::text::Count;
use crate::wire::Cursor;

/// A step ends once it has opened this many bytes of records, however well they compress.
const STEP_SIZE: usize = 4 << 20;

/// A damaged header that claims this many more offsets than records is not believed.
const IMPLAUSIBLE_GAP: u64 = 1 << 16;

pub(super) struct Sieve {
    pub findings: FindingList,
    /// The last offset of each transaction whose marker may be lost.
    pub in_doubt: Vec<i64>,
    partition: Arc<Partition>,
    options: ReadOptions,
    decoder: Decoder,
    /// The number of the segment whose batches came last.
    segment: usize,
    account: Account,
    totals: SalvageReport,
    signs: CompactionSigns,
    /// Whether it has seen a control record that only KRaft's log has.
    is_metadata_log: bool,
    /// The gaps that the scan has found, which are losses unless the log is compacted.
    has_doubtful_gap: bool,
    /// The finding about the epoch of the batch that comes next.
    doubt: Option<Finding>,
    /// The intact batches whose offsets had been used already.
    repeated: u64,
}

impl Sieve {
    pub fn new(partition: Arc<Partition>, options: ReadOptions) -> Self {
        Self {
            findings: FindingList::default(),
            in_doubt: Vec::new(),
            is_metadata_log: partition.is_metadata_log(),
            partition,
            options,
            decoder: Decoder::default(),
            segment: 0,
            account: Account::default(),
            signs: CompactionSigns::default(),
            has_doubtful_gap: false,
            totals: SalvageReport::default(),
            doubt: None,
            repeated: 0,
        }
    }

    pub fn report(&self) -> SalvageReport {
        let findings = self.findings.to_vec();
        let is_cut = |it: &Finding| matches!(it.code, Code::BadArchive | Code::PasteCutShort);
        SalvageReport {
            kept: self.account.kept.clone(),
            lost: self.account.lost.clone(),
            may_have_lost_more: self.account.may_have_lost_more || findings.iter().any(is_cut),
            findings,
            ..self.totals.clone()
        }
    }

    fn base_of(&self, segment: usize) -> Option<i64> {
        self.partition.segments.get(segment)?.base_offset
    }

    /// Writes the intact batches of a piece, and returns what is left to do.
    pub fn sift(&mut self, mut piece: Piece, writer: &mut Writer) -> Option<Piece> {
        // Progress in a later segment can be reported before the batches of this one.
        let mut later = self.partition.segments.iter().skip(self.segment);
        let ahead = later.position(|it| Arc::ptr_eq(&it.origin, &piece.origin));
        let (number, mut opened) = (self.segment + ahead.unwrap_or(0), 0);
        if !piece.batches.is_empty() {
            self.segment = number;
        }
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

    /// Writes a marker in the place of a lost one. Its offset still counts as lost.
    pub fn restore_marker(&mut self, marker: &[u8], writer: &mut Writer) {
        let mut marker = marker.to_vec();
        let Some(offset) = BatchStart::peek(&marker)
            .map(|it| it.offset)
            .filter(|&it| Some(it) > writer.last_offset)
        else {
            return;
        };
        // No checksum covers the leader epoch, and that of the batch before always fits the order.
        let before = writer.epochs.last().map(|run| run.epoch);
        let epoch = self
            .partition
            .stored_epochs()
            .and_then(|it| it.epoch_at(offset))
            .max(before)
            .unwrap_or(-1);
        marker[BatchStart::PREFIX..BatchStart::MAGIC_AT].copy_from_slice(&epoch.to_be_bytes());
        let Ok((header, decoded)) = self.decoder.open(&marker, marker.len()) else { return };
        let control = decoded.records().get(0).and_then(|record| ControlType::of(record.key));
        let later = self.partition.segments.partition_point(|it| it.base_offset <= Some(offset));
        let number = later.saturating_sub(1).max(self.segment);
        writer.append(number, self.base_of(number), &header, control, &marker);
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
        if let Some(doubt) = self.doubt.take().or_else(|| self.stray_epoch(piece, bytes, writer)) {
            self.lose(number, &doubt, true);
            if Marker::read(bytes, &mut self.decoder).is_some() {
                self.restore_marker(bytes, writer);
            }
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
            (Some((header, control, _)), _) if self.fits(&header) => {
                self.is_metadata_log |= control.is_some_and(ControlType::is_krafts);
                self.count(number, &header, length);
                writer.append(number, self.base_of(number), &header, control, bytes);
            }
            _ => {}
        }
        self.findings.extend(finding);
        batch.map_or(length, |(.., size)| size)
    }

    /// Reports a batch whose leader epoch would spoil the checkpoint that is written from them.
    fn stray_epoch(&mut self, piece: &Piece, batch: &[u8], writer: &Writer) -> Option<Finding> {
        let header = BatchHeader::read(&mut Cursor::new(batch, 0, &mut ())).ok()?;
        let previous = writer.epochs.last().map(|run| run.epoch);
        self.partition.has_stray_epoch(&header, previous).then(|| {
            let finding = wrong_epoch(header.partition_leader_epoch)
                .in_file(piece.origin.file.clone())
                .at(piece.position..piece.position + batch.len() as u64)
                .offsets(Some(header.base_offset), Some(header.last_offset));
            self.findings.push(finding.clone());
            finding
        })
    }

    /// Offsets must rise, or no broker could load the result.
    fn fits(&mut self, header: &BatchHeader) -> bool {
        let first = header.base_offset;
        let fits = first >= 0 && Some(first) > self.account.last_kept();
        if !fits {
            self.repeated += 1;
            self.account.lose(Some(first), Some(header.last_offset), false);
        }
        fits
    }

    /// Where the next batch starts if no offsets are missing.
    fn expected_offset(&self, number: usize) -> Option<i64> {
        self.account.last_kept().map(|last| last.saturating_add(1)).max(self.base_of(number))
    }

    fn count(&mut self, number: usize, header: &BatchHeader, size: usize) {
        let (first, last) = (header.base_offset, header.last_offset);
        let (records, size) = (u64::from(header.record_count), size as u64);
        let starts_segment = Some(first) == self.base_of(number);
        let is_adjacent = !starts_segment && !self.account.follows_damage();
        let is_explained = |next: i64| next < first && self.partition.was_salvaged(next, first - 1);
        let expected = self.expected_offset(number).filter(|&it| is_adjacent && !is_explained(it));
        self.signs.observe(header, expected);
        self.account.keep(first, last);
        let totals = &mut self.totals;
        (totals.batches, totals.records, totals.size) =
            (totals.batches + 1, totals.records + records, totals.size + size);
        if let Some(cut) = &mut totals.recovery {
            (cut.batches, cut.records, cut.size) =
                (cut.batches + 1, cut.records + records, cut.size + size);
            cut.offsets = Some([cut.offsets.map_or(first, |[first, _]| first), last]);
        }
    }

    fn lose(&mut self, number: usize, finding: &Finding, held_batch: bool) {
        let first = finding.first_offset.or(self.base_of(number));
        self.account.lose(first, finding.last_offset, held_batch);
    }

    /// Takes in a finding of the scan. Only bytes that it skipped have `evidence`.
    fn note(&mut self, number: usize, mut finding: Finding, evidence: &[u8]) {
        match finding.code {
            Code::EpochOutOfOrder if finding.is_error() => self.doubt = Some(finding.clone()),
            Code::OffsetOutOfOrder if !evidence.is_empty() => {
                self.lose(number, &finding, finding.last_offset.is_some());
            }
            Code::FileChanged if finding.is_error() => self.lose(number, &finding, true),
            Code::MissingOffsets => {
                self.has_doubtful_gap = true;
                self.account.may_have_lost_more |= finding.last_offset.is_none();
            }
            Code::MarkerLost => {
                finding.fix = "Nothing is needed: the output has the marker anew.".into()
            }
            Code::TransactionInDoubt => {
                self.in_doubt.extend(finding.last_offset);
                finding.fix = "Prefer an intact replica. On the output, a broker leaves the transaction open, or gives it the outcome of its producer's next marker, right or wrong.".into();
            }
            Code::OffsetOutOfOrder | Code::EpochOutOfOrder | Code::FileChanged => {}
            // These are about how the input was wrapped, and name no bytes of a segment.
            code if evidence.is_empty() && code != Code::ZeroTail => {}
            code => {
                if code == Code::CrcMismatch && claims_too_much(evidence, finding.last_offset) {
                    finding.last_offset = None;
                }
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
                    .is_some_and(|(end, start)| end - start < BatchStart::PREFIX as u64);
                self.account.may_have_lost_more |= code == Code::ZeroTail && is_few;
                if code != Code::ZeroTail || self.base_of(number + 1).is_some() {
                    self.lose(number, &finding, held_batch);
                }
                // Recovery takes any magic above 2 for 2, and has no limit on sizes.
                let is_overlooked = code == Code::BatchTooLarge
                    || code == Code::BadMagic
                        && BatchStart::peek(evidence).is_some_and(|peeked| {
                            peeked.magic as i8 > 2
                                && evidence
                                    .get(..peeked.size())
                                    .is_some_and(|batch| peeked.compute_crc(batch) == peeked.crc)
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

    fn is_compacted(&self) -> bool {
        !self.is_metadata_log && (self.signs.show_compaction() || self.partition.may_be_compacted())
    }

    /// A node replays KRaft's log without looking for gaps, and never fetches them again.
    pub fn refuse_hole_in_metadata(&self) -> Option<Finding> {
        let last_base = self.partition.segments.last().and_then(|segment| segment.base_offset);
        let end = self.account.last_kept().max(last_base);
        let hole = self.account.lost.iter().find(|[first, _]| Some(*first) < end);
        let [first, last] = *hole.filter(|_| self.is_metadata_log)?;
        let message = "This is KRaft's log, and without these offsets a node would skip their changes to the cluster, or stop at a later record. So nothing is written.";
        let finding = Finding::error(Code::MissingOffsets, message, REFETCH_METADATA);
        Some(finding.offsets(Some(first), Some(last)))
    }

    /// The offsets after the last intact batch that the log is known to have had.
    fn missing_tail(&self, last_base: Option<i64>) -> Option<[i64; 2]> {
        let checkpoints = self.partition.checkpoints;
        let explained = last_base.filter(|_| self.is_compacted());
        let first = self.expected_offset(0).max(explained).max(checkpoints.log_start)?;
        let end = checkpoints.high_watermark.max(last_base).filter(|&end| end > first)?;
        Some([first, end - 1])
    }

    pub fn conclude(&mut self, writer: &mut Writer) {
        // An empty last segment is what tells a broker where the log ends.
        let last = self.partition.segments.last().and_then(|segment| segment.base_offset);
        let end = last.filter(|&base| Some(base) > writer.last_offset);
        let is_after_loss = self.partition.segments.last().is_some_and(|it| it.log.size() == 0);
        self.account.settle(end.filter(|_| is_after_loss));
        let first_kept = self.account.kept.first().map_or(i64::MAX, |[first, _]| *first);
        let head =
            self.partition.lost_start().map(|[first, last]| [first, last.min(first_kept - 1)]);
        let known = head.into_iter().chain(self.missing_tail(last));
        let (is_compacted, start) = (self.is_compacted(), self.base_of(0));
        // A segment by itself may have any name.
        let start = start.filter(|_| !self.partition.is_lone);
        self.account.close(known.collect(), start, is_compacted);
        self.account.may_have_lost_more |= self.has_doubtful_gap && is_compacted
            || self.partition.missing_start().is_some()
                && (self.partition.lost_start().is_none() || self.partition.may_be_tiered());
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

fn claims_too_much(damaged: &[u8], claimed: Option<i64>) -> bool {
    BatchHeader::read(&mut Cursor::new(damaged, 0, &mut ())).is_ok_and(|header| {
        let span = header.last_offset.abs_diff(header.base_offset);
        claimed == Some(header.last_offset)
            && span >= u64::from(header.record_count) + IMPLAUSIBLE_GAP
    })
}
