//! An opened input.

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyList, PyTuple};
use recordscope_core::api::{self, Filter, Given, OpenOptions, Selection};
use recordscope_core::open::Standalone;
use recordscope_core::ops::batches::CollectBatches;
use recordscope_core::options::{Value, parse};
use recordscope_core::source::Origin;
use recordscope_core::table::{self, TableOptions};
use recordscope_native::{ClientConfig, HostOptions, Opener, Threads};

use crate::arrow::import_schema;
use crate::batch::GatherBatches;
use crate::commands;
use crate::errors::{Fallible, to_json};
use crate::kept::KeepRecords;
use crate::keywords::given;
use crate::listing::Listing;
use crate::payloads::{Payloads, Place};
use crate::polled::Polled;
use crate::records::GatherRecords;
use crate::scan::{Scan, interruption};
use crate::source;
use crate::table::{Query, Table};
use crate::write::Output;

/// The engine behind `recordscope.Log`.
#[pyclass(frozen, module = "recordscope._native")]
pub struct Input {
    /// Boxed, because it needs a stricter alignment than Python's objects have.
    input: Box<recordscope_native::Input>,
    payloads: Payloads,
}

impl Input {
    fn new(input: recordscope_native::Input, payloads: &Payloads) -> Self {
        Self { input: input.into(), payloads: payloads.clone() }
    }

    fn select(&self, py: Python<'_>, filters: Value) -> Fallible<Selection<Threads>> {
        Ok(py.detach(|| self.input.select(&parse(filters)?))?)
    }
}

#[pymethods]
impl Input {
    /// `source` is `bytes`, a path or a list of them, a listing, polled records, or a function that reads at a position.
    #[new]
    fn open(
        source: Bound<'_, PyAny>,
        payloads: &Payloads,
        #[pyo3(from_py_with = given)] keywords: Value,
        prefers_payload: bool,
        is_typed: bool,
    ) -> Fallible<Self> {
        let (options, mut host, client): (OpenOptions, HostOptions, ClientConfig) =
            parse(keywords)?;
        let (py, decoding) = (source.py(), payloads.decoding().clone());
        let on_progress = Some(Arc::new(interruption()) as _);
        let options = OpenOptions { decoding, on_progress, prefers_payload, is_typed, ..options };
        let listing =
            source.is_instance_of::<PyTuple>().then(|| source.extract::<Listing>()).transpose()?;
        // No other thread may call into Python: it could outlive the interpreter.
        if source.is_callable() || listing.as_ref().is_some_and(Listing::is_remote) {
            host.threads = Some(1);
        }
        let opener = Opener::new(host)?.connecting_by(client);
        let open = |given| py.detach(|| opener.open_given(given, &options));
        let input = if let Ok(bytes) = source.cast::<PyBytes>() {
            open(Given::bytes(Bytes::from_owner(PyBackedBytes::from(bytes.clone()))))?
        } else if let Ok(polled) = source.cast::<Polled>() {
            opener.adopt(api::Input::of_log(polled.get().log.clone(), options.decoding.clone()))
        } else if let Some(listing) = listing {
            py.detach(|| listing.open(&opener, &options))?
        } else if source.is_instance_of::<PyList>() {
            let paths: Vec<PathBuf> = source.extract()?;
            py.detach(|| opener.open_all(&paths, &options))?
        } else if source.is_callable() {
            open(Given::Segment(source::segment(source.unbind())))?
        } else {
            let path: PathBuf = source.extract()?;
            py.detach(|| opener.open(&path, &options))?
        };
        Ok(Self::new(input, payloads))
    }

    /// Bytes that are one key or value as they stand.
    #[staticmethod]
    fn of_payload(bytes: Option<PyBackedBytes>, payloads: &Payloads) -> Self {
        let input =
            api::Input::of_payload(bytes.map(Bytes::from_owner), payloads.decoding().clone());
        Self::new(input.run_by(Threads::new(Some(std::num::NonZero::<usize>::MIN))), payloads)
    }

    /// The same input with other schemas, and with what is known of a lone payload's record.
    fn decoded_by(
        &self,
        payloads: &Payloads,
        #[pyo3(from_py_with = given)] record: Value,
    ) -> Fallible<Self> {
        let input = self.input.clone().decoded_by(payloads.decoding().clone());
        Ok(Self::new(input.in_record(parse(record)?)?, payloads))
    }

    /// The same input, whose records go on with what a broker appends.
    fn followed(&self) -> Fallible<Self> {
        Ok(Self::new(self.input.followed()?, &self.payloads))
    }

