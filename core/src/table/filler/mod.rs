//! Puts decoded values straight into columns, and keeps track of where the next one goes.
//!
//! It goes by the columns' types and names alone, so any version of a schema can fill them. A value
//! that does not fit leaves a null, and the rest of its record is kept.

mod by_column;
mod json;
mod sink;

use std::mem::take;

use super::columns::Columns;
use super::tree::{Kind, SKIP, Tree, UNKNOWN};
use crate::limits::MAX_COUNTED_ITEMS;
use crate::schema::json::infer::OBJECT_NAME;
use crate::schema::{JsonSink, Name, Plan, RecordType, Sink, Value};

/// A record, list or map that is being filled.
#[derive(Clone, Copy, Default)]
struct Open {
    node: usize,
    row: usize,
    /// For a record, where its fields start in [`Memory::fields`]; for a list or map, the next row
    /// of its children.
    next: usize,
    /// For a struct that is filled by keys, the field that is likely to come next.
    likely: usize,
}

/// What one thread keeps from payload to payload.
#[derive(Default)]
pub(super) struct Memory {
    outer: Vec<Open>,
    /// For each node, the record types that it has met: the id, the struct or other node that
    /// takes it, and where its fields start in `fields`.
    records: Vec<Vec<(usize, usize, usize)>>,
    /// The node of each field.
    fields: Vec<usize>,
    /// The identity of the last plan, and the plan itself, which keeps that identity from being
    /// reused.
    plan: Option<(usize, Plan)>,
}

pub(super) struct Filler<'a> {
    pub tree: &'a Tree,
    /// The columns and the memory are owned and not borrowed, which saves a load for every value.
    pub columns: Columns,
    memory: Memory,
    /// The node and row of the whole payload.
    start: (usize, usize),
    /// Where the next value goes.
    pub node: usize,
    pub row: usize,
    open: Open,
    /// How deep we are in a value that is skipped, or that goes to `text_node` as JSON.
    diverted: usize,
    text_node: Option<usize>,
    /// The identity of the payload's plan, if it has one.
    pub plan: Option<usize>,
    /// The first node that could not take its value, or the struct that lacks a field.
    pub misfit: Option<usize>,
    /// Whether a column that may be JSON text only for want of members has taken more than `{}`.
    pub may_retype: bool,
}

impl<'a> Filler<'a> {
    /// Lets `fill` add to `columns`.
    pub fn with(
        tree: &'a Tree,
        columns: &mut Columns,
        memory: &mut Memory,
        fill: impl FnOnce(&mut Self),
    ) {
        let mut filler = Self::new(tree, take(columns), take(memory));
        fill(&mut filler);
        (*columns, *memory) = (filler.columns, filler.memory);
    }

    fn new(tree: &'a Tree, columns: Columns, mut memory: Memory) -> Self {
        if memory.records.len() != tree.nodes.len() || memory.fields.len() > 64 * MAX_COUNTED_ITEMS
        {
            memory = Memory { records: vec![Vec::new(); tree.nodes.len()], ..Memory::default() };
        }
        let (start, open) = ((SKIP, 0), Open::default());
        let (text_node, plan, misfit) = (None, None, None);
        Self {
            tree,
            columns,
            memory,
            start,
            node: SKIP,
            row: 0,
            open,
            diverted: 0,
            text_node,
            plan,
            misfit,
            may_retype: false,
        }
    }

    /// Says where the next payload goes.
    #[inline]
    pub fn aim(&mut self, node: usize, row: usize) {
        (self.start, self.node, self.row) = ((node, row), node, row);
        (self.plan, self.misfit) = (None, None);
    }

    #[inline(always)]
    pub fn kind(&self) -> Kind {
        self.columns.all[self.node].kind
    }

    #[cold]
    pub fn refuse(&mut self) {
        self.misfit.get_or_insert(if self.node == UNKNOWN { self.open.node } else { self.node });
    }

    /// Takes a value that is not of its column's type.
    #[inline(never)]
    pub fn place(&mut self, value: Value<'_>, may_convert: bool) {
        if self.diverted > 0 {
            return self.as_text(|json| json.value(value, 0..0));
        }
        let (tree, row, all) = (self.tree, self.row, &mut self.columns.all);
        let takers = match all[self.node].kind {
            _ if matches!(value, Value::Null) => return,
            Kind::Skip => return,
            Kind::Union => &tree.nodes[self.node].children[..],
            _ => std::slice::from_ref(&self.node),
        };
        let is_taken = takers.iter().any(|&node| all[node].put(row, value))
            || takers.iter().any(|&node| {
                let column = &mut all[node];
                if column.kind != Kind::Json {
                    return may_convert && column.convert(row, value);
                }
                value.write_json(&mut column.bytes);
                column.push_bytes(row, &[]);
                true
            });
        match is_taken {
            true if all[self.node].kind == Kind::Union => all[self.node].push(row, 0),
            true => {}
            false => self.refuse(),
        }
    }

