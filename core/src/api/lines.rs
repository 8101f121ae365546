//! `build` of lines of text.

use std::io::{self, BufRead, Read};

use super::{BuildReport, Run, assembler};
use crate::error::Error;
use crate::limits::LARGEST_BATCH_SIZE;
use crate::ops::build::{Assembler, BuildOptions, Parts};
use crate::scan::Step;
use crate::source::ReadError;
use crate::task::Task;

/// Writes batches from lines of JSON or text. `name` is what errors call them.
pub fn build(
    lines: impl BufRead + Send + 'static,
    name: String,
    size: Option<u64>,
    (options, parts): (BuildOptions, Parts),
) -> Result<Run<Vec<u8>, BuildReport>, Error> {
    let (assembler, (line, done, report)) = (Some(assembler(options)?), Default::default());
    Ok(Run::new(Building { lines, name, assembler, parts, line, done, report }, size))
}

struct Building<L> {
    lines: L,
    name: String,
    /// `None` after the last line or a refusal.
    assembler: Option<Assembler>,
    parts: Parts,
    line: Vec<u8>,
    done: u64,
    report: BuildReport,
}

impl<L: BufRead> Building<L> {
    fn read_line(&mut self) -> io::Result<usize> {
        self.line.clear();
        match self
            .lines
            .by_ref()
            .take(LARGEST_BATCH_SIZE as u64)
            .read_until(b'\n', &mut self.line)?
        {
            LARGEST_BATCH_SIZE => Err(io::Error::other("a line is longer than any batch can be")),
            length => Ok(length),
        }
    }
}

impl<L: BufRead + Send> Task for Building<L> {
    type Output = Vec<u8>;
    type Report = BuildReport;

    /// Reads lines until a batch is whole.
    fn step(&mut self) -> Result<Option<Step<Vec<u8>>>, Error> {
        let Some(mut assembler) = self.assembler.take() else { return Ok(None) };
        let mut bytes = Vec::new();
        let outcome = loop {
            let length = self
                .read_line()
                .map_err(|cause| ReadError { file: Some(self.name.clone()), cause })?;
            self.done += length as u64;
            if length == 0 {
                break assembler.finish(&mut bytes).map(|built| self.report.built = built);
            }
            let pushed = match self.parts.encodes() {
                false => assembler.push_line(&self.line, &mut bytes),
                true => {
                    match assembler.push_encoded_line(&self.line, &mut self.parts, &mut bytes) {
                        Err(Error::Refused(refusal)) => Err(refusal),
                        other => Ok(other?),
                    }
                }
            };
            if pushed.is_err() || !bytes.is_empty() {
                self.assembler = pushed.is_ok().then_some(assembler);
                break pushed;
            }
        };
        self.report.size += bytes.len() as u64;
        if let Err(refusal) = outcome {
            self.report = BuildReport { findings: vec![*refusal], ..BuildReport::default() };
            return Ok(None);
        }
        Ok(Some(Step::at(self.done, bytes)))
    }

    fn report(self: Box<Self>) -> BuildReport {
        self.report
    }
}
