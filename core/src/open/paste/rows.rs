//! One line of a dump: an address, cells, and perhaps the same bytes as text.
//!
//! | Tool | Line |
//! |---|---|
//! | `xxd`, `tcpdump -X` | `00000010: 0c66 6572  .fer` |
//! | `hexdump -C`, Netty | `00000010  0c 66 65 72  \|.fer\|` |
//! | Wireshark, `Format-Hex` | `0010   0c 66 65 72   .fer` |
//! | `hexdump`, `od -x` | `0000010 660c 7265`: little-endian words |
//! | `od`, `od -b`, `od -c` | `0000020 063014 071145`, `014 146`, `\f   f`: octal addresses too |

use super::{noise, numbers::from_hex};

/// What the cells of a dump are.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cells {
    /// Groups of this many digits.
    Hex { width: usize, is_swapped: bool },
    /// Bytes or little-endian words, in this radix.
    Numbers { radix: u32, size: usize },
    /// The four columns of `od -c`.
    Characters,
}

#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    /// Where the line starts and ends in the text.
    pub start: usize,
    pub end: usize,
    pub address: &'a str,
    pub has_colon: bool,
    pub rest: &'a str,
    /// Whether a `*` follows.
    pub is_repeated: bool,
}

impl<'a> Row<'a> {
    pub fn parse(line: &'a str, start: usize) -> Option<Self> {
        let end = start + line.len();
        let at = |part: &'a str| {
            let part = part.trim_start_matches([' ', '\t', '|', '"', '\'', '`']);
            let part = part.strip_prefix("0x").unwrap_or(part);
            let (address, rest) =
                part.split_at(part.bytes().take_while(u8::is_ascii_hexdigit).count());
            let marked = rest.strip_prefix([':', '|']);
            let rest = marked.unwrap_or(rest);
            let is_row = (4..=16).contains(&address.len())
                && (rest.starts_with([' ', '\t']) || noise::is_closing(rest));
            let has_colon = marked.is_some();
            is_row.then_some(Self { start, end, address, has_colon, rest, is_repeated: false })
        };
        // A logger's words may stand before the first row.
        let after_words = || {
            let (words, _) = line.split_once("0000")?;
            let last = words.trim_end().chars().next_back()?;
            (!last.is_ascii_digit() && !words.ends_with(char::is_alphanumeric)).then_some(())?;
            at(&line[words.len()..]).filter(|row| row.is_first())
        };
        at(line).or_else(after_words)
    }

    pub fn is_first(&self) -> bool {
        self.address.bytes().all(|digit| digit == b'0')
    }

    /// The kinds of cell that the row may have, the likeliest first.
    pub fn kinds(&self) -> Vec<Cells> {
        let Some(first) = self.rest.split_whitespace().next() else { return Vec::new() };
        let width = first.len();
        // `od` and plain `hexdump` have short addresses, and print words as the processor holds them.
        let is_od = !self.has_colon && matches!(self.address.len(), 6 | 7);
        let mut kinds = Vec::new();
        if width.is_multiple_of(2)
            && (width != self.address.len() || self.has_colon)
            && (width != 6 || !is_od)
        {
            kinds.push(Cells::Hex { width, is_swapped: is_od });
            kinds.extend((width > 2).then_some(Cells::Hex { width, is_swapped: !is_od }));
        }
        if self.has_colon && width == 8 {
            kinds.push(Cells::Numbers { radix: 2, size: 1 });
        }
        if is_od {
            let size = if width > 4 { 2 } else { 1 };
            kinds.extend([8, 10].map(|radix| Cells::Numbers { radix, size }));
            kinds.push(Cells::Characters);
        }
        kinds
    }

    /// The row's bytes, and whether its column of text confirms them. `has_text` says that other
    /// rows have that column.
    pub fn bytes(&self, cells: Cells, has_text: bool) -> (Vec<u8>, bool) {
        if cells == Cells::Characters {
            let columns = self.rest.as_bytes().chunks(4).map(character);
            return (columns.map_while(|byte| byte).collect(), false);
        }
        let (mut bytes, mut rest, mut before_gap, mut least_gap) =
            (Vec::new(), self.rest, None, usize::MAX);
        loop {
            let word = rest.trim_start();
            let gap = rest.len() - word.len();
            let is_apart = gap > 1 || has_text || word.starts_with(['|', '>']);
            if !bytes.is_empty() && is_apart && shows(word, &bytes) {
                return (bytes, true);
            }
            if !bytes.is_empty() && matches!(cells, Cells::Hex { .. }) {
                least_gap = least_gap.min(gap);
                before_gap = before_gap.or((gap > least_gap + 1).then_some(bytes.len()));
            }
            let (cell, after) =
                word.split_at(word.find([' ', '\t', '"', '`', '\'']).unwrap_or(word.len()));
            if push_cell(cell, cells, &mut bytes).is_none() {
                break;
            }
            rest = after;
        }
        bytes.truncate(before_gap.unwrap_or(bytes.len()));
        (bytes, false)
    }
}

