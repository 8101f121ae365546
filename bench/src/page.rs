//! The page in Chromium: how soon it shows a large segment, and what the scan costs.

use std::fs::{self, File};
use std::process::Command;

use anyhow::Result;
use recordscope_core::codec::Compression;

use crate::front_ends::drive;
use crate::measure::{Table, Target};
use crate::process::write_large_segment;
use crate::{Data, root};

const SIZES: [u64; 3] = [1 << 20, 1 << 30, 2 << 30];

pub(crate) fn run(data: &Data, table: &Table) -> Result<()> {
    let batches = data.bytes(Compression::None)?;
    let paths = SIZES.map(|size| data.folder.join(format!("page-{size}.log")));
    for (size, path) in SIZES.into_iter().zip(&paths) {
        write_large_segment(&batches, File::create(path)?, size)?;
    }
    let figures =
        drive(Command::new("node").arg(root().join("bench/browser/run.mjs")).args(&paths));
    paths.iter().try_for_each(fs::remove_file)?;
    let figures = figures?;

    let (large, small) = (figures["large"], figures["small"]);
    table.compare("Page, first records of 1 GiB", large, "of 1 MiB", small, Target::Within(2.0));
    let row =
        |work, ours: &str, target, is_met| table.row([work, ours, "", "", "", target], is_met);
    let (memory, gzipped, longest) =
        (figures["memory"], figures["gzipped"], figures["longest_task"]);
    // The driver fails unless it has scrolled to the last row.
    let (scan, bare) = (figures["scan"], figures["bare"]);
    table.compare("Page, scan of 2 GiB", scan, "`inspect` in Node", bare, Target::Within(3.0));
    row("Page, memory in that scan", &format!("{memory:.0} MiB"), "under 300 MiB", memory < 300.0);
    // Browsers report only tasks of over 50 ms.
    let task = if longest == 0.0 { "none".into() } else { format!("{:.0} ms", longest * 1e3) };
    row("Page, longest task over 50 ms", &task, "none", longest == 0.0);
    row(
        "Page and first engine, gzipped",
        &format!("{:.2} MB", gzipped / 1e6),
        "at most 1 MB",
        gzipped <= 1e6,
    );
    Ok(())
}
