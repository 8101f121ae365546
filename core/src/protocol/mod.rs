//! Kafka's network protocol.

mod api;
mod errors;
mod header;
mod infer;
mod message;

pub(crate) use api::{Api, Direction};
pub(crate) use errors::KafkaError;
pub(crate) use header::{RequestHeader, ResponseHeader};
pub(crate) use infer::{Hint, Inferred, infer};
pub(crate) use message::{Message, Start, declared_size};
