//! Fills a probe with the columns that some paths start at, a batch at a time.

use std::sync::{Arc, LazyLock};

use super::column::Column;
use super::evidence::Evidence;
use super::fields::Fields;
use super::path::Path;
use super::probe::{Probe, Row, SKIP};
use crate::finding::Code;
use crate::payload::{
    Format, Holds, Outcome, Pace, Part, PayloadRun, Readers, Run, SchemaId, Secrecy, Taker,
    header_text,
};
use crate::record::{Batch, Record, Records};
use crate::schema::{Name, RecordType, Sink, Value};
use crate::source::Origin;
use crate::text::escape;

static HEADER: LazyLock<RecordType> =
    LazyLock::new(|| RecordType::new("Header", ["key", "value"].map(Name::new).into(), true));

/// A row, the cause and the evidence.
type Fault = (usize, Code, String);

/// One thread's share of some [`Fields`].
pub(crate) struct Picker {
    fields: Arc<Fields>,
    /// The node of each is its place and one.
    columns: Vec<Column>,
    probe: Probe,
    readers: Readers,
    paces: [Pace; 2],
    faults: Vec<Fault>,
    /// The rows with a part that a path leads into, and whose schema is not at hand.
    opaque: Vec<usize>,
    /// How many of the probe's spellings the other threads know.
    told: usize,
    /// The paths that no record is known to have.
    unseen: Vec<usize>,
}

/// A probe for `paths`, and the columns that they start at.
pub(super) fn probe_for(paths: &[Path]) -> (Probe, Vec<Column>) {
    let mut columns = Vec::new();
    let mut place_of = |path: &Path| {
        columns.iter().position(|it| *it == path.column).unwrap_or_else(|| {
            columns.push(path.column.clone());
            columns.len() - 1
        })
    };
    let roots = Vec::from_iter(paths.iter().map(&mut place_of));
    (Probe::new(paths, &roots, columns.len()), columns)
}

impl Picker {
    pub fn new(fields: &Arc<Fields>) -> Self {
        let (probe, columns) = probe_for(&fields.paths);
        let (readers, (paces, faults)) =
            (Readers::new(&fields.decoding, &fields.log), Default::default());
        Self {
            fields: fields.clone(),
            columns,
            probe,
            readers,
            paces,
            faults,
            opaque: Vec::new(),
            told: 0,
            unseen: fields.unseen(),
        }
    }

    /// Returns the first row, and how many of the records did not decode. Only the columns that are
    /// `wanted` are filled.
    pub fn load<'a>(
        &'a mut self,
        (origin, batch): (&Origin, &Batch<'_>),
        records: Records<'a>,
        wanted: impl Fn(&Column) -> bool,
    ) -> (Row<'a>, u64) {
        self.probe.start_batch(records.body());
        self.faults.clear();
        self.opaque.clear();
        let (mut evidence, mut decodes) = <([Evidence; 2], [bool; 2])>::default();
        for (column, node) in self.columns.iter().zip(1..).filter(|it| wanted(it.0)) {
            decodes = [Part::Key, Part::Value].map(|it| decodes[it as usize] || column.needs(it));
            if !column.is_decoded() {
                let secrecy = || self.fields.decoding.secrecy(Some(origin));
                add_plain(&mut self.probe, (column, node), (origin, batch), records, secrecy);
            }
        }
        for part in [Part::Value, Part::Key].into_iter().filter(|&it| decodes[it as usize]) {
            self.decode(part, (origin, batch), records, &mut evidence[part as usize]);
        }
        // Where both parts fail, the value's fault is shown, as in a table.
        self.faults.sort_by_key(|fault| fault.0);
        self.faults.dedup_by_key(|fault| fault.0);
        let [errors, messages] = [Column::Error, Column::ErrorMessage].map(|it| self.node_of(&it));
        for (row, cause, message) in &self.faults {
            self.probe.put(errors, *row, Value::Text(cause.name()));
            self.probe.put(messages, *row, Value::Text(&escape(message)));
        }
        if self.unseen.iter().any(|&path| wanted(&self.fields.paths[path].column)) {
            let wholes = [Part::Key, Part::Value].map(|it| self.node_of(&Column::Payload(it)));
            let rows = (self.probe.rows(records.body()), records.len());
            self.unseen = self.fields.note(&self.unseen, rows, wholes, evidence);
        }
        if let new @ [_, ..] = &self.probe.spellings[self.told..] {
            self.fields.note_spellings(new);
            self.told = self.probe.spellings.len();
        }
        self.opaque.extend(self.faults.iter().map(|fault| fault.0));
        self.opaque.sort_unstable();
        self.opaque.dedup();
        (self.probe.rows(records.body()), self.opaque.len() as u64)
    }

    fn node_of(&self, column: &Column) -> usize {
        self.columns.iter().position(|it| it == column).map_or(SKIP, |place| place + 1)
    }

