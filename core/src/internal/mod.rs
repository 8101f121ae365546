//! The records of Kafka's and the schema registry's own topics.

mod kafka;
pub mod schemas;

pub(crate) use kafka::{Located, Message, Topic, Unreadable};
