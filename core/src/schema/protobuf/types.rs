//! Descriptors, flattened into tables that refer to each other by index.

use std::collections::HashMap;

use prost_reflect::{
    Cardinality, DescriptorPool, ExtensionDescriptor, FieldDescriptor, MessageDescriptor, Syntax,
};

use super::tidy::declared_name;
use super::wire::Wire;
use crate::schema::{Name, RecordType};

/// Field numbers below this are looked up in a table.
const DENSE_NUMBERS: u32 = 256;

#[derive(Debug)]
pub struct Types {
    pub messages: Vec<MessageType>,
    pub enums: Vec<EnumType>,
    pub by_name: HashMap<String, usize>,
}

#[derive(Debug)]
pub struct MessageType {
    pub record: RecordType,
    /// In the order of their numbers, like the names in `record`.
    pub fields: Vec<Field>,
    by_number: Vec<Option<u32>>,
    pub form: Form,
}

/// How the JSON mapping shows a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Plain,
    /// As its one field: the wrappers, `Struct` and `ListValue`.
    Transparent,
    Value,
    Timestamp,
    Duration,
    FieldMask,
    Any,
}

#[derive(Debug)]
pub struct Field {
    pub number: u32,
    pub json_name: Name,
    pub kind: Kind,
    pub shape: Shape,
    pub wire: Wire,
    pub oneof: Option<u32>,
    pub is_required: bool,
    /// Whether it is left out when absent, rather than shown as its default.
    pub has_presence: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Single,
    List,
    Packed,
    /// With the index of the message that holds one key and value.
    Map(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Double,
    Float,
    Int32,
    Int64,
    Uint32,
    Uint64,
    Sint32,
    Sint64,
    Bool,
    /// proto2 does not demand UTF-8.
    String {
        is_checked: bool,
    },
    Bytes,
    Enum(usize),
    Message(usize),
}

#[derive(Debug)]
pub struct EnumType {
    pub full_name: String,
    /// Sorted by number; of aliases, the first declared comes first.
    pub values: Vec<(i32, Name)>,
    pub default: i32,
    pub is_null: bool,
    has_aliases: bool,
}

impl EnumType {
    #[inline]
    pub fn name_of(&self, number: i32) -> Option<&Name> {
        // Most enums count up from 0.
        let direct = |index: usize| self.values.get(index).is_some_and(|(own, _)| *own == number);
        if !self.has_aliases && direct(number as usize) {
            return Some(&self.values[number as usize].1);
        }
        let index = self.values.partition_point(|&(own, _)| own < number);
        self.values.get(index).filter(|(own, _)| *own == number).map(|(_, name)| name)
    }
}

impl MessageType {
    #[inline(always)]
    pub fn index_of(&self, number: u32) -> Option<u32> {
        match self.by_number.get(number as usize) {
            Some(&index) => index,
            None => {
                Some(self.fields.binary_search_by_key(&number, |field| field.number).ok()? as u32)
            }
        }
    }
}

impl Types {
    pub fn new(pool: &DescriptorPool) -> Self {
        let indexes = Indexes {
            messages: pool.all_messages().map(|own| own.full_name().into()).zip(0..).collect(),
            enums: pool.all_enums().map(|own| own.full_name().into()).zip(0..).collect(),
        };
        let enums = pool.all_enums().map(|own| {
            let declared = own.enum_descriptor_proto().value.iter();
            let mut values =
                Vec::from_iter(declared.map(|one| (one.number(), Name::new(one.name()))));
            let default = values.first().map_or(0, |&(number, _)| number);
            values.sort_by_key(|&(number, _)| number);
            let is_null = own.full_name() == "google.protobuf.NullValue";
            let has_aliases = values.windows(2).any(|pair| pair[0].0 == pair[1].0);
            EnumType { full_name: own.full_name().into(), values, default, is_null, has_aliases }
        });
        let messages = pool.all_messages().map(|message| indexes.message(&message)).collect();
        Self { messages, enums: enums.collect(), by_name: indexes.messages }
    }

