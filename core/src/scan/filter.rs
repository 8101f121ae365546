//! Which records to read.

use std::convert::Infallible;
use std::str::FromStr;

use memchr::memmem::Finder;
use regex::bytes::{Regex, RegexBuilder};

use serde::Deserialize;

use super::{Job, Marks, Prepared};
use crate::options::{
    Choice, HeaderPairs, Partitions, Since, TextOrBytes, Topics, Until, WantedHeaders, by_name,
};
use crate::record::{BatchHeader, Record, Transaction};
use crate::source::Origin;

/// Conditions that must all hold. Bounds are inclusive. The default selects every data record.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(rename = "Filters"))]
#[serde(default)]
pub struct Filter {
    /// The lowest offset.
    pub from_offset: Option<i64>,
    /// The highest offset.
    pub to_offset: Option<i64>,
    /// The earliest timestamp. Records without one never match a bound on time.
    #[serde(with = "Since")]
    pub since: Option<i64>,
    /// The latest timestamp.
    #[serde(with = "Until")]
    pub until: Option<i64>,
    /// Only these topics. For decoding an input that names none, the topic that it is from.
    #[serde(with = "Topics")]
    pub topic: Choice<String>,
    /// Only these partitions.
    #[serde(with = "Partitions")]
    pub partition: Choice<i32>,
    /// In a capture, only what this API carried, such as `produce` or `fetch`.
    pub api: Option<String>,
    /// In a capture, only what the client of this id sent or received.
    pub client_id: Option<String>,
    /// The exact key, as stored or as shown. A string stands for its UTF-8 bytes.
    #[serde(with = "TextOrBytes")]
    pub key: Option<Vec<u8>>,
    /// Headers that a record must have, each with its exact value or with any.
    #[serde(rename = "header", with = "WantedHeaders")]
    pub headers: HeaderPairs,
    /// Text or a regular expression, looked for in the key, the value and the headers, as stored
    /// and as shown.
    pub grep: Option<Pattern>,
    /// A condition on the table's columns, as after SQL's `WHERE`.
    #[serde(rename = "where")]
    pub condition: Option<String>,
    /// Whether transaction markers and other control records are selected too.
    pub control: bool,
    /// Which records of transactions count. Tables and counts default to `skip_aborted`; all else keeps all.
    pub isolation: Option<Isolation>,
    /// Whether a partition's records from before its log start offset are selected too.
    pub include_deleted: bool,
    /// Stop after this many. Applied after `tail`.
    pub limit: Option<u64>,
    /// Only the last this many.
    pub tail: Option<u64>,
    /// What the job needs to know of transactions, whatever the isolation.
    #[doc(hidden)]
    #[serde(skip)]
    pub marks: Marks,
    #[doc(hidden)]
    #[serde(skip)]
    pub prepared: Prepared,
}

/// A consumer's `isolation.level`, or one between the two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Isolation {
    /// Every record.
    #[default]
    ReadUncommitted,
    /// No aborted record, and nothing from the last stable offset on.
    ReadCommitted,
    /// Every record that is not proven aborted, with warnings that count those left out and those
    /// still open. The high watermark plays no part.
    SkipAborted,
}

impl Isolation {
    /// Whether it leaves out a batch of `origin` with this outcome.
    #[inline]
    pub(super) fn hides(self, origin: &Origin, transaction: Option<Transaction>) -> bool {
        match self {
            Self::ReadUncommitted => false,
            Self::ReadCommitted => !Transaction::is_committed_write(transaction, origin),
            Self::SkipAborted => transaction == Some(Transaction::Aborted),
        }
    }
}

impl FromStr for Isolation {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name.to_ascii_lowercase().replace('-', "_").as_str() {
            "read_uncommitted" => Ok(Self::ReadUncommitted),
            "read_committed" => Ok(Self::ReadCommitted),
            "skip_aborted" => Ok(Self::SkipAborted),
            _ => Err(format!(
                "`{name}` is not an isolation level; use read_committed, read_uncommitted or skip_aborted"
            )),
        }
    }
}

