"""Reports: the verdict, the findings, the plain fields, and then each list as a table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .._reports import Finding, Request
from . import values, verdicts
from .markup import Html, cut, dim, facts, grid, join, note, page, prose, section, tag
from .values import SHOWN_ROWS, count, field, label, span

_Answer = Mapping[str, Any]

_SHOWN_FINDINGS = 10
_FACT_LENGTH = 600
_DEEPEST_SECTION = 2
# The verdict and the findings have said these.
_SAID = {"headline", "summary", "findings", "title", "description", "refused", "outcome"}
# These hold data, whose keys are not our fields.
_DATA = {"value", "unknown_fields", "outline"}
# Fields that read better as one range, by their first: its last, and the name of both.
_RANGES = {
    "first_offset": ("last_offset", "offsets"),
    "min_timestamp": ("max_timestamp", "time"),
    "first_time": ("last_time", "time"),
    "min_leader_epoch": ("max_leader_epoch", "leader_epochs"),
}
_RUN_OF_RECORDS = {"records", "first_offset", "last_offset"}
_DULL_IF_ZERO = {
    "batches",
    "records",
    "control_records",
    "transactional_records",
    "tombstones",
    "null_keys",
    "records_with_headers",
}


def answer(answer: _Answer) -> str:
    if isinstance(answer, Finding):
        return page(finding(answer))
    found = findings(answer.get("findings") or [])
    if "matrix" in answer:
        return page(verdicts.of(answer), _matrix(answer["matrix"]), found)
    return page(verdicts.of(answer), found, _body(answer, 0))


def rows(rows: Sequence[_Answer], kind: type | None) -> str:
    """The rows of a report come with its `findings`, and perhaps the whole `report`."""
    report, found = getattr(rows, "report", None), getattr(rows, "findings", [])
    opening = verdicts.of(report) if isinstance(report, Mapping) else Html()
    if kind is Finding:
        total = count(verdicts.total(rows), "finding") if rows else "No findings"
        return page(opening or note(f"{total}."), findings(rows))
    if kind is Request:
        opening, shown = verdicts.of_requests(rows), [_request(row) for row in rows[:SHOWN_ROWS]]
    else:
        shown = [
            {n: v for n, v in row.items() if n not in ("findings", "headline")}
            for row in rows[:SHOWN_ROWS]
        ]
    body = values.table(shown, total=len(rows)) if rows else note("No rows.")
    return page(opening, findings(found), body)


def findings(found: Sequence[_Answer]) -> Html:
    """Errors come first, so that none hides behind warnings."""
    shown = sorted(found, key=lambda it: it.get("severity") != "error")[:_SHOWN_FINDINGS]
    rest = verdicts.total(found) - verdicts.total(shown)
    return join(*map(finding, shown), note(f"And {rest:,} more.") if rest else None)


def finding(found: _Answer) -> Html:
    start, end = found.get("start"), found.get("end")
    offsets = span(found.get("first_offset"), found.get("last_offset"))
    place = [
        cut(found.get("file") or "", _FACT_LENGTH),
        start is not None and (f"byte {start}" if end is None else f"bytes {start}..{end}"),
        offsets and f"offset{'s' * (' ' in offsets)} {offsets}",
    ]
    severity = "error" if found.get("severity") == "error" else "warning"
    title = tag("b", f"{severity}: {found.get('code')}")
    return tag(
        "div",
        tag("div", title, " ", dim(", ".join(part for part in place if part))),
        tag("div", prose(found.get("message") or "")),
        facts((label(name), prose(found.get(name) or "")) for name in ("kafka", "fix")),
        style=f"finding {severity}",
    )


def _body(answer: _Answer, depth: int) -> Html:
    plain: list[tuple[str, str | None]] = []
    sections: list[Html] = []
    lasts = {last for first, (last, _) in _RANGES.items() if answer.get(first) is not None}
    for name, value in answer.items():
        if (
            name in _SAID | lasts
            or value in (None, [], {})
            or (name in _DULL_IF_ZERO and not value)
        ):
            continue
        if name in _DATA:
            plain.append((label(name), values.document(value)))
        elif name in _RANGES and _RANGES[name][0] in answer:
            last, both = _RANGES[name]
            end = None if answer[last] is None else field(last, answer[last])
            plain.append((label(both), span(field(name, value), end)))
        elif isinstance(value, Mapping) and value.keys() == _RUN_OF_RECORDS:
            offsets = span(value["first_offset"], value["last_offset"])
            at = f", at {offsets}" if offsets else ""
            plain.append((label(name), count(value["records"], "record") + at))
        elif isinstance(value, Mapping) and depth < _DEEPEST_SECTION:
            # In a capture, the traffic matters more than the records that it carried.
            place = 0 if name == "traffic" else len(sections)
            sections.insert(place, section(label(name), _body(value, depth + 1)))
        elif isinstance(value, list) and isinstance(value[0], Mapping):
            sections.append(section(label(name), _list(name, value, depth)))
        elif name in ("ways_out", "usual_causes"):
            plain.append((label(name), join(*(tag("div", prose(it)) for it in value[:SHOWN_ROWS]))))
        else:
            plain.append((label(name), field(name, value, _FACT_LENGTH)))
    return join(facts(plain), *sections)


def _list(name: str, items: Sequence[_Answer], depth: int) -> Html:
    shown = items[:SHOWN_ROWS]
    if "usual_causes" in items[0]:
        # Its finding has the meaning and the fix.
        rest = ({n: v for n, v in it.items() if n not in ("meaning", "fix")} for it in shown)
        return join(*(_body(error, depth + 1) for error in rest))
    return values.table([_row(name, item) for item in shown], total=len(items))


def _row(name: str, row: _Answer) -> _Answer:
    brief = dict(row)
    if name == "clients" and "apis" in row:
        brief["errors"] = [f"{error} ({times})" for error, times in row["errors"].items()]
        brief["software"] = " ".join(filter(None, [row["software"], brief.pop("software_version")]))
        brief["apis"] = [f"{it['api']} v{it['api_version']}" for it in brief.pop("apis")]
    if "more_ranges" in row:
        del brief["first_offset"], brief["last_offset"]
        brief["ranges"] = row["ranges"] + ["…"] * brief.pop("more_ranges")
    return brief


def _request(request: _Answer) -> _Answer:
    """The columns that fit on a screen."""
    places = (
        f"{it['topic'] or it['topic_id']}" + f"-{it['partition']}" * (it["partition"] is not None)
        for it in request["partitions"][:SHOWN_ROWS]
    )
    return {
        "frame": request["frame"],
        "time": request["time"],
        "api": f"{request['api']} v{request['api_version']}",
        "client_id": request["client_id"],
        "latency_ms": request["latency_ms"],
        "errors": list(dict.fromkeys(error["name"] for error in request["errors"])),
        "partitions": list(places),
        "group": request["group"],
    }


def _matrix(cells: Sequence[_Answer]) -> Html:
    by_place = {(cell["brokers"], cell["clients"]): cell for cell in cells}
    brokers, clients = (list(dict.fromkeys(place[axis] for place in by_place)) for axis in (0, 1))
    reasons: dict[str, int] = {}

    def outcome(cell: _Answer | None) -> Html:
        if cell is None or cell["outcome"] == "unchanged":
            return tag("td", "unchanged" if cell else None, style="good" if cell else "")
        fails = cell["outcome"] == "fails"
        codes = [it["code"] for it in cell["findings"] if not fails or it["severity"] == "error"]
        if not fails and cell.get("drops_headers"):
            codes.append("the headers silently vanish")
        marks = (dim(f" [{reasons.setdefault(code, len(reasons) + 1)}]") for code in codes)
        word = "fails" if fails else f"magic {cell['magic']}"
        return tag("td", word, *marks, style="error" if fails else "warning")

    body = [
        tag("tr", tag("td", broker), *(outcome(by_place.get((broker, it))) for it in clients))
        for broker in brokers
    ]
    return join(
        grid([tag("th", name) for name in ("broker \\ client", *clients)], body),
        facts((f"[{number}]", code) for code, number in reasons.items()),
        note(prose("Name both `broker=` and `client=` for the errors and the ways out.")),
    )
