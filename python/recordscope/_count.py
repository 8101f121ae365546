"""Counting records by the values of columns."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ._answers import ReportRows, load
from ._asking import heed, opened
from ._options import CountOptions, Filters
from ._reports import CountedGroup, CountReport

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._errors import _OnError
    from ._log import Log
    from ._schemas import SchemaSource
    from ._sources import Source


class _Counted(Filters, CountOptions, total=False):
    pass


def count(
    source: Log | Source,
    *,
    schemas: SchemaSource = None,
    on_error: _OnError | None = None,
    **options: Unpack[_Counted],
) -> ReportRows[CountedGroup]:
    """The records and their bytes in each group, the largest first, as `count --json` has them.

        log.count(by="value.state", where="value.amount > 250").to_pandas()

    by: a column, or a list of them. Without it there is one row.

    The other keywords are the filters of `Log.records`. As in a table, aborted records are left
    out unless the column "transaction" is named. `.report.records` is the total.
    """
    log = opened(source, schemas=schemas)
    report = load(CountReport, log._engine.ask("count", options, []))
    heed(report.findings, log, on_error)
    return ReportRows(report.groups, CountedGroup, report.findings, report)
