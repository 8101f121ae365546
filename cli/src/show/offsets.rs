//! The answers of `offsets`.

use recordscope_core::ops::offsets::{OffsetAnswer, OffsetsBefore};

use super::Page;

pub(crate) fn draw_time(page: &mut Page, answer: &OffsetAnswer) {
    match answer.offset {
        -1 => page.verdict(page.look.warning(), "No offset (-1):", &answer.summary),
        offset => page.verdict(page.look.good(), &format!("Offset {offset}:"), &answer.summary),
    }
    page.findings(&answer.findings);
}

pub(crate) fn draw_before(page: &mut Page, answer: &OffsetsBefore) {
    let offsets: Vec<_> = answer.offsets.iter().map(i64::to_string).collect();
    let (style, word) = match &offsets[..] {
        [] => (page.look.warning(), "No offsets:".into()),
        [only] => (page.look.good(), format!("Offset {only}:")),
        all => (page.look.good(), format!("Offsets {}:", all.join(", "))),
    };
    page.verdict(style, &word, &answer.summary);
    page.findings(&answer.findings);
}
