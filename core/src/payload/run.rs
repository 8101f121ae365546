//! Decodes the keys or the values of one batch, most of which start like one before them.

use super::diagnose::after_own_length;
use super::frameworks::may_be_connects;
use super::pace::MIN_TOGETHER;
use super::reader::{REPLACEMENT, first_replacement};
use super::repeats::{MAX_FRAMES, Repeat};
use super::write::is_framing_header;
use super::{Format, Frame, Framing, Holds, Outcome, Part, Payload, Problem, Reader, plain};
use crate::record::{HeaderSpans, Record, RecordSpans, Records};
use crate::schema::{self, Cell, ColumnSink, Options, Plan, Sink};
use crate::wire::Span;

/// A run has at most this many records and bytes, so that it stays in a core's cache.
const MAX_RUN_RECORDS: usize = 256;
const MAX_RUN_SIZE: usize = 128 << 10;
/// The most payloads of a mix, and their greatest average size. Moving larger ones to their rows
/// takes longer than decoding them together saves.
const MAX_MIX_RECORDS: usize = 1024;
const MAX_MIXED_SIZE: usize = 100;

const TEXT: Outcome = Outcome::new(Framing::None, Some(Format::Text), None);
const JSON: Outcome = Outcome::new(Framing::None, Some(Format::Json), None);

/// Payloads with one frame, or with none and one schema or plain text, that can be decoded together.
pub(crate) struct PayloadRun<'r> {
    /// What follows each frame. A null has no cell.
    pub cells: Vec<Cell>,
    pub outcome: Outcome,
    /// `None` for plain text.
    pub plan: Option<&'r Plan>,
    options: Options,
}

impl PayloadRun<'_> {
    /// `None` if any payload needs a closer look; the sink must then be rolled back.
    pub fn decode(&mut self, body: &[u8], sink: &mut impl ColumnSink, column: usize) -> Option<()> {
        match self.plan {
            Some(plan) => {
                plan.decode_by_column((body, &mut self.cells), self.options, sink, column)
            }
            None => sink.texts(column, &mut self.cells, body, |_, it| Some(it.span())),
        }
    }
}

pub(crate) struct Run<'r, 'd> {
    reader: &'r mut Reader<'d>,
    part: Part,
    options: Options,
    /// Whether the reader's repeats hold here.
    has_repeats: bool,
    /// Whether a payload may hold U+FFFD, in which case it needs a closer look.
    may_be_mangled: bool,
    /// Whether a header may hold a payload's id, likewise.
    may_have_header_id: bool,
    /// The identities of the repeats' plans that this batch has had.
    met: Vec<usize>,
    /// Whether text needs no schema here, and whether a JSON object needs none.
    takes_text: bool,
    takes_json: bool,
}

