//! One line for each record.

use std::io::{self, Write};

use recordscope_core::ops::records::Control;
use recordscope_core::record::{Batch, BatchHeader, Record, Records};
use recordscope_core::scan::{Job, Scope};
use recordscope_core::source::Origin;
use recordscope_core::text::{Size, Timestamp, preview};
use textwrap::core::display_width;

use super::Look;

pub(crate) const TITLES: &str =
    "    OFFSET  TIME                      KEY                 VALUE, HEADERS";
const KEY_WIDTH: usize = 18;
/// The bytes of a key, value or header that a terminal shows. A pipe gets them all.
const SHOWN_ON_TERMINAL: usize = 400;

pub(crate) struct RecordRows(pub Look);

impl Job for RecordRows {
    type Output = Vec<u8>;
    type Scratch = ();

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn visit(
        &self,
        _: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        (): &mut (),
        out: &mut Vec<u8>,
    ) {
        for record in records.iter() {
            let _ = self.write(out, &batch.header, record);
        }
    }
}

impl RecordRows {
    fn write(&self, out: &mut Vec<u8>, batch: &BatchHeader, record: Record<'_>) -> io::Result<()> {
        let (faint, accent) = (self.0.faint(), self.0.accent());
        write!(out, "{:>10}  {faint}{:24}{faint:#}  ", record.offset, Timestamp(record.timestamp))?;
        if batch.control {
            return self.write_control(out, batch, &record);
        }
        write!(out, "{accent}")?;
        let width = self.write_bytes(out, record.key)?;
        write!(out, "{accent:#}{:1$}  ", "", KEY_WIDTH.saturating_sub(width))?;
        self.write_bytes(out, record.value)?;
        for header in record.headers {
            write!(out, "  {faint}{}={faint:#}", preview(header.name, SHOWN_ON_TERMINAL))?;
            self.write_bytes(out, header.value)?;
        }
        writeln!(out)
    }

    /// Returns the columns that it took, up to the width of a key.
    fn write_bytes(&self, out: &mut Vec<u8>, bytes: Option<&[u8]>) -> io::Result<usize> {
        let faint = self.0.faint();
        let Some(bytes) = bytes.filter(|bytes| !bytes.is_empty()) else {
            let word = if bytes.is_some() { "(empty)" } else { "(null)" };
            return write!(out, "{faint}{word}{faint:#}").map(|()| word.len());
        };
        let shown = preview(bytes, self.0.width.map_or(usize::MAX, |_| SHOWN_ON_TERMINAL));
        out.extend_from_slice(shown.as_bytes());
        if self.0.width.is_some() && shown.ends_with('…') {
            write!(out, " {faint}({}){faint:#}", Size(bytes.len() as u64))?;
        }
        Ok(if shown.is_ascii() { shown.len() } else { display_width(&shown) })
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