    /// The message that an `Any` names.
    pub fn by_url(&self, url: &str) -> Option<&MessageType> {
        self.by_name.get(url.rsplit('/').next()?).map(|&index| &self.messages[index])
    }
}

struct Indexes {
    messages: HashMap<String, usize>,
    enums: HashMap<String, usize>,
}

/// Fields and extensions have these methods in common, but no trait.
macro_rules! common_parts {
    ($indexes:ident, $field:ident) => {{
        let (kind, wire) = $indexes.kind(&$field.kind(), $field.parent_file().syntax());
        Field {
            number: $field.number(),
            json_name: Name::new($field.json_name()),
            kind,
            shape: match kind {
                Kind::Message(entry) if $field.is_map() => Shape::Map(entry),
                _ if $field.is_list() && $field.is_packed() => Shape::Packed,
                _ if $field.is_list() => Shape::List,
                _ => Shape::Single,
            },
            wire: if $field.is_group() { Wire::Group } else { wire },
            oneof: None,
            is_required: $field.cardinality() == Cardinality::Required,
            has_presence: true,
        }
    }};
}

impl Indexes {
    fn message(&self, message: &MessageDescriptor) -> MessageType {
        let own = message
            .fields()
            .map(|field| (Name::new(declared_name(field.name())), self.field(&field)));
        let extensions = message
            .extensions()
            .map(|field| (Name::new(field.json_name()), self.extension(&field)));
        let mut all = Vec::from_iter(own.chain(extensions));
        all.sort_by_key(|(_, field)| field.number);
        let (names, fields): (_, Vec<Field>) = all.into_iter().unzip();
        let dense =
            fields.last().map_or(0, |last| last.number.saturating_add(1).min(DENSE_NUMBERS));
        let index_of = |number| fields.binary_search_by_key(&number, |field| field.number).ok();
        let by_number = (0..dense).map(|number| Some(index_of(number)? as u32)).collect();
        let record = RecordType::new(message.full_name(), names, false);
        MessageType { record, fields, by_number, form: form(message) }
    }

    fn field(&self, field: &FieldDescriptor) -> Field {
        let oneof = field.field_descriptor_proto().oneof_index.map(|index| index as u32);
        Field { oneof, has_presence: field.supports_presence(), ..common_parts!(self, field) }
    }

    fn extension(&self, field: &ExtensionDescriptor) -> Field {
        common_parts!(self, field)
    }

    /// The fixed-width integers differ from the others only on the wire.
    fn kind(&self, kind: &prost_reflect::Kind, syntax: Syntax) -> (Kind, Wire) {
        use prost_reflect::Kind as Declared;
        match kind {
            Declared::Double => (Kind::Double, Wire::Fixed64),
            Declared::Float => (Kind::Float, Wire::Fixed32),
            Declared::Int32 => (Kind::Int32, Wire::Varint),
            Declared::Int64 => (Kind::Int64, Wire::Varint),
            Declared::Uint32 => (Kind::Uint32, Wire::Varint),
            Declared::Uint64 => (Kind::Uint64, Wire::Varint),
            Declared::Sint32 => (Kind::Sint32, Wire::Varint),
            Declared::Sint64 => (Kind::Sint64, Wire::Varint),
            Declared::Fixed32 => (Kind::Uint32, Wire::Fixed32),
            Declared::Fixed64 => (Kind::Uint64, Wire::Fixed64),
            Declared::Sfixed32 => (Kind::Int32, Wire::Fixed32),
            Declared::Sfixed64 => (Kind::Int64, Wire::Fixed64),
            Declared::Bool => (Kind::Bool, Wire::Varint),
            Declared::String => {
                (Kind::String { is_checked: syntax != Syntax::Proto2 }, Wire::Sized)
            }
            Declared::Bytes => (Kind::Bytes, Wire::Sized),
            Declared::Enum(own) => (Kind::Enum(self.enums[own.full_name()]), Wire::Varint),
            Declared::Message(own) => (Kind::Message(self.messages[own.full_name()]), Wire::Sized),
        }
    }
}

/// Goes by the file, because those files always come from the library and have the expected fields.
fn form(message: &MessageDescriptor) -> Form {
    match (message.parent_file().name().strip_prefix("google/protobuf/"), message.name()) {
        (Some("wrappers.proto"), _) | (Some("struct.proto"), "Struct" | "ListValue") => {
            Form::Transparent
        }
        (Some("struct.proto"), "Value") => Form::Value,
        (Some("timestamp.proto"), _) => Form::Timestamp,
        (Some("duration.proto"), _) => Form::Duration,
        (Some("field_mask.proto"), _) => Form::FieldMask,
        (Some("any.proto"), _) => Form::Any,
        _ => Form::Plain,
    }
}
