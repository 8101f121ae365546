//! The questions about a whole input: `inspect`, `shape`, `compat`, `verify` and `groups`.

use serde::Serialize;

use super::{Input, Run};
use crate::error::Error;
use crate::finding::{Finding, FindingList};
use crate::log::Log;
use crate::ops::compat::{CompatCheck, CompatOptions, CompatReport};
use crate::ops::explain::{Alike, Explanation};
use crate::ops::file::FileReport;
use crate::ops::groups::{Event, GroupScan, GroupsOptions, GroupsReport};
use crate::ops::inspect::{Inspection, Report};
use crate::ops::redact::Salt;
use crate::ops::shape::{Block, Shape, Shaping};
use crate::ops::survey::{Survey, Surveyed};
use crate::ops::verify::{Subject, Verification, VerifyOptions, VerifyReport};
use crate::options::not_both;
use crate::record::{Batch, Records};
use crate::scan::{Executor, Filter, Job, Scope};
use crate::source::Origin;

/// How to report.
#[derive(Clone, Copy, Debug, Default, serde::Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct InspectOptions {
    /// Show a label in place of each key. Equal keys have equal labels, within one report.
    pub redact: bool,
    /// Random bits for the labels, from a host whose standard library has none.
    #[serde(skip)]
    pub entropy: u128,
}

/// The answer of `inspect`, which depends on what the input is.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(untagged)]
pub enum Inspected {
    /// Anything with records.
    Log(Box<Report>),
    /// An index, a checkpoint or another of a broker's small files.
    File(Box<FileReport>),
    /// One key or value.
    Payload(Box<PayloadReport>),
}

/// An explanation, with the fields that scripts expect of every answer of `inspect`.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct PayloadReport {
    /// What the payload is.
    #[serde(flatten)]
    pub explanation: Explanation,
    batches: u64,
    records: u64,
    first_offset: Option<i64>,
    last_offset: Option<i64>,
}

impl<E: Executor> Input<E> {
    /// What the input is, and what is wrong with it.
    pub fn inspect(&self, filter: &Filter) -> Result<Run<(), Inspected>, Error> {
        self.inspect_with(filter, InspectOptions::default())
    }

    /// The same with options.
    pub fn inspect_with(
        &self,
        filter: &Filter,
        InspectOptions { redact, entropy }: InspectOptions,
    ) -> Result<Run<(), Inspected>, Error> {
        if let Some(payload) = self.payload().filter(|payload| payload.is_certain()) {
            if redact {
                let problem = "the report on one key or value is that value, so {--redact} would leave nothing";
                return Err(Error::Invalid(crate::text::spelt(problem)));
            }
            let explanation = self.explain_payload(payload, filter)?;
            let report = PayloadReport { explanation, ..PayloadReport::default() };
            return Ok(Run::ready(None, Inspected::Payload(report.into())));
        }
        if let Some(file) = self.broker_file() {
            return Ok(Run::ready(None, Inspected::File(file.report()?.into())));
        }
        let it = self.select(filter)?;
        let run = it.run_decoding(|| {
            let inspection = Inspection::new(&it.log, &it.decoding, &it.filter, &it.executor);
            inspection.redacted_by(redact.then(|| Salt::new(entropy)))
        });
        Ok(run.map_report(|report| Inspected::Log(report.into())))
    }

    /// The findings of [`Input::inspect`] alone, for which nothing is summed up.
    pub fn findings(&self) -> Result<Vec<Finding>, Error> {
        if self.payload().is_some() || self.broker_file().is_some() {
            return Ok(super::Answer::findings(&self.inspect(&Filter::default())?.finish()?).into());
        }
        let (mut run, mut findings) =
            (self.select(&Filter::default())?.read(Parse), FindingList::default());
        while let Some(step) = run.step()? {
            findings.extend(step.finding);
        }
        Ok(findings.to_vec())
    }

