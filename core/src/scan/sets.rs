//! Record sets: runs of batches that each have a topic and partition of their own, as in a call.
//!
//! Unlike a log, a set has no order relative to the set before. A produced one has no offsets yet,
//! and a fetched one is cut at the fetch's byte limit.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use super::renumber::Renumberer;
use super::scanner::{PIECE_WEIGHT, Scanner, weight_of};
use super::{Filter, Mark, Piece, ReadOptions, Stream};
use crate::finding::{Code, Finding};
use crate::record::{BatchStart, Transaction};
use crate::source::{Origin, Source};

/// Where a set's offsets come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Numbering {
    /// Its batches have them.
    Stored,
    /// Its batches have them, and it may end in a batch that was cut off, or in a broker's padding.
    Fetched,
    /// A broker numbered its records from here.
    From(i64),
    /// They are not known.
    Unknown,
}

#[derive(Clone)]
pub(crate) struct RecordSet {
    pub origin: Origin,
    /// Where `bytes` start, for positions in answers and findings.
    pub position: u64,
    pub bytes: Bytes,
    pub numbering: Numbering,
    /// Zeros stand in for bytes that were lost, and that has been reported.
    pub has_holes: bool,
    /// We have just written its batches, so their checksums hold.
    pub is_ours: bool,
    /// The outcome of all its records, where a listing states that.
    pub transaction: Option<Transaction>,
}

impl RecordSet {
    pub fn new(origin: Origin, position: u64, bytes: Bytes, numbering: Numbering) -> Self {
        Self {
            origin,
            position,
            bytes,
            numbering,
            has_holes: false,
            is_ours: false,
            transaction: None,
        }
    }

    /// A set for each turn of a partition.
    fn by_turn(&self) -> impl Iterator<Item = Self> {
        self.origin.turns(self.bytes.len()).map(|(partition, span)| Self {
            origin: Origin { partition, turns: None, ..self.origin.clone() },
            position: self.position + span.start as u64,
            bytes: self.bytes.slice(span),
            ..*self
        })
    }
}

/// An item that a reader of record sets gives.
pub(crate) enum Found {
    Set(RecordSet),
    Finding(Finding),
    /// A producer has ended its transaction, and whether with a commit.
    EndedTransaction(i64, bool),
    /// The bytes of the input that have been read. Keeps the work for one item bounded.
    Progress(u64),
}

/// The pieces of the sets that `filter` selects. `whole` is the input's own origin.
pub(crate) fn set_pieces(
    mut found: Stream<Found>,
    whole: Arc<Origin>,
    filter: Filter,
    options: ReadOptions,
) -> Stream<Piece> {
    // Keeps the renumbering, and with it every compressor, out of the reading engine.
    if !cfg!(feature = "complete") {
        unimplemented!("record sets need the feature `complete`");
    }
    let mut cutter =
        Cutter { options, progress: 0, renumberer: Renumberer::default(), ready: VecDeque::new() };
    Box::new(std::iter::from_fn(move || {
        while cutter.ready.is_empty() {
            let finding = match found.next()? {
                Ok(Found::Set(set)) => {
                    // After a batch that is too large, recovery would go by the order of offsets.
                    let is_whole = set.origin.turns.is_none()
                        || filter.takes_turns_of(&set.origin)
                            && set.bytes.len() <= options.batch_size_limit();
                    match is_whole {
                        true => cutter.add(set, &filter),
                        false => set.by_turn().for_each(|turn| cutter.add(turn, &filter)),
                    }
                    continue;
                }
                Ok(Found::Finding(finding)) => Some(finding),
                Ok(Found::EndedTransaction(producer, is_commit)) => {
                    let empty = Piece::empty(whole.clone(), cutter.progress);
                    return Some(Ok(Piece {
                        ended_transaction: Some((producer, is_commit)),
                        ..empty
                    }));
                }
                Ok(Found::Progress(progress)) => {
                    cutter.progress = progress;
                    None
                }
                Err(error) => return Some(Err(error)),
            };
            return Some(Ok(Piece { finding, ..Piece::empty(whole.clone(), cutter.progress) }));
        }
        cutter.ready.pop_front().map(Ok)
    }))
}

