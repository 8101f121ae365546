//! Kafka's network protocol.

mod errors;

pub(crate) use errors::KafkaError;
