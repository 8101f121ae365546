//! A request or response, field by field, and on into the batches that it carries.

use std::iter::once;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use super::{Annotated, Annotation, Field, FieldValue, annotate_pieces};
use crate::capture::{lone_calls, sets_of};
use crate::finding::Finding;
use crate::log::{Log, Messages};
use crate::message_spec::Mapped;
use crate::payload::{Decoding, Secrecy};
use crate::protocol::{Api, Message};
use crate::scan::{Filter, Found, Numbering, ReadOptions, RecordSet, Step, set_pieces};
use crate::source::Origin;

/// What holds for all the messages of one input.
#[derive(Clone)]
pub(super) struct Annotator {
    pub origin: Arc<Origin>,
    pub decoding: Decoding,
    pub options: ReadOptions,
}

impl Annotator {
    pub fn new(log: &Log, decoding: &Decoding) -> Self {
        let origin = Arc::new(log.origins(&Filter::default()).next().cloned().unwrap_or_default());
        Self { origin, decoding: decoding.clone(), options: log.options }
    }

    pub fn messages(&self, messages: &Messages) -> Annotated {
        // After an old SASL handshake, credentials come with no header to know them by.
        let may_be_secret = messages
            .list
            .iter()
            .map(|it| &it.message)
            .any(|message| message.api_key == Api::SASL_HANDSHAKE || message.may_hold_secret());
        let rest = Mapped::bytes(messages.end()..messages.bytes.len(), "unreadable", may_be_secret);
        let rest = self.fields(&messages.bytes, 0, vec![rest]);
        let last = self.step(rest, messages.finding_about_rest());
        let this = self.clone();
        let each = messages.list.clone().into_iter();
        let each = each.flat_map(move |it| this.message(&it.message, it.findings().collect()));
        Box::new(each.chain(once(Ok(last))))
    }

    /// The fields between two record sets make one annotation, and each batch another.
    pub fn message(&self, message: &Message, findings: Vec<Finding>) -> Annotated {
        let mut spans = message.map().into_iter().peekable();
        let mut parts: Vec<Annotated> = Vec::new();
        let annotate = |spans| self.fields(&message.bytes, message.position, spans);
        for set in lone_calls([message]).iter().flat_map(|call| sets_of(call, &self.origin.file)) {
            let start = (set.position - message.position) as usize;
            let before =
                Vec::from_iter(std::iter::from_fn(|| spans.next_if(|it| it.span.end <= start)));
            parts.push(Box::new(once(Ok(self.step(annotate(before), None)))));
            // In a message that was cut short, the records are its unreadable rest.
            if spans.next_if(|it| it.span.start == start).is_none() {
                break;
            }
            parts.push(self.batches(set));
        }
        let findings = findings.into_iter().map(|finding| self.step(None, Some(finding)));
        let last = Vec::from_iter(once(self.step(annotate(spans.collect()), None)).chain(findings));
        Box::new(parts.into_iter().flatten().chain(last.into_iter().map(Ok)))
    }

    fn batches(&self, mut set: RecordSet) -> Annotated {
        // Offsets are shown as they were sent.
        if set.numbering != Numbering::Fetched {
            set.numbering = Numbering::Stored;
        }
        let (bytes, position) = (set.bytes.clone(), set.position);
        let (end, origin) = (position + bytes.len() as u64, Arc::new(set.origin.clone()));
        let secrecy = self.decoding.secrecy(Some(&set.origin));
        let found = Box::new(once(Ok(Found::Set(set))));
        let pieces = set_pieces(found, origin, Filter::default(), self.options);
        let steps = annotate_pieces(pieces, None, self.options, self.decoding.clone());
        let (this, mut covered) = (self.clone(), position);
        Box::new(steps.map(Some).chain(once(None)).flat_map(move |step| {
            let next = match &step {
                Some(Ok(Step { output: Some(it), .. })) => {
                    it.position..it.position + it.bytes.len() as u64
                }
                Some(_) => covered..covered,
                None => end..end,
            };
            let gap = (covered - position) as usize..(next.start - position) as usize;
            covered = next.end;
            let gap = left_over(&bytes, gap, secrecy)
                .map(|span| this.fields(&bytes, position, vec![span]));
            gap.map(|gap| Ok(this.step(gap, None))).into_iter().chain(step)
        }))
    }

    /// `None` if the spans cover nothing.
    fn fields(&self, bytes: &Bytes, position: u64, spans: Vec<Mapped>) -> Option<Annotation> {
        let whole =
            Some(spans.first()?.span.start..spans.last()?.span.end).filter(|it| !it.is_empty())?;
        let (secrecy, shows_secrets) =
            (self.decoding.secrecy(None), self.decoding.options().show_secrets);
        let field = |Mapped { span, path, json, meaning, is_secret, .. }| Field {
            start: position + span.start as u64,
            end: position + span.end as u64,
            decompressed: None,
            path,
            value: match &bytes[span] {
                // The rest of a fetch that was cut short, for one.
                bytes if json.is_none() && secrecy.hides_unread(bytes, false) => FieldValue::Hidden,
                bytes => FieldValue::of(bytes, json, is_secret && !shows_secrets),
            },
            meaning,
        };
        let mut annotation = Annotation {
            position: position + whole.start as u64,
            bytes: bytes.slice(whole),
            decompressed: None,
            fields: spans.into_iter().map(field).collect(),
        };
        annotation.erase_hidden();
        Some(annotation)
    }

    pub fn step(
        &self,
        output: Option<Annotation>,
        finding: Option<Finding>,
    ) -> Step<Option<Annotation>> {
        let finding = finding.map(|finding| finding.in_file(self.origin.file.clone()));
        let progress = output.as_ref().map_or(0, |annotation| annotation.position);
        Step::new(output, finding, self.origin.clone(), progress)
    }
}

/// The bytes of a record set that are no whole batch.
fn left_over(set: &[u8], span: Range<usize>, secrecy: Secrecy) -> Option<Mapped> {
    let bytes = set.get(span.clone()).filter(|bytes| !bytes.is_empty())?;
    let (path, meaning) = match bytes.starts_with(&[0xff; 8]) {
        true => ("(padding)", "a broker fills converted records up to their stored size"),
        false => ("(partial batch)", "a fetch ends at its byte limit, and clients ignore this"),
    };
    Some(Mapped {
        meaning: Some(meaning.into()),
        ..Mapped::bytes(span, path, secrecy.hides_unread(bytes, false))
    })
}
