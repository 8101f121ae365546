//! Records as other tools print them, with their topic, partition, offset, key and headers.
//!
//! Each becomes a batch of its own, since nothing says how they were batched. So every operation on
//! a log works on them too, as a stream.

mod json;
mod kcat;
mod own;
mod printed;
mod reader;
mod tools;

use std::ops::Range;

use json::{Next, Raw};

use super::head::Head;
use crate::assemble::NewRecord;
use crate::log::{Form, Log};
use crate::source::{ReadError, Segment};
use crate::text::is_textual;

/// The objects, such as a logger's own, that may come before the first record.
const MAX_OTHER_OBJECTS: usize = 4;

struct Entry {
    topic: Option<String>,
    partition: Option<i32>,
    record: NewRecord,
}

/// The spans of the whole objects in `bytes`, with `None` for each that is broken.
fn objects(bytes: &[u8]) -> impl Iterator<Item = Option<Range<usize>>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let (span, is_whole) = match json::next_object(&bytes[at..]) {
            Next::Object(span) => (span, true),
            Next::Broken(span) => (span, false),
            _ => return None,
        };
        let span = at + span.start..at + span.end;
        at = span.end;
        Some(is_whole.then_some(span))
    })
}

/// The envelope that the first records in `start` have.
pub(super) fn recognise(start: &[u8]) -> Option<Form> {
    if kcat::is_dump(start) {
        return Some(Form::KcatDump);
    }
    if printed::is_print(start) {
        return Some(Form::Printed);
    }
    is_textual(&start[..start.len().min(512)]).then_some(())?;
    objects(start).take(MAX_OTHER_OBJECTS + 1).flatten().find_map(|span| {
        let before = start[..span.start].trim_ascii_end();
        let object =
            Raw(&start[span.clone()]).object().filter(|_| is_textual(&start[..span.end]))?;
        tools::form_of(&object, before.ends_with(b"[") || before.ends_with(b","))
    })
}

/// A Lambda event as JSON, if it is as Python's `print(event)` logs it. Its strings are names and
/// base64, so they hold no quotes.
pub(super) fn from_python(bytes: &[u8]) -> Option<String> {
    let text = str::from_utf8(bytes).ok().filter(|text| text.contains("'eventSource': '"))?;
    let json = text.replace('\'', "\"").replace("\": None", "\": null");
    (recognise(json.as_bytes()) == Some(Form::Lambda)).then_some(json)
}

/// The log line or the stack trace that one printed record is part of.
pub(super) fn around_print(bytes: &[u8]) -> String {
    let start = printed::next_span(bytes).map_or(0, |span| span.start);
    let line = bytes[start..].split(|&byte| byte == b'\n').next().unwrap_or_default();
    let value = memchr::memmem::rfind(line, b", value = ").unwrap_or(line.len());
    let end =
        start + memchr::memmem::find(&line[value..], b") ").map_or(line.len(), |at| value + at);
    String::from_utf8_lossy(&[&bytes[..start], &bytes[end..]].concat()).into()
}

/// `start` is the beginning of `input`.
pub(super) fn read(form: Form, start: &[u8], input: Segment) -> Log {
    // A REST Proxy's reply does not say whether its strings are base64.
    let mut sample = objects(start).flatten().filter_map(|span| Raw(&start[span]).object());
    let is_binary = form == Form::RestProxy && sample.all(|object| tools::is_binary(&object));
    Log::from_sets(input, move |input, _, options| {
        let head = Head::of(input)
            .map_err(|cause| ReadError { file: input.origin.file.clone(), cause })?;
        Ok(Box::new(reader::Reader::new(form, is_binary, head, input.origin.clone(), options)))
    })
}
