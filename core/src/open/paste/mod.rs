//! Finds bytes that are written out in a text, whatever surrounds them.
//!
//! Each syntax offers candidates: a span of the text, and the ways to read it. A candidate needs
//! more evidence the vaguer its syntax and the more text is around it. The best one is taken.

mod base64;
mod dump;
mod escapes;
mod noise;
mod numbers;
mod rows;
mod runs;

use std::cmp::Reverse;
use std::ops::Range;

use super::evidence::Evidence;
use super::signature::starts_with_intact_batch;
use crate::finding::{Code, Finding};
use crate::limits::MAX_PASTE_CANDIDATES;
use crate::log::Form;
use crate::payload::Decoding;
use crate::text::{Count, is_textual};

/// How many nested encodings, such as base64 of hex, are decoded in search of evidence.
const LOOK_AHEAD: u8 = 2;
/// With more surrounding text than this, as in a log file, a list of numbers may occur by chance.
const LONG_CONTEXT: usize = 16 << 10;

struct Candidate {
    span: Range<usize>,
    readings: Vec<(Form, Vec<u8>)>,
    /// Whether the syntax implies the first reading, so that another needs a schema or a checksum.
    has_default: bool,
    /// The least evidence that it needs to be accepted.
    needs: Evidence,
    /// Why its bytes are not all there, as a sentence.
    cut: Option<String>,
}

impl Candidate {
    fn new(span: Range<usize>, form: Form, bytes: Vec<u8>, needs: Evidence) -> Self {
        Self { span, readings: vec![(form, bytes)], has_default: true, needs, cut: None }
    }

    fn size(&self) -> usize {
        self.readings.first().map_or(0, |(_, bytes)| bytes.len())
    }
}

/// Keeps the longest candidates, so that a text full of numbers costs little, and apart from them
/// all that are intact batches.
#[derive(Default)]
struct Candidates(Vec<Candidate>, Vec<Candidate>);

impl Candidates {
    fn offer(&mut self, candidate: Candidate) {
        match candidate.readings.first() {
            Some((_, bytes)) if candidate.cut.is_none() && starts_with_intact_batch(bytes) => {
                self.1.push(candidate)
            }
            _ if candidate.size() > 0 => self.0.push(candidate),
            _ => {}
        }
        if self.0.len() >= 2 * MAX_PASTE_CANDIDATES {
            self.prune();
        }
    }

    /// Several batches in a list or in rows are one log, if nothing else has them as one.
    fn join_batches(&mut self) {
        self.1.sort_by_key(|it| (it.span.start, Reverse(it.span.end)));
        let mut batches = std::mem::take(&mut self.1).into_iter();
        let Some(mut all) = batches.next() else { return };
        for next in batches {
            if next.span.start >= all.span.end && next.readings[0].0 == all.readings[0].0 {
                all.readings.truncate(1);
                all.readings[0].1.extend(&next.readings[0].1);
                all.span.end = next.span.end;
            } else if self.0.len() < MAX_PASTE_CANDIDATES {
                self.0.push(next);
            }
        }
        self.0.push(all);
    }

    fn prune(&mut self) {
        self.0.sort_by_key(|it| (Reverse(it.span.len()), it.span.start));
        self.0.truncate(MAX_PASTE_CANDIDATES);
    }
}

/// The bytes that a text stands for.
pub(super) struct Pasted {
    pub form: Form,
    pub bytes: Vec<u8>,
    pub evidence: Evidence,
    pub findings: Vec<Finding>,
    /// The rest of the text, which may be an error message.
    pub context: String,
}

/// Why a text cannot be decoded without more from the user.
pub(super) enum Doubt {
    /// These forms fit the syntax, and all or none of them give Kafka data.
    Ambiguous { forms: Vec<Form>, do_parse: bool },
    /// A dump's `*` lines stand for too many bytes.
    TooLarge,
}

