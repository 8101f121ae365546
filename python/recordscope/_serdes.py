"""Objects that take the place of a client's serializer and deserializer."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

from . import _native
from ._keywords import take
from ._options import EncodeOptions
from ._schemas import OwnChoices, SchemaSource, for_log

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._options import Part

    class _Encoding(OwnChoices, EncodeOptions, total=False):
        pass


class _Context:
    """What kafka-python tells, in the form of confluent-kafka's `SerializationContext`."""

    __slots__ = ("headers", "topic")

    def __init__(self, topic: str, rest: tuple[Any, ...]) -> None:
        # From version 3 on, it gives the headers before the data.
        self.topic, self.headers = topic, rest[0] if len(rest) > 1 else None


class _Serde:
    def __init__(self, schemas: SchemaSource, choices: dict[str, Any]) -> None:
        self._topic: str | None = choices.pop("topic", None)
        self._part: Part | None = choices.get("part")
        self._schemas = for_log({"schemas": schemas, **choices})
        # kafka-python tells an object the topic only if it is of its own class.
        abstract = sys.modules.get("kafka.serializer")
        for own in Serializer, Deserializer:
            if hasattr(theirs := getattr(abstract, own.__name__, None), "register"):
                theirs.register(own)  # type: ignore[union-attr]

    def close(self) -> None:
        """There is nothing to close."""


class Deserializer(_Serde):
    """Decodes keys or values inside confluent-kafka, kafka-python or aiokafka.

        DeserializingConsumer({..., "value.deserializer": rs.Deserializer(schemas)})
        KafkaConsumer("orders", value_deserializer=rs.Deserializer(schemas))

    native: as in `decode`, but on by default, as for the clients' own.
    topic, part: for a client that does not tell them. Only confluent-kafka tells a key.

    The other keywords are those of `Schemas`. A payload that does not decode raises `DataError`.
    """

    __module__ = "recordscope"

    def __init__(
        self, schemas: SchemaSource = None, *, native: bool = True, **choices: Unpack[OwnChoices]
    ) -> None:
        super().__init__(schemas, dict(choices))
        self._native = native

    def __call__(self, payload: bytes | None, ctx: Any = None) -> Any:
        return _native.decode(
            payload,
            schemas=self._schemas,
            topic=self._topic or getattr(ctx, "topic", None),
            part=self._part or getattr(ctx, "field", None),
            headers=getattr(ctx, "headers", None),
            native=self._native,
        )

    def deserialize(self, topic: str, *rest: Any) -> Any:
        """What kafka-python calls."""
        return self(rest[-1], _Context(topic, rest))


class Serializer(_Serde):
    """Encodes keys or values inside confluent-kafka, kafka-python or aiokafka.

        SerializingProducer({..., "value.serializer": rs.Serializer(schemas)})
        KafkaProducer(value_serializer=rs.Serializer(schemas))

    It takes the keywords of `encode`, and registers no schema.
    """

    __module__ = "recordscope"

    def __init__(self, schemas: SchemaSource = None, **choices: Unpack[_Encoding]) -> None:
        rest: dict[str, Any] = dict(choices)
        self._framing = take(rest, EncodeOptions)
        super().__init__(schemas, rest)

    def __call__(self, value: Any, ctx: Any = None) -> bytes | None:
        return _native.encode(
            value,
            schemas=self._schemas,
            topic=self._topic or getattr(ctx, "topic", None),
            part=self._part or getattr(ctx, "field", None),
            headers=getattr(ctx, "headers", None),
            **self._framing,
        )

    def serialize(self, topic: str, *rest: Any) -> bytes | None:
        """What kafka-python calls."""
        return self(rest[-1], _Context(topic, rest))
