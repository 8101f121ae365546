//! The line that opens each report. Front ends only choose its colour.

#[cfg(feature = "complete")]
mod audited;
#[cfg(feature = "complete")]
mod counted;
mod inspected;
mod partitions;
mod payloads;
mod written;

use serde::Serialize;

pub use payloads::describe_payload;

use crate::finding::Finding;

/// How good or bad a verdict is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    /// Neither: it only says what follows.
    Plain,
    /// Nothing is wrong.
    Good,
    /// Something is worth knowing, or cannot be told.
    Warning,
    /// Data is wrong or lost, or something fails.
    Error,
}

impl Tone {
    /// That of the worst of `findings`.
    pub fn of(findings: &[Finding]) -> Self {
        let tone = |it: &Finding| if it.is_error() { Self::Error } else { Self::Warning };
        findings.iter().map(tone).max().unwrap_or(Self::Good)
    }
}

/// What a report comes to, as one line: `title`, a space and `text`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(rename = "Headline"))]
pub struct Verdict {
    /// How good or bad it is.
    pub tone: Tone,
    /// The first words, such as `Damaged:`.
    pub title: String,
    /// The rest of the line.
    pub text: String,
}

impl Verdict {
    /// A line that starts with `title`.
    pub fn new(tone: Tone, title: impl Into<String>, text: impl Into<String>) -> Self {
        Self { tone, title: title.into(), text: text.into() }
    }

    /// For an output that a refusal has kept from being written.
    pub fn refused(output: &str) -> Self {
        Self::new(Tone::Error, "Refused:", format!("{output} was not written."))
    }
}

/// What a verdict is about. One on some of the records must not pass for one on all of them.
fn subject(name: &str, is_selection: bool) -> String {
    if is_selection { format!("the selection from {name}") } else { name.into() }
}

/// The report of a command.
pub trait Answer: Serialize + Sized {
    /// What the verdict is about, where a front end has no name for that.
    const SUBJECT: &str = "the input";

    /// What is wrong or uncertain.
    fn findings(&self) -> &[Finding];

    /// What it comes to. `subject` names the input, or the output of a command that writes.
    fn verdict(&self, subject: &str) -> Verdict;

    /// Whether the output must be thrown away. The last finding then says why.
    fn is_refused(&self) -> bool {
        false
    }

    /// The report as `--json` prints it, and as Python and JavaScript get it.
    fn headlined(&self) -> Headlined<&Self> {
        Headlined { report: self, headline: self.verdict(Self::SUBJECT) }
    }
}

/// A report with its verdict.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Headlined<R> {
    #[serde(flatten)]
    report: R,
    /// What the report comes to.
    headline: Verdict,
}
