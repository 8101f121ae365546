//! The records of Kafka's own topics.

mod kafka;

pub(crate) use kafka::{Located, Message, Topic, Unreadable};
