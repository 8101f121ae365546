//! What `inspect` shows of requests and responses outside a capture.

use recordscope_core::ops::inspect::{MessageSummary, Report};
use recordscope_core::text::{Count, escape};

use super::Align::{Left, Right};
use super::{Page, range};

const SHOWN_MESSAGES: usize = 20;

fn title(message: &MessageSummary) -> String {
    let versions = range(message.api_version, " to v", message.max_api_version);
    format!("{} {} (v{versions})", message.api, message.direction)
}

pub(super) fn draw_verdict(page: &mut Page, name: &str, report: &Report) {
    let what = match &report.messages[..] {
        [only] if only.starts_with == "body" => format!("the body of one {}", title(only)),
        [only] => format!("one {}", title(only)),
        several => Count(several.len() as u64, "message").to_string(),
    };
    let holds = match report.batches {
        0 => String::new(),
        batches => {
            format!(", with {} in {}", Count(report.records, "record"), Count(batches, "batch"))
        }
    };
    let (style, word) = match report.findings.iter().any(|finding| finding.is_error()) {
        true => (page.look.error(), "Damaged:"),
        false if report.findings.is_empty() => (page.look.good(), "Intact:"),
        false => (page.look.warning(), "Readable:"),
    };
    page.verdict(style, word, &format!("{name} holds {what}{holds}."));
}

pub(super) fn draw_list(page: &mut Page, messages: &[MessageSummary]) {
    if messages.is_empty() {
        return;
    }
    let row = |message: &MessageSummary| {
        vec![
            message.start.to_string(),
            title(message),
            message.correlation_id.map_or("-".into(), |id| id.to_string()),
            escape(message.client_id.as_deref().unwrap_or("-")).into(),
            message.errors.join(", "),
        ]
    };
    page.heading("Messages");
    page.table(
        &[
            ("AT", Right),
            ("MESSAGE", Left),
            ("CORRELATION ID", Right),
            ("CLIENT", Left),
            ("ERRORS", Left),
        ],
        &messages.iter().take(SHOWN_MESSAGES).map(row).collect::<Vec<_>>(),
    );
    page.line("");
    let more = if messages.len() > SHOWN_MESSAGES {
        "`recordscope requests` lists them all, and "
    } else {
        ""
    };
    page.paragraph(0, &format!("{more}`recordscope bytes` shows every field."));
}
