//! Cuts one segment into pieces of intact batches, with a finding for everything between them.
//!
//! This is the only part of reading that must run in order. It verifies checksums and decompresses
//! nothing, so it is cheap, and the pieces are the same however many threads then take them.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use super::chain::Chain;
use super::diagnose::{Surroundings, crc_mismatch, diagnose};
use super::order::{Following, Order};
use super::probe::{Probe, Prospect};
use super::search::{Damage, Search};
use super::{Expected, Piece, ReadOptions};
use crate::finding::Finding;
use crate::record::{BatchStart, Decoder};
use crate::source::{Origin, Source, Window};

/// The bytes of records in one piece: enough to outweigh handing it to a thread.
pub(super) const PIECE_WEIGHT: usize = 256 << 10;
/// The weight of a compressed byte, relative to a plain one.
const COMPRESSED_WEIGHT: usize = 4;

#[inline]
pub(super) fn weight_of(peeked: &BatchStart) -> usize {
    peeked.size().saturating_mul(if peeked.is_compressed { COMPRESSED_WEIGHT } else { 1 })
}

pub(super) struct Scanner {
    probe: Probe,
    origin: Arc<Origin>,
    ignore_crc: bool,
    position: u64,
    /// The bytes of the segments before this one.
    progress_before: u64,
    order: Order,
    /// The last offset of the damaged batch just before, which the order does not trust.
    lost_through: Option<i64>,
    search: Option<Search>,
    chain: Chain,
    has_ended: bool,
    /// Used only to find the first offset of a wrapper that follows damage.
    decoder: Decoder,
}

impl Scanner {
    pub fn new(
        source: Source,
        origin: Arc<Origin>,
        options: &ReadOptions,
        progress_before: u64,
    ) -> Self {
        Self {
            probe: Probe::new(Window::new(source), options.batch_size_limit()),
            origin,
            ignore_crc: options.ignore_crc,
            position: options.start_position,
            progress_before,
            order: Order::default(),
            lost_through: None,
            search: None,
            chain: Chain::default(),
            has_ended: false,
            decoder: Decoder::default(),
        }
    }

    pub fn expecting(mut self, expected: Option<Expected>) -> Self {
        self.chain.expected = expected;
        self
    }

    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// The bytes passed so far, in this segment and those before.
    pub fn progress(&self) -> u64 {
        self.progress_before
            + self.search.as_ref().map_or(self.position, |search| search.damage.end)
    }

    /// Each call does a bounded amount of work, so a long search gives empty pieces.
    pub fn next_piece(&mut self) -> io::Result<Option<Piece>> {
        let mut piece = self.chain.pop();
        if piece.is_none() && !self.has_ended {
            self.advance()?;
            piece = self.chain.pop().or_else(|| (!self.has_ended).then(|| self.empty()));
        }
        Ok(piece.map(|piece| Piece { progress: self.progress(), ..piece }))
    }

    fn advance(&mut self) -> io::Result<()> {
        if self.search.is_none() {
            self.probe.window.release(self.position);
            if self.probe.window.view(self.position, BatchStart::PEEK)?.is_empty() {
                self.has_ended = true;
                self.chain.finish(self.position);
                return Ok(());
            }
            let (start, previous_offset) = (self.position, self.order.last_offset);
            if let (last @ Some(_), has_gap) = self.pass_ordinary_batches()? {
                self.lost_through = None;
                let piece = Piece { previous_offset, ..self.batches(start..self.position) };
                self.chain.push(piece, last, has_gap);
                return Ok(());
            }
            self.take_unusual_batch()?;
        }
        if let Some(mut search) = self.search.take() {
            match search.advance(&mut self.probe)? {
                true => self.report(search.damage)?,
                false => self.search = Some(search),
            }
        }
        Ok(())
    }

    /// Moves past intact batches that are in order, until the piece is full or the window is used up.
    /// Returns the last of them, and whether they skip offsets.
    fn pass_ordinary_batches(&mut self) -> io::Result<(Option<BatchStart>, bool)> {
        let (mut weight, mut last, mut has_gap) = (0, None, false);
        let mut upcoming = BatchStart::peek(self.probe.window.buffered(self.position));
        while let Some(peeked) = upcoming.filter(|_| weight < PIECE_WEIGHT) {
            let end = self.position + peeked.size() as u64;
            let needs_read = !self.probe.window.has_reached(end + BatchStart::PEEK as u64);
            if weight > 0 && needs_read
                || !self.probe.is_intact(self.position, &peeked, Prospect::Likely)?
            {
                break;
            }
            // On a quiet pipe, a batch that skips no offset does not wait for the next.
            let is_last = self.probe.window.is_drained_at(end) && !self.order.is_gap(&peeked);
            let wanted = peeked.size() + if is_last { 0 } else { BatchStart::PEEK };
            let bytes = self.probe.window.view(self.position, wanted)?;
            // A file that changed since the checksum is searched like any damage.
            let Some(after) = bytes.get(peeked.size()..) else { break };
            upcoming = BatchStart::peek(after);
            if !self.order.is_ordinary(&peeked, upcoming.as_ref()) {
                break;
            }
            weight += weight_of(&peeked);
            has_gap |= self.order.is_gap(&peeked);
            self.order.accept(&peeked);
            (self.position, last) = (end, Some(peeked));
        }
        Ok((last, has_gap))
    }

