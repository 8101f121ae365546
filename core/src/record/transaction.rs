//! What became of the transaction that a batch was written in.

use std::str::FromStr;

use crate::source::Origin;

/// How a record's transaction ended, as far as the input tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Transaction {
    /// It was committed.
    Committed,
    /// It was aborted.
    Aborted,
    /// Nothing proves either: it has not ended, or its marker may be lost.
    Open,
}

impl Transaction {
    /// The name in JSON and in tables.
    pub fn name(self) -> &'static str {
        match self {
            Self::Committed => "committed",
            Self::Aborted => "aborted",
            Self::Open => "open",
        }
    }

    /// Whether records with this outcome are plain or committed, and no broker refused them.
    pub(crate) fn is_committed_write(outcome: Option<Self>, origin: &Origin) -> bool {
        outcome.is_none_or(|it| it == Self::Committed) && origin.refusal().is_none()
    }

    pub(crate) fn ended_by(is_commit: bool) -> Self {
        if is_commit { Self::Committed } else { Self::Aborted }
    }
}

impl FromStr for Transaction {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = [Self::Committed, Self::Aborted, Self::Open];
        let found = known.into_iter().find(|it| it.name() == name);
        found.ok_or_else(|| format!("`{name}` is not committed, aborted or open"))
    }
}
