//! Dumps with addresses. The addresses confirm how the cells are read, and show what is missing.

use super::rows::{Cells, Row, character};
use super::{Candidate, Candidates, Doubt, Evidence, noise};
use crate::limits::MAX_PAYLOAD_SIZE;
use crate::log::Form;

/// The rows by which the kind of a dump is told.
const SAMPLE: usize = 64;

pub(super) fn find(text: &str, found: &mut Candidates) -> Result<(), Doubt> {
    let (mut rows, mut start) = (Vec::<Row<'_>>::new(), 0);
    let mut room = MAX_PAYLOAD_SIZE;
    for line in text.split('\n') {
        let last = rows.last().copied();
        match Row::parse(line, start) {
            None if line.trim() == "*" => {
                rows.last_mut().into_iter().for_each(|it| it.is_repeated = true)
            }
            Some(row)
                if !row.is_first()
                    && last.is_some_and(|it| it.address.len() == row.address.len()) =>
            {
                rows.push(row)
            }
            // A line of words that starts with a year does not end a dump.
            Some(row)
                if row.is_first() || last.is_none_or(|it| !it.is_first()) && rows.len() < 2 =>
            {
                offer(text, &rows, &mut room, found)?;
                rows = vec![row];
            }
            _ => {}
        }
        start += line.len() + 1;
    }
    offer(text, &rows, &mut room, found)
}

/// Rows of `od -An -c`. They have no addresses, so nothing tells how much a `*` hides.
pub(super) fn find_characters(text: &str, found: &mut Candidates) {
    const CELLS: usize = 16;
    let (mut bytes, mut start, mut at) = (Vec::new(), 0, 0);
    let (mut has_sign, mut follows_star) = (false, false);
    for line in text.split('\n').chain([""]) {
        // Pasting may trim the spaces before the first cell, and those at the end of a row.
        let is_first = bytes.is_empty() && line.len() > 4;
        let indent = if is_first { line.len().next_multiple_of(4) - line.len() } else { 0 };
        let row = (1..=4 * CELLS).contains(&line.len()).then(|| " ".repeat(indent) + line);
        let columns = || row.iter().flat_map(|row| row.as_bytes().chunks(4));
        if row.is_some() && columns().all(|it| character(it).is_some()) {
            bytes.resize(bytes.len().next_multiple_of(CELLS), b' ');
            bytes.extend(columns().filter_map(character));
            // Without an escape or a late letter, the columns may as well be numbers.
            has_sign |= columns().any(|it| it[2] == b'\\' || it[3] > b'f');
        } else {
            let bytes = std::mem::take(&mut bytes);
            if std::mem::take(&mut has_sign) && bytes.len() > 3 {
                let is_cut = follows_star || line == "*";
                let cut = is_cut.then(|| "The dump has a `*`, and no addresses.".into());
                let candidate = Candidate::new(start..at - 1, Form::Dump, bytes, Evidence::None);
                found.offer(Candidate { cut, ..candidate });
            }
            (start, follows_star) = (at + line.len() + 1, line == "*");
        }
        at += line.len() + 1;
    }
}

/// One way to read a dump, and how many of its rows agree with that.
#[derive(Clone, Copy)]
struct RowFormat {
    cells: Cells,
    radix: u32,
    has_text: bool,
    agreeing: usize,
}

/// `room` is how many bytes all the dumps of a text may still stand for.
fn offer(
    text: &str,
    rows: &[Row<'_>],
    room: &mut usize,
    found: &mut Candidates,
) -> Result<(), Doubt> {
    let (Some(first), Some(last)) = (rows.first(), rows.last()) else { return Ok(()) };
    let sample = &rows[..rows.len().min(SAMPLE)];
    let layouts: Vec<_> =
        first.kinds().into_iter().filter_map(|cells| RowFormat::of(sample, cells)).collect();
    // Only its column of text tells that `xxd -e` has turned its words round.
    let support = |row_format: &RowFormat| (row_format.agreeing, row_format.has_text);
    let most = layouts.iter().map(support).max();
    let (mut readings, mut cut) = (Vec::new(), None);
    for row_format in layouts.iter().filter(|row_format| Some(support(row_format)) == most) {
        let (bytes, missing) = row_format.assemble(rows, *room)?;
        cut = if readings.is_empty() { missing } else { cut };
        readings.push((Form::Dump, bytes));
    }
    let cut = cut.or_else(|| noise::ellipsis(text, last.end));
    let span = first.start..last.end;
    let candidate = Candidate { span, readings, has_default: true, needs: Evidence::None, cut };
    *room = room.saturating_sub(candidate.size());
    found.offer(candidate);
    Ok(())
}

impl RowFormat {
    fn of(rows: &[Row<'_>], cells: Cells) -> Option<Self> {
        let first = rows[0];
        let (bytes, has_text) = first.bytes(cells, rows.len() > 1);
        let sizes: Vec<_> =
            rows.iter().map(|row| row.bytes(cells, has_text).0.len() as u64).collect();
        let padding = Self::padding(cells) as u64;
        let in_radix = |radix| {
            let agrees =
                |&(pair, &size): &(&[Row<'_>], &u64)| match distance(&pair[0], &pair[1], radix) {
                    Some(distance) if size > 0 && pair[0].is_repeated => {
                        distance.is_multiple_of(size)
                    }
                    Some(distance) => {
                        size > 0 && (size.saturating_sub(padding)..=size).contains(&distance)
                    }
                    None => false,
                };
            Self {
                cells,
                radix,
                has_text,
                agreeing: rows.windows(2).zip(&sizes).filter(agrees).count(),
            }
        };
        // Of equals the last is taken.
        let row_format =
            [10, 8, 16].map(in_radix).into_iter().max_by_key(|row_format| row_format.agreeing)?;
        let is_hex = matches!(cells, Cells::Hex { .. });
        let is_lone_row = rows.len() == 1
            && is_hex
            && (has_text && bytes.len() > 3 || first.is_first() && first.has_colon);
        let is_wiresharks =
            rows.len() == 1 && is_hex && first.address == "0000" && first.rest.starts_with("  ");
        let is_dump = row_format.agreeing > 0 && 2 * row_format.agreeing + 1 >= rows.len();
        (!bytes.is_empty() && (is_dump || is_lone_row || is_wiresharks)).then_some(row_format)
    }

    /// The zeros that may fill up the last word.
    fn padding(cells: Cells) -> usize {
        match cells {
            Cells::Hex { width, .. } => width / 2 - 1,
            Cells::Numbers { size, .. } => size - 1,
            Cells::Characters => 0,
        }
    }

    /// The bytes, and a sentence if some are missing. Zeros stand in for those, so that the bytes
    /// after them keep their positions.
    fn assemble(&self, rows: &[Row<'_>], room: usize) -> Result<(Vec<u8>, Option<String>), Doubt> {
        let (mut all, mut missing, mut width) = (Vec::new(), None, usize::MAX);
        let mut rows = rows.iter().peekable();
        while let Some(row) = rows.next() {
            // A terminal that scrolls shows a line twice.
            while rows.next_if(|next| next.address == row.address).is_some() {}
            let mut bytes = row.bytes(self.cells, self.has_text).0;
            let Some(next) = rows.peek() else {
                bytes.truncate(width);
                all.extend(bytes);
                if row.is_repeated {
                    missing = Some("The dump ends in a `*`, with no address after it.".into());
                }
                break;
            };
            let Some(distance) = distance(row, next, self.radix) else {
                all.extend(bytes);
                missing = Some(format!("The dump's addresses go back after {}.", row.address));
                break;
            };
            let distance = usize::try_from(distance).unwrap_or(usize::MAX);
            if distance > room.saturating_sub(all.len()) {
                return Err(Doubt::TooLarge);
            }
            width = if all.is_empty() { bytes.len().min(distance) } else { width };
            let end = all.len() + distance;
            if row.is_repeated {
                all.extend(bytes.iter().cycle().take(distance));
            } else {
                all.extend(&bytes[..bytes.len().min(distance)]);
            }
            // `od -c` shows a space as nothing, and editors trim the end of a line.
            if self.cells == Cells::Characters && distance <= 16 {
                all.resize(end, b' ');
            }
            if all.len() < end && missing.is_none() {
                let (from, to) = (row.address, next.address);
                missing = Some(format!(
                    "The dump lacks bytes between its addresses {from} and {to}; zeros stand in for them."
                ));
            }
            all.resize(end, 0);
        }
        Ok((all, missing))
    }
}

fn distance(row: &Row<'_>, next: &Row<'_>, radix: u32) -> Option<u64> {
    let address = |row: &Row<'_>| u64::from_str_radix(row.address, radix).ok();
    address(next)?.checked_sub(address(row)?).filter(|&distance| distance > 0)
}
