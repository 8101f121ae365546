//! What bad input costs past a limit, and how the cost of good input grows below it.

use std::fs::{self, File};
use std::time::Instant;

use anyhow::{Result, ensure};
use recordscope_core::codec::Compression;
use recordscope_fuzz::past_limits::CASES;

use crate::Data;
use crate::measure::{Table, Target};
use crate::process::{AS_COMMAND_LINE, command_line, write_large_segment};

const MOST_SECONDS: f64 = 2.0;
const SMALL_SEGMENT: u64 = 50 << 20;
/// Peaks move by about this much from run to run.
const SAME_MIB: f64 = 2.0;

/// Only the slowest gets a row.
pub(crate) fn refusals(data: &Data, table: &Table) -> Result<()> {
    let folder = data.folder.join("limits");
    fs::create_dir_all(&folder)?;
    let program = format!("'{}' {AS_COMMAND_LINE}", std::env::current_exe()?.display());
    let mut slowest = (0.0, "");
    for case in CASES {
        let mut command = case.command(&program, &folder)?;
        let (start, output) = (Instant::now(), command.output()?);
        let (seconds, printed) =
            (start.elapsed().as_secs_f64(), String::from_utf8_lossy(&output.stdout));
        let has_ended = output.status.code().is_some_and(|status| status <= 2);
        ensure!(has_ended && printed.contains(case.refusal), "{}: {printed:.600}", case.name);
        eprintln!("{seconds:6.2} s  {}", case.name);
        if seconds > slowest.0 {
            slowest = (seconds, case.name);
        }
    }
    let work = format!("Slowest of {} refusals: {}", CASES.len(), slowest.1);
    let (time, most) = (format!("{:.2} s", slowest.0), format!("under {MOST_SECONDS} s"));
    table.row([&work, &time, "", "", "", &most], slowest.0 < MOST_SECONDS);
    Ok(fs::remove_dir_all(folder)?)
}

pub(crate) fn scaling(data: &Data, table: &Table) -> Result<()> {
    let (batches, paths) =
        (data.bytes(Compression::Lz4)?, ["small.log", "large.log"].map(|it| data.folder.join(it)));
    for (path, size) in paths.iter().zip([SMALL_SEGMENT, 10 * SMALL_SEGMENT]) {
        write_large_segment(&batches, File::create(path)?, size)?;
    }
    let commands: [&[&str]; 7] = [
        &["inspect"],
        &["batches", "--json"],
        &["records", "--json"],
        &["explain"],
        &["verify"],
        &["compat"],
        &["convert", "--magic", "1", "-o", "-"],
    ];
    for args in commands {
        let args = [args, &["--threads", "1"]].concat();
        let run = |size: usize| command_line(&paths[size], &args).unwrap().unwrap_or_default();
        let (mut small_mib, mut large_mib) = (0.0, 0.0);
        let [small, large] =
            table.at_most(2).race([&mut || small_mib = run(0), &mut || large_mib = run(1)]);
        let work = format!("`{}`, 500 MiB", args[0]);
        table.compare(&work, large, "50 MiB", small, Target::Within(11.0));
        let [large, small] = [large_mib, small_mib].map(|peak| format!("{peak:.1} MiB"));
        let cells = [&format!("Memory of {work}"), &large, "50 MiB", &small, "", "the same"];
        table.row(cells, large_mib <= small_mib + SAME_MIB);
    }
    Ok(paths.iter().try_for_each(fs::remove_file)?)
}
