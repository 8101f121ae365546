//! Sorts the payloads of each batch into runs that are alike.

use std::collections::BTreeSet;

use crate::finding::{Blame, Code};
use crate::payload::diagnose::{Effort, Reading};
use crate::payload::{Cache, Decoding, Format, Framing, Outcome, Part, Payload, Reader, SchemaId};
use crate::record::{Batch, Records};
use crate::scan::{Job, Scope};
use crate::schema::NullSink;
use crate::source::Origin;

/// The evidence and the fix.
pub(super) type Advice = (String, String);

/// What makes payloads alike.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Class {
    pub part: Part,
    pub framing: Framing,
    pub format: Option<Format>,
    pub schema_id: Option<SchemaId>,
    pub cause: Option<Code>,
    /// Whether the cause is a fault for certain, and not only if the others are framed.
    pub is_fault: bool,
    /// `None` for a cause that is the record's only if most others are sound. Without a cause,
    /// [`Blame::Reader`] says that the data could not be checked.
    pub blame: Option<Blame>,
    /// What is wrong, though Java's deserializer passes over it.
    pub warning: Option<Code>,
}

/// Records in a row whose keys are alike, and whose values are.
pub(super) struct Run {
    pub classes: [Class; 2],
    pub offsets: [i64; 2],
    pub count: u64,
    /// The evidence and the fix, the first time in a step that a class comes up.
    pub advice: [Option<Box<Advice>>; 2],
}

pub(super) struct Classify {
    pub decoding: Decoding,
    /// Whether the filter may leave out records between those that it selects.
    pub is_sparse: bool,
}

impl Job for Classify {
    /// The runs, and the classes that have had their advice.
    type Output = (Vec<Run>, BTreeSet<Class>);
    type Scratch = Cache;

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn visit(
        &self,
        origin: &Origin,
        _: &Batch<'_>,
        records: Records<'_>,
        cache: &mut Cache,
        (runs, seen): &mut Self::Output,
    ) {
        let mut reader = self.decoding.reader(cache, Some(origin));
        if reader.is_internal {
            return;
        }
        for record in records.iter() {
            let payloads = [Part::Key, Part::Value].map(|part| Payload::of(&record, part));
            let classes = payloads.map(|payload| classify(&mut reader, payload));
            let continues = |run: &&mut Run| {
                run.classes == classes
                    && (!self.is_sparse || run.offsets[1].checked_add(1) == Some(record.offset))
            };
            if let Some(run) = runs.last_mut().filter(continues) {
                (run.offsets[1], run.count) = (record.offset, run.count + 1);
                continue;
            }
            let advice = [0, 1].map(|at| {
                (classes[at].cause.or(classes[at].warning).is_some() && seen.insert(classes[at]))
                    .then(|| {
                        let reading = reader.diagnose(payloads[at], Effort::Quick).best;
                        Box::new((reading.evidence.clone(), reading.fix(classes[at].part)))
                    })
            });
            runs.push(Run { classes, offsets: [record.offset; 2], count: 1, advice });
        }
    }
}

fn classify(reader: &mut Reader<'_>, payload: Payload<'_>) -> Class {
    let (part, outcome) = (payload.part, reader.decode(payload, &mut NullSink));
    let is_fault = outcome.is_err();
    if let Ok(Outcome { framing, format, schema_id, warning, .. }) = outcome {
        let class =
            Class { part, framing, format, schema_id, cause: None, is_fault, blame: None, warning };
        let is_envelope = payload.bytes.is_some_and(|bytes| bytes.starts_with(b"{\"schema\""));
        let is_unchecked = format == Some(Format::Base64) || !reader.decoding().has_schemas();
        let blame = (is_unchecked && framing != Framing::None).then_some(Blame::Reader);
        let class = Class { blame, ..class };
        // Whole topics consist of what is settled here, and a diagnosis of each would be slow.
        match format {
            Some(Format::Base64) if framing.is_confluent() => {
                return Class {
                    format: reader.outline(payload).map(|it| it.format).or(format),
                    ..class
                };
            }
            _ if framing.is_confluent() || format.is_none() || reader.is_judged(part) => {
                return class;
            }
            _ if payload.has_id_in_headers() => {}
            Some(Format::Text) if part == Part::Key => {
                return Class { cause: Some(Code::PlainString), ..class };
            }
            Some(Format::Json) if framing == Framing::None && !is_envelope => {
                return Class { cause: Some(Code::PlainJson), ..class };
            }
            _ => {}
        }
    }
    let reading = reader.diagnose(payload, Effort::Quick).best;
    let Reading { framing, format, schema_id, cause, .. } = reading;
    let blame = reader.blame(part, &reading).filter(|&it| is_fault || it == Blame::Reader);
    let format = format.or(Some(Format::Base64));
    Class { part, framing, format, schema_id, cause, is_fault, blame, warning: None }
}
