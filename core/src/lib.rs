//! Reads Kafka record batches.
