//! Takes what a plan decodes: one payload after another, or one field of many.

use std::ops::Range;

use super::{NO_NAME, Open, Probe, SKIP, Span, WRITTEN};
use crate::query::picked::{Keys, Picked};
use crate::schema::shape::Form;
use crate::schema::value::uuid_text;
use crate::schema::{
    self, Cell, ColumnSink, JsonSink, Name, Options, Plan, RecordType, Sink, Value,
};

impl Probe {
    #[inline(always)]
    fn pick(&mut self, value: Value<'_>) -> Picked<Span> {
        Picked::Fixed(match value {
            Value::Text(text) | Value::Json(text) => {
                return Picked::Text(self.span_of(text.as_bytes()));
            }
            Value::Symbol(name) => return Picked::Text(self.span_of(name.as_str().as_bytes())),
            Value::Uuid(bytes) => return Picked::Text(self.span_of(&uuid_text(bytes))),
            Value::Bytes(bytes) => return Picked::Bytes(self.span_of(bytes)),
            Value::Decimal { unscaled, scale } => {
                return Picked::Decimal(self.span_of(unscaled), scale);
            }
            Value::Null => Value::Null,
            Value::Boolean(truth) => Value::Boolean(truth),
            Value::Integer(number) => Value::Integer(number),
            Value::Int64(number) => Value::Int64(number),
            Value::Uint64(number) => Value::Uint64(number),
            Value::Float(number) => Value::Float(number),
            Value::Double(number) => Value::Double(number),
            Value::Date(days) => Value::Date(days),
            Value::Time { nanos, digits } => Value::Time { nanos, digits },
            Value::Timestamp { seconds, nanos, digits, is_utc } => {
                Value::Timestamp { seconds, nanos, digits, is_utc }
            }
            Value::Duration { seconds, nanos } => Value::Duration { seconds, nanos },
        })
    }

    /// Gives a column its value for a row.
    #[inline(always)]
    pub fn put(&mut self, node: usize, row: usize, value: Value<'_>) {
        if node != SKIP {
            let picked = self.pick(value);
            self.set(node, row, picked);
        }
    }

