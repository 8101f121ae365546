//! Every command and every public call, through each interface, on each shape and size of input.
//!
//! Most have no peer, so each is set against decoding and listing all records through the same
//! interface. A row names the shape on which its call does worst, and `sweep.csv` has every time.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::capture::write_capture;
use crate::front_ends::output_of;
use crate::measure::{Table, Target, median, seconds};
use crate::process::AS_COMMAND_LINE;
use crate::{Data, root};

/// The seconds of each call, for each number of records.
type Times = BTreeMap<u64, BTreeMap<String, f64>>;

const SEGMENT: &str = "orders-0/00000000000000000000.log";
/// A call is repeated for this long, or this often.
const LEAST_SECONDS: f64 = 0.3;
const MOST_ROUNDS: usize = 25;
/// No call should cost much more than the listing.
const USUAL_TARGET: Target = Target::Within(3.0);
/// A call's fixed costs may be this part of the largest input's listing, however small its input.
const SMALL_SHARE: f64 = 0.01;

struct Interface {
    name: &'static str,
    listing: &'static str,
    /// A call, the peers that it is set against where a shape has them, and its target.
    races: &'static [(&'static str, &'static [&'static str], f64)],
    time: fn(&[PathBuf]) -> Result<Times>,
}

const INTERFACES: [Interface; 3] = [
    Interface { name: "Command", listing: "records --json", races: &[], time: commands },
    Interface {
        name: "Python",
        listing: "records decoded",
        races: &[
            ("records", &["aiokafka"], 2.0),
            ("records decoded", &["aiokafka, orjson"], 1.2),
            ("decode native", &["fastavro"], 2.0),
            ("decode", &["orjson"], 0.8),
            ("decode_column", &["pyruhvro"], 2.0),
            ("decode_column list", &["pyruhvro"], 2.0),
            ("from_messages", &["pyruhvro"], 1.0),
        ],
        time: |folders| driven(crate::python("sweep.py")?.args(folders)),
    },
    Interface {
        name: "Node",
        listing: "decoded",
        races: &[("decoded", &["peer with our records"], 1.0), ("decode", &["peer alone"], 0.5)],
        time: |folders| {
            driven(Command::new("node").arg(root().join("bench/node/sweep.mjs")).args(folders))
        },
    },
];

/// Each runs in a log directory. `pull` needs a cluster, and `completions` reads nothing.
const COMMANDS: [&str; 28] = [
    "inspect orders-0",
    "batches orders-0",
    "records orders-0 --schemas ../schemas",
    "records --json orders-0 --schemas ../schemas",
    "records --tail 10 orders-0 --schemas ../schemas",
    "count --where value.id>500000000 orders-0 --schemas ../schemas",
    "count --by value.id orders-0 --schemas ../schemas",
    "export --format parquet orders-0 --schemas ../schemas -o -",
    "export --format arrow orders-0 --schemas ../schemas -o -",
    "export --format jsonl orders-0 --schemas ../schemas -o -",
    "export --format csv orders-0 --schemas ../schemas -o -",
    "bytes --at 0 orders-0",
    "explain orders-0 --schemas ../schemas",
    "audit orders-0 --schemas ../schemas",
    "reframe orders-0 --to none --schemas ../schemas -o -",
    "offsets orders-0 --time 1700000000000",
    "transactions orders-0",
    "epochs orders-0",
    "diff orders-0 orders-0",
    "diff --content orders-0 orders-0 --schemas ../schemas",
    "convert orders-0 --magic 1 -o -",
    "compat orders-0",
    "verify orders-0",
    "salvage orders-0 -o salvaged",
    "dump-log --deep-iteration --files orders-0/00000000000000000000.log",
    "build lines.jsonl -o -",
    "requests traffic.pcap",
    "groups groups",
];

pub(crate) fn run(data: &Data, records: u64, table: &Table) -> Result<()> {
    let shapes = write_shapes(&data.folder.join("shapes"), records)?;
    let mut csv = String::from("interface,call,shape,records,seconds\n");
    for interface in &INTERFACES {
        let mut all = Vec::new();
        for (shape, folders) in &shapes {
            let times = (interface.time)(folders)?;
            for (records, calls) in &times {
                for (call, time) in calls {
                    writeln!(csv, "{},\"{call}\",{shape},{records},{time}", interface.name)?;
                }
            }
            all.push((shape.as_str(), times));
        }
        interface.report(&all, table);
    }
    Ok(fs::write(data.folder.join("sweep.csv"), csv)?)
}

