//! Makes a row of each record.

use std::iter::repeat_n;
use std::sync::Arc;

use super::census::Census;
use super::columns::{Columns, Sizes};
use super::fields::{HEADER, NUMBERS, PAYLOADS, RAW, SCHEMA_IDS, TRANSACTION, UNDECODED};
use super::filler::{Filler, Memory};
use super::payloads::{Fault, Payloads};
use super::projection::{Projection, Rows};
use super::tree::{Kind, ROOT, SKIP, Tree};
use crate::finding::Finding;
use crate::payload::{Cache, Decoding, Pace, Part, Reader, Run, Secrecy, header_text};
use crate::query::Column;
use crate::record::{Batch, Records};
use crate::scan::{Job, Scope};
use crate::schema::Value;
use crate::source::Origin;
use crate::text::escape;

/// The buffers are measured once in so many rows, and not after each small batch.
const MEASURED_ROWS: usize = 32;
const CONSTANTS: [&str; 8] = [
    "topic",
    "partition",
    "timestamp_type",
    "api",
    "api_version",
    "client_id",
    "refused",
    TRANSACTION,
];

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
    pub projection: Arc<Projection>,
    decoding: Decoding,
    /// Whether keys and values are decoded. Otherwise they stay binary.
    is_decoded: bool,
    /// The result of schema inference, unless the types were given.
    censuses: Option<Arc<[Census; 2]>>,
    /// The shown columns that are the same for a whole batch as it was stored, with their nodes.
    constants: Vec<(Column, usize)>,
    /// The shown columns of numbers and of single headers, with their nodes.
    requested: Vec<(Column, usize)>,
    nodes: Nodes,
    /// The nodes of maps, each before those inside it.
    maps: Vec<usize>,
}

/// Those of the fixed columns that are there and wanted. Where there are two, the key's is first.
#[derive(Clone)]
struct Nodes {
    offset: Option<usize>,
    timestamp: Option<usize>,
    headers: Option<usize>,
    transaction: Option<usize>,
    error: Option<usize>,
    error_message: Option<usize>,
    payloads: [Option<usize>; 2],
    schema_ids: [Option<usize>; 2],
    undecoded: [Option<usize>; 2],
    raw: [Option<usize>; 2],
}

impl Nodes {
    fn of(tree: &Tree) -> Self {
        let node = |name| tree.child(ROOT, name).filter(|&it| tree.nodes[it].kind != Kind::Skip);
        Self {
            offset: node("offset"),
            timestamp: node("timestamp"),
            headers: node("headers"),
            transaction: node(TRANSACTION),
            error: node("error"),
            error_message: node("error_message"),
            payloads: PAYLOADS.map(node),
            schema_ids: SCHEMA_IDS.map(node),
            undecoded: UNDECODED.map(node),
            raw: RAW.map(node),
        }
    }
}

#[derive(Default)]
pub(super) struct Scratch {
    sizes: Sizes,
    cache: Cache,
    memory: Memory,
    paces: [Pace; 2],
}

