"""An opened input."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any

from . import _errors, _filters, _native, _schemas, _sources
from ._reports import Field, Finding, Report, load, load_field, load_findings

if TYPE_CHECKING:
    from pyarrow import Table as _Table  # type: ignore[import-untyped]
    from typing_extensions import Unpack

    from ._errors import _OnError
    from ._filters import Filters
    from ._native import Batch, Record
    from ._schemas import Choices, Schemas, SchemaSource
    from ._sources import Source


class Log:
    """One segment or many. `recordscope.open` makes one; it can be read any number of times."""

    __module__ = "recordscope"

    def __init__(
        self, engine: _native.Log, name: str, path: str | None, on_error: _OnError, schemas: Schemas
    ) -> None:
        self._engine = engine
        self._schemas = schemas
        self._name = name
        self._path = path
        self._on_error = _errors.checked(on_error)
        self._findings: list[Finding] | None = None

    def __repr__(self) -> str:
        return f"<recordscope.Log of {self._name}>"

    def records(
        self, *, on_error: _OnError | None = None, **filters: Unpack[Filters]
    ) -> Iterator[Record]:
        """The records in order. At damage it raises `DataError`, after all that came before.

        Filters must all hold, and bounds are inclusive:

            from_offset, to_offset
            since, until: epoch milliseconds, a datetime, or text such as "2024-06-10T08:00"
                or "2h ago"; UTC unless it has a zone
            topic, partition
            key: the exact key
            header: "NAME" or "NAME=VALUE", a list of those, or {name: value or None}
            grep: text or a regular expression, in the key, the value or a header
            control: True adds control records
            limit, tail: only the first or the last so many
        """
        scan = self._engine.records(selected := _filters.prepare(filters))
        return chain.from_iterable(self._outputs(scan, self._handler(on_error), not selected))

    def batches(
        self, *, on_error: _OnError | None = None, **filters: Unpack[Filters]
    ) -> Iterator[Batch]:
        """The batches that hold a selected record; `limit` and `tail` count batches.

        Checksums are verified, but magic 2 is decompressed only when `batch.records` is read
        or a filter needs that.
        """
        on_finding = self._handler(on_error)
        scan = self._engine.batches(_filters.prepare(filters), on_finding)
        return chain.from_iterable(self._outputs(scan, on_finding, sees_everything=False))

    def to_arrow(
        self, *, decode: bool = True, on_error: _OnError | None = None, **filters: Unpack[Filters]
    ) -> _Table:
        """The records as a table of topic, partition, offset, timestamp, key, value and headers.

        `decode=False`, which must be given, keeps keys and values binary.
        """
        if decode:
            raise NotImplementedError(
                "this version has no typed tables; "
                "to_arrow(decode=False) gives keys and values as bytes"
            )
        try:
            import pyarrow
        except ImportError as error:
            raise ImportError("to_arrow needs pyarrow: pip install pyarrow") from error
        scan = self._engine.table(selected := _filters.prepare(filters))
        parts = self._outputs(scan, self._handler(on_error), not selected)
        return pyarrow.concat_tables([pyarrow.table(part) for part in parts])

    @property
    def findings(self) -> list[Finding]:
        """All that is wrong with the input, as of the last full scan. Runs one if none has run."""
        return self.inspect().findings if self._findings is None else list(self._findings)

    def inspect(self, **filters: Unpack[Filters]) -> Report:
        """What is this, and what is wrong with it? Damage is reported, never raised."""
        report = load(Report, self._engine.inspect(selected := _filters.prepare(filters)))
        if not selected:
            self._findings = list(report.findings)
        return report

    def bytes(self, at: int | None = None) -> Iterator[Field]:
        """Every field of every batch, or of the one that holds the byte `at`.

        Damaged spans are shown as far as they can be read, and raise nothing.
        """
        if at is not None and at < 0:
            raise ValueError("at cannot be negative")
        scan = self._engine.fields(at)
        return (load_field(line) for lines, _ in scan for line in lines.splitlines())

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
            self._findings = load_findings(scan.findings())


def open(
    source: Source,
    *,
    schemas: SchemaSource = None,
    topic: str | None = None,
    on_error: _OnError = "raise",
    ignore_crc: bool = False,
    max_batch_size: int | None = None,
    threads: int | None = None,
    **choices: Unpack[Choices],
) -> Log:
    """Opens a segment, a folder of segments, bytes or a binary file object. Reads nothing yet.

    schemas: what `record.decode()` uses: a `Schemas`, or its places. Its keywords work here too.
    topic: the topic, where no folder names it. It leads to the subjects.
    on_error: "raise" raises `DataError` at damage, and warns of a cut-off last batch. "skip"
        silently reads all that is intact; `log.findings` tells what was not.
    ignore_crc: read a batch whose checksum is wrong.
    max_batch_size: the most bytes that one batch may take, stored or decompressed; 256 MiB.
    threads: one for each core, unless given. A file object is read by the calling thread.
    """
    for option, value in ("max_batch_size", max_batch_size), ("threads", threads):
        if value is not None and value < 1:
            raise ValueError(f"{option} must be at least 1")
    prepared = _sources.prepare(source)
    loaded = _schemas.for_log(schemas, choices, topic=topic)
    engine = _native.Log(prepared, ignore_crc, max_batch_size, threads, loaded._engine)
    shown = source if callable(prepared) else prepared
    name = f"{len(shown):,} bytes" if isinstance(shown, bytes) else repr(shown)
    return Log(engine, name, _sources.path_of(source), on_error, loaded)


def as_log(source: Log | Source) -> Log:
    return source if isinstance(source, Log) else open(source)


def inspect(source: Log | Source, **filters: Unpack[Filters]) -> Report:
    """Short for `open(source).inspect()`."""
    return as_log(source).inspect(**filters)
