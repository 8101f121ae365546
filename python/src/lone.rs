//! An input that turned out to be one key or value: pasted, in an envelope, or in a file.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use recordscope_core::open;
use recordscope_core::ops::explain;
use recordscope_core::source::Origin;

use crate::errors::to_json;
use crate::keywords;
use crate::payloads::{self, Headers, Payloads, Place, borrowed, check_registries};
use crate::write::{Output, output_error};

/// A payload, with the topic and headers that its envelope gives it.
#[pyclass(frozen, module = "recordscope._native")]
pub struct Lone(pub open::Standalone);

#[pymethods]
impl Lone {
    #[getter]
    fn topic(&self) -> Option<&str> {
        self.0.origin()?.topic.as_deref()
    }

    /// The damage from copying, as JSON.
    fn findings(&self) -> PyResult<String> {
        to_json(&self.0.findings())
    }

    /// The explanation of it as an error message, if it is one.
    fn explain_message(&self, is_typed: bool, is_data: bool) -> PyResult<Option<String>> {
        self.0.message(is_typed, is_data).map(|text| to_json(&explain::message(text))).transpose()
    }

    fn explain(
        &self,
        py: Python<'_>,
        payloads: &Payloads,
        part: &str,
        headers: Option<Headers>,
    ) -> PyResult<String> {
        let payload = self.0.payload(payloads::part(part)?, borrowed(&headers));
        let call = payloads.begin();
        let explanation = py.detach(|| self.0.explain(payloads.decoding(), payload));
        check_registries(&call)?;
        to_json(&explanation)
    }

    fn decode<'py>(
        &self,
        py: Python<'py>,
        payloads: &Payloads,
        part: &str,
        headers: Option<Headers>,
        native: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let payload = self.0.payload(payloads::part(part)?, borrowed(&headers));
        payloads.to_object(py, payload, Place { origin: &Origin::default(), offset: None }, native)
    }

    fn reframe(
        &self,
        payloads: &Payloads,
        part: &str,
        headers: Option<Headers>,
        options: &Bound<'_, PyDict>,
        output: Option<Output>,
    ) -> PyResult<(Option<Vec<u8>>, String)> {
        let (py, wanted) = (options.py(), keywords::reframe_options(options)?);
        let payload = self.0.payload(payloads::part(part)?, borrowed(&headers));
        let call = payloads.begin();
        let (bytes, report) = py.detach(|| self.0.reframe(payloads.decoding(), payload, &wanted));
        check_registries(&call)?;
        if let Some(output) = output.filter(|_| !report.refused) {
            let null = || PyValueError::new_err("the payload is null, which a file cannot hold");
            let bytes = bytes.as_deref().ok_or_else(null)?;
            py.detach(|| {
                let mut file = output.create()?;
                file.write(bytes).and_then(|()| file.commit()).map_err(output_error)
            })?;
        }
        Ok((bytes, to_json(&report)?))
    }
}