impl Interface {
    fn report(&self, shapes: &[(&str, Times)], table: &Table) {
        let is_peer = |call: &str| self.races.iter().any(|race| race.1.contains(&call));
        let mut worst = BTreeMap::<_, (f64, f64, String)>::new();
        for (shape, times) in shapes {
            let Some((_, large)) = times.last_key_value() else { continue };
            for (call, peers, target) in self.races {
                for (peer, theirs) in peers.iter().filter_map(|it| large.get_key_value(*it)) {
                    let work = format!("{}, {call}, {shape}", self.name);
                    table.compare(&work, large[*call], peer, *theirs, Target::Faster(*target));
                }
            }
            for (size, (records, calls)) in times.iter().enumerate() {
                let listing = calls[self.listing].max(large[self.listing] * SMALL_SHARE);
                for (call, &time) in calls.iter().filter(|it| !is_peer(it.0)) {
                    let own = (time, listing, format!("{records} of {shape}"));
                    let known = worst.entry((call, size)).or_insert_with(|| own.clone());
                    if time / listing > known.0 / known.1 {
                        *known = own;
                    }
                }
            }
        }
        for ((call, _), (time, listing, input)) in worst {
            let work = format!("{}, {call}, {input}", self.name);
            table.compare(&work, time, &format!("our {}", self.listing), listing, USUAL_TARGET);
        }
    }
}

/// The log directories of each shape, the smallest first.
fn write_shapes(folder: &Path, records: u64) -> Result<BTreeMap<String, Vec<PathBuf>>> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    output_of(crate::python("shapes.py")?.arg(folder).arg(records.to_string()))?;
    let mut shapes = BTreeMap::new();
    for shape in fs::read_dir(folder)? {
        let shape = shape?;
        let all = fs::read_dir(shape.path())?.map(|it| Ok(it?.path()));
        let mut folders: Vec<_> = all.collect::<Result<_>>()?;
        folders.retain(|it| records_in(it).is_some());
        folders.sort_by_key(|it| records_in(it));
        for folder in folders.iter().filter(|it| it.join("groups").exists()) {
            let segment = fs::read(folder.join(SEGMENT))?;
            write_capture(
                &segment,
                File::create(folder.join("traffic.pcap"))?,
                segment.len() as u64,
            )?;
        }
        shapes.insert(shape.file_name().to_string_lossy().into_owned(), folders);
    }
    Ok(shapes)
}

fn records_in(folder: &Path) -> Option<u64> {
    folder.file_name()?.to_str()?.parse().ok()
}

fn driven(driver: &mut Command) -> Result<Times> {
    Ok(serde_json::from_slice(&output_of(driver)?)?)
}

fn commands(folders: &[PathBuf]) -> Result<Times> {
    let mut times = Times::new();
    for folder in folders {
        let own = times.entry(records_in(folder).context("no number of records")?).or_default();
        let lines = folder.join("lines.jsonl");
        command(folder, "records --raw --json orders-0", File::create(&lines)?.into())?;
        for line in COMMANDS {
            let inputs = [" orders-0", " lines.jsonl", " traffic.pcap", " groups"];
            let (at, input) = inputs.iter().find_map(|it| Some((line.find(it)?, it))).unwrap();
            if !folder.join(input.trim()).exists() {
                continue;
            }
            let mut rounds = Vec::new();
            while rounds.iter().sum::<f64>() < LEAST_SECONDS && rounds.len() < MOST_ROUNDS {
                rounds.push(seconds(|| command(folder, line, Stdio::null()).unwrap()));
                _ = fs::remove_dir_all(folder.join("salvaged"));
            }
            own.insert(line[..at].into(), median(rounds));
        }
        fs::remove_file(lines)?;
    }
    Ok(times)
}

fn command(folder: &Path, line: &str, stdout: Stdio) -> Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg(AS_COMMAND_LINE).args(line.split(' ')).current_dir(folder).stdout(stdout);
    if !line.starts_with("build") && !line.starts_with("dump-log") {
        command.args(["--threads", "1"]);
    }
    let output = command.output()?;
    let said = String::from_utf8_lossy(&output.stderr);
    // An audit finds the repeated values.
    let is_sound =
        output.status.success() || line.starts_with("audit") && output.status.code() == Some(1);
    ensure!(is_sound, "`{line}` failed in {}: {said}", folder.display());
    Ok(())
}