struct Cutter {
    options: ReadOptions,
    progress: u64,
    renumberer: Renumberer,
    ready: VecDeque<Piece>,
}

impl Cutter {
    fn add(&mut self, mut set: RecordSet, filter: &Filter) {
        set.origin.lacks_offsets = set.numbering == Numbering::Unknown;
        if filter.selects_set(&set.origin) {
            let stated = set.transaction;
            self.cut(set);
            if let Some(transaction) = stated {
                self.ready.iter_mut().for_each(|piece| mark_all(piece, transaction));
            }
        }
    }

    fn cut(&mut self, mut set: RecordSet) {
        let mut origin = Arc::new(std::mem::take(&mut set.origin));
        let mut next_offset = match set.numbering {
            Numbering::Stored | Numbering::Fetched => None,
            Numbering::From(first) => Some(first),
            Numbering::Unknown => Some(0),
        };
        let (mut at, is_ordered) = (0, next_offset.is_none() && origin.turns.is_none());
        while let Some(end) = self.end_of_run(&set, at, is_ordered) {
            self.deliver(self.piece(&set, &origin, at..end), &mut next_offset);
            at = end;
        }
        if at == set.bytes.len() {
            return;
        }
        let mut rest = self.scan(&set, &origin, at);
        if set.numbering == Numbering::Fetched && !set.has_holes {
            if is_end_of_fetch(&set.bytes[at..], &rest) {
                return;
            }
            rest.retain(|piece| code_of(piece) != Some(Code::TruncatedBatch));
        }
        for mut piece in rest {
            if matches!(code_of(&piece), Some(Code::OffsetOutOfOrder | Code::EpochOutOfOrder)) {
                continue;
            }
            if let Some(finding) = piece.finding.take() {
                // Nothing says how many records were lost, so those after them have no number.
                if next_offset.is_some() && !piece.evidence.is_empty() {
                    origin = Arc::new(Origin { lacks_offsets: true, ..Origin::clone(&origin) });
                }
                piece.finding = (!set.has_holes).then(|| locate(finding, &set, &origin));
            }
            (piece.origin, piece.progress) = (origin.clone(), self.progress);
            (piece.position, piece.previous_offset) = (piece.position + set.position, None);
            self.deliver(piece, &mut next_offset);
        }
    }

    /// Where the intact batches from `start` on stop making one piece; `None` if there are none.
    fn end_of_run(&self, set: &RecordSet, start: usize, is_ordered: bool) -> Option<usize> {
        let (bytes, mut at, mut weight, mut last_offset) = (&set.bytes[..], start, 0, None);
        while let Some(peeked) = BatchStart::peek(&bytes[at..]).filter(|_| weight < PIECE_WEIGHT) {
            let fits = peeked.is_well_formed() && peeked.size() <= self.options.batch_size_limit();
            let Some(batch) = bytes[at..].get(..peeked.size()).filter(|_| fits) else { break };
            // A broker that converts a fetch down can send a batch twice.
            let goes_back = is_ordered && last_offset.is_some_and(|last| peeked.offset <= last);
            if goes_back || !set.is_ours && peeked.compute_crc(batch) != peeked.crc {
                break;
            }
            (at, weight) = (at + batch.len(), weight + weight_of(&peeked));
            last_offset = Some(peeked.last_offset);
        }
        (at > start).then_some(at)
    }

    fn piece(&self, set: &RecordSet, origin: &Arc<Origin>, span: Range<usize>) -> Piece {
        Piece {
            position: set.position + span.start as u64,
            batches: set.bytes.slice(span),
            ..Piece::empty(origin.clone(), self.progress)
        }
    }

