"""Reads Kafka's record batches without a broker.

import recordscope as rs

for record in rs.open("orders-0").records(tail=10):
    print(record.offset, record.key, record.value)
"""

from ._errors import DataError, DataWarning, Error
from ._log import Log, inspect, open
from ._native import VERSION as _VERSION
from ._native import Batch, Record
from ._reports import Field, Finding, Report

__version__: str = _VERSION

__all__ = [
    "Batch",
    "DataError",
    "DataWarning",
    "Error",
    "Field",
    "Finding",
    "Log",
    "Record",
    "Report",
    "inspect",
    "open",
]
