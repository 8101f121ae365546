//! `count --where` on two fields of the orders, on one core.

use anyhow::Result;

use crate::measure::{Table, Target};
use crate::process::command_line;
use crate::tables::write_orders;
use crate::{Data, front_ends};

const CONDITION: &str = "value.status = 'PAID' and value.amount > 250";

pub(crate) fn run(data: &Data, table: &Table) -> Result<()> {
    let folder = write_orders(data)?;
    let schemas = folder.join("schemas").to_string_lossy().into_owned();
    let count = ["count", "--threads", "1", "--schemas", &schemas, "--where", CONDITION];
    for format in ["Avro", "Protobuf"] {
        let path = folder.join(format!("{}.log", format.to_lowercase()));
        let run = |args: &[&str]| _ = command_line(&path, args).unwrap();
        let [ours, verify] =
            table.race([&mut || run(&count), &mut || run(&["verify", "--threads", "1"])]);
        let work = format!("`count --where`, {format}");
        table.compare(&work, ours, "our `verify`", verify, Target::Within(4.0));
    }
    let seconds = front_ends::drive(crate::python("queries.py")?.arg(&folder).arg(CONDITION))?;
    for (query, target) in [("where", 3.0), ("by", 2.0)] {
        let (work, peer) = (format!("Python, `count({query}=)`, JSON"), "DuckDB's `read_json`");
        let [ours, theirs] = ["ours", "peer"].map(|who| seconds[&format!("{query} {who}")]);
        table.compare(&work, ours, peer, theirs, Target::Faster(target));
    }
    Ok(())
}
