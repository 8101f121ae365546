//! `audit` and `diff --content` on the orders, on one core.

use anyhow::Result;
use recordscope_core::codec::Compression;

use crate::Data;
use crate::front_ends::{compare_pairs, drive};
use crate::measure::{Table, Target};
use crate::process::command_line;
use crate::tables::write_orders;

pub(crate) fn run(data: &Data, table: &Table) -> Result<()> {
    let folder = write_orders(data)?;
    for (name, path) in [("JSON", data.path(Compression::None)), ("Avro", folder.join("avro.log"))]
    {
        let run = |command| _ = command_line(&path, &[command, "--threads", "1"]).unwrap();
        let [ours, inspect] = table.race([&mut || run("audit"), &mut || run("inspect")]);
        table.compare(
            &format!("`audit`, {name}"),
            ours,
            "our `inspect`",
            inspect,
            Target::Within(5.0),
        );
    }
    let peer = "`export` of both, DuckDB's join";
    compare_pairs(
        table,
        &drive(crate::python("copies.py")?.arg(&folder))?,
        &[
            ("Python, `diff` by bytes", "bytes", peer, Target::Faster(2.0)),
            ("Python, `diff` by decoded Avro", "decoded", peer, Target::Faster(2.0)),
        ],
    );
    Ok(())
}
