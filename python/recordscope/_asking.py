"""What the commands share that are both functions and methods of a log."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from . import _errors

if TYPE_CHECKING:
    from ._errors import _OnError
    from ._log import Log
    from ._reports import Finding
    from ._sources import Source


def opened(source: Log | Source, **options: Any) -> Log:
    """`options` are those of `open`, and apply only if it is not open yet."""
    # Not at the top, since `Log` takes its methods from the modules that import this one.
    from ._log import Log, open

    if isinstance(source, Log) and options.get("schemas") is not None:
        raise TypeError("a Log has its schemas already; give them to open")
    return source if isinstance(source, Log) else open(source, **options)


def heed(findings: Iterable[Finding], log: Log, on_error: _OnError | None) -> None:
    """Raises at damage, since rows may then be missing."""
    if log._policy(on_error) == "raise":
        for finding in findings:
            _errors.raise_or_warn(finding)


def refuse(report: Any, on_report: Callable[[Any], object] | None = None) -> None:
    """Raises if the command wrote nothing, after `on_report` has seen why."""
    if on_report:
        on_report(report)
    if report.refused:
        raise _errors.RefusalError(report.findings[-1])
