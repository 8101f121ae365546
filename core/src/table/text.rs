//! The rows of a table as JSON lines or CSV, with values written as `records --json` writes them.

use arrow_schema::Schema;

use super::column::Column;
use super::columns::Columns;
use super::projection::Projection;
use super::tree::Kind;
use crate::schema::Value;
use crate::text::csv::Csv;
use crate::text::json::Json;

/// A format with a line for each row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TextFormat {
    /// One JSON object on each line.
    JsonLines,
    /// CSV with a header, in which no cell is a spreadsheet's formula.
    Csv,
}

/// Some rows as text.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Lines {
    /// Whole lines.
    pub bytes: Vec<u8>,
    /// How many there are.
    pub rows: u64,
    /// Those of them whose key or value did not decode.
    pub faults: u64,
}

pub(super) fn csv_header(schema: &Schema) -> Vec<u8> {
    let mut line = Vec::new();
    schema
        .fields()
        .iter()
        .fold(&mut Csv(&mut line), |csv, field| csv.text(field.name()))
        .end_line();
    line
}

pub(super) fn write_rows(
    projection: &Projection,
    columns: &Columns,
    format: TextFormat,
) -> Vec<u8> {
    let (writer, mut out, mut cell) = (Writer { projection, columns }, Vec::new(), Vec::new());
    for row in 0..columns.rows {
        if format == TextFormat::JsonLines {
            let named =
                projection.shown.iter().map(|&node| (&*projection.tree.nodes[node].path, node));
            writer.object(named, row, &mut Json(&mut out));
            out.push(b'\n');
            continue;
        }
        let csv = &mut Csv(&mut out);
        for &node in &projection.shown {
            cell.clear();
            writer.value(node, row, &mut Json(&mut cell));
            csv.json(&cell);
        }
        csv.end_line();
    }
    out
}

struct Writer<'a> {
    projection: &'a Projection,
    columns: &'a Columns,
}

impl Writer<'_> {
    fn object<'n>(
        &self,
        fields: impl Iterator<Item = (&'n str, usize)>,
        row: usize,
        json: &mut Json<'_>,
    ) {
        json.raw("{");
        for (index, (name, node)) in fields.enumerate() {
            self.value(
                node,
                row,
                json.raw(if index == 0 { "" } else { "," }).string(name).raw(":"),
            );
        }
        json.raw("}");
    }

    fn value(&self, node: usize, row: usize, json: &mut Json<'_>) {
        let (column, nodes) = (&self.columns.all[node], &self.projection.tree.nodes);
        if row >= column.len() || column.nulls.get(row) == Some(&true) {
            json.raw("null");
            return;
        }
        let children = &nodes[node].children;
        let items = column.words[row] as usize..column.words[row + 1] as usize;
        match column.kind {
            Kind::Struct | Kind::Union => {
                self.object(
                    children.iter().map(|&it| (nodes[it].field.name().as_str(), it)),
                    row,
                    json,
                );
            }
            Kind::List => _ = json.array(items, |json, item| self.value(children[0], item, json)),
            Kind::Map => {
                json.raw("{");
                let quote = if nodes[children[0]].kind.is_quoted() { "" } else { "\"" };
                for item in items.clone() {
                    json.raw(if item == items.start { "" } else { "," });
                    self.value(children[0], item, json.raw(quote));
                    self.value(children[1], item, json.raw(quote).raw(":"));
                }
                json.raw("}");
            }
            _ => write_scalar(column, row, json),
        }
    }
}

impl Kind {
    fn is_quoted(self) -> bool {
        !matches!(
            self,
            Self::Boolean | Self::Integer { .. } | Self::Uint64 | Self::Float | Self::Double
        )
    }
}

fn write_scalar(column: &Column, row: usize, json: &mut Json<'_>) {
    let word = column.words[row + 1];
    let bytes = || &column.bytes[column.words[row] as usize..word as usize];
    let unit = |digits: u8| 10i64.pow(digits.into());
    let value = match column.kind {
        Kind::Text => {
            json.lossy_string(bytes());
            return;
        }
        Kind::Json => {
            json.document(&String::from_utf8_lossy(bytes()));
            return;
        }
        Kind::Uint64 => {
            json.integer(word as u64);
            return;
        }
        Kind::Decimal { scale, .. } => {
            let unscaled = Vec::from_iter(bytes().iter().rev().copied());
            return Value::Decimal { unscaled: &unscaled, scale: scale.into() }.write_json(json.0);
        }
        Kind::Bytes => Value::Bytes(bytes()),
        Kind::Boolean => Value::Boolean(word != 0),
        Kind::Float => Value::Float(f64::from_bits(word as u64) as f32),
        Kind::Double => Value::Double(f64::from_bits(word as u64)),
        Kind::Date => Value::Date(word as i32),
        Kind::Time(digits) => Value::Time { nanos: (word * unit(9 - digits)) as u64, digits },
        Kind::Timestamp(digits, is_utc) => {
            let nanos = (word.rem_euclid(unit(digits)) * unit(9 - digits)) as u32;
            Value::Timestamp { seconds: word.div_euclid(unit(digits)), nanos, digits, is_utc }
        }
        Kind::Duration(digits) => {
            let nanos = (word % unit(digits) * unit(9 - digits)) as i32;
            Value::Duration { seconds: word / unit(digits), nanos }
        }
        _ => Value::Integer(word),
    };
    value.write_json(json.0);
}
