"""The rows of a report, as a list that is a table too."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from . import _native
from ._frames import Tabular

_Row = TypeVar("_Row", bound=Mapping[str, Any])

# By the first word of an annotation.
_EXAMPLES = {"str": "", "Literal": "", "int": 0, "float": 0.5, "bool": False}


class Rows(list[_Row], Tabular):
    """A list of dicts that is a table too.

        log.findings.to_pandas()

    kind: the class of the rows. Its annotations give the columns, also where there is no row.
    times: the columns that hold milliseconds since 1970.
    """

    __module__ = "recordscope"

    def __init__(
        self, rows: Iterable[_Row] = (), kind: type[_Row] | None = None, times: Sequence[str] = ()
    ) -> None:
        super().__init__(rows)
        self._kind = kind
        self._times = times

    def _repr_html_(self) -> str:
        from ._display import answers

        return answers.rows(self, self._kind)

    def _collect(self) -> _native.Rows:
        example = _example_row(self._kind) if self._kind else {}
        lines = "\n".join(json.dumps(_columns(row), allow_nan=False) for row in self)
        return _native.Rows(lines, json.dumps(_columns(example)), list(self._times))


def _columns(row: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row.items() if name != "headline"}


def declared(kind: type, annotation: str) -> tuple[str, Any]:
    """The container of an annotation in `kind`, if it has one, and the class or the text in it."""
    container, _, item = (text := annotation.removesuffix(" | None")).partition("[")
    container, item = (container, item[:-1]) if container in ("list", "Rows") else ("", text)
    found = getattr(sys.modules.get(kind.__module__), item, None)
    return container, found if isinstance(found, type) and issubclass(found, dict) else item


def _example_row(kind: type) -> dict[str, object]:
    annotations = getattr(kind, "__annotations__", {}).items()
    left_out = ("_TIMES", "_OPTIONAL", *getattr(kind, "_OPTIONAL", ()))
    return {name: _example(kind, it) for name, it in annotations if name not in left_out}


def _example(kind: type, annotation: str) -> object:
    container, item = declared(kind, annotation)
    if not container:
        return _EXAMPLES.get(item.partition("[")[0]) if isinstance(item, str) else None
    return [_example_row(item) if isinstance(item, type) else _example(kind, item)]
