//! The messages that one packet of a capture completes.

use std::io;
use std::iter::once;

use super::message::Annotator;
use super::{Annotated, only_holding};
use crate::capture::{Event, Purpose};
use crate::log::Log;
use crate::payload::Decoding;
use crate::protocol::{Direction, Message, Start};
use crate::scan::Step;
use crate::source::ReadError;

/// Annotates the requests and responses whose last packet is `frame`, numbered from 1. Positions,
/// `at` too, count from each message's size.
///
/// An input that is no capture, or a frame that completes no message, gives an error.
pub fn annotate_frame(log: &Log, frame: u64, at: Option<u64>, decoding: &Decoding) -> Annotated {
    let annotator = Annotator::new(log, decoding);
    let refuse = {
        let file = annotator.origin.file.clone();
        move |problem: String| {
            Err(ReadError { file, cause: io::Error::new(io::ErrorKind::InvalidInput, problem) })
        }
    };
    let Some(events) = log.calls(Purpose::Frame(frame)) else {
        return Box::new(once(refuse("it is not a packet capture, so it has no frames".into())));
    };
    let (mut refuse, mut nearest) = (Some(refuse), None::<u64>);
    let steps = events.map(Some).chain(once(None)).flat_map(move |event| -> Annotated {
        let call = match event {
            Some(Ok(Event::Exchange(call))) => call,
            Some(Ok(Event::Progress { bytes, .. })) => {
                return Box::new(once(Ok(Step { progress: bytes, ..annotator.step(None, None) })));
            }
            Some(Ok(Event::Finding(_))) => return Box::new(std::iter::empty()),
            Some(Err(error)) => return Box::new(once(Err(error))),
            None => {
                let next =
                    nearest.map_or(String::new(), |next| format!("; the next that does is {next}"));
                let problem = format!("frame {frame} completes no request or response{next}");
                return Box::new(refuse.take().map(|refuse| refuse(problem)).into_iter());
            }
        };
        let mut parts = Vec::new();
        for (direction, message) in
            [(Direction::Request, &call.request), (Direction::Response, &call.response)]
        {
            let Some(message) = message.as_ref().filter(|it| it.stamp.frame >= frame) else {
                continue;
            };
            if message.stamp.frame > frame {
                nearest = Some(nearest.unwrap_or(u64::MAX).min(message.stamp.frame));
                continue;
            }
            refuse = None;
            // What follows lost bytes would be misread.
            let bytes = message.bytes.slice_ref(message.intact());
            let (api_key, version) = (call.api_key, call.api_version);
            let message =
                Message { bytes, position: 0, start: Start::Size, direction, api_key, version };
            parts.push(annotator.message(&message, message.finding().into_iter().collect()));
        }
        Box::new(parts.into_iter().flatten())
    });
    only_holding(Box::new(steps), at)
}
