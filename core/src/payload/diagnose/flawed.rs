//! The readings of a payload that only a lenient deserializer accepts.

use std::sync::Arc;

use super::{Case, Proof, Reading};
use crate::finding::{Blame, Code};
use crate::payload::prefix::Prefix;
use crate::payload::{Basis, Content, Fit, Frame, Known, Part};
use crate::schema::{NullSink, Options};
use crate::text::Count;

impl Frame<'_> {
    /// Avro as Java reads it. The content keeps any trailing bytes, so that no repair drops them.
    pub(crate) fn lenient_fit(&self, schema: &Arc<Known>) -> Option<Fit> {
        let plan = schema.plans.as_ref().ok()?.first()?.lossy().filter(|_| !self.is_avro_json)?;
        let decoded = plan.decode(&self.data, Options::default(), &mut NullSink).ok()?;
        let content = Content { schema: Some(schema.clone()), plan, body: self.data.to_vec() };
        Some(Fit { content, prefix: Prefix::Absent, decoded })
    }
}

impl Case<'_> {
    /// The reading that replaces `failure` if Java accepts the data. It ranks as a guess, so any
    /// other explanation wins.
    pub(super) fn tolerated(
        &self,
        frame: &Frame<'_>,
        schema: &Arc<Known>,
        failure: &Reading,
    ) -> Option<Reading> {
        // A wrapper is proven only by an exact fit of what it holds.
        let fit = frame.lenient_fit(schema).filter(|_| self.depth == 0)?;
        let plan = schema.plans.as_ref().ok()?.first()?;
        let (end, left) = (self.bytes.len(), frame.data.len() - fit.decoded.consumed);
        let (flaw, evidence, span) = match plan.decode(
            &frame.data,
            Options::default(),
            &mut NullSink,
        ) {
            Ok(_) => (
                Code::TrailingBytes,
                format!(
                    " The value leaves {} unread. Java and Python ignore that, unless Java has avro.fail.on.trailing.data=true.",
                    Count(left as u64, "byte")
                ),
                Some(end.saturating_sub(left)..end),
            ),
            Err(error) => (
                Code::StringNotUtf8,
                format!(" In the data, {error}. Java reads U+FFFD there; Python's fastavro fails."),
                failure.span.clone(),
            ),
        };
        // Other bytes often start like a short value, so the schema must be the topic's.
        let is_guessed_key = self.part == Part::Key && self.expected.basis == Some(Basis::Sample);
        let is_likely = match self.expected.schemas.is_empty() {
            true => self.part == Part::Value,
            false => self.expected.has(schema) && !is_guessed_key,
        };
        let reading = self.read_as_framed(frame, fit, Proof::Guess);
        Some(match reading.cause {
            Some(Code::IncompatibleSchema) if is_likely => reading,
            None | Some(Code::IdInHeaders) if is_likely => Reading {
                cause: Some(flaw),
                evidence: reading.evidence + &evidence,
                span,
                ..reading
            },
            _ => Reading {
                blame: Some(Blame::Unknown),
                evidence: failure.evidence.clone()
                    + " Java reads it without an error, though perhaps as a wrong value.",
                ..failure.clone()
            },
        })
    }
}
