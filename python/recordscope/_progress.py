"""The progress bar. The extension starts one once its work has taken a second."""

from __future__ import annotations

import os
import sys
import threading
from contextlib import suppress
from typing import Any

_ERASE_LINE = "\x1b[K"
_WIDTH = 20

_is_shown = True


def show_progress(show: bool = True) -> None:
    """Turns the progress bar on or off.

    It is on at first, and appears in a notebook or on a terminal once work has taken a second.
    """
    global _is_shown
    _is_shown = bool(show)


class Bar:
    """One that shows nothing."""

    def __init__(self, total: int | None) -> None:
        self._total = total

    def update(self, done: int) -> None:
        from ._display.values import size

        share = min(done / self._total, 1) if self._total else None
        text = f"{size(done)} read"
        if self._total and share is not None:
            text = f"{int(share * 100)}% of {size(self._total)}"
        # A terminal that has gone away must not end the work.
        with suppress(OSError, ValueError):
            self._draw(share, text)

    def close(self) -> None:
        pass

    def _draw(self, share: float | None, text: str) -> None:
        pass


class _TerminalBar(Bar):
    def _draw(self, share: float | None, text: str) -> None:
        bar = "" if share is None else f"[{'#' * int(share * _WIDTH):-<{_WIDTH}}] "
        sys.stderr.write(f"{_ERASE_LINE}{bar}{text}\r")
        sys.stderr.flush()
        # These wait in the buffers, and wipe the bar just before a loop over records prints.
        for stream in sys.stdout, sys.stderr:
            if _is_terminal(stream) and not getattr(stream, "write_through", True):
                stream.write(_ERASE_LINE)

    def close(self) -> None:
        sys.stderr.write(_ERASE_LINE)
        sys.stderr.flush()


class _NotebookBar(Bar):
    """Plain HTML that is updated in place, which needs no widgets."""

    def __init__(self, total: int | None, shell: Any) -> None:
        super().__init__(total)
        self._events = shell.events
        self._output: Any = None

    def _draw(self, share: float | None, text: str) -> None:
        value = "" if share is None else f' value="{share:.3f}"'
        content = {"text/html": f"<progress{value}></progress> {text}", "text/plain": text}
        if self._output is None:
            display = sys.modules["IPython.display"].display
            self._output = display(content, raw=True, display_id=True)
            # An iterator may outlive its cell unfinished.
            self._events.register("post_run_cell", self.close)
        else:
            self._output.update(content, raw=True)

    def close(self, _: object = None) -> None:
        output, self._output = self._output, None
        if output is not None:
            output.update({"text/html": "", "text/plain": ""}, raw=True)
            self._events.unregister("post_run_cell", self.close)


def start(total: int | None) -> Bar:
    """Only the main thread draws, so that bars do not fight over a line."""
    if not _is_shown or threading.current_thread() is not threading.main_thread():
        return Bar(total)
    shell = sys.modules["IPython"].get_ipython() if "IPython.display" in sys.modules else None
    if hasattr(shell, "kernel"):
        return _NotebookBar(total, shell)
    if _is_terminal(sys.stderr) and os.environ.get("TERM") != "dumb":
        return _TerminalBar(total)
    return Bar(total)


def _is_terminal(stream: Any) -> bool:
    return not getattr(stream, "closed", True) and bool(stream.isatty())
