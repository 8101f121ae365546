//! Why a command could not do its work.

use std::io;

use recordscope_core::api::Error;
use recordscope_native::OutputError;

/// Each of these ends the command with status 2, except a closed pipe, which is no failure.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("{0}")]
    Usage(&'static str),
    #[error(transparent)]
    Api(#[from] Error),
    #[error(transparent)]
    Output(#[from] OutputError),
    #[error("cannot write to standard output: {0}")]
    Stdout(io::Error),
}

impl Failure {
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Stdout(error) if error.kind() == io::ErrorKind::BrokenPipe)
    }
}
