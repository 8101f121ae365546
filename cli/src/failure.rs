//! Why a command could not do its work.

use std::io;

use recordscope_core::source::ReadError;
use recordscope_native::{OpenError, OutputError};

/// Each of these ends the command with status 2, except a closed pipe, which is no failure.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("{0}")]
    Usage(String),
    #[error("cannot read {0}: {1}")]
    Lines(String, io::Error),
    #[error(transparent)]
    Open(#[from] OpenError),
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error("{0}{hint}", hint = if matches!(.0, OutputError::Exists(_)) { "; add --force to replace it" } else { "" })]
    Output(#[from] OutputError),
    #[error("cannot write to standard output: {0}")]
    Stdout(io::Error),
}

impl Failure {
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Stdout(error) if error.kind() == io::ErrorKind::BrokenPipe)
    }
}
