//! Finds the runs of numbers in a text: words of digits with the same separator between them.

use std::ops::Range;

/// The separator of a run that has had only line breaks so far.
pub(super) const LINE_BREAK: u8 = b'\n';
const CASTS: [&str; 6] =
    ["(byte)", "(char)", "(uint8_t)", "(unsigned char)", " as u8", ".toByte()"];

/// A number's digits, without its prefix and its suffix. Small, since a text can hold millions.
#[derive(Clone, Copy)]
pub(super) struct Number {
    start: u32,
    end: u32,
    /// The length of its sign and its `0x` or `\x`, and of a suffix such as `u8`.
    affixes: (u8, u8),
    pub is_negative: bool,
    pub has_prefix: bool,
    pub starts_line: bool,
}

impl Number {
    pub fn digits(self, text: &str) -> &str {
        &text[self.start as usize..self.end as usize]
    }

    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    pub fn span(self) -> Range<usize> {
        self.start as usize - usize::from(self.affixes.0)
            ..self.end as usize + usize::from(self.affixes.1)
    }

    fn parse(text: &str, word: Range<usize>) -> Option<Self> {
        let (before, whole) = (&text.as_bytes()[..word.start], &text[word.clone()]);
        let bare = whole.strip_suffix("u8").or(whole.strip_suffix("i8"));
        let bare = bare.map_or(whole, |bare| bare.trim_end_matches('_'));
        let backslashes = before.iter().rev().take(2).take_while(|&&byte| byte == b'\\').count();
        // PostgreSQL's one `\x` before many digits. With two digits it is an escape.
        let of_sql = bare.strip_prefix('x').filter(|digits| {
            backslashes > 0
                && digits.len() > 2
                && !text[word.end..].starts_with('\\')
                && !before[..before.len() - backslashes]
                    .last()
                    .is_some_and(u8::is_ascii_alphanumeric)
        });
        let digits = bare.strip_prefix("0x").or(bare.strip_prefix("0X")).or(of_sql);
        let (has_prefix, digits) = (digits.is_some(), digits.unwrap_or(bare));
        let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_negative = match before {
            [.., previous, b'-'] => {
                !previous.is_ascii_alphanumeric() && *previous != b'-' && digits.len() <= 3
            }
            _ => before == b"-",
        };
        let end = word.start + bare.len();
        let lead = bare.len() - digits.len()
            + usize::from(is_negative)
            + of_sql.map_or(0, |_| backslashes);
        (is_number && (backslashes == 0 || of_sql.is_some())).then_some(Self {
            start: u32::try_from(end - digits.len()).ok()?,
            end: u32::try_from(end).ok()?,
            affixes: (lead as u8, u8::try_from(whole.len() - bare.len()).ok()?),
            is_negative,
            has_prefix,
            starts_line: false,
        })
    }
}

/// Blanks the casts and comments of source code, and has numbers for its characters. Positions stay as they are.
pub(super) fn without_code(text: &str) -> String {
    let blank = |part: &str| {
        part.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect::<String>()
    };
    let mut text =
        CASTS.iter().fold(text.to_owned(), |text, cast| text.replace(cast, &blank(cast)));
    let (is_of_bytes, mut at) = (text.contains("0x") || text.contains("byte"), 0);
    while let Some(start) = text[at..].find('\'').map(|found| at + found).filter(|_| is_of_bytes) {
        let character = crate::open::literal::character(&text[start..]);
        let is_item = |&(_, length): &(u8, usize)| {
            text[start + length..].trim_start().starts_with([',', '}', ']'])
        };
        at = start + 1;
        if let Some((byte, length)) = character.filter(is_item) {
            text.replace_range(start..start + length, &format!("{byte:>length$}"));
        }
    }
    for (opening, closing) in [("/* ", "*/"), (" // ", "\n"), ("\t// ", "\n")] {
        let mut at = 0;
        while let Some(start) = text[at..].find(opening).map(|found| at + found) {
            let Some(length) = text[start..].find(closing) else { break };
            at = start + length + closing.len();
            let blanked = blank(&text[start..at]);
            text.replace_range(start..at, &blanked);
        }
    }
    text
}

/// Shows `visit` each run, and its separator.
pub(super) fn for_each(text: &str, mut visit: impl FnMut(&[Number], u8)) {
    let (mut run, mut separator) = (Vec::<Number>::new(), LINE_BREAK);
    for word in words(text) {
        let number = Number::parse(text, word);
        let gap = number
            .zip(run.last())
            .and_then(|(number, last)| text.get(last.span().end..number.span().start));
        let number = number
            .map(|it| Number { starts_line: gap.is_some_and(|gap| gap.contains('\n')), ..it });
        let next = gap.and_then(separator_of).filter(|&next| {
            // Dates and times have these too.
            ![next, separator].iter().any(|it| b":-".contains(it))
                || number.is_some_and(|it| it.len() <= 2)
        });
        let ends_date = next == Some(LINE_BREAK) && b":-".contains(&separator) && run.len() <= 3;
        let next = next.filter(|_| !ends_date);
        match next {
            Some(next) if next == separator || next == LINE_BREAK => {}
            Some(next) if separator == LINE_BREAK && (run.len() == 1 || next == b' ') => {
                separator = next
            }
            _ => {
                // In `42 0, 0, 7` the first zero belongs to the list.
                let moved =
                    run.pop_if(|last| next.is_some() && (separator == b' ' || last.starts_line));
                if !run.is_empty() {
                    visit(&run, separator);
                }
                run.clear();
                run.extend(moved);
                separator = moved.and(next).unwrap_or(LINE_BREAK);
            }
        }
        run.extend(number);
    }
    if !run.is_empty() {
        visit(&run, separator);
    }
}

fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let (bytes, mut at) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = at + bytes[at..].iter().position(is_letter)?;
        at = start + bytes[start..].iter().take_while(|byte| is_letter(byte)).count();
        Some(start..at)
    })
}

fn separator_of(gap: &str) -> Option<u8> {
    let is_break = gap.contains('\n');
    // Source code breaks a long string with quotes, a plus or a backslash.
    let mark = gap.trim_matches(|c: char| c.is_whitespace() || is_break && "\"'+\\".contains(c));
    match mark.as_bytes() {
        [] => Some(if is_break { LINE_BREAK } else { b' ' }),
        [mark @ (b',' | b';')] => Some(*mark),
        [mark @ (b':' | b'-')] if is_break || gap.len() == 1 => Some(*mark),
        _ => None,
    }
}
