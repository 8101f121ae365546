"""Says why a consumer fails, and repairs the framing."""

from __future__ import annotations

import base64
import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeGuard, overload

from . import _errors, _filters, _native, _sources
from ._filters import Filters, View
from ._listing import is_url
from ._log import Log
from ._reports import Explanation, ReframeReport, load, load_findings
from ._schemas import (
    Choices,
    Headers,
    Payload,
    Place,
    SchemaId,
    SchemaSource,
    for_log,
    for_payload,
    header_list,
    plain_bytes,
)
from ._sources import Pasted

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._errors import _OnError
    from ._schemas import _Part
    from ._sources import Source

_PARTS = ("key", "value")
_PLACE = ("schemas", "topic", "part", "headers")
_SIGNS_OF_DATA = (
    "schemas",
    "key_schema",
    "value_schema",
    "key_format",
    "value_format",
    "expect",
    "part",
    "headers",
)


class _Context(Choices, total=False):
    schemas: SchemaSource
    part: _Part | None
    headers: Headers
    as_: str | None


class _Explaining(_Context, Filters, total=False):
    pass


class _Reframing(_Context, View, total=False):
    schema_id: SchemaId | None
    map: Mapping[SchemaId, SchemaId] | Mapping[int, int] | None
    long_ids: bool
    zlib: bool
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
    _filters.check_names(context, _Explaining.__annotations__)
    if text is not None and source is not None:
        raise TypeError("give source or text, not both")
    if isinstance(source, int):
        return load(Explanation, _native.explain_message(str(source)))
    if isinstance(source, str) and not _is_place(source):
        text = source
    source = source if text is None else Pasted(text)
    rest: dict[str, Any] = dict(context)
    filters, as_ = _take_filters(rest), rest.pop("as_", None)
    if _is_raw(source, as_):
        engine, part, headers = _for_payload(rest)
        return load(Explanation, engine.explain(plain_bytes(source), part, headers))
    is_data = any(rest.get(name) for name in _SIGNS_OF_DATA)
    log, lone = _open(source, as_, rest, prefers_payload=True)
    if lone is None:
        return load(Explanation, log._engine.explain(_for_log(rest), filters))
    message = lone.explain_message(isinstance(source, Pasted), is_data)
    return load(Explanation, message or lone.explain(*_for_payload(rest)))


def decode_text(
    text: Any, as_: str | None, place: tuple[Any, ...], choices: dict[str, Any], native: bool
) -> Any:
    """What `decode` does with anything but raw bytes."""
    context = dict(zip(_PLACE, place, strict=True), **choices)
    source = Pasted(text) if isinstance(text, str) else text
    if _is_raw(source, as_):
        return _native.decode(source, native=native, **context)
    source = source if isinstance(source, Pasted) else plain_bytes(source)
    _, lone = _open(source, as_, context, prefers_payload=True)
    if lone is None:
        raise ValueError("the text holds records and not one payload; open Pasted(text) instead")
    for finding in load_findings(lone.findings()):
        _errors.raise_or_warn(finding)
    return lone.decode(*_for_payload(context), native)


