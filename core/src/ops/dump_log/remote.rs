//! A record of `__remote_log_metadata`, as Java prints the object that it is read into.

use crate::internal::InternalRecord;
use crate::message_spec::{Value, uuid_text};

pub(super) fn text(InternalRecord { name, data, .. }: &InternalRecord) -> String {
    let fields = match *name {
        "RemoteLogSegmentMetadataRecord" => {
            "remoteLogSegmentId startOffset endOffset brokerId maxTimestampMs eventTimestampMs \
             segmentLeaderEpochs segmentSizeInBytes customMetadata state txnIdxEmpty"
        }
        "RemoteLogSegmentMetadataUpdateRecord" => {
            "remoteLogSegmentId customMetadata state eventTimestampMs brokerId"
        }
        "RemotePartitionDeleteMetadataRecord" => "topicPartition state eventTimestampMs brokerId",
        _ => {
            "segmentId startOffset endOffset maxTimestampMs segmentLeaderEpochs segmentSizeInBytes \
             customMetadata state txnIdxEmpty"
        }
    };
    let fields = fields.split(' ').map(|name| format!("{name}={}", field(data, name)));
    format!("{}{{{}}}", name.trim_end_matches("Record"), Vec::from_iter(fields).join(", "))
}

fn field(data: &Value, name: &str) -> String {
    let uuid = |value: &Value| uuid_text(value.uuid().unwrap_or_default());
    let partition = |owner: &Value| {
        let it = owner.get("topicIdPartition");
        let topic = it.get("name").text().unwrap_or_default();
        format!("{}:{topic}-{}", uuid(it.get("id")), it.get("partition").int())
    };
    match (name, data.get(name)) {
        ("remoteLogSegmentId", id) => {
            format!(
                "RemoteLogSegmentId{{topicIdPartition={}, id={}}}",
                partition(id),
                uuid(id.get("id"))
            )
        }
        ("topicPartition", _) => partition(data),
        ("segmentId", id) => uuid(id),
        ("segmentLeaderEpochs", epochs) => {
            let pair = |it: &Value| (it.get("leaderEpoch").int(), it.get("offset").int());
            let sorted = std::collections::BTreeMap::from_iter(epochs.items().iter().map(pair));
            let pairs = sorted.iter().map(|(epoch, offset)| format!("{epoch}={offset}"));
            format!("{{{}}}", Vec::from_iter(pairs).join(", "))
        }
        ("customMetadata", Value::Bytes(bytes)) => {
            format!("Optional[CustomMetadata{{{} bytes}}]", bytes.len())
        }
        ("customMetadata", _) => "Optional.empty".into(),
        ("state", _) => {
            let state =
                data.symbol("remoteLogSegmentState").or(data.symbol("remotePartitionDeleteState"));
            state.unwrap_or("null").into()
        }
        ("txnIdxEmpty", _) => matches!(data.get("txnIndexEmpty"), Value::Bool(true)).to_string(),
        (_, number) => number.int().to_string(),
    }
}
