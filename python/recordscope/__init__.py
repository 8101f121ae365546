"""Reads Kafka's record batches without a broker.

import recordscope as rs

for record in rs.open("orders-0").records(tail=10):
    print(record.offset, record.key, record.value)
"""

from ._build import build
from ._compat import compat
from ._convert import convert, cut
from ._errors import DataError, DataWarning, Error, RefusalError
from ._log import Log, export, inspect, open
from ._native import VERSION as _VERSION
from ._native import Batch, Record, decode
from ._polled import decode_column, from_messages
from ._repair import explain, reframe
from ._reports import (
    ConvertReport,
    Explanation,
    Field,
    Finding,
    Matrix,
    ReframeReport,
    Report,
    Verdict,
)
from ._rows import Rows
from ._schemas import Schemas
from ._table import Table

__version__: str = _VERSION

__all__ = [
    "Batch",
    "ConvertReport",
    "DataError",
    "DataWarning",
    "Error",
    "Explanation",
    "Field",
    "Finding",
    "Log",
    "Matrix",
    "Record",
    "ReframeReport",
    "RefusalError",
    "Report",
    "Rows",
    "Schemas",
    "Table",
    "Verdict",
    "build",
    "compat",
    "convert",
    "cut",
    "decode",
    "decode_column",
    "explain",
    "export",
    "from_messages",
    "inspect",
    "open",
    "reframe",
]
