"""Hands Arrow rows to the libraries that use them. None of those is imported until it is needed."""

from __future__ import annotations

from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING, Any, cast

from . import _native

if TYPE_CHECKING:
    import pandas  # type: ignore[import-untyped,unused-ignore]
    import polars
    import pyarrow  # type: ignore[import-untyped]


def library(name: str, extra: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise ImportError(f"this needs {name}: pip install 'recordscope[{extra}]'") from error


def cells(column: Any) -> Iterable[Any]:
    """A column of pyarrow, Polars or pandas as Python's values, with `None` for a null."""
    if hasattr(column, "isna"):
        pairs = zip(column.tolist(), column.isna(), strict=True)
        return (None if is_null else cell for cell, is_null in pairs)
    for method in "to_pylist", "to_list":
        if hasattr(column, method):
            return list(getattr(column, method)())
    return list(column)


def rows(frame: Any) -> Iterable[dict[str, Any]]:
    """A table of those libraries as dicts. Iterating one gives its columns, or their names."""
    names = list(frame.column_names if hasattr(type(frame), "column_names") else frame.columns)
    columns = (cells(frame[name]) for name in names)
    return (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))


class Tabular:
    """Rows that pyarrow, pandas, Polars and DuckDB take."""

    __slots__ = ()

    def _collect(self) -> _native.Rows:
        raise NotImplementedError

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._collect().__arrow_c_stream__()

    def to_arrow(self) -> pyarrow.Table:
        """All the rows as a `pyarrow.Table`."""
        return library("pyarrow", "arrow").table(self._collect())

    def to_pandas(self) -> pandas.DataFrame:
        """All the rows as a pandas DataFrame of Arrow types, which keep nulls and long integers."""
        pandas, pyarrow = library("pandas", "pandas"), library("pyarrow", "pandas")
        return pyarrow.table(self._collect()).to_pandas(types_mapper=pandas.ArrowDtype)

    def to_polars(self) -> polars.DataFrame:
        """All the rows as a Polars DataFrame. This needs no pyarrow."""
        return cast("polars.DataFrame", library("polars", "polars").DataFrame(self._collect()))
