//! Inputs that are made of files: a folder, an archive, or one file by itself.

use std::io;
use std::num::NonZeroU64;
use std::ops::Range;
use std::sync::Arc;

use super::{Contents, Log, Reopen};
use crate::broker_files::{FileKind, FileName, MetaProperties};
use crate::finding::{Code, Finding};
use crate::partition::{self, Bounds, Directory, Follower, Partition, PartitionRange, Place};
use crate::scan::{self, Expected, Filter, Isolation, Piece, Scope, Stream};
use crate::source::{File, Origin, ReadError, Segment, split_path};
use crate::text::{escape, list_some};

/// A smaller file is read from its start, also for its tail, so that all its damage is told.
const WORTH_SEEKING: u64 = 16 << 20;

impl Log {
    /// A folder or an archive, with all its files. `path` is the folder's own, or its end, which
    /// tells the topic and partition of the segments at its top. What lies beside a partition's
    /// folder has paths that start with `../`.
    ///
    /// The offset checkpoints are read at once.
    pub fn from_files(path: Option<&str>, files: Vec<File>) -> Self {
        let directory = Directory::new(path, files);
        let partitions = directory.replicas.iter().flat_map(|replicas| &replicas.each);
        let segments = partitions.flat_map(|it| &it.segments).map(|files| files.segment());
        let mut segments = Vec::from_iter(segments);
        segments.sort_by_cached_key(|Segment { origin, .. }| {
            (origin.topic.clone(), origin.partition, origin.file.clone())
        });
        Self::of(segments.into(), Contents::Folder(Arc::new(directory)))
    }

    /// One file, taken by itself, that lies in a folder called `folder`.
    pub fn from_file(file: File, folder: Option<&str>) -> Self {
        let origin = Arc::new(Origin::new(file.path(), folder));
        let segments = Arc::new([file.segment(origin.clone())]);
        let directory = Arc::new(Directory::of_file(file, origin));
        Self::of(segments, Contents::File { directory, holds_batches: false })
    }

    /// Notes that its content or the user says that it holds batches, whatever its name.
    pub fn known_as_batches(mut self) -> Self {
        if let Contents::File { holds_batches, .. } = &mut self.contents {
            *holds_batches = true;
        }
        self
    }

    /// The file that it is, if only that file's name tells what it holds.
    pub(crate) fn file_known_by_name(&self) -> Option<&File> {
        let is_by_name = matches!(self.contents, Contents::File { holds_batches: false, .. });
        self.files().first().filter(|_| is_by_name)
    }

    /// Every file, leftovers too, by folder and name. Bytes and streams have none.
    pub fn files(&self) -> &[File] {
        self.directory().map_or(&[], |directory| &directory.files)
    }

    /// Its files, or the one that it is, each with as much of its path as is known.
    #[cfg(feature = "complete")]
    pub(crate) fn files_with_whole_paths(&self) -> Vec<(String, Segment)> {
        let Contents::Folder(directory) = &self.contents else {
            let name = |it: &Segment| it.origin.file.clone().unwrap_or_default();
            return self.segments.iter().map(|it| (name(it), it.clone())).collect();
        };
        let top = directory.path.as_ref().map_or(String::new(), |path| format!("{path}/"));
        let whole =
            |file: &File| (format!("{top}{}", file.path()), file.segment(Origin::default()));
        directory.files.iter().map(whole).collect()
    }

    /// The id of the broker whose log directory holds the one partition that it is.
    pub(crate) fn broker_id(&self) -> Option<i32> {
        let directory = split_path(self.partition_path().filter(|_| self.is_folder())?).0;
        let is_its = |file: &&File| {
            (file.folder(), file.name()) == (directory, FileKind::MetaProperties.name())
        };
        MetaProperties::read(&self.files().iter().find(is_its)?.read().ok()?).ok()?.node_id
    }

