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

    def _place(self, context: Any) -> dict[str, Any]:
        """From confluent-kafka's `SerializationContext`, if there is one."""
        return {
            "topic": self._topic or getattr(context, "topic", None),
            "part": self._part or getattr(context, "field", None),
            "headers": getattr(context, "headers", None),
        }

    def _told(self, topic: str, rest: tuple[Any, ...]) -> dict[str, Any]:
        """From kafka-python, which gives the headers before the data from version 3 on."""
        headers = rest[0] if len(rest) > 1 else None
        return {"topic": self._topic or topic, "part": self._part, "headers": headers}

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
        return self._decode(payload, self._place(ctx))

    def deserialize(self, topic: str, *rest: Any) -> Any:
        """What kafka-python calls."""
        return self._decode(rest[-1], self._told(topic, rest))

    def _decode(self, payload: bytes | None, place: dict[str, Any]) -> Any:
        return _native.decode(payload, schemas=self._schemas, native=self._native, **place)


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
        return self._encode(value, self._place(ctx))

    def serialize(self, topic: str, *rest: Any) -> bytes | None:
        """What kafka-python calls."""
        return self._encode(rest[-1], self._told(topic, rest))

    def _encode(self, value: Any, place: dict[str, Any]) -> bytes | None:
        return _native.encode(value, schemas=self._schemas, **place, **self._framing)
