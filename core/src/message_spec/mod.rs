//! Kafka's message specs: declared once, in `.spec` files, and read by one walker.
//!
//! | Type | Classic | In a flexible version |
//! |---|---|---|
//! | integers, `float64` | big-endian | the same |
//! | `bool`, `uuid` | 1 and 16 bytes | the same |
//! | `string` | int16 length, -1 for null | unsigned varint of the length plus one |
//! | `bytes`, `records`, a list | int32 length or count, -1 for null | likewise |
//! | a struct | its fields; if nullable, first an int8 that is -1 for null | then its tagged fields |
//! | tagged fields | none | a count; each has a tag, a size and a value |

mod decode;
mod map;
mod parse;
mod secret;
mod value;
mod walk;
#[cfg(feature = "cluster")]
mod write;

use std::sync::LazyLock;

pub(crate) use map::Mapped;
pub(crate) use parse::parse;
pub(crate) use secret::{HIDDEN, Secrets, names_credential};
pub(crate) use value::Value;
pub(crate) use walk::{Scalar, Visitor};

use crate::schema::RecordType;

/// The specs of a consumer's subscription and assignment, in that order.
pub(crate) static CONSUMER_PROTOCOL: LazyLock<Vec<MessageSpec>> =
    LazyLock::new(|| parse(include_str!("consumer.spec")));

/// A range of versions, with both ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Versions {
    pub first: i16,
    pub last: i16,
}

impl Versions {
    pub const ALL: Self = Self { first: 0, last: i16::MAX };
    pub const NONE: Self = Self { first: i16::MAX, last: -1 };

    /// Reads `3`, `3-5` or `3+`.
    pub fn parse(text: &str) -> Option<Self> {
        if let Some(first) = text.strip_suffix('+') {
            return Some(Self { first: first.parse().ok()?, last: i16::MAX });
        }
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        Some(Self { first: first.parse().ok()?, last: last.parse().ok()? })
    }

    #[inline]
    pub fn contains(self, version: i16) -> bool {
        (self.first..=self.last).contains(&version)
    }
}

/// One message, at all its versions.
#[derive(Debug)]
pub(crate) struct MessageSpec {
    pub name: &'static str,
    /// Its API key or record type.
    pub id: i16,
    pub versions: Versions,
    flexible: Versions,
    body: &'static Struct,
}

impl MessageSpec {
    pub fn is_flexible(&self, version: i16) -> bool {
        self.flexible.contains(version)
    }

    #[cfg(test)]
    pub fn may_hold_secret(&self) -> bool {
        self.body.fields.iter().any(|field| matches!(field.role, Role::Secret | Role::SettingValue))
    }
}

/// The fields of a message, or of a part of it.
#[derive(Debug)]
pub(crate) struct Struct {
    fields: Vec<Field>,
    /// The fields' names, prepared for sinks.
    record: RecordType,
}

/// One field, at all its versions.
#[derive(Debug)]
pub(crate) struct Field {
    /// As in Kafka's JSON, such as `memberId`.
    pub name: &'static str,
    pub role: Role,
    /// Its place among its struct's fields.
    index: usize,
    /// Its type; for a list, the type of its items.
    kind: Kind,
    is_list: bool,
    versions: Versions,
    nullable: Versions,
    tag: Option<u32>,
    default: Value,
    /// The names of the numbers from 0 on, separated by commas.
    symbols: Option<&'static str>,
}

impl Field {
    /// The name of one of its numbers.
    pub fn symbol(&self, number: i64) -> Option<&'static str> {
        self.symbols?.split(',').nth(usize::try_from(number).ok()?)
    }
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Bool,
    Int8,
    Int16,
    Uint16,
    Int32,
    Int64,
    Float64,
    Uuid,
    String,
    /// A string that keeps its int16 length in flexible versions.
    String16,
    Bytes,
    Struct(&'static Struct),
}

/// What a field means, where that matters to code that serves many messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Plain,
    ApiKey,
    ClientId,
    Topic,
    TopicId,
    Partition,
    Error,
    Records,
    /// Milliseconds since 1970.
    Time,
    Secret,
    /// The name of a setting, which decides whether the value after it is secret.
    Setting,
    SettingValue,
    /// If it is `consumer`, the subscriptions and assignments after it have a known spec.
    ProtocolType,
    Subscription,
    Assignment,
}

/// A topic id or other UUID as Kafka prints it: URL-safe base64, unpadded.
pub(crate) fn uuid_text(bytes: [u8; 16]) -> String {
    base64_simd::URL_SAFE_NO_PAD.encode_to_string(bytes)
}

/// `memberId` as `member_id`.
pub(crate) fn snake_case(name: &str) -> String {
    let mut snake = String::with_capacity(name.len() + 4);
    for character in name.chars() {
        if character.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(character.to_ascii_lowercase());
    }
    snake
}
