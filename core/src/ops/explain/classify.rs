//! Sorts the payloads of each batch into runs that are alike.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};

use super::senders::Senders;
use crate::finding::{Blame, Code};
use crate::log::{Form, Log};
use crate::payload::diagnose::{Effort, Reading};
use crate::payload::{Cache, Decoding, Format, Framing, Outcome, Part, Payload, Reader, SchemaId};
use crate::record::{Batch, Record, Records};
use crate::scan::{Filter, Job, Scope};
use crate::schema::NullSink;
use crate::source::Origin;

const DUMP_AGAIN: &str = "The topic's own bytes may be sound. Dump them again with `kcat -J` straight to a file, or read the segment.";

/// The evidence and the fix.
pub(in crate::ops) type Advice = (String, String);

/// What makes payloads alike.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::ops) struct Class {
    pub part: Part,
    pub framing: Framing,
    pub format: Option<Format>,
    pub schema_id: Option<SchemaId>,
    /// Why the topic's consumers fail on them.
    pub cause: Option<Code>,
    /// Without a cause, [`Blame::Reader`] says that the data could not be checked.
    pub blame: Option<Blame>,
    /// What is wrong, though Java's deserializer passes over it.
    pub warning: Option<Code>,
}

/// Records in a row whose keys are alike, and whose values are.
pub(in crate::ops) struct Run {
    pub classes: [Class; 2],
    pub offsets: [i64; 2],
    pub count: u64,
    /// The earliest and the latest timestamp.
    pub times: Times,
    /// The evidence and the fix, the first time in a step that a class comes up.
    pub advice: [Option<Box<Advice>>; 2],
}

/// A span of time, which is empty by default.
#[derive(Clone, Copy, Default)]
pub(in crate::ops) struct Times(pub Option<[i64; 2]>);

impl Times {
    #[inline]
    pub fn add(&mut self, time: i64) {
        if time >= 0 {
            let [first, last] = self.0.unwrap_or([time; 2]);
            self.0 = Some([first.min(time), last.max(time)]);
        }
    }
}

/// What a step has found.
#[derive(Default)]
pub(in crate::ops) struct Classified {
    pub runs: Vec<Run>,
    /// The classes that have had their advice.
    advised: BTreeSet<Class>,
    /// Who has sent the records in which nothing fails, and those of each class that does.
    pub sound: Senders,
    pub failing: BTreeMap<Class, Senders>,
}

/// The batches whose keys are known to be alike, and whose values are, by segment and position.
/// Other threads tell of them ahead of a scan, which then decodes only the first record of each.
#[derive(Clone, Default)]
pub struct Alike(Arc<Mutex<BTreeMap<String, BTreeSet<u64>>>>);

impl Alike {
    /// Notes some batches of the segment `file`, which is empty if it has no name.
    pub fn add(&self, file: &str, positions: impl IntoIterator<Item = u64>) {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(file.into()).or_default().extend(positions);
    }

    fn take(&self, origin: &Origin, position: u64) -> bool {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let own = known.get_mut(origin.file.as_deref().unwrap_or_default());
        own.is_some_and(|positions| positions.remove(&position))
    }
}

pub(in crate::ops) struct Classify {
    decoding: Decoding,
    /// Whether the filter may leave out records between those that it selects.
    is_sparse: bool,
    /// Whether the records were printed as strings, which can itself mangle them.
    is_lossy: bool,
    pub alike: Option<Alike>,
}

impl Classify {
    pub fn new(log: &Log, decoding: &Decoding, filter: &Filter) -> Self {
        Self {
            decoding: decoding.clone(),
            is_sparse: filter.looks_into_records(),
            is_lossy: log.form().iter().any(|form| matches!(form, Form::KcatJson | Form::Rpk)),
            alike: None,
        }
    }
}

/// The format that the last id without a schema seemed to have. A batch has one producer, and a
/// guess takes far longer than a check.
pub(super) type Guess = Option<(Option<SchemaId>, Format)>;

/// The classes of a record's key and value.
#[inline]
pub(super) fn classes_of(
    reader: &mut Reader<'_>,
    record: &Record<'_>,
    guesses: &mut [Guess; 2],
) -> [Class; 2] {
    [Part::Key, Part::Value]
        .map(|part| classify(reader, Payload::of(record, part), &mut guesses[part as usize]))
}

