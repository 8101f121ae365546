//! An opened input, and the scans that can be run over it.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyDict, PyTuple};
use recordscope_core::log;
use recordscope_core::open::{self, Given, Input, open};
use recordscope_core::ops::batches::CollectBatches;
use recordscope_core::ops::compat::CompatCheck;
use recordscope_core::ops::convert::Conversion;
use recordscope_core::ops::explain::TopicScan;
use recordscope_core::ops::file::BrokerFile;
use recordscope_core::ops::inspect::Inspection;
use recordscope_core::ops::reframe::Reframing;
use recordscope_core::ops::shape::Shaping;
use recordscope_core::payload::Part;
use recordscope_core::scan::{Filter, Job};
use recordscope_core::source::ReadError;
use recordscope_core::table;
use recordscope_native::{Threads, open_options};

use crate::batch::GatherBatches;
use crate::errors::{open_error, read_error, to_json};
use crate::kept::KeepRecords;
use crate::keywords;
use crate::listing::Listing;
use crate::lone::Lone;
use crate::payloads::{Payloads, check_registries};
use crate::polled::Polled;
use crate::progress::Progress;
use crate::record::GatherRecords;
use crate::scan::{Gather, Scan, interruption, work_in_turns};
use crate::source;
use crate::table::{Query, Table, Wishes};
use crate::write::{self, Output};

/// The engine behind `recordscope.Log`.
#[pyclass(frozen, module = "recordscope._native")]
pub struct Log {
    pub log: log::Log,
    /// The same input as a payload, if it is one.
    pub lone: Option<open::Standalone>,
    /// Whether the user has said what it is.
    is_named: bool,
    pub threads: Threads,
    pub payloads: Payloads,
}

impl Log {
    fn scan<J: Job>(
        &self,
        job: J,
        filters: &Bound<'_, PyDict>,
        gather: impl Gather<Output = J::Output>,
    ) -> PyResult<Scan> {
        let (filter, decoding) = (keywords::filter(filters)?, self.payloads.decoding());
        Ok(Scan::new(
            decoding.read_for_later(&self.log, job, &filter, &self.threads),
            gather,
            self.log.size(&filter),
        ))
    }

    fn progress(&self, filter: &Filter) -> Progress {
        Progress::new(self.log.size(filter))
    }

    /// Where the input names no topic, `topic` says what it is, and selects nothing.
    fn of_topic(&self, filters: &Bound<'_, PyDict>) -> PyResult<Filter> {
        let (mut filter, everything) = (keywords::filter(filters)?, Filter::default());
        let mut origins = self.log.origins(&everything);
        if !self.log.has_record_sets() && origins.all(|origin| origin.topic.is_none()) {
            (filter.topic, filter.partition) = (None, None);
        }
        Ok(filter)
    }

    pub fn broker_file(&self) -> Option<BrokerFile> {
        BrokerFile::of(&self.log).filter(|_| !self.is_named)
    }
}

