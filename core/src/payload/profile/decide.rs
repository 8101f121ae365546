//! Decides what each part holds: from what the user states, then the subjects, then the sample.

use std::sync::Arc;

use super::sample::{Sample, Tally};
use super::{Basis, LASTING, Name, Profile, Topic};
use crate::internal;
use crate::payload::internal::locate;
use crate::payload::window::Windowing;
use crate::payload::{
    Decoding, Frame, Framing, Holds, Known, Part, Payload, SchemaId, Wanted, subject_of,
};
use crate::schema::split_context;

/// The distinct ids in a sample that are looked up.
const LOOKED_UP: usize = 32;
/// The examples that are tried without the frame that they seem to have.
const TRIED_BARE: usize = 8;
/// A topic is strictly JSON only if at most one in this many payloads has another format.
const PURITY: u64 = 50;

/// The payloads of a sample that really are framed, and the names that those have.
#[derive(Default)]
struct Frames {
    count: u64,
    names: Vec<Name>,
}

impl Decoding {
    pub(super) fn decide(&self, topic: &str, sample: &Arc<Sample>) -> Topic {
        let frames = [Part::Key, Part::Value].map(|part| match self.stated_format(part) {
            None | Some(Holds::Schema) => {
                self.frames(&sample.parts[part as usize], part, &subject_of(topic, part))
            }
            Some(_) => Frames::default(),
        });
        // A subject `TOPIC-RECORD` does not say which part it is for.
        let has_record_values = frames[1].count > 0 || frames[0].count == 0;
        [Part::Key, Part::Value].map(|part| {
            let by_records = part == Part::Value && has_record_values;
            let frames = &frames[part as usize];
            let profile =
                self.decide_part(topic, part, by_records, &sample.parts[part as usize], frames);
            let profile =
                self.as_frameworks_write(topic, part, &sample.parts[part as usize], profile);
            Profile { sample: sample.clone(), ..profile }
        })
    }

