//! Encodes values in Protobuf's JSON mapping, or a host's own, the way Google's libraries do.

mod well_known;

use serde_json::Value as Json;

use super::types::{Field, Form, Kind, MessageType, Shape, Types};
use super::wire::Wire;
use crate::limits::MAX_VALUE_DEPTH;
use crate::schema::datum::{each_item, parse_json, stranger};
use crate::schema::error::Step;
use crate::schema::value::{parse_base64, uuid_text};
use crate::schema::{Datum, Encoding, Seen, ValueError};
use crate::wire::varint;

pub fn encode(types: &Types, message: usize, value: &impl Datum, out: &mut Vec<u8>) -> Encoding {
    Encoder { types, out, depth: 0 }.message(&types.messages[message], value)
}

struct Encoder<'a> {
    types: &'a Types,
    out: &'a mut Vec<u8>,
    depth: usize,
}

impl Encoder<'_> {
    fn message<D: Datum>(&mut self, message: &MessageType, value: &D) -> Encoding {
        self.depth += 1;
        if self.depth > MAX_VALUE_DEPTH {
            return Err(ValueError::too_deep());
        }
        match (message.form, value.seen()) {
            (
                Form::Plain | Form::Timestamp | Form::Duration | Form::FieldMask,
                Seen::Object(length),
            ) => self.fields(message, value, length),
            (_, Seen::Text(json)) if D::IS_CELL && is_json_in_tables(message) => {
                self.message(message, &&parse_json(json.as_bytes())?)
            }
            _ => self.well_known(message, value),
        }?;
        self.depth -= 1;
        Ok(())
    }

    fn fields<D: Datum>(&mut self, message: &MessageType, object: &D, length: usize) -> Encoding {
        let named = || message.fields.iter().zip(&message.record.fields);
        let (mut found, mut oneofs) = (0, Vec::new());
        let written = named().try_for_each(|(field, name)| {
            let member = || object.member(name).or_else(|| object.member(&field.json_name));
            let value = (found < length).then(member).flatten();
            found += usize::from(value.is_some());
            let is_set = |it: &D| !matches!(it.seen(), Seen::Null) || self.takes_null(field);
            let result = match value.filter(is_set) {
                None if field.is_required => Err(ValueError::new("a required field is missing")),
                None => Ok(()),
                Some(_) if field.oneof.is_some_and(|oneof| oneofs.contains(&oneof)) => {
                    Err(ValueError::new("another member of the same oneof is set"))
                }
                Some(value) => {
                    oneofs.extend(field.oneof);
                    self.field(field, &value)
                }
            };
            result.map_err(|error| error.within(Step::Field(name.as_str())))
        });
        if found == length {
            return written;
        }
        let is_known = |key: &str| {
            named().any(|(field, name)| name.as_str() == key || field.json_name.as_str() == key)
        };
        let twice = || ValueError::new("a field is given under both its names");
        let unknown = stranger(object, is_known, "the message has no such field");
        Err(unknown.or(written.err()).unwrap_or_else(twice))
    }

    /// For all other fields, null means absent.
    fn takes_null(&self, field: &Field) -> bool {
        match (field.shape, field.kind) {
            (Shape::Single, Kind::Message(index)) => self.types.messages[index].form == Form::Value,
            (Shape::Single, Kind::Enum(index)) => self.types.enums[index].is_null,
            _ => false,
        }
    }

    fn field<D: Datum>(&mut self, field: &Field, value: &D) -> Encoding {
        if field.shape == Shape::Single {
            let start = self.out.len();
            self.tag(field.number, field.wire);
            let after_tag = self.out.len();
            self.untagged(field, value)?;
            // Every default is all zeros on the wire, and nothing else is.
            if !field.has_presence && self.out[after_tag..].iter().all(|&byte| byte == 0) {
                self.out.truncate(start);
            }
            return Ok(());
        }
        match (field.shape, value.seen()) {
            (Shape::Map(pair), Seen::Object(_)) => value.members(&mut |key, value| {
                let result = self.pair(field.number, &self.types.messages[pair], &key, value);
                result.map_err(|error| error.within(Step::Key(&key.key())))
            }),
            (_, Seen::Text(json)) if D::IS_CELL => {
                self.field(field, &&parse_json(json.as_bytes())?)
            }
            (Shape::Map(_), seen) => Err(ValueError::expected("an object", &seen)),
            (Shape::Packed, Seen::List(length @ 1..)) => {
                self.tag(field.number, Wire::Sized);
                self.sized(|this| each_item(value, length, |item| this.untagged(field, item)))
            }
            (_, Seen::List(length)) => each_item(value, length, |item| self.tagged(field, item)),
            (_, seen) => Err(ValueError::expected("an array", &seen)),
        }
    }

    fn pair(
        &mut self,
        number: u32,
        pair: &MessageType,
        key: &Seen<'_>,
        value: &impl Datum,
    ) -> Encoding {
        let key = match (pair.fields[0].kind, key) {
            (Kind::Bool, Seen::Text(text)) if let Ok(flag) = text.parse() => &Seen::Boolean(flag),
            _ => key,
        };
        self.tag(number, Wire::Sized);
        self.sized(|this| {
            this.tag(pair.fields[0].number, pair.fields[0].wire);
            this.scalar(&pair.fields[0], key)?;
            this.tagged(&pair.fields[1], value)
        })
    }

    #[inline]
    fn tag(&mut self, number: u32, wire: Wire) {
        varint::write_unsigned(self.out, u64::from(number) << 3 | wire as u64);
    }

    /// Puts its length before what `write` writes. Most take the one byte that is kept for it.
    fn sized(&mut self, write: impl FnOnce(&mut Self) -> Encoding) -> Encoding {
        let start = self.out.len();
        self.out.push(0);
        write(self)?;
        match self.out.len() - start - 1 {
            length @ ..0x80 => self.out[start] = length as u8,
            length => {
                let mut bytes = Vec::new();
                varint::write_unsigned(&mut bytes, length as u64);
                self.out.splice(start..=start, bytes);
            }
        }
        Ok(())
    }

    fn tagged(&mut self, field: &Field, value: &impl Datum) -> Encoding {
        self.tag(field.number, field.wire);
        self.untagged(field, value)
    }

    fn untagged<D: Datum>(&mut self, field: &Field, value: &D) -> Encoding {
        let types = self.types;
        match field.kind {
            Kind::Message(index) if field.wire == Wire::Group => {
                self.message(&types.messages[index], value)?;
                self.tag(field.number, Wire::GroupEnd);
                Ok(())
            }
            Kind::Message(index) => self.sized(|this| this.message(&types.messages[index], value)),
            // The field has another type in another version, so its column is a union.
            _ if let Some((_, inner)) = value.branch() => self.scalar(field, &inner.seen()),
            _ => self.scalar(field, &value.seen()),
        }
    }

    #[inline]
    fn scalar(&mut self, field: &Field, value: &Seen<'_>) -> Encoding {
        self.write_scalar(field, value)
            .ok_or_else(|| ValueError::expected(self.describe(field.kind), value))
    }

    fn write_scalar(&mut self, field: &Field, value: &Seen<'_>) -> Option<()> {
        match (field.wire, field.kind, value) {
            (Wire::Varint, kind, _) => varint::write_unsigned(self.out, self.bits(kind, value)?),
            (Wire::Fixed32, kind, _) => {
                self.out.extend((self.bits(kind, value)? as u32).to_le_bytes())
            }
            (Wire::Fixed64, kind, _) => self.out.extend(self.bits(kind, value)?.to_le_bytes()),
            (_, Kind::Bytes, Seen::Bytes(bytes)) => self.prefixed(bytes),
            (_, Kind::Bytes, Seen::Text(text)) => self.prefixed(&parse_base64(text)?),
            (_, Kind::String { .. }, Seen::Text(text)) => self.prefixed(text.as_bytes()),
            (_, Kind::String { .. }, &Seen::Uuid(bytes)) => self.prefixed(&uuid_text(bytes)),
            (_, Kind::String { .. }, Seen::Decimal(digits)) => self.prefixed(digits.as_bytes()),
            _ => return None,
        }
        Some(())
    }

    #[inline]
    fn prefixed(&mut self, bytes: &[u8]) {
        varint::write_unsigned(self.out, bytes.len() as u64);
        self.out.extend_from_slice(bytes);
    }

    /// Any number may be given as a string.
    fn bits(&self, kind: Kind, value: &Seen<'_>) -> Option<u64> {
        match (kind, value) {
            (Kind::Bool, _) => {
                return if let &Seen::Boolean(it) = value { Some(it.into()) } else { None };
            }
            (Kind::Enum(index), Seen::Null) if self.types.enums[index].is_null => return Some(0),
            (Kind::Enum(index), Seen::Text(text)) => {
                let mut symbols = self.types.enums[index].values.iter();
                if let Some(&(number, _)) = symbols.find(|(_, name)| *text == name.as_str()) {
                    return Some(i64::from(number) as u64);
                }
            }
            _ => {}
        }
        if let Seen::Text(text) = value
            && let Ok(number) = text.parse()
        {
            return self.bits(kind, &Seen::from(&Json::Number(number)));
        }
        let int32 = || i32::try_from(value.integer()?).ok().map(i64::from);
        let int64 = || i64::try_from(value.integer()?).ok();
        Some(match kind {
            Kind::Double => value.float()?.to_bits(),
            Kind::Float => value.float32()?.to_bits().into(),
            Kind::Int64 => int64()? as u64,
            Kind::Uint32 => u32::try_from(value.integer()?).ok()?.into(),
            Kind::Uint64 => value.integer()?.try_into().ok()?,
            Kind::Sint32 => varint::zigzag(int32()?),
            Kind::Sint64 => varint::zigzag(int64()?),
            _ => int32()? as u64,
        })
    }

    fn describe(&self, kind: Kind) -> String {
        match kind {
            Kind::Enum(index) => format!("a value of `{}`", self.types.enums[index].full_name),
            Kind::String { .. } => "string".into(),
            Kind::Bytes => "bytes or base64".into(),
            _ => format!("{kind:?}").to_lowercase(),
        }
    }
}

fn is_json_in_tables(message: &MessageType) -> bool {
    match message.form {
        Form::Plain | Form::Value | Form::Any => true,
        Form::Transparent => message.fields[0].shape != Shape::Single,
        Form::Timestamp | Form::Duration | Form::FieldMask => false,
    }
}
