//! One input of a verification, and what there is to check in it.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::directories::LogDirectory;
use super::seen::METADATA_TOPIC;
use super::{Unit, VerifyReport, names, walk};
use crate::broker_files::marks_log_directory;
use crate::broker_files::{FileKind, FileName};
use crate::finding::{Code, Finding};
use crate::log::Log;
use crate::ops::file::BrokerFile;
use crate::partition::Partition;
use crate::scan::{Filter, Piece, Stream};
use crate::source::{File, Origin, split_path};

/// An input, with what only a file system can tell about it.
#[derive(Clone)]
pub struct Subject {
    name: String,
    pub(super) log: Log,
    /// The paths of the folders in its log directories, empty and unreadable ones too.
    pub(super) folders: Vec<String>,
    /// The log directories whose `.lock` is held, and by which process if that is known.
    pub(super) locks: Vec<(String, Option<u32>)>,
}

#[derive(Default)]
pub(super) struct Survey {
    pub directories: Vec<LogDirectory>,
    pub units: Vec<Unit>,
}

impl Subject {
    /// Among several subjects, `name` goes before the paths in findings.
    pub fn new(name: impl Into<String>, log: Log) -> Self {
        Self { name: name.into(), log, folders: Vec::new(), locks: Vec::new() }
    }

    /// The paths of the log directories in it; an empty one is the input itself.
    pub fn log_directories(&self) -> Vec<String> {
        let marks = self.log.files().iter().filter(|file| marks_log_directory(file.name()));
        let paths = marks.map(File::folder).filter(|&path| self.log.is_folder() && path != "..");
        paths.collect::<BTreeSet<_>>().into_iter().map(Into::into).collect()
    }

    /// Notes a folder in one of [`Subject::log_directories`]. Those with files are known already.
    pub fn add_folder(&mut self, log_directory: &str, name: &str) {
        self.folders.push(join(log_directory, name));
    }

    /// Notes that a process holds the `.lock` of one of [`Subject::log_directories`].
    pub fn add_lock(&mut self, log_directory: &str, process_id: Option<u32>) {
        self.locks.push((log_directory.into(), process_id));
    }

    pub(super) fn prefix(&self, is_among_several: bool) -> String {
        match (is_among_several, self.log.is_folder()) {
            (false, _) => String::new(),
            (true, true) => format!("{}/", self.name.trim_end_matches('/')),
            (true, false) => join(split_path(&self.name).0, ""),
        }
    }

    /// Checks all that needs no segment to be read.
    pub(super) fn survey(
        &self,
        prefix: &Arc<str>,
        findings: &mut Vec<Finding>,
        report: &mut VerifyReport,
    ) -> Survey {
        let unit = |partition| Unit { partition, prefix: prefix.clone(), is_kraft: false };
        if let Some(file) = BrokerFile::of(&self.log) {
            match file.report() {
                Ok(report) => findings.extend(report.findings),
                Err(error) => findings.push(super::unreadable(&error)),
            }
            return Survey::default();
        }
        let Some(directory) = self.log.directory() else {
            let partition = Partition::without_files();
            return Survey { units: vec![unit(Arc::new(partition))], ..Survey::default() };
        };
        let paths = self.log_directories();
        let mut directories: Vec<_> =
            paths.iter().map(|path| LogDirectory::read(self, path, prefix, findings)).collect();
        names::check(self, directory, &paths, findings, report);
        let copies = directory.replicas.iter().flat_map(|it| &it.each).flat_map(|it| &it.findings);
        let copies = copies.filter(|finding| finding.code == Code::CopyLeftOut);
        for finding in directory.findings.iter().map(|(_, finding)| finding).chain(copies) {
            // A name that stops the broker has been reported as that.
            if findings.iter().all(|other| other.file != finding.file) {
                findings.push(finding.clone());
            }
        }

        // Snapshots come first, as the log after them has the last word on a topic's id.
        let snapshots = directory.files.iter().filter(|_| self.log.is_folder());
        let mut units: Vec<_> = snapshots.filter_map(as_snapshot).map(unit).collect();
        for partition in &directory.partitions {
            let parent = split_path(&partition.folder).0;
            let holder = paths.binary_search_by(|path| path.as_str().cmp(parent)).ok();
            holder.into_iter().for_each(|index| directories[index].adopt(partition));
            let partition = partition.in_offset_order();
            // A log directory has reported what is wrong with its checkpoints.
            let is_new = |it: &&Finding| holder.is_none() || it.code == Code::BadFileName;
            findings.extend(partition.findings.iter().filter(is_new).cloned());
            let is_kraft = holder.is_some_and(|index| directories[index].is_kraft());
            units.push(Unit { is_kraft, ..unit(partition.clone()) });
        }
        Survey { directories, units }
    }

    pub(super) fn pieces(&self, units: &[Unit]) -> Stream<Piece> {
        if self.log.directory().is_none() {
            return self.log.pieces(&Filter::default());
        }
        let partitions: Vec<_> = units.iter().map(|unit| unit.partition.clone()).collect();
        let options = self.log.options;
        Box::new(partitions.into_iter().flat_map(move |partition| walk(partition, options)).map(Ok))
    }
}

fn as_snapshot(file: &File) -> Option<Arc<Partition>> {
    FileName::parse(file.name())
        .filter(|name| name.kind == FileKind::MetadataSnapshot && name.leftover.is_none())
        .filter(|name| name.offset.is_some() || file.name() == "bootstrap.checkpoint")?;
    let (path, topic) = (Some(file.path().into()), Some(METADATA_TOPIC.into()));
    let origin = Origin { file: path, topic, ..Origin::default() };
    Some(Arc::new(Partition::lone(file.clone(), Arc::new(origin))))
}

pub(super) fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { format!("{folder}/{name}") }
}
