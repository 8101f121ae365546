//! Makes a row of each record.

use std::sync::Arc;

use super::census::Census;
use super::columns::{Columns, Sizes};
use super::fields::{PAYLOADS, RAW, SCHEMA_IDS, UNDECODED};
use super::filler::{Filler, Memory};
use super::layout::{Layout, Rows};
use super::tree::{Kind, ROOT, SKIP, Tree};
use crate::finding::Code;
use crate::payload::{Cache, Decoding, Outcome, Part, Reader, Run, SchemaId};
use crate::record::{Batch, Record, Records};
use crate::scan::{Job, Scope};
use crate::schema::Value;
use crate::source::Origin;
use crate::text::escape;

/// Whether a column needs the keys and the values to be decoded.
pub(super) fn parts_behind(column: &str) -> [bool; 2] {
    let column = column.split('.').next().unwrap_or_default();
    let is_about_both = matches!(column, "*" | "error" | "error_message");
    [0, 1].map(|part| {
        is_about_both || [PAYLOADS[part], SCHEMA_IDS[part], UNDECODED[part]].contains(&column)
    })
}

#[derive(Clone)]
pub(super) struct RecordRows {
    pub layout: Arc<Layout>,
    /// `None` keeps keys and values binary.
    decoding: Option<Decoding>,
    /// What the types were learnt from, unless they were given.
    censuses: Option<Arc<[Census; 2]>>,
}

#[derive(Default)]
pub(super) struct Scratch {
    sizes: Sizes,
    cache: Cache,
    memory: Memory,
}

impl RecordRows {
    pub fn new(
        mut layout: Layout,
        decoding: Option<Decoding>,
        censuses: Option<Arc<[Census; 2]>>,
    ) -> Self {
        let Layout { tree, shown, .. } = &mut layout;
        let mut kept = shown.clone();
        for (part, name) in PAYLOADS.into_iter().enumerate() {
            let paths = Vec::from_iter(shown.iter().map(|&node| &tree.nodes[node].path));
            let is_picked = paths.iter().any(|it| it.split('.').next() == Some(name));
            if !is_picked && paths.iter().any(|path| parts_behind(path)[part]) {
                kept.extend(tree.child(ROOT, name));
            }
        }
        tree.prune(ROOT, &kept);
        Self { layout: Arc::new(layout), decoding, censuses }
    }

    /// `None` if the column is not there or not wanted.
    fn node(&self, name: &str) -> Option<usize> {
        let tree = &self.layout.tree;
        tree.child(ROOT, name).filter(|&node| tree.nodes[node].kind != Kind::Skip)
    }

    /// Fills in all that needs no decoding, a column at a time, and returns the first row.
    pub fn add_plain(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        sizes: &Sizes,
        rows: &mut Rows,
    ) -> usize {
        let columns = rows.columns.get_or_insert_with(|| Columns::new(&self.layout.tree, sizes));
        let first = columns.rows;
        columns.rows += records.len();
        let call = origin.call.as_deref();
        let constants = [
            ("topic", origin.topic.as_deref().map(Value::Text)),
            ("partition", origin.partition.map(|it| Value::Integer(it.into()))),
            ("timestamp_type", Some(Value::Text(batch.header.timestamp_type.name()))),
            ("api", call.map(|call| Value::Text(call.api))),
            ("api_version", call.map(|call| Value::Integer(call.api_version.into()))),
            ("client_id", call.and_then(|call| call.client_id.as_deref()).map(Value::Text)),
        ];
        for (name, value) in constants {
            if let Some((value, node)) = value.and_then(|value| Some((value, self.node(name)?))) {
                (first..columns.rows).for_each(|row| _ = columns.all[node].put(row, value));
            }
        }
        let spans = || (first..).zip(records.spans());
        if let Some(node) = self.node("offset").filter(|_| !origin.lacks_offsets) {
            let offsets = &mut columns.all[node];
            spans().for_each(|(row, record)| offsets.push(row, record.offset));
        }
        if let Some(node) = self.node("timestamp") {
            let (times, timed) =
                (&mut columns.all[node], spans().filter(|it| it.1.timestamp != -1));
            timed.for_each(|(row, record)| times.push(row, record.timestamp));
        }
        if let Some(node) = self.node("headers") {
            add_headers(columns, node, (first..).zip(records.iter()));
        }
        let undecoded = PAYLOADS.into_iter().enumerate().filter(|_| self.decoding.is_none());
        for (part, name) in undecoded.chain(RAW.into_iter().enumerate()) {
            if let Some(node) = self.node(name) {
                add_bytes(columns, node, part, first, records);
            }
        }
        first
    }

