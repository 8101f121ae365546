//! What a stream can show: colours, and a width to wrap at.

use anstream::stream::RawStream;
use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};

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
