"""The questions that each partition answers for itself."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast, overload

from . import _filters, _native
from ._answers import (
    DiffReport,
    Epoch,
    EpochReport,
    OffsetAnswer,
    OffsetsBefore,
    ReportRows,
    TransactionReport,
)
from ._asking import heed, opened
from ._reports import Answer, load, load_findings

if TYPE_CHECKING:
    from ._errors import _OnError
    from ._log import Log
    from ._sources import Source

    _Isolation = Literal["read_uncommitted", "read_committed", "skip_aborted"]

_A = TypeVar("_A", bound=Answer)
_Time = int | str | datetime

# `| Any` in a result stands for the rows that a log directory gives. A plain union would make
# everyone who asks about one partition narrow the type first.


@overload
def offsets(
    source: Log | Source,
    *,
    time: _Time,
    isolation: _Isolation | None = None,
    topic: str | None = None,
    partition: int | None = None,
) -> OffsetAnswer | Any: ...
@overload
def offsets(
    source: Log | Source,
    *,
    before: _Time,
    max: int | None = None,
    topic: str | None = None,
    partition: int | None = None,
) -> OffsetsBefore | Any: ...
def offsets(
    source: Log | Source,
    *,
    time: _Time | None = None,
    isolation: _Isolation | None = None,
    before: _Time | None = None,
    max: int | None = None,
    topic: str | None = None,
    partition: int | None = None,
) -> OffsetAnswer | OffsetsBefore | Any:
    """The offset for a time, as a broker would answer. A log directory gives a row per partition.

        rs.offsets("orders-0", time="2h ago").offset
        rs.offsets("/var/lib/kafka", topic="orders", time="latest").to_pandas()

    time: the first record at or after this: epoch milliseconds, a datetime, text such as
        "2024-06-10T08:00" or "2h ago", "earliest", "latest" or "max-timestamp".
    isolation: with "read_committed", answer only below the last stable offset.
    before: answer as the old `getOffsetsBefore`, which goes by the segments' modification times.
    max: at most so many of those offsets.

    Damage is among the answer's `findings`, and raises nothing.
    """
    if (time is None) == (before is None):
        raise TypeError("give either time or before")
    if (max if before is None else isolation) is not None:
        raise TypeError("isolation goes with time, and max with before")
    chosen = _choose(opened(source), topic, partition)
    if before is not None:
        answers = chosen.offsets_before({"before": _moment(before), "max": max})
        return _one_or_rows(OffsetsBefore, answers, chosen.is_one)
    answers = chosen.offsets_at({"time": _moment(time), "isolation": isolation})
    return _one_or_rows(OffsetAnswer, answers, chosen.is_one)


@overload
def epochs(
    source: Log | Source,
    *,
    end_of: None = None,
    topic: str | None = None,
    partition: int | None = None,
    on_error: _OnError | None = None,
) -> ReportRows[Epoch]: ...
@overload
def epochs(
    source: Log | Source,
    *,
    end_of: int,
    topic: str | None = None,
    partition: int | None = None,
    on_error: _OnError | None = None,
) -> Epoch | Any: ...
def epochs(
    source: Log | Source,
    *,
    end_of: int | None = None,
    topic: str | None = None,
    partition: int | None = None,
    on_error: _OnError | None = None,
) -> ReportRows[Epoch] | Epoch | Any:
    """The leader epochs, checked against the batches. A mismatch raises `DataError`, as damage.

        rs.epochs("orders-0").to_pandas()
        rs.epochs("orders-0", end_of=7).end_offset

    end_of: only the broker's answer to OffsetForLeaderEpoch; for a log directory, a row per
        partition.
    """
    chosen = _choose(log := opened(source), topic, partition)
    reports = [load(EpochReport, text) for text in chosen.epochs(end_of)]
    rows = ReportRows(
        (epoch for report in reports for epoch in report.epochs),
        Epoch,
        (finding for report in reports for finding in report.findings),
        reports[0] if chosen.is_one else None,
    )
    heed(rows.findings, log, on_error)
    return rows[0] if end_of is not None and chosen.is_one else rows


def transactions(
    source: Log | Source,
    *,
    topic: str | None = None,
    partition: int | None = None,
    on_error: _OnError | None = None,
) -> TransactionReport | Any:
    """Transactions, producers and the last stable offset.

        report = rs.transactions("payments-0")
        report.last_stable_offset, report.held_back_by
        report.transactions.to_pandas()

    A log directory gives a row per partition.
    """
    chosen = _choose(log := opened(source), topic, partition)
    answer = _one_or_rows(TransactionReport, chosen.transactions(), chosen.is_one)
    # An open transaction is the answer here, and no doubt about it.
    heed([it for it in answer.findings if it.code != "open-transaction"], log, on_error)
    return answer


def diff(
    leader: Log | Source,
    follower: Log | Source,
    *,
    topic: str | None = None,
    partition: int | None = None,
) -> DiffReport | Any:
    """Whether two replicas agree. Two log directories give a row per partition that both hold.

        rs.diff("broker-2/orders-0", "broker-1/orders-0").truncate_to

    Damage and divergence are among the answer's `findings`, and raise nothing.
    """
    place = {"topic": topic, "partition": partition}
    logs = [opened(leader), opened(follower)]
    leaders, followers = (_native.Partitions(log._engine, place) for log in logs)
    reports, unpaired = leaders.diff(followers)
    heed(load_findings(unpaired), logs[0], None)
    return _one_or_rows(DiffReport, reports, leaders.is_one or followers.is_one)


def _choose(log: Log, topic: str | None, partition: int | None) -> _native.Partitions:
    chosen = _native.Partitions(log._engine, {"topic": topic, "partition": partition})
    heed(load_findings(chosen.missing), log, None)
    return chosen


def _moment(time: _Time | None) -> _Time | None:
    """Negative numbers stand for "latest" and the like, and a date before 1970 does not."""
    if isinstance(time, datetime):
        return max(0, _filters.first_millisecond(time))
    return cast("_Time | None", _filters.unless_seconds(time))


def _one_or_rows(kind: type[_A], answers: list[str], is_one: bool) -> _A | ReportRows[_A]:
    rows = [load(kind, text) for text in answers]
    findings = (finding for row in rows for finding in row["findings"])
    return rows[0] if is_one else ReportRows(rows, kind, findings)
