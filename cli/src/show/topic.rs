//! The report of `explain` on a log.

use recordscope_core::finding::{Blame, Code};
use recordscope_core::ops::explain::{Group, TopicExplanation, Verdict};
use recordscope_core::text::{Count, Grouped, escape};

use super::Align::{Left, Right};
use super::explain::describe;
use super::{Page, range};

/// More than this would push the verdict off the screen.
const SHOWN: usize = 10;

pub(crate) fn draw(page: &mut Page, name: &str, report: &TopicExplanation) {
    draw_verdict(page, name, report);
    for groups in report.groups.chunk_by(|a, b| (&a.topic, a.partition) == (&b.topic, b.partition))
    {
        let place = groups[0].topic.as_ref().zip(groups[0].partition);
        page.heading(
            &place
                .map_or("Contents".into(), |(topic, number)| format!("{}-{number}", escape(topic))),
        );
        let rows: Vec<_> = groups.iter().map(|group| row(page, group)).collect();
        page.table(
            &[("PART", Left), ("COUNT", Right), ("WHAT", Left), ("CAUSE", Left), ("OFFSETS", Left)],
            &rows,
        );
    }
    super::profiles::draw(page, &report.profiles);
    page.findings(&report.findings[..report.findings.len().min(SHOWN)]);
    if !report.skips.is_empty() {
        page.heading(
            "To skip them, stop the group's consumers and run the line for where it is stuck",
        );
    }
    for skip in report.skips.iter().take(SHOWN) {
        let faint = page.look.faint();
        page.line(&format!(
            "  {}  {faint}# at {}, skips {}{faint:#}",
            skip.command,
            range(skip.first_offset, "-", skip.last_offset),
            Count(skip.records, "record")
        ));
    }
    if report.findings.len().max(report.skips.len()) > SHOWN {
        page.line(&format!("\nThese are the first {SHOWN}; --json lists more."));
    }
}

fn draw_verdict(page: &mut Page, name: &str, report: &TopicExplanation) {
    let payloads = Count(report.payloads, "payload");
    let records = Count(report.records, "record");
    let usual = report.framing.map_or(String::new(), |framing| {
        format!(" Most values are {}.", describe(framing, report.format, report.schema_id))
    });
    let (style, word, rest) = match report.verdict {
        Verdict::Pills => (
            page.look.error(),
            "Poison pills:",
            format!("a consumer fails on {payloads} in the {records} of {name}."),
        ),
        Verdict::Consumer => (
            page.look.error(),
            "Wrong consumer:",
            format!(
                "it fails on {payloads} in the {records} of {name}, through no fault of theirs."
            ),
        ),
        Verdict::Damaged => (
            page.look.error(),
            "Damaged:",
            format!("{name} has no poison pill in the {records} that can be read."),
        ),
        Verdict::Sound => {
            (page.look.good(), "No poison pills", format!("in the {records} of {name}."))
        }
        _ if report.records == 0 => {
            (page.look.warning(), "Cannot tell:", format!("no record of {name} was checked."))
        }
        _ => (
            page.look.warning(),
            "Cannot tell:",
            format!("{payloads} in the {records} of {name} could not be judged."),
        ),
    };
    page.verdict(style, word, &(rest + &usual));
    if !report.has_schemas && report.groups.iter().any(|group| group.schema_id.is_some()) {
        page.paragraph(
            0,
            "Only the frames were looked at. With --schemas, the data inside them is checked too.",
        );
    }
}

fn row(page: &Page, group: &Group) -> Vec<String> {
    let is_pill = group.blame == Some(Blame::Record);
    let style = if is_pill { page.look.error() } else { page.look.warning() };
    vec![
        group.part.name().into(),
        Grouped(group.count).to_string(),
        match group.cause {
            Some(Code::EmptyPayload) => "no bytes".into(),
            Some(Code::Base64Text | Code::HexText) => "a payload as text".into(),
            _ => describe(group.framing, group.format, group.schema_id),
        },
        group.cause.map_or(String::new(), |cause| format!("{style}{}{style:#}", cause.name())),
        group.runs(),
    ]
}
