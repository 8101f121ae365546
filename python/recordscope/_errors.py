"""What is raised, and which finding raises it."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable
from types import FrameType
from typing import TYPE_CHECKING, Literal

from ._answers import load
from ._native import casts_doubt
from ._reports import Finding

if TYPE_CHECKING:
    _OnError = Literal["raise", "skip"]


class Error(Exception):
    """The base of recordscope's own exceptions. An unreadable path is an `OSError`."""

    __module__ = "recordscope"


class _WithFinding(Exception):
    finding: Finding

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding)
        self.finding = finding

    @classmethod
    def _from_json(cls, finding: str) -> _WithFinding:
        return cls(load(Finding, finding))


class DataError(_WithFinding, Error):
    """The input is damaged, or a payload does not decode. `finding` says where and why."""

    __module__ = "recordscope"


class RefusalError(DataError, ValueError):
    """What was asked cannot be made or written, and nothing was. `finding` says why."""

    __module__ = "recordscope"


class DataWarning(_WithFinding, UserWarning):
    """Records may be missing, are left out, or were not repaired. `finding` says where."""

    __module__ = "recordscope"


def checked(on_error: _OnError) -> _OnError:
    if on_error not in ("raise", "skip"):
        raise ValueError(f'on_error is "raise" or "skip", not {on_error!r}')
    return on_error


def handler(on_error: _OnError) -> Callable[[str], None]:
    """What to call with the JSON of each finding."""
    if on_error == "skip":
        return lambda _: None
    return lambda text: raise_or_warn(load(Finding, text))


def raise_or_warn(finding: Finding) -> None:
    if finding.severity == "error":
        raise DataError(finding)
    if casts_doubt(finding.code):
        warn(DataWarning(finding))


def warn_of_unrepaired(findings: list[Finding]) -> None:
    """One warning for the first record that is not as it was asked for, and one for each doubt."""
    about = [it for it in findings if it.first_offset is not None or casts_doubt(it.code)]
    first = {it.code if casts_doubt(it.code) else None: it for it in reversed(about)}
    for finding in reversed(first.values()):
        warn(DataWarning(finding))


def warn(warning: Warning) -> None:
    """Warns at the first line outside this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)
