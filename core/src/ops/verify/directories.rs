//! The files at the top of each log directory, and whether the directories belong together.

use std::collections::HashMap;

use super::names::files_in;
use super::subject::join;
use super::{Subject, unreadable};
use crate::broker_files::{FileError, FileKind, FileName, MetaProperties, read_offset_checkpoint};
use crate::finding::{Code, Finding};
use crate::partition::Partition;
use crate::source::File;

const DOES_NOT_START: &str = "The broker does not start.";

type TopicPartition = (String, i32);

/// Reads and parses a small file. What goes wrong becomes a finding.
pub(super) fn read_file<T>(
    file: &File,
    kind: FileKind,
    parse: impl Fn(&[u8]) -> Result<T, FileError>,
    findings: &mut Vec<Finding>,
) -> Option<T> {
    let bytes = file.read().map_err(|error| findings.push(unreadable(&error))).ok()?;
    parse(&bytes).map_err(|error| findings.push(error.finding(kind, Some(file.path().into())))).ok()
}

pub(super) struct LogDirectory {
    /// As findings show it.
    path: String,
    has_meta_file: bool,
    meta: Option<MetaProperties>,
    partitions: Vec<TopicPartition>,
}

impl LogDirectory {
    pub fn read(subject: &Subject, path: &str, prefix: &str, findings: &mut Vec<Finding>) -> Self {
        let mut directory = Self {
            path: format!("{prefix}{path}").trim_end_matches('/').into(),
            has_meta_file: false,
            meta: None,
            partitions: Vec::new(),
        };
        for (_, process) in subject.locks.iter().filter(|(locked, _)| locked == path) {
            findings.push(locked(*process).in_file(Some(join(path, FileKind::Lock.name()))));
        }
        for file in files_in(subject.log.files(), path) {
            let name = FileName::parse(file.name()).filter(|name| name.leftover.is_none());
            match name.map(|name| name.kind) {
                Some(kind @ FileKind::MetaProperties) => {
                    directory.has_meta_file = true;
                    directory.meta = read_file(file, kind, MetaProperties::read, findings);
                }
                Some(kind) if kind.is_offset_checkpoint() => {
                    read_file(file, kind, read_offset_checkpoint, findings);
                }
                _ => {}
            }
        }
        directory
    }

    /// Notes that it holds `partition`.
    pub fn adopt(&mut self, partition: &Partition) {
        let key = partition.topic.clone().zip(partition.partition);
        self.partitions.extend(key.filter(|_| !partition.is_lone));
    }

    pub fn is_kraft(&self) -> bool {
        self.meta.as_ref().is_some_and(|meta| meta.version == 1)
    }

    fn meta_path(&self) -> String {
        join(&self.path, FileKind::MetaProperties.name())
    }

    fn node_id(&self) -> Option<i32> {
        self.meta.as_ref()?.node_id
    }

    fn cluster_id(&self) -> Option<&str> {
        self.meta.as_ref()?.cluster_id.as_deref()
    }

    fn directory_id(&self) -> Option<&str> {
        self.meta.as_ref()?.directory_id.as_deref()
    }

    fn mismatch(&self, message: String, fix: &str) -> Finding {
        let finding = Finding::error(Code::MetaPropertiesMismatch, message, fix);
        finding.in_file(Some(self.meta_path())).kafka(DOES_NOT_START)
    }
}

fn locked(process_id: Option<u32>) -> Finding {
    let holder = process_id.map_or("Another process".into(), |id| format!("Process {id}"));
    Finding::error(
        Code::DirectoryLocked,
        format!("{holder} holds the directory's .lock, as a running broker does."),
        "If that is the broker, nothing is wrong, but its files change while they are read. Otherwise stop that process. Do not delete the file.",
    )
    .kafka("No other broker starts here: \"Failed to acquire lock on file .lock\".")
}

