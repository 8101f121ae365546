//! A capture's calls, with the names of the topics that they give only by id.

use std::io;

use super::exchange::Exchange;
use super::reader::Reader;
use super::{Event, Purpose};
use crate::scan::{ReadOptions, Stream};
use crate::source::{ReadError, Segment};

/// Nothing is read until the first event is asked for.
pub(crate) fn events(input: &Segment, purpose: Purpose, options: ReadOptions) -> Stream<Event> {
    let (input, file) = (input.clone(), input.origin.file.clone());
    let mut events =
        Some(Events { input, purpose, options, reader: None, look_ahead: LookAhead::Unused });
    Box::new(std::iter::from_fn(move || match events.as_mut()?.next() {
        Ok(Some(Event::Finding(finding))) => {
            Some(Ok(Event::Finding(finding.in_file(file.clone()))))
        }
        Ok(event) => event.map(Ok),
        Err(cause) => {
            events = None;
            Some(Err(ReadError { file: file.clone(), cause }))
        }
    }))
}

struct Events {
    input: Segment,
    purpose: Purpose,
    options: ReadOptions,
    reader: Option<Reader>,
    look_ahead: LookAhead,
}

/// A client asks for Metadata every few minutes, so a name may come long after its id. The first
/// unknown id starts a second pass, which only collects names.
enum LookAhead {
    Unused,
    Running(Box<Reader>, Box<Exchange>),
    Done,
}

impl Events {
    fn next(&mut self) -> io::Result<Option<Event>> {
        let reader = match &mut self.reader {
            Some(reader) => reader,
            unopened => {
                unopened.insert(Reader::new((self.input.open)()?, self.purpose, self.options))
            }
        };
        let waiting = Event::Progress { bytes: reader.position(), packets: 0 };
        if let LookAhead::Running(ahead, _) = &mut self.look_ahead {
            while let Some(event) = ahead.next()? {
                if matches!(event, Event::Progress { .. }) {
                    return Ok(Some(waiting));
                }
            }
            if let LookAhead::Running(ahead, mut call) =
                std::mem::replace(&mut self.look_ahead, LookAhead::Done)
            {
                reader.shared.topic_names = ahead.shared.topic_names;
                name_topics(&mut call, reader);
                return Ok(Some(Event::Exchange(call)));
            }
        }
        let mut call = match reader.next()? {
            Some(Event::Exchange(call)) => call,
            other => return Ok(other),
        };
        if !name_topics(&mut call, reader) && matches!(self.look_ahead, LookAhead::Unused) {
            self.look_ahead = LookAhead::Done;
            // A stream does not open twice.
            if let Ok(source) = (self.input.open)() {
                let ahead = Reader::new(source, Purpose::Requests, self.options);
                self.look_ahead = LookAhead::Running(Box::new(ahead), call);
                return Ok(Some(waiting));
            }
        }
        Ok(Some(Event::Exchange(call)))
    }
}

/// Returns whether every id has a name.
fn name_topics(call: &mut Exchange, reader: &Reader) -> bool {
    let mut are_named = true;
    for part in call.parts_mut().filter(|part| part.topic.is_none()) {
        if let Some(id) = part.topic_id {
            part.topic = reader.shared.topic_names.get(&id).cloned();
            are_named &= part.topic.is_some();
        }
    }
    are_named
}
