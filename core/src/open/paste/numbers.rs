//! Bytes as numbers: hex streams, spaced hex, SQL's literals, and the lists of programming languages.

use std::ops::Range;

use super::runs::{self, LINE_BREAK, Number};
use super::{Candidate, Candidates, Evidence, base64, noise};
use crate::log::Form;

/// A word of this many digits is a stream of hex, not one number.
const STREAM: usize = 16;
/// Fewer digits than this on a line with words are part of those words.
const INCIDENTAL: usize = 8;
/// A 64-bit number has at most this many digits.
const LONGEST_DECIMAL: usize = 20;
/// Spark's `show` cuts a cell after this many bytes.
const SHOWN_BY_SPARK: usize = 5;

pub(super) fn find(text: &str, found: &mut Candidates) {
    let text = &runs::without_code(text);
    runs::for_each(text, |numbers, separator| Run { text, numbers, separator }.offer(found));
}

#[derive(Clone, Copy)]
struct Run<'a> {
    text: &'a str,
    numbers: &'a [Number],
    separator: u8,
}

impl Run<'_> {
    fn span(self) -> Range<usize> {
        self.numbers[0].span().start..self.numbers[self.numbers.len() - 1].span().end
    }

    fn without(self, first: usize, last: usize) -> Option<Self> {
        let numbers = self.numbers.get(first..self.numbers.len().checked_sub(last)?)?;
        let is_stream = numbers.get(1..)?.iter().all(|number| number.starts_line);
        Some(Self {
            numbers,
            separator: if is_stream { LINE_BREAK } else { self.separator },
            ..self
        })
    }

    fn opening(self) -> &'static str {
        let before = noise::before(self.text, self.span().start).trim_end();
        let openings = ["<Buffer", "X'", "x'", "[", "{", "(", "<"];
        openings.into_iter().find(|opening| before.ends_with(opening)).unwrap_or_default()
    }

    fn offer(self, found: &mut Candidates) {
        if !self.opening().is_empty() {
            return self.candidate(Evidence::None).into_iter().for_each(|it| found.offer(it));
        }
        let run = self.without_words().unwrap_or(self);
        let (span, text) = (run.span(), self.text);
        let start = |number: &Number| number.digits(text).get(..8);
        let are_rows = run.separator == LINE_BREAK
            && run.numbers.len() > 1
            && run.numbers.iter().all(|it| it.len() > 8 && start(it) == start(&run.numbers[0]));
        if are_rows
            || run.numbers.len() > 1
                && run.numbers.iter().all(|it| it.has_prefix && it.len() >= STREAM)
        {
            // The cells of a query.
            let rows = run.numbers.chunks(1).take(2).map(|numbers| Self { numbers, ..run });
            let rows = rows.filter_map(|row| row.candidate(Evidence::Likely));
            return rows.chain(run.candidate(Evidence::Certain)).for_each(|it| found.offer(it));
        }
        // In `offset 42 00 00 07`, or after a time, the first numbers are not bytes.
        let first = if noise::has_words_before(text, span.start) { 2 } else { 0 };
        let last = usize::from(noise::has_words_after(text, span.end));
        let mut trims = (0..=first).flat_map(|first| (0..=last).map(move |last| (first, last)));
        let whole =
            trims.find_map(|(first, last)| run.without(first, last)?.candidate(Evidence::None));
        let is_labelled = noise::is_labelled(text, span.start)
            || noise::before(text, span.start).trim_end().ends_with(':');
        let needs = if is_labelled { Evidence::Certain } else { Evidence::Likely };
        let shorter = run.without(1, 0).filter(|_| first > 0).and_then(|run| run.candidate(needs));
        whole.into_iter().chain(shorter).for_each(|it| found.offer(it));
    }

    /// Leaves out the numbers that belong to a title, to a last line, or to words beside a stream.
    fn without_words(self) -> Option<Self> {
        let (span, count) = (self.span(), self.numbers.len());
        let digits = |numbers: &[Number]| numbers.iter().map(|it| it.len()).sum::<usize>();
        let is_border = |at: &usize| {
            let (previous, number) = (self.numbers[at - 1], self.numbers[*at]);
            number.starts_line || previous.len().max(number.len()) >= STREAM
        };
        let first = (1..count).find(is_border).filter(|&at| {
            let (previous, next) = (self.numbers[at - 1], self.numbers[at]);
            // Such as an offset or a time, which is unlike the bytes after it.
            let is_unlike = (4..STREAM).contains(&previous.len()) && previous.len() != next.len();
            let is_time = at == 1
                && previous.len() > INCIDENTAL
                && !next.starts_line
                && previous.digits(self.text).starts_with('1');
            match noise::has_words_before(self.text, span.start) {
                true => is_unlike || digits(&self.numbers[..at]) < INCIDENTAL,
                false => is_unlike && is_time,
            }
        });
        let last = (1..count).rfind(is_border).filter(|&at| {
            let is_beside = !self.numbers[at].starts_line && !noise::is_all(self.text, &span);
            let has_words = noise::has_words_after(self.text, span.end)
                && noise::ellipsis(self.text, span.end).is_none();
            digits(&self.numbers[at..]) < INCIDENTAL && (is_beside || has_words)
        });
        self.without(first.unwrap_or(0), last.map_or(0, |at| count - at))
    }

    fn candidate(self, least: Evidence) -> Option<Candidate> {
        let span = self.span();
        let mut cut = self.cut();
        // The last number of a print that was cut may lack digits.
        let is_partial = cut.is_some() && !self.text[span.end..].starts_with([' ', ',', '\n']);
        let is_list = self.separator != LINE_BREAK && self.numbers[0].len() <= 3;
        let run = self.without(0, usize::from(is_partial && is_list))?;
        let readings = run.readings();
        let size = readings.first()?.1.len();
        let is_odd = run.is_stream() && !run.digits().len().is_multiple_of(2);
        cut = cut.or(is_odd.then(|| "The hex has an odd number of digits.".into()));
        let is_doubtful =
            is_odd || cut.is_some() && size < INCIDENTAL && self.opening() != "<Buffer";
        let is_sparks = cut.is_some()
            && (self.opening(), self.separator) == ("[", b' ')
            && size >= SHOWN_BY_SPARK
            && run.all(|digits| digits.len() == 2);
        let needs = match () {
            () if is_sparks => Evidence::None,
            () if is_doubtful => Evidence::Likely,
            () => run.needs(size),
        };
        // `od` indents its lines, and its words are swapped.
        let is_indented = noise::before(self.text, span.start).rsplit('\n').next() == Some(" ");
        let has_default = run.starts_with_zeros()
            || !is_indented && readings.iter().any(|(form, _)| *form == Form::SwappedHex);
        Some(Candidate { span, readings, has_default, needs: needs.max(least), cut })
    }

    fn cut(self) -> Option<String> {
        let end = self.span().end;
        let rest = noise::just_after(self.text, end).trim_start_matches([' ', ',', '\n', '\t']);
        let is_open = !self.opening().is_empty() && (rest.is_empty() || rest.starts_with("```"));
        let mut words = rest.split([' ', ',', ':']).filter(|word| !word.is_empty());
        let is_byte =
            |word: &str| word.len() == 2 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
        let stray = words.next().filter(|word| word.len() == 2 && self.numbers[0].len() == 2);
        let stray = stray.filter(|_| words.take(2).filter(|word| is_byte(word)).count() == 2);
        noise::ellipsis(self.text, end).or(match stray {
            _ if is_open => Some("The list is never closed.".into()),
            _ if rest.starts_with("*\n") => Some("A `*` stands for repeated lines, and no address says how many; od's -v prints them.".into()),
            stray => stray.map(|word| format!("\"{word}\" in the middle of them is no hex.")),
        })
    }

    /// The clearer the syntax and the less else there is, the less the bytes have to prove.
    fn needs(self, size: usize) -> Evidence {
        let (span, opening) = (self.span(), self.opening());
        let is_all = noise::is_all(self.text, &span);
        let is_marked = self.numbers[0].has_prefix;
        let is_list = self.numbers.len() > 1 && self.numbers[0].len() <= 4;
        let is_number = self.digits().len() <= LONGEST_DECIMAL
            && self.digits().bytes().all(|byte| byte.is_ascii_digit())
            && !(is_all && self.starts_with_zeros() && size == size_of::<i64>());
        let label = noise::label(self.text, span.start);
        let is_typed = ["Buffer", "byte", "uint8", "vec", "from"].contains(&label)
            || label == "data" && self.text.contains("Buffer");
        match () {
            () if opening.len() > 1 || is_typed && !opening.is_empty() => Evidence::None,
            () if is_all && (is_marked || is_list && (size >= 4 || !opening.is_empty())) => {
                Evidence::None
            }
            () if is_all && !is_number && size >= 4 => Evidence::None,
            () if size < INCIDENTAL => {
                if is_marked && is_list && size > 2 {
                    Evidence::None
                } else {
                    Evidence::Likely
                }
            }
            () if is_list || is_marked && size > INCIDENTAL => Evidence::None,
            () if is_number => Evidence::Likely,
            () => Evidence::Plausible,
        }
    }

    fn digits(self) -> String {
        self.numbers.iter().map(|number| number.digits(self.text)).collect()
    }

    /// Whether it is one word of hex, perhaps wrapped.
    fn is_stream(self) -> bool {
        self.separator == LINE_BREAK
            && (self.numbers.len() == 1 || self.numbers[0].len() >= INCIDENTAL)
    }

    /// Hex of a frame, a size or a small number does that, and base64 all but never.
    fn starts_with_zeros(self) -> bool {
        self.is_stream() && self.numbers[0].digits(self.text).starts_with("0000")
    }

    fn all(self, test: impl Fn(&str) -> bool) -> bool {
        self.numbers.iter().all(|number| test(number.digits(self.text)))
    }

    /// Each number as one byte, signed or not.
    fn each(self, radix: u32) -> Option<Vec<u8>> {
        let byte = |number: &Number| {
            let radix = if number.has_prefix { 16 } else { radix };
            let value = u8::from_str_radix(number.digits(self.text), radix).ok()?;
            if number.is_negative {
                (value <= 128).then(|| value.wrapping_neg())
            } else {
                Some(value)
            }
        };
        self.numbers.iter().map(byte).collect()
    }

    fn readings(self) -> Vec<(Form, Vec<u8>)> {
        let (first, count) = (self.numbers[0], self.numbers.len());
        let has_prefix = self.numbers.iter().any(|number| number.has_prefix);
        if has_prefix && self.numbers.iter().all(|it| it.len() <= if it.has_prefix { 2 } else { 3 })
        {
            return Vec::from_iter(self.each(10).map(|bytes| (Form::Hex, bytes)));
        }
        let is_signed = self.numbers.iter().any(|number| number.is_negative);
        let is_list = count > 1 && !b":-".contains(&self.separator);
        let has_letters = !self.all(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()));
        let is_unpadded = self.all(|digits| digits == "0" || !digits.starts_with('0'));
        let is_bare_stream = self.is_stream() && !has_prefix && self.opening().len() < 2;
        let joined = (!is_signed
            && (self.is_stream() || self.all(|it| it.len().is_multiple_of(2))))
        .then(|| from_hex(&self.digits()));
        // Rust's `{:x?}` and Java's `toHexString` write no leading zero.
        let is_short_hex =
            has_letters && is_unpadded && !is_signed && self.all(|digits| digits.len() <= 2);
        let hex = joined.clone().or_else(|| self.each(16).filter(|_| is_short_hex));
        let is_padded = count > 1 && !is_unpadded && self.all(|digits| digits.len() == 3);
        let is_decimal = is_list && (is_unpadded || is_padded) && self.opening() != "<Buffer";
        let words =
            |width| count > 1 && !first.has_prefix && self.all(|digits| digits.len() == width);
        let octal_words = || {
            let words =
                self.numbers.iter().map(|it| u16::from_str_radix(it.digits(self.text), 8).ok());
            Some(
                words.collect::<Option<Vec<_>>>()?.into_iter().flat_map(u16::to_le_bytes).collect(),
            )
        };
        let as_base64 =
            || base64::decode(&self.digits()).filter(|(_, is_whole)| *is_whole).map(|it| it.0);
        let readings = [
            (Form::Hex, hex),
            (Form::SwappedHex, joined.filter(|_| words(4)).map(swapped)),
            (Form::Decimal, is_decimal.then(|| self.each(10)).flatten()),
            (
                Form::Octal,
                if is_padded { self.each(8) } else { words(6).then(octal_words).flatten() },
            ),
            (Form::Base64, is_bare_stream.then(as_base64).flatten()),
        ];
        readings.into_iter().filter_map(|(form, bytes)| Some((form, bytes?))).collect()
    }
}

/// A last odd digit is left out.
pub(super) fn from_hex(digits: &str) -> Vec<u8> {
    let value = |digit: u8| char::from(digit).to_digit(16).unwrap_or(0) as u8;
    digits
        .as_bytes()
        .as_chunks()
        .0
        .iter()
        .map(|&[high, low]| value(high) << 4 | value(low))
        .collect()
}

fn swapped(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.chunks_mut(2).for_each(<[u8]>::reverse);
    bytes
}
