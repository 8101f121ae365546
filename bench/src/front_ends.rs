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
        Target::Faster(2.0),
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
    compare_pairs(
        table,
        &seconds,
        &[
            ("Cluster, list offsets and keys", "list", "kcat", Target::Faster(3.0)),
            ("Cluster, `count`", "count", "kcat", Target::Faster(3.0)),
            (
                "Cluster, typed Avro to Arrow",
                "table",
                "confluent-kafka, pyruhvro",
                Target::Faster(5.0),
            ),
        ],
    );
    Ok(())
}

pub(crate) fn writing(data: &Data, table: &Table) -> Result<()> {
    let seconds = drive(crate::python("writing.py")?.arg(crate::tables::write_orders(data)?))?;
    compare_pairs(
        table,
        &seconds,
        &[
            ("Python, `encode` Avro", "avro", "fastavro", Target::Faster(3.0)),
            ("Python, `encode` Protobuf", "protobuf", "upb, from a dict", Target::Faster(1.0)),
            ("Python, `build` from dicts", "build", "aiokafka's builder", Target::Faster(1.2)),
            ("Python, `reframe` sound records", "reframe", "our `explain`", Target::Within(2.5)),
        ],
    );
    Ok(())
}

pub(crate) fn calls(data: &Data, table: &Table) -> Result<()> {
    use Target::Faster;
    let folder = crate::tables::write_orders(data)?;
    compare_pairs(
        table,
        &drive(crate::python("calls.py")?.arg(&folder))?,
        &[
            ("Python, Avro column to table", "avro column", "pyruhvro", Faster(2.0)),
            ("Python, Avro list to table", "avro list", "pyruhvro", Faster(2.0)),
            ("Python, unframed Avro list to table", "avro unframed", "pyruhvro", Faster(2.0)),
            ("Python, `from_messages` to table", "avro messages", "pyruhvro", Faster(1.0)),
            ("Python, messages of 12 partitions", "avro mixed messages", "pyruhvro", Faster(1.0)),
            ("Python, Protobuf column to table", "protobuf column", "ptars", Faster(3.0)),
            ("Python, JSON values to table", "json table", "DuckDB's `read_json`", Faster(2.0)),
            ("Python, `record.decode()` of JSON", "json records", "aiokafka, orjson", Faster(1.2)),
            ("Python, `decode` of JSON", "json payloads", "orjson", Faster(0.8)),
            ("Python, `kcat -J` lines to table", "kcat", "DuckDB's `read_json`", Faster(1.2)),
            (
                "Python, `kcat -J` of 12 partitions",
                "mixed kcat",
                "DuckDB's `read_json`",
                Faster(1.2),
            ),
        ],
    );
    let script = root().join("bench/node/calls.mjs");
    compare_pairs(
        table,
        &drive(Command::new("node").arg(script).arg(&folder))?,
        &[
            ("Node, `decoded()` Avro", "avro records", "our `records()`, avsc", Faster(1.0)),
            (
                "Node, `decoded()` Protobuf",
                "protobuf records",
                "our `records()`, protobufjs",
                Faster(1.0),
            ),
            ("Node, `decode` Avro", "avro payloads", "avsc", Faster(0.5)),
            ("Node, `decode` Protobuf", "protobuf payloads", "protobufjs", Faster(0.5)),
            ("Node, `encode` Avro", "avro values", "avsc", Faster(0.5)),
            ("Node, `encode` Protobuf", "protobuf values", "protobufjs", Faster(0.5)),
        ],
    );
    Ok(())
}

pub(crate) fn own(data: &Data, table: &Table) -> Result<()> {
    use Target::Within;
    let (folder, binary) = (crate::tables::write_orders(data)?, std::env::current_exe()?);
    let figures = drive(crate::python("own.py")?.arg(folder).env("BENCH", binary))?;
    compare_pairs(
        table,
        &figures,
        &[
            ("Python, `scan_polars().head(5)`", "head", "our `limit=5`", Within(5.0)),
            ("Python, `count()` of JSON", "count", "DuckDB on one column", Within(3.0)),
            ("`records --raw` of our JSON lines", "read lines", "of the segment", Within(3.0)),
            ("`build` from our JSON lines", "build lines", "writing them", Within(3.0)),
            ("`records` as a table", "table", "our `--json`", Within(1.0)),
            ("`records`, Protobuf without its schema", "outline", "with it", Within(2.0)),
            ("Python, `export` JSON to Arrow", "arrow", "our `to_arrow`", Within(1.3)),
            ("Python, `export` JSON to CSV", "csv", "our `to_arrow`", Within(1.3)),
            ("Python, 500 inputs of a record", "one record", "one of 50,000", Within(1.0)),
            ("Python, 500 tables of 100 payloads", "small table", "one of 50,000", Within(3.0)),
            ("Python, a table, one record a batch", "single table", "16 KB batches", Within(2.0)),
            ("Python, `count`, one record a batch", "single count", "16 KB batches", Within(2.0)),
            ("Python, `groups` of 50,000", "groups", "of 5,000", Within(12.0)),
            ("Python, pills among 1,000 schemas", "pills", "among 10", Within(15.0)),
        ],
    );
    for (work, name, most) in [
        ("Memory of `export` to parquet, 400 record types", "parquet", 256.0),
        ("Downloaded for `tail=5` of 116 MiB", "tail", 10.0),
    ] {
        let size = figures[name] / f64::from(1 << 20);
        let (ours, wanted) = (format!("{size:.1} MiB"), format!("under {most} MiB"));
        table.row([work, &ours, "", "", "", &wanted], size < most);
    }
    Ok(())
}

pub(crate) fn audits(data: &Data, table: &Table) -> Result<()> {
    let peer = "`export` of both, DuckDB's join";
    compare_pairs(
        table,
        &drive(crate::python("audits.py")?.arg(crate::tables::write_orders(data)?))?,
        &[
            ("Python, `audit` of Avro", "avro", "our `inspect`", Target::Within(5.0)),
            ("Python, `audit` of JSON", "json", "our `inspect`", Target::Within(5.0)),
            ("Python, `diff` by content, as bytes", "bytes", peer, Target::Faster(2.0)),
            ("Python, `diff` by content, decoded", "decoded", peer, Target::Faster(2.0)),
        ],
    );
    Ok(())
}

/// Each row has its title, its name among `seconds`, its peer and its target.
fn compare_pairs(
    table: &Table,
    seconds: &BTreeMap<String, f64>,
    rows: &[(&str, &str, &str, Target)],
) {
    for &(work, name, peer, target) in rows {
        let [ours, theirs] = ["ours", "peer"].map(|who| seconds[&format!("{name} {who}")]);
        table.compare(work, ours, peer, theirs, target);
    }
}

/// The seconds of each contestant.
pub(crate) fn drive(driver: &mut Command) -> Result<BTreeMap<String, f64>> {
    Ok(serde_json::from_slice(&output_of(driver)?)?)
}

pub(crate) fn output_of(driver: &mut Command) -> Result<Vec<u8>> {
    let output = driver.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{driver:?} failed");
    Ok(output.stdout)
}
