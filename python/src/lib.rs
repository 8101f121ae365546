//! `recordscope._native`: hands the core's API to Python.
//!
//! The package in `python/recordscope` decides what a finding raises. Only
//! records and batches, of which there are millions, are classes here; reports cross as JSON.

mod arrow;
mod batch;
mod build;
mod commands;
mod datum;
mod decode;
mod display;
mod documents;
mod encode;
mod errors;
mod input;
mod kept;
mod keywords;
mod listing;
mod messages;
mod objects;
mod payloads;
mod pickle;
mod polled;
mod progress;
mod record;
mod records;
mod scan;
mod source;
mod table;
mod write;

use std::ffi::OsString;
use std::io::{self, Write};

use pyo3::prelude::*;
use recordscope_core::text::Spelling;

/// With glibc, a table spends a third of its time in page faults. This one uses huge pages.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs the command line, and returns its exit status.
#[pyfunction]
fn run_cli(py: Python<'_>, args: Vec<OsString>) -> u8 {
    py.detach(|| {
        let status = recordscope::run(args);
        Spelling::Python.adopt();
        // Only a Rust `main` flushes by itself.
        let _ = io::stdout().flush();
        status
    })
}

#[pymodule]
mod _native {
    use pyo3::prelude::*;

    use super::Spelling;

    #[pymodule_export]
    use crate::{
        batch::Batch,
        build::build,
        commands::dump_log,
        datum::{Cell, cells},
        decode::decode,
        encode::encode,
        errors::casts_doubt,
        input::Input,
        keywords::time,
        listing::files_beside,
        payloads::Payloads,
        pickle::restore,
        polled::Polled,
        record::Record,
        run_cli,
        scan::Scan,
        table::{Query, Rows, Table},
    };

    #[pymodule_init]
    fn init(_module: &Bound<'_, PyModule>) -> PyResult<()> {
        Spelling::Python.adopt();
        Ok(())
    }

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
