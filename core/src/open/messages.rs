//! Requests and responses as an input.

use std::io;

use bytes::Bytes;

use super::{OpenOptions, invalid};
use crate::log::{Form, Log, Messages};
use crate::protocol::{Api, Direction, Hint};
use crate::source::Origin;

/// The one that the user insists on.
pub(super) fn direction(options: &OpenOptions) -> Option<Direction> {
    options.kinds.iter().find_map(|kind| match kind {
        Form::Request => Some(Direction::Request),
        Form::Response => Some(Direction::Response),
        _ => None,
    })
}

/// `None` if the bytes are no message, and the user does not insist that they are.
pub(super) fn read(
    bytes: &Bytes,
    origin: &Origin,
    options: &OpenOptions,
) -> io::Result<Option<Log>> {
    let direction = direction(options);
    let key_of = |name: &String| {
        Api::from_name(name)
            .map(|api| api.key)
            .ok_or_else(|| invalid(format!("Kafka has no API called {name}")))
    };
    let api_key = options.api.as_ref().map(key_of).transpose()?;
    let hint = Hint { direction, api_key, version: options.api_version };
    // Alone, an API may be meant as a filter, so it must not force a reading on what has its own.
    let is_filter = direction.is_none() && hint.version.is_none() && api_key.is_some();
    let is_clear = |messages: &Messages| messages.list.iter().all(|it| it.other_apis.is_empty());
    let unhinted = is_filter.then(|| Messages::recognise(bytes, Hint::default())).flatten();
    match (unhinted.filter(is_clear).or_else(|| Messages::recognise(bytes, hint)), direction) {
        (None, Some(direction)) => Err(invalid(format!(
            "it fits no {} that is known; give its API with --api, and its version with --api-version",
            direction.name()
        ))),
        (messages, _) => Ok(messages.map(|messages| Log::from_messages(origin.clone(), messages))),
    }
}

/// Whether the bytes start with a message, which no reading of a text does by chance.
pub(super) fn is_message(bytes: &[u8]) -> bool {
    Messages::recognise(&Bytes::copy_from_slice(bytes), Hint::default()).is_some()
}
