"""Payloads that came from elsewhere: a client's messages, or a column."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING, Any

from . import _log, _native, _schemas
from ._frames import as_table, cells
from ._places import is_registry

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._log import Log
    from ._options import Headers
    from ._schemas import Choices
    from ._table import ArrowSchema, Table


def from_messages(
    messages: Iterable[Any] | Mapping[Any, Iterable[Any]],
    *,
    threads: int | None = None,
    **choices: Unpack[Choices],
) -> Log:
    """Opens what confluent-kafka, kafka-python or aiokafka polled, as a log like any other.

        rs.from_messages(consumer.consume(10_000, timeout=1), schemas=url).to_polars()

    messages: a list of them, or the dict that `poll()` and `getmany()` return. They are copied,
        and keep their order. `None` and the event for the end of a partition are left out.

    The other keywords are those of `open`. Give the consumer no deserializer. Where the topic has
    a subject, the types of its tables are the same for every poll.
    """
    if isinstance(messages, Mapping):
        messages = chain.from_iterable(messages.values())
    elif hasattr(messages, "offset"):
        messages = [messages]
    given = choices.get("schemas")
    if given is not None and not isinstance(given, _schemas.Schemas):
        places = choices["schemas"] = _schemas.each_place(given)
        if all(map(is_registry, places)):
            settings = frozenset(
                it for it in os.environ.items() if it[0].startswith("RECORDSCOPE_")
            )
            given = choices["schemas"] = _registries(places, settings)
    topics = given._polled_topics if isinstance(given, _schemas.Schemas) else []
    polled = _native.Polled(messages, topics)
    topics[:] = polled.topics
    return _log.open(polled, threads=threads, **choices)


@lru_cache(maxsize=8)
def _registries(urls: tuple[str, ...], _settings: object) -> _schemas.Schemas:
    """Kept from poll to poll, so that each schema is fetched once."""
    return _schemas.Schemas(*urls)


def decode_column(
    values: Any,
    *,
    headers: Iterable[Headers] | None = None,
    schema: ArrowSchema | None = None,
    threads: int | None = None,
    **choices: Unpack[Choices],
) -> Table:
    """Decodes payloads into a table with one row for each, in order.

        rs.decode_column(dump["value"], schemas="schemas/").to_arrow()["value"]

    values: a binary column of pyarrow, Polars or pandas, or a list of bytes and `None`.
    topic, part: where they are from, which leads to the subjects.
    headers: those of each payload's record, for ids that are in a header.
    schema: that of an earlier result, so that all pieces of a large column get the same types.

    The columns are `value`, `value_schema_id`, `error`, `error_message` and `undecoded_value`,
    or the same for `key`. `to_pandas` keeps the index of a Series. The other keywords are those of
    `Schemas`.
    """
    if isinstance(values, str | bytes | bytearray | memoryview):
        raise TypeError("give a column or a list of payloads; for one payload, use decode")
    part = choices["part"] = choices.get("part") or "value"
    if hasattr(values, "columns"):
        raise TypeError('give one column of the table, such as table["value"]')
    table = as_table(values) if headers is None else None
    if table is not None:
        polled = _native.Polled.of_column(table, part)
    elif headers is None:
        polled = _native.Polled.of_payloads(cells(values), part)
    else:
        pairs = zip(cells(values), cells(headers), strict=True)
        polled = _native.Polled.of_pairs(pairs, part)
    log = _log.open(polled, threads=threads, **choices)
    columns = [part, f"{part}_schema_id", "error", "error_message", f"undecoded_{part}"]
    decoded = log.table(columns=columns if schema is None else None, schema=schema)
    if hasattr(values, "iloc"):
        decoded._index = values.index
    return decoded