impl<'r, 'd> Run<'r, 'd> {
    pub fn new(reader: &'r mut Reader<'d>, part: Part, records: Records<'_>) -> Self {
        let may_be_kafkas =
            reader.is_internal || reader.is_unnamed || reader.internal_topic.is_some();
        let has_repeats =
            (!may_be_kafkas || reader.is_judged(part)) && reader.profile(part).window.is_none();
        let is_about_frame = |it: &HeaderSpans| {
            it.name.of(records.body()).is_some_and(|name| is_framing_header(part, name))
        };
        Self {
            options: Repeat::options(reader.decoding().shown()),
            reader,
            part,
            has_repeats,
            may_be_mangled: has_repeats && REPLACEMENT.find(records.body()).is_some(),
            may_have_header_id: records.header_spans().iter().any(is_about_frame),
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
            if self.takes_text && plain::emit_plain_text(sink, bytes) {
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

    /// How many of the leading records have a null or repeat one earlier outcome, and their
    /// payloads in rows from `first_row` on.
    pub fn leading(
        &self,
        records: Records<'_>,
        first_row: usize,
    ) -> Option<(usize, PayloadRun<'_>)> {
        let body = records.body();
        let bare = || self.reader.cache.repeats[self.part as usize].bare.as_ref();
        let framed = self.known_frame(self.span_of(records.spans().first()?).of(body)?);
        let repeat = framed.or_else(|| bare().filter(|_| self.has_repeats));
        let ((count, mut cells), outcome) = match repeat {
            Some(Repeat { plan, .. }) if plan.format() == schema::Format::Json => return None,
            Some(Repeat { plan, outcome, .. }) if framed.is_none() => {
                let is_alike = |bytes: &[u8], length| self.is_bare(&bytes[..length], plan);
                (self.cells(records, (first_row, 0), is_alike), *outcome)
            }
            Some(Repeat { start, outcome, .. }) => {
                let size = start.as_bytes().len();
                let is_alike =
                    move |bytes: &[u8], length| length >= size && start.strip_from(bytes).is_some();
                (self.cells(records, (first_row, size), is_alike), *outcome)
            }
            None if self.takes_text => {
                (self.cells(records, (first_row, 0), plain::is_plain_text), TEXT)
            }
            None => return None,
        };
        let count = self.leading_usual(records.window(0, count));
        cells.truncate(cells.partition_point(|cell| cell.row < first_row + count));
        let plan = repeat.map(|it| &it.plan);
        Some((count, PayloadRun { cells, outcome, plan, options: self.options }))
    }

    /// The same for records that repeat any earlier frames, with a run for each frame. It ends where
    /// one frame lasts long enough for a run of its own.
    #[inline(never)]
    pub fn leading_mix(
        &self,
        records: Records<'_>,
        first_row: usize,
    ) -> (usize, Vec<PayloadRun<'_>>) {
        let repeats = &self.reader.cache.repeats[self.part as usize];
        let all = records.window(0, if self.has_repeats { MAX_MIX_RECORDS } else { 0 });
        let mut runs = [const { None }; MAX_FRAMES];
        let (mut size, mut last, mut streak) = (0, MAX_FRAMES, 0);
        let unlike =
            all.iter().zip(all.spans()).zip(first_row..).position(|((record, spans), row)| {
                let Some(bytes) = self.part.of(&record) else { return false };
                let Some((place, Repeat { start: frame, plan, outcome })) = repeats.find(bytes)
                else {
                    return true;
                };
                (size, streak, last) =
                    (size + bytes.len(), if place == last { streak + 1 } else { 1 }, place);
                if size > MAX_MIXED_SIZE * (row - first_row + MIN_TOGETHER)
                    || streak > MIN_TOGETHER
                    || plan.format() == schema::Format::Json
                    || self.is_unusual(&record)
                {
                    return true;
                }
                let run = runs[place].get_or_insert_with(|| PayloadRun {
                    cells: Vec::with_capacity(all.len() / 4),
                    outcome: *outcome,
                    plan: Some(plan),
                    options: self.options,
                });
                let at = self.span_of(spans).start;
                let [start, end] = [frame.as_bytes(), bytes].map(|it| at + it.len() as u32);
                run.cells.push(Cell { row, bits: 0, start, end });
                false
            });
        (unlike.unwrap_or(all.len()), runs.into_iter().flatten().collect())
    }

    /// Whether the reader would give it to the named schema's `plan` as it is.
    #[inline(always)]
    fn is_bare(&self, bytes: &[u8], plan: &Plan) -> bool {
        let (decoding, profile) = (self.reader.decoding(), self.reader.profile(self.part));
        Frame::at_start_of(bytes).is_none_or(|frame| decoding.may_be_bare(&frame, profile))
            // Connect's settings may be JSON.
            && !bytes.starts_with(b"{")
            && !self.reader.secrecy.finds(bytes)
            && (plan.format() != schema::Format::Protobuf || after_own_length(bytes).is_none())
    }

    /// How many of the leading records need no closer look.
    fn leading_usual(&self, records: Records<'_>) -> usize {
        let may_be_unusual = self.may_be_mangled || self.may_have_header_id;
        let unusual = may_be_unusual.then(|| records.iter().position(|it| self.is_unusual(&it)));
        unusual.flatten().unwrap_or(records.len())
    }

    #[inline(always)]
    fn is_unusual(&self, record: &Record<'_>) -> bool {
        self.part.of(record).is_some_and(|it| self.is_mangled(it) || self.has_id_in_headers(record))
    }

    /// How many of the leading records have a null.
    pub fn leading_nulls(&self, records: Records<'_>) -> usize {
        records.spans().iter().take_while(|spans| self.span_of(spans).length < 0).count()
    }

    /// How many of the leading records are alike or null, and what follows each one's frame.
    /// `is_alike` gets the batch from a payload's start on, and the payload's length.
    #[inline(never)]
    fn cells(
        &self,
        records: Records<'_>,
        (first_row, frame_size): (usize, usize),
        is_alike: impl Fn(&[u8], usize) -> bool,
    ) -> (usize, Vec<Cell>) {
        let (body, all) = (records.body(), records.window(0, MAX_RUN_RECORDS).spans());
        let (mut cells, mut size) = (vec![Cell::default(); all.len()], 0);
        let mut room = cells.iter_mut();
        let unlike = all.iter().zip(first_row..).position(|(spans, row)| {
            let Span { start, length } = self.span_of(spans);
            let Ok(length) = u32::try_from(length) else { return false };
            size += length as usize;
            let is_taken =
                size <= MAX_RUN_SIZE && is_alike(&body[start as usize..], length as usize);
            if is_taken && let Some(cell) = room.next() {
                (cell.row, cell.start, cell.end) = (row, start + frame_size as u32, start + length);
            }
            !is_taken
        });
        let left = room.len();
        cells.truncate(all.len() - left);
        (unlike.unwrap_or(all.len()), cells)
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
        self.may_have_header_id && Payload::of(record, self.part).has_id_in_headers()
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
