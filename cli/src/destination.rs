//! Where a command that writes puts its output, and what it says afterwards.

use std::path::{Path, PathBuf};

use clap::Args;
use recordscope_core::api::Run;
use recordscope_core::ops::salvage::Chunk;
use recordscope_native::{
    Addition, OutputFile, OutputFiles, can_start_over, leave_nothing_on_signals,
};

use crate::args::is_dash;
use crate::console::Console;
use crate::failure::Failure;
use crate::show::Show;

#[derive(Args, Debug)]
pub(crate) struct OutputArgs {
    /// The file to write, which appears whole or not at all; - for standard output
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,

    /// Replace that file if it exists, unless it is the input
    #[arg(long)]
    pub force: bool,

    /// Print the report as one JSON object
    #[arg(long)]
    pub json: bool,
}

/// Standard input may have been redirected from a file, which is then an input like any other.
pub(crate) fn on_disk(input: &Path) -> &Path {
    if is_dash(input) { Path::new("/dev/stdin") } else { input }
}

impl OutputArgs {
    pub fn can_start_over(&self) -> bool {
        !is_dash(&self.output) && can_start_over(&self.output)
    }

    /// Like [`OutputArgs::write`], for output that a terminal must not get.
    pub fn write_binary<R: Show + 'static>(
        &self,
        run: Run<impl Into<Addition> + 'static, R>,
        inputs: &[impl AsRef<Path>],
        console: &mut Console,
    ) -> Result<(), Failure> {
        if is_dash(&self.output) && console.look.width.is_some() {
            return Err(Failure::Usage(
                "the output is binary, and standard output is a terminal; name a file after -o",
            ));
        }
        self.write(run, inputs, console)
    }

    /// Keeps the file unless the command is refused, and prints its report.
    pub fn write<R: Show + 'static>(
        &self,
        run: Run<impl Into<Addition> + 'static, R>,
        inputs: &[impl AsRef<Path>],
        console: &mut Console,
    ) -> Result<(), Failure> {
        if is_dash(&self.output) {
            let report =
                console.drive(run, |console, step| console.write(&step.output.into().bytes))?;
            return self.conclude(&report, console);
        }
        leave_nothing_on_signals();
        let inputs = Vec::from_iter(inputs.iter().map(|input| on_disk(input.as_ref())));
        let mut file = OutputFile::create(&self.output, &inputs, self.force)?;
        let report = console.drive(run, |_, step| Ok(file.add(&step.output.into())?))?;
        if !report.is_refused() {
            file.commit()?;
        }
        self.conclude(&report, console)
    }

    /// The same for a new folder.
    pub fn write_folder<R: Show + 'static>(
        &self,
        run: Run<Vec<Chunk>, R>,
        inputs: &[PathBuf],
        console: &mut Console,
    ) -> Result<(), Failure> {
        leave_nothing_on_signals();
        let inputs = Vec::from_iter(inputs.iter().map(|input| on_disk(input)));
        let mut files = OutputFiles::create(&self.output, &inputs, true, self.force)?;
        let report = console
            .drive(run, |_, step| Ok(step.output.iter().try_for_each(|it| files.write(it))?))?;
        if !report.is_refused() {
            files.commit()?;
        }
        self.conclude(&report, console)
    }

    /// Prints the report, or as much of it as belongs beside data on standard output.
    pub fn conclude<R: Show>(&self, report: &R, console: &mut Console) -> Result<(), Failure> {
        let name = self.output.display().to_string();
        match is_dash(&self.output) {
            false => return console.report(report, &name),
            true if R::GOES_WITH_OUTPUT => console.report_aside(report, &name),
            true => report.findings().iter().for_each(|finding| console.finding(finding)),
        }
        Ok(())
    }
}