/// Finds the bytes in a text; `None` if there are none. With `form`, only that syntax is tried, and
/// it needs no evidence.
pub(super) fn read(
    text: &str,
    form: Option<Form>,
    decoding: &Decoding,
) -> Result<Option<Pasted>, Doubt> {
    Search { form, decoding, depth: 0 }.read(text)
}

#[derive(Clone, Copy)]
struct Search<'a> {
    form: Option<Form>,
    decoding: &'a Decoding,
    depth: u8,
}

/// A candidate, the best evidence for it, and the readings that have this.
struct Judged<'a> {
    candidate: &'a Candidate,
    evidence: Evidence,
    best: Vec<&'a (Form, Vec<u8>)>,
}

impl Search<'_> {
    fn read(self, text: &str) -> Result<Option<Pasted>, Doubt> {
        if let Some(pasted) = failed_in_ksqldb(text).filter(|_| self.form.is_none()) {
            return Ok(Some(pasted));
        }
        let text = noise::clean(text);
        let unprefixed = noise::without_line_prefixes(&text);
        for view in unprefixed.iter().chain([&text]) {
            let spaced = view.replace('\u{a0}', "  ");
            let mut found = Candidates::default();
            dump::find(&noise::with_rows_apart(&spaced), &mut found)?;
            if let Some(pasted) = self.choose(found, &text)? {
                return Ok(Some(pasted));
            }
            let mut found = Candidates::default();
            dump::find_characters(view, &mut found);
            escapes::find(view, &mut found);
            numbers::find(&spaced, &mut found);
            base64::find(&spaced, self.form == Some(Form::Base64), &mut found);
            if let Some(pasted) = self.choose(found, &text)? {
                return Ok(Some(pasted));
            }
        }
        Ok(None)
    }

    fn choose(self, mut found: Candidates, text: &str) -> Result<Option<Pasted>, Doubt> {
        found.join_batches();
        found.prune();
        if found.0.is_empty() {
            return Ok(None);
        }
        let floor = noise::least_evidence(text);
        let judged: Vec<_> = found.0.iter().filter_map(|it| self.judge(it)).collect();
        let counts = |it: &&Judged<'_>| {
            let is_aside = text.len().saturating_sub(it.candidate.span.len()) > LONG_CONTEXT;
            // An error message may quote one byte, and a class or a frame in it may pass for base64.
            let span = &it.candidate.span;
            let is_quoted =
                it.candidate.size() == 1 && noise::after(text, span.end).matches(' ').count() > 2;
            let line = noise::before(text, span.start).rsplit('\n').next().unwrap_or_default();
            let is_in_name = line.ends_with('.') || line.trim_start().starts_with("at ");
            let least = match () {
                () if is_quoted || is_in_name => Evidence::Likely,
                () if is_aside => Evidence::Plausible,
                () => Evidence::None,
            };
            it.evidence >= it.candidate.needs.max(floor).max(least)
        };
        let rank = |it: &&Judged<'_>| {
            let span = &it.candidate.span;
            let is_value = !noise::label(text, span.start).eq_ignore_ascii_case("key");
            // A part of a run, or a word beside it, is often plausible by chance.
            let evidence = Some(it.evidence).filter(|it| *it > Evidence::Plausible);
            (counts(it), is_value, evidence, span.len(), Reverse(span.start))
        };
        let chosen = judged.iter().max_by_key(rank).filter(|it| self.form.is_some() || counts(it));
        let Some(chosen) = chosen else { return Ok(None) };
        let [(form, bytes)] = chosen.best[..] else {
            let forms = chosen.best.iter().map(|(form, _)| *form).collect();
            return Err(Doubt::Ambiguous { forms, do_parse: chosen.evidence > Evidence::None });
        };
        let span = &chosen.candidate.span;
        let is_apart = |other: &Range<usize>| other.end <= span.start || span.end <= other.start;
        let others = judged
            .iter()
            .filter(counts)
            .filter(|other| other.evidence >= Evidence::Likely && is_apart(&other.candidate.span));
        let cut = chosen.candidate.cut.as_deref().map(|why| cut_short(why, bytes.len()));
        let left_out = (others.count() > 0).then(|| several(text, span, bytes.len()));
        Ok(Some(Pasted {
            form: *form,
            bytes: bytes.clone(),
            evidence: chosen.evidence,
            findings: cut.into_iter().chain(left_out).collect(),
            context: [&text[..text.floor_char_boundary(span.start)], noise::after(text, span.end)]
                .join(" "),
        }))
    }

    fn judge(self, candidate: &Candidate) -> Option<Judged<'_>> {
        let is_wanted = |form: Form| {
            self.form
                .is_none_or(|wanted| wanted == form || (wanted, form) == (Form::Hex, Form::Dump))
        };
        let readings = candidate.readings.iter().filter(|(form, _)| is_wanted(*form));
        let weighed = readings.enumerate().filter_map(|(index, reading)| {
            let evidence = match self.evidence(&reading.1) {
                // Text of hex digits alone is read as base64 only on stronger evidence than an
                // outline.
                Evidence::Plausible if index > 0 && reading.0 == Form::Base64 => Evidence::None,
                evidence => evidence,
            };
            let lacks_proof = index > 0 && candidate.has_default && evidence < Evidence::Fits;
            (!lacks_proof).then_some((evidence, reading))
        });
        let weighed: Vec<_> = weighed.collect();
        let evidence = weighed.iter().map(|(evidence, _)| *evidence).max()?;
        let mut best: Vec<_> =
            weighed.iter().filter(|it| it.0 == evidence).map(|(_, reading)| *reading).collect();
        best.dedup_by(|later, first| candidate.has_default || later.1 == first.1);
        Some(Judged { candidate, evidence, best })
    }

    fn evidence(self, bytes: &[u8]) -> Evidence {
        let own = Evidence::of(bytes, self.decoding);
        let has_inner = own == Evidence::Plausible && self.depth < LOOK_AHEAD && is_textual(bytes);
        let (true, Ok(text)) = (has_inner, str::from_utf8(bytes)) else { return own };
        let inner = Search { form: None, depth: self.depth + 1, ..self };
        inner.read(text).ok().flatten().map_or(own, |pasted| pasted.evidence.max(own))
    }
}

