//! The report of `salvage`.

use recordscope_core::ops::salvage::{Recovery, Report};
use recordscope_core::text::{Count, Size, escape};

use super::{Page, range};

const SHOWN: usize = 10;

pub(crate) fn draw(page: &mut Page, name: &str, report: &Report) {
    if report.refused {
        page.verdict(page.look.error(), "Refused:", &format!("{name} is not written."));
        return page.findings(&report.findings);
    }
    let lost: u64 = report.lost.iter().map(|[first, last]| last.abs_diff(*first) + 1).sum();
    let (style, loss) = match (Count(lost, "offset"), report.may_have_lost_more) {
        (Count(0, _), false) => (page.look.good(), "No offset is lost".into()),
        (Count(0, _), true) => (page.look.warning(), "Lost: offsets that cannot be told".into()),
        (lost, false) => (page.look.warning(), format!("Lost: {lost}")),
        (lost, true) => (page.look.warning(), format!("Lost: at least {lost}")),
    };
    let (records, batches) = (Count(report.records, "record"), Count(report.batches, "batch"));
    page.verdict(style, "Salvaged:", &format!("{name} has {records} in {batches}. {loss}."));
    page.line("");
    let is_untold = report.lost.is_empty() && report.may_have_lost_more;
    page.facts(&[
        ("Kept", ranges(&report.kept)),
        ("Lost", if is_untold { "cannot tell".into() } else { ranges(&report.lost) }),
        (
            "Written",
            format!(
                "{}, with {} of batches",
                Count(report.files.len() as u64, "file"),
                Size(report.size)
            ),
        ),
        ("Recovery", recovery(report.recovery.as_ref())),
    ]);
    page.findings(&report.findings[..report.findings.len().min(SHOWN)]);
    if report.findings.len() > SHOWN {
        page.line(&format!("\nThese are the first {SHOWN} findings; --json lists more."));
    }
}

fn ranges(ranges: &[[i64; 2]]) -> String {
    let shown = ranges.iter().take(SHOWN).map(|&[first, last]| range(first, " to ", last));
    let more =
        (ranges.len() > SHOWN).then(|| format!("and {} more in --json", ranges.len() - SHOWN));
    let none = ranges.is_empty().then(|| "none".into());
    shown.chain(more).chain(none).collect::<Vec<_>>().join(", ")
}

fn recovery(recovery: Option<&Recovery>) -> String {
    let Some(cut) = recovery else { return "A broker's own would cut nothing.".into() };
    let file = escape(cut.file.as_deref().unwrap_or("the segment"));
    let more = match cut.offsets {
        None => "no more than this".into(),
        Some([first, last]) => format!(
            "{} ({}, {})",
            Count(cut.records, "more record"),
            range(first, " to ", last),
            Size(cut.size)
        ),
    };
    format!("A broker's own would cut {file} at byte {}, and lose {more}.", cut.position)
}