by_name!(Isolation, ["read_uncommitted", "read_committed", "skip_aborted"]);

/// Text to look for. It matches where it occurs as typed, so that a pasted piece of JSON needs no
/// quoting, and also where it matches as a regular expression.
#[derive(Clone, Debug)]
pub struct Pattern {
    literal: Finder<'static>,
    regex: Option<Regex>,
}

by_name!(Pattern);

impl FromStr for Pattern {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(Self::new(text))
    }
}

impl Pattern {
    /// Any text is a pattern.
    pub fn new(text: &str) -> Self {
        let plain = Self { literal: Finder::new(text).into_owned(), regex: None };
        // The reading engine refuses the others, and so is a twelfth smaller.
        match plain.is_plain() || !cfg!(feature = "complete") {
            true => plain,
            false => Self { regex: RegexBuilder::new(text).unicode(false).build().ok(), ..plain },
        }
    }

    /// Whether it means the same as a regular expression.
    pub(crate) fn is_plain(&self) -> bool {
        !self.literal.needle().iter().any(|byte| br"\.+*?()|[]{}^$".contains(byte))
    }

    pub(crate) fn is_in(&self, bytes: &[u8]) -> bool {
        self.literal.find(bytes).is_some()
            || cfg!(feature = "complete")
                && self.regex.as_ref().is_some_and(|regex| regex.is_match(bytes))
    }
}

impl Filter {
    /// The isolation that it names, or else the one that keeps every record.
    #[inline]
    pub fn isolation(&self) -> Isolation {
        self.isolation.unwrap_or_default()
    }

    /// The same for a viewer, which shows markers too, unless it shows what a consumer gets.
    pub fn viewed(&self) -> Self {
        Self {
            control: self.control || self.isolation() != Isolation::ReadCommitted,
            ..self.clone()
        }
    }

    /// The isolation of a table or a count. By default aborted records are left out, unless the
    /// column `transaction` is there to tell them from the others, or a condition tests it.
    pub(crate) fn isolation_unless_marked(&self, has_column: bool) -> Isolation {
        let is_marked = has_column || self.marks != Marks::None;
        let default = if is_marked { Isolation::ReadUncommitted } else { Isolation::SkipAborted };
        self.isolation.unwrap_or(default)
    }

    /// Whether it leaves out no data record.
    pub fn selects_everything(&self) -> bool {
        self.selects_origin(&Origin::default())
            && !self.tests_records()
            && self.isolation() == Isolation::ReadUncommitted
            && self.limit.or(self.tail).is_none()
    }

    /// This filter, with what `job` needs to know of transactions, and how it takes partitions.
    pub(crate) fn for_job(&self, job: &impl Job) -> Self {
        let wanted = if job.needs_outcomes() { Marks::Outcomes } else { Marks::None };
        let mut filter = Self { marks: self.marks.max(wanted), ..self.clone() };
        filter.prepared.takes_mixed_partitions = job.takes_mixed_partitions();
        filter
    }

    /// Whether a record set in which partitions take turns may be read whole. The records of Kafka's
    /// own topics are known by their origin and offset.
    pub(super) fn takes_turns_of(&self, origin: &Origin) -> bool {
        self.prepared.takes_mixed_partitions
            && self.partition.is_any()
            && self.prepared.ruled_out.is_empty()
            && self.limit.or(self.tail).is_none()
            && origin.topic.as_ref().or(self.topic.only()).is_none_or(|it| !it.starts_with("__"))
    }

    /// Whether the outcomes of transactions must be looked up.
    pub(crate) fn needs_outcomes(&self) -> bool {
        self.isolation() != Isolation::ReadUncommitted || self.marks != Marks::None
    }

    /// Whether it selects every marker that follows a selected record.
    pub(crate) fn selects_markers(&self) -> bool {
        self.control && !self.tests_records() && self.limit.or(self.tail).is_none()
    }

