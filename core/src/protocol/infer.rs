//! Tells what a standalone message is. A request says so itself. A response names neither its API
//! nor its version, so every spec is tried, and the one that explains the most wins.

use std::cmp::Reverse;
use std::ops::Range;

use bytes::Bytes;

use super::message::{SIZE_BYTES, declared_size};
use super::{Api, Direction, Message, Start};
use crate::finding::{Code, Finding};
use crate::message_spec::{Field, Role, Scalar, Visitor};
use crate::record::BatchStart;
use crate::text::{as_text, spelt};

/// Room for what later releases add.
const LIKELY_CODES: Range<i64> = -1..200;
const LIKELY_VERSIONS: Range<i16> = 0..40;
/// A quota holds a client back for less than an hour.
const LIKELY_THROTTLES: Range<i64> = 0..3_600_000;
/// Text shorter than this occurs by chance.
const MIN_TEXT_LENGTH: usize = 3;

/// What is known beyond the bytes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Hint {
    pub direction: Option<Direction>,
    pub api_key: Option<i16>,
    pub version: Option<i16>,
}

impl Hint {
    pub fn is_given(self) -> bool {
        self.direction.is_some() || self.api_key.is_some() || self.version.is_some()
    }
}

/// The likeliest reading of a message, and what else fits as well.
#[derive(Clone, Debug)]
pub(crate) struct Inferred {
    pub message: Message,
    /// The versions from the message's own up to this one have the same spec.
    pub last_version: i16,
    pub other_apis: Vec<&'static str>,
}

impl Inferred {
    /// What is wrong with the message, or doubtful about the reading.
    pub fn findings(&self) -> impl Iterator<Item = Finding> + use<> {
        let doubt = (!self.other_apis.is_empty()).then(|| {
            let (name, others) = (self.message.name(), self.other_apis.join(", "));
            let start = self.message.position;
            Finding::warning(
                Code::Assumption,
                format!("A response does not name its API. This is read as: {name}. It also fits {others}."),
                spelt("Give {--api} and {--api-version} as in its request."),
            )
            .at(start..start + self.message.bytes.len() as u64)
        });
        doubt.into_iter().chain(self.message.finding())
    }
}

/// Reads the message that `bytes` start with. `is_framed` says that they surely start with a size.
pub(crate) fn infer(bytes: &Bytes, hint: Hint, is_framed: bool) -> Option<Inferred> {
    let starts = [Start::Size, Start::Body, Start::Header];
    let mut fitting = Vec::new();
    for start in starts {
        let bytes = match declared_size(bytes) {
            _ if start != Start::Size => bytes.clone(),
            Some(size) if size >= 2 * SIZE_BYTES => bytes.slice(..size.min(bytes.len())),
            _ => continue,
        };
        for (direction, api_key, version) in candidates(&bytes, start, hint) {
            let message =
                Message { bytes: bytes.clone(), position: 0, start, direction, api_key, version };
            fitting.extend(rank(&message, hint, is_framed).map(|rank| (rank, message)));
        }
    }
    let best = fitting.iter().map(|(rank, _)| *rank).max()?;
    let mut equals: Vec<_> = fitting.into_iter().filter(|it| it.0 == best).map(|it| it.1).collect();
    // In a tie, prefer the reading that hides a possible credential.
    equals.sort_by_key(|message| !message.may_hold_secret());
    let message = equals.first()?.clone();
    let is_same =
        |other: &&Message| (other.api_key, other.start) == (message.api_key, message.start);
    let last_version = equals.iter().filter(is_same).map(|other| other.version).max()?;
    let others = equals.iter().filter(|other| other.api_key != message.api_key);
    let mut other_apis: Vec<_> = others.filter_map(|other| Some(other.api()?.name)).collect();
    other_apis.sort_unstable();
    other_apis.dedup();
    Some(Inferred { message, last_version, other_apis })
}

