"""Reads Kafka's record batches without a broker.

import recordscope as rs

for record in rs.open("orders-0").records(tail=10):
    print(record.offset, record.key, record.value)
"""

from ._answers import ReportRows
from ._audit import audit
from ._build import build
from ._capture import requests
from ._compat import compat
from ._convert import convert, cut
from ._count import count
from ._directory import groups, salvage, verify
from ._dump_log import Dump, dump_log
from ._errors import DataError, DataWarning, Error, RefusalError
from ._log import Log, export, inspect, open
from ._native import VERSION as _VERSION
from ._native import Batch, Record, decode, encode
from ._partition import diff, epochs, offsets, transactions
from ._polled import decode_column, from_messages
from ._progress import show_progress
from ._repair import explain, reframe
from ._reports import (
    AuditReport,
    ContentDiffReport,
    ConvertReport,
    CountedGroup,
    DiffReport,
    Epoch,
    Explanation,
    Field,
    FileReport,
    Finding,
    Group,
    GroupEvent,
    GroupOffset,
    Matrix,
    OffsetAnswer,
    OffsetsBefore,
    ReframeReport,
    Report,
    Request,
    SalvageReport,
    SchemaInfo,
    Transaction,
    TransactionReport,
    Verdict,
)
from ._resend import ResendError, ResendReport, resend
from ._rows import Rows
from ._schemas import Schemas
from ._serdes import Deserializer, Serializer
from ._sources import Pasted
from ._table import Table

__version__: str = _VERSION

__all__ = [
    "AuditReport",
    "Batch",
    "ContentDiffReport",
    "ConvertReport",
    "CountedGroup",
    "DataError",
    "DataWarning",
    "Deserializer",
    "DiffReport",
    "Dump",
    "Epoch",
    "Error",
    "Explanation",
    "Field",
    "FileReport",
    "Finding",
    "Group",
    "GroupEvent",
    "GroupOffset",
    "Log",
    "Matrix",
    "OffsetAnswer",
    "OffsetsBefore",
    "Pasted",
    "Record",
    "ReframeReport",
    "RefusalError",
    "Report",
    "ReportRows",
    "Request",
    "ResendError",
    "ResendReport",
    "Rows",
    "SalvageReport",
    "SchemaInfo",
    "Schemas",
    "Serializer",
    "Table",
    "Transaction",
    "TransactionReport",
    "Verdict",
    "audit",
    "build",
    "compat",
    "convert",
    "count",
    "cut",
    "decode",
    "decode_column",
    "diff",
    "dump_log",
    "encode",
    "epochs",
    "explain",
    "export",
    "from_messages",
    "groups",
    "inspect",
    "offsets",
    "open",
    "reframe",
    "requests",
    "resend",
    "salvage",
    "show_progress",
    "transactions",
    "verify",
]