    /// Reads from `start` on as a segment is read after damage. Positions count within the set.
    #[cold]
    fn scan(&self, set: &RecordSet, origin: &Arc<Origin>, start: usize) -> Vec<Piece> {
        let ignore_crc = self.options.ignore_crc && !set.has_holes;
        let options = ReadOptions { start_position: start as u64, ignore_crc, ..self.options };
        let mut scanner =
            Scanner::new(Source::Memory(set.bytes.clone()), origin.clone(), &options, 0);
        // Reading from memory cannot fail.
        std::iter::from_fn(|| scanner.next_piece().ok().flatten())
            .filter(|piece| !piece.batches.is_empty() || piece.finding.is_some())
            .collect()
    }

    fn deliver(&mut self, piece: Piece, next_offset: &mut Option<i64>) {
        match next_offset.as_mut().filter(|_| !piece.batches.is_empty()) {
            Some(next) => {
                let limit = self.options.batch_size_limit();
                self.renumberer.renumber(piece, next, limit, &mut self.ready);
            }
            None => self.ready.push_back(piece),
        }
    }
}

fn mark_all(piece: &mut Piece, transaction: Transaction) {
    let mark = |(at, _)| Mark { position: piece.position + at as u64, transaction, marker: None };
    piece.marks = Some(piece.batch_starts().map(mark).collect());
}

fn code_of(piece: &Piece) -> Option<Code> {
    piece.finding.as_ref().map(|finding| finding.code)
}

/// Whether `tail` is a batch that the fetch cut off, or the padding after converted records, which
/// looks like one. `scanned` and the batch's other lengths tell it from a damaged length.
fn is_end_of_fetch(tail: &[u8], scanned: &[Piece]) -> bool {
    let Some(peeked) = BatchStart::peek(tail) else { return true };
    let is_padding =
        peeked.offset == -1 && tail[BatchStart::PREFIX..].iter().all(|&byte| byte == 0);
    let has_wrong_length = match peeked.magic {
        2 => scanned.first().and_then(code_of) == Some(Code::BadLength),
        _ => !peeked.lengths_agree(tail),
    };
    is_padding || peeked.size() > tail.len() && peeked.is_well_formed() && !has_wrong_length
}

fn locate(mut finding: Finding, set: &RecordSet, origin: &Origin) -> Finding {
    if finding.code == Code::NotKafkaData {
        finding = Finding {
            start: finding.start,
            end: finding.end,
            ..Finding::error(Code::UnreadableBytes, "No batch can be read from the records.", "")
        };
    }
    if finding.code == Code::TruncatedBatch && origin.call.is_some() {
        finding.severity = crate::finding::Severity::Error;
    }
    let shift = |position: Option<u64>| position.map(|position| position + set.position);
    (finding.start, finding.end) = (shift(finding.start), shift(finding.end));
    if !matches!(set.numbering, Numbering::Stored | Numbering::Fetched) {
        finding = finding.offsets(None, None);
    }
    in_call(finding.in_file(origin.file.clone()), origin)
}

/// Says which call a finding about a set's bytes is in. Advice on segments does not apply there.
pub(super) fn in_call(mut finding: Finding, origin: &Origin) -> Finding {
    let Some(call) = &origin.call else { return finding };
    let topic = origin.topic.as_deref().or(call.topic_id.as_deref()).unwrap_or_default();
    let frame = call.frame.map_or(String::new(), |frame| format!(" in frame {frame}"));
    let partition = origin.partition.unwrap_or(-1);
    finding.frame = call.frame;
    finding.message =
        format!("In the {} of {topic}-{partition}{frame}: {}", call.api, finding.message);
    if finding.is_error() && finding.code != Code::BatchTooLarge {
        let show = call.frame.map_or(String::new(), |frame| {
            format!(" `recordscope bytes INPUT --frame {frame}` shows the message.")
        });
        finding.fix = match call.api {
            "produce" => format!("The producer, or something on the way, wrote these bytes.{show}"),
            _ => format!(
                "Inspect the partition's folder on that broker: if it is intact, the bytes changed on the way.{show}"
            ),
        };
        finding.kafka = None;
    }
    if origin.lacks_offsets { finding.offsets(None, None) } else { finding }
}
