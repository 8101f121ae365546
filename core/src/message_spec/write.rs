//! Writes a message from its fields in JSON. What is left out gets its default.

use serde_json::Value as Json;

use super::{Field, Kind, MessageSpec, Struct, Value};

impl MessageSpec {
    /// Appends the message. No tagged field is written, and bytes are given as text.
    pub fn write(&self, fields: &Json, version: i16, out: &mut Vec<u8>) {
        Writer { out, version, is_flexible: self.is_flexible(version) }.fields(self.body, fields);
    }
}

struct Writer<'a> {
    out: &'a mut Vec<u8>,
    version: i16,
    is_flexible: bool,
}

impl Writer<'_> {
    fn fields(&mut self, body: &Struct, given: &Json) {
        let version = self.version;
        for field in
            body.fields.iter().filter(|it| it.versions.contains(version) && it.tag.is_none())
        {
            match &given[field.name] {
                Json::Null if field.nullable.contains(version) => self.length(field, -1),
                list if field.is_list => {
                    let items = list.as_array().map_or(&[][..], Vec::as_slice);
                    self.length(field, items.len() as i64);
                    items.iter().for_each(|item| self.value(field, item));
                }
                value => self.value(field, value),
            }
        }
        self.out.extend(self.is_flexible.then_some(0));
    }

    fn value(&mut self, field: &Field, given: &Json) {
        let number = given.as_i64().unwrap_or(field.default.int());
        match field.kind {
            Kind::Bool => {
                let default = matches!(field.default, Value::Bool(true));
                self.out.push(given.as_bool().unwrap_or(default).into());
            }
            Kind::Int8 => self.number(number, 1),
            Kind::Int16 | Kind::Uint16 => self.number(number, 2),
            Kind::Int32 => self.number(number, 4),
            Kind::Int64 | Kind::Float64 => self.number(number, 8),
            Kind::Uuid => self.out.extend([0; 16]),
            Kind::String | Kind::String16 | Kind::Bytes => {
                let text = given.as_str().unwrap_or_default();
                self.sized(field.kind, text.len() as i64);
                self.out.extend(text.as_bytes());
            }
            Kind::Struct(body) => self.fields(body, given),
        }
    }

    fn length(&mut self, field: &Field, length: i64) {
        self.sized(if field.is_list { Kind::Bytes } else { field.kind }, length);
    }

    fn sized(&mut self, kind: Kind, length: i64) {
        match (kind, self.is_flexible) {
            (Kind::String16, _) | (Kind::String, false) => self.number(length, 2),
            (_, false) => self.number(length, 4),
            (_, true) => {
                let mut rest = length + 1;
                while rest >= 0x80 {
                    self.out.push(rest as u8 | 0x80);
                    rest >>= 7;
                }
                self.out.push(rest as u8);
            }
        }
    }

    fn number(&mut self, number: i64, size: usize) {
        self.out.extend(&number.to_be_bytes()[8 - size..]);
    }
}