impl RecordRows {
    pub fn new(
        mut projection: Projection,
        decoding: Decoding,
        is_decoded: bool,
        censuses: Option<Arc<[Census; 2]>>,
    ) -> Self {
        let Projection { tree, shown, .. } = &mut projection;
        let mut kept = shown.clone();
        for (part, name) in PAYLOADS.into_iter().enumerate() {
            let paths = Vec::from_iter(shown.iter().map(|&node| &tree.nodes[node].path));
            let is_picked = paths.iter().any(|it| it.split('.').next() == Some(name));
            if !is_picked && paths.iter().any(|path| parts_behind(path)[part]) {
                kept.extend(tree.child(ROOT, name));
            }
        }
        tree.prune(ROOT, &kept);
        let requested = |&node: &usize| match tree.nodes[node].path.as_str() {
            path if let Some(name) = path.strip_prefix(HEADER) => {
                Some((Column::Header(name.into()), node))
            }
            path => Column::named(NUMBERS.iter().find(|it| it.0 == path)?.0).map(|it| (it, node)),
        };
        let requested = shown.iter().filter_map(requested).collect();
        let constant = |&node: &usize| {
            Some((Column::named(CONSTANTS.iter().find(|it| **it == tree.nodes[node].path)?)?, node))
        };
        let constants = shown.iter().filter_map(constant).collect();
        Self {
            nodes: Nodes::of(tree),
            maps: (0..tree.nodes.len()).filter(|&it| tree.nodes[it].kind == Kind::Map).collect(),
            projection: Arc::new(projection),
            decoding,
            is_decoded,
            censuses,
            constants,
            requested,
        }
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
        let columns =
            rows.columns.get_or_insert_with(|| Columns::new(&self.projection.tree, sizes));
        let first = columns.rows;
        columns.rows += records.len();
        for (column, node) in &self.constants {
            if *column == Column::Partition && origin.turns.is_some() {
                add_each(columns, (column, *node), (origin, batch), (first, records));
            } else if let Some(value) =
                records.get(0).and_then(|it| column.of_record(origin, batch, &it))
            {
                (first..columns.rows).for_each(|row| _ = columns.all[*node].put(row, value));
            }
        }
        let spans = records.spans();
        if let Some(node) = self.nodes.offset.filter(|_| !origin.lacks_offsets) {
            columns.all[node].extend(first, spans.iter().map(|record| record.offset));
        }
        if let Some(node) = self.nodes.timestamp {
            let mut row = first;
            for timed in spans.split(|record| record.timestamp == -1) {
                if !timed.is_empty() {
                    columns.all[node].extend(row, timed.iter().map(|record| record.timestamp));
                }
                row += timed.len() + 1;
            }
        }
        if let Some(node) = self.nodes.headers {
            add_headers(columns, node, first, records);
        }
        for (column, node) in &self.requested {
            let Column::Header(name) = column else {
                add_each(columns, (column, *node), (origin, batch), (first, records));
                continue;
            };
            for (row, record) in (first..).zip(records.iter()) {
                let last = record.headers.filter(|it| it.name == name.as_bytes()).last();
                if let Some(text) = last.and_then(header_text) {
                    columns.set(*node, row, Value::Text(&text));
                }
            }
        }
        let secrecy = self.decoding.secrecy(Some(origin));
        let undecoded = self.nodes.payloads.into_iter().enumerate().filter(|_| !self.is_decoded);
        for (part, node) in undecoded.chain(self.nodes.raw.into_iter().enumerate()) {
            if let Some(node) = node {
                add_bytes(columns, node, part, (first, records), secrecy);
            }
        }
        first
    }

    /// Returns whether a payload would have changed the schema, had it been known.
    fn decode(
        &self,
        (part, pace): (Part, &mut Pace),
        reader: &mut Reader<'_>,
        filler: &mut Filler<'_>,
        (first, records): (usize, Records<'_>),
        faults: &mut Vec<Fault>,
    ) -> bool {
        let Some(node) = self.nodes.payloads[part as usize] else { return false };
        let [ids, undecoded] = [self.nodes.schema_ids, self.nodes.undecoded]
            .map(|it| it[part as usize].unwrap_or(SKIP));
        let census = self.censuses.as_ref().map(|censuses| &censuses[part as usize]);
        let secrecy = reader.secrecy;
        let is_binary =
            filler.tree.nodes[node].kind == Kind::Bytes && census.is_none_or(Census::is_plain);
        if is_binary {
            add_bytes(&mut filler.columns, node, part as usize, (first, records), secrecy);
        }
        let mut payloads = Payloads {
            part,
            decoding: reader.decoding(),
            census,
            filler,
            decoded: if is_binary { SKIP } else { node },
            ids,
            undecoded,
            secrecy,
            faults,
            is_surprising: false,
        };
        pace.feed(&mut payloads, &mut Run::new(reader, part, records), first, records);
        payloads.is_surprising
    }
}

impl Job for RecordRows {
    type Output = Rows;
    type Scratch = Scratch;

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn takes_merged_batches(&self) -> bool {
        self.requested.iter().all(|(column, _)| !column.is_of_producer())
    }

