//! The columns and fields that one query names, and whether the data has them.
//!
//! A misspelt field would select nothing in silence. So paths are held to the topics' schemas
//! before a scan, where those are all known, and at its end to all that it has met.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::column::Column;
use super::evidence::{Evidence, Resolution};
use super::path::Path;
use super::picked::{Keys, Picked};
use super::probe::{Probe, Row, SKIP};
use crate::finding::{Code, Finding};
use crate::limits::MAX_QUERY_PATHS;
use crate::log::Log;
use crate::options::label;
use crate::payload::{Basis, Decoding, Format, Holds, Part, Readers};
use crate::record::Records;
use crate::scan::{Filter, Step, Stream, concluded};
use crate::schema::Plan;
use crate::schema::json::infer::infer;
use crate::schema::shape::{Form, Shape};
use crate::source::Origin;
use crate::text::{Count, escape, spelt};

/// The documents whose fields are learnt, to suggest one of them.
const INFERRED_DOCUMENTS: usize = 200;
/// With more topics than this, no sample is read before the scan.
const MAX_SAMPLED_TOPICS: usize = 8;

pub(crate) struct Fields {
    pub paths: Vec<Path>,
    pub(super) decoding: Decoding,
    pub(super) log: Log,
    /// Whether a stray among JSON is null, as in a table whose column is a struct.
    pub(super) hides_strays: bool,
    /// What the samples of keys and of values show, where that is all that there can be.
    sampled: [Option<Evidence>; 2],
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    /// For each path, whether a record has had it.
    paths: Vec<bool>,
    has_records: bool,
    evidence: [Evidence; 2],
    /// How JSON has spelt the names in the paths.
    spellings: BTreeSet<String>,
    has_aborted: bool,
}

impl Fields {
    /// Fails for a path that no record can have. `filter` tells which topics are read;
    /// without it, the paths are trusted.
    pub fn new(
        paths: Vec<Path>,
        (log, decoding): (&Log, &Decoding),
        filter: Option<&Filter>,
    ) -> Result<Arc<Self>, String> {
        if paths.len() > MAX_QUERY_PATHS {
            return Err(format!("a query may name at most {MAX_QUERY_PATHS} fields"));
        }
        let sampled = [Part::Key, Part::Value].map(|part| {
            paths.iter().find(|path| path.column == Column::Payload(part))?;
            sample(log, decoding, filter?, part)
        });
        let is_sure = |path: &Path| match path.column {
            Column::Payload(_) => path.steps.is_empty(),
            _ => !matches!(path.column, Column::Header(_)),
        };
        let seen =
            Mutex::new(Seen { paths: paths.iter().map(is_sure).collect(), ..Seen::default() });
        let fields = Self {
            paths,
            decoding: decoding.clone(),
            log: log.clone(),
            hides_strays: filter.is_some(),
            sampled,
            seen,
        };
        for path in fields.paths.iter().filter(|path| !path.steps.is_empty()) {
            match (&path.column, path.column.shape()) {
                (_, Some(shape))
                    if Resolution::of(std::slice::from_ref(&shape), &path.steps)
                        .ends
                        .is_empty() =>
                {
                    let column = path.name.split(['.', '[']).next().unwrap_or_default();
                    let advice = Resolution::of(&[shape], &path.steps).advice(column, &path.steps);
                    return Err(format!("there is no `{}`. {advice}", escape(&path.name)));
                }
                (&Column::Payload(part), _)
                    if let Some(evidence) = &fields.sampled[part as usize] =>
                {
                    fields.judge(path, part, evidence)?;
                }
                _ => {}
            }
        }
        Ok(Arc::new(fields))
    }

    /// The types that a path can lead to; none if they are not known before the scan.
    pub(super) fn forms(&self, path: usize) -> Vec<Form> {
        let path = &self.paths[path];
        let shapes = match path.column {
            Column::Payload(part) => {
                self.sampled[part as usize].as_ref().map(|it| self.shapes(&it.plans))
            }
            _ => path.column.shape().map(|shape| vec![shape]),
        };
        Resolution::of(&shapes.unwrap_or_default(), &path.steps).ends.into_iter().cloned().collect()
    }

    /// Says that these records' bytes hide a secret, if a column has those.
    pub fn hidden_secrets(&self, origin: &Origin, records: Records<'_>) -> Option<Finding> {
        let has_bytes = self.has(&Column::Raw(Part::Value));
        has_bytes.then(|| self.decoding.secrecy(Some(origin)).warning(records))?
    }

