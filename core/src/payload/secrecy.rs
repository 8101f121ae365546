//! Keeps the secrets of the metadata log out of whatever shows or copies bytes undecoded.

use super::Decoding;
use crate::finding::{Code, Finding};
use crate::internal::{Topic, has_secret_within, holds_secret};
use crate::record::{BatchHeader, OwnedRecords, Record, Records};
use crate::source::Origin;
use crate::text::spelt;

/// The bytes that stand for a value with a secret. No segment is built from them.
pub const HIDDEN_VALUE: &[u8] = b"[hidden: a secret, which recordscope was not asked to show]";

/// The format of a value that a raw listing hides.
pub(crate) const HIDDEN_FORMAT: &str = "hidden";

/// The id under which brokers fetch the metadata log.
const METADATA_TOPIC_ID: &str = "AAAAAAAAAAAAAAAAAAAAAQ";

/// Tells which values of one origin must not be shown or copied as they are.
#[derive(Clone, Copy, Debug)]
pub struct Secrecy {
    shows_secrets: bool,
    /// Whether the origin, and not just a value's bytes, shows that this is the metadata log.
    is_metadata: bool,
}

impl Decoding {
    /// The secrecy for the records of `origin`, or for standalone payloads.
    pub fn secrecy(&self, origin: Option<&Origin>) -> Secrecy {
        Secrecy::of_topic(self.options().show_secrets, self.topic_name(origin), origin)
    }
}

impl Secrecy {
    /// The secrecy for a job that has no [`Decoding`].
    pub fn new(show_secrets: bool, origin: &Origin) -> Self {
        Self::of_topic(show_secrets, origin.topic.as_deref().unwrap_or_default(), Some(origin))
    }

    pub(super) fn of_topic(shows_secrets: bool, topic: &str, origin: Option<&Origin>) -> Self {
        let id = origin.and_then(|origin| origin.call.as_ref()?.topic_id.as_deref());
        let is_metadata = topic == Topic::ClusterMetadata.name() || id == Some(METADATA_TOPIC_ID);
        Self { shows_secrets, is_metadata }
    }

    /// Whether a value holds a secret, asked for or not.
    #[inline]
    pub(super) fn finds(self, value: &[u8]) -> bool {
        holds_secret(value, self.is_metadata)
    }

    /// Whether a record's value holds a secret that was not asked for.
    #[inline]
    pub fn hides(self, value: Option<&[u8]>) -> bool {
        value.is_some_and(|value| self.finds(value)) && !self.shows_secrets
    }

    /// A record's value, or [`HIDDEN_VALUE`] in its place.
    #[inline]
    pub fn shown(self, value: Option<&[u8]>) -> Option<&[u8]> {
        if self.hides(value) { Some(HIDDEN_VALUE) } else { value }
    }

    /// Whether bytes that could not be parsed may hold a secret that was not asked for.
    /// `is_among_metadata` says that the batches around them are of the metadata log.
    pub(crate) fn hides_unread(self, bytes: &[u8], is_among_metadata: bool) -> bool {
        !self.shows_secrets && (self.is_metadata || is_among_metadata || has_secret_within(bytes))
    }

    /// Whether a standalone payload, which may be any part of a segment, has a secret that must be
    /// hidden.
    pub(crate) fn hides_within(self, bytes: &[u8]) -> bool {
        self.hides(Some(bytes)) || !self.shows_secrets && has_secret_within(bytes)
    }

    /// For a host that hands over [`Records::body`] whole: a copy, if that has a secret to hide.
    pub fn without_secrets(
        self,
        batch: &BatchHeader,
        records: Records<'_>,
    ) -> Option<OwnedRecords> {
        // The body also holds the records that were not selected.
        let is_partial = records.len() < batch.record_count as usize;
        let has_secret = self.first_hidden(records).is_some()
            || is_partial && self.hides_unread(records.body(), false);
        has_secret.then(|| {
            let mut copy = OwnedRecords::default();
            copy.extend(records.iter().map(|it| Record { value: self.shown(it.value), ..it }));
            copy
        })
    }

    /// The warning of a listing that has hidden the value of one of `records`.
    pub(crate) fn warning(self, records: Records<'_>) -> Option<Finding> {
        let offset = Some(self.first_hidden(records)?);
        Some(
            Self::hidden("Values that hold a secret are hidden, first here.")
                .offsets(offset, offset),
        )
    }

    /// The refusal to write `records` into a segment, if one has a secret to hide.
    pub(crate) fn refusal(self, records: Records<'_>) -> Option<Finding> {
        let offset = Some(self.first_hidden(records)?);
        Some(Self::refused().offsets(offset, offset))
    }

    pub(crate) fn hidden(message: &str) -> Finding {
        Finding::warning(Code::SecretsHidden, message, spelt("To see them, give {--show-secrets}."))
    }

    pub(crate) fn refused() -> Finding {
        Finding::error(
            Code::HoldsSecrets,
            "A record holds a password, a SCRAM credential or a delegation token, which the output would hold too.",
            spelt(
                "To copy it, give {--show-secrets}. For a bug report, `records --redact -o` blanks it.",
            ),
        )
    }

    /// The refusal to build a record from [`HIDDEN_VALUE`].
    pub(crate) fn missing() -> Finding {
        Finding::error(
            Code::SecretsHidden,
            "The value held a secret and was hidden, so its bytes are not here.",
            spelt("Read the records again with {--show-secrets}."),
        )
    }

    #[inline]
    fn first_hidden(self, records: Records<'_>) -> Option<i64> {
        let mut spans = records.spans().iter();
        spans.find(|record| self.hides(record.value.of(records.body()))).map(|it| it.offset)
    }
}