    /// Codecs, epochs, transactions and damage from end to end; times, sizes and schema ids.
    pub fn shape(&self, filter: &Filter) -> Result<Run<Option<Block>, Shape>, Error> {
        let it = self.select(filter)?;
        Ok(it.run(Shaping::new(&it.log, &it.decoding, &it.filter, &it.executor)))
    }

    /// [`Input::inspect`], [`Input::shape`] and [`Input::explain`] of all the records, in one scan.
    /// Other threads may add to `alike` meanwhile.
    pub fn survey(&self, alike: Alike) -> Result<Run<Option<Block>, Surveyed>, Error> {
        let it = self.select_as(&Filter::default(), true)?;
        Ok(it
            .run_decoding(|| Survey::new((&it.log, &it.decoding, &it.filter), alike, &it.executor)))
    }

    /// What finds the `alike` of [`Input::survey`], on another thread.
    #[cfg(feature = "complete")]
    pub fn precheck(&self) -> Result<crate::ops::explain::Precheck, Error> {
        let it = self.select_as(&Filter::default(), true)?;
        Ok(crate::ops::explain::Precheck::new(&it.log, &it.decoding))
    }

    /// The files inside a compressed input, and then whether they can stand in for it. `None` if
    /// there is nothing to gain.
    #[cfg(feature = "complete")]
    pub fn unpack(&self) -> Option<Run<crate::ops::salvage::Chunk, bool>> {
        let log = Some(self.log()).filter(|_| self.payload().is_none())?;
        Some(Run::new(crate::ops::unpack::Unpacking::new(log)?, None))
    }

    /// What a client gets when it fetches this data from a broker.
    pub fn compat(&self, options: CompatOptions) -> Result<Run<(), CompatReport>, Error> {
        not_both(
            ("client", options.client.is_some()),
            ("fetch_version", options.fetch_version.is_some()),
        )?;
        let log = self.records_log()?;
        Ok(Run::new(CompatCheck::new(log, options, &self.executor), log.size(&Filter::default())))
    }

    /// Checks every record, index and checkpoint. `others` are the same broker's other directories.
    ///
    /// The steps give every finding, and the report the first ones.
    pub fn verify(
        &self,
        others: &[Self],
        options: VerifyOptions,
    ) -> Result<Run<Vec<Finding>, VerifyReport>, Error> {
        let subjects = [self].into_iter().chain(others).zip(1..).map(|(input, number)| {
            let log = input.stored_log("the files beside the segments")?.clone();
            Ok(match &input.as_subject {
                Some(survey) => survey(log),
                None => Subject::new(format!("input {number}"), log),
            })
        });
        let subjects = subjects.collect::<Result<Vec<_>, Error>>()?;
        let verification = Verification::new(&subjects, options, &self.executor);
        let total = verification.size();
        Ok(Run::new(verification, total))
    }

    /// The consumer groups' commits, lag and members. `others` are more directories of the cluster.
    pub fn groups(
        &self,
        others: &[Self],
        options: GroupsOptions,
    ) -> Result<Run<Vec<Event>, GroupsReport>, Error> {
        let past = if options.rewinds { ("rewinds", true) } else { ("history", options.history) };
        not_both(("members", options.members), past)?;
        #[cfg(feature = "cluster")]
        if let Some(cluster) = self.log().cluster().filter(|_| others.is_empty() && !past.1) {
            return Ok(Run::new(
                GroupScan::of_cluster(cluster, options, self.executor.clone())?,
                None,
            ));
        }
        let logs = [self]
            .into_iter()
            .chain(others)
            .map(|input| input.stored_log("the segments of __consumer_offsets").cloned());
        let logs = logs.collect::<Result<Vec<Log>, _>>()?;
        Ok(Run::new(GroupScan::new(&logs, options, self.executor.clone()), None))
    }
}

/// Has every record parsed, and keeps nothing.
struct Parse;

impl Job for Parse {
    type Output = ();
    type Scratch = ();

    fn scope(&self) -> Scope {
        Scope::Batches
    }

    fn visit(&self, _: &Origin, _: &Batch<'_>, _: Records<'_>, (): &mut (), (): &mut ()) {}
}
