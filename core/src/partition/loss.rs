//! What it means that a segment ends before it should.

use std::io::ErrorKind;

use crate::finding::{Code, Finding, Severity};
use crate::record::RESTORE;
use crate::source::ReadError;

pub(super) const READ_A_COPY: &str =
    "A running broker does this. Run the command again, or on a copy.";

/// The finding for a failure that a running broker explains. A standalone file must at least exist.
pub(crate) fn changed_file(error: &ReadError, is_lone: bool) -> Option<Finding> {
    let message = match error.cause.kind() {
        ErrorKind::NotFound if !is_lone => {
            "The segment was deleted or replaced after the folder was listed, so its records are missing."
        }
        ErrorKind::UnexpectedEof => {
            "The segment was truncated while it was being read, so some of its records are missing."
        }
        _ => return None,
    };
    let finding =
        Finding::error(Code::FileChanged, message, READ_A_COPY).in_file(error.file.clone());
    Some(Finding { has_shrunk: error.cause.kind() == ErrorKind::UnexpectedEof, ..finding })
}

/// An end that is normal for an active segment is a loss, up to `next_base`, in a closed one.
pub(super) fn judge_closed_end(finding: &mut Finding, next_base: i64) {
    if !matches!(finding.code, Code::TruncatedBatch | Code::ZeroTail) {
        return;
    }
    if finding.first_offset.is_some_and(|first| first < next_base) {
        finding.last_offset = Some(next_base - 1);
    }
    finding.severity = Severity::Error;
    finding.message += " The segment is closed, so no write was under way.";
    finding.fix = format!("{RESTORE} `recordscope salvage` writes the rest without it.");
    let kafka =
        "Consumers get stuck here. A broker that recovers this segment deletes all later ones.";
    finding.kafka = Some(kafka.into());
}
