"""An opened input."""

from __future__ import annotations

import base64
import builtins
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, partial
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal

from . import (
    _audit,
    _capture,
    _count,
    _directory,
    _errors,
    _keywords,
    _native,
    _partition,
    _pickling,
    _plot,
    _sources,
    _table,
    _upload,
)
from ._answers import fill, load_all
from ._asking import opened
from ._frames import Backend
from ._listing import Listing, expanded, is_url, without_secrets
from ._options import Filters, HostOptions, InspectOptions, OpenOptions
from ._reports import Explanation, Field, FileReport, Finding, Report
from ._rows import Rows
from ._schemas import Choices, Schemas, for_log
from ._table import Batches, Table, TableOptions

if TYPE_CHECKING:
    import pandas  # type: ignore[import-untyped,unused-ignore]
    import polars
    import pyarrow  # type: ignore[import-untyped]
    from typing_extensions import Self, Unpack

    from ._errors import _OnError
    from ._native import Record
    from ._schemas import SchemaSource
    from ._sources import Source


class _Opening(Choices, OpenOptions, HostOptions, total=False):
    pass


class _Inspecting(Filters, InspectOptions, total=False):
    pass


class Log:
    """One segment or many. `recordscope.open` makes one; it can be read any number of times."""

    __module__ = "recordscope"

    def __init__(
        self, engine: _native.Input, schemas: Schemas, name: str = "", inputs: Iterable[str] = ()
    ) -> None:
        self._engine = engine
        self._schemas = schemas
        self._name = name
        self._inputs = list(inputs)
        self._on_error: _OnError = "raise"
        self._findings: list[Finding] | None = None
        # What it was opened from: the source, the storage options and the other keywords.
        self._recipe: tuple[Any, Mapping[str, Any], Mapping[str, Any]] = (None, {}, {})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Each scan opens and closes its own files, so there is nothing to close."""

    def __iter__(self) -> Iterator[Record]:
        return self.records()

    def __copy__(self) -> Log:
        other = object.__new__(Log)
        other.__dict__.update(self.__dict__)
        return other

    def __reduce__(self) -> tuple[Any, ...]:
        """As what it was opened from. It is opened again on the other side."""
        source, storage, opening = self._recipe
        if isinstance(source, _native.Polled):
            source = _sources.Messages(map(_sources.message_of, self._with_batches()))
        elif not isinstance(source, str | list | builtins.bytes | _sources.Pasted):
            raise TypeError("a log of a file object cannot be pickled; open a path or bytes")
        if not self._schemas._pickles_credentials:
            source = (
                without_secrets(source) if isinstance(source, str) and is_url(source) else source
            )
            storage, opening = _pickling.public(storage), _pickling.public_choices(opening)
        return open_with, (source, self._schemas, opening, storage), {"_on_error": self._on_error}

    def _with_batches(self) -> Iterator[tuple[_native.Batch, Record]]:
        return ((batch, record) for batch in self.batches() for record in batch.records)

    def __repr__(self) -> str:
        return f"<recordscope.Log of {self._name}>"

    def _repr_html_(self) -> str:
        from ._display import logs

        return logs.log(self)

    def records(
        self, *, follow: bool = False, on_error: _OnError | None = None, **filters: Unpack[Filters]
    ) -> Iterator[Record]:
        """The records in order. At damage it raises `DataError`, after all that came before.

        Filters must all hold, and bounds are inclusive:

            from_offset, to_offset
            since, until: epoch milliseconds, a datetime, or text such as "2024-06-10T08:00",
                "2h ago" or "today"; UTC unless it has a zone
            topic, partition: one, or a list
            where: a condition on the columns of `table`, as in SQL: "value.amount > 250"
            isolation: "skip_aborted" leaves out records that are proven aborted, and
                "read_committed" undecided ones too; see `Record.transaction`
            include_deleted: True adds those before the log start offset
            api, client_id: of the call that carried the record, in a capture
            key: the exact key, as stored or as decoded
            header: "NAME" or "NAME=VALUE", a list of those, or {name: value or None}
            grep: text or a regular expression, in the key, the value or a header
            control: True adds control records
            limit, tail: only the first or the last so many

        follow: go on with what a broker appends to a segment, a partition or a log directory.
        """
        scan = (self._engine.followed() if follow else self._engine).records(filters, self._schemas)
        return chain.from_iterable(self._outputs(scan, self._handler(on_error), not filters))

    def batches(self, *, on_error: _OnError | None = None, **filters: Unpack[Filters]) -> Batches:
        """The batches that hold a selected record; `limit` and `tail` count batches.

        Checksums are verified, but magic 2 is decompressed only when `batch.records` is read
        or a filter needs that. The result is a table too: `log.batches().to_pandas()`.
        """
        on_finding = self._handler(on_error)
        scan, table = self._engine.batches(filters, on_finding, self._schemas)
        lists = self._outputs(scan, on_finding, sees_everything=False)
        return _table.batches(lists, Table(table, self._policy(on_error)))

    def table(self, *, on_error: _OnError | None = None, **options: Unpack[TableOptions]) -> Table:
        """The records as a table with typed keys and values. Reads nothing yet.

            duckdb.sql("select value.state, count(*) from log group by all")
            users = log.table(columns=["key", "value.*"], latest_per_key=True)

        columns: only these, in this order. "value.id" is a field and "value.*" each field.
        schema: the columns and their types, such as those of an earlier table. Without it, a
            stream first looks at all schema ids and all JSON.
        types: the Arrow types of some fields, as in `{"value.amount": pa.decimal128(9, 2)}`.
        decode: False keeps keys and values binary.
        latest_per_key: of the selected records, only the last plain or committed one of each key
            in each partition, unless it is a tombstone.
        isolation: by default "skip_aborted", which warns of the records that it leaves out; but
            "read_uncommitted" where the column "transaction" is named.

        The other keywords are the filters of `records`. A payload that does not decode raises
        nothing: its row has the cause in `error` and the bytes in `undecoded_value`.
        """
        query = _table.query(self._engine, options)
        has_own_types = options.get("schema") is None and not options.get("types")
        table = Table(query, self._policy(on_error), has_own_types)
        table._remake = partial(Log.table, self, on_error=on_error, **options)
        return table

    def to_arrow(
        self, *, on_error: _OnError | None = None, **options: Unpack[TableOptions]
    ) -> pyarrow.Table:
        """The records as a `pyarrow.Table`. It takes the keywords of `table`."""
        return self.table(on_error=on_error, **options).to_arrow()

    def to_pandas(
        self,
        *,
        dtype_backend: Backend = "pyarrow",
        on_error: _OnError | None = None,
        **options: Unpack[TableOptions],
    ) -> pandas.DataFrame:
        """A pandas DataFrame of Arrow's types or NumPy's. It takes the keywords of `table`."""
        return self.table(on_error=on_error, **options).to_pandas(dtype_backend=dtype_backend)

    def to_polars(
        self, *, on_error: _OnError | None = None, **options: Unpack[TableOptions]
    ) -> polars.DataFrame:
        """The records as a Polars DataFrame. It takes the keywords of `table`."""
        return self.table(on_error=on_error, **options).to_polars()

    def scan_polars(
        self, *, on_error: _OnError | None = None, **options: Unpack[TableOptions]
    ) -> polars.LazyFrame:
        """The records as a Polars LazyFrame. It takes the keywords of `table`."""
        return self.table(on_error=on_error, **options).scan_polars()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._whole_table.__arrow_c_stream__()

    def __arrow_c_schema__(self) -> object:
        return self._whole_table.__arrow_c_schema__()

    @cached_property
    def _whole_table(self) -> Table:
        """Kept, because DuckDB asks for a stream several times in one query."""
        return self.table()

    def export(
        self,
        output: str | os.PathLike[str],
        *,
        format: Literal["parquet", "arrow", "jsonl", "csv"] | None = None,
        force: bool = False,
        on_error: _OnError | None = None,
        storage_options: Mapping[str, Any] | None = None,
        **options: Unpack[TableOptions],
    ) -> int:
        """Writes the table to a file or an fsspec URL, and returns the number of rows.

            log.export("orders.parquet", since="2h ago")

        The file appears whole or not at all, and `force` replaces one that exists. Its extension
        gives the format. The other keywords are those of `table`, but `decode=False` keeps
        aborted records too, like `export --raw`.
        """
        query, (source, own, _) = _table.query(self._engine, options), self._recipe
        with _upload.staged(output, storage_options, (source, own), force) as path:
            return query.export(self._output(path, force), format, self._handler(on_error))

    def _output(self, path: str | os.PathLike[str], force: object) -> _sources.Output:
        return _sources.Output(expanded(path), self._inputs, self._schemas._choices, bool(force))

    @property
    def findings(self) -> Rows[Finding]:
        """All that is wrong with the input, as of the last full scan. Runs one if none has run."""
        return Rows(self.inspect().findings if self._findings is None else self._findings, Finding)

    def inspect(self, **filters: Unpack[_Inspecting]) -> Report | Any:
        """What is this, and what is wrong with it? Damage is reported, never raised.

        An index or another small file of a broker's gives a `FileReport`, and a lone payload an
        `Explanation`. `redact=True` shows a label in place of each key.
        """
        fields = json.loads(self._engine.ask("inspect", filters, []))
        kind = FileReport if "entries" in fields else Explanation if "cause" in fields else Report
        report = fill(kind, fields)
        if not filters:
            self._findings = list(report["findings"])
        return report

    def bytes(self, at: int | None = None, *, frame: int | None = None) -> Iterator[Field]:
        """Every field of every batch, or of the one that holds the byte `at`.

        frame: in a capture, the fields of the messages that this packet completes.

        Damaged spans are shown as far as they can be read, and raise nothing.
        """
        scan = self._engine.lines("bytes", {"at": at, "frame": frame})
        return (_field(line) for lines, _ in scan for line in lines.splitlines())

    plot = _plot.plot
    count = _count.count
    audit = _audit.audit
    requests = _capture.requests
    offsets = _partition.offsets
    epochs = _partition.epochs
    transactions = _partition.transactions
    diff = _partition.diff
    groups = _directory.groups
    verify = _directory.verify
    salvage = _directory.salvage

    def _policy(self, on_error: _OnError | None) -> _OnError:
        return self._on_error if on_error is None else _errors.checked(on_error)

    def _handler(self, on_error: _OnError | None) -> Callable[[str], None]:
        return _errors.handler(self._policy(on_error))

    def _outputs(
        self, scan: _native.Scan, on_finding: Callable[[str], None], sees_everything: bool
    ) -> Iterator[Any]:
        for output, finding in scan:
            yield output
            if finding:
                on_finding(finding)
        if sees_everything:
            self._findings = load_all(Finding, scan.findings())


def _field(line: bytes) -> Field:
    field = Field(json.loads(line))
    if isinstance(field["value"], dict) and field["value"].keys() == {"base64"}:
        field["value"] = base64.b64decode(field["value"]["base64"])
    return field


def open(
    source: Source,
    *,
    on_error: _OnError = "raise",
    storage_options: Mapping[str, Any] | None = None,
    config: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    token_command: str | None = None,
    pickle_credentials: bool = False,
    **options: Unpack[_Opening],
) -> Log:
    """Opens a path or a list of them, a URL, a glob, bytes, a binary file object or `Pasted` text.

    It may hold a segment, a folder, an archive, a capture, a request or response, a tool's JSON,
    or a hex dump of one of those. Only its start is read now.

    schemas: what `record.decode()` uses: a `Schemas`, or its places. Its keywords work here too.
    topic, partition: in a folder or a capture, they select. Elsewhere they say where the data is
        from, which leads to the subjects.
    on_error: "raise" raises `DataError` at damage, and warns where records may be missing. "skip"
        silently reads all that is intact; `log.findings` tells what was not.
    as_: what it is, whatever it looks like: "batches", "payload", "hex", "hex,payload" and so on.
    api, api_version: those of a lone response, which names neither; by default inferred.
    ignore_crc: read a batch whose checksum is wrong.
    max_batch_size: the most bytes that one batch may take, stored or decompressed; 256 MiB.
    threads: one for each core, unless given. A URL or a file object is read by the calling thread.
    storage_options: for the fsspec file system of a URL, such as `{"endpoint_url": ...}` for S3.
    config: for `kafka://HOST:PORT/TOPIC`, a client's settings in Java's or librdkafka's names, as
        a file or a dict. A registry among them is used too.
    token_command: for a cluster, a command that prints an OAuth token.
    pickle_credentials: let a pickle of the log, or of its tables and records, have credentials.
    max_read_rate: read at most so many bytes a second from a path or a cluster, to spare a broker.
    """
    opening: dict[str, Any] = dict(options)
    client = _sources.client_config(config)
    schemas = for_log(_keywords.take(opening, Choices) | {"storage_options": storage_options})
    schemas._pickles_credentials |= pickle_credentials
    if not (isinstance(source, str) and is_url(source)) and schemas._choices["texts"]:
        # They were for the schemas' URL.
        storage_options = None
    schemas = schemas._reloaded(client) if client else schemas
    opening |= client | {"token_command": token_command}
    log = open_with(source, schemas, opening, storage_options)
    log._on_error = _errors.checked(on_error)
    return log


def open_with(
    source: Source,
    schemas: Schemas,
    opening: Mapping[str, Any],
    storage_options: Mapping[str, Any] | None = None,
    prefers_payload: bool = False,
) -> Log:
    prepared, is_typed = (
        _sources.prepare(source, storage_options),
        isinstance(source, _sources.Pasted),
    )
    engine = _native.Input(prepared, schemas._engine, opening, prefers_payload, is_typed)
    for doubt in engine.doubts():
        _errors.warn(UserWarning(doubt))
    shown: object = prepared.shown if isinstance(prepared, Listing) else prepared
    shown = source if callable(shown) else shown
    name = f"{len(shown):,} bytes" if isinstance(shown, bytes) else repr(shown)
    log = Log(engine, schemas, name, _sources.paths_read(source, prepared))
    log._recipe = _sources.lasting(source, prepared), storage_options or {}, opening
    return log


def inspect(source: Log | Source, **filters: Unpack[_Inspecting]) -> Report | Any:
    """Short for `open(source).inspect()`."""
    return opened(source).inspect(**filters)


def export(
    source: Log | Source,
    output: str | os.PathLike[str],
    *,
    format: Literal["parquet", "arrow", "jsonl", "csv"] | None = None,
    force: bool = False,
    on_error: _OnError | None = None,
    schemas: SchemaSource = None,
    storage_options: Mapping[str, Any] | None = None,
    **options: Unpack[TableOptions],
) -> int:
    """Short for `open(source, schemas=schemas).export(output)`."""
    log = opened(source, schemas=schemas)
    return log.export(
        output,
        format=format,
        force=force,
        on_error=on_error,
        storage_options=storage_options,
        **options,
    )