/// Directions, API keys and versions, the lowest first.
fn candidates(bytes: &[u8], start: Start, hint: Hint) -> Vec<(Direction, i16, i16)> {
    let mut all = Vec::new();
    let header = bytes.get(if start == Start::Size { SIZE_BYTES } else { 0 }..);
    if let Some(&[a, b, c, d, ..]) = header.filter(|_| start != Start::Body) {
        let (key, version) = (i16::from_be_bytes([a, b]), i16::from_be_bytes([c, d]));
        let is_likely = key >= 0 && LIKELY_CODES.contains(&key.into());
        all.extend((is_likely && LIKELY_VERSIONS.contains(&version)).then_some((
            Direction::Request,
            key,
            version,
        )));
    }
    let has_bare_requests = start == Start::Body && hint.direction == Some(Direction::Request);
    let direction = if has_bare_requests { Direction::Request } else { Direction::Response };
    for api in Api::all() {
        if api.spec(direction).is_some() || hint.api_key == Some(api.key) {
            let (first, last) = hint.version.map_or((0, api.versions.last), |only| (only, only));
            all.extend((first..=last).map(|version| (direction, api.key, version)));
        }
    }
    // Its records vouch for the body of a Produce.
    if let Some(api) =
        Api::from_key(Api::PRODUCE).filter(|_| start == Start::Body && !hint.is_given())
    {
        all.extend((0..=api.versions.last).map(|version| (Direction::Request, api.key, version)));
    }
    all.retain(|&(direction, key, version)| {
        hint.direction.is_none_or(|it| it == direction)
            && hint.api_key.is_none_or(|it| it == key)
            && hint.version.is_none_or(|it| it == version)
    });
    all
}

/// How likely a reading is; greater is likelier. The fields are compared in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_sound: bool,
    is_exact: bool,
    names_itself: bool,
    has_true_size: bool,
    explained: usize,
    surprises: Reverse<usize>,
    has_size: bool,
}

/// Ranks a reading of a message; `None` if it is too unlikely.
fn rank(message: &Message, hint: Hint, is_framed: bool) -> Option<Rank> {
    let mut signs = Signs::of(message);
    let (end, size) = (message.walk(&mut signs), message.bytes.len());
    let has_size = message.start == Start::Size;
    let has_true_size = has_size && declared_size(&message.bytes) == Some(size);
    let names_itself = message.direction == Direction::Request && message.start != Start::Body;
    let is_exact = match end {
        Ok(Some(end)) => end == size && has_size == has_true_size,
        Ok(None) => {
            names_itself
                && has_true_size
                && (signs.has_client
                    || message.api().is_some_and(|api| api.versions.contains(message.version)))
        }
        Err(_) => false,
    };
    let is_known = message.api().is_some_and(|api| api.versions.contains(message.version));
    // Without its size, a Produce header starts as a schema registry's frame does.
    let has_convincing_header =
        signs.has_client && is_known && (has_size || message.api_key != Api::PRODUCE);
    // A client id may be short or missing, and a credential must not be shown as a payload then.
    let is_plain_request = names_itself
        && is_known
        && message.api_key != Api::PRODUCE
        && match message.may_hold_secret() {
            true => is_exact || message.is_cut_short(),
            false => is_exact && signs.explained > 0,
        };
    let is_bare_request =
        message.direction == Direction::Request && !names_itself && !hint.is_given();
    if is_bare_request && !(is_exact && signs.has_batch) {
        return None;
    }
    let is_likely = signs.has_batch
        || is_plain_request
        || has_convincing_header
        || is_exact && (signs.is_convincing() || has_true_size && is_framed || hint.is_given());
    let is_named = hint.api_key.is_some() || names_itself && hint.is_given();
    // A response with a small correlation id and then zeros passes for a Produce of nothing.
    let is_empty_produce = names_itself && message.api_key == Api::PRODUCE && signs.explained == 0;
    // If the user names the API and version and they fit exactly, unusual values do not matter.
    let is_named_by_user = is_exact && hint.api_key.is_some() && hint.version.is_some();
    let is_sound = is_named_by_user || !signs.is_odd && !is_empty_produce;
    (is_likely && (is_sound || has_convincing_header) || is_named).then_some(Rank {
        is_sound,
        is_exact,
        names_itself: names_itself && (is_exact || has_convincing_header),
        has_true_size,
        explained: signs.explained,
        surprises: Reverse(signs.surprises),
        has_size,
    })
}

