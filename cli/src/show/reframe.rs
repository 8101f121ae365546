//! The report of `reframe`.

use recordscope_core::ops::reframe::ReframeReport;
use recordscope_core::payload::Framing;
use recordscope_core::text::{Count, Grouped};

use super::Page;

/// More findings than this would push the verdict off the screen.
const SHOWN_FINDINGS: usize = 20;

pub(crate) fn draw(page: &mut Page, name: &str, to: Framing, is_log: bool, report: &ReframeReport) {
    let style = if report.findings.is_empty() { page.look.good() } else { page.look.warning() };
    if report.refused {
        page.verdict(page.look.error(), "Refused:", &format!("{name} was not written."));
    } else if is_log {
        let (records, changed, unchanged) =
            (Count(report.records, "record"), Grouped(report.changed), Grouped(report.unchanged));
        let kept = match report.unrepaired {
            0 => String::new(),
            count => format!(", {} beyond repair and kept as found", Grouped(count)),
        };
        page.verdict(
            style,
            "Wrote",
            &format!(
                "{name}: of {records}, {changed} reframed, {unchanged} in no need of it{kept}."
            ),
        );
    } else {
        let id = report.schema_id.map_or(String::new(), |id| format!(", id {id}"));
        let check = if report.unchecked == 0 { "; it decodes to the same value" } else { "" };
        page.verdict(style, "Wrote", &format!("{name}: framing {}{id}{check}.", to.name()));
    }
    page.findings(&report.findings[..report.findings.len().min(SHOWN_FINDINGS)]);
    if report.findings.len() > SHOWN_FINDINGS {
        page.line(&format!("\nThese are the first {SHOWN_FINDINGS} findings; --json lists more."));
    }
    if !report.headers.is_empty() {
        page.heading("Send it with these headers, whose values are given in base64");
    }
    for (name, value) in &report.headers {
        page.line(&format!("  {name}={}", base64_simd::STANDARD.encode_to_string(value)));
    }
    for registration in &report.registrations {
        page.heading("This request registers the schema; recordscope has not sent it");
        page.line(&format!("  {}", registration.command));
    }
}
