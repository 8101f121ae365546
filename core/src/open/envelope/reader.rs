//! Turns the envelopes of a stream into record sets, in bounded memory.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use memchr::memmem;

use super::json::{self, Raw};
use super::{Entry, kcat, own, printed, tools};
use crate::assemble::{Assembler, BuildOptions, InputUnit, RawLine};
use crate::finding::{Code, Finding};
use crate::log::Form;
use crate::open::head::Head;
use crate::record::Transaction;
use crate::scan::{Found, Numbering, ReadOptions, RecordSet};
use crate::source::{Origin, ReadError, Turns};
use crate::text::{Size, as_text, spelt};

const LOSSLESS: &str =
    "Dump the records straight into a file, with `kcat -C -b BROKER -t TOPIC -e -J > FILE`.";

/// A partition, whether the offsets are known, and the outcome of the transaction.
type Place = (Option<i32>, bool, Option<Transaction>);

pub(super) struct Reader {
    form: Form,
    is_binary: bool,
    head: Head,
    origin: Arc<Origin>,
    limit: usize,
    /// Where in the input `head` starts.
    position: u64,
    /// The batches made so far of consecutive records that have this topic and, but for `turns`,
    /// this place.
    batches: Vec<u8>,
    topic: Option<String>,
    place: Place,
    turns: Turns,
    assembler: Assembler,
    /// The total size of the record sets that have been emitted.
    written: u64,
    /// The findings that are given only once.
    reported: Vec<Code>,
    has_seen_any: bool,
    has_ended: bool,
    ready: VecDeque<Found>,
}

impl Iterator for Reader {
    type Item = Result<Found, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.ready.is_empty() && !self.has_ended {
            if let Err(cause) = self.head.grow() {
                self.has_ended = true;
                return Some(Err(ReadError { file: self.origin.file.clone(), cause }));
            }
            self.take_block();
        }
        self.ready.pop_front().map(Ok)
    }
}

impl Reader {
    pub fn new(
        form: Form,
        is_binary: bool,
        head: Head,
        origin: Arc<Origin>,
        options: ReadOptions,
    ) -> Self {
        Self {
            form,
            is_binary,
            head,
            origin,
            limit: options.batch_size_limit(),
            position: 0,
            batches: Vec::new(),
            topic: None,
            place: Place::default(),
            turns: Turns::default(),
            assembler: Assembler::new(BuildOptions {
                unit: InputUnit::Unnumbered,
                ..BuildOptions::new(-1)
            }),
            written: 0,
            reported: Vec::new(),
            has_seen_any: false,
            has_ended: false,
            ready: VecDeque::new(),
        }
    }

    fn take_block(&mut self) {
        let (mut bytes, mut at) = (std::mem::take(&mut self.head.bytes), 0);
        self.has_ended = self.head.is_whole;
        while at < bytes.len() {
            let rest = &bytes[at..];
            let taken = match self.form {
                Form::KcatDump => self.take_dumped(rest),
                Form::Printed => self.take_printed(rest),
                _ => self.take_json(rest),
            };
            let Some(taken) = taken else { break };
            (at, self.position) = (at + taken, self.position + taken as u64);
        }
        bytes.drain(..at);
        if bytes.len() > self.limit {
            let message = format!(
                "A record takes more than {}, and the rest is not read.",
                Size(self.limit as u64)
            );
            self.report(
                Finding::error(Code::BatchTooLarge, message, crate::record::raise_limit()),
                0..bytes.len(),
            );
            self.has_ended = true;
        } else if self.has_ended && !self.has_seen_any {
            let message = format!("It holds no record in the form of {}.", self.form.title());
            self.report(
                Finding::error(
                    Code::NotKafkaData,
                    message,
                    spelt("Leave out {--as} to have its form recognised."),
                ),
                0..0,
            );
        }
        self.head.bytes = bytes;
        self.flush();
        self.ready.push_back(Found::Progress(self.position));
    }

