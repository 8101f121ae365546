//! A parsed Avro schema. Types refer to each other by index, which allows recursion.

use std::sync::Arc;

use super::logical::Logical;
use crate::schema::Name;

#[derive(Debug, Default)]
pub struct Types {
    pub all: Arc<[(Kind, Option<Logical>)]>,
    pub root: usize,
}

#[derive(Debug)]
pub enum Kind {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    Bytes,
    String,
    Fixed { named: Named, size: usize },
    Enum { named: Named, symbols: Vec<String>, default: Option<String> },
    Record { named: Named, fields: Vec<Field> },
    Array(usize),
    Map(usize),
    Union(Vec<usize>),
}

#[derive(Debug)]
pub struct Named {
    pub full_name: String,
    /// Full names too.
    pub aliases: Vec<String>,
}

#[derive(Debug)]
pub struct Field {
    pub name: String,
    /// The same, for looking it up in a value to encode.
    pub key: Name,
    pub aliases: Vec<String>,
    pub type_index: usize,
    pub default: Option<serde_json::Value>,
}

/// One type, with the schema it belongs to.
#[derive(Clone, Copy)]
pub struct Type<'a> {
    types: &'a Types,
    index: usize,
}

impl Types {
    #[inline]
    pub fn root(&self) -> Type<'_> {
        Type { types: self, index: self.root }
    }
}

impl<'a> Type<'a> {
    #[inline]
    pub fn kind(self) -> &'a Kind {
        &self.types.all[self.index].0
    }

    #[inline]
    pub fn logical(self) -> Option<Logical> {
        self.types.all[self.index].1
    }

    /// Another type of the same schema.
    pub fn part(self, index: usize) -> Self {
        Self { index, ..self }
    }

    /// Differs from that of every other type, in any schema.
    pub fn identity(self) -> *const Kind {
        self.kind()
    }

    pub fn named(self) -> Option<&'a Named> {
        match self.kind() {
            Kind::Fixed { named, .. } | Kind::Enum { named, .. } | Kind::Record { named, .. } => {
                Some(named)
            }
            _ => None,
        }
    }

    /// What Avro's JSON encoding calls it as the branch of a union.
    pub fn name(self) -> &'a str {
        self.named().map_or(self.keyword(), |named| &named.full_name)
    }

    pub fn keyword(self) -> &'static str {
        match self.kind() {
            Kind::Null => "null",
            Kind::Boolean => "boolean",
            Kind::Int => "int",
            Kind::Long => "long",
            Kind::Float => "float",
            Kind::Double => "double",
            Kind::Bytes => "bytes",
            Kind::String => "string",
            Kind::Fixed { .. } => "fixed",
            Kind::Enum { .. } => "enum",
            Kind::Record { .. } => "record",
            Kind::Array(_) => "array",
            Kind::Map(_) => "map",
            Kind::Union(_) => "union",
        }
    }
}

/// The name without its namespace.
pub fn short_name(full_name: &str) -> &str {
    full_name.rsplit_once('.').map_or(full_name, |(_, name)| name)
}
