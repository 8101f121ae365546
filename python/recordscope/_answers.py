"""Answers about captures and a broker's directory, in the shape that `--json` gives them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal, TypeVar

from . import _native
from ._frames import Tabular
from ._reports import Answer, Finding
from ._rows import Rows

_Row = TypeVar("_Row", bound=Answer)


class ReportRows(Rows[_Row]):
    """The lines of a command's `--json`, as a list that is a table too.

    findings: what is wrong or uncertain.
    report: the rest of the answer, such as its `summary`, where the command has one.
    """

    __module__ = "recordscope"

    def __init__(
        self,
        rows: Iterable[_Row],
        kind: type[_Row],
        findings: Iterable[Finding],
        report: Any = None,
    ) -> None:
        super().__init__(rows, kind, kind._TIMES)
        self.findings = Rows(findings, Finding)
        self.report = report


class CallError(Answer):
    """An error code in a response. Without a topic, it is about the whole call."""

    __slots__ = ()
    code: int
    name: str
    topic: str | None
    partition: int | None


class CallPartition(Answer):
    """A partition that a call names, and the offset that was fetched, assigned or committed."""

    __slots__ = ()
    topic: str | None
    topic_id: str | None
    partition: int | None
    offset: int | None
    records_size: int


class Request(Answer):
    """A request and its response. Frames are packets, numbered from 1 as in Wireshark."""

    __slots__ = ()
    _TIMES = ("time",)
    time: int | None
    connection: str | None
    api: str
    api_version: int
    correlation_id: int
    client_id: str | None
    latency_ms: float | None
    errors: list[CallError]
    api_key: int
    frame: int | None
    response_frame: int | None
    request_size: int | None
    response_size: int | None
    incomplete: bool
    acks: int | None
    group: str | None
    partitions: list[CallPartition]


class OffsetAnswer(Answer):
    """What a broker answers to ListOffsets. Each number is -1 where there is none."""

    __slots__ = ()
    offset: int
    timestamp: int
    leader_epoch: int
    topic: str | None
    partition: int | None
    summary: str
    findings: Rows[Finding]


class OffsetsBefore(Answer):
    """What `getOffsetsBefore` gives, highest first. With none, `fallback` is the earliest."""

    __slots__ = ()
    offsets: list[int]
    fallback: int | None
    topic: str | None
    partition: int | None
    summary: str
    findings: Rows[Finding]


class Epoch(Answer):
    """A leader epoch. `end_offset` is one past its last offset."""

    __slots__ = ()
    epoch: int
    start_offset: int
    end_offset: int
    topic: str | None
    partition: int | None


class EpochReport(Answer):
    """The leader epochs of one partition, oldest first."""

    __slots__ = ()
    epochs: Rows[Epoch]
    summary: str
    findings: Rows[Finding]


class Transaction(Answer):
    """One transaction. `last_offset` is its marker's or, while it is open, its last record's."""

    __slots__ = ()
    _TIMES = ("last_timestamp",)
    producer_id: int
    first_offset: int
    last_offset: int
    state: Literal["committed", "aborted", "open"]
    producer_epoch: int
    records: int
    last_timestamp: int
    abort_command: str | None


class Producer(Answer):
    """The state of an idempotent or transactional producer, as DescribeProducers gives it."""

    __slots__ = ()
    _TIMES = ("last_timestamp",)
    producer_id: int
    producer_epoch: int
    last_sequence: int
    last_timestamp: int
    coordinator_epoch: int
    current_txn_start_offset: int
    sequence_gaps: int
    duplicates: int


class TransactionReport(Answer, Tabular):
    """Where `read_committed` consumers stop, and why. As a table, it is its `transactions`."""

    __slots__ = ()
    last_stable_offset: int
    held_back_by: int | None
    log_start_offset: int
    high_watermark: int
    log_end_offset: int
    topic: str | None
    partition: int | None
    summary: str
    transactions: Rows[Transaction]
    producers: Rows[Producer]
    findings: Rows[Finding]

    def _collect(self) -> _native.Rows:
        return self.transactions._collect()


class DiffReport(Answer):
    """How a follower stands to its leader, and what it will truncate and lose."""

    __slots__ = ()
    relation: Literal["same", "behind", "ahead", "diverged"]
    first_difference: int | None
    truncate_to: int | None
    topic: str | None
    partition: int | None
    summary: str
    leader: Any
    follower: Any
    different: Any
    rounds: list[Any]
    lost: Any
    by_high_watermark: Any
    findings: Rows[Finding]


class GroupOffset(Answer):
    """Where a group stands in one partition. `lag` is `None` if that is in no directory given."""

    __slots__ = ()
    _TIMES = ("commit_timestamp",)
    group: str
    topic: str
    partition: int
    offset: int | None
    log_end_offset: int | None
    lag: int | None
    owner: str | None
    state: str | None
    log_start_offset: int | None
    lag_records: int | None
    lag_ms: int | None
    commit_timestamp: int | None
    leader_epoch: int | None
    metadata: str | None
    pending_offset: int | None
    last_rewind: Any
    reset: Any


class Group(Answer):
    """A group and its members."""

    __slots__ = ()
    group: str
    protocol: Literal["classic", "consumer", "share", "streams", "file"]
    state: str | None
    generation: int | None
    assignor: str | None
    members: list[Any]


class GroupEvent(Answer):
    """A commit, a rebalance or a deletion. Each `event` has only the fields that apply to it."""

    __slots__ = ()
    _TIMES = ("timestamp",)
    group: str
    timestamp: int | None
    event: Literal["commit", "offset-deleted", "rebalance", "group-deleted"]
    topic: str
    partition: int
    offset: int
    previous_offset: int | None
    rewind: bool
    transaction: Literal["committed", "overtaken", "aborted", "open"] | None
    generation: int
    members: int
    joined: list[str]
    left: list[str]
    message: str


class GroupReport(Answer):
    """All that `groups` found. `history` is empty unless it was asked for."""

    __slots__ = ()
    summary: str
    groups: Rows[Group]
    offsets: Rows[GroupOffset]
    history: Rows[GroupEvent]
    findings: Rows[Finding]


class VerifyReport(Answer):
    """What `verify` checked, and what is wrong."""

    __slots__ = ()
    directories: int
    partitions: int
    segments: int
    batches: int
    records: int
    size: int
    leftovers: int
    errors: int
    warnings: int
    findings: Rows[Finding]


class SalvageReport(Answer):
    """What `salvage` wrote. `kept` and `lost` are lists of `[first, last]` offsets."""

    __slots__ = ()
    kept: list[list[int]]
    lost: list[list[int]]
    may_have_lost_more: bool
    batches: int
    records: int
    size: int
    recovery: Any
    files: list[str]
    refused: bool
    findings: Rows[Finding]


class FileReport(Answer):
    """What an index, a producer snapshot, a checkpoint or another small broker file holds."""

    __slots__ = ()
    kind: str
    batches: int
    records: int
    first_offset: int | None
    last_offset: int | None
    size: int
    title: str
    description: str
    entries: Rows[Answer]
    findings: Rows[Finding]
