//! Hides what could not be read, where it may be of the metadata log.

use std::collections::VecDeque;
use std::iter::once;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Annotation, FieldValue};
use crate::internal::Topic;
use crate::payload::Secrecy;
use crate::record::control::ControlType;
use crate::record::{Decoder, Record};
use crate::scan::{Piece, Stream};

const MAX_PIECES_AHEAD: usize = 16;

/// Whether the first intact batch of the segment that is being read is of the metadata log. Damage
/// can leave nothing in a batch itself to know it by.
#[derive(Clone, Default)]
pub(super) struct Beginning(Arc<AtomicBool>);

impl Beginning {
    pub fn watch(&self, pieces: Stream<Piece>, limit: usize) -> Stream<Piece> {
        let (this, mut pieces, mut ahead) = (self.clone(), pieces.fuse(), VecDeque::new());
        let (mut judged, mut decoder) = (None, Decoder::default());
        Box::new(std::iter::from_fn(move || {
            let next = ahead.pop_front().or_else(|| pieces.next())?;
            let Some(piece) = next.as_ref().ok().filter(|it| judged.as_ref() != Some(&it.origin))
            else {
                return Some(next);
            };
            // Damage at the very start is judged by the first batch after it.
            let is_damage = |it: &Piece| it.batches.is_empty() && it.origin == piece.origin;
            while ahead.len() < MAX_PIECES_AHEAD
                && ahead.back().unwrap_or(&next).as_ref().is_ok_and(is_damage)
                && let Some(later) = pieces.next()
            {
                ahead.push_back(later);
            }
            let own = once(piece).chain(ahead.iter().flatten());
            let first = own.filter(|it| it.origin == piece.origin).find_map(|it| it.batch_at(0));
            let first = first.and_then(|batch| decoder.open(batch, limit).ok());
            judged = first.is_some().then(|| piece.origin.clone());
            let is_metadata = first.is_some_and(|(header, decoded)| {
                decoded.records().iter().any(|record| is_metadata(&record, header.control))
            });
            this.0.store(is_metadata, Ordering::Relaxed);
            Some(next)
        }))
    }

    pub fn is_metadata(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

fn is_metadata(record: &Record<'_>, is_control: bool) -> bool {
    match is_control {
        true => ControlType::of(record.key).is_some_and(ControlType::is_krafts),
        false => Topic::recognise(record.key, record.value) == Some(Topic::ClusterMetadata),
    }
}

/// In a batch that is not intact, any field after the header may be a secret that was misread.
pub(super) fn hide(
    annotation: &mut Annotation,
    is_intact: bool,
    secrecy: Secrecy,
    beginning: &Beginning,
) {
    let Annotation { bytes, decompressed, fields, .. } = annotation;
    let mut doubtful = fields.iter_mut().filter(|field| {
        let is_of_header =
            matches!(field.value, FieldValue::Integer(_)) && !field.path.starts_with("records[");
        matches!(&*field.path, "unreadable" | "not_annotated") || !is_intact && !is_of_header
    });
    let Some(first) = doubtful.next() else { return };
    let mut spaces = decompressed.iter().chain([&*bytes]);
    if spaces.any(|bytes| secrecy.hides_unread(bytes, beginning.is_metadata())) {
        for field in doubtful.chain([first]) {
            (field.value, field.meaning) = (FieldValue::Hidden, None);
        }
    }
}
