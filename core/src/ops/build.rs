//! Writes batches from descriptions of batches and records.

pub use crate::assemble::{
    Assembler, BuildOptions, Built, InputUnit, NewControl, NewHeader, NewRecord,
};
#[cfg(feature = "complete")]
pub use crate::assemble::{Listed, Parts};
