//! Decodes the keys or the values of a batch into their columns.

use std::ops::Range;

use super::census::Census;
use super::filler::Filler;
use super::tree::{Kind, Tree};
use crate::finding::Code;
use crate::payload::{Decoding, Outcome, Part, PayloadRun, Run, SchemaId, Secrecy, Taker};
use crate::record::Record;
use crate::schema::{ColumnSink, Plan, Sink, Value};

/// A row, the cause and the evidence.
pub(super) type Fault = (usize, Code, String);

/// Where the keys or the values go, and what has come up on the way.
pub(super) struct Payloads<'a, 't> {
    pub part: Part,
    pub decoding: &'a Decoding,
    /// The result of schema inference, unless the types were given.
    pub census: Option<&'a Census>,
    pub filler: &'a mut Filler<'t>,
    /// The nodes for the payloads, for their schemas' ids, and for those that are not decoded whole.
    pub decoded: usize,
    pub ids: usize,
    pub undecoded: usize,
    pub secrecy: Secrecy,
    pub faults: &'a mut Vec<Fault>,
    pub is_surprising: bool,
}

impl Taker for Payloads<'_, '_> {
    fn add_together(
        &mut self,
        together: &mut PayloadRun<'_>,
        first_row: usize,
        body: &[u8],
    ) -> bool {
        self.filler.aim(self.decoded, first_row);
        if together.decode(body, self.filler, self.decoded).is_none()
            || self.filler.misfit.is_some()
        {
            self.filler.roll_back();
            return false;
        }
        let plan = together.plan.map(Plan::identity);
        let format = together.outcome.format;
        self.is_surprising |=
            self.census.zip(format).is_some_and(|(it, format)| !it.expects(plan, format));
        match together.outcome.schema_id {
            Some(SchemaId::Number(id)) => {
                self.filler
                    .values(self.ids, &mut together.cells, |_| Some(Value::Integer(id as i64)));
            }
            Some(guid) => together.cells.iter().for_each(|cell| self.add_guid(cell.row, guid)),
            None => {}
        }
        true
    }

    const TAKES_MIXES: bool = true;

    /// The runs are added one after the other, and their rows are then put in order.
    fn add_mix(&mut self, runs: &mut [PayloadRun<'_>], rows: Range<usize>, body: &[u8]) -> bool {
        let mut places = Vec::with_capacity(rows.len());
        let are_taken = runs.iter_mut().all(|run| {
            let first_row = rows.start + places.len();
            places.extend(run.cells.iter().map(|cell| cell.row - rows.start));
            run.cells.iter_mut().zip(first_row..).for_each(|(cell, row)| cell.row = row);
            self.add_together(run, first_row, body)
        });
        let Filler { tree, columns, .. } = self.filler;
        for node in [self.decoded, self.ids] {
            match are_taken {
                true => columns.reorder(tree, node, rows.clone(), &places),
                false => columns.truncate(tree, node, rows.start),
            }
        }
        are_taken
    }

    #[inline(always)]
    fn add_one(&mut self, run: &mut Run<'_, '_>, row: usize, record: &Record<'_>) {
        let Some(bytes) = self.part.of(record) else { return };
        self.filler.aim(self.decoded, row);
        let is_whole = match run.decode(record, bytes, self.filler) {
            Ok((Outcome { format, schema_id, has_unknown_fields, warning, .. }, is_repeat)) => {
                match schema_id {
                    Some(SchemaId::Number(id)) => {
                        self.filler.columns.set(self.ids, row, Value::Integer(id as i64));
                    }
                    Some(guid) => self.add_guid(row, guid),
                    None => {}
                }
                let Filler { plan, misfit, may_retype, tree, .. } = *self.filler;
                self.is_surprising |= self.census.zip(format).is_some_and(|(census, format)| {
                    misfit.is_some()
                        || may_retype && format.is_document()
                        || !is_repeat && !census.expects(plan, format)
                });
                if let Some(node) = misfit {
                    self.faults.push((row, Code::ColumnMisfit, describe_misfit(tree, node)));
                }
                misfit.is_none() && !has_unknown_fields && warning.is_none()
            }
            Err(problem) => {
                let whose = if self.part == Part::Key { "In the key: " } else { "" };
                self.faults.push((row, problem.cause, format!("{whose}{}", problem.message)));
                false
            }
        };
        if !is_whole {
            let bytes = self.secrecy.shown(Some(bytes)).unwrap_or_default();
            self.filler.columns.set(self.undecoded, row, Value::Bytes(bytes));
        }
    }
}

impl Payloads<'_, '_> {
    /// A column of numbers gets the number of the schema that has the GUID.
    fn add_guid(&mut self, row: usize, guid: SchemaId) {
        self.is_surprising |= self.census.is_some_and(|census| !census.has_guids);
        let (columns, known) =
            (&mut self.filler.columns, || self.decoding.schema(guid, "").ok()??.id());
        let takes_numbers = matches!(columns.all[self.ids].kind, Kind::Integer { .. });
        if let Some(id) = if takes_numbers { known() } else { Some(guid) } {
            columns.set(self.ids, row, Value::Text(&id.to_string()));
        }
    }
}

fn describe_misfit(tree: &Tree, node: usize) -> String {
    let (path, data_type) = (&tree.nodes[node].path, tree.nodes[node].field.data_type());
    match tree.nodes[node].kind {
        Kind::Struct | Kind::Union => format!("The fields of `{path}` have no place for a value."),
        Kind::List | Kind::Map => format!("A value for `{path}` has other parts than its column."),
        _ => format!("A value for `{path}` does not fit its type, {data_type}."),
    }
}
