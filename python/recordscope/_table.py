"""A table that is read when it is asked for, any number of times."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, Protocol, cast

from . import _errors, _native, _options, _pushdown
from ._frames import Backend, Tabular, library

if TYPE_CHECKING:
    import pandas  # type: ignore[import-untyped,unused-ignore]
    import polars

    from ._errors import _OnError


class ArrowSchema(Protocol):
    def __arrow_c_schema__(self) -> object: ...


class TableOptions(_options.Filters, _options.TableOptions, total=False):
    """Which table to make. `Log.table` describes them."""

    schema: ArrowSchema | None
    types: Mapping[str, Any] | None
    decode: bool


def query(engine: _native.Input, options: TableOptions) -> _native.Query:
    rest: dict[str, Any] = dict(options)
    schema, decode = rest.pop("schema", None), rest.pop("decode", True)
    if types := rest.pop("types", None):
        if schema is None:
            everything = rest | {"columns": ["*", *(it for it in types if "." not in it)]}
            schema = Table(engine.query(everything, None, bool(decode)), "skip")
        arrow = library("pyarrow", "arrow")
        schema = arrow.schema(schema)
        for path, kind in types.items():
            schema = arrow.schema(_retyped(list(schema), path.split("."), kind, path))
    return engine.query(rest, schema, bool(decode))


def _retyped(fields: list[Any], names: list[str], kind: Any, path: str) -> list[Any]:
    """`fields` with another type for the one that `names` lead to."""
    arrow = library("pyarrow", "arrow")
    index = next((at for at, it in enumerate(fields) if it.name == names[0]), None)
    if index is None or (names[1:] and not arrow.types.is_struct(fields[index].type)):
        raise ValueError(f"types names `{path}`, which is no column or field of a struct")
    field = fields[index]
    if names[1:]:
        fields[index] = field.with_type(
            arrow.struct(_retyped(list(field.type), names[1:], kind, path))
        )
    else:
        fields[index] = arrow.field(field.name, kind)
    return fields


def handler(on_error: _OnError) -> Callable[[str], None]:
    """Warns once of each finding, though several passes meet it."""
    handle = _errors.handler(on_error)
    seen: set[int] = set()

    def handle_once(finding: str) -> None:
        if hash(finding) not in seen:
            handle(finding)
            seen.add(hash(finding))

    return handle if on_error == "skip" else handle_once


class Table(Tabular):
    """Rows that are read from their log each time they are asked for. `Log.table` makes one.

    It is an Arrow stream, so DuckDB, pyarrow and others read it in constant memory:

        orders = log.table(columns=["timestamp", "value.*"], since="2h ago")
        duckdb.sql('select sum("value.quantity") from orders')
    """

    __module__ = "recordscope"

    def __init__(
        self, source: _native.Query | _native.Table, on_error: _OnError, has_own_types: bool = False
    ) -> None:
        self._source = source
        # Whether a condition sees the same values as the columns have. A user's types convert them.
        self._has_own_types = has_own_types
        self._on_finding = handler(on_error)
        # That of the pandas Series whose payloads these are.
        self._index: Any = None
        self._remake: partial[Table] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """As its log and its keywords. It is read again on the other side."""
        if self._remake is None:
            raise TypeError("this table cannot be pickled; pickle its to_arrow()")
        return self._remake, (), {"_index": self._index}

    def __repr__(self) -> str:
        return "<recordscope.Table; to_arrow(), to_pandas() or to_polars() reads it>"

    def _repr_html_(self) -> str:
        from ._display import logs

        return logs.table(self._source)

    def __arrow_c_schema__(self) -> object:
        return self._settled().empty().__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._settled().stream(self._on_finding)

    def to_pandas(self, *, dtype_backend: Backend = "pyarrow") -> pandas.DataFrame:
        """All the rows as a pandas DataFrame, of Arrow's types or of NumPy's."""
        frame = super().to_pandas(dtype_backend=dtype_backend)
        if self._index is not None:
            frame.index = self._index
        return frame

    def scan_polars(self) -> polars.LazyFrame:
        """A Polars LazyFrame. Only the columns and the rows that a query uses are decoded.

        log.scan_polars().select("offset", "value").head(100).collect()
        """
        frame_of = library("polars", "polars").DataFrame

        def frames(
            columns: list[str] | None, predicate: Any, limit: int | None, _: int | None
        ) -> Iterator[Any]:
            table = self._settled()
            # Polars gives both only if the limit comes first.
            if predicate is not None and limit is None and self._has_own_types:
                types = schema()
                paths = dict(zip(types, table.paths(), strict=True))
                if condition := _pushdown.of_polars(predicate, paths, types):
                    table = table.pushed_down(condition)
            for rows, finding in table.scan(columns, limit):
                frame = frame_of(rows)
                if limit is not None:
                    frame = frame.head(limit)
                    limit -= frame.height
                yield frame if predicate is None else frame.filter(predicate)
                if limit == 0:
                    return
                if finding:
                    self._on_finding(finding)

        def schema() -> Any:
            return frame_of(self._settled().empty()).schema

        register = library("polars.io.plugins", "polars").register_io_source
        return cast("polars.LazyFrame", self._with_quick_head(register(frames, schema=schema)))

    def _with_quick_head(self, frame: Any) -> Any:
        """Polars asks for the schema before it tells a limit, and JSON's takes a whole pass.

        So `head(n).collect()`, the first look at a log, is answered from those records alone.
        """
        remake, lazy_head = self._remake, frame.head
        if remake is None or {"limit", "tail", "latest_per_key"} & remake.keywords.keys():
            return frame

        def head(n: int = 5) -> Any:
            rows = lazy_head(n)
            if n > 0 and isinstance(self._source, _native.Query):
                rows.collect = remake(limit=n).scan_polars().collect
            return rows

        frame.head = head
        return frame

    def _settled(self) -> _native.Table:
        source = self._source
        if isinstance(source, _native.Query):
            source = self._source = source.settle(self._on_finding)
        return source

    def _collect(self) -> _native.Rows:
        return self._source.collect(self._on_finding)


class Batches(chain[_native.Batch], Tabular):
    """An iterator of batches that is also a table of them, however far it has been iterated."""

    _table: Table

    def _repr_html_(self) -> str:
        return self._table._repr_html_()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._table.__arrow_c_stream__()

    def _collect(self) -> _native.Rows:
        return self._table._collect()


def batches(lists: Iterator[list[_native.Batch]], table: Table) -> Batches:
    both = cast(Batches, Batches.from_iterable(lists))
    both._table = table
    return both
