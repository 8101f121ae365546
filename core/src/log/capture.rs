//! A packet capture as an input.

use super::{Carrier, Contents, Log};
use crate::capture::{self, Event, Purpose};
use crate::scan::{Filter, Found, ReadOptions, Stream};
use crate::source::{ReadError, Segment};

impl Log {
    /// The records that were produced and fetched in a pcap or pcapng file.
    pub fn from_capture(input: Segment) -> Self {
        Self::from_sets(input, watching(|_| {})).carried_by(Carrier::Capture)
    }

    /// Whether it was made by [`Log::from_capture`].
    pub fn is_capture(&self) -> bool {
        matches!(self.carrier(), Some(Carrier::Capture))
    }

    /// The calls of a capture; `None` for any other input.
    pub(crate) fn calls(&self, purpose: Purpose) -> Option<Stream<Event>> {
        let input = self.segments.first().filter(|_| self.is_capture())?;
        Some(capture::events(input, purpose, self.options))
    }

    /// The same capture, whose scans also show each call to `watch`.
    pub(crate) fn watched(&self, watch: impl Fn(&Event) + Clone + Send + Sync + 'static) -> Self {
        let read = std::sync::Arc::new(watching(watch));
        Self { contents: Contents::RecordSets(read, Carrier::Capture), ..self.clone() }
    }
}

fn watching(
    watch: impl Fn(&Event) + Clone + Send + Sync + 'static,
) -> impl Fn(&Segment, &Filter, ReadOptions) -> Result<Stream<Found>, ReadError> + Send + Sync {
    move |input, _, options| {
        let watch = watch.clone();
        let events = capture::events(input, Purpose::Records, options)
            .inspect(move |event| event.iter().for_each(&watch));
        Ok(capture::record_sets(Box::new(events), input.origin.file.clone()))
    }
}
