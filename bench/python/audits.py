"""Times `audit` against `inspect`, and `diff` by content against a join of two exports in DuckDB.

All use one core. Prints the median seconds of each as one JSON object.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import duckdb
from timing import Pair, race_pairs

import recordscope as rs

MISSING = """
select count(*) from (
    select key, value from read_parquet(?) except all select key, value from read_parquet(?)
)
"""


def audits(path: Path) -> Pair:
    return lambda: rs.open(path, threads=1).audit(), lambda: rs.open(path, threads=1).inspect()


def diffs(paths: list[Path], scratch: Path, schemas: Path | None) -> Pair:
    def logs() -> list[rs.Log]:
        return [rs.open(it, schemas=schemas, threads=1) for it in paths]

    def ours() -> Any:
        source, copy = logs()
        return source.diff(copy, content=True)["missing"]

    def theirs() -> Any:
        files = [scratch / f"{it}.parquet" for it in ("source", "copy")]
        for log, file in zip(logs(), files, strict=True):
            log.export(file, columns=["key", "value"], decode=bool(schemas), force=True)
        database = duckdb.connect(config={"threads": 1})
        return database.execute(MISSING, list(map(str, files))).fetchall()[0][0]

    if ours() != theirs():
        sys.exit("the counts differ")
    return ours, theirs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        paths = [args.folder / "avro.log", scratch / "copy.log"]
        kept = (it for n, it in enumerate(rs.open(paths[0])) if n % 1000 != 7)
        paths[1].write_bytes(rs.build({"key": it.key, "value": it.value} for it in kept))
        schemas = {"bytes": None, "decoded": args.folder / "schemas"}
        pairs = {work: diffs(paths, scratch, it) for work, it in schemas.items()}
        pairs |= {it: audits(args.folder / f"{it}.log") for it in ("avro", "json")}
        print(json.dumps(race_pairs(pairs, args.rounds)))


if __name__ == "__main__":
    main()
