//! Requests and responses outside a capture: one message, or several with a size before each.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;

use super::{Carrier, Log};
use crate::capture::{Event, lone_calls, record_sets};
use crate::finding::{Code, Finding};
use crate::limits::MAX_LONE_MESSAGES;
use crate::protocol::{Direction, Hint, Inferred, Start, declared_size, infer};
use crate::scan::Stream;
use crate::source::{Origin, Segment, Source};
use crate::text::Count;

/// The messages that an input consists of.
#[derive(Debug)]
pub(crate) struct Messages {
    pub bytes: Bytes,
    pub list: Vec<Inferred>,
}

impl Messages {
    /// `None` unless the bytes start with what is surely a message, or is one as `hint` describes.
    pub fn recognise(bytes: &Bytes, hint: Hint) -> Option<Self> {
        let is_framed = sizes_add_up(bytes);
        let mut messages = Self { bytes: bytes.clone(), list: Vec::new() };
        let (mut asked, mut hint) = (HashMap::new(), hint);
        while messages.end() < bytes.len() && messages.list.len() < MAX_LONE_MESSAGES {
            let rest = bytes.slice(messages.end()..);
            let id = rest.get(4..).and_then(<[u8]>::first_chunk).map(|id| i32::from_be_bytes(*id));
            let as_answer = id.and_then(|id| infer(&rest, *asked.get(&id)?, is_framed));
            let next = as_answer.filter(|it| it.message.finding().is_none());
            let next = next.or_else(|| infer(&rest, hint, is_framed));
            let is_first = messages.list.is_empty();
            let Some(mut next) = next.filter(|it| is_first || it.message.start == Start::Size)
            else {
                break;
            };
            let message = &mut next.message;
            message.position = messages.end() as u64;
            if message.direction == Direction::Request {
                let (api_key, version) = (Some(message.api_key), Some(message.version));
                let answer = Hint { direction: Some(Direction::Response), api_key, version };
                asked.extend(message.correlation_id().map(|id| (id, answer)));
            }
            // Whatever follows must earn its reading, unless the sizes vouch for it.
            hint = if is_framed { hint } else { Hint::default() };
            messages.list.push(next);
        }
        (!messages.list.is_empty()).then_some(messages)
    }

    fn events(&self, file: &Option<String>) -> Stream<Event> {
        let mut events = vec![Event::Progress { bytes: self.bytes.len() as u64, packets: 0 }];
        let calls = lone_calls(self.list.iter().map(|it| &it.message));
        events.extend(calls.into_iter().map(|call| Event::Exchange(call.into())));
        let findings =
            self.list.iter().flat_map(Inferred::findings).chain(self.finding_about_rest());
        events.extend(findings.map(|finding| Event::Finding(finding.in_file(file.clone()))));
        Box::new(events.into_iter().map(Ok))
    }

    /// Where the last message ends.
    pub fn end(&self) -> usize {
        self.list.last().map_or(0, |last| last.message.position as usize + last.message.bytes.len())
    }

    /// What is wrong with the bytes after the last message, if there are any.
    pub fn finding_about_rest(&self) -> Option<Finding> {
        let rest = self.end() as u64..self.bytes.len() as u64;
        let bytes = Count(rest.end - rest.start, "byte");
        let (message, fix) = match self.list.len() {
            MAX_LONE_MESSAGES => {
                ("Not read, after so many messages", "Give a capture, or a shorter part.")
            }
            _ => (
                "No message can be read from the rest",
                "Give those bytes alone, with --api and --api-version if they are a response.",
            ),
        };
        let finding = Finding::warning(Code::UnreadableBytes, format!("{message}: {bytes}."), fix);
        (!rest.is_empty()).then(|| finding.at(rest))
    }
}

/// Whether the bytes are nothing but sizes, each followed by that many bytes.
fn sizes_add_up(mut bytes: &[u8]) -> bool {
    while let Some(rest) = declared_size(bytes).filter(|&it| it > 4).and_then(|it| bytes.get(it..))
    {
        bytes = rest;
    }
    bytes.is_empty()
}

impl Log {
    pub(crate) fn from_messages(origin: Origin, messages: Messages) -> Self {
        let (bytes, messages) = (messages.bytes.clone(), Arc::new(messages));
        let input = Segment::new(origin, Some(bytes.len() as u64), move || {
            Ok(Source::Memory(bytes.clone()))
        });
        let kept = messages.clone();
        let log = Self::from_sets(input, move |input, _, _| {
            let file = &input.origin.file;
            Ok(record_sets(messages.events(file), file.clone()))
        });
        log.carried_by(Carrier::Messages(kept))
    }

    /// The messages, if the input is nothing else.
    pub(crate) fn messages(&self) -> Option<&Messages> {
        if let Carrier::Messages(messages) = self.carrier()? { Some(messages) } else { None }
    }

    /// Those messages as calls.
    pub(crate) fn lone_calls(&self) -> Option<Stream<Event>> {
        Some(self.messages()?.events(&self.segments.first()?.origin.file))
    }
}
