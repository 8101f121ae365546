"""The questions that each partition answers for itself."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from ._answers import Answer, ReportRows, fill, load
from ._asking import heed, opened
from ._options import ContentDiffOptions, EpochsOptions, OffsetsOptions, PartitionChoice
from ._reports import (
    ContentDiffReport,
    DiffReport,
    Epoch,
    EpochReport,
    Finding,
    OffsetAnswer,
    OffsetsBefore,
    TransactionReport,
)

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._errors import _OnError
    from ._log import Log
    from ._schemas import SchemaSource
    from ._sources import Source

_Command = Literal["offsets", "epochs", "transactions", "diff"]
_A = TypeVar("_A", bound=Answer)


class _Offsets(PartitionChoice, OffsetsOptions, total=False):
    pass


class _Epochs(PartitionChoice, EpochsOptions, total=False):
    pass


# `| Any` in a result stands for the rows that a log directory gives. A plain union would make
# everyone who asks about one partition narrow the type first.


def offsets(source: Log | Source, **options: Unpack[_Offsets]) -> OffsetAnswer | Any:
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
    kind = OffsetAnswer if options.get("before") is None else OffsetsBefore
    return _one_or_rows(kind, "offsets", opened(source), options)


def epochs(
    source: Log | Source, *, on_error: _OnError | None = None, **options: Unpack[_Epochs]
) -> ReportRows[Epoch] | Any:
    """The leader epochs, checked against the batches. A mismatch raises `DataError`, as damage.

        rs.epochs("orders-0").to_pandas()
        rs.epochs("orders-0", end_of=7).end_offset

    end_of: only the broker's answer to OffsetForLeaderEpoch; for a log directory, a row per
        partition.
    """
    reports, is_one = _ask(EpochReport, "epochs", log := opened(source), options)
    rows = ReportRows(
        (epoch for report in reports for epoch in report.epochs),
        Epoch,
        (finding for report in reports for finding in report.findings),
        reports[0] if is_one else None,
    )
    heed(rows.findings, log, on_error)
    return rows[0] if options.get("end_of") is not None and is_one else rows


def transactions(
    source: Log | Source, *, on_error: _OnError | None = None, **place: Unpack[PartitionChoice]
) -> TransactionReport | Any:
    """Transactions, producers and the last stable offset.

        report = rs.transactions("payments-0")
        report.last_stable_offset, report.held_back_by
        report.transactions.to_pandas()

    A log directory gives a row per partition.
    """
    answer = _one_or_rows(TransactionReport, "transactions", log := opened(source), place)
    # An open transaction is the answer here, and no doubt about it.
    heed([it for it in answer.findings if it.code != "open-transaction"], log, on_error)
    return answer


class _Compared(PartitionChoice, ContentDiffOptions, total=False):
    pass


def diff(
    leader: Log | Source,
    follower: Log | Source,
    *,
    content: bool = False,
    schemas: SchemaSource = None,
    **options: Unpack[_Compared],
) -> DiffReport | ContentDiffReport | Any:
    """Whether two replicas agree. Two log directories give a row per partition that both hold.

        rs.diff("broker-2/orders-0", "broker-1/orders-0").truncate_to

    content: compare a topic with a copy that has its own offsets, batches and schema ids, and
        count what is `missing`, `extra`, `doubled` and `reordered` in the copy.
    schemas: for both. With schemas, also those of an open Log, decoded values are compared.
    copy_topic: the copy's topic, if it has another name than `topic`.

    Damage and divergence are among the answer's `findings`, and raise nothing.
    """
    one, other = (opened(it, schemas=schemas) for it in (leader, follower))
    if content:
        return load(ContentDiffReport, one._engine.ask("diff_content", options, [other._engine]))
    return _one_or_rows(DiffReport, "diff", one, options, other)


def _ask(
    kind: type[_A], command: _Command, log: Log, options: Mapping[str, Any], *others: Log
) -> tuple[list[_A], bool]:
    """A report for each partition, and whether the input or the options name just one."""
    answer = log._engine.ask(command, options, [other._engine for other in others])
    reports, findings, is_one = json.loads(answer)
    heed(map(Finding, findings), log, None)
    return [fill(kind, report) for report in reports], is_one


def _one_or_rows(
    kind: type[Answer], command: _Command, log: Log, options: Mapping[str, Any], *others: Log
) -> Any:
    rows, is_one = _ask(kind, command, log, options, *others)
    findings = (finding for row in rows for finding in row["findings"])
    return rows[0] if is_one else ReportRows(rows, kind, findings)
