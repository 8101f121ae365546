"""An output that goes to an fsspec URL. It is written here first, so that it appears whole."""

from __future__ import annotations

import errno
import os
import posixpath
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from fnmatch import fnmatchcase
from typing import Any

from ._listing import file_system, is_url, without_secrets


@contextmanager
def staged(
    output: str | os.PathLike[str],
    storage_options: Mapping[str, Any] | None,
    opened: tuple[Any, Mapping[str, Any]],
    force: bool,
) -> Iterator[str | os.PathLike[str]]:
    """The path to write. `opened` is the input, and its storage options."""
    if not (isinstance(output, str) and is_url(output)):
        yield output
        return
    source, own = opened
    scheme, shown = output.partition(":")[0], without_secrets(output)
    is_alike = isinstance(source, str) and source.startswith(f"{scheme}:")
    system, path = file_system(output, storage_options or (own if is_alike else {}))
    if scheme in ("file", "local"):
        yield path
        return
    if is_alike:
        read = file_system(source, own)[1].rstrip("/")
        if fnmatchcase(path, read) or fnmatchcase(path, f"{read}/*"):
            raise ValueError(f"{shown} is an input or lies inside one; write somewhere else")
    system.invalidate_cache()
    if not force and system.exists(path):
        raise FileExistsError(errno.EEXIST, "It exists; give force=True to replace it", shown)
    with tempfile.TemporaryDirectory() as folder:
        yield (local := os.path.join(folder, posixpath.basename(path)))
        system.put_file(local, path)
