//! One module for each thing that a user asks.

pub mod batches;
pub mod build;
pub mod bytes;
pub mod compat;
pub mod convert;
pub mod csv;
pub mod diff;
pub mod dump_log;
pub mod epochs;
pub mod explain;
pub mod file;
pub mod groups;
pub mod inspect;
pub mod offsets;
pub mod records;
pub mod reframe;
pub mod requests;
pub mod salvage;
pub mod shape;
pub mod transactions;
pub mod verify;
