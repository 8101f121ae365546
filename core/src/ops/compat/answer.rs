//! The answers of `compat`.

use serde::Serialize;

use super::{Failure, Version};
use crate::finding::Finding;
use crate::ops::convert::Lost;

/// What a client gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(rename = "FetchOutcome"))]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// The bytes as they are stored.
    Unchanged,
    /// The records in an older magic.
    Converted,
    /// It sticks somewhere.
    Fails,
}

/// What one client gets from one broker.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Fetch {
    /// What it comes to.
    pub outcome: Outcome,
    /// The newest magic that the client gets, or would have got; `None` without data.
    pub magic: Option<u8>,
    /// Where the client sticks: the first offset that no fetch delivers.
    pub first_failing_offset: Option<i64>,
    /// The broker's release.
    pub broker: Version,
    /// The client's release, if it was named by one.
    pub client: Option<Version>,
    /// The Fetch version that the client sends.
    pub fetch_version: u8,
    /// How it fails, if it does.
    pub failure: Option<Failure>,
    /// The failure, or a warning for each kind of loss; in a single answer, also damage in the data.
    pub findings: Vec<Finding>,
}

/// The answer for one broker and one client.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(rename = "CompatAnswer"))]
#[non_exhaustive]
pub struct Single {
    /// What the client gets.
    #[serde(flatten)]
    pub verdict: Fetch,
    /// The bytes as stored.
    pub size: u64,
    /// The bytes after the conversion. Compressed, a broker's differ a little.
    pub converted_size: Option<u64>,
    /// What the conversion loses.
    pub lost: Option<Lost>,
}

/// One cell of the matrix.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(rename = "CompatCell"))]
#[non_exhaustive]
pub struct Cell {
    /// The broker releases that it stands for.
    pub brokers: String,
    /// The client releases that it stands for.
    pub clients: String,
    /// What they get.
    #[serde(flatten)]
    pub verdict: Fetch,
    /// Whether headers silently vanish.
    pub drops_headers: bool,
}

/// The answers for many brokers and clients.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(rename = "CompatMatrix"))]
#[non_exhaustive]
pub struct Matrix {
    /// Broker by broker, then client by client.
    pub matrix: Vec<Cell>,
    /// The names of the headers in the data, as printable text.
    pub header_names: Vec<String>,
    /// Damage in the data.
    pub findings: Vec<Finding>,
}

/// The answer of `compat`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(untagged)]
pub enum CompatReport {
    /// Both a broker and a client were named.
    Single(Box<Single>),
    /// At most one of them was.
    Matrix(Matrix),
}
