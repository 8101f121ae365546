//! Schema resolution: what to do with each of the writer's types to get the reader's.

use std::collections::{HashMap, HashSet};
use std::mem::discriminant;

use super::encode::{Dialect, encode};
use super::logical::{Logical, Temporal};
use super::types::{Field, Kind, Type, Types, short_name};
use crate::schema::{Name, RecordType};

/// Reads one value. Operations refer to each other by index.
#[derive(Debug)]
pub enum Op {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    Bytes,
    String,
    Fixed(usize),
    Uuid,
    /// An integer that the reader takes as a `float` or `double`.
    Promoted {
        is_long: bool,
        to_float: bool,
    },
    Temporal {
        is_long: bool,
        meaning: Temporal,
        is_debezium: bool,
    },
    Decimal {
        size: Option<usize>,
        scale: i32,
    },
    VariableScaleDecimal,
    Duration,
    BigDecimal,
    /// For each of the writer's symbols, the reader's; or the writer's, if the reader lacks it.
    Enum(Box<[Result<Name, String>]>),
    Record(Box<Record>),
    Array(usize),
    Map(usize),
    Union(Box<[Branch]>),
    /// Only the reader has a union.
    IntoUnion(Branch),
    /// The types do not match. Within a union, that matters only once such a value comes.
    Fail(String),
}

#[derive(Clone, Copy, Debug)]
pub struct Branch {
    pub op: usize,
    /// Its place in the reader's union, if the reader has one.
    pub index: Option<usize>,
}

#[derive(Debug)]
pub struct Record {
    pub reader: RecordType,
    /// The writer's fields, in order.
    pub steps: Vec<FieldStep>,
    /// The reader's other fields: the index, the operation, and the encoded default it reads.
    pub defaults: Vec<(usize, usize, Vec<u8>)>,
}

#[derive(Debug)]
pub struct FieldStep {
    pub op: usize,
    /// Its index among the reader's fields; or its name, if the reader lacks it.
    pub target: Result<usize, String>,
}

pub fn resolve(writer: &Types, reader: &Types) -> Vec<Op> {
    resolve_pairs(writer, reader).0
}

/// The operations, and the writer's and the reader's type of each.
pub fn resolve_pairs<'a>(
    writer: &'a Types,
    reader: &'a Types,
) -> (Vec<Op>, Vec<(Type<'a>, Type<'a>)>) {
    let mut resolver = Resolver::default();
    resolver.op_for(writer.root(), reader.root());
    // A queue rather than recursion, since a chain of named types can be any length.
    let mut ops = Vec::new();
    while let Some(&(writer, reader)) = resolver.pairs.get(ops.len()) {
        ops.push(resolver.build(writer, reader).unwrap_or_else(Op::Fail));
    }
    (ops, resolver.pairs)
}

/// A mismatch that every value would run into.
pub fn certain_failure(ops: &[Op]) -> Option<String> {
    let (mut pending, mut seen) = (vec![(0, None)], HashSet::new());
    while let Some((index, field)) = pending.pop() {
        match &ops[index] {
            Op::Fail(why) => {
                return Some(field.map_or(why.clone(), |name| format!("{why}, in `{name}`")));
            }
            Op::IntoUnion(branch) => pending.push((branch.op, field)),
            Op::Record(record) if seen.insert(index) => {
                pending.extend(record.steps.iter().filter_map(|step| {
                    let name = &record.reader.fields[*step.target.as_ref().ok()?];
                    Some((step.op, Some(name.as_str())))
                }));
            }
            _ => {}
        }
    }
    None
}

#[derive(Default)]
struct Resolver<'a> {
    pairs: Vec<(Type<'a>, Type<'a>)>,
    indexes: HashMap<[*const Kind; 2], usize>,
}

impl<'a> Resolver<'a> {
    fn op_for(&mut self, writer: Type<'a>, reader: Type<'a>) -> usize {
        *self.indexes.entry([writer.identity(), reader.identity()]).or_insert_with(|| {
            self.pairs.push((writer, reader));
            self.pairs.len() - 1
        })
    }

