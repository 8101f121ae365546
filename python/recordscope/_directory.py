"""The questions about whole directories: consumer groups, verifying and salvaging."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, TypedDict, overload

from . import _errors, _filters, _native
from ._answers import (
    Group,
    GroupEvent,
    GroupOffset,
    GroupReport,
    ReportRows,
    SalvageReport,
    VerifyReport,
)
from ._asking import heed, opened
from ._reports import Finding, load

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._errors import _OnError
    from ._log import Log
    from ._sources import Source


class _Survey(TypedDict, total=False):
    group: str | Iterable[str] | None
    topic: str | None
    quick: bool
    on_error: _OnError | None


@overload
def groups(
    source: Log | Source, *others: Log | Source, **options: Unpack[_Survey]
) -> ReportRows[GroupOffset]: ...
@overload
def groups(
    source: Log | Source, *others: Log | Source, members: Literal[True], **options: Unpack[_Survey]
) -> ReportRows[Group]: ...
@overload
def groups(
    source: Log | Source, *others: Log | Source, history: Literal[True], **options: Unpack[_Survey]
) -> ReportRows[GroupEvent]: ...
@overload
def groups(
    source: Log | Source, *others: Log | Source, rewinds: Literal[True], **options: Unpack[_Survey]
) -> ReportRows[GroupEvent]: ...
def groups(source: Log | Source, *others: Log | Source, **options: Any) -> ReportRows[Any]:
    """The commits and lag of the consumer groups in one or more log directories.

        rs.groups("broker-1", "broker-2", "broker-3").to_pandas()
        rs.groups("broker-1", group="billing", history=True)

    group: only this group, or these.
    topic: only this topic; with `group`, its partitions without a commit too.
    quick: do not read the unread records, which leaves out the lag in records and in time.
    members: give the groups with their members instead.
    history: give every commit and rebalance that compaction has left instead.
    rewinds: give only the commits that went backwards instead.
    """
    _filters.check_names(options, [*_Survey.__annotations__, "members", "history", "rewinds"])
    members, rewinds = bool(options.get("members")), bool(options.get("rewinds"))
    history = bool(options.get("history")) or rewinds
    if members and history:
        raise TypeError("members goes with neither history nor rewinds")
    group = options.get("group")
    wanted = {
        "group": [group] if isinstance(group, str) else list(group or ()),
        "topic": options.get("topic"),
        "history": history,
        "quick": bool(options.get("quick")) or members or history,
    }
    logs = [opened(each) for each in (source, *others)]
    report = load(GroupReport, _native.groups([log._engine for log in logs], wanted, rewinds))
    heed(report.findings, logs[0], options.get("on_error"))
    if history:
        return ReportRows(report.history, GroupEvent, report.findings, report)
    if members:
        return ReportRows(report.groups, Group, report.findings, report)
    return ReportRows(report.offsets, GroupOffset, report.findings, report)


def verify(
    source: Log | Source, *more: Log | Source, node_id: int | None = None
) -> ReportRows[Finding]:
    """Checks every record, index and checkpoint, and gives the findings. It raises at none.

        findings = rs.verify("/disk1/kafka", "/disk2/kafka", node_id=3)
        findings.report.errors

    more: the other log directories of the same broker.
    node_id: the `node.id` or `broker.id` in its configuration.
    """
    logs = [opened(each) for each in (source, *more)]
    report = load(VerifyReport, _native.verify([(log._engine, log._path) for log in logs], node_id))
    return ReportRows(report.findings, Finding, report.findings, report)


def salvage(
    source: Log | Source,
    output: str | os.PathLike[str],
    *,
    force: bool = False,
    index_interval: int | None = None,
) -> SalvageReport:
    """Writes every intact batch with new indexes, or raises `RefusalError` if there is none.

        rs.salvage("/var/lib/kafka/orders-0", "/backup/orders-0").lost

    output: a new or empty folder; for a segment, also a file. It appears whole or not at all.
    force: replace that file if it exists. A folder is never replaced.
    index_interval: the topic's `index.interval.bytes`; 4096.
    """
    if index_interval is not None and index_interval < 0:
        raise ValueError("index_interval cannot be negative")
    log = opened(source)
    target = log._output(output, force)
    report = load(SalvageReport, _native.salvage(log._engine, target, index_interval))
    if report.refused:
        raise _errors.RefusalError(report.findings[-1])
    return report