    fn takes_mixed_partitions(&self) -> bool {
        true
    }

    fn row_size(&self) -> usize {
        self.projection.tree.nodes.len() * size_of::<i64>()
    }

    fn needs_outcomes(&self) -> bool {
        self.nodes.transaction.is_some()
    }

    fn hidden_secrets(&self, origin: &Origin, records: Records<'_>) -> Option<Finding> {
        let has_bytes =
            self.nodes.raw[1].is_some() || !self.is_decoded && self.nodes.payloads[1].is_some();
        has_bytes.then(|| self.decoding.secrecy(Some(origin)).warning(records))?
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        Scratch { sizes, cache, memory, paces }: &mut Scratch,
        rows: &mut Rows,
    ) {
        if records.is_empty() {
            return;
        }
        let first = self.add_plain(origin, batch, records, sizes, rows);
        let Some(columns) = &mut rows.columns else { return };
        match self.is_decoded.then_some(&self.decoding) {
            Some(decoding) if batch.header.control => {
                let secrecy = decoding.secrecy(Some(origin));
                for (part, node) in self.nodes.undecoded.into_iter().enumerate() {
                    node.into_iter()
                        .for_each(|it| add_bytes(columns, it, part, (first, records), secrecy));
                }
            }
            Some(decoding) => {
                let reader = &mut decoding.reader(cache, Some(origin));
                let mut faults = Vec::new();
                let old_maps = Vec::from_iter(self.maps.iter().map(|&it| columns.all[it].len()));
                Filler::with(&self.projection.tree, columns, memory, |filler| {
                    for part in [Part::Value, Part::Key] {
                        let part = (part, &mut paces[part as usize]);
                        rows.is_surprising |=
                            self.decode(part, reader, filler, (first, records), &mut faults);
                    }
                });
                for (&node, first) in self.maps.iter().zip(old_maps) {
                    columns.drop_repeated_keys(&self.projection.tree, node, first);
                }
                // Where both parts fail, the value's fault is shown, as in `records`.
                faults.sort_by_key(|fault| fault.0);
                faults.dedup_by_key(|fault| fault.0);
                rows.faults += faults.len() as u64;
                for (row, cause, message) in faults {
                    for (node, text) in [
                        (self.nodes.error, cause.name()),
                        (self.nodes.error_message, &escape(&message)),
                    ] {
                        columns.set(node.unwrap_or(SKIP), row, Value::Text(text));
                    }
                }
            }
            None => {}
        }
        if first == 0 || first / MEASURED_ROWS < columns.rows / MEASURED_ROWS {
            columns.measure(sizes);
        }
    }
}

fn add_each(
    columns: &mut Columns,
    (column, node): (&Column, usize),
    (origin, batch): (&Origin, &Batch<'_>),
    (first, records): (usize, Records<'_>),
) {
    for (row, record) in (first..).zip(records.iter()) {
        let value = column.of_record(origin, batch, &record);
        value.into_iter().for_each(|value| columns.set(node, row, value));
    }
}

fn add_bytes(
    columns: &mut Columns,
    node: usize,
    part: usize,
    (first, records): (usize, Records<'_>),
    secrecy: Secrecy,
) {
    let column = &mut columns.all[node];
    for (row, record) in (first..).zip(records.spans()) {
        let bytes = [record.key, record.value][part].of(records.body());
        if let Some(bytes) = if part == Part::Value as usize { secrecy.shown(bytes) } else { bytes }
        {
            column.push_bytes(row, bytes);
        }
    }
}

fn add_headers(columns: &mut Columns, node: usize, first: usize, records: Records<'_>) {
    let [lists, structs, names, values, ..] = &mut columns.all[node..] else { return };
    if records.header_spans().is_empty() {
        return lists.extend(first, repeat_n(structs.len() as i64, records.len()));
    }
    for (row, record) in (first..).zip(records.iter()) {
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