    /// Passes an event on, while a value around it is wanted as JSON.
    #[inline(always)]
    fn write(&mut self, event: impl FnOnce(&mut JsonSink<'_>)) {
        if self.writers > 0 {
            self.write_now(event);
        }
    }

    #[inline(never)]
    fn write_now(&mut self, event: impl FnOnce(&mut JsonSink<'_>)) {
        event(&mut JsonSink::new(&mut self.written));
    }

    /// Whether a nested value is wanted as JSON at `node`, by itself or as a branch.
    #[inline(always)]
    fn needs_json(&self, node: usize, picked: &Picked<Span>) -> bool {
        let is_it = |&name: &u32| match picked {
            Picked::Struct { branch, .. } if *branch == name => true,
            _ => picked.is_of_branch(&self.names[name as usize]),
        };
        self.nodes[node].needs_json || self.nodes[node].json_branches.iter().any(is_it)
    }

    #[inline(always)]
    fn enter(&mut self, picked: Picked<Span>, next: usize) {
        let (node, row) = (self.node, self.row);
        let json_start = self.needs_json(node, &picked).then_some(self.written.len());
        self.writers += usize::from(json_start.is_some());
        self.set(node, row, picked);
        self.outer.push(std::mem::replace(&mut self.open, Open { node, row, next, json_start }));
    }

    #[inline(always)]
    fn leave(&mut self) {
        let outer = self.outer.pop().unwrap_or_default();
        let Open { node, row, next, json_start } = std::mem::replace(&mut self.open, outer);
        self.writers -= usize::from(json_start.is_some());
        // Without the comma that follows every value.
        let span = |start| Span {
            buffer: WRITTEN,
            start: start as u32,
            end: self.written.len() as u32 - 1,
        };
        let written = json_start.map(span).unwrap_or_default();
        match self.nodes[node].slots.get_mut(row) {
            Some(Picked::List { first, length, json }) => {
                (*length, *json) = (next as u32 - *first, written)
            }
            Some(Picked::Struct { json, .. }) => *json = written,
            _ => {}
        }
    }

    /// The row of the next item of a list at `node`.
    #[inline(always)]
    pub(super) fn next_item(&self, node: usize) -> usize {
        self.nodes[self.nodes[node].items].slots.len()
    }

    #[cold]
    fn adopt(&mut self, plan: &Plan) {
        let title = plan.full_name().filter(|_| plan.format() == schema::Format::Json);
        let branch = title.map_or(NO_NAME, |title| match &plan.shape(Options::default()).0[..] {
            [Form::Record { fields, .. }] => self.branch_of(title, fields.iter().map(|it| &*it.0)),
            _ => NO_NAME,
        });
        self.plan = Some((plan.clone(), branch));
    }
}

impl Sink for Probe {
    #[inline(always)]
    fn wants(&mut self, plan: &Plan) -> bool {
        if self.plan.as_ref().is_none_or(|last| last.0.identity() != plan.identity()) {
            self.adopt(plan);
        }
        self.has_plan = true;
        true
    }

    #[inline(always)]
    fn allows_trials(&self) -> bool {
        true
    }

    #[inline(always)]
    fn keeps_floats(&self) -> bool {
        true
    }

    fn roll_back(&mut self) {
        let (node, row) = self.start;
        self.truncate(node, row);
        self.outer.clear();
        self.writers = 0;
        self.aim(node, row);
    }

    #[inline(always)]
    fn value(&mut self, value: Value<'_>, span: Range<usize>) {
        match value {
            Value::Json(json) => _ = self.take_json(json.trim_ascii().as_bytes()),
            _ => self.put(self.node, self.row, value),
        }
        self.write(|json| json.value(value, span));
    }

    #[inline(always)]
    fn text(&mut self, bytes: &[u8], span: Range<usize>) -> bool {
        let is_text = is_text(bytes);
        if is_text && self.node != SKIP {
            let picked = Picked::Text(self.span_of(bytes));
            self.set(self.node, self.row, picked);
        }
        self.write(|json| _ = json.text(bytes, span));
        is_text
    }

    #[inline]
    fn document(&mut self, bytes: &[u8]) -> bool {
        let is_taken =
            matches!(bytes, [b'{' | b'[', ..]) && is_text(bytes) && self.take_json(bytes);
        if !is_taken {
            self.truncate(self.node, self.row);
        }
        is_taken
    }

    #[inline(always)]
    fn begin_record(&mut self, record: &RecordType) {
        let (branch, fields) = self.record_at(self.node, record);
        self.enter(Picked::Struct { keys: Keys::Fields, branch, json: Span::default() }, fields);
        self.write(|json| json.begin_record(record));
    }

    #[inline(always)]
    fn field(&mut self, index: usize, name: &Name) {
        (self.node, self.row) = (self.fields[self.open.next + index], self.open.row);
        self.write(|json| json.field(index, name));
    }

    #[inline(always)]
    fn end_record(&mut self) {
        self.write(|json| json.end_record());
        self.leave();
    }

    #[inline(always)]
    fn begin_list(&mut self) {
        let first = self.next_item(self.node);
        self.enter(Picked::List { first: first as u32, length: 0, json: Span::default() }, first);
        self.write(|json| json.begin_list());
    }

    #[inline(always)]
    fn item(&mut self) {
        (self.node, self.row) = (self.nodes[self.open.node].items, self.open.next);
        self.open.next += 1;
    }

    #[inline(always)]
    fn end_list(&mut self) {
        self.write(|json| json.end_list());
        self.leave();
    }

    fn begin_map(&mut self) {
        self.enter(Picked::Struct { keys: Keys::Map, branch: NO_NAME, json: Span::default() }, 0);
        self.write(|json| json.begin_map());
    }

    fn key(&mut self, key: &str, span: Range<usize>) {
        (self.node, self.row) = (self.child(self.open.node, key.as_bytes()), self.open.row);
        // If a key comes twice, the last value wins.
        self.truncate(self.node, self.row);
        self.write(|json| json.key(key, span));
    }

    fn end_map(&mut self) {
        self.write(|json| json.end_map());
        self.leave();
    }
}

impl ColumnSink for Probe {
    #[inline(always)]
    fn go(&mut self, column: usize, row: usize) {
        (self.node, self.row) = (column, row);
    }

    #[inline]
    fn values<'v>(
        &mut self,
        column: usize,
        cells: &mut [Cell],
        read: impl Fn(&mut Cell) -> Option<Value<'v>> + Copy,
    ) -> Option<()> {
        if column == SKIP {
            return cells.iter_mut().try_for_each(|cell| read(cell).map(drop));
        }
        // An enum's symbols are copied once, and found again by their numbers.
        let mut symbols = [None; 16];
        for cell in cells {
            let picked = match (read(cell)?, symbols.get_mut(cell.bits as usize)) {
                (symbol @ Value::Symbol(_), Some(known)) => {
                    *known.get_or_insert_with(|| self.pick(symbol))
                }
                (other, _) => self.pick(other),
            };
            self.set(column, cell.row, picked);
        }
        Some(())
    }

    fn texts(
        &mut self,
        column: usize,
        cells: &mut [Cell],
        bytes: &[u8],
        read: impl Fn(&[u8], &mut Cell) -> Option<Range<usize>> + Copy,
    ) -> Option<()> {
        for cell in cells {
            let span = read(bytes, cell)?;
            (is_ascii(bytes, span.clone()) || is_text(&bytes[span.clone()])).then_some(())?;
            if column != SKIP {
                let picked = Picked::Text(self.span_of(&bytes[span]));
                self.set(column, cell.row, picked);
            }
        }
        Some(())
    }

    fn records(
        &mut self,
        column: usize,
        cells: &mut [Cell],
        record: &RecordType,
    ) -> Option<Vec<usize>> {
        let (branch, fields) = self.record_at(column, record);
        let picked = Picked::Struct { keys: Keys::Fields, branch, json: Span::default() };
        (!self.needs_json(column, &picked)).then_some(())?;
        for cell in cells.iter().take_while(|_| column != SKIP) {
            self.set(column, cell.row, picked);
        }
        Some(self.fields[fields..][..record.fields.len()].to_vec())
    }

    fn items(&self, column: usize) -> Option<(usize, usize)> {
        let list = Picked::List { first: 0, length: 0, json: Span::default() };
        (!self.needs_json(column, &list))
            .then(|| (self.nodes[column].items, self.next_item(column)))
    }

    fn entries(&self, column: usize) -> Option<([usize; 2], usize)> {
        (column == SKIP).then_some(([SKIP; 2], 0))
    }

    fn containers(&mut self, column: usize, cells: &mut [Cell]) {
        let mut first = self.next_item(column) as u32;
        for cell in cells.iter().take_while(|_| column != SKIP) {
            let length = cell.bits as u32 - first;
            self.set(column, cell.row, Picked::List { first, length, json: Span::default() });
            first += length;
        }
        // Nothing will be heard of the items that are null.
        let items = self.nodes[column].items;
        if items != SKIP {
            self.nodes[items].slots.resize(first as usize, Picked::Fixed(Value::Null));
        }
    }
}

#[inline(always)]
fn is_text(bytes: &[u8]) -> bool {
    bytes.is_ascii() || simdutf8::basic::from_utf8(bytes).is_ok()
}

/// Most texts are short, and are looked at with the bytes after them, without a branch.
#[inline(always)]
fn is_ascii(bytes: &[u8], span: Range<usize>) -> bool {
    const SHORT: usize = 32;
    const MASKS: [[u8; SHORT]; 2] = [[0x80; SHORT], [0; SHORT]];
    match (bytes[span.start..].first_chunk::<SHORT>(), span.len()) {
        (Some(start), length @ ..=SHORT) => {
            let mask = &MASKS.as_flattened()[SHORT - length..][..SHORT];
            let words = start.as_chunks().0.iter().zip(mask.as_chunks().0);
            words.fold(0, |all, (&a, &b)| all | u64::from_ne_bytes(a) & u64::from_ne_bytes(b)) == 0
        }
        _ => bytes[span].is_ascii(),
    }
}
