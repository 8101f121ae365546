"""The processor time of each client for a topic of Avro orders, from the same broker.

Prints the median seconds of each as one JSON object. The command is the one of the Python package.
"""

import argparse
import json
import multiprocessing
import resource
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import confluent_kafka
import pyarrow as pa  # type: ignore[import-untyped]
from timing import race

import recordscope as rs
from tables import AVRO_FRAME_SIZE, AVRO_SCHEMA, check_agreement, pyruhvro


def serve(path: Path, ports: Any) -> None:
    sys.path.append(str(Path(__file__).parents[2] / "tests/python"))
    stand_in = import_module("stand_in_broker")
    ports.put(stand_in.Broker({("orders", 0): stand_in.Partition(path.read_bytes())}).port)
    threading.Event().wait()


def with_confluent(broker: str, count: int) -> Any:
    settings = {"bootstrap.servers": broker, "group.id": "bench", "enable.auto.commit": False}
    consumer = confluent_kafka.Consumer(settings | {"log_level": 0, "fetch.queue.backoff.ms": 10})
    consumer.assign([confluent_kafka.TopicPartition("orders", 0, 0)])
    messages: list[Any] = []
    while len(messages) < count:
        messages += consumer.consume(min(10_000, count - len(messages)), 30)
    consumer.close()
    values = [it.value()[AVRO_FRAME_SIZE:] for it in messages]
    return pa.table(
        {
            "offset": [it.offset() for it in messages],
            "timestamp": pa.array(
                [it.timestamp()[1] for it in messages], pa.timestamp("ms", "UTC")
            ),
            "key": [it.key() for it in messages],
            "value": pyruhvro.deserialize_array(values, AVRO_SCHEMA).to_struct_array(),
        }
    )


def processor_time() -> float:
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--broker", help="HOST:PORT of one whose topic `orders` has avro.log")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    if not (broker := args.broker):
        ports: Any = multiprocessing.Queue()
        path = args.folder / "avro.log"
        multiprocessing.Process(target=serve, args=(path, ports), daemon=True).start()
        broker = f"127.0.0.1:{ports.get(timeout=120)}"
    url, command = f"kafka://{broker}/orders/0", str(Path(sys.executable).parent / "recordscope")
    count = rs.open(url).count()[0].records
    listing = ["-f", r"%o %k\n"]
    kcat = ["kcat", "-C", "-b", broker, "-t", "orders", "-p", "0", "-e", "-q"]
    commands = {
        "list ours": [command, "records", url, *listing],
        "list peer": [*kcat, *listing],
        "count ours": [command, "count", url],
        "count peer": [*kcat, "-f", ""],
    }

    def run(words: list[str]) -> Callable[[], bytes]:
        return lambda: subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout

    clients: dict[str, Callable[[], Any]] = {name: run(words) for name, words in commands.items()}
    clients["table ours"] = lambda: rs.open(url, schemas=args.folder / "schemas").to_arrow()
    clients["table peer"] = lambda: with_confluent(broker, count)
    check_agreement([clients["table ours"](), clients["table peer"]()])
    if clients["list ours"]() != clients["list peer"]():
        sys.exit("the listings differ")
    print(json.dumps(race(clients, args.rounds, processor_time)))


if __name__ == "__main__":
    main()
