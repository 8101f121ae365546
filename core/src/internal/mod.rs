//! The records of Kafka's and the schema registry's own topics.

pub mod schemas;
