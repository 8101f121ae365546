//! Sorts the folders of an input into partitions, their replicas, and copies of either.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::checkpoints::CheckpointFiles;
use super::copies::{Copies, Replicas, left_out};
use super::folder::gather;
use super::neighbours::Neighbours;
use super::{Partition, is_neighbour};
use crate::broker_files::{FileKind, FolderName};
use crate::finding::{Code, Finding};
use crate::source::{File, Origin, split_path};

/// How the names of our own unfinished outputs start.
const UNFINISHED_OUTPUT: &str = ".recordscope-";

/// A partition's folder, a log directory, or any folder with some of those in it.
pub(crate) struct Directory {
    /// Its own path, or the end of that, if it is known.
    #[cfg_attr(not(feature = "complete"), expect(dead_code))]
    pub path: Option<String>,
    /// Everything in it, by folder and name. A path that starts with `../` lies beside it.
    pub files: Vec<File>,
    /// As a broker would load them, by topic, partition and path. Copies are not among them, nor
    /// the folders that are on their way out or in.
    pub partitions: Vec<Arc<Partition>>,
    /// The partitions grouped for reading: one entry for each topic and partition.
    pub replicas: Vec<Replicas>,
    /// What is missing or left out, and belongs to none of them.
    pub findings: Vec<(Origin, Finding)>,
}

type Folders<'a> = BTreeMap<&'a str, &'a [File]>;

impl Directory {
    /// `path` is that of the folder itself, or at least its end. This reads the checkpoints, and
    /// no segment unless there are copies or a swap was interrupted.
    pub fn new(path: Option<&str>, mut files: Vec<File>) -> Self {
        files.sort_by(|a, b| (a.folder(), a.name()).cmp(&(b.folder(), b.name())));
        let mut findings = debris_findings(path, &files);
        let is_real = |file: &&File| debris(file).is_none();
        let real: Vec<_> = files.iter().filter(is_real).cloned().collect();
        let folders: Folders<'_> = real
            .chunk_by(|a, b| a.folder() == b.folder())
            .map(|files| (files[0].folder(), files))
            .collect();
        let (mut log_directories, mut copies) = (BTreeMap::new(), Copies::default());
        for (&folder, files) in folders.iter().filter(|(folder, _)| is_live(folder)) {
            let whole = [path.unwrap_or_default(), folder].join("/");
            let place = FolderName::of_path(&whole);
            let (mut partition, loose) = gather(folder, place, files);
            // The checkpoints describe the live partition, and not a deleted one of the same name.
            if place.is_some_and(|place| matches!(place.leftover, None | Some("-future"))) {
                let parent = if folder.is_empty() { ".." } else { split_path(folder).0 };
                let (checkpoints, neighbours) = log_directories
                    .entry(parent)
                    .or_insert_with(|| read_log_directory(&folders, parent));
                checkpoints.apply(&mut partition);
                partition.neighbours = neighbours.clone();
            }
            copies.add(partition, loose);
        }
        findings.extend(missing_partitions(&folders, &copies));
        let (partitions, replicas) = copies.sort_out(&mut findings);
        files.retain(|file| !file.folder().starts_with("../"));
        Self { path: path.map(Into::into), files, partitions, replicas, findings }
    }

    /// One file, taken by itself.
    pub fn of_file(file: File, origin: Arc<Origin>) -> Self {
        let partition = Arc::new(Partition::lone(file.clone(), origin));
        let replicas = vec![Replicas::new(vec![partition.clone()])];
        let (path, findings) = Default::default();
        Self { path, files: vec![file], partitions: vec![partition], replicas, findings }
    }

    /// The files in folders that are on their way out or in.
    pub fn leftovers(&self) -> impl Iterator<Item = &File> {
        self.files.iter().filter(|file| file.folder() != ".." && !is_live(file.folder()))
    }
}

fn is_live(folder: &str) -> bool {
    let is_leftover = |name| FolderName::parse(name).is_some_and(|name| name.leftover.is_some());
    !folder.split('/').any(|name| name == ".." || is_leftover(name))
}

