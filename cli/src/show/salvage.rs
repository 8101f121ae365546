//! The report of `salvage`.

use recordscope_core::ops::salvage::{Recovery, SalvageReport};
use recordscope_core::text::{Count, Size, escape};

use super::{Page, Show, range};

const SHOWN: usize = 10;

impl Show for SalvageReport {
    fn show(&self, page: &mut Page) {
        if self.refused {
            return page.findings(&self.findings);
        }
        page.line("");
        let is_untold = self.lost.is_empty() && self.may_have_lost_more;
        page.facts(&[
            ("Kept", ranges(&self.kept)),
            ("Lost", if is_untold { "cannot tell".into() } else { ranges(&self.lost) }),
            (
                "Written",
                format!(
                    "{}, with {} of batches",
                    Count(self.files.len() as u64, "file"),
                    Size(self.size)
                ),
            ),
            ("Recovery", recovery(self.recovery.as_ref())),
        ]);
        page.first_findings(&self.findings, SHOWN);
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
