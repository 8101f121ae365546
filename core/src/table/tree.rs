//! An Arrow schema as a flat list of nodes, one for each column at any depth.

use std::collections::HashMap;
use std::sync::OnceLock;

use arrow_schema::{DataType, FieldRef, Fields, TimeUnit};

use super::types::{self, Mark};
use crate::error::Error;
use crate::limits::MAX_COLUMN_DEPTH;
use crate::text::Literal;

/// Takes any value, and keeps nothing.
pub(super) const SKIP: usize = 0;
/// Where a field goes that the schema lacks.
pub(super) const UNKNOWN: usize = 1;
/// The struct of all columns.
pub(super) const ROOT: usize = 2;

/// What a column takes. Types that differ only in their layout are of one kind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Skip,
    Unknown,
    Boolean,
    Integer {
        min: i64,
        max: i64,
    },
    Uint64,
    Float,
    Double,
    Text,
    Json,
    Bytes,
    Decimal {
        precision: u8,
        scale: i8,
    },
    Date,
    /// A time of day, with the number of fractional digits.
    Time(u8),
    /// A timestamp, with the number of fractional digits and whether it has a zone.
    Timestamp(u8, bool),
    Duration(u8),
    Struct,
    /// A struct in which one field of each row is set.
    Union,
    List,
    /// Its children are the keys and the values.
    Map,
}

impl Kind {
    #[inline]
    pub fn has_ends(self) -> bool {
        use Kind::*;
        matches!(self, Text | Json | Bytes | Decimal { .. } | List | Map)
    }

    fn of(field: &FieldRef) -> Option<Self> {
        use DataType as Type;
        let integer = |min: i64, max: i64| Self::Integer { min, max };
        let mark = Mark::of(field);
        Some(match *field.data_type() {
            Type::Boolean => Self::Boolean,
            Type::Int8 => integer(i8::MIN.into(), i8::MAX.into()),
            Type::Int16 => integer(i16::MIN.into(), i16::MAX.into()),
            Type::Int32 => integer(i32::MIN.into(), i32::MAX.into()),
            Type::Int64 => integer(i64::MIN, i64::MAX),
            Type::UInt8 => integer(0, u8::MAX.into()),
            Type::UInt16 => integer(0, u16::MAX.into()),
            Type::UInt32 => integer(0, u32::MAX.into()),
            Type::UInt64 => Self::Uint64,
            Type::Float32 => Self::Float,
            Type::Float64 => Self::Double,
            Type::Utf8 | Type::LargeUtf8 | Type::Utf8View
                if matches!(mark, Some(Mark::Json | Mark::Mixed)) =>
            {
                Self::Json
            }
            Type::Utf8 | Type::LargeUtf8 | Type::Utf8View => Self::Text,
            Type::Binary | Type::LargeBinary | Type::BinaryView => Self::Bytes,
            Type::Decimal128(precision @ 1..=38, scale @ 0..) => Self::Decimal { precision, scale },
            Type::Date32 => Self::Date,
            Type::Time32(unit) | Type::Time64(unit) => Self::Time(digits(unit)),
            Type::Timestamp(unit, ref zone) => Self::Timestamp(digits(unit), zone.is_some()),
            Type::Duration(unit) => Self::Duration(digits(unit)),
            Type::Struct(_) if mark == Some(Mark::Union) => Self::Union,
            Type::Struct(_) => Self::Struct,
            Type::List(_) | Type::LargeList(_) => Self::List,
            Type::Map(..) => Self::Map,
            _ => return None,
        })
    }
}

fn digits(unit: TimeUnit) -> u8 {
    match unit {
        TimeUnit::Second => 0,
        TimeUnit::Millisecond => 3,
        TimeUnit::Microsecond => 6,
        TimeUnit::Nanosecond => 9,
    }
}

/// The names of so many fields are looked through, and not hashed.
const FEW_FIELDS: usize = 32;

#[derive(Debug)]
pub(super) struct Node {
    pub kind: Kind,
    pub field: FieldRef,
    /// Whether it is JSON of several types, as it then stays whatever else comes.
    pub is_mixed: bool,
    /// The names that lead to it, with dots between them.
    pub path: String,
    /// Its name as JSON, with a colon after it.
    pub json_key: Literal,
    pub children: Vec<usize>,
    /// The places in `children` by name. Most nodes of a small table are never asked.
    by_name: OnceLock<HashMap<String, usize>>,
}

#[derive(Debug)]
pub(super) struct Tree {
    pub nodes: Vec<Node>,
    /// Whether the types were inferred from the data, so that a value without a column is a fault.
    pub is_strict: bool,
}