#[pymethods]
impl Log {
    /// `source` is `bytes`, a path, a listing, or a function that reads at a position.
    #[new]
    fn new(
        source: Bound<'_, PyAny>,
        ignore_crc: bool,
        max_batch_size: Option<usize>,
        mut threads: Option<NonZeroUsize>,
        payloads: &Payloads,
        opening: &Bound<'_, PyDict>,
    ) -> PyResult<Self> {
        let (py, (opener, mut options)) =
            (source.py(), keywords::opening(opening, open_options())?);
        options.on_progress = Some(Arc::new(interruption()));
        options.decoding = payloads.decoding().clone();
        options.read.ignore_crc = ignore_crc;
        options.read.max_batch_size = max_batch_size.unwrap_or(options.read.max_batch_size);
        let open_given = |given| {
            py.detach(|| open(given, &options))
                .map_err(|error| open_error(error.file.map(Into::into), error.cause))
        };
        let input = if let Ok(bytes) = source.cast::<PyBytes>() {
            open_given(Given::bytes(Bytes::from_owner(PyBackedBytes::from(bytes.clone()))))?
        } else if let Ok(polled) = source.cast::<Polled>() {
            Input::Log(polled.get().log.clone())
        } else if source.is_instance_of::<PyTuple>() {
            let listing: Listing = source.extract()?;
            // As below.
            threads = if listing.is_remote() { Some(NonZeroUsize::MIN) } else { threads };
            py.detach(|| listing.open(&opener, &options))?
        } else if source.is_callable() {
            // No other thread may call into Python: it could outlive the interpreter.
            threads = Some(NonZeroUsize::MIN);
            open_given(Given::Segment(source::segment(source.unbind())))?
        } else {
            let path: PathBuf = source.extract()?;
            let opened = py.detach(|| opener.open_input(&path, &options));
            opened.map_err(|error| open_error(Some(error.path), error.cause))?
        };
        let lone = if let Input::Payload(lone) = &input { Some(lone.clone()) } else { None };
        let (mut log, is_named) = (input.into_log(), !options.kinds.is_empty());
        log.options = options.read;
        Ok(Self { log, lone, is_named, threads: Threads::new(threads), payloads: payloads.clone() })
    }

    /// Files and their spans of bytes; none if it has to be read from its start.
    fn splits(
        &self,
        filters: &Bound<'_, PyDict>,
        size: NonZeroU64,
        may_walk: bool,
    ) -> PyResult<Vec<(String, u64, u64)>> {
        let (filter, is_plain) = (keywords::filter(filters)?, self.log.form().is_empty());
        let split = || if is_plain { self.log.splits(&filter, size, may_walk) } else { Vec::new() };
        let splits = filters.py().detach(split).into_iter();
        Ok(splits.map(|(file, bytes)| (file, bytes.start, bytes.end)).collect())
    }

    fn has_copies(&self) -> bool {
        self.log.has_copies()
    }

    fn slice(&self, file: &str, start: u64, end: u64) -> Option<Self> {
        let log = self.log.slice(file, start..end)?;
        Some(Self { log, lone: None, payloads: self.payloads.clone(), ..*self })
    }

    fn batches(&self, filters: &Bound<'_, PyDict>, on_finding: Py<PyAny>) -> PyResult<Scan> {
        self.scan(
            CollectBatches,
            filters,
            GatherBatches::new(self.log.options, on_finding, self.payloads.clone()),
        )
    }

    fn records(&self, filters: &Bound<'_, PyDict>) -> PyResult<Scan> {
        self.scan(KeepRecords, filters, GatherRecords::new(self.log.options, self.payloads.clone()))
    }

    fn query(&self, filters: &Bound<'_, PyDict>, wishes: Wishes<'_>) -> PyResult<Query> {
        let (filter, has_isolation) = (keywords::filter(filters)?, filters.contains("isolation")?);
        let (log, payloads) = (self.log.clone(), self.payloads.clone());
        Query::new(log, payloads, filter, has_isolation, wishes, self.threads)
    }

    fn batch_table(&self, filters: &Bound<'_, PyDict>) -> PyResult<Table> {
        let filter = keywords::filter(filters)?;
        let table = table::Table::of_batches(&self.log, &filter);
        Ok(Table::new(table, self.payloads.clone(), self.threads, self.log.size(&filter)))
    }

    /// What is known without a scan: the bytes, the segments, the layers in words, and whether it
    /// is a capture.
    fn outline(&self) -> (Option<u64>, usize, Option<String>, bool) {
        let (log, everything) = (&self.log, Filter::default());
        let form = log::Form::describe(log.form());
        (log.size(&everything), log.origins(&everything).count(), form, log.is_capture())
    }

    fn shape(&self, py: Python<'_>, filters: &Bound<'_, PyDict>) -> PyResult<String> {
        let filter = keywords::filter(filters)?;
        let mut shaping =
            Shaping::with_decoding(&self.log, self.payloads.decoding(), &filter, &self.threads);
        let steps = shaping.by_ref().map(|step| step.map(|step| step.progress));
        finish(py, &self.progress(&filter), steps)?;
        to_json(&shaping.report())
    }