    /// The feature test keeps all that reads folders out of the browser's small engine.
    pub(crate) fn directory(&self) -> Option<&Directory> {
        match &self.contents {
            Contents::File { directory, .. } | Contents::Folder(directory) => {
                Some(&**directory).filter(|_| cfg!(feature = "complete"))
            }
            _ => None,
        }
    }

    /// One log for each partition that `filter` selects, and each replica of it. Where there is no
    /// partition, each file counts as one.
    pub fn partitions(&self, filter: &Filter) -> Vec<Self> {
        #[cfg(feature = "cluster")]
        if let Some(logs) = self.live_partitions(filter) {
            return logs;
        }
        match self.replica_ranges(filter).filter(|_| self.is_folder()) {
            Some(mut ranges) => {
                if ranges.iter().any(|it| !it.partition.is_lone) {
                    ranges.retain(|it| !it.partition.is_lone);
                }
                ranges.into_iter().map(|it| self.narrowed(it)).collect()
            }
            None => vec![self.clone()],
        }
    }

    /// The folder of a partition that [`Log::partitions`] gave, or the path of a file by itself.
    pub fn partition_path(&self) -> Option<&str> {
        match &self.segments[..] {
            [only] if self.is_cluster() => only.origin.file.as_deref(),
            _ => Some(self.range.as_ref()?.partition.path()),
        }
    }

    /// The refusal for a table or a file that would have to choose between diverged replicas.
    pub fn refuse_diverged_replicas(&self, filter: &Filter) -> Option<Finding> {
        let mut findings = self.merged_partitions(filter)?.flat_map(|it| &it.findings);
        findings.find(|finding| finding.code == Code::ReplicasDiverged).cloned()
    }

    /// Whether what is read of one folder depends on the copies in others.
    pub fn has_copies(&self) -> bool {
        let mut all = self.whole_directory().into_iter().flat_map(|it| &it.replicas);
        all.any(|it| {
            it.each.len() > 1 || it.each[0].findings.iter().any(|it| it.code == Code::CopyLeftOut)
        })
    }

    /// What is missing or left out in a whole folder, apart from its partitions' own findings.
    pub(crate) fn folder_findings(&self, filter: &Filter) -> Vec<Finding> {
        let all = self.whole_directory().into_iter().flat_map(|directory| &directory.findings);
        all.filter(|(origin, _)| filter.selects_origin(origin)).map(|it| it.1.clone()).collect()
    }

    /// A warning for each partition that `filter` selects, and that [`Log::partitions`] cannot give
    /// as its folder is gone.
    pub fn missing_partitions(&self, filter: &Filter) -> Vec<Finding> {
        let all = self.folder_findings(filter).into_iter();
        all.filter(|it| it.code == Code::MissingPartition).collect()
    }

    fn whole_directory(&self) -> Option<&Directory> {
        self.directory().filter(|_| self.is_folder() && self.range.is_none())
    }

    /// The selected partitions of a whole folder, each with every offset once.
    pub(super) fn merged_partitions(
        &self,
        filter: &Filter,
    ) -> Option<impl Iterator<Item = &Arc<Partition>>> {
        let replicas = self.whole_directory()?.replicas.iter();
        Some(
            replicas.filter(|it| filter.selects_origin(&it.each[0].origin())).map(|it| it.as_one()),
        )
    }

    /// The batches that start within `bytes` of the segment `file`. `bytes.start` must be a
    /// batch's position. The rest of the partition still decides what is deleted or committed.
    pub fn slice(&self, file: &str, bytes: Range<u64>) -> Option<Self> {
        self.ranges(&Filter::default())?.into_iter().find_map(
            |PartitionRange { partition, .. }| {
                let number =
                    |it: &Partition| it.segments.iter().position(|it| it.log.path() == file);
                let partition = number(&partition).map(|_| partition.as_read().clone())?;
                let segment = number(&partition)?;
                let place = |position| Place { segment, position };
                Some(self.narrowed(PartitionRange {
                    partition,
                    places: place(bytes.start)..place(bytes.end),
                }))
            },
        )
    }