    fn decode(
        &mut self,
        part: Part,
        (origin, batch): (&Origin, &Batch<'_>),
        records: Records<'_>,
        evidence: &mut Evidence,
    ) {
        let [decoded, ids, undecoded] = [Column::Payload, Column::SchemaId, Column::Undecoded]
            .map(|it| self.node_of(&it(part)));
        let mut reader = self.readers.of(origin);
        let mut payloads = Payloads {
            part,
            probe: &mut self.probe,
            decoded,
            ids,
            undecoded,
            secrecy: reader.secrecy,
            holds_json: self.fields.hides_strays && reader.profile(part).plain == Some(Holds::Json),
            faults: &mut self.faults,
            opaque: self.fields.looks_into(part).then_some(&mut self.opaque),
            evidence,
        };
        if batch.header.control {
            return records.iter().enumerate().for_each(|(row, it)| payloads.keep_bytes(row, &it));
        }
        let run = &mut Run::new(&mut reader, part, records);
        self.paces[part as usize].feed(&mut payloads, run, 0, records);
    }
}

/// Fills a column that needs no decoding.
fn add_plain(
    probe: &mut Probe,
    (column, node): (&Column, usize),
    (origin, batch): (&Origin, &Batch<'_>),
    records: Records<'_>,
    secrecy: impl Fn() -> Secrecy,
) {
    let secrecy = (*column == Column::Raw(Part::Value)).then(secrecy);
    for (row, record) in records.iter().enumerate() {
        let text;
        let value = match column {
            Column::Headers => {
                probe.aim(node, row);
                add_headers(probe, record);
                continue;
            }
            Column::Header(name) => {
                let last = record.headers.filter(|it| it.name == name.as_bytes()).last();
                let Some(header) = last else { continue };
                text = header_text(header);
                text.as_deref().map(Value::Text)
            }
            Column::Raw(_) => {
                secrecy.map_or(record.key, |it| it.shown(record.value)).map(Value::Bytes)
            }
            _ => column.of_record(origin, batch, &record),
        };
        probe.put(node, row, value.unwrap_or(Value::Null));
    }
}

fn add_headers(sink: &mut impl Sink, record: Record<'_>) {
    sink.begin_list();
    for header in record.headers {
        let name = String::from_utf8_lossy(header.name);
        sink.item();
        sink.begin_record(&HEADER);
        let values = [Value::Text(&name), header.value.map_or(Value::Null, Value::Bytes)];
        for (index, value) in values.into_iter().enumerate() {
            sink.field(index, &HEADER.fields[index]);
            sink.value(value, 0..0);
        }
        sink.end_record();
    }
    sink.end_list();
}

/// Where the keys or the values go, and what has come up on the way.
struct Payloads<'a> {
    part: Part,
    probe: &'a mut Probe,
    /// The nodes for the payloads, for their schemas' ids, and for those that are not decoded whole.
    decoded: usize,
    ids: usize,
    undecoded: usize,
    secrecy: Secrecy,
    /// Whether a table's column is a struct, which has no place for a stray of another format.
    holds_json: bool,
    faults: &'a mut Vec<Fault>,
    opaque: Option<&'a mut Vec<usize>>,
    evidence: &'a mut Evidence,
}

impl Payloads<'_> {
    fn keep_bytes(&mut self, row: usize, record: &Record<'_>) {
        let bytes = [record.key, self.secrecy.shown(record.value)][self.part as usize];
        self.probe.put(self.undecoded, row, bytes.map_or(Value::Null, Value::Bytes));
    }

    #[inline(always)]
    fn keep_id(&mut self, row: usize, outcome: &Outcome) {
        match outcome.schema_id.filter(|_| self.ids != SKIP) {
            Some(SchemaId::Number(id)) => self.probe.put(self.ids, row, Value::Integer(id as i64)),
            Some(guid) => self.probe.put(self.ids, row, Value::Text(&guid.to_string())),
            None => {}
        }
    }

    #[cold]
    fn fail(&mut self, row: usize, record: &Record<'_>, cause: Code, message: &str) {
        let whose = if self.part == Part::Key { "In the key: " } else { "" };
        self.faults.push((row, cause, format!("{whose}{message}")));
        self.keep_bytes(row, record);
    }
}

impl Taker for Payloads<'_> {
    fn add_together(
        &mut self,
        together: &mut PayloadRun<'_>,
        first_row: usize,
        body: &[u8],
    ) -> bool {
        self.probe.aim(self.decoded, first_row);
        if together.decode(body, self.probe, self.decoded).is_none() {
            self.probe.roll_back();
            return false;
        }
        if self.ids != SKIP {
            together.cells.iter().for_each(|cell| self.keep_id(cell.row, &together.outcome));
        }
        self.evidence.add(together.plan, &together.outcome);
        true
    }

    #[inline(always)]
    fn add_one(&mut self, run: &mut Run<'_, '_>, row: usize, record: &Record<'_>) {
        let Some(bytes) = self.part.of(record) else { return };
        self.probe.aim(self.decoded, row);
        let (outcome, is_repeat) = match run.decode(record, bytes, self.probe) {
            Ok(decoded) => decoded,
            Err(problem) => return self.fail(row, record, problem.cause, &problem.message),
        };
        self.keep_id(row, &outcome);
        let is_stray =
            || self.probe.plan().is_none() && !outcome.format.is_some_and(Format::is_document);
        if self.holds_json && is_stray() {
            self.probe.roll_back();
            return self.fail(
                row,
                record,
                Code::ColumnMisfit,
                "It is not JSON, as the others are.",
            );
        }
        if !is_repeat {
            self.evidence.add(self.probe.plan(), &outcome);
            self.opaque.iter_mut().filter(|_| outcome.lacks_schema()).for_each(|it| it.push(row));
        }
        if outcome.has_unknown_fields || outcome.warning.is_some() {
            self.keep_bytes(row, record);
        }
    }
}
