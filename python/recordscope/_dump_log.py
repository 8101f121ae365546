"""What `kafka-dump-log.sh` prints."""

from __future__ import annotations

import io
import json
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypedDict

from . import _errors, _filters, _native
from ._reports import Finding
from ._rows import Rows
from ._schemas import Place

if TYPE_CHECKING:
    from _typeshed import SupportsWrite
    from typing_extensions import Unpack

    from ._errors import _OnError


class _Flags(TypedDict, total=False):
    deep_iteration: bool
    print_data_log: bool
    skip_record_metadata: bool
    max_bytes: int | None
    verify_index_only: bool
    index_sanity_check: bool
    offsets_decoder: bool
    transaction_log_decoder: bool
    cluster_metadata_decoder: bool
    key_decoder_class: str | None
    value_decoder_class: str | None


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
    **flags: Unpack[_Flags],
) -> Dump:
    """What `kafka-dump-log.sh` 3.8 prints, given its flags as keywords.

        print(rs.dump_log("orders-0/00000000000000000000.log", print_data_log=True))

    files: segments, indexes and snapshots. As for the tool, a comma separates paths.
    file: write the text there as it comes, as `print` does, instead of returning it.
    on_error: the tool stops at damage; "skip" returns the text up to there, with its `findings`.

    As in the tool, control characters are not escaped and secrets are not hidden.
    """
    _filters.check_names(flags, _Flags.__annotations__)
    paths = [files] if isinstance(files, str | os.PathLike) else files
    joined = ",".join(os.fspath(path) for path in paths)
    if not joined:
        raise ValueError("give at least one file")
    raises = _errors.checked(on_error) == "raise"
    text, errors, findings = io.StringIO(newline=""), "", Rows([], Finding)
    for output, aside in _native.dump_log(joined, dict(flags)):
        (text if file is None else file).write(output.decode())
        more, finding = json.loads(aside)
        errors += more
        if finding:
            findings.append(Finding(finding))
            if raises:
                _errors.raise_or_warn(findings[-1])
    dump = Dump(text.getvalue())
    dump.errors, dump.findings = errors, findings
    return dump
