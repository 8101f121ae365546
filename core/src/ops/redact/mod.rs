//! Takes users' data out of records, and leaves the evidence: sizes, frames, which keys are equal,
//! and which payloads fail.
//!
//! Several ways of blanking are tried, and the first that is judged as the original was is taken.

mod blank;
mod salt;

use std::collections::HashMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use memchr::memmem;
pub use salt::Salt;

use self::blank::Filler;
use crate::finding::{Code, Finding};
use crate::payload::diagnose::Effort;
use crate::payload::write::is_framing_header;
use crate::payload::{Cache, Decoding, Format, Frame, Outline, Part, Payload, Reader};
use crate::record::{BuildError, Header, OpenBatch, Record, Records};
use crate::schema::{self, NullSink, Options};
use crate::source::Origin;
use crate::text::{Count, as_text, spelt};

/// The stand-ins of keys up to this size could be equal by chance, so they are kept apart.
const SHORT_KEY: usize = 24;
const MAX_SHORT_KEYS: usize = 1 << 18;
const TRIES: u32 = 64;

/// Redacts the records of one run, on any thread.
pub(crate) struct Redactor {
    decoding: Decoding,
    salt: Salt,
    /// The hash of the key that each short stand-in is for.
    short_keys: Mutex<HashMap<Vec<u8>, u64>>,
    /// The payloads that are now judged otherwise, and those that could not be judged.
    altered: AtomicU64,
    unchecked: AtomicU64,
    /// The keys and header values for which no stand-in of their own was found.
    merged: AtomicU64,
}

/// A record without its data.
pub(crate) struct Blank<'a> {
    record: Record<'a>,
    parts: [Option<Vec<u8>>; 2],
    header_values: Vec<Option<Vec<u8>>>,
}

impl Blank<'_> {
    pub fn append_to(&self, batch: &mut OpenBatch<'_>) -> Result<(), BuildError> {
        let Self { record, parts: [key, value], header_values } = self;
        let headers = record.headers.clone().zip(header_values);
        let headers = headers.map(|(it, value)| Header { name: it.name, value: value.as_deref() });
        batch.append(record.offset, record.timestamp, key.as_deref(), value.as_deref(), headers)
    }
}

/// Its format, or else why it fails; and whether it is a stray in its topic.
type Judgement = (Result<Option<Format>, Code>, bool);

fn judge(reader: &mut Reader<'_>, payload: Payload<'_>) -> Judgement {
    let outcome = reader.decode(payload, &mut NullSink);
    (
        outcome.map(|it| it.format).map_err(|it| it.cause),
        reader.profile(payload.part).is_stray(&payload),
    )
}

impl Redactor {
    pub fn new(decoding: &Decoding, salt: Salt) -> Self {
        let (short_keys, altered, unchecked, merged) = Default::default();
        Self { decoding: decoding.clone(), salt, short_keys, altered, unchecked, merged }
    }

    pub fn records<'a>(
        &self,
        origin: &Origin,
        records: Records<'a>,
        cache: &mut Cache,
    ) -> Vec<Blank<'a>> {
        let mut reader = self.decoding.reader(cache, Some(origin));
        let blank = |record: Record<'a>| Blank {
            parts: [Part::Key, Part::Value]
                .map(|it| self.payload(&mut reader, Payload::of(&record, it))),
            header_values: record.headers.clone().map(|it| self.header_value(it)).collect(),
            record,
        };
        records.iter().map(blank).collect()
    }

    fn header_value(&self, Header { name, value }: Header<'_>) -> Option<Vec<u8>> {
        let value = value?;
        if is_framing_header(Part::Key, name) || is_framing_header(Part::Value, name) {
            return Some(value.into());
        }
        self.stand_in(value, |mut filler| Some(value.iter().map(|_| filler.letter()).collect()))
    }

    fn payload(&self, reader: &mut Reader<'_>, payload: Payload<'_>) -> Option<Vec<u8>> {
        let bytes = payload.bytes?;
        if reader.is_internal || reader.hides_whole(payload) || reader.secrecy.hides(Some(bytes)) {
            return Some(vec![0; bytes.len()]);
        }
        let before = judge(reader, payload);
        let is_framed = reader.profile(payload.part).likely_frame(&payload).is_some();
        self.unchecked
            .fetch_add((is_framed && before.0 == Ok(Some(Format::Base64))).into(), Relaxed);
        let is_pill = |it: &Judgement| it.0.is_err() || it.1;
        let mut is_alike = true;
        let mut choose = |filler| {
            let judged = ways(reader, payload, before, filler).into_iter().map(|blank| {
                let mut blanked = payload;
                blanked.bytes = Some(&blank);
                let after = judge(reader, blanked);
                (is_pill(&after) != is_pill(&before), after != before, blank)
            });
            let mut best: Option<(bool, bool, Vec<u8>)> = None;
            for next in judged {
                best = best.filter(|it| (it.0, it.1) <= (next.0, next.1)).or(Some(next));
                if best.as_ref().is_some_and(|it| !it.1) {
                    break;
                }
            }
            best.inspect(|it| is_alike = !it.0).map(|it| it.2)
        };
        let blank = match payload.part {
            Part::Key => self.stand_in(bytes, choose),
            Part::Value => choose(Filler(None)),
        };
        self.altered.fetch_add((!is_alike).into(), Relaxed);
        blank
    }

    /// The same for equal `data`, and different for other data unless it is too short for that.
    fn stand_in(
        &self,
        data: &[u8],
        mut make: impl FnMut(Filler) -> Option<Vec<u8>>,
    ) -> Option<Vec<u8>> {
        let (own, mut blank) = (self.salt.hash(data), None);
        for attempt in 0..TRIES {
            let made =
                blank.insert(make(Filler(Some((self.salt, self.salt.hash((own, attempt))))))?);
            let mut taken = self.short_keys.lock().unwrap_or_else(PoisonError::into_inner);
            if made.len() <= SHORT_KEY && taken.len() < MAX_SHORT_KEYS {
                taken.entry(made.clone()).or_insert(own);
            }
            if taken.get(made).is_none_or(|&owner| owner == own) {
                return blank;
            }
        }
        self.merged.fetch_add(1, Relaxed);
        blank
    }

    /// What the output may no longer show.
    pub fn findings(&self) -> Vec<Finding> {
        let [altered, unchecked] =
            [&self.altered, &self.unchecked].map(|it| Count(it.load(Relaxed), "payload"));
        let altered = (altered.0 > 0).then(|| Finding::warning(
            Code::EvidenceLost,
            format!("Once redacted, {altered} may be judged otherwise: as a poison pill, or no longer as one."),
            "Send the output of `explain` on the original with it, after reading that.",
        ));
        let unchecked = (unchecked.0 > 0).then(|| Finding::warning(
            Code::EvidenceLost,
            format!("The schema of {unchecked} is not at hand, so only the frame is sure to stay as it was. A fault inside the data may be gone."),
            spelt("Give {--schemas} to keep that too."),
        ));
        let merged = self.merged.load(Relaxed);
        let merged = (merged > 0).then(|| Finding::warning(
            Code::EvidenceLost,
            format!("Keys or header values that are too short to tell apart share their stand-ins with others, in {merged} of the cases."),
            "Do not take equal stand-ins of such keys for equal keys.",
        ));
        [altered, unchecked, merged].into_iter().flatten().collect()
    }
}

