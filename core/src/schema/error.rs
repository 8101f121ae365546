//! What can be wrong with a schema, with bytes, and with a value to encode.

use std::fmt;

use super::{Reference, Seen};
use crate::limits::MAX_VALUE_DEPTH;

/// Why a schema cannot be used. Names in the text come from the schema, and are not yet escaped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SchemaError {
    /// It is not a valid schema.
    #[error("the schema is not valid: {0}")]
    Invalid(String),
    /// It refers to a version of a subject that is not in the set.
    #[error("the schema needs `{}`, which is version {} of the subject `{}`", .0.name, .0.version, .0.subject)]
    MissingReference(Reference),
    /// It names a file or type that nothing in the set provides.
    #[error("the schema needs `{0}`; give that schema too")]
    MissingImport(String),
    /// The Protobuf file has no such message.
    #[error("the schema has no message {0}")]
    NoSuchMessage(String),
    /// The reader's schema can read nothing that the writer's schema writes.
    #[error("the reader's schema does not match the writer's: {0}")]
    Incompatible(String),
    /// Its rules encrypt each payload as a whole.
    #[error("the schema's rules encrypt the whole payload, and recordscope has no keys")]
    Encrypted,
    /// This build lacks the Cargo feature of that name.
    #[error("this build lacks the feature `{0}`")]
    NotBuiltIn(&'static str),
}

impl SchemaError {
    pub(super) fn invalid(why: impl ToString) -> Self {
        Self::Invalid(why.to_string())
    }
}

/// How bytes fail to be a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DecodeErrorKind {
    /// All is well until the bytes end, in the middle of a value.
    CutShort,
    /// No writer with this schema writes these bytes.
    Invalid,
    /// A whole value is followed by more bytes, and [`super::Options::exact`] is set.
    TrailingBytes,
    /// A Protobuf message lacks a `required` field, and [`super::Options::exact`] is set.
    MissingField,
    /// The value exceeds one of the [limits](crate::limits).
    Limit,
    /// The value is sound, but the reader's schema has no place for it.
    Incompatible,
}

/// Where and why bytes cannot be decoded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message} at byte {at}{}", InField(.path))]
#[non_exhaustive]
pub struct DecodeError {
    /// The sort of failure.
    pub kind: DecodeErrorKind,
    /// The position in the bytes that were given.
    pub at: usize,
    /// The field being read, such as `lines[2].price`; empty at the top. Not yet escaped.
    pub path: String,
    /// What is wrong there.
    pub message: String,
}

/// Boxed, so that the result of every step of a decoder fits in registers.
pub(super) type Decoding<T = ()> = Result<T, Box<DecodeError>>;

impl DecodeError {
    #[cold]
    pub(super) fn new(kind: DecodeErrorKind, at: usize, message: impl fmt::Display) -> Box<Self> {
        Box::new(Self { kind, at, path: String::new(), message: message.to_string() })
    }

    #[cold]
    pub(super) fn invalid(at: usize, message: impl fmt::Display) -> Box<Self> {
        Self::new(DecodeErrorKind::Invalid, at, message)
    }

    /// The value at `at` needs `length` bytes, and `bytes` has fewer.
    #[cold]
    pub(super) fn cut_short(bytes: &[u8], at: usize, length: u64) -> Box<Self> {
        let left = bytes.len().saturating_sub(at);
        let message = format_args!("the bytes end early: {length} needed and {left} left");
        Self::new(DecodeErrorKind::CutShort, at, message)
    }

    #[cold]
    pub(super) fn bad_varint(bytes: &[u8], at: usize) -> Box<Self> {
        match bytes.len().saturating_sub(at) {
            left @ ..10 => Self::cut_short(bytes, at, left as u64 + 1),
            _ => Self::invalid(at, "a number takes more than 10 bytes"),
        }
    }

    #[cold]
    pub(super) fn too_deep(at: usize) -> Box<Self> {
        let message = format_args!("the value nests deeper than the limit of {MAX_VALUE_DEPTH}");
        Self::new(DecodeErrorKind::Limit, at, message)
    }

    /// For an error in a part whose stated length is all there: nothing was cut off, then.
    #[cold]
    pub(super) fn inside_whole(mut self: Box<Self>) -> Box<Self> {
        if self.kind == DecodeErrorKind::CutShort {
            self.kind = DecodeErrorKind::Invalid;
            self.message = "a value runs past the end of what holds it".into();
        }
        self
    }

    /// The path is built as the error travels up, so that success pays nothing for it.
    #[cold]
    pub(super) fn within(mut self: Box<Self>, step: Step<'_>) -> Box<Self> {
        step.prepend_to(&mut self.path);
        self
    }
}

/// Where and why a value does not fit a schema.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}{}", InField(.path))]
#[non_exhaustive]
pub struct ValueError {
    /// The field, such as `lines[2].price`; empty at the top. Not yet escaped.
    pub path: String,
    /// What is wrong there.
    pub message: String,
}

impl ValueError {
    pub(crate) fn new(message: impl ToString) -> Self {
        Self { path: String::new(), message: message.to_string() }
    }

    #[cold]
    pub(crate) fn expected(what: impl fmt::Display, found: &Seen<'_>) -> Self {
        let mut json = Vec::new();
        let found = match found {
            Seen::List(_) => "an array".into(),
            Seen::Object(_) => "an object".into(),
            Seen::Bytes(bytes) => crate::text::Count(bytes.len() as u64, "byte").to_string(),
            Seen::Timestamp(_, Some(false)) => "a time without a zone".into(),
            Seen::Other(words) => words.to_string(),
            scalar => {
                scalar.write_json(&mut json);
                crate::text::preview(&json, 60).into_owned()
            }
        };
        Self::new(format_args!("expected {what}, found {found}"))
    }

    pub(super) fn too_deep() -> Self {
        Self::new(format_args!("the value nests deeper than the limit of {MAX_VALUE_DEPTH}"))
    }

    pub(super) fn within(mut self, step: Step<'_>) -> Self {
        step.prepend_to(&mut self.path);
        self
    }
}

/// One step of a path into a value.
#[derive(Clone, Copy)]
pub(super) enum Step<'a> {
    Field(&'a str),
    Item(usize),
    Key(&'a str),
}

impl Step<'_> {
    pub fn append_to(self, path: &mut String) {
        use fmt::Write;
        let _ = match self {
            Self::Field(name) if path.is_empty() => path.write_str(name),
            Self::Field(name) => write!(path, ".{name}"),
            Self::Item(index) => write!(path, "[{index}]"),
            Self::Key(key) => write!(path, "[{:?}]", &key[..key.floor_char_boundary(100)]),
        };
    }

    fn prepend_to(self, path: &mut String) {
        let rest = std::mem::take(path);
        self.append_to(path);
        if !rest.is_empty() && !rest.starts_with('[') {
            path.push('.');
        }
        path.push_str(&rest);
    }
}

struct InField<'a>(&'a str);

impl fmt::Display for InField<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() { Ok(()) } else { write!(f, ", in `{}`", self.0) }
    }
}
