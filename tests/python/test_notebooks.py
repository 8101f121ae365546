"""The example notebooks, and the progress bar in a real kernel and on a real terminal."""

import os
import re
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient

import peers
from corpus import ROOT

EXAMPLES = ROOT / "examples"

# A scan of it takes three seconds on any machine.
SLOW_LOG = """
import recordscope as rs
log = rs.open("slow.log", max_read_rate=2_000_000, threads=1)
"""


class Client(NotebookClient):
    """Keeps the updates of displays, which a notebook itself forgets."""

    def process_message(self, message, *place):
        if message["msg_type"] == "update_display_data":
            self.updates.append(message["content"]["data"]["text/html"])
        return super().process_message(message, *place)


def execute(notebook, folder):
    client = Client(notebook, timeout=300, resources={"metadata": {"path": folder}})
    client.updates = []
    client.execute()
    return client.updates


@pytest.mark.parametrize(
    ("name", "last_words"),
    [("capture", "Batch</b>"), ("poison-pills", "fails on 3 payloads in the 60 records")],
)
def test_the_examples_run(name, last_words):
    notebook = nbformat.read(EXAMPLES / f"{name}.ipynb", as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in cells)
    execute(notebook, EXAMPLES)
    for cell in cells:
        # A display that raises is an output, and no failure of its cell.
        assert {output.output_type for output in cell.outputs} <= {"execute_result", "display_data"}
        (shown,) = (it.data for it in cell.outputs if it.data["text/plain"])
        assert ("image/png" if "plot()" in cell.source else "text/html") in shown
    assert last_words in shown["text/html"]


@pytest.fixture
def folder(tmp_path):
    one = peers.batch([(1, b"k", b"v" * 10_000, [])])
    (tmp_path / "slow.log").write_bytes(peers.many(one, 600))
    return tmp_path


def test_a_notebook_gets_a_bar_that_goes_away(folder):
    unfinished = "records = log.records()\nwhile next(records).offset < 599: pass"
    cells = [nbformat.v4.new_code_cell(it) for it in (SLOW_LOG, "_ = log.inspect()", unfinished)]
    updates = execute(nbformat.v4.new_notebook(cells=cells), folder)
    assert re.match(r'<progress value="[\d.]+"></progress> \d+% of 5.8 MiB', updates[0])
    for cell in cells[1:]:
        assert [output.data["text/html"] for output in cell.outputs] == [""]


def on_a_terminal(code, folder):
    terminal, its_end = os.openpty()
    command, settings = [sys.executable, "-c", SLOW_LOG + code], {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(command, stderr=its_end, cwd=folder, env=settings) as process:
        assert process.wait(120) == 0
    os.write(its_end, b"end")
    written = b""
    while not written.endswith(b"end"):
        written += os.read(terminal, 1 << 16)
    os.close(terminal)
    os.close(its_end)
    return written.decode().removesuffix("end")


posix = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")


@posix
@pytest.mark.parametrize(
    "code",
    [
        "log.inspect()",
        "for _ in log.records(): pass",
        "log.to_arrow(decode=False)",
        "log.export('rows.parquet', decode=False)",
    ],
)
def test_a_terminal_gets_a_bar_that_goes_away(code, folder):
    written = on_a_terminal(code, folder)
    shares = [int(share) for share in re.findall(r"\] (\d+)% of 5.8 MiB\r", written)]
    assert shares == sorted(shares)
    assert 0 < shares[0] < shares[-1] <= 100
    assert written.endswith("\x1b[K")


@posix
def test_no_bar_where_it_is_not_wanted(folder):
    assert on_a_terminal("rs.show_progress(False); log.inspect()", folder) == ""
    assert on_a_terminal("rs.open(b'').inspect()", folder) == ""
    command = [sys.executable, "-c", SLOW_LOG + "log.inspect()"]
    piped = subprocess.run(command, capture_output=True, cwd=folder, check=True)
    assert (piped.stdout, piped.stderr) == (b"", b"")
