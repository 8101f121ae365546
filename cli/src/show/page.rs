//! The building blocks of a report.

use std::fmt::Write;

use recordscope_core::api::{Tone, Verdict, merge_repeats};
use recordscope_core::finding::Finding;
use recordscope_core::text::{escape, json_line};
use serde::Serialize;
use textwrap::core::display_width;

use super::Look;

#[derive(Clone, Copy)]
pub(crate) enum Align {
    Left,
    Right,
}

/// Text being laid out. What comes from the data must be escaped before it gets here, except in
/// findings and verdicts.
pub(crate) struct Page {
    pub look: Look,
    /// Whether the report is one of several, and so goes without its long tables.
    pub is_brief: bool,
    text: String,
}

impl Page {
    pub fn new(look: Look) -> Self {
        Self { look, is_brief: false, text: String::new() }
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
    pub fn verdict(&mut self, Verdict { tone, title, text }: &Verdict) {
        let style = match tone {
            Tone::Plain => self.look.strong(),
            Tone::Good => self.look.good(),
            Tone::Warning => self.look.warning(),
            Tone::Error => self.look.error(),
        };
        self.paragraph(2, &format!("{style}{title}{style:#} {}", escape(text)));
    }

    /// Names one part among several.
    pub fn title(&mut self, title: &str, follows_another: bool) {
        let (strong, gap) = (self.look.strong(), if follows_another { "\n" } else { "" });
        self.line(&format!("{strong}{gap}{title}{strong:#}"));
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
        let (severity, code, cases) =
            (finding.severity.name(), finding.code.name(), &finding.cases);
        // Its examples have the places.
        let place = cases.as_ref().map_or(finding.place(), |it| it.kind.unwrap_or_default().into());
        self.paragraph(2, &format!("{style}{severity}[{code}]{style:#} {}", escape(&place)));
        self.paragraph(2, &format!("  {}", escape(&finding.message)));
        let mut facts = Vec::from_iter(finding.kafka.iter().map(|kafka| ("Kafka", kafka.clone())));
        if let Some(cases) = cases {
            for (title, example) in
                ["Examples"].into_iter().chain(std::iter::repeat("")).zip(&cases.examples)
            {
                facts.push((title, format!("{}: {}", example.place(), example.text)));
            }
            facts.push(("Cause", cases.likely_cause.clone()));
        }
        facts.push(("Fix", finding.fix.clone()));
        self.facts(&Vec::from_iter(
            facts.iter().map(|(title, text)| (*title, escape(text).into())),
        ));
    }

    /// At most `most` findings, so that the verdict stays on the screen.
    pub fn first_findings(&mut self, findings: &[Finding], most: usize) {
        self.findings(&findings[..findings.len().min(most)]);
        self.note_rest(findings.len(), most);
    }

    /// The same, with a finding that repeats over partitions shown once.
    pub fn merged_findings(&mut self, findings: &[Finding], most: usize) {
        let merged = merge_repeats(findings);
        for repeated in merged.iter().take(most) {
            self.findings(std::slice::from_ref(repeated.first));
            if let Some(elsewhere) = repeated.elsewhere() {
                self.paragraph(2, &format!("  {} --json has each.", escape(&elsewhere)));
            }
        }
        self.note_rest(merged.len(), most);
    }

    fn note_rest(&mut self, count: usize, most: usize) {
        if count > most {
            self.line(&format!("\nThese are the first {most} findings; --json lists more."));
        }
    }

    /// Each after an empty line.
    pub fn findings(&mut self, findings: &[Finding]) {
        for finding in findings {
            self.line("");
            self.finding(finding);
        }
    }
}
