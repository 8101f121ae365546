//! Where a command that writes batches puts them, and what it says afterwards.

use std::path::{Path, PathBuf};

use clap::Args;
use recordscope_core::finding::Finding;
use recordscope_core::ops::convert::{Chunk, Conversion};
use recordscope_core::source::ReadError;
use recordscope_core::text::{Count, Size};
use recordscope_native::{OutputFile, leave_nothing_on_signals};
use serde::Serialize;

use crate::args::is_dash;
use crate::console::Console;
use crate::failure::Failure;

#[derive(Args, Debug)]
pub(crate) struct OutputArgs {
    /// The file to write, which appears whole or not at all; - for standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,

    /// Replace that file if it exists, unless it is the input
    #[arg(long)]
    force: bool,

    /// Print the report as one JSON object
    #[arg(long)]
    pub json: bool,
}

impl OutputArgs {
    pub fn create(
        &self,
        inputs: &[impl AsRef<Path>],
        console: &Console,
    ) -> Result<Destination, Failure> {
        Destination::create(&self.output, inputs, self.force, console)
    }
}

/// Standard input may have been redirected from a file, which is then an input like any other.
pub(crate) fn on_disk(input: &Path) -> &Path {
    if is_dash(input) { Path::new("/dev/stdin") } else { input }
}

/// How the writing went.
pub(crate) struct Summary<'a> {
    pub batches: u64,
    pub records: u64,
    /// What the same batches took before.
    pub input_size: Option<u64>,
    pub is_refused: bool,
    pub findings: &'a [Finding],
}

pub(crate) struct Destination {
    pub name: String,
    /// `None` is standard output.
    file: Option<OutputFile>,
    size: u64,
}

impl Destination {
    pub fn create(
        path: &Path,
        inputs: &[impl AsRef<Path>],
        force: bool,
        console: &Console,
    ) -> Result<Self, Failure> {
        if is_dash(path) && console.look.width.is_some() {
            return Err(Failure::Usage(
                "batches are binary, and standard output is a terminal; name a file after -o"
                    .into(),
            ));
        }
        Self::unchecked(path, inputs, force)
    }

    /// The same for output that a terminal may get.
    pub fn unchecked(
        path: &Path,
        inputs: &[impl AsRef<Path>],
        force: bool,
    ) -> Result<Self, Failure> {
        let create = || {
            leave_nothing_on_signals();
            let inputs = Vec::from_iter(inputs.iter().map(|input| on_disk(input.as_ref())));
            OutputFile::create(path, &inputs, force)
        };
        let file = (!is_dash(path)).then(create).transpose()?;
        Ok(Self { name: path.display().to_string(), file, size: 0 })
    }

    pub fn write(&mut self, bytes: &[u8], console: &mut Console) -> Result<(), Failure> {
        self.size += bytes.len() as u64;
        match &mut self.file {
            Some(file) => Ok(file.write(bytes)?),
            None => console.write(bytes),
        }
    }

    pub fn take_all(
        &mut self,
        chunks: impl Iterator<Item = Result<Chunk, ReadError>>,
        total: Option<u64>,
        console: &mut Console,
    ) -> Result<(), Failure> {
        console.expect(total);
        for chunk in chunks {
            let chunk = chunk?;
            self.write(&chunk.bytes, console)?;
            console.progress(chunk.progress);
        }
        Ok(())
    }

    /// Returns whether it is a file, so that standard output is free for a report.
    pub fn keep_unless(self, is_refused: bool) -> Result<bool, Failure> {
        let is_file = self.file.is_some();
        self.file.filter(|_| !is_refused).map(OutputFile::commit).transpose()?;
        Ok(is_file)
    }

    /// Writes all of a conversion that passes over `total` bytes, and reports on it.
    pub fn fill(
        mut self,
        mut conversion: Conversion,
        total: Option<u64>,
        console: &mut Console,
    ) -> Result<(), Failure> {
        self.take_all(&mut conversion, total, console)?;
        let report = conversion.report();
        let (batches, records, input_size) =
            (report.batches, report.records, Some(report.input_size));
        self.conclude(
            &report,
            &Summary {
                batches,
                records,
                input_size,
                is_refused: report.refused,
                findings: &report.findings,
            },
            console,
        )
    }

    /// Keeps the file unless the work was refused, and prints `json` or its `summary`.
    pub fn conclude(
        self,
        json: &impl Serialize,
        summary: &Summary<'_>,
        console: &mut Console,
    ) -> Result<(), Failure> {
        let Some(file) = self.file else {
            summary.findings.iter().for_each(|finding| console.finding(finding));
            return Ok(());
        };
        if !summary.is_refused {
            file.commit()?;
        }
        console.report(json, summary.findings, |page| {
            let before = summary
                .input_size
                .filter(|&before| before != self.size)
                .map(|before| format!(", from {}", Size(before)));
            let (records, batches) =
                (Count(summary.records, "record"), Count(summary.batches, "batch"));
            let written = format!(
                "{}: {records} in {batches}, {}{}.",
                self.name,
                Size(self.size),
                before.unwrap_or_default()
            );
            match (summary.is_refused, summary.findings) {
                (true, _) => page.verdict(
                    page.look.error(),
                    "Refused:",
                    &format!("{} was not written.", self.name),
                ),
                (false, []) => page.verdict(page.look.good(), "Wrote", &written),
                (false, _) => page.verdict(page.look.warning(), "Wrote", &written),
            }
            page.findings(summary.findings);
        })
    }
}
