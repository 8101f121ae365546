"""What a client gets when it fetches some data from a broker."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypedDict, overload

from ._log import Log, as_log
from ._reports import Matrix, Verdict, load
from ._sources import Source

if TYPE_CHECKING:
    from typing_extensions import Unpack


class _Fetch(TypedDict, total=False):
    topic_config: Mapping[str, str | bool] | None
    fetch_offset: int | None
    max_bytes: int | None


@overload
def compat(
    source: Log | Source, *, broker: str, client: str, **fetch: Unpack[_Fetch]
) -> Verdict: ...
@overload
def compat(
    source: Log | Source, *, broker: str, fetch_version: int, **fetch: Unpack[_Fetch]
) -> Verdict: ...
@overload
def compat(source: Log | Source, *, broker: str, **fetch: Unpack[_Fetch]) -> Matrix: ...
@overload
def compat(
    source: Log | Source,
    *,
    client: str | None = None,
    fetch_version: int | None = None,
    **fetch: Unpack[_Fetch],
) -> Matrix: ...
def compat(source: Log | Source, **question: Any) -> Verdict | Matrix:
    """Says what a client gets from a broker; without either, the matrix over all of them.

    broker: its release, from "0.8" to "4.x"; the patch number matters.
    client: the Kafka release that the consumer is from.
    fetch_version: in place of `client`, the Fetch version that it sends.
    topic_config: compression.type, message.format.version, message.downconversion.enable.
    fetch_offset: where the client starts; by default at the start of the data.
    max_bytes: answer for one fetch of this size, and not for all the data.

    A fetch that fails is an answer, not an exception.
    """
    given = {name for name, value in question.items() if value is not None}
    clients = given & {"client", "fetch_version"}
    if len(clients) > 1:
        raise TypeError("give client or fetch_version, not both")
    if "topic_config" in given:
        settings = dict(question["topic_config"]).items()
        question["topic_config"] = [(name, str(value)) for name, value in settings]
    answer = as_log(source)._engine.compat(question)
    return load(Verdict, answer) if clients and "broker" in given else load(Matrix, answer)
