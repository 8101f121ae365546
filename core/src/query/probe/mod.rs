//! A sink that keeps only the values that some paths lead to, for all the rows of a batch.
//!
//! It has a node for each field that a path may go through, made when the field is first met. A
//! node has a slot for each row, and a list's items have rows of their own. All else goes to
//! [`SKIP`]. Only a record can tell whether a step such as `.Sown` is a field or the branch of a
//! union, so nodes are made for both readings, and [`Row`] chooses.

mod json;
mod row;
mod sink;

pub(crate) use row::Row;

use super::path::{Path, Step};
use super::picked::{Picked, is_branch_name};
use crate::limits::MAX_COUNTED_ITEMS;
use crate::schema::{Plan, RecordType};

pub(super) const SKIP: usize = 0;
/// In place of the number of a name.
const NO_NAME: u32 = u32::MAX;
/// A node has children for only so many spellings that no path has exactly.
const MAX_SPELLINGS: usize = 16;

/// Where some bytes are: in the batch, among those that were copied, or in JSON that was written.
#[derive(Clone, Copy, Debug, Default)]
struct Span {
    buffer: u8,
    start: u32,
    end: u32,
}

const BODY: u8 = 0;
const COPIED: u8 = 1;
const WRITTEN: u8 = 2;

/// A step, with its names as numbers.
struct Hop {
    step: Step,
    /// The same for all that differ only in case.
    name: u32,
    spelling: u32,
    /// Whether it is a key, and cannot be an index or the branch of a value without a type's name.
    is_plain: bool,
}

struct Route {
    root: usize,
    hops: Vec<Hop>,
    needs_text: bool,
    /// The node at its end, if no row of the batch can take another way there.
    end: Option<usize>,
}

#[derive(Default)]
struct Node {
    slots: Vec<Picked<Span>>,
    /// The routes that may go on from here, each with the number of its next hop.
    onward: Vec<(usize, usize)>,
    /// The names of those hops, and a bit for each of their lengths.
    names: Vec<u32>,
    lengths: u64,
    children: Vec<Child>,
    /// The node of a list's items.
    items: usize,
    /// Whether a nested value here is wanted as JSON, or only if it is one of some branches.
    needs_json: bool,
    json_branches: Vec<u32>,
    /// The record types that it has met: the id, the branch, and where its fields start in `fields`.
    records: Vec<(usize, u32, usize)>,
    /// What has come before the members of JSON objects here, and the place of the likely first.
    leads: Vec<json::Lead>,
    first_lead: usize,
}

struct Child {
    key: Box<[u8]>,
    name: u32,
    spelling: u32,
    node: usize,
}

/// A record, list or map that is being read.
#[derive(Clone, Copy, Default)]
struct Open {
    node: usize,
    row: usize,
    /// For a record, where its fields start in `fields`; for a list, the row of its next item.
    next: usize,
    /// Where its JSON starts, if that is being written.
    json_start: Option<usize>,
}

#[derive(Default)]
pub(super) struct Probe {
    routes: Vec<Route>,
    /// Every name in the routes, in each of its spellings.
    names: Vec<String>,
    nodes: Vec<Node>,
    /// The node of each field of the record types that were met.
    fields: Vec<usize>,
    /// The address and the length of the batch's bytes.
    body: (usize, usize),
    copied: Vec<u8>,
    written: Vec<u8>,
    /// The node and row of the whole payload, and of the next value.
    start: (usize, usize),
    node: usize,
    row: usize,
    open: Open,
    outer: Vec<Open>,
    /// How many of the open values are being written as JSON.
    writers: usize,
    /// The last plan, the branch that its title names, and whether it is the current payload's.
    plan: Option<(Plan, u32)>,
    has_plan: bool,
    /// Whether a path names a record type that has been met.
    has_branches: bool,
    /// The keys of JSON objects that a path has led through.
    pub spellings: Vec<String>,
}

