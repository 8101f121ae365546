//! The report of `inspect` on an index, a checkpoint or another small file of a broker.

use recordscope_core::ops::file::FileReport;

use super::{Align, Page};

/// Of a longer list, this many from each end are shown.
const SHOWN_AT_EACH_END: usize = 25;

pub(super) fn draw(page: &mut Page, report: &FileReport) {
    let count = report.entries.count();
    page.paragraph(0, &report.description);
    page.findings(&report.findings);

    let is_shown = |&index: &usize| index < SHOWN_AT_EACH_END || index + SHOWN_AT_EACH_END >= count;
    let rows: Vec<_> = (0..count).filter(is_shown).map(|index| report.entries.row(index)).collect();
    let Some(first) = rows.first() else { return };
    page.line("");
    let titles: Vec<_> =
        first.iter().map(|(name, _)| name.replace('_', " ").to_uppercase()).collect();
    let align = |(_, value): &(_, String)| {
        if value.parse::<i64>().is_ok() { Align::Right } else { Align::Left }
    };
    let columns: Vec<_> = titles.iter().map(String::as_str).zip(first.iter().map(align)).collect();
    let mut cells: Vec<Vec<_>> =
        rows.iter().map(|row| row.iter().map(|(_, value)| value.clone()).collect()).collect();
    let is_cut = cells.len() < count;
    if is_cut {
        cells.insert(SHOWN_AT_EACH_END, vec!["…".into(); columns.len()]);
    }
    page.table(&columns, &cells);
    if is_cut {
        page.line("\n--json lists every entry.");
    }
}
