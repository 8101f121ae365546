//! The building blocks of a report.

use std::fmt::Write;

use anstyle::Style;
use recordscope_core::finding::Finding;
use recordscope_core::source::Origin;
use recordscope_core::text::{Timestamp, escape, json_line};
use serde::Serialize;
use textwrap::core::display_width;

use super::Look;
use crate::console::Console;
use crate::failure::Failure;

#[derive(Clone, Copy)]
pub(crate) enum Align {
    Left,
    Right,
}

/// Text being laid out. What comes from the data must be escaped before it gets here, except in
/// findings and verdicts.
pub(crate) struct Page {
    pub look: Look,
    text: String,
}

impl Page {
    pub fn new(look: Look) -> Self {
        Self { look, text: String::new() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn json(&mut self, value: &impl Serialize) {
        self.text += &json_line(value);
    }

    pub fn line(&mut self, line: &str) {
        self.text += line.trim_end();
        self.text.push('\n');
    }

    /// Wraps on a terminal. Later lines are indented by `hanging`.
    pub fn paragraph(&mut self, hanging: usize, text: &str) {
        let indent = " ".repeat(hanging);
        let options = |width| {
            let options =
                textwrap::Options::new(width).subsequent_indent(&indent).break_words(false);
            options.word_splitter(textwrap::WordSplitter::NoHyphenation)
        };
        self.line(
            &self
                .look
                .width
                .map_or_else(|| text.into(), |width| textwrap::fill(text, options(width))),
        );
    }

    /// The first line of a report.
    pub fn verdict(&mut self, style: Style, word: &str, rest: &str) {
        self.paragraph(2, &format!("{style}{word}{style:#} {}", escape(rest)));
    }

    /// Names one report among several. A line break before the name sets it off from the last.
    pub fn title(&mut self, title: Option<&str>) {
        let strong = self.look.strong();
        title.inspect(|title| self.line(&format!("{strong}{title}{strong:#}")));
    }

    pub fn heading(&mut self, title: &str) {
        let strong = self.look.strong();
        self.line(&format!("\n{strong}{title}{strong:#}"));
    }

    /// Labels and their values, one under the other.
    pub fn facts(&mut self, facts: &[(&str, String)]) {
        let (faint, width) =
            (self.look.faint(), facts.iter().map(|(label, _)| label.len()).max().unwrap_or(0));
        for (label, value) in facts {
            self.paragraph(width + 4, &format!("  {faint}{label:width$}{faint:#}  {value}"));
        }
    }

    pub fn table(&mut self, columns: &[(&str, Align)], rows: &[Vec<String>]) {
        let faint = self.look.faint();
        let titles = columns.iter().map(|(title, _)| format!("{faint}{title}{faint:#}")).collect();
        let rows: Vec<&Vec<String>> = [&titles].into_iter().chain(rows).collect();
        let widths: Vec<usize> = (0..columns.len())
            .map(|at| rows.iter().map(|row| display_width(&row[at])).max().unwrap_or(0))
            .collect();
        for row in rows {
            let mut line = String::new();
            for ((cell, width), (_, align)) in row.iter().zip(&widths).zip(columns) {
                let gap = " ".repeat(width - display_width(cell));
                let _ = match align {
                    Align::Left => write!(line, "  {cell}{gap}"),
                    Align::Right => write!(line, "  {gap}{cell}"),
                };
            }
            self.line(&line);
        }
    }

    pub fn finding(&mut self, finding: &Finding) {
        let style = if finding.is_error() { self.look.error() } else { self.look.warning() };
        let (severity, code, place) =
            (finding.severity.name(), finding.code.name(), finding.place());
        self.paragraph(2, &format!("{style}{severity}[{code}]{style:#} {}", escape(&place)));
        self.paragraph(2, &format!("  {}", escape(&finding.message)));
        let kafka = finding.kafka.iter().map(|kafka| ("Kafka", escape(kafka).into()));
        self.facts(&kafka.chain([("Fix", escape(&finding.fix).into())]).collect::<Vec<_>>());
    }

    /// Each after an empty line.
    pub fn findings(&mut self, findings: &[Finding]) {
        for finding in findings {
            self.line("");
            self.finding(finding);
        }
    }
}

/// Puts column titles above a list that streams, in a folder each file's name, and in a capture
/// each call.
pub(crate) struct Listing {
    titles: &'static str,
    names_files: bool,
    current_file: Option<Option<String>>,
    current_call: Option<String>,
}

impl Listing {
    pub fn new(titles: &'static str, names_files: bool) -> Self {
        Self { titles, names_files, current_file: None, current_call: None }
    }

    pub fn write(
        &mut self,
        console: &mut Console,
        rows: &[u8],
        origin: &Origin,
    ) -> Result<(), Failure> {
        if !console.json && !rows.is_empty() && self.current_file.as_ref() != Some(&origin.file) {
            let (mut page, strong, faint) =
                (Page::new(console.look), console.look.strong(), console.look.faint());
            if self.current_file.replace(origin.file.clone()).is_some() {
                page.line("");
            }
            if let Some(file) = origin.file.as_deref().filter(|_| self.names_files) {
                page.line(&format!("{strong}{}{strong:#}", escape(file)));
            }
            page.line(&format!("{faint}{}{faint:#}", self.titles));
            console.write(page.text().as_bytes())?;
        }
        let call = (!console.json && !rows.is_empty()).then(|| describe_call(origin)).flatten();
        if let Some(call) = call.filter(|call| self.current_call.as_ref() != Some(call)) {
            let strong = console.look.strong();
            console.write(format!("{strong}{}{strong:#}\n", escape(&call)).as_bytes())?;
            self.current_call = Some(call);
        }
        console.write(rows)
    }
}

fn describe_call(origin: &Origin) -> Option<String> {
    let call = origin.call.as_ref()?;
    let topic = origin.topic.as_ref().or(call.topic_id.as_ref())?;
    let mut text = format!("{topic}-{}, {} v{}", origin.partition?, call.api, call.api_version);
    text.extend(call.client_id.as_ref().map(|id| format!(" by {id}")));
    text.extend(call.frame.map(|frame| format!(", frame {frame}")));
    text.extend(call.time.map(|time| format!(" at {}", Timestamp(time))));
    Some(text)
}