impl Tree {
    pub fn new(fields: &Fields, is_strict: bool) -> Result<Self, Error> {
        let root = types::field("", DataType::Struct(fields.clone()));
        let leaf = |kind| Node {
            kind,
            field: root.clone(),
            is_mixed: false,
            path: String::new(),
            json_key: Literal::default(),
            children: Vec::new(),
            by_name: OnceLock::new(),
        };
        let unknown = if is_strict { Kind::Unknown } else { Kind::Skip };
        let mut tree = Self { nodes: Vec::with_capacity(64), is_strict };
        tree.nodes.extend([leaf(Kind::Skip), leaf(unknown)]);
        tree.add(&root, String::new(), 0)?;
        Ok(tree)
    }

    fn add(&mut self, field: &FieldRef, path: String, depth: usize) -> Result<usize, Error> {
        let Some(kind) = Kind::of(field).filter(|_| depth < 2 * MAX_COLUMN_DEPTH) else {
            let found = field.data_type();
            return Err(Error::Invalid(format!(
                "no value can be put in `{path}`, which is {found}"
            )));
        };
        let parts = match field.data_type() {
            DataType::Struct(fields) => fields.to_vec(),
            DataType::List(item) | DataType::LargeList(item) => vec![item.clone()],
            DataType::Map(entries, _) => types::fields_of(entries).to_vec(),
            _ => Vec::new(),
        };
        let (index, mut children) = (self.nodes.len(), Vec::with_capacity(parts.len()));
        self.nodes.push(Node {
            kind,
            field: field.clone(),
            is_mixed: Mark::of(field) == Some(Mark::Mixed),
            path: path.clone(),
            json_key: Literal::of_key(field.name()),
            children: Vec::new(),
            by_name: OnceLock::new(),
        });
        for part in &parts {
            let path = match kind {
                Kind::List | Kind::Map => format!("{path}[]"),
                _ if index == ROOT => part.name().clone(),
                _ => [&path, ".", part.name()].concat(),
            };
            children.push(self.add(part, path, depth + 1)?);
        }
        self.nodes[index].children = children;
        Ok(index)
    }

    pub fn child(&self, parent: usize, name: &str) -> Option<usize> {
        self.place_of(parent, name).map(|place| self.nodes[parent].children[place])
    }

    /// Where among its children a struct has that field, or a union that branch or record type.
    pub fn place_of(&self, parent: usize, name: &str) -> Option<usize> {
        let Node { kind, children, by_name, .. } = &self.nodes[parent];
        let mut parts = children.iter().map(|&child| &self.nodes[child].field);
        let is_union = *kind == Kind::Union;
        if children.len() <= FEW_FIELDS && !is_union {
            return parts.rposition(|part| part.name() == name);
        }
        let list = || {
            let mut places = HashMap::new();
            for (place, part) in parts.enumerate() {
                match types::record_names(part).filter(|_| is_union) {
                    Some(names) => places.extend(names.map(|name| (name.into(), place))),
                    None => _ = places.insert(part.name().clone(), place),
                }
            }
            places
        };
        by_name.get_or_init(list).get(name).copied()
    }

    /// The names of the fields from a column down to `node`.
    pub fn names_to(&self, node: usize) -> Vec<String> {
        let parent = self.nodes.iter().position(|it| it.children.contains(&node));
        let Some(mut names) = parent.map(|parent| self.names_to(parent)) else { return Vec::new() };
        names.push(self.nodes[node].field.name().clone());
        names
    }

    /// The nodes that have one value for each row, in order: the columns and their structs' fields.
    pub fn selectable(&self, parent: usize, found: &mut Vec<usize>) {
        if matches!(self.nodes[parent].kind, Kind::Struct | Kind::Union) {
            for &child in &self.nodes[parent].children {
                found.push(child);
                self.selectable(child, found);
            }
        }
    }

    /// Makes all below `node` skip its values, unless one of `kept` needs them.
    pub fn prune(&mut self, node: usize, kept: &[usize]) {
        for child in self.nodes[node].children.clone() {
            if !self.leads_to(child, kept) {
                // A union tells its other branches apart by what they take.
                if self.nodes[node].kind != Kind::Union || self.nodes[child].kind == Kind::Struct {
                    self.nodes[child].kind = Kind::Skip;
                }
            } else if !kept.contains(&child) {
                self.prune(child, kept);
            }
        }
    }

    fn leads_to(&self, node: usize, kept: &[usize]) -> bool {
        kept.contains(&node) || self.nodes[node].children.iter().any(|&it| self.leads_to(it, kept))
    }

    /// The kinds of a node and all below it.
    pub fn kinds(&self, node: usize) -> Vec<Kind> {
        let below = self.nodes[node].children.iter().flat_map(|&child| self.kinds(child));
        std::iter::once(self.nodes[node].kind).chain(below).collect()
    }
}
