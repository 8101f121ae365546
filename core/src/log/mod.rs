//! An opened input, ready to be read any number of times.

mod capture;
mod folder;
mod form;
mod learnt;
#[cfg(feature = "cluster")]
mod live;
mod lone;
mod messages;
mod polled;
mod sets;
mod upkeep;

use std::io::{self, Read};
use std::sync::Arc;

use bytes::Bytes;

pub use crate::partition::is_neighbour;
pub use form::Form;
pub(crate) use form::Wrapping;
pub use learnt::Learnt;
pub(crate) use lone::starts_like_batch;
pub use lone::{SNIFFED_SIZE, is_payload};
pub(crate) use messages::Messages;
pub use polled::{Polled, PolledRecord};
use sets::{Carrier, SetReader};
#[cfg(feature = "complete")]
pub(crate) use upkeep::Upkeep;
pub(crate) use upkeep::Upkeeps;

use crate::finding::{Code, Finding};
use crate::partition::{Directory, PartitionRange};
use crate::scan::{self, Executor, Filter, Job, ReadOptions, Scope, Step, Stream};
use crate::source::{Origin, ReadAt, ReadError, Segment, Source};
use crate::text::spelt;

/// Anything that holds records, and how to read it. Cheap to clone.
#[derive(Clone)]
pub struct Log {
    segments: Arc<[Segment]>,
    contents: Contents,
    /// The one partition, or part of one, that it has been narrowed to.
    range: Option<PartitionRange>,
    wrapping: Arc<Wrapping>,
    pub(crate) learnt: Learnt,
    /// For a log that is followed: the same files as they are now.
    reopen: Option<Reopen>,
    /// How it is read.
    pub options: ReadOptions,
}

/// Opens a log's files again. It is told whether to let some time pass first.
pub type Reopen = Arc<dyn Fn(bool) -> Result<Log, ReadError> + Send + Sync>;

/// What the segments of a [`Log`] are.
#[derive(Clone)]
enum Contents {
    /// Bytes or a stream that is read as batches.
    Bytes,
    /// One file by itself. Its name tells what it is, unless it is known to hold batches.
    File { directory: Arc<Directory>, holds_batches: bool },
    /// The files of a folder or an archive.
    Folder(Arc<Directory>),
    /// One input whose records each name their own topic and partition.
    RecordSets(SetReader, Carrier),
    /// Partitions that are fetched from their leaders.
    #[cfg(feature = "cluster")]
    Cluster(Arc<crate::cluster::Cluster>),
}

impl Log {
    /// Batches in memory.
    pub fn from_bytes(origin: Origin, bytes: impl Into<Bytes>) -> Self {
        Self::from_segment(Segment::of_bytes(origin, bytes.into()))
    }

    /// Batches in a file, or anything else that can be read at any position.
    pub fn from_seekable(origin: Origin, file: impl ReadAt + 'static) -> Self {
        let file = Arc::new(file);
        Self::from_segment(Segment::new(origin, Some(file.size()), move || {
            Ok(Source::Seekable(file.clone()))
        }))
    }

    /// Batches in a stream. A second scan is an error.
    pub fn from_stream(origin: Origin, stream: impl Read + Send + 'static) -> Self {
        Self::from_segment(Segment::of_stream(origin, stream))
    }

    /// One segment.
    pub fn from_segment(segment: Segment) -> Self {
        Self::of(Arc::new([segment]), Contents::Bytes)
    }

    fn of(segments: Arc<[Segment]>, contents: Contents) -> Self {
        let (range, wrapping, learnt, reopen, options) = Default::default();
        Self { segments, contents, range, wrapping, learnt, reopen, options }
    }

