"""Says why a consumer fails, and repairs the framing."""

from __future__ import annotations

import base64
import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, overload

from . import _errors, _filters, _native
from ._log import Log, as_log
from ._reports import Explanation, ReframeReport, load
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
from ._sources import Output

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._errors import _OnError
    from ._schemas import _Part
    from ._sources import Source


class _Context(Choices, total=False):
    schemas: SchemaSource
    topic: str | None
    part: _Part | None
    headers: Headers


class _Reframing(_Context, total=False):
    schema_id: SchemaId | None
    map: Mapping[SchemaId, SchemaId] | Mapping[int, int] | None
    long_ids: bool
    zlib: bool
    force: bool
    on_error: _OnError | None
    on_report: Callable[[ReframeReport], object] | None


def explain(source: Log | Source | int | None, **context: Unpack[_Context]) -> Explanation:
    """What something is, why a consumer fails on it, and the fix.

    source: bytes or None are one payload. A `Log`, a path or a file object is a topic, whose
        poison pills are found. Other text is an error message, and a number an error code.

    The keywords are those of `decode`; `expect` names the consumer's deserializer.
    """
    _filters.check_names(context, _Context.__annotations__)
    if isinstance(source, int) or (isinstance(source, str) and not os.path.exists(source)):
        return load(Explanation, _native.explain_message(str(source)))
    if isinstance(source, Payload):
        engine, arguments = _for_payload(source, dict(context))
        return load(Explanation, engine.explain(*arguments))
    log = as_log(source)
    return load(Explanation, log._engine.explain(*_for_log(log, dict(context))))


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

    source: bytes are one payload, and raise `RefusalError` if they cannot be repaired. A `Log`,
        a path or a file object gives a segment, in which such records are kept, with a warning.
    to: "confluent", "confluent-header", "apicurio", "apicurio-header", "glue",
        "avro-single-object", "avro-container" or "none".
    schema_id: the schema and the new id; in a log, of the records that lack a usable one.
    map: the new id for each old one.
    long_ids, zlib: Apicurio's id in 8 bytes; compression inside Glue's frame.
    on_report: is called with the report, which has the `headers` that a lone payload needs.
    output, force, on_error: for a log, as in `convert`.

    The other keywords are those of `decode`.
    """
    _filters.check_names(options, _Reframing.__annotations__)
    rest: dict[str, Any] = dict(options)
    wanted = {name: rest.pop(name, None) for name in ("schema_id", "map", "long_ids", "zlib")}
    wanted["to"] = to
    force, on_error, on_report = (rest.pop(n, None) for n in ("force", "on_error", "on_report"))
    if isinstance(source, Payload):
        if output is not None:
            raise TypeError("output is for a log; write a payload's bytes yourself")
        engine, arguments = _for_payload(source, rest)
        data, text = engine.reframe(*arguments, wanted)
    else:
        log = as_log(source)
        wanted["skip_damage"] = log._policy(on_error) == "skip"
        file = None if output is None else Output(os.fspath(output), log._path, bool(force))
        data, text = log._engine.reframe(*_for_log(log, rest), wanted, file)
    report = load(ReframeReport, text)
    report["headers"] = [(name, base64.b64decode(value)) for name, value in report["headers"]]
    if on_report:
        on_report(report)
    if report.refused:
        raise _errors.RefusalError(report.findings[-1])
    if not wanted.get("skip_damage"):
        _errors.warn_of_unrepaired(report.findings)
    return data if output is None else report


def _for_payload(
    payload: Payload, context: dict[str, Any]
) -> tuple[_native.Payloads, tuple[bytes | None, str, list[tuple[str, bytes | None]]]]:
    schemas, topic, part, headers = _split(context)
    is_key = context.get("key_schema") and not context.get("value_schema")
    part = part or ("key" if is_key else "value")
    engine = for_payload(schemas, context, topic=topic, part=part)._engine
    return engine, (plain_bytes(payload), part, header_list(headers))


def _for_log(log: Log, context: dict[str, Any]) -> tuple[_native.Payloads, str | None]:
    schemas, topic, part, headers = _split(context)
    if headers is not None:
        raise TypeError("headers is for a lone payload; a log's records have their own")
    schemas = log._schemas if schemas is None else schemas
    return for_log(schemas, context, topic=topic, part=part)._engine, topic


def _split(context: dict[str, Any]) -> list[Any]:
    """Takes out all that is not one of the `Choices`."""
    return [context.pop(name, None) for name in ("schemas", "topic", "part", "headers")]
