//! What each topic's keys and values are taken for, in the reports that say so.

use recordscope_core::payload::{Basis, FormatChange, Framing, PartProfile};
use recordscope_core::text::escape;

use super::Align::Left;
use super::Page;

/// The rows for a directory's further topics, and a topic's further changes, are left to `--json`.
const SHOWN: usize = 20;

pub(super) fn draw(page: &mut Page, profiles: &[PartProfile]) {
    if profiles.is_empty() {
        return;
    }
    page.heading("Formats");
    let skipped = usize::from(profiles.iter().all(|profile| profile.topic.is_none()));
    let titles = [("TOPIC", Left), ("PART", Left), ("FORMAT", Left), ("DECIDED BY", Left)];
    let rows: Vec<_> = profiles.iter().take(SHOWN).map(|it| row(it)[skipped..].to_vec()).collect();
    page.table(&titles[skipped..], &rows);
    let changes = profiles.iter().flat_map(|it| it.changes.iter().map(move |change| (it, change)));
    for (profile, change) in changes.clone().take(SHOWN) {
        page.paragraph(2, &describe_change(profile, change));
    }
    if profiles.len().max(changes.count()) > SHOWN {
        page.line(&format!("  These are the first {SHOWN}; --json lists more."));
    }
}

fn row(profile: &PartProfile) -> [String; 4] {
    let format = profile.format.map_or("mixed", |format| format.name());
    let framing = profile.framing.filter(|&framing| framing != Framing::None);
    let basis = match profile.basis {
        Some(Basis::Stated) => "your flags",
        Some(Basis::Subjects) => "its subjects",
        Some(_) => "a sample",
        None => "each payload",
    };
    [
        escape(profile.topic.as_deref().unwrap_or_default()).into(),
        profile.part.name().into(),
        framing.map_or(format.into(), |framing| format!("{format} ({})", framing.name())),
        basis.into(),
    ]
}

fn describe_change(profile: &PartProfile, change: &FormatChange) -> String {
    let place = profile.topic.as_deref().zip(change.partition);
    let place =
        place.map_or(String::new(), |(topic, number)| format!(" of {}-{number}", escape(topic)));
    let offset = change.offset.map_or(String::new(), |offset| format!(" at offset {offset}"));
    format!(
        "The {}s{place} change from {} to {}{offset}.",
        profile.part.name(),
        change.from,
        change.to
    )
}
