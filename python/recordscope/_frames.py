"""Hands Arrow rows to the libraries that use them. None of those is imported until it is needed."""

from __future__ import annotations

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