    fn build(&mut self, writer: Type<'a>, reader: Type<'a>) -> Result<Op, String> {
        let mismatch = || format!("`{}` cannot be read as `{}`", writer.name(), reader.name());
        Ok(match (writer.kind(), reader.kind()) {
            (Kind::Union(branches), _) => {
                let is_same = writer.identity() == reader.identity();
                let branches = branches.iter().enumerate().map(|(index, &branch)| {
                    let branch = writer.part(branch);
                    if is_same {
                        return Branch { op: self.op_for(branch, branch), index: Some(index) };
                    }
                    let chosen = self.choose_branch(branch, reader);
                    chosen
                        .unwrap_or_else(|| Branch { op: self.op_for(branch, reader), index: None })
                });
                Op::Union(branches.collect())
            }
            (_, Kind::Union(_)) => {
                Op::IntoUnion(self.choose_branch(writer, reader).ok_or_else(mismatch)?)
            }
            _ if !may_match(writer, reader) => return Err(mismatch()),
            (Kind::Array(from), Kind::Array(to)) => {
                Op::Array(self.op_for(writer.part(*from), reader.part(*to)))
            }
            (Kind::Map(from), Kind::Map(to)) => {
                Op::Map(self.op_for(writer.part(*from), reader.part(*to)))
            }
            (Kind::Enum { symbols: from, .. }, Kind::Enum { symbols: to, default, .. }) => {
                let known: HashSet<_> = to.iter().collect();
                let symbols = from.iter().map(|symbol| {
                    let found = known.get(symbol).copied().or(default.as_ref());
                    found.map(|found| Name::new(found)).ok_or_else(|| symbol.clone())
                });
                Op::Enum(symbols.collect())
            }
            (Kind::Record { .. }, _) if writer.logical().and(reader.logical()).is_some() => {
                Op::VariableScaleDecimal
            }
            (Kind::Record { fields: from, .. }, Kind::Record { fields: to, .. }) => {
                Op::Record(Box::new(self.record((writer, from), (reader, to))?))
            }
            _ => scalar(writer, reader),
        })
    }

    /// Like Java, prefers a branch of the very type to an earlier one that needs a promotion, and
    /// as a last resort takes a record of another name whose fields match.
    fn choose_branch(&mut self, writer: Type<'a>, reader: Type<'a>) -> Option<Branch> {
        let Kind::Union(branches) = reader.kind() else { return None };
        let candidates = branches.iter().enumerate();
        let by_name = candidates
            .filter_map(|(index, &branch)| Some((distance(writer, reader.part(branch))?, index)))
            .min();
        let by_fields = || branches.iter().position(|&it| fields_match(writer, reader.part(it)));
        let index = by_name.map(|(_, index)| index).or_else(by_fields)?;
        Some(Branch { op: self.op_for(writer, reader.part(branches[index])), index: Some(index) })
    }

