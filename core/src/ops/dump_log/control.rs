//! The end of a control record's line.

use std::fmt::Write;
use std::ops::Range;

use super::java;
use crate::message_spec::uuid_text;
use crate::record::Record;
use crate::record::control::{ControlType, read_value};
use crate::wire::{Cursor, Observer, Value};

/// `None` if the key or the value is not a control record's.
pub(super) fn describe(record: &Record<'_>) -> Option<String> {
    let kind = ControlType::of(record.key)?;
    let (title, end) = match kind.0 {
        0 => ("endTxnMarker: ABORT", ""),
        1 => ("endTxnMarker: COMMIT", ""),
        2 => return Some("controlType: LEADER_CHANGE(2)".into()),
        3 => ("SnapshotHeader", "}"),
        4 => ("SnapshotFooter", "}"),
        5 => ("KRaftVersion", "}"),
        6 => ("KRaftVoters", "]}"),
        other => return Some(format!("controlType: UNKNOWN({other})")),
    };
    let mut fields = Fields { kind, text: String::new() };
    read_value(&mut Cursor::new(record.value?, 0, &mut fields), kind).ok()?;
    Some(format!("{title} {}{end}", fields.text))
}

/// Writes each field as the parser comes to it.
struct Fields {
    kind: ControlType,
    text: String,
}

impl Observer for Fields {
    fn field(&mut self, name: &'static str, _: Range<usize>, value: Value<'_>) {
        let (before, after) = match name {
            "version" if !self.kind.is_marker() => (r#"{"version":"#, ""),
            "coordinator_epoch" => ("coordinatorEpoch: ", ""),
            "last_contained_log_timestamp" => (r#","lastContainedLogTimestamp":"#, ""),
            "kraft_version" => (r#","kRaftVersion":"#, ""),
            "voter_count" => return self.text.push_str(r#","voters":["#),
            "voter_id" => (r#"{"voterId":"#, ""),
            "directory_id" => (r#","voterDirectoryId":"#, r#","endpoints":["#),
            "name" => (r#"{"name":"#, ""),
            "host" => (r#","host":"#, ""),
            "port" => (r#","port":"#, "}"),
            "min_supported_version" => (r#"],"kRaftVersionFeature":{"minSupportedVersion":"#, ""),
            "max_supported_version" => (r#","maxSupportedVersion":"#, "}}"),
            _ => return,
        };
        let value: serde_json::Value = match value {
            Value::Integer(number) => number.into(),
            Value::Bytes(id) if name == "directory_id" => id.try_into().ok().map(uuid_text).into(),
            Value::Bytes(text) => java::string(text).into(),
        };
        let _ = write!(self.text, "{before}{value}{after}");
    }

    fn enter(&mut self, list: &'static str, index: usize) {
        if index > 0 && list != "tagged_fields" {
            self.text.push(',');
        }
    }
}