    /// MirrorMaker's records and the windowed keys of Streams start with what passes for a frame.
    fn as_frameworks_write(
        &self,
        topic: &str,
        part: Part,
        tally: &Tally,
        usual: Profile,
    ) -> Profile {
        let stated = self.stated_format(part);
        let plain = |holds, window| {
            let (holds, basis, subject) = (Some(holds), usual.basis, usual.subject.clone());
            Profile { holds, basis, plain: holds, window, subject, ..Profile::default() }
        };
        if stated.is_some_and(|it| it != Holds::Windowed) || self.consumer(part).is_some() {
            return usual;
        }
        if let Some(own) = internal::Topic::of_name(topic).filter(|it| it.is_mirror_makers())
            && tally.payloads > 0
            && tally.examples(part).all(|it| locate(own, it).is_ok())
        {
            return plain(Holds::Bytes, None);
        }
        let is_expected =
            stated.is_some() || topic.ends_with("-changelog") || topic.ends_with("-repartition");
        let window = (part == Part::Key).then(|| Windowing::of(tally.examples(part), is_expected));
        // A key that decodes as it stands may end in a time of its own.
        let is_whole = |it: Payload<'_>| {
            let frame = it.frame().unwrap_or(Frame::bare(it.bytes.unwrap_or_default(), ""));
            usual.schemas.iter().any(|schema| frame.fit(schema).is_ok())
        };
        match window.flatten().or(stated.map(|_| Windowing::default())) {
            Some(_) if tally.examples(part).any(is_whole) => usual,
            Some(it) if it.inner == Some(Holds::Schema) || !usual.schemas.is_empty() => {
                Profile { window: Some(it), ..usual }
            }
            Some(it) => plain(Holds::Windowed, Some(it)),
            None => usual,
        }
    }

    fn decide_part(
        &self,
        topic: &str,
        part: Part,
        by_records: bool,
        tally: &Tally,
        frames: &Frames,
    ) -> Profile {
        let (stated, named) = (self.stated_format(part), self.named(part));
        let may_have_schemas = stated.is_none_or(|holds| holds == Holds::Schema);
        let subject = subject_of(topic, part);
        let mut schemas = Vec::from_iter(named.cloned());
        if may_have_schemas && !topic.is_empty() {
            // Another context's subject is of this topic only if its records have ids at all.
            let any_context = frames.count > 0 || tally.payloads == 0;
            schemas.extend(self.by_name_strategy(topic, &subject, by_records, any_context));
        }
        let (sampled, is_evident) = match by_sample(tally, frames.count) {
            (None | Some(Holds::Bytes), _) if self.has_valid_value(tally, part, &subject) => {
                (Some(Holds::Schema), true)
            }
            other => other,
        };
        let (holds, basis) = match stated.or(named.map(|_| Holds::Schema)) {
            Some(holds) => (Some(holds), Some(Basis::Stated)),
            None if !schemas.is_empty() => (Some(Holds::Schema), Some(Basis::Subjects)),
            None => (sampled, (tally.payloads > 0).then_some(Basis::Sample)),
        };
        let has_schemas = holds == Some(Holds::Schema);
        // If the part has its own subject, another id in the sample is an error, so it adds no
        // schema.
        let is_own =
            |it: &Arc<Known>| it.subjects.iter().any(|it| split_context(&it.0).1 == subject);
        let is_by_use = has_schemas && named.is_none() && !schemas.iter().any(is_own);
        let used = if is_by_use { self.by_use(&frames.names, &subject) } else { Vec::new() };
        let mut distinct: Vec<Arc<Known>> = Vec::new();
        for schema in schemas.into_iter().chain(used) {
            if distinct.iter().all(|it| it.key != schema.key) {
                distinct.push(schema);
            }
        }
        let usual = tally.framings.iter().max_by_key(|it| it.1).filter(|_| frames.count > 0);
        let has_few_frames = frames.count * 2 < tally.payloads;
        let is_bare = self.fit_better_bare(tally, part, &subject);
        let lacks_frames = is_bare || named.is_some() && has_few_frames;
        let framing = if lacks_frames { Some(Framing::None) } else { usual.map(|it| it.0) };
        let framing = framing.filter(|_| has_schemas);
        let plain = holds.filter(|_| !has_schemas && self.consumer(part).is_none());
        let is_unjudged = distinct.is_empty() && framing.is_some();
        Profile {
            holds,
            basis,
            plain,
            is_strict: if has_schemas { is_unjudged } else { is_evident && plain.is_some() },
            may_be_framed: plain == Some(Holds::Int64)
                && stated.is_none()
                && !tally.eights_end_high(),
            framing,
            is_bare,
            has_false_frames: is_bare && !has_few_frames,
            is_confluent: framing.is_some_and(Framing::is_confluent) && named.is_none(),
            schemas: distinct,
            stand_ins: frames
                .names
                .iter()
                .filter_map(|&it| self.file_for(it, tally, part, &subject))
                .collect(),
            names: frames.names.clone(),
            subject,
            ..Profile::default()
        }
    }

    /// Whether the named schema takes most examples whole, and fewer decode after their frame.
    fn fit_better_bare(&self, tally: &Tally, part: Part, subject: &str) -> bool {
        let Some(named) = self.named(part) else { return false };
        let fits_framed = |frame: &Frame<'_>| {
            let own = self.schema_of(frame, subject).ok().flatten();
            frame.fit(own.as_ref().unwrap_or(named)).is_ok()
        };
        let examples = || tally.examples(part).take(TRIED_BARE);
        let bare = examples().filter(|&it| self.fits_bare(it)).count();
        bare * 2 > examples().count()
            && examples().filter_map(|it| it.frame()).filter(fits_framed).count() < bare
    }

    /// The frames in a sample, without the longs and random bytes that only start like one.
    fn frames(&self, tally: &Tally, part: Part, subject: &str) -> Frames {
        let mut count: u64 = tally.framings.iter().map(|it| it.1).sum();
        let is_small = tally.payloads < LASTING;
        if tally.guids > 0 && !is_small {
            let is_guid = |name: &Name| matches!(name.0, Some(SchemaId::Guid(_)));
            let recurring = tally.names.iter().filter(|(name, count)| is_guid(name) && *count > 1);
            count -= tally.guids.saturating_sub(recurring.map(|it| it.1).sum());
        }
        let is_stated = self.stated_format(part).is_some() || self.named(part).is_some();
        if !is_stated && self.are_longs(tally, part, subject, count) {
            return Frames { count: count.saturating_sub(tally.eights), names: Vec::new() };
        }
        let is_framed = count * 2 > tally.payloads;
        let is_credible = |(name, count): &&(Name, u64)| match name.0 {
            Some(SchemaId::Number(id)) => *count > 1 || is_framed && (1..1 << 24).contains(&id),
            _ => *count > 1 || is_framed && is_small,
        };
        Frames { count, names: tally.names.iter().filter(is_credible).map(|it| it.0).collect() }
    }

    /// Whether the 8-byte payloads that seem framed are longs, and not frames with 3 bytes of data.
    fn are_longs(&self, tally: &Tally, part: Part, subject: &str, framed: u64) -> bool {
        let fits_its_schema = |frame: &Frame<'_>| {
            let schema = self.schema_of(frame, subject).ok()?.filter(|it| !it.is_bytes)?;
            Some(frame.clean_fit(&schema).is_some())
        };
        let is_value = |frame: &Frame<'_>| match fits_its_schema(frame) {
            Some(fits) => fits,
            // A number, perhaps in a union; a string; Protobuf's first field.
            None => matches!(
                frame.data[..],
                [0x80..=0xff | 0 | 2, 0x80..=0xff, 1..0x80]
                    | [4, 0x20..0x7f, 0x20..0x7f]
                    | [0, 8, _]
            ),
        };
        let is_short = |frame: &Frame<'_>| frame.size == 5 && frame.data.len() == 3;
        let frames = || tally.examples(part).filter_map(|it| it.frame()).filter(is_short);
        let are_values = || frames().filter(is_value).count() * 10 >= frames().count().max(1) * 9;
        // A schema may end in any byte, as one with a decimal does.
        let are_explained = || {
            frames().any(|it| !it.data[2].is_ascii())
                && frames().all(|it| fits_its_schema(&it) == Some(true))
        };
        tally.eights * 2 > framed
            && (tally.eights_end_high()
                || tally.eights * 10 >= framed * 9 && (tally.has_high_eight() || !are_values()))
            && !are_explained()
    }

    /// Whether a few values are framed records of a known schema, which binary data never is.
    fn has_valid_value(&self, tally: &Tally, part: Part, subject: &str) -> bool {
        let is_sound = |frame: Frame<'_>| {
            let schema = self.schema_of(&frame, subject).ok().flatten();
            let fit = schema.and_then(|schema| frame.clean_fit(&schema));
            fit.is_some_and(|fit| fit.content.plan.full_name().is_some())
        };
        let frames = tally.examples(part).filter_map(|it| it.frame());
        let mut likely = frames.filter(|it| it.framing == Framing::Confluent && it.has_likely_id());
        part == Part::Value && self.has_schemas() && likely.any(is_sound)
    }

    fn by_name_strategy(
        &self,
        topic: &str,
        subject: &str,
        by_records: bool,
        any_context: bool,
    ) -> Vec<Arc<Known>> {
        let ending = |other: &str| {
            let (_, name) = split_context(other);
            let ending = name.strip_prefix(topic)?.strip_prefix('-')?;
            (any_context || name == other).then(|| ending.to_owned())
        };
        let own = ending(subject);
        let mut schemas = self
            .0
            .catalog
            .by_subject(subject, |other| ending(other).is_some_and(|it| !it.contains('-')));
        schemas.retain(|schema| {
            let names = || schema.plans.iter().flatten().filter_map(|plan| plan.full_name());
            let is_record = |ending: &str| by_records && names().any(|name| name == ending);
            let mut endings = schema.subjects.iter().filter_map(|it| ending(&it.0));
            endings.any(|ending| Some(&ending) == own.as_ref() || is_record(&ending))
        });
        schemas
    }

    /// The schemas with these ids, and the other versions of their subjects.
    fn by_use(&self, names: &[Name], subject: &str) -> Vec<Arc<Known>> {
        let ids =
            names.iter().filter_map(|&name| Wanted::named(name)).filter(|_| self.has_schemas());
        let find = |id: Wanted| self.0.catalog.by_id(&id.under(subject)).ok().flatten();
        let used = ids.take(LOOKED_UP).filter_map(find);
        let mut schemas: Vec<_> = used.collect();
        schemas.reverse();
        for index in 0..schemas.len() {
            if let Some((subject, _)) = schemas[index].subjects.first() {
                schemas.extend(self.0.catalog.by_subject(subject, |_| false));
            }
        }
        schemas
    }

    /// The only schema file without an id that fits all the examples with this `name`, if no schema
    /// has that name.
    fn file_for(
        &self,
        name: Name,
        tally: &Tally,
        part: Part,
        subject: &str,
    ) -> Option<(Name, Arc<Known>)> {
        self.0.files.first()?;
        let frames = tally.examples(part).filter_map(|it: Payload<'_>| it.frame());
        let is_own =
            |it: &Frame<'_>| it.name() == name && it.has_likely_id() && !it.data.is_empty();
        let frames: Vec<_> = frames.filter(is_own).collect();
        self.schema_of(frames.first()?, subject).is_ok_and(|own| own.is_none()).then_some(())?;
        Some((name, self.only_file_for(&frames, &Profile::default())?))
    }
}

