//! One module for each thing that a user asks.

pub mod batches;
pub mod bytes;
pub mod inspect;
pub mod records;