    /// The input as one key or value, if it is that.
    fn lone(&self) -> Option<Lone> {
        self.lone.clone().map(Lone)
    }

    /// The name of the answer's class, and its JSON.
    fn inspect(
        &self,
        py: Python<'_>,
        filters: &Bound<'_, PyDict>,
    ) -> PyResult<(&'static str, String)> {
        let filter = keywords::filter(filters)?;
        if let Some(lone) = self.lone.as_ref().filter(|lone| lone.is_certain()) {
            let explain = || lone.explain(self.payloads.decoding(), lone.payload(Part::Value, []));
            let call = self.payloads.begin();
            let explanation = py.detach(explain);
            check_registries(&call)?;
            return Ok(("Explanation", to_json(&explanation)?));
        }
        if let Some(file) = self.broker_file() {
            return Ok(("FileReport", to_json(&py.detach(|| file.report()).map_err(read_error)?)?));
        }
        let mut inspection =
            Inspection::with_decoding(&self.log, self.payloads.decoding(), &filter, &self.threads);
        finish(py, &self.progress(&filter), &mut inspection)?;
        Ok(("Report", to_json(&inspection.report())?))
    }

    fn compat(&self, py: Python<'_>, question: &Bound<'_, PyDict>) -> PyResult<String> {
        let mut check = CompatCheck::new(&self.log, keywords::question(question)?, &self.threads);
        finish(py, &self.progress(&Filter::default()), &mut check)?;
        to_json(&check.answer())
    }

    fn rewrite(
        &self,
        filters: &Bound<'_, PyDict>,
        options: &Bound<'_, PyDict>,
        output: Option<Output>,
    ) -> PyResult<(Vec<u8>, String)> {
        let (filter, py) = (keywords::filter(filters)?, filters.py());
        let mut options = keywords::convert_options(options)?;
        options.show_secrets |= self.payloads.decoding().options().show_secrets;
        let mut conversion = Conversion::cut(&self.log, &filter, options, &self.threads);
        let bytes = write::run(py, &self.progress(&filter), &mut conversion, output, |done| {
            Ok(done.refusal().is_none())
        })?;
        Ok((bytes, to_json(&conversion.report())?))
    }

    fn explain(
        &self,
        py: Python<'_>,
        payloads: &Payloads,
        filters: &Bound<'_, PyDict>,
    ) -> PyResult<String> {
        let (decoding, filter) = (payloads.decoding(), self.of_topic(filters)?);
        let call = payloads.begin();
        let mut survey = TopicScan::new(&self.log, decoding, &filter, &self.threads);
        finish(py, &self.progress(&filter), &mut survey)?;
        check_registries(&call)?;
        to_json(&py.detach(move || survey.report()))
    }

    fn reframe(
        &self,
        payloads: &Payloads,
        filters: &Bound<'_, PyDict>,
        options: &Bound<'_, PyDict>,
        output: Option<Output>,
    ) -> PyResult<(Vec<u8>, String)> {
        let (decoding, filter, py) = (payloads.decoding(), self.of_topic(filters)?, options.py());
        let options = keywords::reframe_options(options)?;
        let call = payloads.begin();
        let mut reframing = Reframing::new(&self.log, decoding, &filter, options, &self.threads);
        let is_good = |done: &Reframing| check_registries(&call).map(|()| !done.report().refused);
        let bytes = write::run(py, &self.progress(&filter), &mut reframing, output, is_good)?;
        Ok((bytes, to_json(&reframing.report())?))
    }
}

/// Runs one pass, whose steps say how many bytes have been read.
pub fn finish(
    py: Python<'_>,
    progress: &Progress,
    mut steps: impl Iterator<Item = Result<u64, ReadError>> + Send,
) -> PyResult<()> {
    work_in_turns(py, progress, || {
        let done = steps.next().transpose().map_err(read_error)?;
        Ok(done.map(|done| progress.set(done)).is_some())
    })?;
    progress.end_pass();
    Ok(())
}
