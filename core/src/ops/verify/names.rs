//! What the names of files and folders alone show to be wrong.

use std::collections::BTreeSet;

use super::subject::join;
use super::{Subject, VerifyReport};
use crate::broker_files::{FileKind, FileName, FolderName};
use crate::finding::{Code, Finding};
use crate::partition::{Directory, Partition};
use crate::source::{File, split_path};
use crate::text::Count;

/// Tiered storage keeps copies of remote indexes here, beside the partitions.
const REMOTE_INDEXES: &str = "remote-log-index-cache";

pub(super) fn check(
    subject: &Subject,
    directory: &Directory,
    log_directories: &[String],
    findings: &mut Vec<Finding>,
    report: &mut VerifyReport,
) {
    report.leftovers += directory.leftovers().count() as u64;
    for path in log_directories {
        check_folders(subject, directory, path, findings);
    }
    if let [first, others @ ..] = subject.log.compressed_files() {
        let message = format!(
            "The folder has {}, of which this is the first. They are checked as if decompressed.",
            Count(others.len() as u64 + 1, "compressed file")
        );
        let finding =
            Finding::warning(Code::MissingFile, message, "Decompress them before a broker starts.");
        let kafka = "The broker ignores them, so consumers skip the records of such a segment.";
        findings.push(finding.in_file(Some(first.clone())).kafka(kafka));
    }
    for partition in directory.partitions.iter().filter(|it| it.is_brokers()) {
        report.leftovers += partition.leftovers.len() as u64;
        let files = files_in(&directory.files, &partition.folder);
        findings.extend(files.iter().filter_map(|file| check_name(file, partition)));
    }
}

/// `files` are sorted by folder.
pub(super) fn files_in<'a>(files: &'a [File], folder: &str) -> &'a [File] {
    let rest = &files[files.partition_point(|file| file.folder() < folder)..];
    &rest[..rest.partition_point(|file| file.folder() == folder)]
}

fn check_folders(
    subject: &Subject,
    directory: &Directory,
    path: &str,
    findings: &mut Vec<Finding>,
) {
    // Without it, this may be a copy among other things.
    let meta_properties = FileKind::MetaProperties.name();
    let is_whole = files_in(&directory.files, path).iter().any(|it| it.name() == meta_properties);
    let with_files = directory.files.iter().map(File::folder);
    let folders = with_files.chain(subject.folders.iter().map(String::as_str)).map(split_path);
    let names: BTreeSet<_> = folders
        .filter(|&(parent, name)| parent == path && !matches!(name, "" | ".." | REMOTE_INDEXES))
        .collect();
    for (_, name) in names {
        let finding = match FolderName::parse(name).map(|folder| folder.leftover) {
            None if is_whole => Finding::error(
                Code::BadFileName,
                "The folder is in a log directory, and is not named TOPIC-PARTITION.",
                "Move it out of the log directory. If it is lost+found, keep the data in a folder below the top of the volume.",
            )
            .kafka("The broker does not start: \"is not in the form of topic-partition\"."),
            Some(Some("-future")) => Finding::warning(
                Code::LeftoverFile,
                "The partition was being moved here from another log directory. This copy is not checked.",
                "Nothing is needed: the broker goes on with the move.",
            ),
            Some(Some("-stray")) => Finding::warning(
                Code::LeftoverFile,
                "The broker set this partition aside, as the controller does not assign it here. It is not checked.",
                "To read it, give recordscope this folder. Delete it once nothing in it is needed.",
            ),
            _ => continue,
        };
        findings.push(finding.in_file(Some(join(path, name))));
    }
}

fn check_name(file: &File, partition: &Partition) -> Option<Finding> {
    let name =
        FileName::parse(file.name()).filter(|name| name.kind <= FileKind::ProducerSnapshot)?;
    let base = name.offset.filter(|&offset| file.name() == name.kind.name_at(offset));
    let has_segment =
        || partition.segments.binary_search_by_key(&base, |it| it.base_offset).is_ok();
    let finding = match (name.leftover, name.kind) {
        (Some(".swap"), FileKind::Log) => Finding::warning(
            Code::LeftoverFile,
            "Compaction was interrupted as it swapped this segment in.",
            "Leave it: the broker finishes or undoes the swap when it starts, and it is read here as it will be then.",
        ),
        (Some(".cleaned"), FileKind::Log) => Finding::warning(
            Code::LeftoverFile,
            "Compaction is writing this segment, or was interrupted. It is not checked.",
            "Nothing is needed: the broker deletes it when it starts.",
        ),
        (Some(_), _) => return None,
        (None, FileKind::ProducerSnapshot) if name.offset.is_some() => return None,
        _ if base.is_none() => Finding::error(
            Code::BadFileName,
            "The file is in a partition's folder, and is not named by a base offset in 20 digits.",
            "Move it out of the log directory, or give it its name back.",
        )
        .kafka("The broker fails to load the partition."),
        (None, kind) if kind != FileKind::Log && !has_segment() => Finding::warning(
            Code::LeftoverFile,
            "The index has no segment.",
            "If the segment was not deleted on purpose, take it from another replica.",
        )
        .kafka("The broker deletes the index when it starts."),
        _ => return None,
    };
    Some(finding.in_file(Some(file.path().into())))
}
