//! Standard output for data; standard error for findings, notes and progress; and the exit status.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressStyle};
use recordscope_core::api::{Error, Filter, Listing, OpenOptions, PerPartition, Run, Step};
use recordscope_core::finding::Finding;
use recordscope_core::text::escape;
use recordscope_native::Input;

use crate::failure::Failure;
use crate::show::{Look, Page, Show, Titles};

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

    /// Runs a command to its end. Shows its progress, and hands each step to `take`.
    pub fn drive<O: 'static, R: 'static>(
        &mut self,
        mut run: Run<O, R>,
        mut take: impl FnMut(&mut Self, Step<O>) -> Result<(), Failure>,
    ) -> Result<R, Failure> {
        self.hide_progress();
        while let Some(step) = run.step()? {
            let done = step.progress;
            take(self, step)?;
            self.show_progress(done, run.total());
        }
        Ok(run.finish()?)
    }

    /// Runs a command, and prints its report on `subject`.
    pub fn answer<R: Show + 'static>(
        &mut self,
        run: Run<(), R>,
        subject: &str,
    ) -> Result<(), Failure> {
        let report = self.drive(run, |_, _| Ok(()))?;
        self.report(&report, subject)
    }

    /// The same for a command that may refuse to start, which is a finding and no wrong usage.
    pub fn answer_unless_refused<R: Show + 'static>(
        &mut self,
        run: Result<Run<(), R>, Error>,
        subject: &str,
    ) -> Result<(), Failure> {
        if let Err(Error::Refused(refusal)) = &run {
            self.finding(refusal);
            return Ok(());
        }
        self.answer(run?, subject)
    }

    /// Runs a command, and prints its report on each partition.
    pub fn answer_each<R: Show + 'static>(
        &mut self,
        run: Run<(), PerPartition<R>>,
    ) -> Result<(), Failure> {
        let PerPartition { reports, findings, .. } = self.drive(run, |_, _| Ok(()))?;
        findings.iter().for_each(|finding| self.finding(finding));
        for (number, (path, report)) in reports.iter().enumerate() {
            let mut page = Page::new(self.look);
            page.is_brief = reports.len() > 1;
            if let Some(path) = path.as_ref().filter(|_| page.is_brief && !self.json) {
                page.title(&escape(path), number > 0);
            }
            self.print(page, report, "")?;
        }
        Ok(())
    }

    /// Prints the rows of a listing under `titles`, and its findings beside them.
    pub fn list(
        &mut self,
        listing: Listing<Vec<u8>>,
        titles: &'static str,
        input: &Input,
    ) -> Result<(), Failure> {
        let (mut titles, look) = (Titles::new(titles, input.log()), self.look);
        match self.json {
            true => self.pass_on(listing),
            false => self.pass_on(
                listing.map(move |rows, origin| look.wrapped(titles.above(rows, origin, look))),
            ),
        }
    }

    /// Prints the output of a listing as it comes, and its findings beside it.
    pub fn pass_on(&mut self, listing: Listing<Vec<u8>>) -> Result<(), Failure> {
        self.drive(listing, |console, step| {
            console.write(&step.output)?;
            console.stdout.flush().map_err(Failure::Stdout)?;
            step.finding.iter().for_each(|finding| console.finding(finding));
            Ok(())
        })
    }

    /// Prints a report, as JSON or for people.
    pub fn report(&mut self, report: &impl Show, subject: &str) -> Result<(), Failure> {
        self.print(Page::new(self.look), report, subject)
    }

    /// Prints a report on standard error, for when standard output holds data.
    pub fn report_aside(&mut self, report: &impl Show, subject: &str) {
        self.hide_progress();
        print_aside(&self.lay_out(Page::new(self.error_look), report, subject));
    }

    fn print(&mut self, page: Page, report: &impl Show, subject: &str) -> Result<(), Failure> {
        let page = self.lay_out(page, report, subject);
        self.write(page.text().as_bytes())
    }

    fn lay_out(&mut self, mut page: Page, report: &impl Show, subject: &str) -> Page {
        self.heed(report.findings());
        if self.json {
            page.json(&report.headlined());
        } else {
            page.verdict(&report.verdict(subject));
            report.show(&mut page);
        }
        page
    }

    /// Points out the flags that cannot be meant as they were typed, and returns `filter`.
    pub fn checked(&self, filter: Filter, input: &Input, decodes: bool) -> Filter {
        input.doubts(&filter, decodes).iter().for_each(|doubt| self.note(doubt));
        filter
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

    fn show_progress(&mut self, done: u64, total: Option<u64>) {
        if self.bar.is_none() && self.quiet_since.elapsed() > PATIENCE && io::stderr().is_terminal()
        {
            self.bar = Some(progress_bar(total));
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