    /// Handles a batch that is out of order or not intact, or bytes that are no batch.
    #[cold]
    fn take_unusual_batch(&mut self) -> io::Result<()> {
        let start = self.position;
        if let Some(peeked) = BatchStart::peek(self.probe.head(start)?.bytes()) {
            let span = start..start + peeked.size() as u64;
            let computed = self.probe.checksum(start, &peeked, Prospect::Likely)?;
            if computed == Some(peeked.crc) {
                let following = self.following(span.end)?;
                if self.order.is_offset_outlier(&peeked, following) {
                    self.chain.outliers.push(start);
                }
                let finding = self.order.judge(&peeked, following);
                return self.deliver(peeked, finding, true);
            }
            if self.ignore_crc && computed.is_some() && self.probe.is_boundary(span.end, &peeked)? {
                let mut finding = crc_mismatch(peeked.crc, computed)
                    .downgraded()
                    .offsets(peeked.first_offset(), Some(peeked.last_offset));
                finding.message += " It is read anyway, so its records may be wrong.";
                return self.deliver(peeked, Some(finding), false);
            }
        }
        let previous_offset = self.lost_through.or(self.order.last_offset);
        self.search = Some(Search::begin(&mut self.probe, start, previous_offset)?);
        Ok(())
    }

    fn following(&mut self, position: u64) -> io::Result<Following> {
        let next = self.probe.intact_batch(position)?;
        let later =
            next.map_or(Ok(None), |next| self.probe.intact_batch(position + next.size() as u64))?;
        Ok(Following { next, later })
    }

    /// Queues one batch after its finding, so that a reader that stops at errors never sees it.
    fn deliver(
        &mut self,
        peeked: BatchStart,
        finding: Option<Finding>,
        crc_valid: bool,
    ) -> io::Result<()> {
        let span = self.position..self.position + peeked.size() as u64;
        self.probe.window.view(span.start, (span.end - span.start) as usize)?;
        (self.position, self.lost_through) = (span.end, None);
        if let Some(finding) = finding {
            self.queue_finding(finding.at(span.clone()), Bytes::new());
        }
        self.chain.push(Piece { crc_valid, ..self.batches(span) }, Some(peeked), true);
        Ok(())
    }

    fn report(&mut self, damage: Damage) -> io::Result<()> {
        self.position = damage.end;
        let has_skipped = self.probe.has_skipped;
        let head = self.probe.head(damage.end)?;
        let around = Surroundings {
            next_offset: BatchStart::peek(head.bytes())
                .map_or(Ok(None), |next| self.first_offset(&next))?,
            file: self.origin.file.as_deref().unwrap_or_default(),
            is_at_end: head.bytes().is_empty(),
            max_batch_size: self.probe.max_batch_size,
            has_skipped,
        };
        for finding in diagnose(&damage, &around) {
            let within = |position: Option<u64>| {
                (position.unwrap_or(damage.start) - damage.start).min(damage.evidence.len() as u64)
                    as usize
            };
            self.lost_through = finding.last_offset.or(damage.previous_offset);
            let evidence = damage.evidence.slice(within(finding.start)..within(finding.end));
            self.queue_finding(finding, evidence);
        }
        Ok(())
    }

    /// The first offset of the batch at the current position.
    fn first_offset(&mut self, peeked: &BatchStart) -> io::Result<Option<i64>> {
        if !peeked.is_wrapper()
            || !self.probe.is_intact(self.position, peeked, Prospect::Doubtful)?
        {
            return Ok(peeked.first_offset());
        }
        let limit = self.probe.max_batch_size;
        let batch = self
            .probe
            .window
            .view(self.position, peeked.size())?
            .get(..peeked.size())
            .unwrap_or_default();
        Ok(self.decoder.open(batch, limit).ok().map(|(header, _)| header.base_offset))
    }

    fn queue_finding(&mut self, finding: Finding, evidence: Bytes) {
        let finding = Some(finding.in_file(self.origin.file.clone()));
        self.chain.push(Piece { finding, evidence, ..self.empty() }, None, false);
    }

    fn empty(&self) -> Piece {
        Piece::empty(self.origin.clone(), self.progress())
    }

    fn batches(&self, span: Range<u64>) -> Piece {
        Piece { position: span.start, batches: self.probe.window.share(span), ..self.empty() }
    }
}
