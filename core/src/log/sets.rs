//! Inputs whose records each name their own topic and partition: captures, calls and envelopes.

use std::sync::Arc;

use super::{Contents, Log, Messages};
use crate::scan::{self, Filter, Found, Piece, ReadOptions, Stream};
use crate::source::{ReadError, Segment};

/// Finds the record sets of an input, once for each scan. It may leave out what `Filter` does.
pub(super) type SetReader =
    Arc<dyn Fn(&Segment, &Filter, ReadOptions) -> Result<Stream<Found>, ReadError> + Send + Sync>;

/// What record sets came in.
#[derive(Clone)]
pub(super) enum Carrier {
    /// The calls of a packet capture.
    Capture,
    /// Requests and responses outside a capture.
    Messages(Arc<Messages>),
    /// A tool's output.
    Records,
    /// What a client handed over, and the topics of that.
    Polled(#[cfg_attr(not(feature = "table"), expect(dead_code))] Arc<[String]>),
}

impl Log {
    /// The record sets that `read` finds in `input`.
    pub(crate) fn from_sets(
        input: Segment,
        read: impl Fn(&Segment, &Filter, ReadOptions) -> Result<Stream<Found>, ReadError>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        Self::of(Arc::new([input]), Contents::RecordSets(Arc::new(read), Carrier::Records))
    }

    pub(super) fn carried_by(mut self, carrier: Carrier) -> Self {
        if let Contents::RecordSets(_, own) = &mut self.contents {
            *own = carrier;
        }
        self
    }

    /// The feature test keeps all that reads record sets out of the browser's reading engine.
    pub(super) fn carrier(&self) -> Option<&Carrier> {
        let Contents::RecordSets(_, carrier) = &self.contents else { return None };
        cfg!(feature = "complete").then_some(carrier)
    }

    /// Whether each record names its own topic and partition, as in a capture. Then
    /// [`Log::origins`] gives only the input's name, and each step has the rest.
    pub fn has_record_sets(&self) -> bool {
        self.carrier().is_some()
    }

    /// The topics of its records, if a client has handed those over.
    #[cfg(feature = "table")]
    pub fn polled_topics(&self) -> Option<&[String]> {
        if let Carrier::Polled(topics) = self.carrier()? { Some(topics) } else { None }
    }

    /// Whether its records travelled in calls, so that each has an [`Origin::call`](crate::source::Origin).
    pub fn has_calls(&self) -> bool {
        self.is_capture() || self.messages().is_some()
    }

    pub(super) fn set_pieces(&self, filter: &Filter) -> Option<Stream<Piece>> {
        let Contents::RecordSets(read, _) = &self.contents else { return None };
        let (read, input) = (read.clone(), self.segments.first()?.clone());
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
        if !self.has_record_sets() || filter.names_one_partition() {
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