/// Directories that were found in one folder, and not named one by one, may be several nodes'.
pub(super) fn compare(
    directories: &[LogDirectory],
    node_id: Option<i32>,
    were_found: bool,
    findings: &mut Vec<Finding>,
) {
    let shared = shared_partitions(directories);
    let are_replicas = were_found
        && node_id.is_none()
        && shared.iter().any(|&(_, first, second)| {
            first.node_id() != second.node_id()
                && (first.directory_id().is_none() || first.directory_id() != second.directory_id())
        });
    check_node_ids(directories, node_id, are_replicas, findings);
    check_other_ids(directories, findings);
    for ((topic, partition), first, second) in shared {
        if first.meta.is_some() && first.node_id() == second.node_id() {
            let message = format!("The partition is in {} too.", first.path);
            let fix = "Compare the two with `recordscope diff`, and move the one that is behind out of log.dirs.";
            let finding = Finding::error(Code::DuplicatePartition, message, fix);
            let folder = join(&second.path, &format!("{topic}-{partition}"));
            findings.push(finding.in_file(Some(folder)).kafka(DOES_NOT_START));
        }
    }
}

/// Each partition that two directories hold, and those two.
fn shared_partitions(
    directories: &[LogDirectory],
) -> Vec<(&TopicPartition, &LogDirectory, &LogDirectory)> {
    let (mut holders, mut shared) = (HashMap::new(), Vec::new());
    for directory in directories {
        for key in &directory.partitions {
            shared.extend(holders.insert(key, directory).map(|other| (key, other, directory)));
        }
    }
    shared
}

fn check_node_ids(
    directories: &[LogDirectory],
    configured: Option<i32>,
    are_replicas: bool,
    findings: &mut Vec<Finding>,
) {
    let stored = directories.iter().filter_map(|it| Some((it, it.node_id()?)));
    let Some((first, first_id)) = stored.clone().next() else {
        let message = "No meta.properties with an id was read, so the node id is not checked.";
        let fix = "Give the folders that log.dirs names.";
        return findings
            .extend(configured.map(|_| Finding::warning(Code::MissingFile, message, fix)));
    };
    let (expected, source) = match configured {
        Some(id) => (id, format!("the configured id is {id}")),
        None => (first_id, format!("{} has {first_id}", first.meta_path())),
    };
    for (directory, id) in stored.filter(|&(_, id)| id != expected) {
        let key = directory.meta.as_ref().map_or("", MetaProperties::id_key);
        let message = format!("It has {key} {id}, and {source}.");
        findings.push(match are_replicas {
            true => Finding::warning(
                Code::MetaPropertiesMismatch,
                message + " They hold the same partitions, so they are taken as different nodes.",
                "Nothing is needed, unless both are in one node's log.dirs.",
            )
            .in_file(Some(directory.meta_path())),
            false => directory.mismatch(
                message,
                "Mount the right volume, or configure the stored id. Change the file only if the data really is this node's.",
            ),
        });
    }
}

fn check_other_ids(directories: &[LogDirectory], findings: &mut Vec<Finding>) {
    let cluster = directories.iter().find_map(|it| Some((it.meta_path(), it.cluster_id()?)));
    let is_kraft = directories.iter().any(|directory| {
        directory.meta.as_ref().is_some_and(|meta| meta.version == 1)
            || directory.partitions.iter().any(|(topic, _)| topic == super::seen::METADATA_TOPIC)
    });
    let mut owners = HashMap::new();
    for directory in directories {
        if let (Some(id), Some((path, expected))) = (directory.cluster_id(), &cluster)
            && id != *expected
        {
            findings.push(directory.mismatch(
                format!("It has cluster.id {id}, and {path} has {expected}."),
                "Take the other cluster's directory out of log.dirs. If it holds no data, empty it, and format it with this cluster's id.",
            ));
        }
        if let Some(id) = directory.directory_id()
            && let Some(other) = owners.insert(id, directory)
        {
            findings.push(directory.mismatch(
                format!("It has directory.id {id}, and so has {}.", other.meta_path()),
                "One is a copy of the other. Move the folders that both have out of the copy, and remove its directory.id line: the broker gives it a new one. If its partitions then have no leader, restart it once more.",
            ));
        }
        if is_kraft && !directory.has_meta_file {
            let fix = "Check that the right volume is mounted. Restore the file, or run `kafka-storage.sh format --config server.properties --cluster-id ID --ignore-formatted`. On a controller without controller.quorum.voters, add `--no-initial-controllers`; if its metadata directory is the one, then remove it from the quorum and add it again. If its partitions then have no leader, restart the node once more.";
            let finding =
                Finding::error(Code::MissingFile, "The log directory has no meta.properties.", fix);
            findings.push(
                finding.in_file(Some(directory.meta_path())).kafka("A KRaft node does not start."),
            );
        }
    }
}