impl Job for Classify {
    type Output = Classified;
    type Scratch = Cache;

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        cache: &mut Cache,
        Classified { runs, advised: seen, sound, failing }: &mut Classified,
    ) {
        let mut reader = self.decoding.reader(cache, Some(origin));
        if reader.is_internal || batch.header.control {
            return;
        }
        // A guess goes by the first record, so it must be the one that the other thread began with.
        let is_alike = self.alike.as_ref().is_some_and(|it| it.take(origin, batch.position))
            && records.len() == batch.header.record_count as usize;
        let (stride, mut guesses) = (if is_alike { records.len().max(1) } else { 1 }, [None; 2]);
        let mut sound_records = 0;
        for first in (0..records.len()).step_by(stride) {
            let (Some(record), Some(last)) =
                (records.get(first), records.spans().get(first + stride - 1))
            else {
                break;
            };
            let classes = classes_of(&mut reader, &record, &mut guesses).map(|class| {
                let is_dumps = self.is_lossy && class.cause == Some(Code::Utf8Mangled);
                Class { blame: if is_dumps { Some(Blame::Reader) } else { class.blame }, ..class }
            });
            let (alike, causes) = (records.window(first, stride), classes.map(|it| it.cause));
            if causes == [None; 2] {
                sound_records += stride as u64;
                alike.iter().for_each(|it| sound.add_headers(&it));
            }
            for class in classes.into_iter().filter(|it| it.cause.is_some()) {
                let senders = failing.entry(class).or_default();
                alike.iter().for_each(|it| senders.add_headers(&it));
                senders.add_batch(origin, batch, stride as u64);
            }
            let with_times = |mut times: Times| {
                alike.spans().iter().for_each(|it| times.add(it.timestamp));
                times
            };
            let continues = |run: &&mut Run| {
                run.classes == classes
                    && (!self.is_sparse || run.offsets[1].checked_add(1) == Some(record.offset))
            };
            if let Some(run) = runs.last_mut().filter(continues) {
                (run.offsets[1], run.count) = (last.offset, run.count + stride as u64);
                run.times = with_times(run.times);
                continue;
            }
            let advice = [0, 1].map(|at| {
                (classes[at].cause.or(classes[at].warning).is_some() && seen.insert(classes[at]))
                    .then(|| {
                        let reading = reading_of(&reader, Payload::of(&record, classes[at].part));
                        let fix = match reading.cause {
                            Some(Code::Utf8Mangled) if self.is_lossy => DUMP_AGAIN.into(),
                            _ => reading.fix(classes[at].part),
                        };
                        Box::new((reading.evidence, fix))
                    })
            });
            runs.push(Run {
                classes,
                offsets: [record.offset, last.offset],
                count: stride as u64,
                times: with_times(Times::default()),
                advice,
            });
        }
        if sound_records > 0 {
            sound.add_batch(origin, batch, sound_records);
        }
    }
}

fn classify(reader: &mut Reader<'_>, payload: Payload<'_>, guess: &mut Guess) -> Class {
    let (part, outcome) = (payload.part, reader.decode(payload, &mut NullSink));
    let profile = reader.profile(part);
    let is_wrapped = |it: &Outcome| matches!(it.format, Some(Format::Kafka | Format::Windowed));
    let is_failure =
        outcome.as_ref().map_or(true, |it| !is_wrapped(it) && profile.is_stray(&payload));
    if let Ok(Outcome { framing, format, schema_id, warning, .. }) = outcome
        && !is_failure
        && (framing != Framing::None
            || format.is_none()
            || !payload.has_id_in_headers()
            || profile.is_stated())
    {
        let is_opaque = format == Some(Format::Base64);
        let names_schema = !matches!(framing, Framing::None | Framing::AvroContainer);
        let is_unchecked = names_schema && (is_opaque || !reader.decoding().has_schemas());
        let guessed = match framing {
            _ if !is_opaque => None,
            Framing::None => reader.trial(part).looks_like,
            _ => {
                let outline = || Some((schema_id, reader.outline(payload)?.format));
                *guess = guess.filter(|(id, _)| *id == schema_id).or_else(outline);
                guess.map(|(_, format)| format)
            }
        };
        let (format, blame) = (guessed.or(format), is_unchecked.then_some(Blame::Reader));
        return Class { part, framing, format, schema_id, cause: None, blame, warning };
    }
    let reading = reading_of(reader, payload);
    let Reading { framing, format, schema_id, cause, .. } = reading;
    // An odd payload among sound ones is a pill. Where most fail, something else may be wrong.
    // Binary data often starts with zeros, keys above all, so without a schema frames are a guess.
    let is_binary =
        || cause == Some(Code::UnknownFormat) && !reader.trial(part).is_nearly_all_sound;
    let is_guess = profile.framing.is_some()
        && profile.schemas.is_empty()
        && (part == Part::Key || is_binary());
    let by_others = || match !is_guess && reader.trial(part).is_mostly_sound {
        true => Blame::Record,
        false => Blame::Unknown,
    };
    let own = reader.blame(part, &reading).filter(|&it| outcome.is_err() || it == Blame::Reader);
    let blame = own.or_else(|| cause.filter(|_| is_failure).map(|_| by_others()));
    let (format, cause) = (format.or(Some(Format::Base64)), blame.and(cause));
    Class { part, framing, format, schema_id, cause, blame, warning: None }
}

/// A payload can be sound by itself, and still not what the topic's consumers read.
fn reading_of(reader: &Reader<'_>, payload: Payload<'_>) -> Reading {
    let profile = reader.profile(payload.part);
    let own = reader.diagnose(payload, Effort::Quick).best;
    if !profile.is_stray(&payload) {
        return own;
    }
    if profile.plain.is_none() {
        return Reading { cause: own.cause.or(Some(Code::OtherFormat)), ..own };
    }
    let misfit = profile.misfit(payload.bytes.unwrap_or_default());
    let evidence = format!("{} {}", misfit.evidence, own.evidence);
    Reading {
        framing: own.framing,
        format: own.format,
        schema_id: own.schema_id,
        evidence,
        ..misfit
    }
}
