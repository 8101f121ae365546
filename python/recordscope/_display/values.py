"""Any value as a bounded piece of HTML, and rows of values as a table."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from .markup import Html, cut, dim, grid, join, lines, note, prose, tag

SHOWN_ROWS = 20
_SHOWN_COLUMNS = 40
_CELL_LENGTH = 120
_DOCUMENT_LENGTH = 2000
_DOCUMENT_LINES = 40
# A cell with more characters than this may wrap.
_ONE_LINE = 48
_PROSE = {"summary", "message", "fix", "kafka", "meaning", "description"}
_COUNTS = {"records", "batches", "count", "requests", "packets", "tombstones", "null_keys", "lag"}


def count(number: int, noun: str) -> str:
    ending = "" if number == 1 else "es" if noun.endswith("ch") else "s"
    return f"{number:,} {noun}{ending}"


def size(number: float) -> str:
    units = ["B", "KiB", "MiB", "GiB", "TiB"]
    while number >= 1024 and len(units) > 1:
        number, units = number / 1024, units[1:]
    return f"{number:.{0 if units[0] == 'B' else 1}f} {units[0]}"


def moment(milliseconds: int) -> str:
    """A number that is no date stays a number."""
    try:
        time = datetime(1970, 1, 1) + timedelta(milliseconds=milliseconds)
    except OverflowError:
        return str(milliseconds)
    return time.isoformat(timespec="milliseconds") + "Z" if milliseconds >= 0 else str(milliseconds)


def span(first: object, last: object) -> str | None:
    if first is None:
        return None
    return str(first) if last in (first, None) else f"{first} to {last}"


def label(name: str) -> str:
    words = cut(name, 60).replace("_", " ")
    return words[:1].upper() + words[1:]


def one_line(value: Any, length: int = _CELL_LENGTH) -> str:
    """Like JSON, and looks at no more of the value than it shows."""
    text = ""
    for piece in _pieces(value, length, None):
        text += piece
        if len(text) > length:
            break
    return cut(text, length)


def text_if_it_is(value: bytes | None) -> str | bytes | None:
    """A header's value is mostly text."""
    text = (value or b"").decode(errors="replace")
    return text if value and text.isprintable() and "\ufffd" not in text else value


def document(value: Any) -> Html:
    """A decoded key or value, on several lines unless it is short."""
    if len(short := one_line(value, 80)) <= 80:
        return lines([short])
    text = ""
    for piece in _pieces(value, _DOCUMENT_LENGTH, ""):
        text += piece
        if len(text) > _DOCUMENT_LENGTH or text.count("\n") >= _DOCUMENT_LINES:
            return lines((text[:_DOCUMENT_LENGTH] + "…").split("\n"))
    return lines(text.split("\n"))


def _pieces(value: Any, length: int, indent: str | None) -> Iterator[str]:
    if isinstance(value, Mapping | list | tuple):
        is_object = isinstance(value, Mapping)
        inner = None if indent is None else indent + "  "
        yield "{" if is_object else "["
        for index, item in enumerate(value):
            yield "," * bool(index) + (" " * bool(index) if inner is None else "\n" + inner)
            if isinstance(value, Mapping):
                yield json.dumps(cut(str(item), length), ensure_ascii=False) + ": "
                item = value[item]
            yield from _pieces(item, length, inner)
        yield ("" if indent is None or not value else "\n" + indent) + ("}" if is_object else "]")
    elif isinstance(value, bytes):
        yield repr(value[:length])
    elif isinstance(value, str):
        yield json.dumps(value[:length], ensure_ascii=False)
    else:
        yield json.dumps(value) if isinstance(value, bool | None) else str(value)


def field(name: str, value: Any, length: int = _CELL_LENGTH) -> Html:
    """A field of a report, whose name tells its unit. Offsets stay ungrouped, to be copied."""
    if isinstance(value, bool):
        return join("yes" if value else "no")
    if isinstance(value, int):
        if name.endswith(("timestamp", "time", "horizon")):
            return join(moment(value))
        if name.endswith("size"):
            return join(size(value))
        return join(f"{value:,}" if name.endswith(tuple(_COUNTS)) else str(value))
    if isinstance(value, str) and name in _PROSE:
        return prose(value)
    if isinstance(value, str) and name.endswith("command"):
        return tag("code", cut(value, _DOCUMENT_LENGTH))
    if isinstance(value, list) and name in ("ranges", "kept", "lost", "errors"):
        value = [_in_brief(item) for item in value[:length]]
    if isinstance(value, list) and all(isinstance(item, str) for item in value[:length]):
        value = ", ".join(cut(item, length) for item in value[:length])
    if isinstance(value, Mapping) and not value:
        return Html()
    return datum(value, length)


def _in_brief(item: Any) -> Any:
    if isinstance(item, Mapping):
        return item.get("name", item)
    return span(*item) if isinstance(item, list) and len(item) == 2 else item


def datum(value: Any, length: int = _CELL_LENGTH) -> Html:
    if value is None:
        return dim("null")
    if isinstance(value, Html):
        return value
    if isinstance(value, str):
        return join(cut(value, length))
    text = one_line(value, length)
    return join(text) if isinstance(value, int | float) else tag("code", text)


def table(
    rows: Sequence[Mapping[str, Any]],
    columns: Mapping[str, str] | None = None,
    total: int | None = None,
) -> Html:
    """`columns` are the names and types of a table of data. Without them, the rows are a report's,
    and a column that is empty in all that are shown is left out."""
    shown, total = rows[:SHOWN_ROWS], len(rows) if total is None else total
    if columns is None:
        filled = {n for row in shown for n, value in row.items() if value not in (None, [], {})}
        all_names = [name for name in {n: 0 for row in shown for n in row} if name in filled]
    else:
        all_names = list(columns)
    names = all_names[:_SHOWN_COLUMNS]
    numbers = {name for name in names if any(_is_number(row.get(name)) for row in shown)}

    def head(name: str) -> Html:
        kind = columns and tag("div", cut(columns[name], 24), style="dim")
        return tag("th", cut(str(name), 60), kind or None, style="number" * (name in numbers))

    def cell(name: str, value: Any) -> Html:
        if columns is not None:
            content = datum(value)
        else:
            content = Html() if value is None else field(str(name), value)
        if value and name in ("error", "errors", "cause"):
            content = tag("span", content, style="error")
        is_long = len(re.sub("<.*?>", "", content)) > _ONE_LINE
        return tag("td", content, style="long" if is_long else "number" * (name in numbers))

    body = (tag("tr", *(cell(name, row.get(name)) for name in names)) for row in shown)
    left_out = [
        f"The first {len(shown)} of {total:,} rows." if total > len(shown) else "",
        f"The first {len(names)} of {len(all_names):,} columns." if names != all_names else "",
    ]
    footer = " ".join(filter(None, left_out))
    return join(grid([head(name) for name in names], body), footer and note(footer))


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
