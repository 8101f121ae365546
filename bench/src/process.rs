//! The command line as a process: its use of two cores, and its memory.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, ensure};
use recordscope_core::codec::Compression;

use crate::measure::{Table, Target};
use crate::{Data, floor};

/// With this first argument the benchmark is the command line, and reports its peak memory at the end.
pub(crate) const AS_COMMAND_LINE: &str = "--as-command-line";
const LARGE_SEGMENT: u64 = 2 << 30;
const MOST_MIB: f64 = 64.0;

pub(crate) fn run_as_command_line() -> Option<ExitCode> {
    std::env::args_os().nth(1).filter(|first| first == AS_COMMAND_LINE)?;
    let status = recordscope::run(std::env::args_os().skip(1));
    eprint!("{}", fs::read_to_string("/proc/self/status").unwrap_or_default());
    Some(status.into())
}

/// Returns the peak resident MiB, where the system tells it.
pub(crate) fn command_line(input: impl AsRef<OsStr>, args: &[&str]) -> Result<Option<f64>> {
    let output = Command::new(std::env::current_exe()?)
        .arg(AS_COMMAND_LINE)
        .args(args)
        .arg(input)
        .stdout(Stdio::null())
        .output()?;
    let status = String::from_utf8(output.stderr)?;
    ensure!(output.status.success(), "{args:?} failed: {status}");
    Ok(peak_mib(&status))
}

pub(crate) fn peak_mib(status: &str) -> Option<f64> {
    let peak = status.lines().find_map(|line| {
        line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse::<f64>().ok()
    });
    peak.map(|kib| kib / 1024.0)
}

pub(crate) fn cores(data: &Data, table: &Table) -> Result<()> {
    for &codec in &Compression::ALL[1..] {
        let inspect = |threads| {
            _ = command_line(data.path(codec), &["inspect", "--threads", threads]).unwrap()
        };
        let [two, one] = table.race([&mut || inspect("2"), &mut || inspect("1")]);
        table.compare(
            &format!("`inspect` {}, two cores", codec.name()),
            two,
            "one core",
            one,
            Target::Faster(1.7),
        );
    }
    Ok(())
}

pub(crate) fn memory(data: &Data, table: &Table) -> Result<()> {
    let path = data.folder.join("large.log");
    write_large_segment(&data.bytes(Compression::None)?, File::create(&path)?, LARGE_SEGMENT)?;
    let commands: [&[&str]; 4] = [
        &["batches", "--json"],
        &["records", "--json"],
        &["inspect"],
        &["convert", "--magic", "1", "-o", "-"],
    ];
    let peaks = commands.map(|args| command_line(&path, args));
    fs::remove_file(&path)?;
    for (args, peak) in commands.into_iter().zip(peaks) {
        let peak = peak?.context("peak memory is measured on Linux only")?;
        let work = format!("Memory of `{}`, 2 GiB", args[0]);
        table.row(
            [&work, &format!("{peak:.1} MiB"), "", "", "", &format!("under {MOST_MIB} MiB")],
            peak < MOST_MIB,
        );
    }
    Ok(())
}

/// Repeats the batches, with offsets that go on rising.
pub(crate) fn write_large_segment(segment: &[u8], file: File, least: u64) -> Result<()> {
    let batches: Vec<_> = floor::batches(segment).collect();
    let (mut file, mut size, mut offset) = (BufWriter::new(file), 0, 0i64);
    for batch in batches.iter().cycle() {
        file.write_all(&offset.to_be_bytes())?;
        file.write_all(&batch[8..])?;
        offset += i64::from(i32::from_be_bytes(batch[57..61].try_into()?));
        size += batch.len() as u64;
        if size >= least {
            break;
        }
    }
    Ok(file.flush()?)
}