    fn is_payload(&self) -> bool {
        self.input.payload().is_some()
    }

    /// What it is, as JSON.
    fn identity(&self) -> PyResult<String> {
        to_json(&self.input.identity())
    }

    /// The sentences that say why what it was opened with selects nothing.
    fn doubts(&self) -> Vec<String> {
        self.input.doubts(&Filter::default(), false)
    }

    /// The JSON of a command's report. `others` are its further inputs.
    fn ask(
        &self,
        py: Python<'_>,
        command: &str,
        #[pyo3(from_py_with = given)] keywords: Value,
        others: Vec<PyRef<'_, Self>>,
    ) -> Fallible<String> {
        let others = Vec::from_iter(others.iter().map(|other| (*other.input).clone()));
        commands::ask(py, &self.input, command, keywords, &others)
    }

    /// Yields the lines of a command's `--json`, some at a time.
    fn lines(
        &self,
        py: Python<'_>,
        command: &str,
        #[pyo3(from_py_with = given)] keywords: Value,
    ) -> Fallible<Scan> {
        commands::lines(py, &self.input, command, keywords)
    }

    /// The bytes that a command writes, unless they go to `output`, and the JSON of its report.
    fn write(
        &self,
        py: Python<'_>,
        command: &str,
        #[pyo3(from_py_with = given)] keywords: Value,
        output: Option<Output>,
    ) -> Fallible<(Option<Vec<u8>>, String)> {
        commands::write(py, &self.input, command, keywords, output)
    }

    /// The value of a lone payload, and the JSON of the warnings about its copy.
    fn decode<'py>(&self, py: Python<'py>, native: bool) -> Fallible<(Bound<'py, PyAny>, String)> {
        let (decoding, payload) = py.detach(|| self.input.to_decode())?;
        let place = Place { origin: &Origin::default(), offset: None };
        let value = self.payloads.with(decoding).to_object(py, payload, place, native)?;
        Ok((value, to_json(&self.input.payload().map(Standalone::findings))?))
    }

    fn records(
        &self,
        py: Python<'_>,
        #[pyo3(from_py_with = given)] filters: Value,
        schemas: Py<PyAny>,
    ) -> Fallible<Scan> {
        let it = self.select(py, filters)?;
        let gather = GatherRecords::new(
            it.log.options,
            self.payloads.owned_by(it.decoding.clone(), schemas),
        );
        Ok(Scan::new(it.read_for_later(KeepRecords), gather))
    }

    /// The batches one by one, and as a table.
    fn batches(
        &self,
        py: Python<'_>,
        #[pyo3(from_py_with = given)] filters: Value,
        on_finding: Py<PyAny>,
        schemas: Py<PyAny>,
    ) -> Fallible<(Scan, Table)> {
        let it = self.select(py, filters)?;
        let gather = GatherBatches::new(
            it.log.options,
            on_finding,
            self.payloads.owned_by(it.decoding.clone(), schemas),
        );
        let table = table::Table::of_batches(&it.log, &it.decoding, &it.filter);
        Ok((Scan::new(it.read_for_later(CollectBatches), gather), Table::new(table, it)))
    }

    fn query(
        &self,
        py: Python<'_>,
        #[pyo3(from_py_with = given)] keywords: Value,
        schema: Option<Bound<'_, PyAny>>,
        decode: bool,
    ) -> Fallible<Query> {
        let (filter, options): (Filter, TableOptions) = parse(keywords)?;
        let options = TableOptions {
            raw: !decode,
            schema: schema.as_ref().map(import_schema).transpose()?,
            ..options
        };
        Ok(Query(py.detach(|| self.input.table(&filter, options))?.into()))
    }

    /// Files and their spans of bytes; none if it has to be read from its start.
    fn splits(
        &self,
        py: Python<'_>,
        #[pyo3(from_py_with = given)] filters: Value,
        size: NonZeroU64,
        may_walk: bool,
    ) -> Fallible<Vec<(String, u64, u64)>> {
        let Selection { log, filter, .. } = self.select(py, filters)?;
        let splits =
            log.form().is_empty().then(|| py.detach(|| log.splits(&filter, size, may_walk)));
        Ok(splits
            .into_iter()
            .flatten()
            .map(|(file, bytes)| (file, bytes.start, bytes.end))
            .collect())
    }

    fn has_copies(&self) -> bool {
        self.input.log().has_copies()
    }

    fn slice(&self, file: &str, start: u64, end: u64) -> Option<Self> {
        Some(Self::new(self.input.slice(file, start..end)?, &self.payloads))
    }
}