    pub fn has(&self, column: &Column) -> bool {
        self.paths.iter().any(|path| path.column == *column)
    }

    pub fn has_producers(&self) -> bool {
        self.paths.iter().any(|path| path.column.is_of_producer())
    }

    fn shapes(&self, plans: &[Plan]) -> Vec<Shape> {
        plans.iter().map(|plan| plan.shape(self.decoding.shown())).collect()
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn unseen(&self) -> Vec<usize> {
        let seen = self.seen();
        (0..self.paths.len()).filter(|&path| !seen.paths[path]).collect()
    }

    /// Looks for the `unseen` paths in some rows, and returns those that still are. `wholes` are the
    /// nodes of the key and the value.
    pub(super) fn note(
        &self,
        unseen: &[usize],
        (mut row, count): (Row<'_>, usize),
        wholes: [usize; 2],
        evidence: [Evidence; 2],
    ) -> Vec<usize> {
        let mut is_in_rows = |path: usize| {
            (0..count).any(|number| {
                row.number = number;
                !matches!(row.get(path), Picked::Absent)
            })
        };
        let found = Vec::from_iter(unseen.iter().copied().filter(|&path| is_in_rows(path)));
        let mut seen = self.seen();
        found.into_iter().for_each(|path| seen.paths[path] = true);
        seen.has_records |= count > 0;
        for ((own, more), whole) in seen.evidence.iter_mut().zip(evidence).zip(wholes) {
            own.merge(more);
            let (shape, inferred) = &mut own.inferred;
            for number in 0..count.min(INFERRED_DOCUMENTS - *inferred) {
                row.number = number;
                if let Picked::Struct { keys: Keys::Members, json, .. } = row.whole(whole) {
                    infer(&String::from_utf8_lossy(json), shape);
                    *inferred += 1;
                }
            }
        }
        drop(seen);
        self.unseen()
    }

    pub(super) fn note_spellings(&self, spellings: &[String]) {
        self.seen().spellings.extend(spellings.iter().cloned());
    }

    /// Notes that a listing has records of an aborted transaction.
    pub fn note_aborted(&self) {
        self.seen().has_aborted = true;
    }

    /// Whether a path leads into the keys or the values.
    pub(super) fn looks_into(&self, part: Part) -> bool {
        self.paths.iter().any(|path| path.column == Column::Payload(part) && !path.steps.is_empty())
    }

    /// Ends a scan whose outputs come with the number of their records that did not decode.
    /// `option` is what named the fields.
    pub fn concluding<T: Default + Send + 'static>(
        self: Arc<Self>,
        steps: Stream<Step<(T, u64)>>,
        option: &'static str,
    ) -> Stream<Step<T>> {
        let steps = steps.map(|step| {
            step.map(|step| Step { undecoded: step.output.1, ..step }.map(|(output, _)| output))
        });
        concluded(Box::new(steps), move |undecoded| {
            self.conclude(undecoded).map_err(|problem| format!("{}: {problem}", label(option)))
        })
    }

    /// The warnings at the end of a scan, or why its question was wrong.
    pub(super) fn conclude(&self, undecoded: u64) -> Result<Vec<Finding>, String> {
        let (unseen, mut findings) = (self.unseen(), Vec::new());
        let seen = self.seen();
        for path in unseen.into_iter().map(|path| &self.paths[path]) {
            let finding = match path.column {
                Column::Payload(part) => self.judge(path, part, &seen.evidence[part as usize])?,
                _ => seen
                    .has_records
                    .then(|| not_found(path, "Check the header's name and its case.")),
            };
            findings.extend(finding.filter(|it| !findings.contains(it)));
        }
        let twin = |name: &String| {
            let other =
                seen.spellings.iter().find(|it| *it > name && it.eq_ignore_ascii_case(name));
            other.map(|other| spelt_twice(other, name))
        };
        findings.extend(seen.spellings.iter().filter_map(twin));
        findings.extend((seen.has_aborted && !self.has(&Column::Transaction)).then(unmarked));
        drop(seen);
        let is_asked = self.has(&Column::Error) || self.has(&Column::ErrorMessage);
        findings.extend((undecoded > 0 && !is_asked).then(|| not_decoded(undecoded)));
        Ok(findings)
    }

    /// For a path that no record has had: nothing if a schema of theirs has it, and an error if no
    /// record could have had it.
    fn judge(
        &self,
        path: &Path,
        part: Part,
        evidence: &Evidence,
    ) -> Result<Option<Finding>, String> {
        let has_it = |shapes: &[Shape]| !Resolution::of(shapes, &path.steps).ends.is_empty();
        let mut shapes = self.shapes(&evidence.plans);
        let has_shapes = !shapes.is_empty() || evidence.has_documents;
        if has_it(&shapes) || !has_shapes && !evidence.lacks_schema && evidence.plain.is_none() {
            return Ok(None);
        }
        shapes.push(evidence.inferred.0.clone());
        let (name, part, resolution) =
            (escape(&path.name), part.name(), Resolution::of(&shapes, &path.steps));
        let advice = match resolution.ends.is_empty() {
            true => resolution.advice(part, &path.steps),
            false => "Check its keys and indexes.".into(),
        };
        if evidence.has_documents || has_shapes && has_it(&self.shapes(&self.decoding.all_plans()))
        {
            return Ok(Some(not_found(path, &advice)));
        }
        let give = spelt("{--schemas}");
        Err(match evidence.plain {
            _ if has_shapes => format!("no schema has `{name}`. {advice}"),
            _ if evidence.lacks_schema => {
                format!("`{name}` needs the schemas that the {part}s name; give them with {give}")
            }
            Some(Format::Base64) => format!(
                "there is no `{name}`: the {part}s are binary data. If they have a schema, give it with {}",
                crate::text::spelt_flag(&format!("{part}-schema"))
            ),
            plain => {
                let format = plain.map_or("", Format::name);
                format!("there is no `{name}`: the {part}s are {format}, which has no fields")
            }
        })
    }
}

/// What the samples of the topics show of a part; `None` unless they all have schemas, which are
/// all known.
fn sample(log: &Log, decoding: &Decoding, filter: &Filter, part: Part) -> Option<Evidence> {
    let (mut topics, mut evidence) = (BTreeSet::new(), Evidence::default());
    let (mut readers, mut probe) = (Readers::new(decoding, log), Probe::new(&[], &[], 0));
    let origins = log.origins(filter).filter(|it| topics.insert(decoding.topic_name(Some(it))));
    let origins = Vec::from_iter(origins);
    (!log.is_sequential() && origins.len() <= MAX_SAMPLED_TOPICS).then_some(())?;
    for origin in origins {
        let mut reader = readers.of(origin);
        let profile = reader.profile(part).clone();
        let are_all_known = !decoding.has_registries() || profile.basis != Some(Basis::Sample);
        (profile.holds == Some(Holds::Schema) && are_all_known).then_some(())?;
        for payload in profile.examples(part) {
            probe.start_batch(b"");
            probe.aim(SKIP, 0);
            if let Ok(outcome) = reader.decode_for_table(payload, &mut probe) {
                evidence.add(probe.plan(), &outcome);
            }
        }
        let versions = profile.schemas.iter().flat_map(|it| it.plans.iter().flatten().take(1));
        versions.for_each(|plan| evidence.add_plan(plan));
    }
    // Without the topic's schemas, a stray document would pass for all that there is.
    evidence.has_documents &= !(evidence.lacks_schema && evidence.plans.is_empty());
    Some(evidence).filter(|evidence| !evidence.is_open())
}

fn not_found(path: &Path, advice: &str) -> Finding {
    let message = format!("No record that was read has `{}`.", escape(&path.name));
    Finding::warning(Code::FieldNotFound, message, advice)
}

fn spelt_twice(one: &str, other: &str) -> Finding {
    let (one, other) = (escape(one), escape(other));
    let message = format!(
        "The JSON has both `{one}` and `{other}`, and one stands in where the other is missing."
    );
    let fix = format!("For one of them alone, write ['{one}'] in place of .{one}");
    Finding::warning(Code::MixedTypes, message, fix)
}

fn unmarked() -> Finding {
    let message = "Some of these records are of aborted transactions, and no column says which.";
    let fix =
        spelt("Name the column `transaction`, or leave them out with {--isolation skip_aborted}.");
    Finding::warning(Code::AbortedIncluded, message, fix)
}

fn not_decoded(count: u64) -> Finding {
    let message =
        format!("{} did not decode, so their fields count as null.", Count(count, "record"));
    let fix = format!(
        "The condition `error is not null` in {} selects those that fail, each with its cause. Any others need {}.",
        spelt("{--where}"),
        spelt("{--schemas}")
    );
    Finding::warning(Code::NotDecoded, message, fix)
}
