//! A whole message as a value, for code that asks for fields by name.

use std::ops::Range;

use super::{Field, HIDDEN, MessageSpec, Scalar, Secrets, Struct, Visitor, uuid_text};
use crate::text::json::Json;
use crate::wire::Malformed;

/// A message or a part of one. Asking for what is not there gives null, zero or nothing.
#[derive(Clone, Debug)]
pub(crate) enum Value {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
    Bytes(Vec<u8>),
    Uuid([u8; 16]),
    List(Vec<Value>),
    /// The fields that were stored, by their index.
    Struct(&'static Struct, Vec<(usize, Value)>),
}

impl MessageSpec {
    /// The message that starts at `at`, and where it ends.
    pub fn read(&self, bytes: &[u8], at: usize, version: i16) -> Result<(Value, usize), Malformed> {
        let mut builder = Builder(vec![Value::Struct(self.body, Vec::new())]);
        let end = self.walk(bytes, at, version, &mut builder)?;
        Ok((builder.0.pop().unwrap_or(Value::Null), end))
    }
}

impl Value {
    /// A struct's field; its default if it was not stored.
    pub fn get(&self, name: &str) -> &Value {
        let field = self.field(name);
        field.map_or(&Value::Null, |field| self.stored(field).unwrap_or(&field.default))
    }

    /// Whether the field was stored.
    pub fn has(&self, name: &str) -> bool {
        self.field(name).and_then(|field| self.stored(field)).is_some()
    }

    fn field(&self, name: &str) -> Option<&'static Field> {
        let Self::Struct(body, _) = self else { return None };
        body.fields.iter().find(|field| field.name == name)
    }

    fn stored(&self, field: &Field) -> Option<&Value> {
        let Self::Struct(_, values) = self else { return None };
        values.iter().find(|(index, _)| *index == field.index).map(|(_, value)| value)
    }

    /// The name of the number in a struct's field.
    pub fn symbol(&self, name: &str) -> Option<&'static str> {
        let Self::Struct(body, _) = self else { return None };
        body.fields.iter().find(|it| it.name == name)?.symbol(self.get(name).as_int()?)
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Self::Int(number) = self { Some(*number) } else { None }
    }

    pub fn int(&self) -> i64 {
        self.as_int().unwrap_or(0)
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn uuid(&self) -> Option<[u8; 16]> {
        if let Self::Uuid(bytes) = self { Some(*bytes) } else { None }
    }

    pub fn items(&self) -> &[Value] {
        if let Self::List(items) = self { items } else { &[] }
    }

    /// Appends what Kafka's own JSON converters print: fields as declared, and no unknown tags.
    pub fn write_kafka_json(&self, out: &mut Vec<u8>, show_secrets: bool) {
        let json = &mut Json(out);
        match self {
            Self::Null => json.raw("null"),
            Self::Bool(value) => json.boolean(*value),
            Self::Int(number) => json.integer(*number),
            Self::Float(number) => json.raw(&java_double(*number)),
            Self::Text(text) => jackson_string(json, text),
            Self::Bytes(bytes) => json.base64(bytes),
            Self::Uuid(bytes) => json.string(&uuid_text(*bytes)),
            Self::List(items) => {
                json.raw("[");
                for item in items {
                    item.write_kafka_json(json.0, show_secrets);
                    json.raw(",");
                }
                json.0.pop_if(|last| *last == b',');
                json.raw("]")
            }
            Self::Struct(body, _) => {
                let mut secrets = Secrets::default();
                json.raw("{");
                for field in &body.fields {
                    let Some(value) = self.stored(field) else { continue };
                    json.string(field.name).raw(":");
                    if !show_secrets && secrets.is_secret(field, value.as_scalar()) {
                        json.string(HIDDEN);
                    } else {
                        value.write_kafka_json(json.0, show_secrets);
                    }
                    json.raw(",");
                }
                json.0.pop_if(|last| *last == b',');
                json.raw("}")
            }
        };
    }

    /// Only text and bytes can be secret.
    fn as_scalar(&self) -> Scalar<'_> {
        match self {
            Self::Text(text) => Scalar::Text(text.as_bytes()),
            Self::Bytes(bytes) => Scalar::Bytes(bytes),
            _ => Scalar::Null,
        }
    }
}

/// Jackson escapes only what JSON requires, in capital hex digits.
fn jackson_string<'j, 'o>(json: &'j mut Json<'o>, text: &str) -> &'j mut Json<'o> {
    json.raw("\"");
    for character in text.chars() {
        match "\"\\\x08\t\n\x0c\r".find(character) {
            Some(at) => json.raw("\\").raw(&"\"\\btnfr"[at..=at]),
            None if character < ' ' => json.raw(&format!("\\u{:04X}", u32::from(character))),
            None => json.raw(character.encode_utf8(&mut [0; 4])),
        };
    }
    json.raw("\"")
}

/// Java writes `1024.0`, and from ten million on `1.0E7`.
fn java_double(number: f64) -> String {
    if !number.is_finite() {
        return format!("\"{}\"", number.to_string().replace("inf", "Infinity"));
    }
    let is_plain = number == 0.0 || (1e-3..1e7).contains(&number.abs());
    let mut text = if is_plain { number.to_string() } else { format!("{number:E}") };
    if !text.contains('.') {
        text.insert_str(text.find('E').unwrap_or(text.len()), ".0");
    }
    text
}

/// The lists and structs that are open.
struct Builder(Vec<Value>);

impl Builder {
    fn add(&mut self, field: &Field, value: Value) {
        match self.0.last_mut() {
            Some(Value::List(items)) => items.push(value),
            Some(Value::Struct(_, values)) => values.push((field.index, value)),
            _ => {}
        }
    }
}

impl Visitor<'_> for Builder {
    fn value(&mut self, field: &'static Field, value: Scalar<'_>, _: Range<usize>) {
        let value = match value {
            Scalar::Null => Value::Null,
            Scalar::Bool(value) => Value::Bool(value),
            Scalar::Int(number) => Value::Int(number),
            Scalar::Float(number) => Value::Float(number),
            Scalar::Text(text) => Value::Text(String::from_utf8_lossy(text).into()),
            Scalar::Bytes(bytes) => Value::Bytes(bytes.into()),
            Scalar::Uuid(bytes) => Value::Uuid(bytes),
        };
        self.add(field, value);
    }

    fn begin_struct(&mut self, field: &'static Field) {
        self.0.push(Value::Struct(field.body(), Vec::new()));
    }

    fn end_struct(&mut self, field: &'static Field) {
        if let Some(value) = self.0.pop() {
            self.add(field, value);
        }
    }

    fn begin_list(&mut self, _: &'static Field) {
        self.0.push(Value::List(Vec::new()));
    }

    fn end_list(&mut self, field: &'static Field) {
        self.end_struct(field);
    }
}
