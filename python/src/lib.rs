//! `recordscope._native`: hands the core's scans to Python.
//!
//! The package in `python/recordscope` checks arguments and decides what a finding raises. Only
//! records and batches, of which there are millions, are classes here; reports cross as JSON.

mod arrow;
mod batch;
mod build;
mod decode;
mod directory;
mod display;
mod errors;
mod kept;
mod keywords;
mod lines;
mod listing;
mod log;
mod lone;
mod objects;
mod partition;
mod payloads;
mod polled;
mod progress;
mod record;
mod scan;
mod source;
mod table;
mod write;

use std::ffi::OsString;
use std::io::{self, Write};

use pyo3::prelude::*;

/// With glibc, a table spends a third of its time in page faults. This one uses huge pages.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs the command line, and returns its exit status.
#[pyfunction]
fn run_cli(py: Python<'_>, args: Vec<OsString>) -> u8 {
    py.detach(|| {
        let status = recordscope::run(args);
        // Only a Rust `main` flushes by itself.
        let _ = io::stdout().flush();
        status
    })
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        batch::Batch,
        build::build,
        decode::decode,
        directory::{groups, salvage, verify},
        errors::casts_doubt,
        keywords::time,
        lines::{Parts, calls, dump_log, fields},
        listing::files_beside,
        log::Log,
        lone::Lone,
        partition::Partitions,
        payloads::{Payloads, explain_message},
        polled::Polled,
        record::Record,
        run_cli,
        scan::Scan,
        table::{Query, Rows, Table},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