    /// Arguments for [`Log::slice`] that together give every batch once: one for each segment,
    /// and one for about every `size` bytes of it. A segment without an index is cut only if it
    /// `may_walk`, which reads the header of every batch.
    pub fn splits(
        &self,
        filter: &Filter,
        size: NonZeroU64,
        may_walk: bool,
    ) -> Vec<(String, Range<u64>)> {
        let mut splits = Vec::new();
        for PartitionRange { partition, .. } in self.ranges(filter).unwrap_or_default() {
            let partition = partition.as_read();
            for (number, files) in partition.segments.iter().enumerate() {
                let cuts = partition.cuts(number, size, may_walk);
                splits.extend(cuts.windows(2).map(|cut| (files.log.path().into(), cut[0]..cut[1])));
            }
        }
        splits
    }

    /// The one partition that it is. A stream is read into memory, as lookups need several passes.
    pub(crate) fn partition(&self) -> Result<Arc<Partition>, ReadError> {
        let refusal = |problem: &str| ReadError {
            file: None,
            cause: io::Error::new(io::ErrorKind::InvalidInput, problem),
        };
        if let Some(mut ranges) = self.replica_ranges(&Filter::default()) {
            if ranges.iter().any(|it| !it.partition.is_lone) {
                ranges.retain(|it| !it.partition.is_lone);
            }
            let paths = list_some(ranges.iter().map(|it| escape(it.partition.path())));
            return match &ranges[..] {
                [only] => Ok(only.partition.as_read().clone()),
                [] => Err(refusal("it holds no partition")),
                _ => Err(refusal(&format!("it holds several partitions; choose one of {paths}"))),
            };
        }
        match &self.segments[..] {
            [stream] if !self.has_record_sets() => {
                let file = File::of_segment(stream);
                let held = File::from_bytes(file.path(), None, file.read()?);
                Ok(Arc::new(Partition::lone(held, stream.origin.clone())))
            }
            _ => Err(refusal("it is not a segment, a partition's folder or a log directory")),
        }
    }

    /// That partition and where it ends. A cut archive or paste may hide its true end, so the
    /// findings start with those.
    pub(crate) fn bounded_partition(&self) -> Result<(Arc<Partition>, Bounds), ReadError> {
        let partition = self.partition()?;
        let mut bounds = partition.bounds(self.options)?;
        bounds.findings.splice(..0, self.wrapping_findings());
        Ok((partition, bounds))
    }

    /// The pieces of bytes or a stream, taken for one segment of a broker's.
    pub(crate) fn pieces_as_one_segment(&self) -> Stream<Piece> {
        let ([segment], false) = (&self.segments[..], self.has_record_sets()) else {
            return self.pieces(&Filter::default());
        };
        let base = segment.origin.file.as_deref().and_then(FileName::base_offset);
        let pieces =
            scan::segment_pieces(segment.clone(), Some(Expected::of_lone(base)), self.options);
        self.with_wrapping_findings(pieces, &Filter::default())
    }

    /// The same log, whose scans go on with what is appended to it, and never end.
    pub(crate) fn followed(&self, reopen: Reopen) -> Self {
        Self { reopen: Some(reopen), ..self.clone() }
    }

    pub(crate) fn is_followed(&self) -> bool {
        self.reopen.is_some()
    }

    pub(super) fn followed_pieces(
        &self,
        filter: &Filter,
        scope: Option<Scope>,
    ) -> Option<Stream<Piece>> {
        let (reopen, wanted) =
            (self.reopen.clone().filter(|_| cfg!(feature = "complete"))?, filter.clone());
        let relist = move |waits| Ok(reopen(waits)?.ranges(&wanted).unwrap_or_default());
        Some(Box::new(Follower::new(Box::new(relist), filter, scope, self.options)))
    }

