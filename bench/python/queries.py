"""Times two counts of JSON orders: ours on a segment, and DuckDB's on a file of the same values.

Both use one core. Prints the median seconds of each as one JSON object.
"""

import argparse
import json
import sys
from pathlib import Path

import duckdb
from timing import Work, race_pairs

import recordscope as rs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("condition")
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    database = duckdb.connect(config={"threads": 1})

    def ours(**options: str) -> Work:
        def count() -> list[int]:
            groups = rs.open(args.folder / "json.log", threads=1).count(**options)  # type: ignore[arg-type]
            return [group.records for group in groups]

        return count

    def theirs(clause: str) -> Work:
        def count() -> list[int]:
            query = f"select count(*) from read_json(?) value {clause} order by 1 desc"
            rows = database.execute(query, [str(args.folder / "orders.jsonl")]).fetchall()
            return [records for (records,) in rows]

        return count

    pairs = {
        "where": (ours(where=args.condition), theirs(f"where {args.condition}")),
        "by": (ours(by="value.status"), theirs("group by value.status")),
    }
    for query, (our_count, their_count) in pairs.items():
        if our_count() != their_count():
            sys.exit(f"the counts differ for {query}")
    print(json.dumps(race_pairs(pairs, args.rounds)))


if __name__ == "__main__":
    main()
