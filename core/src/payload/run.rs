//! Decodes the keys or the values of one batch, most of which start like one before them.

use super::frameworks::may_be_connects;
use super::reader::{REPLACEMENT, first_replacement};
use super::repeats::Repeat;
use super::{Format, Framing, Holds, Outcome, Part, Payload, Problem, Reader, plain};
use crate::record::{Record, RecordSpans, Records};
use crate::schema::{self, Cell, ColumnSink, Options, Plan, Sink};
use crate::text::starts_printable;
use crate::wire::Span;

/// A run has at most this many records and bytes, so that it stays in a core's cache.
const MAX_RUN_RECORDS: usize = 256;
const MAX_RUN_SIZE: usize = 128 << 10;

const TEXT: Outcome = Outcome::new(Framing::None, Some(Format::Text), None);
const JSON: Outcome = Outcome::new(Framing::None, Some(Format::Json), None);

/// Consecutive payloads with one frame, or with none and plain text, that can be decoded together.
pub(crate) struct PayloadRun<'r> {
    /// How many records it covers. Those with a null have no cell.
    pub records: usize,
    /// What follows each frame.
    pub cells: Vec<Cell>,
    pub outcome: Outcome,
    /// `None` for plain text.
    pub plan: Option<&'r Plan>,
    options: Options,
}

impl PayloadRun<'_> {
    /// `None` if any payload needs a closer look; the sink must then be rolled back.
    pub fn decode(&self, body: &[u8], sink: &mut impl ColumnSink, column: usize) -> Option<()> {
        match self.plan {
            Some(plan) => plan.decode_by_column((body, &self.cells), self.options, sink, column),
            None => sink.texts(column, &self.cells, body),
        }
    }
}

pub(crate) struct Run<'r, 'd> {
    reader: &'r mut Reader<'d>,
    part: Part,
    options: Options,
    /// Whether the reader's repeats hold here. Without a judge, a record may be one of Kafka's own.
    has_repeats: bool,
    /// Whether a payload may hold U+FFFD, in which case it needs a closer look.
    may_be_mangled: bool,
    /// The identities of the repeats' plans that this batch has had.
    met: Vec<usize>,
    /// Whether text needs no schema here, and whether a JSON object needs none.
    takes_text: bool,
    takes_json: bool,
}

impl<'r, 'd> Run<'r, 'd> {
    pub fn new(reader: &'r mut Reader<'d>, part: Part, records: Records<'_>) -> Self {
        let has_repeats = reader.is_judged(part) && reader.profile(part).window.is_none();
        Self {
            options: Repeat::options(reader.decoding().shown()),
            reader,
            part,
            has_repeats,
            may_be_mangled: has_repeats && REPLACEMENT.find(records.body()).is_some(),
            met: Vec::new(),
            takes_text: false,
            takes_json: false,
        }
    }

    /// What [`Reader::decode_for_table`] gives, and whether an earlier payload gave the same plan
    /// or format.
    #[inline(always)]
    pub fn decode(
        &mut self,
        record: &Record<'_>,
        bytes: &[u8],
        sink: &mut impl Sink,
    ) -> Result<(Outcome, bool), Box<Problem>> {
        if !self.has_id_in_headers(record) {
            if self.takes_text && is_plain_text(bytes, bytes) {
                sink.begin();
                sink.text(bytes, 0..bytes.len());
                sink.commit();
                return Ok((TEXT, true));
            }
            if self.takes_json
                && !may_be_connects(record.key, bytes)
                && plain::emit_document(sink, bytes)
            {
                return Ok((JSON, true));
            }
            if let Some(repeat) = self.known_frame(bytes)
                && !self.is_mangled(bytes)
                && let Some(outcome) = repeat.decode(bytes, self.options, sink)
            {
                let plan = repeat.plan.identity();
                let is_met = self.met.contains(&plan);
                self.met.extend((!is_met).then_some(plan));
                return Ok((outcome, is_met));
            }
        }
        self.decode_anew(Payload::of(record, self.part), sink).map(|outcome| (outcome, false))
    }

