//! Why a question has no answer. What is wrong with the data is a [`Finding`] in the answer.

use crate::finding::Finding;
use crate::source::ReadError;

/// Why a call failed. Each front end has one exception or exit status for each variant.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The input cannot be read, or cannot be told apart from another kind.
    #[error(transparent)]
    Read(ReadError),
    /// A schema registry gave no answer.
    #[error("{0}")]
    Registry(String),
    /// An option is unknown, is missing, has the wrong type, or excludes another.
    #[error("{0}")]
    Misuse(String),
    /// An option's value is impossible, or does not fit this input.
    #[error("{0}")]
    Invalid(String),
    /// The data is damaged, or a payload does not decode.
    #[error(transparent)]
    Damage(Box<Finding>),
    /// What was asked cannot be made of this data.
    #[error(transparent)]
    Refused(Box<Finding>),
}

/// Ends a scan that has shown its question to be wrong, as when no record has a field.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Unanswerable(pub String);

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        match error.cause.downcast::<Unanswerable>() {
            Ok(Unanswerable(why)) => Self::Invalid(why),
            Err(cause) => Self::Read(ReadError { cause, file: error.file }),
        }
    }
}
