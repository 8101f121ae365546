//! Where a record or a batch is from, in an input that can hold several partitions.

use recordscope_core::source::Origin;
use serde::Serialize;

/// `Place` of `../js/generated/reports.ts`.
#[derive(Serialize)]
pub(crate) struct Place {
    topic: Option<String>,
    partition: Option<i32>,
    #[serde(flatten)]
    call: Option<Call>,
    #[serde(skip_serializing_if = "Option::is_none")]
    offsets_known: Option<bool>,
}

#[derive(Serialize)]
struct Call {
    topic_id: Option<String>,
    api: &'static str,
    api_version: i16,
    client_id: Option<String>,
    correlation_id: Option<i32>,
    refused: Option<&'static str>,
    #[serde(flatten)]
    packet: Option<Packet>,
}

#[derive(Serialize)]
struct Packet {
    connection: Option<String>,
    frame: f64,
    time: Option<f64>,
}

impl Place {
    pub fn of(origin: &Origin) -> Self {
        let call = origin.call.as_ref().map(|call| Call {
            topic_id: call.topic_id.clone(),
            api: call.api,
            api_version: call.api_version,
            client_id: call.client_id.as_deref().map(Into::into),
            correlation_id: call.correlation_id,
            refused: origin.refusal(),
            packet: call.frame.map(|frame| Packet {
                connection: call.connection.as_deref().map(Into::into),
                frame: frame as f64,
                time: call.time.map(|time| time as f64),
            }),
        });
        Self {
            topic: origin.topic.clone(),
            partition: origin.partition,
            call,
            offsets_known: origin.lacks_offsets.then_some(false),
        }
    }
}
