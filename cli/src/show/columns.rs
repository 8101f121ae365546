//! Columns that the user has named: those of records, and the groups of a count.

use recordscope_core::api::CountReport;
use recordscope_core::text::{Grouped, Size, escape};
use textwrap::core::display_width;

use super::Align::{Left, Right};
use super::{Look, Page};

/// A longer cell pushes the rest of its row aside, and does not widen its column.
const MAX_WIDTH: usize = 40;

/// The numbers come first, so that a long value does not push them off the screen.
pub(crate) fn groups(page: &mut Page, report: &CountReport) {
    if report.by.is_empty() || report.groups.is_empty() {
        return;
    }
    let names = Vec::from_iter(report.by.iter().map(|name| escape(name)));
    let named = names.iter().map(|name| (&**name, Left));
    let columns = Vec::from_iter([("RECORDS", Right), ("BYTES", Right)].into_iter().chain(named));
    let rows = report.groups.iter().map(|group| {
        let numbers = [Grouped(group.records).to_string(), Size(group.bytes).to_string()];
        numbers.into_iter().chain(group.cells().map(Into::into)).collect()
    });
    page.line("");
    page.table(&columns, &Vec::from_iter(rows));
}

/// Lines up cells as they stream. A column grows with the widest cell so far.
pub(crate) struct Aligner {
    look: Look,
    /// The line of names, until there is a row to put under it.
    titles: Option<String>,
    widths: Vec<usize>,
}

impl Aligner {
    pub fn new(look: Look, names: &[String]) -> Self {
        let titles = Vec::from_iter(names.iter().map(|name| escape(name))).join("\t");
        Self { look, titles: Some(titles), widths: vec![0; names.len()] }
    }

    /// `lines` have tabs between their cells.
    pub fn align(&mut self, lines: &[u8]) -> Vec<u8> {
        let (lines, mut out) = (String::from_utf8_lossy(lines), String::new());
        let titles = self.titles.take_if(|_| !lines.is_empty());
        for line in titles.as_deref().into_iter().chain(lines.lines()) {
            for (width, cell) in self.widths.iter_mut().zip(line.split('\t')) {
                *width = width_of(cell).min(MAX_WIDTH).max(*width);
            }
        }
        if let (Some(titles), faint) = (titles, self.look.faint()) {
            out += &format!("{faint}");
            self.write(&titles, &mut out);
            out += &format!("{faint:#}\n");
        }
        for line in lines.lines() {
            self.write(line, &mut out);
            out.push('\n');
        }
        out.into()
    }

    fn write(&self, line: &str, out: &mut String) {
        let mut gap = 0;
        for (width, cell) in self.widths.iter().zip(line.split('\t')) {
            out.extend(std::iter::repeat_n(' ', gap));
            out.push_str(cell);
            gap = width.saturating_sub(width_of(cell)) + 2;
        }
    }
}

fn width_of(cell: &str) -> usize {
    if cell.is_ascii() { cell.len() } else { display_width(cell) }
}
