//! The console consumer's plain output of framed values: each is followed by a line break.

use memchr::memmem;

use crate::log::{Log, Polled, PolledRecord};
use crate::payload::{Decoding, Part, Payload};
use crate::text::as_text;
use crate::text::json::is_document;

const FRAME_SIZE: usize = 5;
/// A value is taken to end at one of its first so many line breaks before a new id, or at none.
const MOST_TRIES: usize = 16;

/// The log of the values, if there are several. Avro has the byte of a line break too, so one ends
/// a value only before an id that has been met, or where a value decodes.
pub(super) fn read(bytes: &[u8], decoding: &Decoding) -> Option<Log> {
    let payload = |bytes| Payload::new(Part::Value, Some(bytes), []);
    let is_framed = |bytes| payload(bytes).is_framed() && bytes.starts_with(&[0, 0]);
    let is_sound = |bytes: &'_ [u8]| {
        let is_json = bytes.get(FRAME_SIZE..).and_then(as_text).is_some_and(is_document);
        is_json || decoding.decodes(bytes)
    };
    let closing = memmem::rfind(bytes, b"\nProcessed a total of ")
        .or_else(|| memmem::rfind(bytes, b"\n^CProcessed a total of "));
    let lines = closing.map(|at| &bytes[..at]).or(bytes.strip_suffix(b"\n"))?;
    (is_framed(lines) && !is_sound(lines) && !is_sound(bytes)).then_some(())?;
    let (mut frames, mut values) = (vec![lines.get(..FRAME_SIZE)?], Vec::new());
    let (mut start, mut tries) = (0, 0);
    for at in memmem::find_iter(lines, b"\n\0\0") {
        let Some(next) =
            lines.get(at + 1..at + 1 + FRAME_SIZE).filter(|_| at >= start + FRAME_SIZE)
        else {
            continue;
        };
        let is_known = frames.contains(&next);
        tries += 1;
        if is_known
            || tries <= MOST_TRIES && is_framed(&lines[at + 1..]) && is_sound(&lines[start..at])
        {
            frames.extend((!is_known).then_some(next));
            values.push(&lines[start..at]);
            (start, tries) = (at + 1, 0);
        }
    }
    values.push(&lines[Some(start).filter(|&it| it > 0)?..]);
    let mut polled = Polled::default();
    polled
        .extend(values.into_iter(), |it| PolledRecord { value: Some(it), ..Default::default() })
        .ok()?;
    Some(polled.into_log(Vec::new()))
}
