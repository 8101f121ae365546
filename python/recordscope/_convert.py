"""Writes an input again: in another magic or codec, or only some of its records."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, TypedDict, overload

from ._answers import load
from ._asking import heed, opened, refuse
from ._log import Log
from ._options import ConvertOptions, CutOptions, Filters, View
from ._reports import ConvertReport
from ._sources import Source

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._errors import _OnError

_Path = str | os.PathLike[str]


class _Writing(TypedDict, total=False):
    force: bool
    on_error: _OnError | None
    on_report: Callable[[ConvertReport], object] | None


class _Changes(_Writing, View, ConvertOptions, total=False):
    pass


class _Selection(_Writing, Filters, CutOptions, total=False):
    pass


@overload
def convert(source: Log | Source, *, output: None = None, **options: Unpack[_Changes]) -> bytes: ...
@overload
def convert(
    source: Log | Source, *, output: _Path, **options: Unpack[_Changes]
) -> ConvertReport: ...
def convert(
    source: Log | Source, *, output: _Path | None = None, **options: Unpack[_Changes]
) -> bytes | ConvertReport:
    """Converts to another magic or codec, as a broker does, or raises `RefusalError`.

    magic: 0, 1 or 2. As on a broker, 1 leaves magic 0 as it is.
    compression: "none", "gzip", "snappy", "lz4" or "zstd"; by default each batch's own.
    fetch_offset: going down, leave out earlier records; compressed batches stay whole.
    headers: below magic 2, "drop" them (the default) or "refuse".
    assign_offsets_from, log_append_time, leader_epoch: what a broker sets on append.
    topic, partition, api, client_id, isolation, include_deleted: as in `Log.records`.
    show_secrets: write the secrets of a metadata log too, instead of refusing.
    on_error: "skip" leaves damaged batches out, instead of refusing.
    on_report: is called with the report of what was lost.
    output: write this file in constant memory, and return the report instead of the bytes.
    force: replace that file if it exists.
    """
    return _rewrite("convert", opened(source), output, **options)


@overload
def cut(source: Log | Source, *, output: None = None, **options: Unpack[_Selection]) -> bytes: ...
@overload
def cut(source: Log | Source, *, output: _Path, **options: Unpack[_Selection]) -> ConvertReport: ...
def cut(
    source: Log | Source, *, output: _Path | None = None, **options: Unpack[_Selection]
) -> bytes | ConvertReport:
    """A valid segment with only the records that the filters of `Log.records` select.

    The markers of their transactions come with them, so that aborted records stay aborted.

    `redact=True` blanks keys, values and header values, and keeps sizes, frames and poison pills.
    `show_secrets`, `on_error`, `on_report`, `output` and `force` are as in `convert`.
    """
    return _rewrite("cut", opened(source), output, **options)


def _rewrite(
    command: Literal["convert", "cut"],
    log: Log,
    output: _Path | None,
    force: bool = False,
    on_error: _OnError | None = None,
    on_report: Callable[[ConvertReport], object] | None = None,
    **options: Any,
) -> bytes | ConvertReport:
    file = None if output is None else log._output(output, force)
    options.setdefault("skip_damage", log._policy(on_error) == "skip")
    data, text = log._engine.write(command, options, file)
    refuse(report := load(ConvertReport, text))
    heed(report.findings, log, on_error)
    if on_report:
        on_report(report)
    return (data or b"") if output is None else report