/// The ways to blank a payload, the one that keeps most of its form first.
fn ways(
    reader: &Reader<'_>,
    payload: Payload<'_>,
    before: Judgement,
    mut filler: Filler,
) -> Vec<Vec<u8>> {
    let (bytes, profile) = (payload.bytes.unwrap_or_default(), reader.profile(payload.part));
    let frame = profile.likely_frame(&payload);
    let named =
        frame.as_ref().and_then(|it| reader.decoding().schema_of(it, &profile.subject).ok()?);
    // In 8 bytes, an unknown id may be the top of a long, such as a telephone number.
    let is_doubtful = |it: &Frame<'_>| reader.decoding().has_schemas() || !profile.confirms(it);
    let frame =
        frame.filter(|it| !(it.size > 0 && bytes.len() == 8 && named.is_none() && is_doubtful(it)));
    let content = (frame.is_some() || reader.is_judged(payload.part))
        .then(|| reader.diagnose(payload, Effort::Quick).best.content)
        .flatten()
        .filter(|it| bytes.ends_with(&it.body) && bytes.len() - it.body.len() < 300);
    let frame = frame.unwrap_or(Frame::bare(bytes, ""));
    // Without a frame, what comes before the data is not known to be harmless.
    let content = content.filter(|it| frame.size > 0 || it.body.len() == bytes.len());
    let plan = content
        .as_ref()
        .map(|it| &it.plan)
        .or_else(|| named.as_ref()?.plans.as_ref().ok()?.first());
    let is_text = as_text(&bytes[frame.size..]).is_some();
    let is_json =
        bytes[frame.size..].trim_ascii_start().first().is_some_and(|it| b"{[\"".contains(it));
    let outline = (plan.is_none() && !is_text).then(|| Outline::of(&frame)).flatten();
    let format = plan.map(|it| Format::from(it.format())).or(outline.as_ref().map(|it| it.format));
    let start = match (&content, &outline) {
        (Some(content), _) if format == Some(Format::Protobuf) => bytes.len() - content.body.len(),
        (None, Some(outline)) if frame.size > 0 && outline.start < 9 => frame.size + outline.start,
        // The index of the first message.
        (None, None) if format == Some(Format::Protobuf) && frame.size > 0 => {
            frame.size + usize::from(frame.data.starts_with(&[0]))
        }
        _ => frame.size,
    };
    let (kept, data) = bytes.split_at(start.min(bytes.len()));
    let mut ways = Vec::new();
    match (format, plan) {
        (Some(Format::Protobuf), _) => ways.push(blank::protobuf(data, filler)),
        (_, Some(plan))
            if plan.format() == schema::Format::Avro
                && !named.as_ref().is_some_and(|it| it.is_bytes) =>
        {
            let mut sink = blank::Avro::new(data, filler);
            _ = plan.decode(data, Options::default(), &mut sink);
            ways.push(sink.out);
        }
        _ => {}
    }
    // The names that a schema has are no data, and they show which schema plain JSON fits.
    let is_name = |quoted: &[u8]| {
        let mut texts =
            profile.schemas.iter().chain(&named).map(|it| it.definition.text.as_bytes());
        matches!(quoted, b"\"schema\"" | b"\"payload\"")
            || texts.any(|it| memmem::find(it, quoted).is_some())
    };
    if is_json && is_text || format == Some(Format::Json) {
        ways.push(blank::json(data, filler, is_name));
    }
    if is_text && !matches!(before.0, Ok(Some(Format::Int32 | Format::Int64))) {
        ways.push(data.iter().map(|_| filler.letter()).collect());
    }
    // A number stays small and positive, as most are.
    let zeros = match before.0 {
        Ok(Some(Format::Int32)) => 1,
        Ok(Some(Format::Int64)) => 5,
        _ => 0,
    };
    ways.push((0..data.len()).map(|at| if at < zeros { 0 } else { filler.byte() }).collect());
    ways.push((0..data.len()).map(|_| filler.byte() | 0xf0).collect());
    ways.into_iter().map(|it| [kept, &it].concat()).collect()
}
