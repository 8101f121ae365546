//! The annotated hex view: every field of a batch, with its place and meaning.

mod field;
mod file;
mod frame;
mod map;
mod message;
mod payload;
mod unread;

use std::io;

use bytes::Bytes;

pub use field::{Field, FieldValue};
pub(crate) use file::annotate_file;
pub use frame::annotate_frame;
pub(crate) use map::FieldPath;
pub use payload::annotate_payload;

use self::unread::Beginning;
use crate::finding::Finding;
use crate::log::Log;
use crate::payload::{Cache, Decoding, Pending};
use crate::record::Decoder;
use crate::scan::{Executor, Filter, Piece, ReadOptions, Sequential, Step, Stream, fault_finding};
use crate::source::ReadError;

type Annotated = Stream<Step<Option<Annotation>>>;

/// One batch, one damaged span or one part of a message, field by field.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Annotation {
    /// Where `bytes` start in their segment.
    pub position: u64,
    /// The batch as stored, or the start of the damaged span.
    pub bytes: Bytes,
    /// The batch's records, if they were compressed.
    pub decompressed: Option<Bytes>,
    /// The fields in order. Those that are not [`Field::decompressed`] cover `bytes` exactly.
    pub fields: Vec<Field>,
}

impl Annotation {
    /// The bytes of one of its fields.
    pub fn bytes_of(&self, field: &Field) -> &[u8] {
        match (&field.decompressed, &self.decompressed) {
            (Some(span), Some(decompressed)) => {
                &decompressed[span.start as usize..span.end as usize]
            }
            _ => {
                &self.bytes
                    [(field.start - self.position) as usize..(field.end - self.position) as usize]
            }
        }
    }
}

/// Annotates every batch and damaged span, or only the one that holds the byte `at`.
///
/// `at` past the end gives an error.
pub fn annotate(log: &Log, at: Option<u64>) -> Stream<Step<Option<Annotation>>> {
    annotate_decoded(log, &Filter::default(), at, &Decoding::default())
}

/// Like [`annotate`], with schemas for the fields inside keys and values. Of `places`, only the
/// topic and the partition count.
pub fn annotate_decoded(
    log: &Log,
    places: &Filter,
    at: Option<u64>,
    decoding: &Decoding,
) -> Stream<Step<Option<Annotation>>> {
    if let Some(messages) = log.messages() {
        let size = messages.bytes.len() as u64;
        return match at.filter(|&at| at >= size) {
            Some(at) => Box::new(std::iter::once(Err(no_such_byte(size, at)))),
            None => only_holding(message::Annotator::new(log, decoding).messages(messages), at),
        };
    }
    let filter = Filter { include_deleted: true, ..places.clone() };
    let pieces = decoding.pieces(log, &filter, None, true);
    let steps = annotate_pieces(pieces, at, log.options, decoding.clone());
    Box::new(steps.map(|step| step.and_then(|step| Pending::check(&step.origin).map(|()| step))))
}

fn annotate_pieces(
    pieces: Stream<Piece>,
    at: Option<u64>,
    options: ReadOptions,
    decoding: Decoding,
) -> Annotated {
    let beginning = Beginning::default();
    let pieces = beginning.watch(pieces, options.batch_size_limit());
    let pieces = match at {
        Some(at) => only_at(pieces, at),
        None => pieces,
    };
    Sequential.map(pieces, move |piece, (decoder, cache): &mut (Decoder, Cache)| {
        let is_intact = piece.crc_valid && !piece.batches.is_empty();
        let (mut step, rest) = annotate_first(piece, &options, decoder);
        if let Some(annotation) = &mut step.output {
            let reader = decoding.reader(cache, Some(&step.origin));
            unread::hide(annotation, is_intact, reader.secrecy, &beginning);
            payload::open_payloads(annotation, &reader);
        }
        (step, rest)
    })
}

fn annotate_first(
    mut piece: Piece,
    options: &ReadOptions,
    decoder: &mut Decoder,
) -> (Step<Option<Annotation>>, Option<Piece>) {
    let limit = options.batch_size_limit();
    let (output, finding) = if let Some(batch) =
        piece.batch_at(0).map(|batch| piece.batches.slice_ref(batch))
    {
        let (annotation, fault) = map::annotate(piece.position, batch.clone(), decoder, limit);
        let finding = fault.map(|fault| {
            fault_finding(fault, &piece.origin, piece.position, &batch, None, options)
        });
        piece.advance(batch.len());
        (Some(annotation), finding)
    } else {
        let finding = piece.finding.take();
        let start = finding
            .as_ref()
            .and_then(|finding| finding.start)
            .filter(|_| !piece.evidence.is_empty());
        (
            start.map(|start| map::annotate_damage(start, piece.evidence.clone(), decoder, limit)),
            finding,
        )
    };
    let step = Step::new(output, finding, piece.origin.clone(), piece.progress);
    (step, (!piece.batches.is_empty()).then_some(piece))
}

fn no_such_byte(size: u64, at: u64) -> ReadError {
    let problem = format!("it has {size} bytes, so there is no byte {at}");
    ReadError { file: None, cause: io::Error::new(io::ErrorKind::InvalidInput, problem) }
}

/// Drops the annotations that do not hold `at`, if it is given.
fn only_holding(steps: Annotated, at: Option<u64>) -> Annotated {
    let Some(at) = at else { return steps };
    let holds =
        move |it: &Annotation| (it.position..it.position + it.bytes.len() as u64).contains(&at);
    Box::new(
        steps.map(move |step| step.map(|step| Step { output: step.output.filter(holds), ..step })),
    )
}

/// Empties every piece but for the batch or finding that holds `at`, and stops after that.
fn only_at(mut pieces: Stream<Piece>, at: u64) -> Stream<Piece> {
    let holds = move |finding: &Finding| {
        finding.start.zip(finding.end).is_some_and(|(start, end)| (start..end).contains(&at))
    };
    let (mut is_done, mut size) = (false, 0);
    Box::new(std::iter::from_fn(move || {
        let Some(next) = (!is_done).then(|| pieces.next())? else {
            is_done = true;
            return Some(Err(no_such_byte(size, at)));
        };
        is_done = next.is_err();
        Some(next.map(|mut piece| {
            size = piece.progress;
            while let Some(length) = piece
                .batch_at(0)
                .map(<[u8]>::len)
                .filter(|&length| piece.position + length as u64 <= at)
            {
                piece.advance(length);
            }
            piece.batches.truncate(piece.batch_at(0).map_or(0, <[u8]>::len));
            piece.finding = piece.finding.filter(holds);
            // A finding without evidence is about the batch that comes next.
            is_done =
                !piece.batches.is_empty() || piece.finding.is_some() && !piece.evidence.is_empty();
            piece
        }))
    }))
}
