"""What is wrong with topics whose bytes are intact."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ._answers import load
from ._asking import opened
from ._options import AuditOptions, Filters
from ._reports import AuditReport

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._log import Log
    from ._schemas import SchemaSource
    from ._sources import Source


class _Audited(Filters, AuditOptions, total=False):
    pass


def audit(
    source: Log | Source, *, schemas: SchemaSource = None, **options: Unpack[_Audited]
) -> AuditReport:
    """Duplicates, order, keys, retention and cost of a topic or a directory, the worst first.

        for finding in log.audit(identity="value.order_id").findings:
            print(finding.code, finding.message)

    identity: the column, or the columns, that name one event.
    order_by: the column that should not go back within a key; by default the timestamp.

    The other keywords are the filters of `Log.records`. Damage is among the `findings`, and raises
    nothing.
    """
    return load(AuditReport, opened(source, schemas=schemas)._engine.ask("audit", options, []))
