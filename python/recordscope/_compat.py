"""What a client gets when it fetches some data from a broker."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from ._answers import fill
from ._asking import opened
from ._log import Log
from ._options import CompatOptions
from ._reports import Matrix, Verdict
from ._sources import Source

if TYPE_CHECKING:
    from typing_extensions import Unpack


def compat(source: Log | Source, **options: Unpack[CompatOptions]) -> Verdict | Any:
    """Says what a client gets from a broker; without either, the `Matrix` of all of them.

    broker: its release, from "0.8" to "4.x"; the patch number matters.
    client: the Kafka release that the consumer is from.
    fetch_version: in place of `client`, the Fetch version that it sends.
    topic_config: compression.type, message.format.version, message.downconversion.enable.
    fetch_offset: where the client starts; by default at the start of the data.
    max_bytes: answer for one fetch of this size, and not for all the data.

    A fetch that fails is an answer, not an exception.
    """
    fields = json.loads(opened(source)._engine.ask("compat", options, []))
    return fill(Matrix, fields) if "matrix" in fields else fill(Verdict, fields)