impl Probe {
    /// `roots` has a number from 0 on for the column of each path. That column's node is one more.
    pub fn new(paths: &[Path], roots: &[usize], columns: usize) -> Self {
        let mut probe = Self::default();
        for (path, root) in paths.iter().zip(roots) {
            let hops = path.steps.iter().map(|step| probe.hop(step)).collect();
            probe.routes.push(Route {
                root: root + 1,
                hops,
                needs_text: path.needs_text,
                end: None,
            });
        }
        probe.nodes.resize_with(columns + 1, Node::default);
        for root in 0..columns {
            let starting = (0..paths.len()).filter(|&route| roots[route] == root);
            probe.nodes[root + 1] = probe.node_for(starting.map(|route| (route, 0)).collect());
        }
        probe
    }

    fn hop(&mut self, step: &Step) -> Hop {
        let Some(key) = step.key() else {
            return Hop { step: step.clone(), name: NO_NAME, spelling: NO_NAME, is_plain: false };
        };
        if !self.names.contains(&key) {
            self.names.push(key.clone());
        }
        let (name, spelling) = self.numbers_of(key.as_bytes());
        let is_plain = !matches!(step, Step::Index(_)) && !is_branch_name(&key);
        Hop { step: step.clone(), name, spelling, is_plain }
    }

    /// The numbers of a name in any case, and in its own.
    fn numbers_of(&self, key: &[u8]) -> (u32, u32) {
        let find = |is_it: fn(&[u8], &[u8]) -> bool| {
            let place = self.names.iter().position(|name| is_it(name.as_bytes(), key));
            place.map_or(NO_NAME, |place| place as u32)
        };
        (find(<[u8]>::eq_ignore_ascii_case), find(<[u8]>::eq))
    }

    /// The node that `arrived` routes have reached, each with the number of its next hop.
    fn node_for(&mut self, arrived: Vec<(usize, usize)>) -> Node {
        let mut node = Node::default();
        for (number, next) in arrived {
            let Route { hops, needs_text, .. } = &self.routes[number];
            let is_name = matches!(hops.get(next), Some(Hop { step: Step::Name(_), .. }));
            let readings = (next..=next + usize::from(is_name)).filter(|&next| next < hops.len());
            node.onward.extend(readings.map(|next| (number, next)));
            node.needs_json |= *needs_text && next == hops.len();
            if *needs_text && is_name && next + 1 == hops.len() {
                node.json_branches.push(hops[next].name);
            }
        }
        node.onward.sort_unstable();
        node.onward.dedup();
        node.names
            .extend(node.onward.iter().map(|&(route, next)| self.routes[route].hops[next].name));
        node.names.retain(|&name| name != NO_NAME);
        let bit = |&name: &u32| length_bit(self.names[name as usize].as_bytes());
        node.lengths = node.names.iter().map(bit).fold(0, |all, bit| all | bit);
        let is_item = |hop: &Hop| matches!(hop.step, Step::Index(_) | Step::Each);
        node.items = self.add_node(&node.onward, is_item);
        node
    }

