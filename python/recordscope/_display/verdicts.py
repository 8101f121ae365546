"""The line that opens each report: a tone, a word or two, and a sentence."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .markup import Html, verdict
from .values import count, size

_Answer = Mapping[str, Any]


def tone(findings: Sequence[_Answer]) -> str:
    severities = {finding.get("severity") for finding in findings}
    return "error" if "error" in severities else "warning" if severities else "good"


def counts(findings: Sequence[_Answer]) -> tuple[int, int]:
    """The errors and the warnings, with those that a long report does not list."""
    listed = [it.get("severity") == "error" for it in findings if not it.get("unlisted")]
    unlisted = [it["unlisted"] for it in findings if it.get("unlisted")]
    errors = listed.count(True) + sum(it["errors"] for it in unlisted)
    return errors, listed.count(False) + sum(it["warnings"] for it in unlisted)


def tally(findings: Sequence[_Answer]) -> str:
    numbers = zip(counts(findings), ("error", "warning"), strict=True)
    return " and ".join(count(*pair) for pair in numbers if pair[0])


def of_findings(findings: Sequence[_Answer], rest: str = "") -> Html:
    return verdict(tone(findings), f"{tally(findings) or 'Nothing is wrong'}.", rest)


def _contents(report: _Answer) -> str:
    return f"{count(report['records'], 'record')} in {count(report['batches'], 'batch')}"


def _inspection(report: _Answer) -> Html:
    if report["kind"] == "unknown":
        return verdict("error", "Not Kafka data.")
    contents = _contents(report)
    if traffic := report.get("traffic"):
        clients = count(len(traffic["clients"]), "client")
        contents = f"{count(traffic['requests'], 'request')} from {clients}, and {contents}"
        errors = sum(sum(client["errors"].values()) for client in traffic["clients"])
        if errors and tone(report["findings"]) != "error":
            faults = [count(errors, "broker error"), tally(report["findings"])]
            return verdict(
                "warning", f"{' and '.join(filter(None, faults))}.", f"It holds {contents}."
            )
    if not report["findings"]:
        # Not "nothing is wrong": the payloads have not been looked at.
        return verdict("good", "Intact.", f"It holds {contents}.")
    is_damaged = tone(report["findings"]) == "error"
    start = "What can be read is" if is_damaged else "It holds"
    return of_findings(report["findings"], f"{start} {contents}.")


def _topic(answer: _Answer) -> Html:
    records = count(answer["records"], "record")
    some = f"{count(answer['payloads'], 'payload')} in {records}"
    doubt = f"{some} could not be judged." if answer["records"] else "No record was checked."
    return {
        "pills": verdict("error", "Poison pills.", f"A consumer fails on {some}."),
        "consumer": verdict("error", "Wrong consumer.", f"It fails on {some}."),
        "unknown": verdict("warning", "Cannot tell.", doubt),
        "damaged": verdict("error", "Damaged.", f"No pill is in the {records} that can be read."),
        "sound": verdict(tone(answer["findings"]), "No poison pills", f"in {records}."),
    }[answer["verdict"]]


def _explanation(answer: _Answer) -> Html:
    findings, cause = answer["findings"], answer.get("cause")
    if answer["kind"] == "topic":
        return _topic(answer)
    if answer["kind"] == "message":
        known = "A known error:" if cause else "Not a known error."
        return verdict("warning", known, f"`{cause}`" if cause else "")
    if cause and answer.get("blame") == "reader":
        return verdict("warning", "Cannot tell:", f"`{cause}`")
    if cause:
        return verdict(tone(findings), "The cause:", f"`{cause}`")
    return of_findings(findings)


def _fetch(answer: _Answer) -> Html:
    client = f"client {answer['client']}" if answer["client"] else "a client"
    who = f"On broker {answer['broker']}, {client} with Fetch {answer['fetch_version']}"
    if answer["outcome"] == "unchanged":
        return verdict("good", "Unchanged.", f"{who} gets the bytes as they are stored.")
    if answer["outcome"] == "converted":
        return verdict("warning", "Converted.", f"{who} gets magic {answer['magic']}.")
    offset = answer["first_failing_offset"]
    end = "cannot fetch" if offset is None else f"sticks at offset {offset}"
    return verdict("error", "Fails.", f"{who} {end}.")


def _matrix(answer: _Answer) -> Html:
    failing = sum(cell["outcome"] == "fails" for cell in answer["matrix"])
    pairs = f"of {len(answer['matrix'])} pairs of a broker and a client fail."
    return verdict("warning" if failing else "good", str(failing), pairs)


def _written(report: _Answer, rest: str) -> Html:
    if report["refused"]:
        return verdict("error", "Refused.", "Nothing was written.")
    return verdict(tone(report["findings"]), "Written:", rest)


def _reframing(report: _Answer) -> Html:
    changed = f"{report['changed']:,} of {count(report['records'], 'record')} changed"
    return _written(report, f"{changed}, and {report['unrepaired']:,} could not be repaired.")


def _verification(report: _Answer) -> Html:
    place = f" of {count(report['partitions'], 'partition')}" if report["partitions"] else ""
    return of_findings(report["findings"], f"Checked {_contents(report)}{place}.")


def of_requests(requests: Sequence[_Answer]) -> Html:
    failed = sum(bool(request["errors"]) for request in requests)
    rest = f"{failed:,} with an error." if failed else "none with an error."
    return verdict("warning" if failed else "", f"{count(len(requests), 'request')},", rest)


def _replicas(report: _Answer) -> Html:
    tones = {"same": "good", "diverged": "error"}
    return verdict(tones.get(report["relation"], "warning"), "", report["summary"])


def _transactions(report: _Answer) -> Html:
    is_held = report["held_back_by"] is not None and tone(report["findings"]) != "error"
    return verdict("warning" if is_held else tone(report["findings"]), "", report["summary"])


_BY_CLASS: dict[str, Callable[[_Answer], Html]] = {
    "ConvertReport": lambda it: _written(it, f"{_contents(it)}, {size(it['output_size'])}."),
    "DiffReport": _replicas,
    "Explanation": _explanation,
    "FileReport": lambda it: of_findings(
        it["findings"], f"This is {it['title']}. {it['description']}"
    ),
    "Matrix": _matrix,
    "ReframeReport": _reframing,
    "Report": _inspection,
    "SalvageReport": lambda it: _written(it, f"{_contents(it)}, {size(it['size'])}."),
    "TransactionReport": _transactions,
    "Verdict": _fetch,
    "VerifyReport": _verification,
}


def of(answer: _Answer) -> Html:
    """Nothing for what is only a part of a report."""
    if word := _BY_CLASS.get(type(answer).__name__):
        return word(answer)
    findings = answer.get("findings")
    if summary := answer.get("summary"):
        return verdict(tone(findings) if findings else "", "", summary)
    return of_findings(findings) if findings else Html()
