"""How every driver takes a time."""

import time
from collections.abc import Callable, Mapping
from statistics import median
from typing import Any

Work = Callable[[], Any]
Pair = tuple[Work, Work]


def seconds(work: Work, clock: Callable[[], float] = time.perf_counter) -> float:
    """Without the freeing of its result."""
    start = clock()
    _result = work()
    return clock() - start


def race(
    works: Mapping[str, Work], rounds: int, clock: Callable[[], float] = time.perf_counter
) -> dict[str, float]:
    """The median of each. They take turns, so that a busy moment of the machine hits all alike."""
    times = [{name: seconds(it, clock) for name, it in works.items()} for _ in range(rounds)]
    return {name: median(it[name] for it in times) for name in works}


def race_pairs(pairs: Mapping[str, Pair], rounds: int) -> dict[str, float]:
    found: dict[str, float] = {}
    for name, (ours, peer) in pairs.items():
        found |= race({f"{name} ours": ours, f"{name} peer": peer}, rounds)
    return found