    pub(crate) fn names_one_partition(&self) -> bool {
        self.topic.only().is_some() && self.partition.only().is_some()
    }

    /// Whether a segment's topic and partition are the ones asked for.
    pub(crate) fn selects_origin(&self, origin: &Origin) -> bool {
        let call = origin.call.as_deref();
        let has_id = || call.is_some_and(|call| self.topic.admits(call.topic_id.as_ref()));
        let client_id = call.and_then(|call| call.client_id.as_deref());
        let Prepared { takes_nameless, ruled_out, .. } = &self.prepared;
        let is_nameless = *takes_nameless && origin.topic.is_none() && call.is_none();
        (self.topic.admits(origin.topic.as_ref()) || has_id() || is_nameless)
            && (self.partition.admits(origin.partition.as_ref())
                || is_nameless && origin.partition.is_none())
            && (ruled_out.is_empty()
                || !ruled_out.contains(&(origin.topic.clone(), origin.partition)))
            && (self.api.is_none() || call.is_some_and(|call| self.selects_api(call.api)))
            && (self.client_id.is_none() || self.client_id.as_deref() == client_id)
    }

    /// Takes `ShareFetch`, `share_fetch` and `share-fetch` alike.
    pub(crate) fn selects_api(&self, name: &str) -> bool {
        fn letters(name: &str) -> impl Iterator<Item = u8> {
            name.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase())
        }
        self.api.as_deref().is_none_or(|wanted| letters(wanted).eq(letters(name)))
    }

    /// Whether a record set's origin is the one asked for. Offsets that are unknown are within no bound.
    pub(super) fn selects_set(&self, origin: &Origin) -> bool {
        self.selects_origin(origin)
            && !(origin.lacks_offsets && self.from_offset.or(self.to_offset).is_some())
    }

    /// Whether a batch can hold a selected record, as far as its header tells.
    #[inline]
    pub(super) fn may_select(&self, header: &BatchHeader) -> bool {
        // Old wrappers hide their first offset, and some clients leave the maximum timestamp unset.
        let is_too_early =
            self.since.is_some_and(|since| (1..since).contains(&header.max_timestamp));
        header.magic < 2 || self.overlaps_offsets(header) && !is_too_early
    }

    #[inline]
    fn overlaps_offsets(&self, header: &BatchHeader) -> bool {
        self.from_offset.is_none_or(|from| header.last_offset >= from)
            && self.to_offset.is_none_or(|to| header.base_offset <= to)
    }

    /// Whether it tests more than offsets, so that no batch can be judged by its header alone.
    #[inline]
    pub(crate) fn looks_into_records(&self) -> bool {
        self.since.or(self.until).is_some()
            || !self.headers.is_empty()
            || !self.prepared.tests.is_empty()
    }

    #[inline]
    pub(crate) fn tests_records(&self) -> bool {
        self.tests_stored() || !self.prepared.tests.is_empty()
    }

    /// Whether [`Filter::selects`] has anything to test.
    #[inline]
    pub(super) fn tests_stored(&self) -> bool {
        self.from_offset.or(self.to_offset).or(self.since).or(self.until).is_some()
            || !self.headers.is_empty()
    }

    /// Whether a record passes what needs no decoding. The rest is among the prepared tests.
    pub(super) fn selects(&self, record: &Record<'_>) -> bool {
        let has_header = |(name, value): &(Vec<u8>, Option<Vec<u8>>)| {
            record.headers.clone().any(|header| {
                header.name == name
                    && value.as_deref().is_none_or(|value| header.value == Some(value))
            })
        };
        let is_timed = record.timestamp != -1;
        self.from_offset.is_none_or(|from| record.offset >= from)
            && self.to_offset.is_none_or(|to| record.offset <= to)
            && self.since.is_none_or(|since| is_timed && record.timestamp >= since)
            && self.until.is_none_or(|until| is_timed && record.timestamp <= until)
            && self.headers.iter().all(has_header)
    }
}