    /// Returns how many bytes it took; `None` if it needs more.
    fn take_dumped(&mut self, bytes: &[u8]) -> Option<usize> {
        match kcat::next(bytes, self.has_ended) {
            kcat::Next::Record(entry, length) => {
                self.add(&entry, 0..length);
                Some(length)
            }
            kcat::Next::Broken(length) => {
                let has_returns = memmem::find(&bytes[..length], b"\r\n.\r\n").is_some();
                let problem = match has_returns {
                    true => "has carriage returns added, as by a terminal or `docker run -t`",
                    false => {
                        "is cut short, or its key and value do not have the sizes that its first line gives"
                    }
                };
                self.refuse(problem, 0..length);
                Some(length)
            }
            kcat::Next::Open => None,
        }
    }

    fn take_printed(&mut self, bytes: &[u8]) -> Option<usize> {
        let Some(span) = printed::next_span(bytes) else {
            return self.has_ended.then_some(bytes.len());
        };
        (self.has_ended || span.end < bytes.len()).then_some(())?;
        match printed::read(&bytes[span.clone()]) {
            Ok(printed::Printed { entry, was_decoded }) => {
                if was_decoded {
                    let message = "Keys or values in it were printed after a deserializer, so they are text in place of the stored bytes.";
                    self.report_once(
                        Finding::warning(Code::Assumption, message, LOSSLESS),
                        span.clone(),
                    );
                }
                self.add(&entry, span.clone());
            }
            Err(problem) => self.refuse(problem, span.clone()),
        }
        Some(span.end)
    }

    fn take_json(&mut self, bytes: &[u8]) -> Option<usize> {
        let line = bytes.trim_ascii_start();
        if self.form == Form::RecordscopeJson
            && let Some((RawLine { topic, partition, transaction, ref record }, rest)) =
                RawLine::at_start_of(line)
        {
            let outcome = transaction.and_then(|name| name.parse().ok());
            let span = bytes.len() - line.len()..bytes.len() - rest.len();
            let place = (partition, record.offset.is_some(), outcome);
            self.write(topic, place, span.clone(), |assembler, out| {
                assembler.push_alone(record, out)
            });
            return Some(span.end);
        }
        if let Some((object, length)) = json::Object::at_start_of(line) {
            let start = bytes.len() - line.len();
            self.take_object(&object, start..start + length);
            return Some(start + length);
        }
        let (span, is_whole) = match json::next_object(bytes) {
            json::Next::Object(span) => (span, true),
            json::Next::Broken(span) => (span, false),
            json::Next::Open(start) if self.has_ended => (start..bytes.len(), false),
            json::Next::Open(0) => return None,
            json::Next::Open(start) => (start..start, false),
            json::Next::Nothing => (bytes.len()..bytes.len(), false),
        };
        if memmem::find(&bytes[..span.start], b"\"offset\":").is_some() {
            self.refuse("lacks its start", 0..span.start);
        }
        match Raw(&bytes[span.clone()]).object().filter(|_| is_whole) {
            Some(object) => self.take_object(&object, span.clone()),
            None if span.is_empty() => {}
            None => self.refuse("is cut short, or is not JSON", span.clone()),
        }
        Some(span.end)
    }

    fn take_object(&mut self, object: &json::Object<'_>, span: Range<usize>) {
        let names = ["offset", "base_offset", "key", "value", "payload", "records"];
        if !names.iter().any(|name| object.has(&[name])) {
            return;
        }
        if self.form != Form::RecordscopeJson {
            self.has_seen_any = true;
            let read =
                tools::read(self.form, object, self.is_binary, |it| self.add(&it, span.clone()));
            return read.unwrap_or_else(|problem| self.refuse(problem, span));
        }
        let (line, was_decoded) = own::line(object);
        if was_decoded {
            let message = "Keys or values in it were decoded, and are read as JSON: their bytes are not here.";
            self.report_once(
                Finding::warning(
                    Code::Assumption,
                    message,
                    "List the records with `records --raw --json`.",
                ),
                span.clone(),
            );
        }
        let partition = object.integer("partition").and_then(|it| it.try_into().ok());
        let has_offset = object.get("offset").or(object.get("base_offset")).is_some();
        let transaction = object.text("transaction").and_then(|name| name.parse().ok());
        let (topic, place) = (object.text("topic"), (partition, has_offset, transaction));
        self.write(topic.as_deref(), place, span, |assembler, out| {
            assembler.restart();
            assembler.push_line(&line, out).and_then(|()| assembler.flush(out))
        });
    }

