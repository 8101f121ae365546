//! Follows a plan's values, records, lists and maps through the columns.

use std::ops::Range;

use super::Filler;
use crate::schema::{Name, Plan, RecordType, Sink, Value};
use crate::table::tree::{Kind, Node, SKIP, UNKNOWN};

impl Sink for Filler<'_> {
    #[inline(always)]
    fn allows_trials(&self) -> bool {
        true
    }

    #[inline(always)]
    fn wants(&mut self, plan: &Plan) -> bool {
        let identity = plan.identity();
        if self.memory.plan.as_ref().is_none_or(|(last, _)| *last != identity) {
            self.memory.plan = Some((identity, plan.clone()));
        }
        self.plan = Some(identity);
        true
    }

    fn roll_back(&mut self) {
        let (node, row) = self.start;
        self.columns.truncate(self.tree, node, row);
        self.memory.outer.clear();
        self.diverted = 0;
        self.aim(node, row);
    }

    #[inline(always)]
    fn value(&mut self, value: Value<'_>, _: Range<usize>) {
        match value {
            Value::Null if self.diverted == 0 => {}
            Value::Json(_) if self.kind() == Kind::Skip => {}
            Value::Json(text) if self.take_json(text.as_bytes()) => {}
            Value::Json(_) => self.refuse(),
            _ if self.columns.all[self.node].put(self.row, value) => {}
            _ => self.place(value, true),
        }
    }

    #[inline(always)]
    fn text(&mut self, bytes: &[u8], _: Range<usize>) -> bool {
        let column = &mut self.columns.all[self.node];
        if matches!(column.kind, Kind::Text) && bytes.is_ascii() {
            column.push_bytes(self.row, bytes);
            return true;
        }
        simdutf8::basic::from_utf8(bytes).map(|text| self.place(Value::Text(text), true)).is_ok()
    }

    #[inline]
    fn document(&mut self, bytes: &[u8]) -> bool {
        matches!(bytes.trim_ascii_start(), [b'{' | b'[', ..])
            && (bytes.is_ascii() || simdutf8::basic::from_utf8(bytes).is_ok())
            && self.take_json(bytes)
    }

    #[inline(always)]
    fn begin_record(&mut self, record: &RecordType) {
        let (taker, fields) = self.taker_of(record);
        self.go_to(taker);
        match self.kind() {
            Kind::Struct => self.enter(fields),
            _ => self.divert(|json| json.begin_record(record)),
        }
    }

    #[inline(always)]
    fn field(&mut self, index: usize, name: &Name) {
        if self.diverted > 0 {
            return self.as_text(|json| json.field(index, name));
        }
        (self.node, self.row) = (self.memory.fields[self.open.next + index], self.open.row);
    }

    #[inline(always)]
    fn end_record(&mut self) {
        self.leave(|json| json.end_record());
    }

    #[inline(always)]
    fn begin_list(&mut self) {
        if matches!(self.kind(), Kind::Union) {
            self.go_to(self.taker(None, Kind::List));
        }
        match self.kind() {
            Kind::List => self.enter(self.columns.all[self.node].end() as usize),
            _ => self.divert(|json| json.begin_list()),
        }
    }

    #[inline(always)]
    fn item(&mut self) {
        if self.diverted == 0 {
            // A node's first child comes right after it.
            (self.node, self.row) = (self.open.node + 1, self.open.next);
            self.open.next += 1;
        }
    }

    #[inline(always)]
    fn end_list(&mut self) {
        self.leave(|json| json.end_list());
    }

    #[inline(always)]
    fn begin_map(&mut self) {
        if matches!(self.kind(), Kind::Union) {
            self.go_to(self.taker(None, Kind::Map));
        }
        match self.kind() {
            Kind::Map | Kind::Struct => self.enter(self.columns.all[self.node].end() as usize),
            _ => self.divert(|json| json.begin_map()),
        }
    }

    #[inline(always)]
    fn key(&mut self, key: &str, span: Range<usize>) {
        if !self.go_to_likely_member(|node| node.field.name() == key) {
            self.find_key(key, span);
        }
    }

    #[inline(always)]
    fn end_map(&mut self) {
        self.leave(|json| json.end_map());
    }
}

impl Filler<'_> {
    /// Documents repeat the order of their keys, so the field after the last one is tried first.
    #[inline(always)]
    pub(super) fn go_to_likely_member(&mut self, is_next: impl FnOnce(&Node) -> bool) -> bool {
        let (nodes, own) = (&self.tree.nodes, &self.tree.nodes[self.open.node]);
        match own.children.get(self.open.likely) {
            Some(&node)
                if matches!(own.kind, Kind::Struct)
                    && self.diverted == 0
                    && is_next(&nodes[node]) =>
            {
                self.open.likely += 1;
                self.go_to_member(node);
                true
            }
            _ => false,
        }
    }

    #[inline(never)]
    fn find_key(&mut self, key: &str, span: Range<usize>) {
        if self.diverted > 0 {
            return self.as_text(|json| json.key(key, span));
        }
        let own = &self.tree.nodes[self.open.node];
        if own.kind == Kind::Map {
            (self.node, self.row) = (own.children[0], self.open.next);
            let (keys, key) = (&mut self.columns.all[self.node], Value::Text(key));
            if keys.put(self.row, key) || keys.convert(self.row, key) {
                (self.node, self.open.next) = (own.children[1], self.row + 1);
            } else {
                self.refuse();
                self.node = SKIP;
            }
            return;
        }
        let place = self.tree.place_of(self.open.node, key);
        self.open.likely = place.map_or(0, |place| place + 1);
        self.go_to_member(place.map_or(UNKNOWN, |at| own.children[at]));
    }

    #[inline(always)]
    fn go_to_member(&mut self, node: usize) {
        (self.node, self.row) = (node, self.open.row);
        // If a key comes twice, the last value wins.
        if self.columns.all[node].len() > self.row {
            self.columns.truncate(self.tree, node, self.row);
        }
    }
}
