//! The commands that write batches: `convert`, `records -o`, `reframe`, `salvage` and `build`.
//!
//! Their steps give the output. It must be thrown away if the report has a refusal.

use std::io::{self, BufRead, Read};

use serde::{Deserialize, Serialize};

use super::{Input, Run, View};
use crate::error::Error;
use crate::finding::Finding;
use crate::limits::LARGEST_BATCH_SIZE;
use crate::ops::build::{Assembler, BuildOptions, Built};
use crate::ops::convert::{Conversion, ConvertOptions, ConvertReport};
use crate::ops::reframe::{self, ReframeOptions, ReframeReport, Reframing};
use crate::ops::salvage::{Chunk, Salvage, SalvageOptions, SalvageReport};
use crate::options::{at_least, label};
use crate::scan::{Executor, Filter, Step};
use crate::source::ReadError;
use crate::task::Task;

/// How to write the selected records.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct CutOptions {
    /// Fill keys, values and header values with zeros. Their sizes stay.
    pub redact: bool,
    /// Go on after damage, instead of refusing. What cannot be read is left out.
    pub skip_damage: bool,
    /// Write the secrets of the metadata log too, instead of refusing.
    pub show_secrets: bool,
}

impl<E: Executor> Input<E> {
    /// Converts to another magic or codec, as a broker does.
    pub fn convert(
        &self,
        view: View,
        options: ConvertOptions,
    ) -> Result<Run<Vec<u8>, ConvertReport>, Error> {
        options.magic.map_or(Ok(()), check_magic)?;
        at_least("assign_offsets_from", options.assign_offsets_from, 0)?;
        at_least("leader_epoch", options.leader_epoch, -1)?;
        self.rewrite(&Filter { control: true, ..view.into() }, options)
    }

    /// A valid segment of the selected records, with their offsets and their transactions' markers.
    pub fn cut(
        &self,
        filter: &Filter,
        CutOptions { redact, skip_damage, show_secrets }: CutOptions,
    ) -> Result<Run<Vec<u8>, ConvertReport>, Error> {
        self.rewrite(
            filter,
            ConvertOptions { redact, skip_damage, show_secrets, ..Default::default() },
        )
    }

    fn rewrite(
        &self,
        filter: &Filter,
        mut options: ConvertOptions,
    ) -> Result<Run<Vec<u8>, ConvertReport>, Error> {
        options.show_secrets |= self.decoding.options().show_secrets;
        let it = self.select(filter)?;
        Ok(it.run(Conversion::new(&it.log, &it.decoding, &it.filter, options, &it.executor)))
    }

    /// Adds, strips or changes the framing of a lone payload, or of every record of a log.
    pub fn reframe(
        &self,
        view: View,
        options: ReframeOptions,
    ) -> Result<Run<Vec<u8>, ReframeReport>, Error> {
        let Some(standalone) = self.payload() else {
            let it = self.select_as(&view.into(), true)?;
            return Ok(it.run_decoding(|| {
                Reframing::new(&it.log, &it.decoding, &it.filter, options, &it.executor)
            }));
        };
        let (decoding, payload) = self.prepare(standalone, &view.into())?;
        let call = decoding.begin();
        let (bytes, mut report) = reframe::payload(&decoding, payload, &options);
        report.findings.splice(..0, standalone.findings());
        if standalone.findings().iter().any(Finding::is_error) {
            report.refused = true;
            report.findings.sort_by_key(Finding::is_error);
        }
        (report.lone_framing, report.is_null) = (Some(options.to), payload.bytes.is_none());
        Ok(Run::ready(bytes.filter(|_| !report.refused), report).within(call))
    }

    /// Every intact batch, with new indexes. Each chunk names the file that it is to be appended to.
    pub fn salvage(
        &self,
        options: SalvageOptions,
    ) -> Result<Run<Vec<Chunk>, SalvageReport>, Error> {
        let log = self.stored_log("the damaged files")?;
        Ok(Run::new(Salvage::new(log, options), log.size(&Filter::default())))
    }
}

fn check_magic(magic: u8) -> Result<(), Error> {
    let problem = || format!("{} must be one of 0, 1, 2, not {magic}", label("magic"));
    if magic <= 2 { Ok(()) } else { Err(Error::Invalid(problem())) }
}

/// What makes batches of records, batches and lines, for a front end that has those one by one.
pub fn assembler(options: BuildOptions) -> Result<Assembler, Error> {
    options.magic.map_or(Ok(()), check_magic).map(|()| Assembler::new(options))
}

/// What `build` wrote.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct BuildReport {
    /// The numbers of batches and records; zero after a refusal.
    #[serde(flatten)]
    pub built: Built,
    /// The bytes written.
    pub size: u64,
    /// The refusal, if there is one.
    pub findings: Vec<Finding>,
}

/// Writes batches from lines of JSON or text. `name` is what errors call them.
pub fn build(
    lines: impl BufRead + Send + 'static,
    name: String,
    size: Option<u64>,
    options: BuildOptions,
) -> Result<Run<Vec<u8>, BuildReport>, Error> {
    let (assembler, (line, done, report)) = (Some(assembler(options)?), Default::default());
    Ok(Run::new(Building { lines, name, assembler, line, done, report }, size))
}

struct Building<L> {
    lines: L,
    name: String,
    /// `None` after the last line or a refusal.
    assembler: Option<Assembler>,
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
            let pushed = assembler.push_line(&self.line, &mut bytes);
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