/// For a file that only looks like a broker's: the file or folder to name, and what it is.
fn debris(file: &File) -> Option<(&str, &'static str)> {
    let path = file.path();
    if let Some(name) = path.split('/').find(|name| name.starts_with(UNFINISHED_OUTPUT)) {
        let end = path.find(name)? + name.len();
        return Some((&path[..end], "an output that recordscope did not finish"));
    }
    file.name().starts_with("._").then_some((path, "the attributes that macOS keeps for a file"))
}

/// One finding for each unfinished output, and for the attributes of the first segment in a folder.
fn debris_findings(top: Option<&str>, files: &[File]) -> Vec<(Origin, Finding)> {
    let segments = files.iter().filter(|file| file.name().ends_with(FileKind::Log.name()));
    let found: Vec<_> = segments.filter_map(|file| Some((file.folder(), debris(file)?))).collect();
    let describe = |group: &[(&str, (&str, &str))]| {
        let (_, (path, what)) = group[0];
        let more = group.iter().filter(|(_, (other, _))| *other != path).count();
        let others = if more > 0 { format!(" So are {more} more like it.") } else { String::new() };
        let message = format!("It holds {what}, and is left out.{others}");
        let within = [top.unwrap_or_default(), split_path(path).0].join("/");
        let place = FolderName::of_path(&within);
        (origin_of(place.map(|it| (it.topic, it.partition))), left_out(path, message))
    };
    found.chunk_by(|a, b| a.0 == b.0).map(describe).collect()
}

fn origin_of(place: Option<(&str, i32)>) -> Origin {
    let (topic, partition) = place.map(|(topic, partition)| (topic.into(), partition)).unzip();
    Origin { topic, partition, ..Origin::default() }
}

fn read_log_directory(folders: &Folders<'_>, path: &str) -> (CheckpointFiles, Arc<Neighbours>) {
    let start = if path.is_empty() { String::new() } else { format!("{path}/") };
    // Only the names of Kafka's own topics start like this.
    let own = format!("{start}__");
    let within = folders.range(own.as_str()..).take_while(|(folder, _)| folder.starts_with(&own));
    let neighbours = within.filter(|(folder, _)| is_neighbour(&folder[start.len()..]));
    let partitions =
        neighbours.map(|(folder, files)| gather(folder, FolderName::of_path(folder), files).0);
    let checkpoints = CheckpointFiles::read(folders.get(path).copied().unwrap_or_default());
    (checkpoints, Arc::new(Neighbours::new(partitions)))
}

/// The partitions that the checkpoints list and the input lacks. They are reported only if
/// `meta.properties` shows that this is a whole log directory.
fn missing_partitions(folders: &Folders<'_>, present: &Copies) -> Vec<(Origin, Finding)> {
    let present: HashSet<_> = present.folders().collect();
    let moving = folders.keys().filter_map(|folder| {
        let (parent, name) = split_path(folder);
        let name = FolderName::parse(name).filter(|name| name.leftover.is_some())?;
        Some((parent, name.topic, name.partition))
    });
    let moving: HashSet<_> = moving.collect();
    let is_whole =
        |files: &[File]| files.iter().any(|it| it.name() == FileKind::MetaProperties.name());
    let mut findings = Vec::new();
    for (&path, files) in folders.iter().filter(|(path, files)| is_live(path) && is_whole(files)) {
        for ((topic, partition), high_watermark) in CheckpointFiles::read(files).partitions() {
            let folder = format!("{path}/{topic}-{partition}").trim_start_matches('/').to_owned();
            if present.contains(&*folder) || moving.contains(&(path, topic, *partition)) {
                continue;
            }
            let message = format!(
                "The checkpoints list {topic}-{partition}, with its high watermark at {high_watermark}, and its folder is missing or empty."
            );
            let fix = "Unless it was deleted or moved just before the copy, or not copied, take it from another replica or a backup.";
            let finding =
                Finding::warning(Code::MissingPartition, message, fix).in_file(Some(folder));
            let kafka = "If the partition is still assigned to it, the broker starts it anew with an empty log.";
            findings.push((origin_of(Some((topic, *partition))), finding.kafka(kafka)));
        }
    }
    findings
}
