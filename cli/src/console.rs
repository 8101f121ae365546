//! Standard output for data; standard error for findings, notes and progress; and the exit status.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressStyle};
use recordscope_core::finding::Finding;
use recordscope_core::open::OpenOptions;
use recordscope_core::scan::{Step, Stream};
use recordscope_core::source::{Origin, ReadError};
use recordscope_core::text::escape;
use serde::Serialize;

use crate::failure::Failure;
use crate::show::{Look, Page};

/// Work that is over sooner than this shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(400);

pub(crate) struct Console {
    /// How text for standard output should look.
    pub look: Look,
    /// Whether reports and findings are JSON.
    pub json: bool,
    stdout: AutoStream<io::Stdout>,
    error_look: Look,
    has_seen_error: bool,
    /// The bytes that the current work passes over.
    total: Option<u64>,
    quiet_since: Instant,
    bar: Option<ProgressBar>,
}

impl Console {
    pub fn new() -> Self {
        let look = Look::of(&io::stdout());
        // Uncoloured text is written without styles, so nothing has to be stripped from it.
        let stdout = AutoStream::new(
            io::stdout(),
            if look.is_coloured { ColorChoice::Always } else { ColorChoice::AlwaysAnsi },
        );
        let error_look = Look::of(&io::stderr());
        Self {
            look,
            json: false,
            stdout,
            error_look,
            has_seen_error: false,
            total: None,
            quiet_since: Instant::now(),
            bar: None,
        }
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        if self.look.width.is_some() && !bytes.is_empty() {
            self.hide_progress();
        }
        self.stdout.write_all(bytes).map_err(Failure::Stdout)
    }

    /// Prints a command's one answer, as JSON or as `draw` lays it out.
    pub fn report(
        &mut self,
        report: &impl Serialize,
        findings: &[Finding],
        draw: impl FnOnce(&mut Page),
    ) -> Result<(), Failure> {
        let page = self.lay_out(self.look, report, findings, draw);
        self.write(page.text().as_bytes())
    }

    /// The same on standard error, for when standard output holds data.
    pub fn report_aside(
        &mut self,
        report: &impl Serialize,
        findings: &[Finding],
        draw: impl FnOnce(&mut Page),
    ) {
        self.hide_progress();
        print_aside(&self.lay_out(self.error_look, report, findings, draw));
    }

    fn lay_out(
        &mut self,
        look: Look,
        report: &impl Serialize,
        findings: &[Finding],
        draw: impl FnOnce(&mut Page),
    ) -> Page {
        self.heed(findings);
        let mut page = Page::new(look);
        if self.json {
            page.json(report)
        } else {
            draw(&mut page)
        };
        page
    }

    /// Hands the output of each step to `take`, and prints its finding and the progress.
    pub fn follow<T>(
        &mut self,
        steps: Stream<Step<T>>,
        total: Option<u64>,
        mut take: impl FnMut(&mut Self, T, &Origin) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        self.expect(total);
        for step in steps {
            let step = step?;
            take(self, step.output, &step.origin)?;
            step.finding.iter().for_each(|finding| self.finding(finding));
            self.progress(step.progress);
        }
        Ok(())
    }

    /// Runs a scan whose items are the bytes done so far, of `total`.
    pub fn wait_for(
        &mut self,
        mut scan: impl Iterator<Item = Result<u64, ReadError>>,
        total: Option<u64>,
    ) -> Result<(), Failure> {
        self.expect(total);
        Ok(scan.try_for_each(|done| done.map(|done| self.progress(done)))?)
    }

    /// Prints a finding beside a list.
    pub fn finding(&mut self, finding: &Finding) {
        self.has_seen_error |= finding.is_error();
        self.hide_progress();
        let mut page = Page::new(self.error_look);
        if self.json {
            page.json(finding)
        } else {
            page.finding(finding)
        };
        print_aside(&page);
    }

    /// Lets findings that are printed some other way decide the exit status.
    pub fn heed(&mut self, findings: &[Finding]) {
        self.has_seen_error |= findings.iter().any(Finding::is_error);
    }

    /// Prints to standard error as it is.
    pub fn write_aside(&self, text: &str) {
        let _ = io::stderr().write_all(text.as_bytes());
    }

    /// Tells a person something that is not about the data.
    pub fn note(&self, text: &str) {
        self.aside("note", text);
    }

    fn aside(&self, label: &str, text: &str) {
        let mut page = Page::new(self.error_look);
        let style = if label == "error" { page.look.error() } else { page.look.warning() };
        page.paragraph(0, &format!("{style}{label}:{style:#} {}", escape(text)));
        print_aside(&page);
    }

    /// Starts on work that passes over `total` bytes.
    pub fn expect(&mut self, total: Option<u64>) {
        self.hide_progress();
        self.total = total;
    }

    pub fn progress(&mut self, done: u64) {
        if self.bar.is_none() && self.quiet_since.elapsed() > PATIENCE && io::stderr().is_terminal()
        {
            self.bar = Some(progress_bar(self.total));
        }
        self.bar.iter().for_each(|bar| bar.set_position(done.max(bar.position())));
    }

    fn hide_progress(&mut self) {
        self.quiet_since = Instant::now();
        self.bar.take().inspect(|bar| bar.finish_and_clear());
    }

    /// Returns the exit status.
    pub fn finish(mut self, result: Result<(), Failure>) -> u8 {
        self.hide_progress();
        match result.and_then(|()| self.stdout.flush().map_err(Failure::Stdout)) {
            Err(failure) if !failure.is_closed_pipe() => {
                self.aside("error", &failure.to_string());
                2
            }
            _ => self.has_seen_error.into(),
        }
    }
}

/// There is nowhere to report that standard error is closed.
fn print_aside(page: &Page) {
    let _ = anstream::stderr().write_all(page.text().as_bytes());
}

/// Shows on a terminal how far an archive has been unpacked, if that takes long.
pub(crate) fn unpacking_bar(options: &mut OpenOptions) -> ProgressBar {
    let (bar, start) = (progress_bar(None), Instant::now());
    let shown = bar.clone();
    options.on_progress = Some(Arc::new(move |done| {
        if start.elapsed() > PATIENCE && !shown.is_finished() {
            shown.set_position(done);
        }
        Ok(())
    }));
    bar
}

fn progress_bar(total: Option<u64>) -> ProgressBar {
    let (bar, template) = match total {
        Some(total) => (ProgressBar::new(total), "{wide_bar} {bytes} of {total_bytes}, {eta} left"),
        None => (ProgressBar::no_length(), "{spinner} {bytes} read"),
    };
    bar.with_style(
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()),
    )
}
