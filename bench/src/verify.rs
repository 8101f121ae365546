//! `verify`: its time on a large partition, and what it needs for very many.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use recordscope_core::codec::Compression;

use crate::measure::{Table, Target};
use crate::process::{AS_COMMAND_LINE, command_line, peak_mib, write_large_segment};
use crate::{Data, floor};

const PARTITIONS: usize = 10_000;
const MOST_MIB: f64 = 256.0;
const MOST_FILES: u32 = 256;
/// The same as recordscope's, which stays in a core's own cache.
const BLOCK: usize = 256 << 10;

pub(crate) fn run(data: &Data, table: &Table) -> Result<()> {
    let (folder, segment) = (data.folder.join("verify"), data.bytes(Compression::None)?);
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir(&folder)?;
    let result = large_partition(&folder, &segment, table)
        .and_then(|()| many_partitions(&folder, &segment, table));
    fs::remove_dir_all(&folder)?;
    result
}

/// `salvage` makes a partition of a segment, with the indexes that a broker would write.
fn as_partition(segment: &Path, partition: &Path) -> Result<()> {
    let output = format!("{}/", partition.display());
    command_line(segment, &["salvage", "-o", &output])?;
    Ok(fs::remove_file(segment)?)
}

fn large_partition(folder: &Path, segment: &[u8], table: &Table) -> Result<()> {
    let (large, partition) = (folder.join("large.log"), folder.join("orders-0"));
    write_large_segment(segment, File::create(&large)?, 2 << 30)?;
    as_partition(&large, &partition)?;
    let mut segments =
        fs::read_dir(&partition)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    segments.retain(|path| path.extension().is_some_and(|ending| ending == "log"));
    let [ours, floor] = table.race([
        &mut || _ = command_line(&partition, &["verify", "--threads", "1"]).unwrap(),
        &mut || segments.iter().for_each(|path| read_and_checksum(path).unwrap()),
    ]);
    table.compare("`verify`, 2 GiB", ours, "read and checksum", floor, Target::Within(2.0));
    Ok(())
}

fn read_and_checksum(path: &Path) -> Result<()> {
    let (mut file, mut block) = (File::open(path)?, vec![0; BLOCK]);
    while let length @ 1.. = file.read(&mut block)? {
        std::hint::black_box(crc_fast::crc32_iscsi(&block[..length]));
    }
    Ok(())
}

fn many_partitions(folder: &Path, segment: &[u8], table: &Table) -> Result<()> {
    let (small, model, broker) =
        (folder.join("small.log"), folder.join("model"), folder.join("broker"));
    fs::write(&small, floor::batches(segment).next().context("there is no batch")?)?;
    as_partition(&small, &model)?;
    fs::write(model.join("partition.metadata"), "version: 0\ntopic_id: 3Db5QLSqSZieL3rJBUUegA")?;
    let mut checkpoint = format!("0\n{PARTITIONS}\n");
    for number in 0..PARTITIONS {
        let partition = broker.join(format!("orders-{number}"));
        fs::create_dir_all(&partition)?;
        for entry in fs::read_dir(&model)? {
            let entry = entry?;
            fs::hard_link(entry.path(), partition.join(entry.file_name()))?;
        }
        checkpoint += &format!("orders {number} 1\n");
    }
    for name in ["recovery-point-offset-checkpoint", "replication-offset-checkpoint"] {
        fs::write(broker.join(name), &checkpoint)?;
    }

    let verify_with = |files: u32| {
        let script = format!("ulimit -n {files}; exec \"$0\" {AS_COMMAND_LINE} verify \"$1\"");
        Command::new("sh").args(["-c", &script]).arg(std::env::current_exe()?).arg(&broker).output()
    };
    let ample = verify_with(4 * MOST_FILES)?;
    let report = String::from_utf8(ample.stdout)?;
    ensure!(report.starts_with("Healthy") && report.contains("10,000"), "verify says: {report}");
    let peak = peak_mib(&String::from_utf8(ample.stderr)?)
        .context("peak memory is measured on Linux only")?;
    let (work, target) = ("Memory of `verify`, 10,000 partitions", format!("under {MOST_MIB} MiB"));
    table.row([work, &format!("{peak:.1} MiB"), "", "", "", &target], peak < MOST_MIB);

    let suffices =
        |&files: &u32| verify_with(files).is_ok_and(|ran| ran.stdout == report.as_bytes());
    let files = (3..=10).map(|power| 1 << power).find(suffices).context("no limit suffices")?;
    let (work, target) =
        ("Open files of `verify`, 10,000 partitions", format!("under {MOST_FILES}"));
    table.row([work, &format!("at most {files}"), "", "", "", &target], files < MOST_FILES);
    Ok(())
}