    /// The node that takes a nested value: the current one, or a branch if that is a union.
    fn taker(&self, name: Option<&str>, kind: Kind) -> usize {
        let (tree, own) = (self.tree, &self.tree.nodes[self.node]);
        if own.kind != Kind::Union {
            return self.node;
        }
        let of_kind = |kind| {
            let mut branches = own.children.iter().copied();
            branches.rfind(|&it| tree.nodes[it].kind == kind && kind != Kind::Struct)
        };
        let named = name.and_then(|name| tree.child(self.node, name));
        named.or_else(|| of_kind(kind)).or_else(|| of_kind(Kind::Json)).unwrap_or(self.node)
    }

    /// Goes into a branch of the union, if that is where the next value goes.
    #[inline(always)]
    fn go_to(&mut self, taker: usize) {
        if taker != self.node {
            self.columns.all[self.node].push(self.row, 0);
            self.node = taker;
        }
    }

    /// Goes into the union's branch for a JSON value that starts with this byte.
    pub fn go_to_branch_for(&mut self, first: Option<u8>) {
        let plan = self.memory.plan.as_ref().filter(|_| self.plan.is_some());
        let title =
            plan.and_then(|(_, plan)| plan.full_name()).filter(|_| self.node == self.start.0);
        let taker = match first {
            Some(b'{') => self.taker(Some(title.unwrap_or(OBJECT_NAME)), Kind::Map),
            Some(b'[') => self.taker(None, Kind::List),
            _ => self.node,
        };
        self.go_to(taker);
    }

    #[inline(always)]
    fn enter(&mut self, next: usize) {
        self.memory.outer.push(self.open);
        self.open = Open { node: self.node, row: self.row, next, likely: 0 };
    }

    #[inline(always)]
    fn leave(&mut self, end: impl FnOnce(&mut JsonSink<'_>)) {
        if self.diverted > 0 {
            return self.end_diverted(end);
        }
        // A struct's word means nothing, and a list's or map's is where it ends.
        self.columns.all[self.open.node].push(self.open.row, self.open.next as i64);
        self.open = self.memory.outer.pop().unwrap_or_default();
    }

    /// Begins a nested value that has no typed column.
    #[inline(never)]
    fn divert(&mut self, begin: impl FnOnce(&mut JsonSink<'_>)) {
        if self.diverted == 0 {
            let kind = self.kind();
            let is_text = kind == Kind::Json || kind == Kind::Text && !self.tree.is_strict;
            if !is_text && kind != Kind::Skip {
                self.refuse();
            }
            (self.text_node, self.node) = (is_text.then_some(self.node), SKIP);
        }
        self.diverted += 1;
        self.as_text(begin);
    }

    #[inline(never)]
    fn end_diverted(&mut self, end: impl FnOnce(&mut JsonSink<'_>)) {
        self.as_text(end);
        self.diverted -= 1;
        if let Some(node) = self.text_node.filter(|_| self.diverted == 0) {
            self.as_text(|json| json.commit());
            self.columns.all[node].push_bytes(self.row, &[]);
        }
    }

    #[inline(never)]
    fn as_text(&mut self, write: impl FnOnce(&mut JsonSink<'_>)) {
        if let Some(node) = self.text_node {
            write(&mut JsonSink::new(&mut self.columns.all[node].bytes));
        }
    }

    /// The node that takes such a record here, and where its fields start in [`Memory::fields`].
    #[inline(always)]
    fn taker_of(&mut self, record: &RecordType) -> (usize, usize) {
        let known = self.memory.records[self.node].iter().find(|known| known.0 == record.id);
        let (_, taker, fields) = known.copied().unwrap_or_else(|| self.learn(record));
        (taker, fields)
    }

    #[cold]
    fn learn(&mut self, record: &RecordType) -> (usize, usize, usize) {
        let taker = self.taker(Some(record.name.as_str()), Kind::Struct);
        let learnt = (record.id, taker, self.memory.fields.len());
        if self.tree.nodes[taker].kind == Kind::Struct {
            let node_of = |name: &Name| self.tree.child(taker, name.as_str()).unwrap_or(UNKNOWN);
            self.memory.fields.extend(record.fields.iter().map(node_of));
        }
        let known = &mut self.memory.records[self.node];
        // An Avro file brings types of its own with every payload.
        known.truncate(255);
        known.push(learnt);
        learnt
    }
}