    fn record(
        &mut self,
        (writer, written): (Type<'a>, &[Field]),
        (reader, wanted): (Type<'a>, &[Field]),
    ) -> Result<Record, String> {
        let mut unmatched: HashMap<_, _> =
            written.iter().enumerate().map(|(index, field)| (&field.name, index)).collect();
        let by_name: Vec<_> = wanted.iter().map(|field| unmatched.remove(&field.name)).collect();
        let (mut targets, mut defaults) = (vec![None; written.len()], Vec::new());
        for (index, (field, source)) in wanted.iter().zip(by_name).enumerate() {
            match source.or_else(|| field.aliases.iter().find_map(|alias| unmatched.remove(alias)))
            {
                Some(source) => targets[source] = Some(index),
                None => {
                    let own = reader.part(field.type_index);
                    defaults.push((index, self.op_for(own, own), encode_default(own, field)?));
                }
            }
        }
        let steps = written.iter().zip(targets).map(|(field, target)| {
            let from = writer.part(field.type_index);
            let to = target.map_or(from, |index| reader.part(wanted[index].type_index));
            FieldStep {
                op: self.op_for(from, to),
                target: target.ok_or_else(|| field.name.clone()),
            }
        });
        let fields = wanted.iter().map(|field| Name::new(&field.name)).collect();
        let reader = RecordType::new(reader.name(), fields, true);
        Ok(Record { reader, steps: steps.collect(), defaults })
    }
}

fn encode_default(of: Type<'_>, field: &Field) -> Result<Vec<u8>, String> {
    let name = &field.name;
    let default = field.default.as_ref();
    let default = default.ok_or(format!("`{name}` was not written and has no default"))?;
    let mut bytes = Vec::new();
    encode(of, &default, Dialect::Default, &mut bytes)
        .map(|()| bytes)
        .map_err(|error| format!("the default of `{name}` is not valid: {error}"))
}

/// Not counting their parts. Unlike the specification, Java ignores the name of a record.
fn may_match(writer: Type<'_>, reader: Type<'_>) -> bool {
    match (writer.kind(), reader.kind()) {
        (Kind::Record { .. }, Kind::Record { .. }) | (Kind::Union(_), _) | (_, Kind::Union(_)) => {
            true
        }
        _ => distance(writer, reader).is_some(),
    }
}

/// Whether both are records, and each of the reader's fields can be filled.
fn fields_match(writer: Type<'_>, reader: Type<'_>) -> bool {
    let (Kind::Record { fields: written, .. }, Kind::Record { fields: wanted, .. }) =
        (writer.kind(), reader.kind())
    else {
        return false;
    };
    let written: HashMap<_, _> = written.iter().map(|it| (&it.name, it.type_index)).collect();
    wanted.iter().all(|field| match written.get(&field.name) {
        Some(&source) => may_match(writer.part(source), reader.part(field.type_index)),
        None => field.default.is_some(),
    })
}

/// How well two types that are not unions match, not counting their parts. Lower is better.
fn distance(writer: Type<'_>, reader: Type<'_>) -> Option<u8> {
    match (writer.kind(), reader.kind()) {
        (Kind::Fixed { size: from, .. }, Kind::Fixed { size: to, .. }) if from != to => None,
        (from, to) if discriminant(from) == discriminant(to) => match reader.named() {
            Some(named) if named.full_name != writer.name() => {
                let is_alias = named.aliases.iter().any(|alias| alias == writer.name());
                let is_namesake = short_name(writer.name()) == short_name(&named.full_name);
                is_alias.then_some(1).or(is_namesake.then_some(2))
            }
            _ => Some(0),
        },
        (Kind::Int, Kind::Long)
        | (Kind::Int | Kind::Long, Kind::Float)
        | (Kind::Int | Kind::Long | Kind::Float, Kind::Double)
        | (Kind::String, Kind::Bytes)
        | (Kind::Bytes, Kind::String) => Some(3),
        _ => None,
    }
}

fn scalar(writer: Type<'_>, reader: Type<'_>) -> Op {
    // The reader says whether there is a meaning, but only the writer knows its scale or unit.
    let logical = reader.logical().map(|wanted| writer.logical().unwrap_or(wanted));
    let is_long = matches!(writer.kind(), Kind::Long);
    let size = if let Kind::Fixed { size, .. } = writer.kind() { Some(*size) } else { None };
    match (logical, writer.kind(), reader.kind()) {
        (Some(Logical::Temporal { meaning, is_debezium }), ..) => {
            Op::Temporal { is_long, meaning, is_debezium }
        }
        (Some(Logical::Decimal { scale, .. }), ..) => Op::Decimal { size, scale },
        (Some(Logical::Uuid), ..) => Op::Uuid,
        (Some(Logical::Duration), ..) => Op::Duration,
        (Some(Logical::BigDecimal), ..) => Op::BigDecimal,
        (_, Kind::Int | Kind::Long, to @ (Kind::Float | Kind::Double)) => {
            Op::Promoted { is_long, to_float: matches!(to, Kind::Float) }
        }
        (_, Kind::Null, _) => Op::Null,
        (_, Kind::Boolean, _) => Op::Boolean,
        (_, Kind::Int, _) => Op::Int,
        (_, Kind::Long, _) => Op::Long,
        (_, Kind::Float, _) => Op::Float,
        (_, Kind::Double, _) => Op::Double,
        (_, _, Kind::String) => Op::String,
        _ => size.map_or(Op::Bytes, Op::Fixed),
    }
}
