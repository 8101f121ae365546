"""Turns what a user opens into what the extension reads."""

from __future__ import annotations

import errno
import mmap
import os
import tempfile
import threading
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from types import SimpleNamespace
from typing import Any, NamedTuple, Protocol

from ._listing import Listing, expanded, is_pattern, is_url, list_local, list_url
from ._native import Polled

# A batch of magic 2 is longer in hex.
_LONGEST_LIKELY_PATH = 120


class Readable(Protocol):
    def read(self, size: int, /) -> bytes | None: ...


class Pasted:
    """Text that holds bytes or records, for where a `str` would be a path.

        rs.open(rs.Pasted("00000000: 0000 0000 0000 0064 ..."))

    It may be hex, a dump, base64, a list or a literal, or the output of kcat or rpk.
    """

    __module__ = "recordscope"

    def __init__(self, text: str) -> None:
        if not isinstance(text, str):
            raise TypeError(f"pasted text is a str, not {type(text).__name__}")
        self.text = text

    def __repr__(self) -> str:
        return f"<recordscope.Pasted of {len(self.text):,} characters>"


_Path = str | os.PathLike[str]
Source = (
    _Path | Sequence[_Path] | bytes | bytearray | memoryview | Readable | Polled | Listing | Pasted
)
_READY = bytes, Polled, Listing
ReadAt = Callable[[int, int], bytes]


class Messages(list[SimpleNamespace]):
    """Polled messages, out of a pickle."""


def message_of(pair: tuple[Any, Any]) -> SimpleNamespace:
    batch, record = pair
    names = "topic", "partition", "offset", "timestamp", "key", "value", "headers"
    fields = {name: getattr(record, name) for name in names}
    return SimpleNamespace(**fields, timestamp_type=int(batch.timestamp_type == "log_append"))


def lasting(source: Any, prepared: object) -> Any:
    """What opens the same input later, in any working directory."""
    if not isinstance(source, _READY) and isinstance(source, str | os.PathLike):
        return source if isinstance(source, str) and is_url(source) else _path_of(source)
    return source if isinstance(source, Pasted) else prepared


class Output(NamedTuple):
    path: str
    inputs: list[str]
    schemas: dict[str, Any]
    force: bool


def is_cluster(source: object) -> bool:
    return isinstance(source, str) and source.lower().startswith("kafka://")


def client_config(config: _Path | Mapping[str, Any] | None) -> dict[str, Any]:
    """A client's settings, as the extension takes them."""
    if config is None:
        return {}
    if not isinstance(config, Mapping):
        return {"command_config": os.path.abspath(expanded(config))}
    # Callbacks and loggers, which confluent-kafka takes there too, are not settings.
    texts = {name: it.decode() if isinstance(it, bytes) else it for name, it in config.items()}
    plain = {name: it for name, it in texts.items() if isinstance(it, str | int | os.PathLike)}
    return {"properties": [f"{name}={value}" for name, value in plain.items()]}


def prepare(
    source: Any, storage_options: Mapping[str, Any] | None = None
) -> bytes | str | list[str] | ReadAt | Polled | Listing:
    """Immutable bytes, paths, a list of files, or a function that reads at a position."""
    if isinstance(source, _READY) and not storage_options:
        return source
    if is_cluster(source) and not storage_options:
        return str(source)
    if isinstance(source, str) and is_url(source) and not is_cluster(source):
        return _prepare_url(source, storage_options or {})
    if storage_options:
        raise TypeError("storage_options are for a URL, such as s3://bucket/orders-0")
    if isinstance(source, str | os.PathLike):
        return _prepare_path(expanded(source))
    if isinstance(source, Messages):
        return Polled(source, [])
    if isinstance(source, list | tuple):
        if not source or not all(isinstance(it, str | os.PathLike) for it in source):
            raise TypeError("a list must hold one path or more, and nothing else")
        return [os.path.abspath(expanded(path)) for path in source]
    if isinstance(source, Pasted):
        return source.text.encode(errors="surrogateescape")
    if isinstance(source, mmap.mmap):
        return lambda position, size: source[position : position + size]
    if hasattr(source, "read"):
        is_seekable = hasattr(source, "seekable") and source.seekable()
        return _Seekable(source) if is_seekable else _Spooled(source)
    try:
        # A copy: even a read-only view can change while the core reads without the GIL.
        return memoryview(source).tobytes()
    except TypeError:
        kind = type(source).__name__
        raise TypeError(f"give a path, bytes or a binary file object, not {kind}") from None


