//! One line for each record.

use std::collections::BTreeMap;
use std::io::{self, Write};

use recordscope_core::ops::records::Control;
use recordscope_core::payload::{
    Cache, Decoding, Format, Framing, Part, Payload, Reader, decode_header,
};
use recordscope_core::record::{Batch, BatchHeader, Header, Record, Records, Transaction};
use recordscope_core::scan::{Job, Scope};
use recordscope_core::schema::JsonSink;
use recordscope_core::source::Origin;
use recordscope_core::text::{Size, Timestamp, preview};
use serde_json::value::RawValue;
use textwrap::core::display_width;

use super::Look;

pub(crate) const TITLES: &str =
    "    OFFSET  TIME                      KEY                 VALUE, HEADERS";
const KEY_WIDTH: usize = 18;
/// The bytes of a key, value or header that a terminal shows. A pipe gets them all.
const SHOWN_ON_TERMINAL: usize = 400;

pub(crate) struct RecordRows(pub Look, pub Decoding);

impl Job for RecordRows {
    type Output = Vec<u8>;
    type Scratch = (Cache, Vec<u8>);

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn needs_outcomes(&self) -> bool {
        true
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        (cache, json): &mut Self::Scratch,
        out: &mut Vec<u8>,
    ) {
        let mut cells = Cells { look: self.0, reader: self.1.reader(cache, Some(origin)), json };
        let mark = match (origin.refusal(), batch.transaction) {
            (Some(error), _) => Some(format!("refused: {error}")),
            (None, None | Some(Transaction::Committed)) => None,
            (None, Some(outcome)) => Some(outcome.name().into()),
        };
        for record in records.iter() {
            let _ = match origin.lacks_offsets {
                true => write!(out, "{:>10}", "-"),
                false => write!(out, "{:>10}", record.offset),
            };
            let _ = self.write(out, &batch.header, record, mark.as_deref(), &mut cells);
        }
    }
}

impl RecordRows {
    fn write(
        &self,
        out: &mut Vec<u8>,
        batch: &BatchHeader,
        record: Record<'_>,
        mark: Option<&str>,
        cells: &mut Cells<'_>,
    ) -> io::Result<()> {
        let (faint, accent) = (self.0.faint(), self.0.accent());
        write!(out, "  {faint}{:24}{faint:#}  ", Timestamp(record.timestamp))?;
        if batch.control {
            return self.write_control(out, batch, &record);
        }
        write!(out, "{accent}")?;
        let width = cells.write_payload(out, Payload::of(&record, Part::Key), record.key)?;
        write!(out, "{accent:#}{:1$}  ", "", KEY_WIDTH.saturating_sub(width))?;
        if let Some(mark) = mark {
            let style = self.0.warning();
            write!(out, "{style}[{mark}]{style:#} ")?;
        }
        cells.write_payload(out, Payload::of(&record, Part::Value), record.value)?;
        for header in record.headers {
            write!(out, "  {faint}{}={faint:#}", preview(header.name, SHOWN_ON_TERMINAL))?;
            cells.write_header(out, header)?;
        }
        writeln!(out)
    }

    fn write_control(
        &self,
        out: &mut Vec<u8>,
        batch: &BatchHeader,
        record: &Record<'_>,
    ) -> io::Result<()> {
        let (control, style) = (Control::of(record), self.0.warning());
        write!(out, "{style}{:KEY_WIDTH$}{style:#}", format!("[{}]", control.kind))?;
        if batch.producer_id >= 0 {
            write!(
                out,
                "  producer_id={}  producer_epoch={}",
                batch.producer_id, batch.producer_epoch
            )?;
        }
        control.fields.iter().try_for_each(|(path, value)| write!(out, "  {path}={value}"))?;
        writeln!(out)
    }
}

/// Shows keys, values and header values: decoded where that says more than their bytes.
struct Cells<'a> {
    look: Look,
    reader: Reader<'a>,
    json: &'a mut Vec<u8>,
}

