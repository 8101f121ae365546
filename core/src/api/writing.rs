//! The commands that write batches: `convert`, `records -o`, `reframe`, `salvage` and `build`.
//!
//! Their steps give the output. It must be thrown away if the report has a refusal.

use serde::{Deserialize, Serialize};

use super::{Input, Run, View};
use crate::error::Error;
use crate::finding::Finding;
use crate::ops::build::{Assembler, BuildOptions, Built};
use crate::ops::convert::{Conversion, ConvertOptions, ConvertReport};
use crate::ops::redact::Salt;
use crate::ops::reframe::{self, ReframeOptions, ReframeReport, Reframing};
use crate::ops::salvage::{Chunk, Salvage, SalvageOptions, SalvageReport};
use crate::options::{at_least, label};
use crate::scan::{Executor, Filter};

/// How to write the selected records.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct CutOptions {
    /// Blank keys, values and header values. Sizes and frames stay, and equal keys stay equal.
    pub redact: bool,
    /// Random bits for that, from a host whose standard library has none.
    #[serde(skip)]
    pub entropy: u128,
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
        CutOptions { redact, entropy, skip_damage, show_secrets }: CutOptions,
    ) -> Result<Run<Vec<u8>, ConvertReport>, Error> {
        let redact = redact.then(|| Salt::new(entropy));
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
        let start = || Conversion::new(&it.log, &it.decoding, &it.filter, options, &it.executor);
        Ok(if options.redact.is_some() { it.run_decoding(start) } else { it.run(start()) })
    }

    /// Adds, strips or changes the framing of a lone payload, or of the selected records of one
    /// partition.
    pub fn reframe(
        &self,
        filter: &Filter,
        options: ReframeOptions,
    ) -> Result<Run<Vec<u8>, ReframeReport>, Error> {
        let Some(standalone) = self.payload() else {
            let join = |chunks: Vec<Chunk>, _: &_| match <[Chunk; 1]>::try_from(chunks) {
                Ok([only]) => only.bytes.into(),
                Err(all) => Vec::from_iter(all.into_iter().flat_map(|it| it.bytes)),
            };
            return Ok(self.reframe_log(filter, options, false)?.map(join));
        };
        let (decoding, payload) = self.prepare(standalone, filter)?;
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

    /// Whether `reframe` writes a folder to an output of this name: where it has several partitions,
    /// unless that is named as a segment is.
    pub fn reframes_to_folder(&self, filter: &Filter, output: &str) -> Result<bool, Error> {
        if self.payload().is_some() || output.ends_with(".log") || output == "-" {
            return Ok(false);
        }
        let it = self.select_as(filter, true)?;
        Ok(it.log.has_several_partitions(&it.filter))
    }

    /// [`Input::reframe`] for any number of partitions. Each chunk names its segment, in a folder as
    /// a broker names it.
    pub fn reframe_partitions(
        &self,
        filter: &Filter,
        options: ReframeOptions,
    ) -> Result<Run<Vec<Chunk>, ReframeReport>, Error> {
        match self.payload() {
            Some(_) => {
                Err(Error::Invalid("one key or value is written to a file, not a folder".into()))
            }
            None => self.reframe_log(filter, options, true),
        }
    }

    fn reframe_log(
        &self,
        filter: &Filter,
        options: ReframeOptions,
        into_folder: bool,
    ) -> Result<Run<Vec<Chunk>, ReframeReport>, Error> {
        let it = self.select_as(filter, true)?;
        let source = (&it.log, &it.decoding, &it.filter);
        Ok(it.run_decoding(|| Reframing::new(source, options, into_folder, &it.executor)))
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
    at_least("batch_size", options.batch_size, 1)?;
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
