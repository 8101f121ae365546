//! What `inspect` shows of requests and responses outside a capture.

use recordscope_core::ops::inspect::MessageSummary;
use recordscope_core::text::escape;

use super::Align::{Left, Right};
use super::Page;

const SHOWN_MESSAGES: usize = 20;

pub(super) fn draw_list(page: &mut Page, messages: &[MessageSummary]) {
    if messages.is_empty() {
        return;
    }
    let row = |message: &MessageSummary| {
        vec![
            message.start.to_string(),
            message.title(),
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
