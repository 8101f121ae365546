//! Puts an obstacle into words: what each side says, and the ways out.

use serde::Serialize;

use super::rules::{Obstacle, Pairing};
use super::survey::{Facts, Spot};
use super::versions::magic_of_fetch;
use crate::finding::{Code, Finding, Severity};
use crate::text::{Count, list_some};

const RETRIES: &str = "It logs \"Unknown error fetching data\" (the Scala consumer: UnknownException), and retries for ever.";

/// How a fetch fails.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(rename = "FetchFailure"))]
#[non_exhaustive]
pub struct Failure {
    /// The offset of the first record at fault, which may be later in the batch that sticks.
    pub cause_offset: Option<i64>,
    /// The first offset from which a fetch gets past this batch; `None` if no fetch succeeds.
    pub resume_offset: Option<i64>,
    /// The error code in the response; `None` if the response has no error, or there is none.
    pub error_code: Option<i16>,
    /// That code's name.
    pub error_name: Option<&'static str>,
    /// What the broker logs, starting with the level; `None` if it logs nothing.
    pub broker_log: Option<String>,
    /// What the client does.
    pub client_effect: String,
    /// What would help; any one is enough.
    pub ways_out: Vec<String>,
}

impl Failure {
    fn new(client_effect: impl Into<String>, ways_out: &[&str]) -> Self {
        Self {
            client_effect: client_effect.into(),
            ways_out: ways_out.iter().map(|&way| way.into()).collect(),
            ..Self::default()
        }
    }

    fn answered(self, code: i16, name: &'static str) -> Self {
        Self { error_code: Some(code), error_name: Some(name), ..self }
    }

    fn logged(self, line: impl Into<String>) -> Self {
        Self { broker_log: Some(line.into()), ..self }
    }

    fn in_words(&self) -> String {
        let log = self.broker_log.as_ref().map_or("The broker logs nothing.".into(), |line| {
            format!("The broker logs \"{line}\".")
        });
        let code = self
            .error_code
            .zip(self.error_name)
            .map(|(code, name)| format!("The client gets error code {code} ({name})."));
        [Some(log), code, Some(self.client_effect.clone())]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" ")
    }
}

pub(super) fn describe(
    obstacle: Obstacle,
    spot: Option<&Spot>,
    pairing: &Pairing,
    facts: &Facts,
) -> Option<(Failure, Finding)> {
    let Some((code, message, mut failure)) = wording(obstacle, spot, pairing, facts) else {
        return facts.damage.as_ref().map(describe_damage);
    };
    let is_one_batch = matches!(
        obstacle,
        Obstacle::Headers
            | Obstacle::ZstdNotConvertible
            | Obstacle::UnknownCodec { .. }
            | Obstacle::FetchTooSmall
    );
    if let Some(spot) = spot.filter(|_| is_one_batch && !pairing.config.is_zstd) {
        (failure.cause_offset, failure.resume_offset) =
            (Some(spot.cause.0), spot.cause.1.checked_add(1));
    }
    let mut finding =
        Finding::error(code, message, failure.ways_out.join(" ")).kafka(failure.in_words());
    if let Some(spot) = spot {
        finding = finding.in_file(spot.file.clone()).at(spot.span.clone());
        finding =
            finding.offsets(Some(spot.first_offset), failure.cause_offset.and(Some(spot.cause.1)));
    }
    Some((failure, finding))
}

fn describe_damage(damage: &Finding) -> (Failure, Finding) {
    let effect = damage.kafka.as_deref().unwrap_or("It cannot read these bytes.");
    let failure = Failure {
        cause_offset: damage.first_offset,
        resume_offset: damage.last_offset.and_then(|last| last.checked_add(1)),
        ..Failure::new(effect, &[&damage.fix])
    };
    (failure, Finding { severity: Severity::Error, ..damage.clone() })
}

