"""Hands records to the user's own producer. recordscope itself never writes to a cluster."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from inspect import iscoroutinefunction
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal

from . import _errors
from ._answers import Answer
from ._asking import opened

if TYPE_CHECKING:
    from ._log import Log
    from ._native import Record
    from ._sources import Source

# So many are in flight at once, and so at most in doubt after an interruption.
_WINDOW = 500
_SERIALIZERS = ("key_serializer", "value_serializer")


class ResendReport(Answer):
    """What `resend` did. Places are those that the records were read from."""

    __slots__ = ()
    __module__ = "recordscope"
    sent: int
    """The records that the cluster has acknowledged."""
    delivered: list[dict[str, Any]]
    """Their runs: `topic`, `partition`, `first_offset`, `last_offset` and `records`."""
    failed: list[dict[str, Any]]
    """`topic`, `partition`, `offset` and `error` of each that was not acknowledged."""
    left_out: int
    """Aborted, open, refused and control records."""
    not_sent: int
    """The records that were never handed over, because of a failure."""


class ResendError(_errors.Error):
    """Not all records were delivered. `report` says which were."""

    __module__ = "recordscope"

    def __init__(self, report: ResendReport) -> None:
        super().__init__(report)
        self.report = report

    def __str__(self) -> str:
        it = self.report
        first = f" The first: {it.failed[0]}." if it.failed else ""
        return (
            f"{it.sent} sent, {len(it.failed)} not acknowledged, {it.not_sent} never handed over."
            f"{first} The exception's `report` lists them."
        )


def resend(
    source: Log | Source,
    producer: Any,
    *,
    topic: str | None = None,
    partition: int | None = None,
    timestamps: Literal["keep", "now"] = "keep",
    on_report: Callable[[ResendReport], object] | None = None,
    **filters: Any,
) -> Any:
    """Sends records with a producer of confluent-kafka, kafka-python or aiokafka, and waits.

        rs.resend("repaired/", Producer({..., "enable.idempotence": True}))

    Each keeps its key, value, headers and timestamp. Aborted, open and control records are never
    sent. It returns a `ResendReport`; with aiokafka, await it. At the first failure it stops, and
    raises `ResendError` with the report.

    topic, partition: where to send them; by default where each was read from.
    timestamps: "now" keeps old records from being deleted at once by retention.
    on_report: is called with the report however it ends, also after Ctrl-C.

    The other keywords are the filters of `Log.records`.
    """
    if timestamps not in ("keep", "now"):
        raise ValueError(f'timestamps is "keep" or "now", not {timestamps!r}')
    settings = getattr(producer, "config", None) or {}
    if any(
        getattr(producer, f"_{it}", None) or (it in settings and settings[it])
        for it in _SERIALIZERS
    ):
        raise ValueError("the records are bytes already; give a producer without serializers")
    sending = _Sending(opened(source), dict(filters), (topic, partition), timestamps == "keep")
    if hasattr(producer, "produce"):
        send = _with_confluent
    elif iscoroutinefunction(getattr(producer, "send", None)):
        return _with_aiokafka(sending, producer, on_report)
    elif hasattr(producer, "send"):
        if sending.has_null_header:
            raise ValueError(
                "a header's value is null, which kafka-python cannot send;"
                " confluent-kafka and aiokafka can"
            )
        send = _with_kafka_python
    else:
        raise TypeError(f"{type(producer).__name__} is no producer of a client that is known")
    with sending.reported(on_report):
        for window in sending.windows():
            send(sending, producer, window)
    return sending.report


class _Sending:
    def __init__(
        self, log: Log, filters: dict[str, Any], place: tuple[Any, Any], keeps_time: bool
    ) -> None:
        self._records = partial(log.records, **filters)
        self._place, self._keeps_time = place, keeps_time
        self.report = ResendReport(sent=0, delivered=[], failed=[], left_out=0, not_sent=0)
        # The records that are handed over, each with its error, or `None` once it is delivered.
        self._flying: list[list[Any]] = []
        self._run: dict[str, Any] | None = None
        self.has_null_header = False
        self._check()

    def _check(self) -> None:
        """Reads everything first, so that damage stops the job before anything is sent."""
        topics, lacks_partition = set(), False
        for record in self._records():
            if not _is_sendable(record):
                self.report["left_out"] += 1
                continue
            self.report["not_sent"] += 1
            topics.add(record.topic)
            for _, value in record.headers:
                self.has_null_header |= value is None
            lacks_partition |= record.partition is None and record.key is not None
        topic, partition = self._place
        if topic is None and None in topics:
            raise ValueError("the input does not name its topic; give topic=")
        if topic is not None and len(topics) > 1:
            raise ValueError("the input has several topics; choose one with open(..., topic=)")
        if lacks_partition and partition is None:
            advice = "so the producer chooses by key; give partition= to keep it"
            _errors.warn(UserWarning(f"the input does not name its partition, {advice}"))

    def windows(self) -> Iterator[list[Record]]:
        records = filter(_is_sendable, self._records())
        while not self.report.failed and (window := list(islice(records, _WINDOW))):
            yield window
            self._settle()

    def begin(
        self, record: Record
    ) -> tuple[str, dict[str, Any], int | None, Callable[[Any], None]]:
        """Its topic, the keywords that all clients share, its time, and what takes its outcome."""
        topic, partition = self._place
        fields: dict[str, Any] = {
            "key": record.key,
            "value": record.value,
            "headers": record.headers,
        }
        if (partition := record.partition if partition is None else partition) is not None:
            fields["partition"] = partition
        self._flying.append(entry := [record, "no answer came; it may have been written"])
        time = record.timestamp if self._keeps_time and record.timestamp >= 0 else None
        return topic or record.topic or "", fields, time, partial(entry.__setitem__, 1)

    def _settle(self) -> None:
        runs, failed = self.report.delivered, self.report.failed
        run, failures = self._run, len(failed)
        for record, error in self._flying:
            topic, partition, offset = record.topic, record.partition, record.offset
            if error is not None:
                failed.append(
                    {"topic": topic, "partition": partition, "offset": offset, "error": str(error)}
                )
                run = None
                continue
            if run is None or run["partition"] != partition or run["topic"] != topic:
                run = {"topic": topic, "partition": partition, "first_offset": offset, "records": 0}
                runs.append(run)
            run["last_offset"] = offset
            run["records"] += 1
        self._run = run
        self.report["not_sent"] -= len(self._flying)
        self.report["sent"] += len(self._flying) - (len(failed) - failures)
        self._flying.clear()

    @contextmanager
    def reported(self, on_report: Callable[[ResendReport], object] | None) -> Iterator[None]:
        try:
            yield
        except Exception as cause:
            raise ResendError(self.report) from cause
        except BaseException as interruption:
            interruption.report = self.report  # type: ignore[attr-defined]
            raise
        finally:
            self._settle()
            if on_report:
                on_report(self.report)
        if self.report.failed:
            raise ResendError(self.report)


def _is_sendable(record: Record) -> bool:
    return record.transaction in (None, "committed") and not (record.control or record.refused)


def _with_confluent(sending: _Sending, producer: Any, window: list[Record]) -> None:
    for record in window:
        topic, fields, time, end = sending.begin(record)
        fields |= {"timestamp": time or 0, "on_delivery": lambda error, _, end=end: end(error)}
        try:
            try:
                producer.produce(topic, **fields)
            except BufferError:
                producer.flush()
                producer.produce(topic, **fields)
        except Exception as error:
            end(error)
            break
    producer.flush()


def _with_kafka_python(sending: _Sending, producer: Any, window: list[Record]) -> None:
    waiting = []
    for record in window:
        topic, fields, time, end = sending.begin(record)
        try:
            waiting.append((producer.send(topic, timestamp_ms=time, **fields), end))
        except Exception as error:
            end(repr(error))
            break
    producer.flush()
    for future, end in waiting:
        try:
            future.get()
            end(None)
        except Exception as error:
            end(repr(error))


async def _with_aiokafka(
    sending: _Sending, producer: Any, on_report: Callable[[ResendReport], object] | None
) -> ResendReport:
    with sending.reported(on_report):
        for window in sending.windows():
            waiting = []
            for record in window:
                topic, fields, time, end = sending.begin(record)
                try:
                    waiting.append((await producer.send(topic, timestamp_ms=time, **fields), end))
                except Exception as error:
                    end(repr(error))
                    break
            for future, end in waiting:
                try:
                    await future
                    end(None)
                except Exception as error:
                    end(repr(error))
    return sending.report