def _path_of(source: Any) -> str | None:
    """The file or folder behind a source, if it names one."""
    path = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return os.path.abspath(expanded(path)) if isinstance(path, str | os.PathLike) else None


def paths_read(source: Any, prepared: object) -> list[str]:
    """What a source reads on this machine, which an output must spare."""
    if isinstance(source, (bytes, Polled)):
        return []
    if isinstance(prepared, list):
        return prepared
    if isinstance(prepared, Listing):
        is_local = prepared.read is None or prepared.shown.startswith(("file://", "local://"))
        if not is_local:
            return []
        # Not the folder of a pattern: what does not match there is no input.
        files = [os.path.join(prepared.root, file.path) for file in prepared.files]
        return files if is_pattern(prepared.shown) or not prepared.is_folder else [prepared.root]
    if (path := _path_of(source)) and os.path.exists(path):
        return [path]
    # Such as standard input, which may come from a file.
    with suppress(AttributeError, OSError, ValueError):
        return [os.path.realpath(f"/dev/fd/{source.fileno()}")]
    return []


def _prepare_url(url: str, storage_options: Mapping[str, Any]) -> Listing | ReadAt:
    found = list_url(url, storage_options)
    return found if isinstance(found, Listing) else _Spooled(found)


def _prepare_path(path: str) -> str | ReadAt | Listing:
    if os.path.isfile(path) or os.path.isdir(path):
        return path
    if is_pattern(path) and not os.path.lexists(path):
        return list_local(path)
    if ("\n" in path or len(path) > _LONGEST_LIKELY_PATH) and not os.path.exists(path):
        advice = "No such file; if this is pasted text, give recordscope.Pasted(text)"
        raise FileNotFoundError(errno.ENOENT, advice, path)
    pipe = open(path, "rb")  # noqa: SIM115
    spooled = _Spooled(pipe)
    weakref.finalize(spooled, pipe.close)
    return spooled


def _checked(block: Any) -> bytes:
    if isinstance(block, str):
        raise TypeError('the file is open as text; open it with mode "rb"')
    if block is None:
        raise BlockingIOError("the file is non-blocking, and has no bytes ready")
    return bytes(block)


class _Seekable:
    """Reads from where the file stood when it was opened. Each scan has its own position."""

    def __init__(self, file: Any) -> None:
        _checked(file.read(0))
        self._file = file
        self._start = file.tell()
        self._lock = threading.Lock()

    def __call__(self, position: int, size: int) -> bytes:
        with self._lock:
            if self._file.tell() != self._start + position:
                self._file.seek(self._start + position)
            return _checked(self._file.read(size))


class _Spooled:
    """Copies a stream to a temporary file as it is read, so that it can be read again."""

    def __init__(self, stream: Any) -> None:
        _checked(stream.read(0))
        # `read1` does not hold back a batch that has arrived until a pipe has filled a block.
        self._read = getattr(stream, "read1", stream.read)
        self._copy = tempfile.TemporaryFile()  # noqa: SIM115
        self._taken = 0
        self._lock = threading.Lock()
        weakref.finalize(self, self._copy.close)

    def __call__(self, position: int, size: int) -> bytes:
        with self._lock:
            self._copy.seek(position)
            if position < self._taken:
                return self._copy.read(size)
            block = _checked(self._read(size))
            self._taken += len(block)
            self._copy.write(block)
            return block
