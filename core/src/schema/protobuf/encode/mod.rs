//! Encodes Protobuf's JSON mapping as bytes, the way Google's libraries write them.

mod well_known;

use serde_json::{Map, Value as Json};

use super::types::{Field, Form, Kind, MessageType, Shape, Types};
use super::wire::Wire;
use crate::limits::MAX_VALUE_DEPTH;
use crate::schema::ValueError;
use crate::schema::error::Step;
use crate::schema::value::{parse_base64, parse_float, parse_float32, parse_integer};
use crate::wire::varint;

type Encoding = Result<(), ValueError>;

pub fn encode(types: &Types, message: usize, value: &Json) -> Result<Vec<u8>, ValueError> {
    let mut encoder = Encoder { types, out: Vec::new(), depth: 0 };
    encoder.message(&types.messages[message], value)?;
    Ok(encoder.out)
}

struct Encoder<'a> {
    types: &'a Types,
    out: Vec<u8>,
    depth: usize,
}

impl Encoder<'_> {
    fn message(&mut self, message: &MessageType, value: &Json) -> Encoding {
        self.depth += 1;
        if self.depth > MAX_VALUE_DEPTH {
            return Err(ValueError::too_deep());
        }
        match (message.form, value) {
            (
                Form::Plain | Form::Timestamp | Form::Duration | Form::FieldMask,
                Json::Object(members),
            ) => self.fields(message, members),
            _ => self.well_known(message, value),
        }?;
        self.depth -= 1;
        Ok(())
    }

    fn fields(&mut self, message: &MessageType, members: &Map<String, Json>) -> Encoding {
        let named =
            || message.fields.iter().zip(message.record.fields.iter().map(|name| name.as_str()));
        let mut given = vec![None; message.fields.len()];
        for (key, value) in members {
            let fail = |why: &str| ValueError::new(why).within(Step::Field(key));
            let index = named().position(|(_, name)| name == key);
            let index = index.or_else(|| named().position(|(field, _)| field.json_name == *key));
            let index = index.ok_or_else(|| fail("the message has no such field"))?;
            if given[index].replace(value).is_some() {
                return Err(fail("a field is given under both its names"));
            }
        }
        let mut oneofs = Vec::new();
        for ((field, name), value) in named().zip(given) {
            let result = match value.filter(|value| !value.is_null() || self.takes_null(field)) {
                None if field.is_required => Err(ValueError::new("a required field is missing")),
                None => Ok(()),
                Some(_) if field.oneof.is_some_and(|oneof| oneofs.contains(&oneof)) => {
                    Err(ValueError::new("another member of the same oneof is set"))
                }
                Some(value) => {
                    oneofs.extend(field.oneof);
                    self.field(field, value)
                }
            };
            result.map_err(|error| error.within(Step::Field(name)))?;
        }
        Ok(())
    }

    /// For all other fields, null means absent.
    fn takes_null(&self, field: &Field) -> bool {
        match (field.shape, field.kind) {
            (Shape::Single, Kind::Message(index)) => self.types.messages[index].form == Form::Value,
            (Shape::Single, Kind::Enum(index)) => self.types.enums[index].is_null,
            _ => false,
        }
    }

    fn field(&mut self, field: &Field, value: &Json) -> Encoding {
        let each =
            |this: &mut Self, items: &[Json], write: fn(&mut Self, &Field, &Json) -> Encoding| {
                items.iter().enumerate().try_for_each(|(index, item)| {
                    write(this, field, item).map_err(|error| error.within(Step::Item(index)))
                })
            };
        match (field.shape, value) {
            (Shape::Single, _) => {
                let start = self.out.len();
                self.tag(field.number, field.wire);
                let after_tag = self.out.len();
                self.untagged(field, value)?;
                // Every default is all zeros on the wire, and nothing else is.
                if !field.has_presence && self.out[after_tag..].iter().all(|&byte| byte == 0) {
                    self.out.truncate(start);
                }
                Ok(())
            }
            (Shape::Map(pair), Json::Object(members)) => {
                members.iter().try_for_each(|(key, value)| {
                    let result = self.pair(field.number, &self.types.messages[pair], key, value);
                    result.map_err(|error| error.within(Step::Key(key)))
                })
            }
            (Shape::Map(_), _) => Err(ValueError::expected("an object", value)),
            (Shape::Packed, Json::Array(items)) if !items.is_empty() => {
                self.tag(field.number, Wire::Sized);
                self.sized(|this| each(this, items, Self::untagged))
            }
            (_, Json::Array(items)) => each(self, items, Self::tagged),
            _ => Err(ValueError::expected("an array", value)),
        }
    }

    fn pair(&mut self, number: u32, pair: &MessageType, key: &str, value: &Json) -> Encoding {
        let key = match (pair.fields[0].kind, key.parse()) {
            (Kind::Bool, Ok(flag)) => Json::Bool(flag),
            _ => key.into(),
        };
        self.tag(number, Wire::Sized);
        self.sized(|this| {
            this.tagged(&pair.fields[0], &key)?;
            this.tagged(&pair.fields[1], value)
        })
    }

    fn tag(&mut self, number: u32, wire: Wire) {
        varint::write_unsigned(&mut self.out, u64::from(number) << 3 | wire as u64);
    }

    /// Puts its length before what `write` writes.
    fn sized(&mut self, write: impl FnOnce(&mut Self) -> Encoding) -> Encoding {
        let start = self.out.len();
        write(self)?;
        let end = self.out.len();
        varint::write_unsigned(&mut self.out, (end - start) as u64);
        let length_size = self.out.len() - end;
        self.out[start..].rotate_right(length_size);
        Ok(())
    }

    fn tagged(&mut self, field: &Field, value: &Json) -> Encoding {
        self.tag(field.number, field.wire);
        self.untagged(field, value)
    }

    fn untagged(&mut self, field: &Field, value: &Json) -> Encoding {
        let types = self.types;
        match field.kind {
            Kind::Message(index) if field.wire == Wire::Group => {
                self.message(&types.messages[index], value)?;
                self.tag(field.number, Wire::GroupEnd);
                Ok(())
            }
            Kind::Message(index) => self.sized(|this| this.message(&types.messages[index], value)),
            kind => self
                .scalar(field, value)
                .ok_or_else(|| ValueError::expected(self.describe(kind), value)),
        }
    }

    fn scalar(&mut self, field: &Field, value: &Json) -> Option<()> {
        match field.wire {
            Wire::Varint => {
                let bits = self.bits(field.kind, value)?;
                varint::write_unsigned(&mut self.out, bits);
            }
            Wire::Fixed32 => self.out.extend((self.bits(field.kind, value)? as u32).to_le_bytes()),
            Wire::Fixed64 => self.out.extend(self.bits(field.kind, value)?.to_le_bytes()),
            _ => {
                let text = value.as_str()?;
                let bytes =
                    if field.kind == Kind::Bytes { parse_base64(text)? } else { text.into() };
                varint::write_unsigned(&mut self.out, bytes.len() as u64);
                self.out.extend(bytes);
            }
        }
        Some(())
    }

    /// Any number may be given as a string.
    fn bits(&self, kind: Kind, value: &Json) -> Option<u64> {
        let unquoted = value.as_str().and_then(|text| text.parse().ok()).map(Json::Number);
        let number = unquoted.as_ref().unwrap_or(value);
        let int32 = || i32::try_from(parse_integer(number)?).ok().map(i64::from);
        let int64 = || i64::try_from(parse_integer(number)?).ok();
        Some(match kind {
            Kind::Double => parse_float(number)?.to_bits(),
            Kind::Float => parse_float32(number)?.to_bits().into(),
            Kind::Int32 => int32()? as u64,
            Kind::Int64 => int64()? as u64,
            Kind::Uint32 => u32::try_from(parse_integer(number)?).ok()?.into(),
            Kind::Uint64 => parse_integer(number)?.try_into().ok()?,
            Kind::Sint32 => varint::zigzag(int32()?),
            Kind::Sint64 => varint::zigzag(int64()?),
            Kind::Enum(index) if self.types.enums[index].is_null && value.is_null() => 0,
            Kind::Enum(index) => {
                let symbols = &self.types.enums[index].values;
                let named = symbols.iter().find(|(_, name)| value == name.as_str());
                named.map(|&(number, _)| number.into()).or_else(int32)? as u64
            }
            _ => value.as_bool()?.into(),
        })
    }

    fn describe(&self, kind: Kind) -> String {
        match kind {
            Kind::Enum(index) => format!("a value of `{}`", self.types.enums[index].full_name),
            Kind::String { .. } => "string".into(),
            Kind::Bytes => "base64".into(),
            _ => format!("{kind:?}").to_lowercase(),
        }
    }
}
