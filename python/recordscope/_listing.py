"""Finds the files that a glob or a URL names."""

from __future__ import annotations

import errno
import glob
import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from itertools import takewhile
from typing import IO, Any, NamedTuple, cast

from . import _native
from ._blocks import Blocks
from ._frames import library

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+(://|::)")
# A password before the host, and a query, which may hold a signature.
_SECRETS = re.compile(r"(?<=://)[^/]*@|(?<=[^?])\?[^/]*=.*")
# What fsspec's file systems call the time of the last write.
_MODIFIED = ("mtime", "LastModified", "last_modified", "updated", "modification_time")

Info = Mapping[str, Any]


class File(NamedTuple):
    path: str
    size: int
    modified: int | None


class Listing(NamedTuple):
    """Files with paths below `root`. It can be pickled, so that every task sees the same ones."""

    shown: str
    root: str
    files: list[File]
    is_folder: bool
    read: Callable[[str, int, int], bytes] | None


def is_url(text: str) -> bool:
    return bool(_URL.match(text)) and "://" in text and not os.path.lexists(text)


def without_secrets(url: str) -> str:
    return _SECRETS.sub("", url)


def expanded(path: str | os.PathLike[str]) -> str:
    """With the home folder for `~`, as a shell would have it, unless a file is really called so."""
    text = os.fsdecode(path)
    return text if os.path.lexists(text) else os.path.expanduser(text)


def is_pattern(path: str) -> bool:
    return any(character in path for character in "*?[")


def list_local(path: str) -> Listing:
    """A file, a folder or the matches of a pattern, on this machine."""
    if os.path.lexists(path := expanded(path)):
        matches = [_posix(path)]
        root = matches[0] if os.path.isdir(path) else posixpath.dirname(matches[0])
    else:
        matches = [_posix(match) for match in glob.glob(path, recursive=True)]
        root = _posix(_fixed_start(path.replace(os.sep, "/")))
    found = {file: _local_info(file) for match in matches for file in _walk(match)}
    is_folder = len(matches) != 1 or matches[0] not in found
    return _listing(path, root, found, is_folder, _local_info)


def file_system(url: str, storage_options: Mapping[str, Any]) -> tuple[Any, str]:
    """fsspec's for a URL, and the path there."""
    extra = "s3" if re.search(r"\bs3a?://", url) else "fsspec"
    return cast("tuple[Any, str]", library("fsspec", extra).url_to_fs(url, **storage_options))


def list_url(url: str, storage_options: Mapping[str, Any]) -> Listing | IO[bytes]:
    """The same through fsspec; an open file where a server does not serve ranges."""
    system, path = file_system(url, storage_options)
    shown, is_web = without_secrets(url), path.startswith(("http://", "https://"))
    # What an earlier listing has cached would hide the segments that were uploaded since.
    system.invalidate_cache()
    if is_pattern(path.partition("?")[0] if is_web else path):
        root, matches = _fixed_start(path), system.glob(path, detail=True)
    else:
        path = path.rstrip("/")
        info = system.info(path)
        if is_web and not (info.get("size") and info.get("partial", True)):
            return cast("IO[bytes]", system.open(path, "rb", block_size=0))
        root = path if info["type"] == "directory" else posixpath.dirname(path)
        matches = {path: info}
    found: dict[str, Info | None] = {}
    for match, info in matches.items():
        found |= system.find(match, detail=True) if info["type"] == "directory" else {match: info}

    def look_up(file: str) -> Info | None:
        with suppress(FileNotFoundError, PermissionError):
            return cast("Info", system.info(file))
        return None

    is_folder = len(matches) != 1 or matches.keys() != found.keys()
    listing = _listing(shown, root, found, is_folder, look_up)
    sizes = {file.path: file.size for file in listing.files}
    return listing._replace(read=Blocks(system, root, sizes))


def _listing(
    shown: str,
    root: str,
    found: dict[str, Info | None],
    is_folder: bool,
    look_up: Callable[[str], Info | None],
) -> Listing:
    if not found:
        raise FileNotFoundError(errno.ENOENT, "No file is there, or matches", shown)
    if is_folder:
        found |= {file: look_up(file) for file in _checkpoints(found) - found.keys()}
    else:
        root = posixpath.dirname(next(iter(found)))
    files = [
        File(_within(root, file), info["size"], _modified(info))
        for file, info in found.items()
        if info and not file.endswith("/")
    ]
    return Listing(shown, root, files, is_folder, None)


def _within(root: str, file: str) -> str:
    if file.startswith(start := posixpath.join(root, "")):
        return file.removeprefix(start)
    return f"../{posixpath.basename(file)}"


def _checkpoints(files: Iterable[str]) -> set[str]:
    """Where the files would be that tell the log start and the high watermark of these."""
    folders = map(posixpath.split, {posixpath.dirname(file) for file in files})
    return {posixpath.join(up, file) for up, name in folders for file in _native.files_beside(name)}


def _fixed_start(pattern: str) -> str:
    return "/".join(takewhile(lambda part: not is_pattern(part), pattern.split("/")[:-1]))


def _modified(info: Info) -> int | None:
    time = next((info[name] for name in _MODIFIED if name in info), None)
    if isinstance(time, str):
        with suppress(ValueError):
            return _native.time(time)
    seconds = time.timestamp() if isinstance(time, datetime) else time
    return int(seconds * 1000) if isinstance(seconds, int | float) else None


def _posix(path: str) -> str:
    return os.path.abspath(path).replace(os.sep, "/")


def _walk(path: str) -> Iterator[str]:
    if not os.path.isdir(path):
        yield path
    elif posixpath.basename(path) != "lost+found":
        for name in os.listdir(path):
            yield from _walk(posixpath.join(path, name))


def _local_info(path: str) -> Info | None:
    """`None` for a file that a live broker has deleted since it was listed."""
    with suppress(FileNotFoundError):
        status = os.stat(path)
        return {"size": status.st_size, "mtime": status.st_mtime}
    return None
