//! The readings of a payload that is an Avro file.

use std::sync::Arc;

use super::{Case, Proof, Reading};
use crate::finding::{Blame, Code};
use crate::payload::{Content, Format, Framing, Known};
use crate::schema::{Container, DecodeErrorKind, Definition, JsonSink, Schemas};
use crate::text::Count;

impl Case<'_> {
    pub(super) fn container(&self) -> Option<Reading> {
        let container = Container::open(self.bytes).ok()?;
        let mut json = Vec::new();
        let count = container.decode(self.decoding.shown(), &mut JsonSink::new(&mut json)).ok()?;
        let evidence = format!(
            "It is a whole Avro file, with its schema and {}.",
            Count(count as u64, "record")
        );
        let reading = Reading::new(Code::AvroContainer, Proof::Certain, evidence)
            .at(0..Container::MAGIC.len());
        let reading = Reading { framing: Framing::AvroContainer, is_sound: true, ..reading }
            .showing(Format::Avro, String::from_utf8(json).ok()?);
        let Some(body) = (count == 1).then(|| container.records().ok()?.pop()).flatten() else {
            return Some(reading);
        };
        let mut own = Schemas::default();
        let key =
            own.add(Definition { text: container.schema_text().into(), ..Definition::default() });
        let own = Arc::new(Known::new(own.get(key)));
        let is_same = |schema: &&Arc<Known>| schema.fingerprint == own.fingerprint;
        let registered = self
            .expected
            .schemas
            .iter()
            .find(is_same)
            .cloned()
            .or_else(|| self.decoding.0.catalog.by_fingerprint(own.fingerprint?));
        let content = Content {
            schema: Some(registered.unwrap_or(own)),
            plan: container.plan().clone(),
            body,
        };
        Some(Reading { content: Some(content), ..reading })
    }

    pub(super) fn broken_container(&self) -> Reading {
        let error = Container::open(self.bytes).and_then(|it| it.records()).err();
        let is_cut = error.as_ref().is_some_and(|error| error.kind == DecodeErrorKind::CutShort);
        // Only truncation is surely the record's fault. Its codec or size may just be unsupported
        // here.
        let blame = (!is_cut).then_some(Blame::Unknown);
        let why =
            error.map_or_else(|| "its records do not decode".into(), |error| error.to_string());
        let evidence = format!("It starts like an Avro file, but {why}.");
        let reading = Reading::new(
            if is_cut { Code::Truncated } else { Code::BadPayload },
            Proof::Structure,
            evidence,
        );
        Reading { framing: Framing::AvroContainer, blame, ..reading }
    }
}