/// The prevailing format of a sample, and whether it is so clear that any other payload is an
/// error.
fn by_sample(tally: &Tally, framed: u64) -> (Option<Holds>, bool) {
    let all = tally.payloads;
    let is_most = |count: u64| count * 2 > all;
    let is_nearly_all = |count: u64| count * 5 >= all * 4;
    let texts = tally.text + tally.json;
    // Any 4 or 8 bytes are a number, so large ones count only if nothing has another size.
    let are_numbers = |size: usize| {
        is_nearly_all(tally.numbers[size])
            || tally.sized[size] == all
                && texts * 4 <= all * 3
                && (tally.numbers[size] > 0 || all >= LASTING)
    };
    let are_small = |size: usize| is_nearly_all(tally.numbers[size]);
    let are_doubles =
        tally.doubles > 0 && is_nearly_all(tally.doubles + tally.zeros) && !is_most(texts);
    let documents = tally.message_pack + tally.cbor;
    let known = texts + framed + documents + tally.numbers[0] + tally.numbers[1];
    let (holds, is_evident) = match () {
        _ if all == 0 => return (None, false),
        // Frames at one end of a partition show a migration to or from schemas.
        _ if is_most(framed) || tally.at_ends.min(framed) * 20 >= all => (Holds::Schema, true),
        _ if is_most(tally.json + tally.like_json) && tally.json * 5 >= all => {
            let others = all - tally.json - tally.like_json;
            (Holds::Json, others.max(1) * PURITY <= all)
        }
        _ if is_most(tally.message_pack) => (Holds::MessagePack, false),
        _ if is_most(tally.cbor) => (Holds::Cbor, false),
        _ if are_doubles && (all >= LASTING || are_numbers(1)) => (Holds::Float64, true),
        _ if are_numbers(1) => (Holds::Int64, are_small(1)),
        _ if are_numbers(0) => (Holds::Int32, are_small(0)),
        _ if is_most(texts) => (Holds::Text, false),
        _ if is_most(all.saturating_sub(known)) => (Holds::Bytes, false),
        _ => return (None, false),
    };
    (Some(holds), is_evident)
}