    fn add(&mut self, Entry { topic, partition, record }: &Entry, span: Range<usize>) {
        let is_mangled = |bytes: &Vec<u8>| {
            !bytes.is_ascii()
                && memmem::find(bytes, "\u{fffd}".as_bytes()).is_some()
                && str::from_utf8(bytes).is_ok()
                && as_text(bytes).is_none()
        };
        if matches!(self.form, Form::KcatJson | Form::Rpk)
            && record.key.iter().chain(&record.value).any(is_mangled)
        {
            let message = "Binary keys or values have passed through a string, first in this record: \
                their bytes that are not UTF-8 have become ef bf bd. rpk's JSON does that, as do jq and terminals.";
            let finding = Finding::error(Code::Utf8Mangled, message, LOSSLESS)
                .offsets(record.offset, record.offset);
            self.report_once(finding, span.clone());
        }
        let place = (*partition, record.offset.is_some(), None);
        self.write(topic.as_deref(), place, span, |assembler, out| {
            assembler.push_alone(record, out)
        });
    }

    #[inline]
    fn write(
        &mut self,
        topic: Option<&str>,
        place: Place,
        span: Range<usize>,
        push: impl FnOnce(&mut Assembler, &mut Vec<u8>) -> Result<(), Box<Finding>>,
    ) {
        self.has_seen_any = true;
        let ((partition, has_offsets, _), (_, had_offsets, _)) = (place, self.place);
        // Our own lines may have transactions, compression or an old magic, which a turn may not.
        let may_take_turns = self.form != Form::RecordscopeJson && has_offsets && had_offsets;
        if self.topic.as_deref() != topic || self.place != place && !may_take_turns {
            self.flush();
            self.topic = topic.map(Into::into);
        }
        self.place = place;
        let start = self.batches.len();
        if let Err(refusal) = push(&mut self.assembler, &mut self.batches) {
            self.batches.truncate(start);
            self.report(*refusal, span);
        } else if self.batches.len() > start {
            self.turns.add(self.written + start as u64, partition);
        }
    }

    fn flush(&mut self) {
        if self.batches.is_empty() {
            return;
        }
        let (_, has_offsets, transaction) = self.place;
        let origin = Origin { topic: self.topic.clone(), ..Origin::clone(&self.origin) };
        let origin = std::mem::take(&mut self.turns).into_origin(origin);
        let numbering = if has_offsets { Numbering::Stored } else { Numbering::Unknown };
        let (position, size) = (self.written, self.batches.len());
        let batches = std::mem::replace(&mut self.batches, Vec::with_capacity(size + size / 8));
        let set = RecordSet::new(origin, position, batches.into(), numbering);
        self.written += size as u64;
        self.ready.push_back(Found::Set(RecordSet { transaction, is_ours: true, ..set }));
    }

    fn refuse(&mut self, problem: &str, span: Range<usize>) {
        self.has_seen_any = true;
        self.report(
            Finding::error(
                Code::BadEnvelope,
                format!("A record is left out: it {problem}."),
                LOSSLESS,
            ),
            span,
        );
    }

    fn report_once(&mut self, finding: Finding, span: Range<usize>) {
        if !self.reported.contains(&finding.code) {
            self.reported.push(finding.code);
            self.report(finding, span);
        }
    }

    /// Queues a finding. `span` is relative to the bytes that are being parsed.
    fn report(&mut self, finding: Finding, span: Range<usize>) {
        self.flush();
        let span = self.position + span.start as u64..self.position + span.end as u64;
        self.ready.push_back(Found::Finding(finding.in_file(self.origin.file.clone()).at(span)));
    }
}
