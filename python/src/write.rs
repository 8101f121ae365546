//! A command's output, into memory or into a file.

use std::path::{Path, PathBuf};

use pyo3::prelude::*;
use recordscope_core::api::{Answer, DecodeOptions, Run};
use recordscope_core::ops::salvage::Chunk;
use recordscope_core::options::parse;
use recordscope_native::{ClientConfig, OutputError, OutputFile, OutputFiles, SchemaSources};

use crate::errors::{Fallible, Raised};
use crate::keywords::given;
use crate::scan::drive;

/// Returns the bytes, unless they went to `output`. That is kept unless the command is refused.
pub fn collect<R: Answer + Send + 'static>(
    py: Python<'_>,
    run: Run<Vec<u8>, R>,
    output: Option<Output>,
) -> Fallible<(Vec<u8>, R)> {
    let mut file = py.detach(|| output.map(|output| output.create()).transpose())?;
    let mut bytes = Vec::new();
    let report = drive(py, run, |step| match &mut file {
        Some(file) => Ok(file.write(&step.output)?),
        None => {
            bytes.extend(step.output);
            Ok(())
        }
    })?;
    if let Some(file) = file.filter(|_| !report.is_refused()) {
        py.detach(|| file.commit())?;
    }
    Ok((bytes, report))
}

/// Writes `files`, and keeps them unless the command is refused.
pub fn keep<R: Answer + Send + 'static>(
    py: Python<'_>,
    run: Run<Vec<Chunk>, R>,
    mut files: OutputFiles,
) -> Fallible<R> {
    let report =
        drive(py, run, |step| Ok(step.output.iter().try_for_each(|it| files.write(it))?))?;
    if !report.is_refused() {
        py.detach(|| files.commit())?;
    }
    Ok(report)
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
    Ok(parse::<(SchemaSources, DecodeOptions, ClientConfig)>(given(choices)?)
        .map_err(Raised::from)?
        .0)
}

impl Output {
    pub fn create(&self) -> Result<OutputFile, OutputError> {
        self.with_inputs(|inputs| OutputFile::create(&self.path, inputs, self.force))
    }

    pub fn create_files(&self, is_folder: bool) -> Result<OutputFiles, OutputError> {
        self.with_inputs(|inputs| OutputFiles::create(&self.path, inputs, is_folder, self.force))
    }

    fn with_inputs<T>(&self, create: impl FnOnce(&[&Path]) -> T) -> T {
        let schemas = self.schemas.paths();
        create(&Vec::from_iter(self.inputs.iter().chain(&schemas).map(PathBuf::as_path)))
    }
}
