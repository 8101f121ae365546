//! Converting, cutting and reframing, into memory or into a file.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use recordscope_core::ops::convert::Chunk;
use recordscope_core::payload::DecodeOptions;
use recordscope_core::source::ReadError;
use recordscope_native::{OutputError, OutputFile, SalvageOutput, SchemaSources};

use crate::errors::{os_error, read_error};
use crate::keywords;
use crate::progress::Progress;
use crate::scan::work_in_turns;

/// Returns the bytes, unless they went to `output`. That is kept only if the result `is_good`.
pub fn run<C: Iterator<Item = Result<Chunk, ReadError>> + Send>(
    py: Python<'_>,
    progress: &Progress,
    chunks: &mut C,
    output: Option<Output>,
    is_good: impl FnOnce(&C) -> PyResult<bool>,
) -> PyResult<Vec<u8>> {
    let mut file = py.detach(|| output.map(|output| output.create()).transpose())?;
    let mut bytes = Vec::new();
    work_in_turns(py, progress, || {
        let Some(chunk) = chunks.next().transpose().map_err(read_error)? else {
            return Ok(false);
        };
        progress.set(chunk.progress);
        match &mut file {
            Some(file) => file.write(&chunk.bytes).map_err(output_error)?,
            None => bytes.extend_from_slice(&chunk.bytes),
        }
        Ok(true)
    })?;
    if is_good(chunks)?
        && let Some(file) = file
    {
        py.detach(|| file.commit()).map_err(output_error)?;
    }
    Ok(bytes)
}

/// Where to write.
#[derive(FromPyObject)]
pub struct Output {
    pub path: PathBuf,
    /// The files and folders of the data.
    inputs: Vec<PathBuf>,
    #[pyo3(from_py_with = schema_sources)]
    schemas: SchemaSources,
    force: bool,
}

fn schema_sources(choices: &Bound<'_, PyAny>) -> PyResult<SchemaSources> {
    Ok(keywords::decoding(choices.cast()?, DecodeOptions::default())?.0)
}

impl Output {
    pub fn create(&self) -> PyResult<OutputFile> {
        self.with_inputs(|inputs| OutputFile::create(&self.path, inputs, self.force))
    }

    pub fn create_for_salvage(&self, is_partition: bool) -> PyResult<SalvageOutput> {
        self.with_inputs(|inputs| SalvageOutput::of(&self.path, inputs, is_partition, self.force))
    }

    fn with_inputs<T>(
        &self,
        create: impl FnOnce(&[&Path]) -> Result<T, OutputError>,
    ) -> PyResult<T> {
        let schemas = self.schemas.paths();
        let inputs = Vec::from_iter(self.inputs.iter().chain(&schemas).map(PathBuf::as_path));
        create(&inputs).map_err(output_error)
    }
}

pub fn output_error(error: OutputError) -> PyErr {
    match error {
        OutputError::Io(path, cause) => os_error(path, cause),
        OutputError::Exists(_) => {
            io::Error::new(ErrorKind::AlreadyExists, format!("{error}; force=True replaces it"))
                .into()
        }
        _ => PyValueError::new_err(error.to_string()),
    }
}