/// The payload that a line of ksqlDB's processing log is about.
fn failed_in_ksqldb(text: &str) -> Option<Pasted> {
    let at = text.find("recordB64").or_else(|| text.find("RECORDB64"))?;
    let rest = text[at + "recordB64".len()..].trim_start_matches(['"', '\\', ':', '=', ' ']);
    let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && !"+/=".contains(c))?;
    let digits = Some(&rest[..end]).filter(|it| !matches!(*it, "" | "null"))?;
    let bytes = base64_simd::STANDARD.decode_to_vec(digits).ok()?;
    let (context, span) = ([&text[..at], &rest[end..]].concat(), at..at);
    let has_more = rest.to_ascii_lowercase().contains("recordb64");
    let findings = Vec::from_iter(has_more.then(|| several(text, &span, bytes.len())));
    Some(Pasted { form: Form::Base64, bytes, evidence: Evidence::Certain, findings, context })
}

fn cut_short(why: &str, size: usize) -> Finding {
    Finding::error(
        Code::PasteCutShort,
        format!(
            "The pasted bytes are not all there. {why} What is there gives {}.",
            Count(size as u64, "byte")
        ),
        "Print all of the bytes, as base64 or hex, and copy them again.",
    )
}

fn several(text: &str, span: &Range<usize>, size: usize) -> Finding {
    let line = text.as_bytes()[..span.start].iter().filter(|&&byte| byte == b'\n').count() + 1;
    Finding::warning(
        Code::Assumption,
        format!(
            "The text holds several runs of bytes, and only one is read: the {} on line {line}.",
            Count(size as u64, "byte")
        ),
        "Give the others one at a time.",
    )
}
