"""A log or a table. Neither reads more than the start of a large input."""

from __future__ import annotations

import base64
import json
from itertools import product
from typing import TYPE_CHECKING

from .. import _native
from . import answers, values, verdicts
from .markup import Html, cut, facts, join, note, page, prose, verdict

if TYPE_CHECKING:
    from .._log import Log

# A log of up to this many bytes is inspected for its display.
_INSPECTED_SIZE = 1 << 20
# Every row has these, and a log's display has little room for them.
_DULL = {"magic", "timestamp_type"}
_TYPES = {"LargeUtf8": "string", "LargeBinary": "binary", "LargeList": "list", "Utf8": "string"}


def log(log: Log) -> str:
    identity = json.loads(log._engine.identity())
    size, segments = identity["size"], identity["segments"]
    about = facts(
        [
            ("Input", cut(log._name, 300)),
            ("Form", identity["form_title"]),
            ("Size", None if size is None or log._name.endswith(" bytes") else values.size(size)),
            ("Segments", f"{segments:,}" if segments > 1 else None),
        ]
    )
    if size is None or size > _INSPECTED_SIZE:
        kind = "Capture." if identity["kind"] == "capture" else "Log."
        opening = verdict("", kind, "Not checked yet: `inspect()` reads all of it.")
    else:
        try:
            report = log.inspect()
        except (OSError, ValueError) as error:
            return page(_unreadable(error), about)
        if type(report).__name__ != "Report":
            return answers.answer(report)
        opening = join(verdicts.of(report), answers.findings(report["findings"]))
        if not report["records"]:
            return page(opening, about)
    return page(opening, about, _first_rows(log.table()._source, is_brief=True))


def table(source: _native.Query | _native.Table) -> str:
    return page(_first_rows(source, is_brief=False))


def _first_rows(source: _native.Query | _native.Table, is_brief: bool) -> Html:
    try:
        preview = json.loads(source.preview())
    except (OSError, ValueError) as error:
        return _unreadable(error)
    reading = "`to_arrow()`, `to_pandas()` or `to_polars()` reads"
    if preview is None:
        return note(prose(f"Not read yet; {reading} the rows."))
    rows = [json.loads(line) for line in preview["rows"]]
    columns = {name: _type_name(kind) for name, kind in preview["columns"]}
    for row, (name, kind) in product(rows, columns.items()):
        if kind == "timestamp" and isinstance(row.get(name), int):
            row[name] = values.moment(row[name])
        elif kind == "binary" and isinstance(row.get(name), str):
            row[name] = base64.b64decode(row[name])
        elif name == "headers" and row.get(name):
            row[name] = [(it["key"], _header_value(it["value"])) for it in row[name]]
    if is_brief:
        filled = {name for row in rows for name, it in row.items() if it not in (None, [], False)}
        columns = {name: kind for name, kind in columns.items() if name in filled - _DULL}
    if preview["is_all"]:
        footer = f"{values.count(len(rows), 'row')}."
    elif rows:
        footer = f"The first {values.count(len(rows), 'row')}; {reading} all."
    else:
        footer = f"No row is near the start of the input; {reading} all."
    return join(values.table(rows, columns) if columns else None, note(prose(footer)))


def _header_value(text: str | None) -> str | bytes | None:
    return None if text is None else values.text_if_it_is(base64.b64decode(text))


def _type_name(arrow_type: str) -> str:
    name = arrow_type.partition("(")[0]
    return _TYPES.get(name, name.lower())


def _unreadable(error: Exception) -> Html:
    return verdict("error", "Cannot be read.", str(error))
