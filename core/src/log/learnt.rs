//! What is learnt once about an input, and the views of it that learning needs.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use super::{Contents, Log};
use crate::scan::{Found, Stream};
use crate::source::Segment;

/// What scans have learnt about an input's topics. All clones and slices of a [`Log`] share it.
#[derive(Clone, Default)]
pub struct Learnt(Arc<OnceLock<Box<dyn Any + Send + Sync>>>);

impl Learnt {
    /// Its type belongs to a later module.
    pub(crate) fn get<T: Any + Default + Send + Sync>(&self) -> &T {
        self.0.get_or_init(|| Box::new(T::default())).downcast_ref().expect("only one type is kept")
    }
}

impl Log {
    /// For a host that makes a new `Log` of the same bytes for each call, and keeps `learnt`.
    pub fn remembering(self, learnt: Learnt) -> Self {
        Self { learnt, ..self }
    }

    /// Whether no scan can start in its middle: a stream, a capture or a dump.
    pub(crate) fn is_sequential(&self) -> bool {
        self.has_record_sets()
            || !self.is_cluster() && self.segments.iter().any(|it| it.size.is_none())
    }

    /// The segments of the whole input, even if this is a slice of it.
    pub(crate) fn all_segments(&self) -> Vec<Segment> {
        let Some(directory) = self.directory().filter(|_| self.is_folder()) else {
            return self.segments.to_vec();
        };
        let partitions = directory.replicas.iter().flat_map(|replicas| &replicas.each);
        partitions.flat_map(|it| &it.segments).map(|files| files.segment()).collect()
    }

    /// The same input, whose record sets pass through `stage` before a filter selects among them.
    pub(crate) fn with_sets_through(
        &self,
        stage: impl Fn(Stream<Found>) -> Stream<Found> + Send + Sync + 'static,
    ) -> Self {
        let Contents::RecordSets(read, carrier) = self.contents.clone() else {
            return self.clone();
        };
        let staged = move |input: &_, filter: &_, options| read(input, filter, options).map(&stage);
        Self { contents: Contents::RecordSets(Arc::new(staged), carrier), ..self.clone() }
    }
}
