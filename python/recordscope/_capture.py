"""The calls in a packet capture."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ._answers import ReportRows, load, load_all
from ._asking import opened
from ._options import Filters, RequestOptions
from ._reports import Finding, Request

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._errors import _OnError
    from ._log import Log
    from ._sources import Source


class _Calls(Filters, RequestOptions, total=False):
    pass


def requests(
    source: Log | Source,
    *,
    api_version: int | None = None,
    on_error: _OnError | None = None,
    **filters: Unpack[_Calls],
) -> ReportRows[Request]:
    """The requests in a capture or in lone messages, with their latency and errors.

        rs.requests("kafka.pcap", api="produce", slower_than=100).to_pandas()

    errors: only those whose response has an error code.
    slower_than: only those that took at least so many milliseconds, or got no answer.
    api_version: with `api`, what a lone response is; a `Log` got both from `open`.

    The other keywords are filters as in `Log.records`; times are those of capture. A gap in the
    capture raises `DataError`, unless `on_error` is "skip".
    """
    log = opened(source, api=filters.get("api"), api_version=api_version)
    scan = log._engine.lines("requests", filters)
    parts = log._outputs(scan, log._handler(on_error), sees_everything=False)
    rows = [load(Request, line) for lines in parts for line in lines.splitlines()]
    return ReportRows(rows, Request, load_all(Finding, scan.findings()))