    /// Adds the node that those of `onward` reach whose next hop is taken.
    fn add_node(&mut self, onward: &[(usize, usize)], is_taken: impl Fn(&Hop) -> bool) -> usize {
        let taken =
            onward.iter().filter(|&&(route, next)| is_taken(&self.routes[route].hops[next]));
        let arrived = Vec::from_iter(taken.map(|&(route, next)| (route, next + 1)));
        if arrived.is_empty() {
            return SKIP;
        }
        let node = self.node_for(arrived);
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// The node for a field or a key of `parent`.
    #[inline(always)]
    fn child(&mut self, parent: usize, key: &[u8]) -> usize {
        let node = &self.nodes[parent];
        if node.lengths & length_bit(key) == 0 {
            return SKIP;
        }
        match node.children.iter().find(|child| *child.key == *key) {
            Some(child) => child.node,
            None if node
                .names
                .iter()
                .any(|&it| self.names[it as usize].as_bytes().eq_ignore_ascii_case(key)) =>
            {
                self.add_child(parent, key)
            }
            None => SKIP,
        }
    }

    #[cold]
    fn add_child(&mut self, parent: usize, key: &[u8]) -> usize {
        let ((name, spelling), own) = (self.numbers_of(key), &self.nodes[parent]);
        if spelling == NO_NAME && own.children.len() >= own.names.len() + MAX_SPELLINGS {
            return SKIP;
        }
        let node = self.add_node(&own.onward.clone(), |hop| hop.name == name);
        let children = &mut self.nodes[parent].children;
        children.push(Child { key: key.into(), name, spelling, node });
        children.sort_by(|a, b| a.key.cmp(&b.key));
        node
    }

    /// The branch that such a record is at `node`, and where its fields start in `fields`.
    #[inline(always)]
    fn record_at(&mut self, node: usize, record: &RecordType) -> (u32, usize) {
        let known = self.nodes[node].records.iter().find(|known| known.0 == record.id);
        known.map(|known| (known.1, known.2)).unwrap_or_else(|| self.learn(node, record))
    }

    #[cold]
    fn learn(&mut self, node: usize, record: &RecordType) -> (u32, usize) {
        let (names, start) = (record.fields.iter().map(|name| name.as_str()), self.fields.len());
        for name in names.clone() {
            let child = self.child(node, name.as_bytes());
            self.fields.push(child);
        }
        let branch = self.branch_of(record.name.as_str(), names);
        // An Avro file brings types of its own with every payload.
        self.nodes[node].records.truncate(255);
        self.nodes[node].records.push((record.id, branch, start));
        (branch, start)
    }

    /// The name by which a path calls a type, unless one of its `fields` has that name.
    fn branch_of<'a>(
        &mut self,
        full_name: &str,
        fields: impl Iterator<Item = &'a str> + Clone,
    ) -> u32 {
        let names = [full_name, full_name.rsplit('.').next().unwrap_or_default()].into_iter();
        let free = names.filter(|name| !fields.clone().any(|it| it.eq_ignore_ascii_case(name)));
        let branch = free.map(|name| self.numbers_of(name.as_bytes()).0).min().unwrap_or(NO_NAME);
        self.has_branches |= branch != NO_NAME;
        branch
    }

    /// Forgets the last batch. `body` is what the next one's records lie in.
    pub fn start_batch(&mut self, body: &[u8]) {
        self.body = (body.as_ptr().addr(), body.len());
        self.nodes.iter_mut().for_each(|node| node.slots.clear());
        self.copied.clear();
        self.written.clear();
        if self.fields.len() > 64 * MAX_COUNTED_ITEMS {
            self.nodes.iter_mut().for_each(|node| node.records.clear());
            self.fields.clear();
        }
    }

    /// Says where the next payload or other value goes.
    #[inline(always)]
    pub fn aim(&mut self, node: usize, row: usize) {
        (self.start, self.node, self.row, self.has_plan) = ((node, row), node, row, false);
    }

    /// The plan that has decoded the last payload, if one has.
    pub fn plan(&self) -> Option<&Plan> {
        self.plan.as_ref().filter(|_| self.has_plan).map(|it| &it.0)
    }

    #[inline(always)]
    fn set(&mut self, node: usize, row: usize, picked: Picked<Span>) {
        let slots = &mut self.nodes[node].slots;
        if node == SKIP {
        } else if row == slots.len() {
            slots.push(picked);
        } else {
            slots.resize(slots.len().max(row + 1), Picked::Absent);
            slots[row] = picked;
        }
    }

    /// Takes back a node's rows from `row` on. Those of its lists' items are only out of reach.
    fn truncate(&mut self, node: usize, row: usize) {
        self.nodes[node].slots.truncate(row);
        for place in 0..self.nodes[node].children.len() {
            self.truncate(self.nodes[node].children[place].node, row);
        }
    }

    /// Bytes in the batch are not copied.
    #[inline(always)]
    fn span_of(&mut self, bytes: &[u8]) -> Span {
        let at = bytes.as_ptr().addr().wrapping_sub(self.body.0);
        let (buffer, start) = match at < self.body.1 {
            true => (BODY, at),
            false => (COPIED, self.copied.len()),
        };
        if buffer == COPIED {
            self.copied.extend_from_slice(bytes);
        }
        Span { buffer, start: start as u32, end: (start + bytes.len()) as u32 }
    }
}

#[inline(always)]
fn length_bit(name: &[u8]) -> u64 {
    1 << name.len().min(63)
}