@overload
def reframe(
    source: Log | Source, *, to: str, output: None = None, **options: Unpack[_Reframing]
) -> bytes: ...
@overload
def reframe(source: None, *, to: str, **options: Unpack[_Reframing]) -> None: ...
@overload
def reframe(
    source: Log | Source, *, to: str, output: Place, **options: Unpack[_Reframing]
) -> ReframeReport: ...
def reframe(
    source: Log | Source | None,
    *,
    to: str,
    output: Place | None = None,
    **options: Unpack[_Reframing],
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
    output, force, on_error, isolation and the other filters: as in `convert`.

    The other keywords are those of `decode`.
    """
    _filters.check_names(options, _Reframing.__annotations__)
    rest: dict[str, Any] = dict(options)
    wanted = {name: rest.pop(name, None) for name in ("schema_id", "map", "long_ids", "zlib")}
    wanted["to"] = to
    force, on_error, on_report = (rest.pop(n, None) for n in ("force", "on_error", "on_report"))
    filters, as_ = _take_filters(rest), rest.pop("as_", None)
    if _is_raw(source, as_):
        if output is not None:
            raise TypeError("output is for a log; write a payload's bytes yourself")
        engine, part, headers = _for_payload(rest)
        data, text = engine.reframe(plain_bytes(source), part, headers, wanted)
    else:
        log, lone = _open(source, as_, rest, prefers_payload=False)
        file = None if output is None else log._output(output, force, rest["schemas"])
        if lone is None:
            wanted["skip_damage"] = log._policy(on_error) == "skip"
            data, text = log._engine.reframe(_for_log(rest), filters, wanted, file)
        else:
            data, text = lone.reframe(*_for_payload(rest), wanted, file)
    report = load(ReframeReport, text)
    report["headers"] = [(name, base64.b64decode(value)) for name, value in report["headers"]]
    if on_report:
        on_report(report)
    if report.refused:
        errors = [finding for finding in report.findings if finding.severity == "error"]
        raise _errors.RefusalError((errors or report.findings)[-1])
    if not wanted.get("skip_damage"):
        _errors.warn_of_unrepaired(report.findings)
    return data if output is None else report


def _is_place(text: str) -> bool:
    return os.path.exists(text) or (is_url(text) and text.split() == [text])


def _is_raw(source: object, as_: str | None) -> TypeGuard[Payload]:
    """Bytes are a payload as they stand, unless they are said to be something else."""
    return source is None or (isinstance(source, Payload) and as_ in (None, "payload"))


def _take_filters(context: dict[str, Any]) -> dict[str, Any]:
    """`topic` stays too: it also says what the topic is, where the input does not."""
    filters = _filters.take(context)
    context["topic"] = filters.get("topic")
    return filters


def _open(
    source: Any, as_: str | None, context: dict[str, Any], prefers_payload: bool
) -> tuple[Log, _native.Lone | None]:
    """Leaves in `context` the loaded schemas, and the topic that an envelope names."""
    schemas, topic, part, headers = _split(context)
    if isinstance(source, Log):
        if as_ is not None:
            raise TypeError("a Log is open already; give as_ to open")
        log = source
        loaded = for_log(log._schemas if schemas is None else schemas, context)
    else:
        # The schemas come first: they settle how a text is read.
        loaded = for_log(schemas, context)
        opening = {"as_": as_, "prefers_payload": prefers_payload}
        prepared = _sources.prepare(source)
        engine = _native.Log(prepared, False, None, None, loaded._engine, opening)
        inputs = _sources.paths_read(source, prepared)
        log = Log(engine, "", _sources.path_of(source), inputs, "raise", loaded)
    lone = log._engine.lone()
    if lone is not None:
        topic, part = topic or lone.topic, part or _usual_part(context)
    context.clear()
    context.update(schemas=loaded, topic=topic, part=part, headers=headers)
    return log, lone


def _for_payload(context: dict[str, Any]) -> tuple[_native.Payloads, str, Any]:
    schemas, topic, part, headers = _split(context)
    part = part or _usual_part(context)
    engine = for_payload(schemas, context, topic=topic, part=part)._engine
    return engine, part, header_list(headers)


def _usual_part(choices: dict[str, Any]) -> str:
    key, value = (choices.get(f"{it}_schema") or choices.get(f"{it}_format") for it in _PARTS)
    return "key" if key and not value else "value"


def _for_log(context: dict[str, Any]) -> _native.Payloads:
    schemas, topic, part, headers = _split(context)
    if headers is not None:
        raise TypeError("headers is for a lone payload; a log's records have their own")
    return for_log(schemas, context, topic=topic, part=part)._engine


def _split(context: dict[str, Any]) -> list[Any]:
    """Takes out all that is not one of the `Choices`."""
    return [context.pop(name, None) for name in _PLACE]
