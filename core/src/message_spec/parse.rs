//! The notation of `.spec` files.
//!
//! ```text
//! FetchResponse 1 0-18 flexible 12      name, API key or record type, versions
//!  responses []{}                       a list of structs, whose fields are indented below
//!   topic string 0-12 @topic            only in versions 0 to 12; its `Role`
//!   rack string ?3+ =null               nullable from version 3 (`?` alone: always); its default
//!   leader int32 12+ #1 =-1             tagged, with the tag 1
//!   state int8 :Empty,Ongoing            the names of 0 and 1
//! ```
//!
//! The files are part of the program, and a test parses each, so a mistake in one panics.

use std::iter::Peekable;

use super::{Field, Kind, MessageSpec, Role, Struct, Value, Versions};
use crate::schema::{Name, RecordType};

type Lines<'a> = Peekable<&'a mut dyn Iterator<Item = &'static str>>;

/// The structs are never freed, so this is for statics.
pub(crate) fn parse(text: &'static str) -> Vec<MessageSpec> {
    let mut lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with("//"));
    let lines = &mut (&mut lines as &mut dyn Iterator<Item = _>).peekable();
    let mut specs = Vec::new();
    while let Some(line) = lines.next() {
        specs.push(spec(line, lines).expect(line));
    }
    specs
}

fn spec(line: &'static str, lines: &mut Lines<'_>) -> Option<MessageSpec> {
    let mut words = line.split(' ');
    let (name, id) = (words.next()?, words.next()?.parse().ok()?);
    let versions = Versions::parse(words.next()?)?;
    let flexible = match words.nth(1) {
        Some(first) => Versions { first: first.parse().ok()?, ..Versions::ALL },
        None => Versions::NONE,
    };
    Some(MessageSpec { name, id, versions, flexible, body: fields(name, 1, lines) })
}

fn fields(name: &str, depth: usize, lines: &mut Lines<'_>) -> &'static Struct {
    let mut fields = Vec::new();
    while let Some(line) = lines.next_if(|line| line.len() - line.trim_start().len() == depth) {
        fields.push(field(&line[depth..], fields.len(), depth, lines).expect(line));
    }
    let names = fields.iter().map(|field| Name::new(field.name)).collect();
    let record = RecordType::new(name, names, false);
    Box::leak(Box::new(Struct { fields, record }))
}

fn field(line: &'static str, index: usize, depth: usize, lines: &mut Lines<'_>) -> Option<Field> {
    let mut words = line.split(' ');
    let (name, kind) = (words.next()?, words.next()?);
    let is_list = kind.starts_with("[]");
    let kind = match kind.trim_start_matches("[]") {
        "bool" => Kind::Bool,
        "int8" => Kind::Int8,
        "int16" => Kind::Int16,
        "uint16" => Kind::Uint16,
        "int32" => Kind::Int32,
        "int64" => Kind::Int64,
        "float64" => Kind::Float64,
        "uuid" => Kind::Uuid,
        "string" => Kind::String,
        "string16" => Kind::String16,
        "bytes" | "records" => Kind::Bytes,
        "{}" => Kind::Struct(fields(name, depth + 1, lines)),
        _ => return None,
    };
    let default = match kind {
        _ if is_list => Value::List(Vec::new()),
        Kind::Bool => Value::Bool(false),
        Kind::Float64 => Value::Float(0.0),
        Kind::Uuid => Value::Uuid([0; 16]),
        Kind::String | Kind::String16 => Value::Text(String::new()),
        Kind::Bytes => Value::Bytes(Vec::new()),
        Kind::Struct(body) => Value::Struct(body, Vec::new()),
        _ => Value::Int(0),
    };
    let (role, versions, nullable) = (Role::Plain, Versions::ALL, Versions::NONE);
    let mut field = Field {
        name,
        role,
        index,
        kind,
        is_list,
        versions,
        nullable,
        tag: None,
        default,
        symbols: None,
    };
    for word in words {
        match word.split_at_checked(1)? {
            ("?", "") => field.nullable = Versions::ALL,
            ("?", versions) => field.nullable = Versions::parse(versions)?,
            ("#", tag) => field.tag = Some(tag.parse().ok()?),
            ("=", "null") => field.default = Value::Null,
            ("=", "true") => field.default = Value::Bool(true),
            ("=", number) => field.default = Value::Int(number.parse().ok()?),
            (":", symbols) => field.symbols = Some(symbols),
            ("@", role) => field.role = self::role(role)?,
            _ => field.versions = Versions::parse(word)?,
        }
    }
    // The walker notes the tagged fields that it has met as bits.
    (index < 64).then_some(field)
}

fn role(word: &str) -> Option<Role> {
    Some(match word {
        "api-key" => Role::ApiKey,
        "client-id" => Role::ClientId,
        "topic" => Role::Topic,
        "topic-id" => Role::TopicId,
        "partition" => Role::Partition,
        "error" => Role::Error,
        "records" => Role::Records,
        "time" => Role::Time,
        "secret" => Role::Secret,
        "setting" => Role::Setting,
        "setting-value" => Role::SettingValue,
        "protocol-type" => Role::ProtocolType,
        "subscription" => Role::Subscription,
        "assignment" => Role::Assignment,
        _ => return None,
    })
}
