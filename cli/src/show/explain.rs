//! The reports of `explain` on a payload and on an error message.

use recordscope_core::finding::{Blame, Code};
use recordscope_core::log::Form;
use recordscope_core::ops::explain::{Explanation, KnownError, SchemaName};
use recordscope_core::payload::{Format, Framing, SchemaId};
use recordscope_core::text::{escape, preview};

use super::Page;

/// The bytes of a value that a terminal shows. A pipe gets them all.
const SHOWN_ON_TERMINAL: usize = 2000;
const SHOWN_SCHEMAS: usize = 5;

/// Such as `Avro in Confluent's frame, id 7`.
pub(super) fn describe(framing: Framing, format: Option<Format>, id: Option<SchemaId>) -> String {
    let frame = match framing {
        Framing::None => "with no frame",
        Framing::Confluent => "in Confluent's frame",
        Framing::ConfluentHeader => "with Confluent's id in a header",
        Framing::Apicurio => "in Apicurio's frame",
        Framing::ApicurioHeader => "with Apicurio's id in a header",
        Framing::Glue => "in Glue's frame",
        Framing::AvroSingleObject => "in the single-object frame",
        _ => "in a container file",
    };
    let id = id.map_or(String::new(), |id| format!(", id {id}"));
    format.map_or("null".into(), |format| format!("{} {frame}{id}", format.title()))
}

pub(crate) fn draw_payload(page: &mut Page, name: &str, report: &Explanation) {
    let what = describe(report.framing.unwrap_or(Framing::None), report.format, report.schema_id);
    let (look, first) = (page.look, report.findings.first());
    match (report.cause, first) {
        (Some(cause), _) if report.blame == Some(Blame::Reader) => page.verdict(
            look.warning(),
            "Cannot tell:",
            &format!("recordscope lacks what it needs to judge {name} ({cause})."),
        ),
        (Some(cause), _) if report.blame == Some(Blame::Consumer) => page.verdict(
            look.error(),
            "Wrong consumer:",
            &format!("{name} is no poison pill, but this consumer fails on it as {cause}."),
        ),
        (Some(cause), Some(first)) if first.is_error() => {
            page.verdict(look.error(), "Unreadable:", &format!("{name} fails as {cause}."))
        }
        (Some(cause), _) => page.verdict(
            look.warning(),
            "Not for a registry's deserializer:",
            &format!("{name} is {cause}."),
        ),
        (None, Some(first)) if first.code == Code::SchemaNeeded => {
            page.verdict(look.warning(), "Needs its schema:", &format!("{name} looks like {what}."))
        }
        (None, _) if report.findings.iter().any(|it| it.code == Code::SchemaGuessed) => {
            let rest = format!("{name} is {what}, and several schemas fit it.");
            page.verdict(look.warning(), "A guess:", &rest)
        }
        (None, _) => page.verdict(look.good(), "Readable:", &format!("{name} is {what}.")),
    }
    page.findings(&report.findings);
    let limit = look.width.map_or(usize::MAX, |_| SHOWN_ON_TERMINAL);
    let shown = |json: &str| preview(json.as_bytes(), limit).into_owned();
    let outline = report.outline.as_ref();
    let others: Vec<_> = report.other_schemas.iter().take(SHOWN_SCHEMAS).map(schema_name).collect();
    let facts = [
        ("Payload", report.cause.map(|_| what)),
        ("Schema", report.schema.as_ref().map(schema_name)),
        ("Indexes", report.message_indexes.as_ref().map(|indexes| format!("{indexes:?}"))),
        ("Value", report.value.as_ref().map(|json| shown(json.get()))),
        ("Unknown fields", report.unknown_fields.as_ref().map(|json| shown(json.get()))),
        ("Fields", outline.and_then(|it| it.fields.as_ref()).map(|json| shown(json.get()))),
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
    super::form(page, &report.form);
    if matches!(report.form[..], [Form::Base64 | Form::Hex, ..]) {
        page.paragraph(0, "If the record holds this very text, add --as payload.");
    }
    if !report.errors.is_empty() {
        page.heading("The message around the bytes");
        draw_message(page, report);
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

pub(crate) fn draw_message(page: &mut Page, report: &Explanation) {
    if report.errors.is_empty() {
        page.verdict(page.look.error(), "Not recognised.", "");
        return page.findings(&report.findings);
    }
    for (index, error) in report.errors.iter().enumerate() {
        if index > 0 {
            page.line("");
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
    let code = error.error_code.map_or(String::new(), |code| format!(" (error {code})"));
    page.verdict(page.look.strong(), &format!("{}{code}:", error.name), &error.meaning);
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
