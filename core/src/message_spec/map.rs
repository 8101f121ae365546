//! Which bytes of a message hold which field.

use std::ops::Range;

use super::{Field, MessageSpec, Role, Scalar, Secrets, Visitor, uuid_text};
use crate::limits::MAX_ANNOTATED_FIELDS;
use crate::text::json::Json;
use crate::text::{Timestamp, as_text};
use crate::wire::Malformed;

/// A span of a message.
#[derive(Clone, Debug)]
pub(crate) struct Mapped {
    pub span: Range<usize>,
    /// Such as `topics[0].name`, or `topics.(count)` for bytes that are no value themselves.
    pub path: String,
    /// `None` for bytes that are shown as they are.
    pub json: Option<String>,
    pub meaning: Option<String>,
    pub role: Role,
    pub is_secret: bool,
}

impl Mapped {
    pub fn bytes(span: Range<usize>, path: impl Into<String>, is_secret: bool) -> Self {
        Self { span, path: path.into(), json: None, meaning: None, role: Role::Plain, is_secret }
    }

    pub fn number(span: Range<usize>, path: impl Into<String>, number: i64) -> Self {
        Self { json: Some(number.to_string()), ..Self::bytes(span, path, false) }
    }
}

impl MessageSpec {
    /// Appends the spans of the message that starts at `at`, as far as it can be read.
    pub fn map(
        &self,
        bytes: &[u8],
        at: usize,
        version: i16,
        spans: &mut Vec<Mapped>,
    ) -> Result<usize, Malformed> {
        let mut mapper = Mapper { spans, open: Vec::new(), secrets: Secrets::default() };
        self.walk(bytes, at, version, &mut mapper)
    }
}

struct Mapper<'s> {
    spans: &'s mut Vec<Mapped>,
    /// The path of each open struct and list; for a list, also its items so far.
    open: Vec<(String, Option<usize>)>,
    secrets: Secrets,
}

impl Mapper<'_> {
    /// The path of the next value, which belongs to `name`.
    fn path(&self, name: &str) -> String {
        match self.open.last() {
            None => name.into(),
            Some((list, Some(items))) => format!("{list}[{items}]"),
            Some((parent, None)) => format!("{parent}.{name}"),
        }
    }

    fn count_item(&mut self) {
        if let Some((_, Some(items))) = self.open.last_mut() {
            *items += 1;
        }
    }

    fn push(&mut self, mapped: Mapped) {
        if !mapped.span.is_empty() && self.spans.len() < MAX_ANNOTATED_FIELDS {
            self.spans.push(mapped);
        }
    }
}

fn json_of(value: Scalar<'_>) -> Option<String> {
    let mut out = Vec::new();
    let json = &mut Json(&mut out);
    match value {
        Scalar::Null | Scalar::Bytes(_) => return None,
        Scalar::Bool(value) => json.boolean(value),
        Scalar::Int(number) => json.integer(number),
        Scalar::Float(number) => json.raw(&serde_json::to_string(&number).ok()?),
        Scalar::Text(text) => json.string(as_text(text)?),
        Scalar::Uuid(bytes) => json.string(&uuid_text(bytes)),
    };
    String::from_utf8(out).ok()
}

impl<'a> Visitor<'a> for Mapper<'_> {
    fn value(&mut self, field: &'static Field, value: Scalar<'a>, span: Range<usize>) {
        let meaning = match value {
            Scalar::Int(time @ 1..) if field.role == Role::Time => {
                Some(Timestamp(time).to_string())
            }
            Scalar::Int(number) => field.symbol(number).map(Into::into),
            _ => None,
        };
        let (path, is_secret) = (self.path(field.name), self.secrets.is_secret(field, value));
        self.push(Mapped {
            span,
            path,
            json: json_of(value),
            meaning,
            role: field.role,
            is_secret,
        });
        self.count_item();
    }

    fn begin_struct(&mut self, field: &'static Field) {
        self.open.push((self.path(field.name), None));
    }

    fn end_struct(&mut self, _: &'static Field) {
        self.open.pop();
        self.count_item();
    }

    fn begin_list(&mut self, field: &'static Field) {
        self.open.push((self.path(field.name), Some(0)));
    }

    fn end_list(&mut self, _: &'static Field) {
        self.open.pop();
    }

    fn detail(
        &mut self,
        field: Option<&'static Field>,
        label: &'static str,
        number: i64,
        span: Range<usize>,
    ) {
        let path = match field {
            Some(field) => format!("{}.({label})", self.path(field.name)),
            None => self.path(&format!("({label})")),
        };
        let meaning = (number == -1).then(|| "null".into());
        self.push(Mapped { meaning, ..Mapped::number(span, path, number) });
    }

    fn unknown_tag(&mut self, tag: u32, _: &'a [u8], span: Range<usize>) {
        self.push(Mapped::bytes(span, self.path(&format!("unknownTag{tag}")), false));
    }

    fn surplus(&mut self, _: &'a [u8], span: Range<usize>) {
        self.push(Mapped::bytes(span, self.path("unknownBytes"), false));
    }
}
