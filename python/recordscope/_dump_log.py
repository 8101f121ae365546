"""What `kafka-dump-log.sh` prints."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from . import _errors, _native
from ._answers import load
from ._listing import expanded
from ._options import DumpOptions
from ._reports import Finding
from ._rows import Rows
from ._schemas import Place

if TYPE_CHECKING:
    from _typeshed import SupportsWrite
    from typing_extensions import Unpack

    from ._errors import _OnError


class Dump(str):
    """The tool's standard output. `errors` is its standard error."""

    __module__ = "recordscope"
    errors: str
    findings: Rows[Finding]


def dump_log(
    files: Place | Iterable[Place],
    *,
    file: SupportsWrite[str] | None = None,
    on_error: _OnError = "raise",
    **flags: Unpack[DumpOptions],
) -> Dump:
    """What `kafka-dump-log.sh` 3.8 prints, given its flags as keywords.

        print(rs.dump_log("orders-0/00000000000000000000.log", print_data_log=True))

    files: segments, indexes and snapshots. As for the tool, a comma separates paths.
    file: write the text there as it comes, as `print` does, instead of returning it.
    on_error: the tool stops at damage; "skip" returns the text up to there, with its `findings`.

    As in the tool, control characters are not escaped and secrets are not hidden.
    """
    paths = [files] if isinstance(files, str | os.PathLike) else files
    joined = ",".join(expanded(path) for path in paths)
    raises = _errors.checked(on_error) == "raise"
    text, errors, findings = io.StringIO(newline=""), "", Rows([], Finding)
    for (output, complaints), finding in _native.dump_log(joined, flags):
        (text if file is None else file).write(output)
        errors += complaints
        if finding:
            findings.append(load(Finding, finding))
            if raises:
                _errors.raise_or_warn(findings[-1])
    dump = Dump(text.getvalue())
    dump.errors, dump.findings = errors, findings
    return dump
