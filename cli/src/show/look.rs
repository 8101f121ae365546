//! What a stream can show: colours, and a width to wrap at.

use anstream::stream::RawStream;
use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use textwrap::core::Word;
use textwrap::{WordSeparator, WordSplitter};

/// Longer lines are hard to read, however wide the terminal.
const MAX_WIDTH: usize = 110;

/// Without colours, every style is the one that prints nothing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Look {
    pub is_coloured: bool,
    /// `None` unless it is a terminal: piped text is neither wrapped nor cut.
    pub width: Option<usize>,
}

impl Look {
    pub fn of(stream: &impl RawStream) -> Self {
        let width = stream.is_terminal().then(|| textwrap::termwidth().clamp(40, MAX_WIDTH));
        Self { is_coloured: AutoStream::choice(stream) != ColorChoice::Never, width }
    }

    /// Breaks the rows that a terminal is too narrow for, after a comma or a space. The terminal
    /// itself would break them anywhere, even in a number.
    pub fn wrapped(self, rows: Vec<u8>) -> Vec<u8> {
        const INDENT: &str = "            ";
        if self.width.is_none() || rows.is_empty() {
            return rows;
        }
        let options = textwrap::Options::new(textwrap::termwidth().max(40))
            .subsequent_indent(INDENT)
            .word_splitter(WordSplitter::NoHyphenation)
            .word_separator(WordSeparator::Custom(words));
        let rows = String::from_utf8_lossy(&rows);
        String::from_iter(rows.lines().map(|row| textwrap::fill(row, &options) + "\n")).into()
    }

    fn style(self, style: Style) -> Style {
        if self.is_coloured { style } else { Style::new() }
    }

    pub fn strong(self) -> Style {
        self.style(Style::new().bold())
    }

    pub fn faint(self) -> Style {
        self.style(Style::new().dimmed())
    }

    pub fn accent(self) -> Style {
        self.style(AnsiColor::Cyan.on_default())
    }

    pub fn good(self) -> Style {
        self.style(AnsiColor::Green.on_default().bold())
    }

    pub fn warning(self) -> Style {
        self.style(AnsiColor::Yellow.on_default().bold())
    }

    pub fn error(self) -> Style {
        self.style(AnsiColor::Red.on_default().bold())
    }
}

/// Each ends after its spaces, after a comma, or after a key of JSON.
fn words(line: &str) -> Box<dyn Iterator<Item = Word<'_>> + '_> {
    let bytes = line.as_bytes();
    let is_start = move |&at: &usize| match (&bytes[..at], bytes.get(at)) {
        (_, None) => true,
        (_, Some(b' ')) => false,
        ([.., b' ' | b','] | [.., b'"', b':'], _) => true,
        _ => false,
    };
    let mut start = 0;
    let word = move |end| Word::from(&line[std::mem::replace(&mut start, end)..end]);
    Box::new((1..=line.len()).filter(is_start).map(word))
}
