"""Plans tasks on the driver, and reads one in each executor."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa  # type: ignore[import-untyped,unused-ignore]
from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from .. import _log
from .._listing import File, Listing, is_url, list_local, list_url
from . import _columns, _filters
from ._options import Options, read_options


@dataclass
class _Split(InputPartition):
    """The batches that start in a span of one segment. Without a `file`, the whole input."""

    file: str | None
    start: int = 0
    end: int = 0


class _Plan:
    """What the driver finds out once, so that all tasks agree on the files and the types."""

    def __init__(self, options: Options) -> None:
        self.options = options
        url = options.path if is_url(options.path) else None
        found = list_url(url, options.storage_options) if url else list_local(options.path)
        if not isinstance(found, Listing):
            found.close()
            raise ValueError("the server serves no byte ranges; copy the file to one that does")
        self.listing = found
        decodes = options.decode or any("schema" in it or "format" in it for it in options.opening)
        self.names = [*_columns.KAFKA, *(_columns.HEADERS if options.include_headers else ())]
        self.names += _columns.DECODED if decodes else ()
        log = self.open(self.listing)
        self.has_copies = log._engine.has_copies()
        table = log.table(
            columns=[_columns.OURS[name] for name in self.names],
            decode=decodes,
            limit=options.sample_size,
            # The task that meets damage reports it.
            on_error="skip",
            **options.filters,
        )
        self.decodes, self.types = decodes, _columns.without_milliseconds(pa.schema(table))

    def open(self, listing: Listing) -> _log.Log:
        topic = self.options.filters.get("topic")
        return _log.open(listing, threads=1, topic=topic, **self.options.opening)


class RecordscopeDataSource(DataSource):
    """Kafka's segments, directories and captures, with the columns of Spark's Kafka source."""

    __module__ = "recordscope.spark"

    @classmethod
    def name(cls) -> str:
        return "recordscope"

    @cached_property
    def _plan(self) -> _Plan:
        return _Plan(read_options(self.options))

    def schema(self) -> StructType:
        empty = pa.RecordBatch.from_pylist([], self._plan.types)
        columns = _columns.for_spark(empty, self._plan.names).schema
        return from_arrow_schema(columns, prefer_timestamp_ntz=True)

    def reader(self, schema: StructType) -> DataSourceReader:
        """A schema that the user gives may leave columns out, but not change them."""
        ours = [column.simpleString() for column in self.schema()]
        for column in schema:
            if column.simpleString() not in ours:
                known = ", ".join(ours)
                raise ValueError(f"there is no column {column.simpleString()}; there are {known}")
        return (_FilteringReader if _filters.are_offered() else _Reader)(self._plan, schema)


def _is_sibling(folder: str, other: str) -> bool:
    """Whether two folders are named as partitions of one topic."""
    topic, others = (posixpath.basename(it).rpartition("-")[0] for it in (folder, other))
    return bool(topic) and topic == others


class _Reader(DataSourceReader):
    def __init__(self, plan: _Plan, schema: StructType) -> None:
        self._plan = plan
        self._schema = schema
        self._names = schema.fieldNames()
        self._pushed: str | None = None

    def partitions(self) -> list[_Split]:
        options, listing = self._plan.options, self._plan.listing
        filters, is_local = options.filters, listing.read is None
        splits = self._plan.open(listing)._engine.splits(filters, options.split_size, is_local)
        return [_Split(*split) for split in splits] or [_Split(None)]

    def read(self, partition: InputPartition) -> Iterator[Any]:
        assert isinstance(partition, _Split)
        table = self._log_of(partition).table(
            schema=self._plan.types,
            columns=[_columns.OURS[name] for name in self._names],
            decode=self._plan.decodes,
            **self._plan.options.filters,
        )
        if self._pushed:
            table._source = table._settled().pushed_down(self._pushed)
        for rows in pa.RecordBatchReader.from_stream(table):
            yield _columns.for_spark(rows, self._names)

    def _log_of(self, split: _Split) -> _log.Log:
        listing = self._plan.listing
        if split.file is None:
            return self._plan.open(listing)
        # The whole partition and its checkpoints decide what is committed or deleted.
        folder = posixpath.dirname(split.file)
        parent = posixpath.dirname(folder) if folder else ".."
        if not self._plan.has_copies:
            # Every task takes its sample from the whole topic, so that all decode alike.
            own = [it for it in self._folders if self._plan.decodes and _is_sibling(it, folder)]
            folders = sorted({folder, parent, *own})
            listing = listing._replace(files=[it for name in folders for it in self._folders[name]])
        log = self._plan.open(listing)
        engine = log._engine.slice(split.file, split.start, split.end)
        if engine is None:
            raise FileNotFoundError(f"{split.file} was deleted after the job was planned")
        log._engine = engine
        return log

    @cached_property
    def _folders(self) -> dict[str, list[File]]:
        folders = defaultdict(list)
        for file in self._plan.listing.files:
            folders[posixpath.dirname(file.path)].append(file)
        return folders


class _FilteringReader(_Reader):
    def pushFilters(self, filters: list[Any]) -> list[Any]:
        """Returns them all, for Spark to test again."""
        self._pushed = _filters.condition(filters, self._schema)
        return filters
