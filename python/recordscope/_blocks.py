"""Turns the core's many small reads into few large ranged requests."""

from __future__ import annotations

import posixpath
import threading
from collections import OrderedDict
from collections.abc import Mapping
from typing import Any

# A lookup reads little in many places. A scan goes on where it stopped, and gets ever more.
_SMALLEST = 1 << 20
_LARGEST = 32 << 20
_GROWTH = 4
# A read of this size is one window of a topic's sample, which goes no further.
_SAMPLED = range(64 << 10, (128 << 10) + 1)
_KEPT_BYTES = 2 * _LARGEST + 8 * _SMALLEST
_KEPT_BLOCKS = 64


class Blocks:
    """Reads the files below `root` of an fsspec file system, and keeps the latest blocks."""

    def __init__(self, system: Any, root: str, sizes: Mapping[str, int]) -> None:
        self._system = system
        self._root = root
        self._sizes = sizes
        self._kept: OrderedDict[tuple[str, int], bytes] = OrderedDict()
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Blocks, (self._system, self._root, self._sizes)

    def __call__(self, path: str, position: int, size: int) -> bytes:
        """At most `size` bytes, and none at the end."""
        if position >= self._sizes[path]:
            return b""
        with self._lock:
            start = self._start_of_block(path, position, size)
            self._kept.move_to_end((path, start))
            return self._kept[path, start][position - start : position - start + size]

    def _start_of_block(self, path: str, position: int, size: int) -> int:
        wanted, length = position - position % _SMALLEST, _SMALLEST
        for (file, start), block in self._kept.items():
            if file == path and start <= position < start + len(block):
                return start
            if file == path and start + len(block) == wanted:
                length = min(max(length, _GROWTH * len(block)), _LARGEST)
        if size in _SAMPLED:
            wanted, length = position, size
        self._make_room(length)
        self._kept[path, wanted] = self._fetch(path, wanted, length)
        return wanted

    def _make_room(self, length: int) -> None:
        kept = self._kept
        while len(kept) >= _KEPT_BLOCKS or sum(map(len, kept.values())) + length > _KEPT_BYTES:
            kept.popitem(last=False)

    def _fetch(self, path: str, start: int, length: int) -> bytes:
        end = min(start + length, self._sizes[path])
        folder = posixpath.dirname(self._root) if path.startswith("../") else self._root
        whole_path = posixpath.join(folder, path.removeprefix("../"))
        block = bytes(self._system.cat_file(whole_path, start=start, end=end))
        if len(block) == self._sizes[path] > end - start:
            # A server may ignore the range, and send the whole file.
            return block[start:]
        if len(block) != end - start:
            raise OSError(f"{path} changed while it was being read; open it again")
        return block
