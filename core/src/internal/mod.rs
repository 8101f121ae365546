//! The records of Kafka's own topics.

mod kafka;
mod secret;

pub(crate) use kafka::{InternalRecord, Located, Topic, Unreadable};
pub(crate) use secret::{has_secret_within, holds_secret};
