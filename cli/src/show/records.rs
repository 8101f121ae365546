//! One line for each record.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Write};

use anstyle::Style;
use recordscope_core::ops::records::Control;
use recordscope_core::payload::{
    Cache, Decoding, Format, Framing, Part, Payload, Reader, SchemaId, decode_header,
};
use recordscope_core::record::{Batch, BatchHeader, Header, Record, Records, Transaction};
use recordscope_core::scan::{Job, Scope};
use recordscope_core::schema::JsonSink;
use recordscope_core::source::Origin;
use recordscope_core::text::{Clock, Size, is_printable, preview};
use serde_json::value::RawValue;
use textwrap::core::display_width;

use super::Look;

pub(crate) const TITLES: &str =
    "    OFFSET  TIME                      KEY                 VALUE, HEADERS";
const OFFSET_WIDTH: usize = 10;
const TIME_WIDTH: usize = 24;
const KEY_WIDTH: usize = 18;
/// The bytes of a key, value or header that a terminal shows. A pipe gets them all.
const SHOWN_ON_TERMINAL: usize = 400;

pub(crate) struct RecordRows(pub Look, pub Decoding);

impl Job for RecordRows {
    type Output = Vec<u8>;
    type Scratch = (Cache, Vec<u8>, Recent);

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn takes_merged_batches(&self) -> bool {
        true
    }

    fn needs_outcomes(&self) -> bool {
        true
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        (cache, json, recent): &mut Self::Scratch,
        out: &mut Vec<u8>,
    ) {
        let (reader, recent) = (self.1.reader(cache, Some(origin)), recent);
        let mut cells = Cells { look: self.0, reader, json, recent };
        let mark = match (origin.refusal(), batch.transaction) {
            (Some(error), _) => Some(format!("refused: {error}")),
            (None, None | Some(Transaction::Committed)) => None,
            (None, Some(outcome)) => Some(outcome.name().into()),
        };
        for record in records.iter() {
            let mut digits = itoa::Buffer::new();
            let offset = if origin.lacks_offsets { "-" } else { digits.format(record.offset) };
            pad(out, OFFSET_WIDTH, offset.len());
            out.extend_from_slice(offset.as_bytes());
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
        out.extend_from_slice(b"  ");
        styled(out, faint, |out| {
            let start = out.len();
            cells.recent.clock.write(out, record.timestamp);
            pad(out, TIME_WIDTH, out.len() - start);
            Ok(())
        })?;
        out.extend_from_slice(b"  ");
        if batch.control {
            return self.write_control(out, batch, &record);
        }
        let key = Payload::of(&record, Part::Key);
        let width = styled(out, accent, |out| cells.write_payload(out, key, record.key))?;
        pad(out, KEY_WIDTH + 2, width.min(KEY_WIDTH));
        if let Some(mark) = mark {
            let style = self.0.warning();
            write!(out, "{style}[{mark}]{style:#} ")?;
        }
        cells.write_payload(out, Payload::of(&record, Part::Value), record.value)?;
        for header in record.headers {
            out.extend_from_slice(b"  ");
            styled(out, faint, |out| {
                out.extend_from_slice(preview(header.name, SHOWN_ON_TERMINAL).as_bytes());
                out.write_all(b"=")
            })?;
            cells.write_header(out, header)?;
        }
        out.write_all(b"\n")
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

/// `write!` would take most of a line's time.
fn styled<T>(
    out: &mut Vec<u8>,
    style: Style,
    write: impl FnOnce(&mut Vec<u8>) -> io::Result<T>,
) -> io::Result<T> {
    if style.is_plain() {
        return write(out);
    }
    style.write_to(out)?;
    let result = write(out)?;
    style.write_reset_to(out).map(|()| result)
}

fn pad(out: &mut Vec<u8>, width: usize, taken: usize) {
    out.resize(out.len() + width.saturating_sub(taken), b' ');
}

/// Text that the next record is likely to need again.
#[derive(Default)]
pub(crate) struct Recent {
    clock: Clock,
    label: Option<(Label, String)>,
}

/// What stands before a payload.
#[derive(PartialEq)]
enum Label {
    Id(SchemaId),
    Words(Cow<'static, str>),
}

impl Recent {
    fn text_of(&mut self, label: Label) -> &str {
        self.label.take_if(|last| last.0 != label);
        let (_, text) = self.label.get_or_insert_with(|| {
            let text = match &label {
                Label::Id(id) => format!("[id {id}]"),
                Label::Words(words) => format!("[{words}]"),
            };
            (label, text)
        });
        text
    }
}

/// Shows keys, values and header values: decoded where that says more than their bytes.
struct Cells<'a> {
    look: Look,
    reader: Reader<'a>,
    json: &'a mut Vec<u8>,
    recent: &'a mut Recent,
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
            Err(problem) => {
                (self.look.error(), Some(Label::Words(problem.cause.name().into())), bytes)
            }
            Ok(outcome) => {
                let is_plain = outcome.framing == Framing::None
                    && matches!(
                        outcome.format,
                        None | Some(Format::Text | Format::Json | Format::Base64)
                    );
                let words = |words: String| Label::Words(words.into());
                let label = match (outcome.schema_id, outcome.warning, outcome.format) {
                    (Some(id), None, _) => Some(Label::Id(id)),
                    (Some(id), Some(it), _) => Some(words(format!("id {id}, {}", it.name()))),
                    (.., Some(Format::Kafka)) => self.take_record_type().map(words),
                    (.., format) => {
                        format.filter(|_| !is_plain).map(|it| Label::Words(it.name().into()))
                    }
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
        let label = self.recent.text_of(label).as_bytes();
        styled(out, style, |out| out.write_all(label))?;
        out.push(b' ');
        Ok(label.len() + 1 + self.write_bytes(out, shown)?)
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
        let text = outline.fields.map(|fields| ["fields ", &fields].concat()).or(strings);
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
        let most = self.look.width.map_or(usize::MAX, |_| SHOWN_ON_TERMINAL);
        if bytes.len() <= most && is_printable(bytes) {
            return out.write_all(bytes).map(|()| bytes.len());
        }
        let shown = preview(bytes, most);
        out.extend_from_slice(shown.as_bytes());
        if self.look.width.is_some() && shown.ends_with('…') {
            write!(out, " {faint}({}){faint:#}", Size(bytes.len() as u64))?;
        }
        Ok(if shown.is_ascii() { shown.len() } else { display_width(&shown) })
    }
}
