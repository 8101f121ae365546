"""The questions about whole directories: consumer groups, verifying and salvaging."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from ._answers import ReportRows, load
from ._asking import heed, opened, refuse
from ._options import GroupsOptions, VerifyOptions
from ._reports import (
    Finding,
    Group,
    GroupEvent,
    GroupOffset,
    GroupReport,
    SalvageReport,
    VerifyReport,
)

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._errors import _OnError
    from ._log import Log
    from ._sources import Source


def groups(
    source: Log | Source,
    *others: Log | Source,
    on_error: _OnError | None = None,
    **options: Unpack[GroupsOptions],
) -> ReportRows[Any]:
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
    log, rest = opened(source), [opened(other)._engine for other in others]
    report = load(GroupReport, log._engine.ask("groups", options, rest))
    heed(report.findings, log, on_error)
    if options.get("history") or options.get("rewinds"):
        return ReportRows(report.history, GroupEvent, report.findings, report)
    if options.get("members"):
        return ReportRows(report.groups, Group, report.findings, report)
    return ReportRows(report.offsets, GroupOffset, report.findings, report)


def verify(
    source: Log | Source, *more: Log | Source, **options: Unpack[VerifyOptions]
) -> ReportRows[Finding]:
    """Checks every record, index and checkpoint, and gives the findings. It raises at none.

        findings = rs.verify("/disk1/kafka", "/disk2/kafka", node_id=3)
        findings.report.errors

    more: the other log directories of the same broker.
    node_id: the `node.id` or `broker.id` in its configuration.
    """
    rest = [opened(other)._engine for other in more]
    report = load(VerifyReport, opened(source)._engine.ask("verify", options, rest))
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
    log, options = opened(source), {"index_interval": index_interval}
    _, text = log._engine.write("salvage", options, log._output(output, force))
    refuse(report := load(SalvageReport, text))
    return report
