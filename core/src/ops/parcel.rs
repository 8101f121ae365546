//! A batch with its place, in a form that can go to another process.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::batches::OwnedBatch;
use crate::error::Error;
use crate::protocol::KafkaError;
use crate::record::{BatchHeader, Decoder, Transaction};
use crate::scan::ReadOptions;
use crate::source::{Call, Origin};
use crate::wire::Cursor;

/// All that is known of a batch beside its bytes.
#[derive(Serialize, Deserialize)]
pub struct Label {
    place: (Option<String>, Option<String>, Option<i32>, bool),
    position: u64,
    crc_valid: bool,
    transaction: Option<String>,
    api: Option<(String, i16, Option<String>)>,
    client: [Option<String>; 3],
    numbers: (Option<i32>, Option<u64>, Option<i64>),
}

impl Label {
    /// That of a batch at `position` of `origin`.
    pub fn new(
        origin: &Origin,
        position: u64,
        crc_valid: bool,
        transaction: Option<Transaction>,
    ) -> Self {
        let call = origin.call.as_deref().cloned().unwrap_or_default();
        Self {
            place: (
                origin.file.clone(),
                origin.topic.clone(),
                origin.partition,
                origin.lacks_offsets,
            ),
            position,
            crc_valid,
            transaction: transaction.map(|it| it.name().into()),
            api: origin
                .call
                .as_ref()
                .map(|it| (it.api.into(), it.api_version, it.refusal.map(Into::into))),
            client: [
                call.client_id.as_deref(),
                call.topic_id.as_deref(),
                call.connection.as_deref(),
            ]
            .map(|it| it.map(Into::into)),
            numbers: (call.correlation_id, call.frame, call.time),
        }
    }

    /// The batch again.
    pub fn open(self, bytes: Bytes, options: ReadOptions) -> Result<(OwnedBatch, Origin), Error> {
        let Self { place, position, crc_valid, client, numbers, .. } = self;
        let ((file, topic, partition, lacks_offsets), (correlation_id, frame, time)) =
            (place, numbers);
        let [client_id, topic_id, connection] = client;
        let call = self.api.map(|(api, api_version, refusal)| Call {
            api: ["produce", "fetch", "share_fetch"]
                .into_iter()
                .find(|it| *it == api)
                .unwrap_or_default(),
            api_version,
            refusal: refusal.and_then(|it| Some(KafkaError::from_name(&it)?.name)),
            client_id: client_id.map(Into::into),
            connection: connection.map(Into::into),
            correlation_id,
            topic_id,
            frame,
            time,
        });
        // Only decoding tells all of an old wrapper's header.
        let opened = Decoder::default().open(&bytes, options.batch_size_limit()).map(|it| it.0);
        let header = opened.or_else(|_| BatchHeader::read(&mut Cursor::new(&bytes, 0, &mut ())));
        let header = header.map_err(|_| Error::Invalid("the bytes are no batch".into()))?;
        let transaction = self.transaction.and_then(|it| it.parse().ok());
        let origin = Origin {
            file,
            topic,
            partition,
            lacks_offsets,
            call: call.map(Box::new),
            ..Origin::default()
        };
        Ok((OwnedBatch { position, bytes, header, crc_valid, transaction }, origin))
    }
}
