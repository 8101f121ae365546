"""The calls in a packet capture."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING, TypedDict

from . import _filters, _native
from ._answers import ReportRows, Request
from ._asking import opened
from ._reports import load, load_findings

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._errors import _OnError
    from ._log import Log
    from ._sources import Source


class _CallFilters(TypedDict, total=False):
    since: int | str | datetime | None
    until: int | str | datetime | None
    topic: str | None
    partition: int | None
    api: str | None
    client_id: str | None
    limit: int | None
    tail: int | None


def requests(
    source: Log | Source,
    *,
    errors: bool = False,
    slower_than: float | None = None,
    api_version: int | None = None,
    on_error: _OnError | None = None,
    **filters: Unpack[_CallFilters],
) -> ReportRows[Request]:
    """The requests in a capture or in lone messages, with their latency and errors.

        rs.requests("kafka.pcap", api="produce", slower_than=100).to_pandas()

    errors: only those whose response has an error code.
    slower_than: only those that took at least so many milliseconds, or got no answer.
    api_version: with `api`, what a lone response is; a `Log` got both from `open`.

    The other keywords are filters as in `Log.records`; times are those of capture. A gap in the
    capture raises `DataError`, unless `on_error` is "skip".
    """
    _filters.check_names(filters, _CallFilters.__annotations__)
    log = opened(source, api=filters.get("api"), api_version=api_version)
    scan = _native.calls(log._engine, _filters.prepare(filters), bool(errors), slower_than)
    parts = log._outputs(scan, log._handler(on_error), sees_everything=False)
    rows = [load(Request, line) for lines in parts for line in lines.splitlines()]
    return ReportRows(rows, Request, load_findings(scan.findings()))
