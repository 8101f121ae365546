//! Kafka's network protocol.

mod api;
mod errors;
mod header;

pub(crate) use api::{Api, Direction};
pub(crate) use errors::KafkaError;
pub(crate) use header::{RequestHeader, ResponseHeader};
