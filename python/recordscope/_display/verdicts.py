"""The line that opens each report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .markup import Html, verdict
from .values import count

_Answer = Mapping[str, Any]


def of(answer: _Answer) -> Html:
    """The core's verdict. What is only a part of a report has none."""
    line = answer.get("headline")
    return verdict(line["tone"], line["title"], line["text"]) if line else Html()


def total(findings: Sequence[_Answer]) -> int:
    """The number of findings, with those that a long report does not list."""
    return sum(sum(it["unlisted"].values()) if it.get("unlisted") else 1 for it in findings)


def of_requests(requests: Sequence[_Answer]) -> Html:
    failed = sum(bool(request["errors"]) for request in requests)
    rest = f"{failed:,} with an error." if failed else "none with an error."
    return verdict("warning" if failed else "", f"{count(len(requests), 'request')},", rest)