    fn decode(
        &self,
        part: Part,
        reader: &mut Reader<'_>,
        filler: &mut Filler<'_>,
        (first, records): (usize, Records<'_>),
        faults: &mut Vec<Fault>,
    ) -> bool {
        let Some(node) = self.node(PAYLOADS[part as usize]) else { return false };
        let [ids, undecoded] =
            [SCHEMA_IDS, UNDECODED].map(|names| self.node(names[part as usize]).unwrap_or(SKIP));
        let census = self.censuses.as_ref().map(|censuses| &censuses[part as usize]);
        let shows_bytes = !reader.hides_unread_bytes();
        let is_binary = shows_bytes
            && filler.tree.nodes[node].kind == Kind::Bytes
            && census.is_none_or(Census::is_plain);
        if is_binary {
            add_bytes(&mut filler.columns, node, part as usize, first, records);
        }
        let (mut run, mut is_surprising) = (Run::new(reader, part, records), false);
        for (row, record) in (first..).zip(records.iter()) {
            let Some(bytes) = [record.key, record.value][part as usize] else { continue };
            filler.aim(if is_binary { SKIP } else { node }, row);
            let is_whole = match run.decode(&record, bytes, filler) {
                Ok((Outcome { format, schema_id, has_unknown_fields, .. }, is_repeat)) => {
                    match schema_id {
                        Some(SchemaId::Number(id)) => {
                            filler.columns.set(ids, row, Value::Integer(id as i64));
                        }
                        Some(id) => {
                            is_surprising |= census.is_some_and(|census| !census.has_guids);
                            self.add_guid(&mut filler.columns, ids, row, id);
                        }
                        None => {}
                    }
                    is_surprising |= census.zip(format).is_some_and(|(census, format)| {
                        filler.misfit.is_some()
                            || !is_repeat && !census.expects(filler.plan, format)
                    });
                    if let Some(node) = filler.misfit {
                        faults.push((row, Code::ColumnMisfit, misfit(filler.tree, node)));
                    }
                    filler.misfit.is_none() && !has_unknown_fields
                }
                Err(problem) => {
                    let whose = if part == Part::Key { "In the key: " } else { "" };
                    faults.push((row, problem.cause, format!("{whose}{}", problem.message)));
                    false
                }
            };
            if !is_whole && shows_bytes {
                filler.columns.set(undecoded, row, Value::Bytes(bytes));
            }
        }
        is_surprising
    }

    /// A column of numbers gets the number of the schema that has the GUID.
    fn add_guid(&self, columns: &mut Columns, node: usize, row: usize, guid: SchemaId) {
        let known = || self.decoding.as_ref()?.schema(guid).ok()??.id();
        let id = if matches!(columns.all[node].kind, Kind::Integer { .. }) {
            known()
        } else {
            Some(guid)
        };
        id.into_iter().for_each(|id| columns.set(node, row, Value::Text(&id.to_string())));
    }
}

/// A row, the cause and the evidence.
type Fault = (usize, Code, String);

impl Job for RecordRows {
    type Output = Rows;
    type Scratch = Scratch;

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        Scratch { sizes, cache, memory }: &mut Scratch,
        rows: &mut Rows,
    ) {
        if records.is_empty() {
            return;
        }
        let first = self.add_plain(origin, batch, records, sizes, rows);
        let Some(columns) = &mut rows.columns else { return };
        match &self.decoding {
            Some(_) if batch.header.control => {
                for (part, name) in UNDECODED.into_iter().enumerate() {
                    self.node(name)
                        .into_iter()
                        .for_each(|it| add_bytes(columns, it, part, first, records));
                }
            }
            Some(decoding) => {
                let reader = &mut decoding.reader(cache, Some(origin));
                let mut faults = Vec::new();
                Filler::with(&self.layout.tree, columns, memory, |filler| {
                    for part in [Part::Value, Part::Key] {
                        rows.is_surprising |=
                            self.decode(part, reader, filler, (first, records), &mut faults);
                    }
                });
                // Where both parts fail, the value's fault is shown, as in `records`.
                faults.sort_by_key(|fault| fault.0);
                faults.dedup_by_key(|fault| fault.0);
                rows.faults += faults.len() as u64;
                for (row, cause, message) in faults {
                    for (name, text) in
                        [("error", cause.name()), ("error_message", &escape(&message))]
                    {
                        columns.set(self.node(name).unwrap_or(SKIP), row, Value::Text(text));
                    }
                }
            }
            None => {}
        }
        columns.measure(sizes);
    }
}

fn add_bytes(columns: &mut Columns, node: usize, part: usize, first: usize, records: Records<'_>) {
    let column = &mut columns.all[node];
    for (row, record) in (first..).zip(records.spans()) {
        if let Some(bytes) = [record.key, record.value][part].of(records.body()) {
            column.push_bytes(row, bytes);
        }
    }
}

fn add_headers<'r>(
    columns: &mut Columns,
    node: usize,
    records: impl Iterator<Item = (usize, Record<'r>)>,
) {
    let [lists, structs, names, values, ..] = &mut columns.all[node..] else { return };
    for (row, record) in records {
        for header in record.headers {
            let at = structs.len();
            structs.push(at, 0);
            match header.name.is_ascii() {
                true => names.push_bytes(at, header.name),
                // Like Kafka's Java client, this puts U+FFFD where a name is not UTF-8.
                false => names.push_bytes(at, String::from_utf8_lossy(header.name).as_bytes()),
            }
            header.value.into_iter().for_each(|value| values.push_bytes(at, value));
        }
        lists.push(row, structs.len() as i64);
    }
}

fn misfit(tree: &Tree, node: usize) -> String {
    let (path, data_type) = (&tree.nodes[node].path, tree.nodes[node].field.data_type());
    match tree.nodes[node].kind {
        Kind::Struct | Kind::Union => format!("The fields of `{path}` have no place for a value."),
        Kind::List | Kind::Map => format!("A value for `{path}` has other parts than its column."),
        _ => format!("A value for `{path}` does not fit its type, {data_type}."),
    }
}
