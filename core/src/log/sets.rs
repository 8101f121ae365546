//! Inputs whose records each name their own topic and partition: captures, calls and envelopes.

use std::sync::Arc;

use super::Log;
use crate::scan::{self, Filter, Found, Piece, ReadOptions, Stream};
use crate::source::{ReadError, Segment};

/// Finds the record sets of an input, once for each scan. It may leave out what `Filter` does.
pub(super) type SetReader =
    Arc<dyn Fn(&Segment, &Filter, ReadOptions) -> Result<Stream<Found>, ReadError> + Send + Sync>;

impl Log {
    /// The record sets that `read` finds in `input`.
    pub(crate) fn from_sets(
        input: Segment,
        read: impl Fn(&Segment, &Filter, ReadOptions) -> Result<Stream<Found>, ReadError>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        Self { sets: Some(Arc::new(read)), ..Self::from_segment(input) }
    }

    /// Whether each record names its own topic and partition, as in a capture. Then
    /// [`Log::origins`] gives only the input's name, and each step has the rest.
    pub fn has_record_sets(&self) -> bool {
        cfg!(feature = "complete") && self.sets.is_some()
    }

    /// Whether its records travelled in calls, so that each has an [`Origin::call`](crate::source::Origin).
    pub fn has_calls(&self) -> bool {
        self.is_capture() || self.messages().is_some()
    }

    pub(super) fn set_pieces(&self, filter: &Filter) -> Option<Stream<Piece>> {
        let (read, input) = (self.sets.clone()?, self.segments.first()?.clone());
        let (filter, options) = (filter.clone(), self.options);
        // Nothing is read until the first piece is asked for.
        let open = move || match read(&input, &filter, options) {
            Ok(found) => scan::set_pieces(found, input.origin.clone(), filter, options),
            Err(error) => Box::new(std::iter::once(Err(error))),
        };
        Some(Box::new(std::iter::once_with(open).flatten()))
    }

    /// Whether the selected sets may be of several partitions. A stream cannot be looked through.
    pub(super) fn has_sets_of_several_partitions(&self, filter: &Filter) -> bool {
        if !self.has_record_sets() || filter.topic.is_some() && filter.partition.is_some() {
            return false;
        }
        if self.size(filter).is_none() {
            return true;
        }
        let pieces = self.pieces(filter).flatten().filter(|piece| !piece.batches.is_empty());
        let mut places = pieces.map(|piece| {
            let origin = &piece.origin;
            let id = origin.call.as_ref().and_then(|call| call.topic_id.clone());
            (origin.topic.clone().or(id), origin.partition)
        });
        let first = places.next();
        places.any(|place| Some(place) != first)
    }
}
