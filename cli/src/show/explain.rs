//! The reports of `explain` on a payload and on an error message.

use recordscope_core::api::{Explained, describe_payload};
use recordscope_core::finding::Blame;
use recordscope_core::log::Form;
use recordscope_core::ops::explain::{Explanation, Kind, KnownError, SchemaChanges, SchemaName};
use recordscope_core::payload::Framing;
use recordscope_core::text::{escape, preview};

use super::{Page, Show};

/// The bytes of a value that a terminal shows. A pipe gets them all.
const SHOWN_ON_TERMINAL: usize = 2000;
const SHOWN_SCHEMAS: usize = 5;

impl Show for Explained {
    fn show(&self, page: &mut Page) {
        match self {
            Self::One(report) if report.kind == Kind::Message => draw_message(page, report),
            Self::One(report) => draw_payload(page, report),
            Self::Topic(report) => super::topic::draw(page, report),
        }
    }
}

pub(super) fn draw_payload(page: &mut Page, report: &Explanation) {
    let framing = report.framing.unwrap_or(Framing::None);
    let what = describe_payload(framing, report.format, report.schema_id);
    page.findings(&report.findings);
    let limit = page.look.width.map_or(usize::MAX, |_| SHOWN_ON_TERMINAL);
    let shown = |json: &str| preview(json.as_bytes(), limit).into_owned();
    let outline = report.outline.as_ref();
    let others: Vec<_> = report.other_schemas.iter().take(SHOWN_SCHEMAS).map(schema_name).collect();
    let facts = [
        ("Payload", report.cause.map(|_| what)),
        ("Schema", report.schema.as_ref().map(schema_name)),
        ("Indexes", report.message_indexes.as_ref().map(|indexes| format!("{indexes:?}"))),
        ("Value", report.value.as_ref().map(|json| shown(json.get()))),
        ("With all types", report.typed_value.as_ref().map(|json| shown(json.get()))),
        ("Unknown fields", report.unknown_fields.as_ref().map(|json| shown(json.get()))),
        ("Fields", outline.and_then(|it| it.fields.as_ref()).map(|json| shown(json))),
        (
            "Strings",
            outline
                .and_then(|it| it.strings.as_ref())
                .filter(|it| !it.is_empty())
                .map(|it| shown(&format!("{it:?}"))),
        ),
        ("Also fits", (!others.is_empty()).then(|| others.join("; "))),
    ];
    page.line("");
    page.facts(
        &facts.into_iter().filter_map(|(label, fact)| Some((label, fact?))).collect::<Vec<_>>(),
    );
    if !report.headers.is_empty() {
        page.heading("Headers");
    }
    for (name, value) in &report.headers {
        page.line(&format!(
            "  {} = {}",
            shown(name),
            value.as_deref().map_or("(null)".into(), shown)
        ));
    }
    draw_changes(page, &report.schema_changes);
    super::form(page, &report.form);
    if matches!(report.form[..], [Form::Base64 | Form::Hex, ..]) {
        page.paragraph(0, "If the record holds this very text, add --as payload.");
    }
    if let Some(first) = report.errors.first() {
        page.heading("The message around the bytes");
        page.verdict(&first.verdict());
        draw_message(page, report);
    }
}

pub(super) fn draw_changes(page: &mut Page, all: &[SchemaChanges]) {
    for changes in all {
        page.heading(&format!("The consumer's schema against {}", escape(&changes.title)));
        if changes.fields.is_empty() {
            page.line("  No field differs.");
        }
        changes.fields.iter().for_each(|it| page.paragraph(2, &escape(&it.sentence())));
    }
}

fn schema_name(schema: &SchemaName) -> String {
    let subject = schema
        .subject
        .as_ref()
        .zip(schema.version)
        .map(|(subject, version)| format!("{subject} version {version}"));
    let parts =
        [schema.name.clone(), schema.id.map(|id| format!("id {id}")), subject, schema.file.clone()];
    escape(&parts.into_iter().flatten().collect::<Vec<_>>().join(", ")).into()
}

/// The verdict on the first error is there already.
fn draw_message(page: &mut Page, report: &Explanation) {
    if report.errors.is_empty() {
        return page.findings(&report.findings);
    }
    for (index, error) in report.errors.iter().enumerate() {
        if index > 0 {
            page.line("");
            page.verdict(&error.verdict());
        }
        draw_error(page, error);
    }
    if let Some(command) = &report.skip_command {
        page.heading("To skip this one record, stop the group's consumers and run");
        page.line(&format!("  {command}"));
    } else if report.blame == Some(Blame::Consumer) {
        page.line("");
        page.paragraph(0, "The failure is the consumer's, so skipping would only lose records.");
    }
}

fn draw_error(page: &mut Page, error: &KnownError) {
    page.line("");
    let causes = error
        .usual_causes
        .iter()
        .enumerate()
        .map(|(index, cause)| (if index == 0 { "Usually" } else { "or" }, cause.clone()));
    let class = error.exception.map(|class| ("In Java", class.into()));
    let command =
        error.command.clone().filter(|command| !error.fix.contains(command)).map(|it| ("Run", it));
    page.facts(
        &class
            .into_iter()
            .chain(causes)
            .chain([("Fix", error.fix.into())])
            .chain(command)
            .collect::<Vec<_>>(),
    );
}
