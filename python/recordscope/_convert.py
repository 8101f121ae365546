"""Writes an input again: in another magic or codec, or only some of its records."""

from __future__ import annotations

import os
from collections.abc import Callable
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, TypedDict, overload

from . import _errors, _filters
from ._filters import Filters, View
from ._log import Log, as_log
from ._reports import ConvertReport, load
from ._sources import Source

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._errors import _OnError

_Path = str | os.PathLike[str]


class _Writing(TypedDict, total=False):
    force: bool
    on_error: _OnError | None
    on_report: Callable[[ConvertReport], object] | None


class _Changes(_Writing, View, total=False):
    magic: int | None
    compression: str | None
    fetch_offset: int | None
    headers: Literal["drop", "refuse"]
    assign_offsets_from: int | None
    log_append_time: int | str | datetime | None
    leader_epoch: int | None
    show_secrets: bool


class _Selection(_Writing, Filters, total=False):
    redact: bool
    show_secrets: bool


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
    _filters.check_names(options, _Changes.__annotations__)
    writing, changes = _split(options)
    changes["log_append_time"] = _filters.plain_time(changes.get("log_append_time"))
    filters = _filters.take(changes) | {"control": True}
    return _rewrite(as_log(source), filters, changes, output, **writing)


@overload
def cut(source: Log | Source, *, output: None = None, **options: Unpack[_Selection]) -> bytes: ...
@overload
def cut(source: Log | Source, *, output: _Path, **options: Unpack[_Selection]) -> ConvertReport: ...
def cut(
    source: Log | Source, *, output: _Path | None = None, **options: Unpack[_Selection]
) -> bytes | ConvertReport:
    """A valid segment with only the records that the filters of `Log.records` select.

    The markers of their transactions come with them, so that aborted records stay aborted.

    `redact=True` fills keys, values and header values with zeros, and keeps their sizes.
    `show_secrets`, `on_error`, `on_report`, `output` and `force` are as in `convert`.
    """
    _filters.check_names(options, _Selection.__annotations__)
    writing, filters = _split(options)
    changes = {name: filters.pop(name, False) for name in ("redact", "show_secrets")}
    return _rewrite(as_log(source), _filters.prepare(filters), changes, output, **writing)


def _split(options: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options that say how to write, and the others."""
    others = dict(options)
    return {name: others.pop(name) for name in _Writing.__annotations__ if name in others}, others


def _rewrite(
    log: Log,
    filters: dict[str, Any],
    changes: dict[str, Any],
    output: _Path | None,
    force: bool = False,
    on_error: _OnError | None = None,
    on_report: Callable[[ConvertReport], object] | None = None,
) -> bytes | ConvertReport:
    skips = log._policy(on_error) == "skip"
    file = None if output is None else log._output(output, force)
    data, text = log._engine.rewrite(filters, {**changes, "skip_damage": skips}, file)
    report = load(ConvertReport, text)
    if report.refused:
        raise _errors.RefusalError(report.findings[-1])
    if not skips:
        for finding in report.findings:
            _errors.raise_or_warn(finding)
    if on_report:
        on_report(report)
    return data if output is None else report