    /// The pieces of the segments, with the help of the files around them where there are any.
    pub(super) fn segment_pieces(&self, filter: &Filter, scope: Option<Scope>) -> Stream<Piece> {
        let is_large = |it: &Segment| it.size.is_some_and(|size| size >= WORTH_SEEKING);
        let seeks_tail = filter.tail.is_some() && scope.is_some() && self.files().len() == 1;
        let needs_partition = self.is_folder()
            || self.range.is_some()
            || seeks_tail && self.segments.iter().all(is_large)
            || filter.isolation() == Isolation::ReadCommitted;
        match needs_partition.then(|| self.ranges(filter)).flatten() {
            Some(ranges) if cfg!(feature = "complete") => {
                partition::pieces(ranges, filter, scope, self.options)
            }
            _ => {
                let pieces = scan::pieces(self.selected(filter).cloned().collect(), self.options);
                let file = match &self.segments[..] {
                    [only] if only.size.is_some() => only.origin.clone(),
                    _ => return self.isolated(pieces, filter),
                };
                let survive = move |error: ReadError| match partition::changed_file(&error, true) {
                    None => Err(error),
                    finding => Ok(Piece { finding, ..Piece::empty(file.clone(), 0) }),
                };
                self.isolated(Box::new(pieces.map(move |next| next.or_else(&survive))), filter)
            }
        }
    }

    /// Looks up the outcomes for pieces that were read without their partition. One file can
    /// still be read ahead in.
    pub(super) fn isolated(&self, pieces: Stream<Piece>, filter: &Filter) -> Stream<Piece> {
        if !filter.needs_outcomes() {
            return pieces;
        }
        match self.ranges(filter).as_deref() {
            Some([PartitionRange { partition, places }]) if cfg!(feature = "complete") => {
                let pieces = Box::new(pieces.map(|next| next.map(|piece| (0, piece))));
                partition::mark_in_partition(pieces, partition, places.start, filter, self.options)
            }
            _ => partition::mark_in_stream(pieces, filter, self.has_record_sets()),
        }
    }

    /// What a scan reads. `None` for what cannot be read twice, or is not made of segments.
    pub(super) fn ranges(&self, filter: &Filter) -> Option<Vec<PartitionRange>> {
        match self.merged_partitions(filter) {
            Some(merged) => Some(merged.cloned().map(PartitionRange::whole).collect()),
            None => self.replica_ranges(filter),
        }
    }

    /// The same with each replica by itself.
    fn replica_ranges(&self, filter: &Filter) -> Option<Vec<PartitionRange>> {
        let mut ranges = match (&self.range, self.directory(), &self.segments[..]) {
            _ if self.has_record_sets() => return None,
            (Some(range), ..) => vec![range.clone()],
            (_, Some(directory), _) if self.is_folder() => {
                let each = directory.replicas.iter().flat_map(|replicas| &replicas.each);
                each.cloned().map(PartitionRange::whole).collect()
            }
            (_, _, [segment]) if segment.size.is_some() => {
                let listed = self.files().first().filter(|file| Some(file.size()) == segment.size);
                let file = File::of_segment(segment).modified_at(listed.and_then(File::modified));
                let partition = Arc::new(Partition::lone(file, segment.origin.clone()));
                let start = Place { segment: 0, position: self.options.start_position };
                vec![PartitionRange { partition, places: start..Place::END }]
            }
            _ => return None,
        };
        ranges.retain(|it| filter.selects_origin(&it.partition.origin()));
        Some(ranges)
    }

    fn narrowed(&self, range: PartitionRange) -> Self {
        let Range { start, end } = range.places;
        let segments = range.partition.segments.iter().take(end.segment.saturating_add(1));
        let segments = segments.skip(start.segment).map(|files| files.segment()).collect();
        Self { segments, range: Some(range), ..self.clone() }
    }
}
