//! A file that cannot be read, and what a broker makes of that.

use std::ops::Range;

use super::FileKind;
use crate::finding::{Code, Finding};

/// Kafka reports the directory as failed before any caller can catch the error.
const DIRECTORY_FAILS: &str = "The broker takes the log directory offline, and shuts down if it has no other. For an entry whose number does not parse, it throws NumberFormatException instead.";
/// These two are read while the logs are loaded, where that exception is caught.
const FAILS_OR_FORGETS: &str = "The broker takes the log directory offline, and shuts down if it has no other. For an entry whose number does not parse, it starts as if the file were empty instead.";

/// Batches in tiered storage have epochs that the local ones do not show.
pub(crate) const RESTORE_EPOCHS: &str = "With the broker down, copy leader-epoch-checkpoint from another replica that is in sync. If the topic is not tiered, `recordscope salvage PARTITION -o OUT` also rebuilds it. On a tiered topic never rebuild or delete it: the broker would delete the remote segments of the epochs that it lacks.";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FileError {
    span: Range<usize>,
    /// Part of a sentence.
    problem: String,
}

impl FileError {
    pub fn at(span: Range<usize>, problem: String) -> Self {
        Self { span, problem }
    }

    /// An error where it stops a broker, and a warning where the broker repairs it by itself.
    pub fn finding(&self, kind: FileKind, file: Option<String>) -> Finding {
        let (fix, kafka) = match kind {
            FileKind::ProducerSnapshot => (
                "Nothing is needed, and the file can be deleted.",
                "The broker deletes it, and rebuilds the producers' state from an earlier snapshot and the log.",
            ),
            FileKind::CleanerOffsets => (
                "With the broker down, delete the file. The cleaner then goes over every compacted log once more, and no data is lost.",
                DIRECTORY_FAILS,
            ),
            FileKind::RecoveryPoints => (
                "With the broker down, delete the file. After an unclean shutdown it then checks every segment, which is slow; verify them first, as it cuts a log at the first damage.",
                FAILS_OR_FORGETS,
            ),
            FileKind::LogStartOffsets => (
                "With the broker down, correct the line or delete the file. Without it, records that DeleteRecords hid in a log's first segment can be read again.",
                FAILS_OR_FORGETS,
            ),
            FileKind::HighWatermarks => (
                "With the broker down, correct the line. If you delete the file, a follower without leader epochs (magic 0 or 1) drops its whole log and copies it again, so first check that other brokers lead its partitions and are in sync.",
                DIRECTORY_FAILS,
            ),
            FileKind::LeaderEpochs => (RESTORE_EPOCHS, DIRECTORY_FAILS),
            FileKind::PartitionMetadata => (
                "With the broker down, copy it from another partition of the topic or another replica. Do not just delete it: a KRaft broker sets a partition without one aside.",
                "The broker fails to load the partition, and does not start or takes the log directory offline.",
            ),
            FileKind::QuorumState => (
                "With the node down, delete the file; it then learns the leader anew. On a controller, do so only while the others have a leader, as it forgets its vote.",
                "The node does not start.",
            ),
            _ => (
                "Restore it, or copy it from another log directory or node, set this node's id, and take out the directory.id line. On a controller without controller.quorum.voters, put back the directory.id that the quorum has for it. If its partitions then have no leader, restart the broker once more.",
                "The directory goes offline. A KRaft node does not start if it holds the metadata log, or is the only one.",
            ),
        };
        let message = format!("The file cannot be read: {}.", self.problem);
        let finding = Finding::error(Code::BadFile, message, fix).in_file(file).kafka(kafka);
        let finding = finding.at(self.span.start as u64..self.span.end as u64);
        if kind == FileKind::ProducerSnapshot { finding.downgraded() } else { finding }
    }
}