/// The evidence for and against a reading.
struct Signs<'a> {
    message: &'a Message,
    /// It has a value that Kafka does not send.
    is_odd: bool,
    /// Values that Kafka seldom sends.
    surprises: usize,
    /// The bytes of text and of records.
    explained: usize,
    has_client: bool,
    has_topic: bool,
    has_batch: bool,
    listed_apis: usize,
    long_texts: usize,
}

impl<'a> Signs<'a> {
    fn of(message: &'a Message) -> Self {
        Self {
            message,
            is_odd: false,
            surprises: 0,
            explained: 0,
            has_client: false,
            has_topic: false,
            has_batch: false,
            listed_apis: 0,
            long_texts: 0,
        }
    }

    /// Whether other data is unlikely to parse this well by chance.
    fn is_convincing(&self) -> bool {
        self.has_client || self.has_topic || self.listed_apis >= 10 || self.long_texts >= 3
    }

    fn text(&mut self, field: &Field, bytes: &[u8]) {
        let is_legal = |byte: &u8| byte.is_ascii_alphanumeric() || b"._-".contains(byte);
        let is_long = bytes.len() >= MIN_TEXT_LENGTH && as_text(bytes).is_some();
        self.is_odd |= as_text(bytes).is_none();
        self.explained += bytes.len();
        self.long_texts += usize::from(is_long);
        if field.role == Role::Topic {
            self.is_odd |= bytes.is_empty();
            self.has_topic |= is_long && bytes.iter().all(is_legal);
        }
        self.has_client |= field.role == Role::ClientId && is_long;
    }

    fn records(&mut self, bytes: &[u8]) {
        let Some(peeked) = BatchStart::peek_plausible(bytes).filter(|_| bytes.len() >= 26) else {
            return;
        };
        self.has_batch |= !self.is_odd;
        self.explained += bytes.len();
        // An older fetch would have been converted down.
        let least_version = [0, 2, 4][usize::from(peeked.magic)];
        self.surprises +=
            usize::from(self.message.api_key == Api::FETCH && self.message.version < least_version);
    }
}

impl<'a> Visitor<'a> for Signs<'a> {
    fn value(&mut self, field: &'static Field, value: Scalar<'a>, span: Range<usize>) {
        match (field.role, value) {
            (_, Scalar::Text(text)) => self.text(field, text),
            (_, Scalar::Bool(_)) => self.is_odd |= self.message.bytes[span.start] > 1,
            (Role::Error, Scalar::Int(code)) => {
                self.is_odd |= !LIKELY_CODES.contains(&code);
                self.surprises += usize::from(code != 0);
            }
            (Role::Partition, Scalar::Int(partition)) => self.is_odd |= partition < 0,
            (Role::ApiKey, Scalar::Int(key)) => {
                self.listed_apis += usize::from(key > 0 && LIKELY_CODES.contains(&key))
            }
            (_, Scalar::Int(time)) if field.name == "throttleTimeMs" => {
                self.is_odd |= !LIKELY_THROTTLES.contains(&time);
                self.surprises += usize::from(time != 0);
            }
            _ => {}
        }
    }

    fn unknown_tag(&mut self, _: u32, _: &'a [u8], _: Range<usize>) {
        self.surprises += 1;
    }

    /// Records are taken from their length, which is there even if the message ends early.
    fn detail(
        &mut self,
        field: Option<&'static Field>,
        _: &'static str,
        size: i64,
        at: Range<usize>,
    ) {
        if field.is_some_and(|field| field.role == Role::Records) {
            let rest = &self.message.bytes[at.end..];
            self.records(&rest[..size.clamp(0, rest.len() as i64) as usize]);
        }
    }
}
