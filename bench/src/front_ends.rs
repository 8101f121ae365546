//! Python and Node. Each has a driver that races the peers in its own process.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use recordscope_core::codec::Compression;

use crate::measure::{Table, Target};
use crate::{Data, root};

pub(crate) fn python(data: &Data, table: &Table) -> Result<()> {
    let seconds = drive(crate::python("run.py")?.arg(data.path(Compression::None)))?;
    table.compare(
        "Python, `to_arrow`",
        seconds["to_arrow"],
        "aiokafka's C reader",
        seconds["aiokafka_table"],
        Target::Faster(8.0),
    );
    table.compare(
        "Python, iterate records",
        seconds["iterate"],
        "aiokafka's C reader",
        seconds["aiokafka_iterate"],
        Target::Faster(1.0),
    );
    Ok(())
}

pub(crate) fn node(data: &Data, table: &Table) -> Result<()> {
    let seconds = drive(
        Command::new("node")
            .arg(root().join("bench/node/run.mjs"))
            .arg(data.path(Compression::None)),
    )?;
    table.compare(
        "wasm in Node, scan",
        seconds["scan"],
        "kafkajs",
        seconds["kafkajs"],
        Target::Faster(15.0),
    );
    table.compare(
        "wasm in Node, records as objects",
        seconds["objects"],
        "kafkajs",
        seconds["kafkajs"],
        Target::Faster(3.0),
    );
    Ok(())
}

pub(crate) fn cluster(data: &Data, table: &Table) -> Result<()> {
    let seconds = drive(crate::python("cluster.py")?.arg(crate::tables::write_orders(data)?))?;
    for (work, name, (peer, peers), target) in [
        ("Cluster, list offsets and keys", "list", ("kcat", "kcat"), 3.0),
        ("Cluster, `count`", "count", ("kcat", "kcat"), 3.0),
        ("Cluster, typed Avro to Arrow", "table", ("confluent-kafka, pyruhvro", "peer"), 5.0),
    ] {
        let [ours, theirs] = ["ours", peers].map(|who| seconds[&format!("{name} {who}")]);
        table.compare(work, ours, peer, theirs, Target::Faster(target));
    }
    Ok(())
}

pub(crate) fn writing(data: &Data, table: &Table) -> Result<()> {
    let seconds = drive(crate::python("writing.py")?.arg(crate::tables::write_orders(data)?))?;
    for (work, name, peer, target) in [
        ("Python, `encode` Avro", "avro", "fastavro", Target::Faster(3.0)),
        ("Python, `encode` Protobuf", "protobuf", "upb, from a dict", Target::Faster(1.0)),
        ("Python, `build` from dicts", "build", "aiokafka's builder", Target::Faster(1.2)),
        ("Python, `reframe` sound records", "reframe", "our `explain`", Target::Within(2.5)),
    ] {
        let [ours, theirs] = ["ours", "peer"].map(|who| seconds[&format!("{name} {who}")]);
        table.compare(work, ours, peer, theirs, target);
    }
    Ok(())
}

/// The best seconds of each contestant.
pub(crate) fn drive(driver: &mut Command) -> Result<BTreeMap<String, f64>> {
    let output = driver.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{driver:?} failed");
    Ok(serde_json::from_slice(&output.stdout)?)
}