    /// The leading records whose payloads repeat one earlier outcome, in rows from `first_row` on.
    pub fn leading(&self, records: Records<'_>, first_row: usize) -> Option<PayloadRun<'_>> {
        let body = records.body();
        let repeat = self.known_frame(self.span_of(records.spans().first()?).of(body)?);
        let ((records, cells), outcome) = match repeat {
            Some(Repeat { start, plan, outcome })
                if plan.format() != schema::Format::Json && self.met.contains(&plan.identity()) =>
            {
                let is_alike = |bytes: &[u8], _: &[u8]| {
                    start.strip_from(bytes).is_some() && !self.is_mangled(bytes)
                };
                (self.cells(records, (first_row, start.as_bytes().len()), is_alike), *outcome)
            }
            None if self.takes_text => (self.cells(records, (first_row, 0), is_plain_text), TEXT),
            _ => return None,
        };
        let plan = repeat.map(|it| &it.plan);
        Some(PayloadRun { records, cells, outcome, plan, options: self.options })
    }

    /// How many of the leading records have a null.
    pub fn leading_nulls(&self, records: Records<'_>) -> usize {
        records.spans().iter().take_while(|spans| self.span_of(spans).length < 0).count()
    }

    /// How many of the leading records are alike or null, and what follows each one's frame.
    /// `is_alike` gets a payload, and the batch from its start on.
    #[inline(always)]
    fn cells(
        &self,
        records: Records<'_>,
        (first_row, frame_size): (usize, usize),
        is_alike: impl Fn(&[u8], &[u8]) -> bool,
    ) -> (usize, Vec<Cell>) {
        let (body, all) = (records.body(), records.window(0, MAX_RUN_RECORDS).spans());
        let (mut cells, mut size) = (Vec::with_capacity(all.len()), 0);
        for (place, spans) in all.iter().enumerate() {
            let span = self.span_of(spans);
            let Some(bytes) = span.of(body) else { continue };
            size += bytes.len();
            let has_id = || records.get(place).is_some_and(|it| self.has_id_in_headers(&it));
            if !is_alike(bytes, &body[span.start as usize..])
                || size > MAX_RUN_SIZE
                || spans.header_count > 0 && has_id()
            {
                return (place, cells);
            }
            let (start, end) = (span.start + frame_size as u32, span.start + bytes.len() as u32);
            cells.push(Cell { row: first_row + place, bits: 0, start, end });
        }
        (all.len(), cells)
    }

    #[inline(always)]
    fn span_of(&self, spans: &RecordSpans) -> Span {
        if self.part == Part::Key { spans.key } else { spans.value }
    }

    #[inline(always)]
    fn known_frame(&self, bytes: &[u8]) -> Option<&Repeat> {
        self.has_repeats.then(|| self.reader.cache.repeats[self.part as usize].of(bytes))?
    }

    #[inline(always)]
    fn has_id_in_headers(&self, record: &Record<'_>) -> bool {
        record.headers.len() > 0 && Payload::of(record, self.part).has_id_in_headers()
    }

    #[inline(always)]
    fn is_mangled(&self, bytes: &[u8]) -> bool {
        self.may_be_mangled && first_replacement(bytes).is_some()
    }

    #[inline(never)]
    fn decode_anew(
        &mut self,
        payload: Payload<'_>,
        sink: &mut impl Sink,
    ) -> Result<Outcome, Box<Problem>> {
        let outcome = self.reader.decode_for_table(payload, sink)?;
        let profile = self.reader.profile(self.part);
        // Each key has its own window.
        let is_plain = !self.reader.is_internal && profile.window.is_none();
        if is_plain && !self.reader.is_judged(self.part) {
            self.takes_text |= matches!(profile.plain, None | Some(Holds::Text))
                && outcome.format == Some(Format::Text);
            self.takes_json |= profile.plain == Some(Holds::Json) && outcome == JSON;
        }
        Ok(outcome)
    }
}

/// Printable ASCII that cannot begin a JSON document. No frame is such text.
#[inline(always)]
fn is_plain_text(bytes: &[u8], from_its_start: &[u8]) -> bool {
    !matches!(bytes.first(), Some(b'{' | b'[' | b' '))
        && starts_printable(from_its_start, bytes.len())
}
