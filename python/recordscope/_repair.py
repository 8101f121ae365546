"""Says why a consumer fails, and repairs the framing."""

from __future__ import annotations

import base64
import os
from collections.abc import Callable
from copy import copy
from typing import TYPE_CHECKING, Any, overload

from . import _errors, _native
from ._answers import load, load_all
from ._asking import heed, refuse
from ._keywords import take
from ._listing import is_url
from ._log import Log, open_with
from ._options import Filters, PayloadOptions, ReframeOptions
from ._reports import Explanation, Finding, ReframeReport
from ._schemas import Choices, Payload, Place, for_log, for_payload, plain_bytes
from ._sources import Pasted

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._errors import _OnError
    from ._sources import Source

_OF_KEYS = {"key_schema", "key_format"}


class _Context(Choices, PayloadOptions, total=False):
    as_: str | None


class _Explaining(_Context, Filters, total=False):
    pass


class _Reframing(_Context, Filters, ReframeOptions, total=False):
    force: bool
    on_error: _OnError | None
    on_report: Callable[[ReframeReport], object] | None


def explain(
    source: Log | Source | int | None = None,
    *,
    text: str | None = None,
    **context: Unpack[_Explaining],
) -> Explanation:
    """What something is, why a consumer fails on it, and the fix.

    source: bytes or None are one payload, and a number is an error code. A `Log`, a path or a
        file object is whatever it holds; in a topic, the poison pills are found. A `str` that is
        no path or URL is `text`.
    text: pasted bytes, a line of `kcat -J`, an error message or a stack trace.

    The other keywords are those of `decode`, and for a topic the filters of `Log.records`.
    `expect` names the consumer's deserializer.
    """
    if text is not None and source is not None:
        raise TypeError("give source or text, not both")
    if isinstance(source, int) or (isinstance(source, str) and not _is_place(source)):
        text = str(source)
    rest: dict[str, Any] = dict(context)
    log = _decoding(source if text is None else Pasted(text), rest, prefers_payload=True)
    return load(Explanation, log._engine.ask("explain", rest, []))


def decode_unusual(
    payload: Any, place: tuple[Any, ...], choices: dict[str, Any] | None, native: bool
) -> Any:
    """What `decode` does with anything but `bytes` and a `Schemas`."""
    schemas, topic, part, headers = place
    rest = {"schemas": schemas, "topic": topic, "part": part, "headers": headers, **(choices or {})}
    source = Pasted(payload) if isinstance(payload, str) else payload
    log = _decoding(source if isinstance(source, Pasted) else plain_bytes(source), rest, True)
    for name in rest:
        raise TypeError(f"decode() got an unexpected keyword argument {name!r}")
    value, findings = log._engine.decode(native)
    heed(load_all(Finding, findings), log, None)
    return value


@overload
def reframe(
    source: Log | Source, *, output: None = None, **options: Unpack[_Reframing]
) -> bytes: ...
@overload
def reframe(source: None, **options: Unpack[_Reframing]) -> None: ...
@overload
def reframe(
    source: Log | Source, *, output: Place, **options: Unpack[_Reframing]
) -> ReframeReport: ...
def reframe(
    source: Log | Source | None, *, output: Place | None = None, **options: Unpack[_Reframing]
) -> bytes | ReframeReport | None:
    """Adds, strips or changes the framing, checks the result by decoding it, and returns it.

    source: bytes are one payload. A `Log`, a path, a file object or `Pasted` text is whatever it
        holds. A payload that cannot be repaired raises `RefusalError`; a log gives a segment, in
        which such records are kept, with a warning.
    to: "confluent", "confluent-header", "apicurio", "apicurio-header", "glue",
        "avro-single-object", "avro-container" or "none".
    schema_id: the schema and the new id; in a log, of the records that lack a usable one.
    map: the new id for each old one.
    long_ids, zlib: Apicurio's id in 8 bytes; compression inside Glue's frame.
    on_report: is called with the report, which has the `headers` that a lone payload needs.
    only_repaired: only the records that change, for `resend`. Where the topic is compacted, or
        `cleanup_policy` says "compact", those whose key has a later record are left out.
    output, force, on_error: as in `convert`. With several partitions, or a slash at its end, the
        output is a new folder.

    The other keywords are those of `decode`, and the filters of `Log.records`.
    """
    rest: dict[str, Any] = dict(options)
    force, on_error, on_report = (rest.pop(n, None) for n in ("force", "on_error", "on_report"))
    log = _decoding(source, rest, prefers_payload=isinstance(source, Pasted))
    skips = log._policy(on_error) == "skip"
    file = None if output is None else log._output(output, force)
    data, text = log._engine.write("reframe", {"skip_damage": skips, **rest}, file)
    report = load(ReframeReport, text)
    report["headers"] = [(name, base64.b64decode(value)) for name, value in report["headers"]]
    refuse(report, on_report)
    if not skips:
        _errors.warn_of_unrepaired(report.findings)
    return data if output is None else report


def _is_place(text: str) -> bool:
    return os.path.exists(text) or (is_url(text) and text.split() == [text])


def _decoding(source: Any, options: dict[str, Any], prefers_payload: bool) -> Log:
    """Opens `source` with the options that are about decoding, and takes those out."""
    choices, record = take(options, Choices), take(options, PayloadOptions)
    as_ = options.pop("as_", None)
    if isinstance(source, Log):
        if as_ is not None:
            raise TypeError("a Log is open already; give as_ to open")
        log, own = copy(source), source._schemas._choices
        place = {name: own.get(name) for name in ("topic", "partition")}
        log._schemas = for_log({"schemas": source._schemas, **place, **choices})
    elif isinstance(source, Payload) and as_ in (None, "payload"):
        schemas = for_payload(choices)
        log = Log(_native.Input.of_payload(plain_bytes(source), schemas._engine), schemas)
    else:
        log = open_with(source, for_log(choices), {"as_": as_}, None, prefers_payload)
    # A `Schemas` serves many payloads, so what it says of keys does not make this one a key.
    is_open = "part" not in log._schemas._choices and choices.keys().isdisjoint(_OF_KEYS)
    if (
        is_open
        and not log._schemas._choices.keys().isdisjoint(_OF_KEYS)
        and log._engine.is_payload()
    ):
        log._schemas = log._schemas._variant({"part": "value"})
    log._engine = log._engine.decoded_by(log._schemas._engine, record)
    return log
