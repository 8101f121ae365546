//! Writes batches from descriptions of batches and records.

pub use crate::assemble::{Assembler, BuildOptions, Built, NewControl, NewHeader, NewRecord, InputUnit};
