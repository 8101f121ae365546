//! The files without which a KRaft node does not serve a partition.

use super::Unit;
use super::seen::METADATA_TOPIC;
use super::subject::join;
use crate::broker_files::FileKind;
use crate::finding::{Code, Finding};
use crate::partition::Partition;

pub(super) fn check(Unit { partition, is_kraft, .. }: &Unit) -> Option<Finding> {
    match partition.topic.as_deref().filter(|_| *is_kraft && !partition.is_lone)? {
        METADATA_TOPIC => check_snapshot(partition),
        _ => check_topic_id(partition),
    }
}

fn check_snapshot(partition: &Partition) -> Option<Finding> {
    let start = partition.segments.first()?.base_offset.filter(|&start| start > 0)?;
    if partition.files(FileKind::MetadataSnapshot).any(|(end, _)| end >= Some(start)) {
        return None;
    }
    let message =
        format!("The metadata log starts at offset {start}, and no snapshot reaches that far.");
    let fix = "With the node down, copy the latest .checkpoint file from another node's folder.";
    let finding = Finding::error(Code::MissingFile, message, fix);
    let kafka = "The node does not start: \"Inconsistent snapshot state\".";
    Some(finding.in_file(Some(partition.folder.clone())).kafka(kafka))
}

fn check_topic_id(partition: &Partition) -> Option<Finding> {
    let kind = FileKind::PartitionMetadata;
    if partition.file(kind).is_some() {
        return None;
    }
    let fix =
        "With the broker down, copy it from another partition of the topic or another replica.";
    let finding = Finding::error(Code::MissingFile, "The file with the topic id is missing.", fix)
        .in_file(Some(join(&partition.folder, kind.name())))
        .kafka("From 3.7 on, the broker sets the partition aside as stray when it starts.");
    // A broker writes the file before the first record, and not with the folder.
    Some(if partition.size() > 0 { finding } else { finding.downgraded() })
}