impl Cells<'_> {
    fn write_payload(
        &mut self,
        out: &mut Vec<u8>,
        payload: Payload<'_>,
        bytes: Option<&[u8]>,
    ) -> io::Result<usize> {
        self.json.clear();
        let (style, label, shown) = match self.reader.decode(payload, &mut JsonSink::new(self.json))
        {
            Err(problem) => (self.look.error(), Some(problem.cause.name().into()), bytes),
            Ok(outcome) => {
                let is_plain = outcome.framing == Framing::None
                    && matches!(
                        outcome.format,
                        None | Some(Format::Text | Format::Json | Format::Base64)
                    );
                let label = match (outcome.schema_id, outcome.format) {
                    (Some(id), _) if let Some(warning) = outcome.warning => {
                        Some(format!("id {id}, {}", warning.name()))
                    }
                    (Some(id), _) => Some(format!("id {id}")),
                    (None, Some(Format::Kafka)) => self.take_record_type(),
                    (None, format) => format.filter(|_| !is_plain).map(|it| it.name().into()),
                };
                if let Some(fields) = outcome
                    .has_unknown_fields
                    .then(|| self.reader.unknown_fields(payload))
                    .flatten()
                {
                    write!(self.json, " and unknown fields {fields}")?;
                }
                let is_opaque = outcome.format == Some(Format::Base64);
                let is_decoded = !is_plain && (!is_opaque || self.take_outline(payload));
                (self.look.faint(), label, if is_decoded { Some(&self.json[..]) } else { bytes })
            }
        };
        let Some(label) = label else { return self.write_bytes(out, shown) };
        write!(out, "{style}[{label}]{style:#} ")?;
        Ok(label.len() + 3 + self.write_bytes(out, shown)?)
    }

    /// Leaves only the data of one of Kafka's own records, and returns its type and version.
    fn take_record_type(&mut self) -> Option<String> {
        let parts: BTreeMap<&str, &RawValue> = serde_json::from_slice(self.json).ok()?;
        let version = parts.get("version").map_or(String::new(), |version| format!(" v{version}"));
        let label = format!("{}{version}", parts.get("type")?.get().trim_matches('"'));
        *self.json = parts.get("data")?.get().into();
        Some(label)
    }

    fn take_outline(&mut self, payload: Payload<'_>) -> bool {
        let Some(outline) = self.reader.outline(payload) else { return false };
        let strings =
            outline.strings.filter(|it| !it.is_empty()).map(|it| format!("strings {it:?}"));
        let text = outline.fields.map(|fields| format!("fields {fields}")).or(strings);
        text.map(|text| *self.json = text.into_bytes()).is_some()
    }

    fn write_header(&mut self, out: &mut Vec<u8>, header: Header<'_>) -> io::Result<usize> {
        self.json.clear();
        match decode_header(header, &mut JsonSink::new(self.json)) {
            None | Some(Format::Text | Format::Base64) => self.write_bytes(out, header.value),
            Some(_) => self.write_bytes(out, Some(self.json)),
        }
    }

    /// Returns the columns that it took, up to the width of a key.
    fn write_bytes(&self, out: &mut Vec<u8>, bytes: Option<&[u8]>) -> io::Result<usize> {
        let faint = self.look.faint();
        let Some(bytes) = bytes.filter(|bytes| !bytes.is_empty()) else {
            let word = if bytes.is_some() { "(empty)" } else { "(null)" };
            return write!(out, "{faint}{word}{faint:#}").map(|()| word.len());
        };
        let shown = preview(bytes, self.look.width.map_or(usize::MAX, |_| SHOWN_ON_TERMINAL));
        out.extend_from_slice(shown.as_bytes());
        if self.look.width.is_some() && shown.ends_with('…') {
            write!(out, " {faint}({}){faint:#}", Size(bytes.len() as u64))?;
        }
        Ok(if shown.is_ascii() { shown.len() } else { display_width(&shown) })
    }
}