    /// The same log; if it is one stream, read from where `store` puts all of that.
    pub fn stored_by<F: ReadAt + 'static>(
        &self,
        store: impl FnOnce(&mut dyn Read) -> io::Result<F>,
    ) -> io::Result<Self> {
        let ([Segment { origin, size: None, open }], false) =
            (&self.segments[..], self.is_cluster())
        else {
            return Ok(self.clone());
        };
        let Source::Stream(mut stream) = open()? else { return Ok(self.clone()) };
        let segments = Self::from_seekable(Origin::clone(origin), store(&mut stream)?).segments;
        let contents = if self.has_record_sets() { self.contents.clone() } else { Contents::Bytes };
        Ok(Self { segments, contents, ..self.clone() })
    }

    /// Whether it is the files of a folder or an archive.
    pub fn is_folder(&self) -> bool {
        cfg!(feature = "complete") && matches!(self.contents, Contents::Folder(_))
    }

    /// Whether it is a live cluster.
    pub fn is_cluster(&self) -> bool {
        match self.contents {
            #[cfg(feature = "cluster")]
            Contents::Cluster(_) => true,
            _ => false,
        }
    }

    /// Whether a scan may use it up.
    pub(crate) fn is_stream(&self, filter: &Filter) -> bool {
        self.size(filter).is_none() && !self.is_cluster()
    }

    /// Whether it tells the topics of its records, by a folder's name or in each record.
    pub fn names_topics(&self) -> bool {
        self.has_record_sets() || self.segments.iter().any(|it| it.origin.topic.is_some())
    }

    /// Whether its records can be of several partitions, so that each has to say which.
    pub fn has_places(&self) -> bool {
        self.is_folder() || self.has_record_sets() || self.is_cluster()
    }

    /// The segments in the topics and partitions that `filter` selects.
    pub fn origins<'a>(&'a self, filter: &'a Filter) -> impl Iterator<Item = &'a Origin> {
        let merged = self.merged_partitions(filter);
        let plain = merged.is_none().then(|| self.selected(filter).map(|it| it.origin.as_ref()));
        let merged = merged.into_iter().flatten().flat_map(|partition| &partition.segments);
        merged.map(|files| files.origin.as_ref()).chain(plain.into_iter().flatten())
    }

    /// The bytes that a scan with `filter` passes over; `None` for a stream.
    pub fn size(&self, filter: &Filter) -> Option<u64> {
        match self.merged_partitions(filter) {
            Some(partitions) => Some(partitions.map(|partition| partition.size()).sum()),
            None => self.selected(filter).map(|segment| segment.size).sum(),
        }
    }

    /// Runs `job` over what `filter` selects. Nothing is read until the first step is asked for.
    pub fn read<J: Job>(
        &self,
        job: J,
        filter: &Filter,
        executor: &impl Executor,
    ) -> Stream<Step<J::Output>> {
        let filter = &filter.for_job(&job);
        scan::run(self.pieces_for(filter, Some(job.scope())), self.options, filter, job, executor)
    }

    /// Whether `filter` selects more than one partition, or may.
    pub fn has_several_partitions(&self, filter: &Filter) -> bool {
        let mut places = self.origins(filter).map(|origin| (&origin.topic, origin.partition));
        let first = places.next();
        places.any(|place| Some(place) != first) || self.has_sets_of_several_partitions(filter)
    }

    /// A refusal if `filter` selects more than one partition, whose offsets would not fit together.
    pub(crate) fn refuse_several_partitions(&self, filter: &Filter) -> Option<Finding> {
        if self.has_several_partitions(filter) {
            let message = match self.is_stream(filter) {
                false => "The input has several partitions, and a segment can hold only one.",
                true => "A stream may have several partitions, and a segment can hold only one.",
            };
            let fix = spelt(
                "Give one partition's folder, or choose one with {--topic} and {--partition}.",
            );
            return Some(Finding::error(Code::SeveralPartitions, message, fix));
        }
        self.refuse_diverged_replicas(filter)
    }

    pub(crate) fn pieces(&self, filter: &Filter) -> Stream<scan::Piece> {
        self.pieces_for(filter, None)
    }

    /// `scope` says what the filter's `tail` counts, so that what comes before can be skipped.
    pub(crate) fn pieces_for(&self, filter: &Filter, scope: Option<Scope>) -> Stream<scan::Piece> {
        #[cfg(feature = "cluster")]
        if let Some(pieces) = self.live_pieces(filter, scope) {
            return pieces;
        }
        if let Some(pieces) = self.followed_pieces(filter, scope) {
            return pieces;
        }
        let pieces = match self.set_pieces(filter) {
            Some(pieces) => self.isolated(pieces, filter),
            None => self.segment_pieces(filter, scope),
        };
        self.with_wrapping_findings(pieces, filter)
    }

    fn selected<'a>(&'a self, filter: &'a Filter) -> impl Iterator<Item = &'a Segment> {
        self.segments
            .iter()
            .filter(|segment| self.has_record_sets() || filter.selects_origin(&segment.origin))
    }
}