/// `None` for damage, which has a finding of its own.
fn wording(
    obstacle: Obstacle,
    spot: Option<&Spot>,
    pairing: &Pairing,
    facts: &Facts,
) -> Option<(Code, String, Failure)> {
    const TO_0_11: &str = "Upgrade the consumer to 0.11 or later, which needs no conversion.";
    const TO_2_1: &str = "Upgrade the consumer to 2.1 or later, which reads zstd.";
    const OTHER_CODEC: &str = "Or have producers use another codec; `recordscope convert --compression` rewrites a copy of what is stored.";
    let (broker, fetch) = (pairing.broker, pairing.fetch());
    let magic = magic_of_fetch(fetch);
    let compression_error = |failure: Failure| failure.answered(76, "UNSUPPORTED_COMPRESSION_TYPE");
    Some(match obstacle {
        Obstacle::Headers => {
            let names = list_some(facts.header_names.iter());
            let stop = format!("Or stop adding the headers ({names}), and move the consumer past the records that have them.");
            let ways_out = [TO_0_11, "Or upgrade the broker to one that drops headers: 1.0.2, 1.1.1, or 2.0 to 3.9.", &stop];
            let failure = Failure::new(format!("Every partition in the request fails, and so does an earlier fetch that reaches this batch. {RETRIES}"), &ways_out);
            let error = format!("Magic v{magic} does not support record headers");
            let message = format!(
                "{error}: the record at offset {} has headers, and broker {broker} throws when it converts them for Fetch {fetch}.",
                spot.map_or(0, |spot| spot.cause.0)
            );
            let failure = failure.logged(format!("ERROR Error when handling request … java.lang.IllegalArgumentException: {error}"));
            (Code::HeadersUnsupported, message, failure.answered(-1, "UNKNOWN_SERVER_ERROR"))
        }
        Obstacle::Damage => return None,
        Obstacle::FetchRemoved => (
            Code::FetchVersionUnsupported,
            format!("Kafka 4.0 removed Fetch 0 to 3, so broker {broker} does not serve Fetch {fetch} at all."),
            Failure::new(
                "The connection is closed, with no error code.",
                &["Upgrade the consumer: 0.11 is the least that can fetch, and 2.1 the least that Kafka 4 supports.", "Or keep the broker on 3.9."],
            )
            .logged(format!("ERROR Closing socket … UnsupportedVersionException: Received request for api with key 1 (Fetch) and unsupported version {fetch}")),
        ),
        Obstacle::FetchTooNew => (
            Code::FetchVersionUnsupported,
            format!("The client needs Fetch {fetch}, but broker {broker} knows only versions up to {}.", broker.newest_fetch()),
            Failure::new(
                "A client that asks for the broker's versions gives up with UnsupportedVersionException. For one that does not, the broker closes the connection, or before 0.10.2 misreads the request.",
                &["Upgrade the broker.", "Or use a client that is no newer than the broker."],
            ),
        ),
        Obstacle::BrokerTooOld { needs } => (
            Code::BrokerTooOld,
            format!("Broker {broker} is older than {needs}, so it cannot have stored this data."),
            Failure::new(
                "If the files were put there, it is sent bytes that the broker cannot check or convert.",
                &["Use a newer broker.", "Or rewrite the data for this one with `recordscope convert`."],
            ),
        ),
        Obstacle::ZstdTopic => (
            Code::ZstdUnsupported,
            format!("The topic has compression.type=zstd, so the broker refuses Fetch {fetch}, and any other below 10, whatever the data."),
            compression_error(Failure::new(RETRIES, &[TO_2_1, "Or change the topic's compression.type, and move the consumer past what was stored as zstd."]))
                .logged("TRACE Fetching messages is disabled for ZStandard compressed partition"),
        ),
        Obstacle::ZstdNotConvertible => (
            Code::ZstdUnsupported,
            format!("This batch is compressed with zstd, which the broker cannot convert to magic {magic} for Fetch {fetch}."),
            compression_error(Failure::new(format!("It gets the batches before this one. {RETRIES}"), &[TO_2_1, OTHER_CODEC]))
                .logged("TRACE UnsupportedCompressionTypeException: Down-conversion of zstandard-compressed batches is not supported"),
        ),
        Obstacle::ConversionDisabled => (
            Code::ConversionDisabled,
            format!("Fetch {fetch} needs magic {magic}, and the topic has message.downconversion.enable=false."),
            Failure::new("The Java consumer throws \"Unexpected error code 35 while fetching data\"; before 0.10 it retries for ever.", &[TO_0_11, "Or set message.downconversion.enable=true."])
                .answered(35, "UNSUPPORTED_VERSION")
                .logged(format!("TRACE Conversion to message format {magic} is disabled for partition")),
        ),
        Obstacle::RawNewerMagic => (
            Code::ClientCannotRead,
            format!("This batch is newer than the topic's message.format.version, which the broker trusts: it sends it unconverted to a client that reads magic {magic}."),
            Failure::new("It reports a corrupt record, or misreads it.", &[TO_0_11, "Or raise message.format.version to the format that is on the disk."]),
        ),
        Obstacle::UnknownCodec { codec, id, since } => (
            Code::ClientCannotRead,
            format!("This batch is compressed with {codec}. The broker sends it so, but clients before {since} cannot read that."),
            Failure::new(
                format!("It throws on every poll, because it knows no compression type id {id}."),
                &[&format!("Upgrade the consumer to {since} or later."), OTHER_CODEC],
            ),
        ),
        Obstacle::FetchTooSmall => (
            Code::FetchTooSmall,
            too_large_for_fetch(spot, pairing.max_bytes.unwrap_or_default()),
            Failure::new("It gets no error, only the unconverted start of the batch, and reports a message that is too large.", &[RAISE_FETCH_SIZE]),
        ),
    })
}

pub(super) const RAISE_FETCH_SIZE: &str = "Raise the consumer's max.partition.fetch.bytes (fetch.message.max.bytes in the Scala consumer).";

pub(super) fn too_large_for_fetch(spot: Option<&Spot>, fetch_size: u64) -> String {
    let size = Count(spot.map_or(0, |spot| spot.span.end - spot.span.start), "byte");
    format!(
        "The batch takes {size}, more than a fetch of {}, and Fetch 0 to 2 never gets more than it asks for.",
        Count(fetch_size, "byte")
    )
}
