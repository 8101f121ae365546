//! The one reader of specs. It copies and allocates nothing.

use std::ops::Range;

use super::{CONSUMER_PROTOCOL, Field, Kind, MessageSpec, Role, Struct};
use crate::wire::{Cursor, Malformed};

/// A value without parts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scalar<'a> {
    /// Also a null list or struct.
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// Like Kafka, the walker does not insist on UTF-8.
    Text(&'a [u8]),
    Bytes(&'a [u8]),
    Uuid([u8; 16]),
}

/// Hears of a message's fields in the order of their bytes. Absent tagged fields are not reported.
///
/// The items of a list come with the list's own field. The spans cover the message without gaps.
#[allow(unused_variables)]
pub(crate) trait Visitor<'a> {
    /// The span leaves out the length of a string or of bytes, and is empty for null.
    fn value(&mut self, field: &'static Field, value: Scalar<'a>, span: Range<usize>) {}

    /// Also for a subscription or an assignment that is opened.
    fn begin_struct(&mut self, field: &'static Field) {}
    fn end_struct(&mut self, field: &'static Field) {}

    fn begin_list(&mut self, field: &'static Field) {}
    fn end_list(&mut self, field: &'static Field) {}

    /// A `length`, `count`, `tag` and the like, of `field` or else of the open struct.
    fn detail(
        &mut self,
        field: Option<&'static Field>,
        label: &'static str,
        number: i64,
        span: Range<usize>,
    ) {
    }

    /// A tagged field that the spec does not have.
    fn unknown_tag(&mut self, tag: u32, bytes: &'a [u8], span: Range<usize>) {}

    /// What follows the known fields of a subscription or an assignment.
    fn surplus(&mut self, bytes: &'a [u8], span: Range<usize>) {}
}

impl Visitor<'_> for () {}

impl MessageSpec {
    /// Reads the message that starts at `at`, and returns where it ends.
    pub fn walk<'a>(
        &self,
        bytes: &'a [u8],
        at: usize,
        version: i16,
        visitor: &mut dyn Visitor<'a>,
    ) -> Result<usize, Malformed> {
        let is_flexible = self.is_flexible(version);
        let mut walker = Walker { bytes, at, version, is_flexible, is_consumer: None, visitor };
        walker.fields(self.body)?;
        Ok(walker.at)
    }
}

impl Field {
    /// The fields that follow [`Visitor::begin_struct`].
    pub(super) fn body(&self) -> &'static Struct {
        match self.kind {
            Kind::Struct(body) => body,
            _ => self.consumer_spec().body,
        }
    }

    fn consumer_spec(&self) -> &'static MessageSpec {
        &CONSUMER_PROTOCOL[usize::from(self.role == Role::Assignment)]
    }
}

struct Walker<'a, 'v> {
    /// Cut short while inside a tagged field.
    bytes: &'a [u8],
    at: usize,
    version: i16,
    is_flexible: bool,
    /// Whether the group's protocol is `consumer`. Older calls do not say.
    is_consumer: Option<bool>,
    visitor: &'v mut dyn Visitor<'a>,
}

/// How a number is stored.
#[derive(Clone, Copy)]
enum Number {
    Int8,
    Int16,
    Uint16,
    Int32,
    Int64,
    Unsigned,
    Compact,
}

impl<'a> Walker<'a, '_> {
    fn number(&mut self, name: &'static str, number: Number) -> Result<i64, Malformed> {
        let observer = &mut ();
        let mut cursor = Cursor::new(self.bytes, self.at, observer);
        let value = match number {
            Number::Int8 => cursor.i8(name)?.into(),
            Number::Int16 => cursor.i16(name)?.into(),
            Number::Uint16 => cursor.u16(name)?.into(),
            Number::Int32 => cursor.i32(name)?.into(),
            Number::Int64 => cursor.i64(name)?,
            Number::Unsigned => (cursor.unsigned_varint(name)? as u32).into(),
            Number::Compact => cursor.compact_length(name)?.into(),
        };
        self.at = cursor.position();
        Ok(value)
    }

    fn take(&mut self, name: &'static str, length: i64) -> Result<&'a [u8], Malformed> {
        let taken =
            usize::try_from(length).ok().and_then(|it| self.bytes.get(self.at..)?.get(..it));
        let taken = taken.ok_or_else(|| Malformed::new(name, self.at))?;
        self.at += taken.len();
        Ok(taken)
    }

    fn detail(
        &mut self,
        field: Option<&'static Field>,
        label: &'static str,
        number: Number,
    ) -> Result<i64, Malformed> {
        let start = self.at;
        let value = self.number(field.map_or(label, |field| field.name), number)?;
        self.visitor.detail(field, label, value, start..self.at);
        Ok(value)
    }

    /// A length or count; `None` after reporting a null.
    fn size(
        &mut self,
        field: &'static Field,
        label: &'static str,
        classic: Number,
        is_nullable: bool,
    ) -> Result<Option<i64>, Malformed> {
        let is_compact = self.is_flexible && !matches!(field.kind, Kind::String16);
        let start = self.at;
        let size =
            self.detail(Some(field), label, if is_compact { Number::Compact } else { classic })?;
        if size < 0 && is_nullable {
            self.visitor.value(field, Scalar::Null, self.at..self.at);
            return Ok(None);
        }
        // Every item takes a byte at least, which bounds the work for a count.
        if !(0..=(self.bytes.len() - self.at) as i64).contains(&size) {
            return Err(Malformed::new(field.name, start));
        }
        Ok(Some(size))
    }

    fn fields(&mut self, body: &'static Struct) -> Result<(), Malformed> {
        for field in &body.fields {
            if field.versions.contains(self.version) && field.tag.is_none() {
                self.field(field)?;
            }
        }
        if self.is_flexible { self.tagged_fields(body) } else { Ok(()) }
    }

    fn tagged_fields(&mut self, body: &'static Struct) -> Result<(), Malformed> {
        let mut seen = 0u64;
        for _ in 0..self.detail(None, "tagged fields", Number::Unsigned)? {
            let start = self.at;
            let tag = self.number("tagged fields", Number::Unsigned)? as u32;
            let field = (body.fields.iter())
                .find(|field| field.tag == Some(tag) && field.versions.contains(self.version));
            self.visitor.detail(field, "tag", tag.into(), start..self.at);
            let size = self.detail(field, "size", Number::Unsigned)?;
            let value_at = self.at;
            let value = self.take(field.map_or("tagged fields", |field| field.name), size)?;
            let Some(field) = field else {
                self.visitor.unknown_tag(tag, value, value_at..self.at);
                continue;
            };
            if seen & 1 << field.index != 0 {
                return Err(Malformed::new(field.name, start));
            }
            seen |= 1 << field.index;
            let (whole, end) = (self.bytes, self.at);
            (self.bytes, self.at) = (&whole[..end], value_at);
            self.field(field)?;
            if self.at != end {
                return Err(Malformed::new(field.name, self.at));
            }
            self.bytes = whole;
        }
        Ok(())
    }

    fn field(&mut self, field: &'static Field) -> Result<(), Malformed> {
        let is_nullable = field.nullable.contains(self.version);
        if !field.is_list {
            return self.item(field, is_nullable);
        }
        if let Some(count) = self.size(field, "count", Number::Int32, is_nullable)? {
            self.visitor.begin_list(field);
            (0..count).try_for_each(|_| self.item(field, false))?;
            self.visitor.end_list(field);
        }
        Ok(())
    }

    fn item(&mut self, field: &'static Field, is_nullable: bool) -> Result<(), Malformed> {
        let (name, start) = (field.name, self.at);
        let value = match field.kind {
            Kind::Bool => Scalar::Bool(self.number(name, Number::Int8)? != 0),
            Kind::Int8 => Scalar::Int(self.number(name, Number::Int8)?),
            Kind::Int16 => Scalar::Int(self.number(name, Number::Int16)?),
            Kind::Uint16 => Scalar::Int(self.number(name, Number::Uint16)?),
            Kind::Int32 => Scalar::Int(self.number(name, Number::Int32)?),
            Kind::Int64 => Scalar::Int(self.number(name, Number::Int64)?),
            Kind::Float64 => {
                Scalar::Float(f64::from_bits(self.number(name, Number::Int64)? as u64))
            }
            Kind::Uuid => Scalar::Uuid(self.take(name, 16)?.try_into().unwrap_or_default()),
            Kind::String | Kind::String16 => return self.string(field, is_nullable),
            Kind::Bytes => return self.bytes(field, is_nullable),
            Kind::Struct(body) => return self.nested(field, body, is_nullable),
        };
        self.visitor.value(field, value, start..self.at);
        Ok(())
    }

    fn string(&mut self, field: &'static Field, is_nullable: bool) -> Result<(), Malformed> {
        if let Some(length) = self.size(field, "length", Number::Int16, is_nullable)? {
            let (start, text) = (self.at, self.take(field.name, length)?);
            if field.role == Role::ProtocolType {
                self.is_consumer = Some(text == b"consumer");
            }
            self.visitor.value(field, Scalar::Text(text), start..self.at);
        }
        Ok(())
    }

    fn bytes(&mut self, field: &'static Field, is_nullable: bool) -> Result<(), Malformed> {
        if let Some(length) = self.size(field, "length", Number::Int32, is_nullable)? {
            let (start, bytes) = (self.at, self.take(field.name, length)?);
            let may_open = matches!(field.role, Role::Subscription | Role::Assignment);
            if !may_open || self.open_consumer_protocol(field, start).is_none() {
                self.visitor.value(field, Scalar::Bytes(bytes), start..self.at);
            }
        }
        Ok(())
    }

    fn nested(
        &mut self,
        field: &'static Field,
        body: &'static Struct,
        is_nullable: bool,
    ) -> Result<(), Malformed> {
        let is_null = match field.tag {
            _ if !is_nullable => false,
            Some(_) => self.detail(Some(field), "presence", Number::Unsigned)? == 0,
            None => self.detail(Some(field), "presence", Number::Int8)? < 0,
        };
        if is_null {
            self.visitor.value(field, Scalar::Null, self.at..self.at);
        } else {
            self.visitor.begin_struct(field);
            self.fields(body)?;
            self.visitor.end_struct(field);
        }
        Ok(())
    }

    /// Reports the bytes just taken as a struct, if they are one. As in Kafka, a newer version is
    /// read as the newest known; but where the protocol is not named, only an exact fit counts.
    fn open_consumer_protocol(&mut self, field: &'static Field, start: usize) -> Option<()> {
        let (spec, bytes) = (field.consumer_spec(), &self.bytes[..self.at]);
        let stored = i16::from_be_bytes(*bytes[start..].first_chunk()?);
        let version = stored.min(spec.versions.last);
        let end = spec.walk(bytes, start + 2, version, &mut ()).ok()?;
        if version < 0 || !self.is_consumer.unwrap_or(end == bytes.len() && stored == version) {
            return None;
        }
        self.visitor.begin_struct(field);
        self.visitor.detail(None, "version", stored.into(), start..start + 2);
        spec.walk(bytes, start + 2, version, self.visitor).ok()?;
        if end < bytes.len() {
            self.visitor.surplus(&bytes[end..], end..bytes.len());
        }
        self.visitor.end_struct(field);
        Some(())
    }
}