fn push_cell(cell: &str, cells: Cells, bytes: &mut Vec<u8>) -> Option<()> {
    match cells {
        Cells::Hex { width, is_swapped } => {
            let is_hex =
                cell.len().is_multiple_of(2) && cell.bytes().all(|byte| byte.is_ascii_hexdigit());
            let start = (is_hex && (2..=width).contains(&cell.len())).then_some(bytes.len())?;
            bytes.extend(from_hex(cell));
            if is_swapped {
                bytes[start..].reverse();
            }
        }
        Cells::Numbers { radix, size } => {
            let is_padded = cell.len() == 3 * size;
            // Octal is always padded with zeros, and decimal bytes never are.
            let fits = match radix {
                2 => cell.len() == 8,
                8 => is_padded,
                _ => !is_padded || !cell.starts_with('0'),
            };
            let limit = 1 << (8 * size);
            let value = i32::from_str_radix(cell, radix)
                .ok()
                .filter(|it| fits && (-limit / 2..limit).contains(it))?;
            bytes.extend(&value.to_le_bytes()[..size]);
        }
        Cells::Characters => return None,
    }
    Some(())
}

pub(super) fn character(column: &[u8]) -> Option<u8> {
    match *column {
        [b' ', b' ', b' ', byte] => Some(byte),
        [b' ', b' ', b'\\', b'0'] => Some(0),
        [b' ', b' ', b'\\', letter] => crate::open::literal::control(letter.into()),
        [b' ', _, _, _] => u8::from_str_radix(str::from_utf8(&column[1..]).ok()?, 8).ok(),
        _ => None,
    }
}

/// Whether `column` is `bytes` as text. Spaces do not count, since pasting changes them.
fn shows(column: &str, bytes: &[u8]) -> bool {
    let matches = |column: &str| {
        let mut chars = column.chars().filter(|c| !c.is_whitespace());
        // Wireshark's streams show a space as a dot.
        let is_shown = |byte: u8| {
            byte != b' '
                || !column.trim_end().contains(' ') && column.trim_end().len() == bytes.len()
        };
        let agrees = bytes.iter().filter(|&&byte| is_shown(byte)).all(|&byte| {
            chars.next().is_some_and(|c| {
                if byte.is_ascii_graphic() {
                    c == char::from(byte)
                } else {
                    !c.is_ascii_alphanumeric()
                }
            })
        });
        agrees && chars.all(|c| noise::is_closing(c.encode_utf8(&mut [0; 4])))
    };
    // A long row would otherwise be compared once for each of its cells.
    bytes.len() <= 256
        && column.len() <= 4 * bytes.len() + 16
        && !column.is_empty()
        && (matches(column) || column.strip_prefix(['|', '>']).is_some_and(matches))
}
