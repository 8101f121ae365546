"""What all reports have in common. Their classes are generated, in `_reports`."""

from __future__ import annotations

import gc
import json
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from . import _native
from ._frames import Tabular
from ._rows import Rows, declared

if TYPE_CHECKING:
    from ._reports import Finding

_LARGE_REPORT = 1 << 20
_A = TypeVar("_A", bound="Answer")


class Answer(dict[str, Any]):
    """A dict whose items are attributes too."""

    __slots__ = ()
    # The fields that a table shows as times.
    _TIMES: ClassVar[tuple[str, ...]] = ()
    # The fields that only some answers have. Each is a column only where a row has it.
    _OPTIONAL: ClassVar[tuple[str, ...]] = ()

    if not TYPE_CHECKING:  # so that a type checker still catches a misspelt attribute

        def __getattr__(self, name):
            try:
                return self[name]
            except KeyError:
                raise AttributeError(f"{type(self).__name__} has no field {name!r}") from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self.items())
        return f"{type(self).__name__}({fields})"

    def _repr_html_(self) -> str:
        from ._display import answers

        return answers.answer(self)


class FindingBase(Answer):
    """A finding reads as a sentence, and has a `blame` even where its JSON has none."""

    __slots__ = ()

    if not TYPE_CHECKING:
        blame = property(lambda self: self.get("blame"))

    def __str__(self) -> str:
        place = [
            self["file"] and repr(self["file"]),
            self["start"] is not None and f"byte {self['start']}",
            self["first_offset"] is not None and f"offset {self['first_offset']}",
        ]
        where = f" ({', '.join(part for part in place if part)})" if any(place) else ""
        return f"{self['code']}{where}: {self['message']} {self['fix']}"


class TransactionReportBase(Answer, Tabular):
    """As a table, it is its `transactions`."""

    __slots__ = ()

    def _collect(self) -> _native.Rows:
        transactions: Rows[Any] = self["transactions"]
        return transactions._collect()


class ReportRows(Rows[_A]):
    """The lines of a command's `--json`, as a list that is a table too.

    findings: what is wrong or uncertain.
    report: the rest of the answer, such as its `summary`, where the command has one.
    """

    __module__ = "recordscope"

    def __init__(
        self, rows: Iterable[_A], kind: type[_A], findings: Iterable[Finding], report: Any = None
    ) -> None:
        from ._reports import Finding

        super().__init__(rows, kind, kind._TIMES)
        self.findings = Rows(findings, Finding)
        self.report = report


@cache
def _parts(kind: type) -> list[tuple[str, str, type[Answer]]]:
    """The fields that are declared to hold answers: each one's name, container and class."""
    found = ((name, *declared(kind, it)) for name, it in kind.__annotations__.items())
    return [part for part in found if isinstance(part[2], type)]


def fill(kind: type[_A], fields: dict[str, Any]) -> _A:
    for name, container, part in _parts(kind):
        if (value := fields.get(name)) is None:
            continue
        if not container:
            fields[name] = fill(part, value)
            continue
        items = [fill(part, item) for item in value]
        fields[name] = Rows(items, part, part._TIMES) if container == "Rows" else items
    return kind(fields)


def load(kind: type[_A], text: str | bytes) -> _A:
    # A report has no cycles, and the collector would go through a large one again and again.
    was_collecting = len(text) > _LARGE_REPORT and gc.isenabled()
    if was_collecting:
        gc.disable()
    try:
        return fill(kind, json.loads(text))
    finally:
        if was_collecting:
            gc.enable()


def load_all(kind: type[_A], text: str) -> list[_A]:
    # Most scans end without a finding, and the parser would take a tenth of a short one.
    return [] if text == "[]" else [fill(kind, fields) for fields in json.loads(text)]
