"""Hands Arrow rows to the libraries that use them. None of those is imported until it is needed."""

from __future__ import annotations

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, cast

from . import _native

if TYPE_CHECKING:
    import pandas  # type: ignore[import-untyped,unused-ignore]
    import polars
    import pyarrow  # type: ignore[import-untyped]

Backend = Literal["pyarrow", "numpy"]


def library(name: str, extra: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise ImportError(f"this needs {name}: pip install 'recordscope[{extra}]'") from error


def cells(column: Any) -> list[Any]:
    """A column of pyarrow, Polars or pandas as Python's values, with `None` for a null."""
    if hasattr(column, "isna"):
        pairs = zip(column.tolist(), column.isna(), strict=True)
        return [None if is_null else cell for cell, is_null in pairs]
    for method in "to_pylist", "to_list":
        if hasattr(column, method):
            return list(getattr(column, method)())
    return column if type(column) is list else list(column)


def as_table(column: Any) -> object:
    """A table of that one column, if it is in Arrow's memory already."""
    owner = type(column).__module__.partition(".")[0]
    if owner == "pyarrow":
        return sys.modules["pyarrow"].Table.from_arrays([column], names=["payload"])
    if owner == "polars" or hasattr(getattr(column, "dtype", None), "pyarrow_dtype"):
        return column.to_frame("payload")
    return None


class Tabular:
    """Rows that pyarrow, pandas, Polars and DuckDB take."""

    __slots__ = ()

    def _collect(self) -> _native.Rows:
        raise NotImplementedError

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._collect().__arrow_c_stream__()

    def to_arrow(self) -> pyarrow.Table:
        """All the rows as a `pyarrow.Table`."""
        # `pyarrow.table` would import pandas, which takes longer than most logs do.
        reader = library("pyarrow", "arrow").RecordBatchReader
        return reader.from_stream(self._collect()).read_all()

    def to_pandas(self, *, dtype_backend: Backend = "pyarrow") -> pandas.DataFrame:
        """All the rows as a pandas DataFrame of Arrow types, which keep nulls and long integers.

        With `dtype_backend="numpy"` it has NumPy's types; integers with nulls are then objects.
        """
        if dtype_backend not in ("pyarrow", "numpy"):
            raise ValueError(f'dtype_backend is "pyarrow" or "numpy", not {dtype_backend!r}')
        pandas = library("pandas", "pandas")
        library("pyarrow", "pandas")
        mapper = pandas.ArrowDtype if dtype_backend == "pyarrow" else None
        return self.to_arrow().to_pandas(types_mapper=mapper, integer_object_nulls=True)

    def to_polars(self) -> polars.DataFrame:
        """All the rows as a Polars DataFrame. This needs no pyarrow."""
        return cast("polars.DataFrame", library("polars", "polars").DataFrame(self._collect()))
