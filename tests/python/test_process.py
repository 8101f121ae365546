"""The GIL, Ctrl-C and the script."""

import json
import signal
import subprocess
import sys
import sysconfig
import threading
from pathlib import Path

import pytest

import corpus
import peers
import recordscope as rs
from corpus import DATA, SCRIPT, SEGMENT

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


def slow_data(batches):
    """Small, but each batch takes 16 MiB of decompression."""
    return peers.many(peers.batch([(1, b"k", bytes(16 << 20), [])], codec="zstd"), batches)


@pytest.mark.parametrize(
    "work",
    [
        lambda log: log.inspect(),
        lambda log: list(log.records(key="absent")),
        lambda log: log.to_arrow(decode=False, key="absent"),
    ],
    ids=["inspect", "records", "to_arrow"],
)
def test_other_threads_run_while_the_core_works(work):
    log, done, ticks = rs.open(slow_data(200), threads=1), threading.Event(), []

    def tick():
        while not done.wait(0.001):
            ticks.append(None)

    # With this interval, the other thread runs only where the GIL is given up on purpose.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        (thread := threading.Thread(target=tick)).start()
        work(log)
    finally:
        done.set()
        sys.setswitchinterval(interval)
    thread.join()
    assert len(ticks) > 20


@posix
@pytest.mark.parametrize(
    "call",
    [
        "log.inspect()",
        "next(log.records(key='absent'))",
        "log.to_arrow(key='absent')",
        "log.to_arrow(key='absent', decode=False)",
        "log.table(key='absent').__arrow_c_schema__()",
        "pyarrow.table(log.table(key='absent', decode=False))",
        "log.export(sys.argv[2] + '/rows.parquet', key='absent')",
        "log.export(sys.argv[2] + '/rows.csv', key='absent')",
        "log.verify()",
    ],
)
def test_ctrl_c_stops_long_work(call, tmp_path, tmp_path_factory):
    # A million batches, which would take far longer than `run` waits.
    (tmp_path / "0.log").write_bytes(slow_data(1000))
    for number in range(1, 1000):
        (tmp_path / f"{number}.log").symlink_to("0.log")
    output = tmp_path_factory.mktemp("output")
    program = f"""
import signal, sys, pyarrow, recordscope
# What pyarrow imports on first use must not take the signal.
pyarrow.table(recordscope.open(b""))
log = recordscope.open(sys.argv[1], on_error="skip")
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.2)
{call}
"""
    errors = corpus.run([sys.executable, "-c", program], tmp_path, output).stderr
    assert b"KeyboardInterrupt" in errors.splitlines()[-1]
    assert not list(output.iterdir())


@pytest.mark.parametrize(
    ("args", "status"),
    [
        (["records", SEGMENT], 0),
        ([DATA / "damaged/v2-none.flip-payload.log", "--json"], 1),
        (["records", "--no-such-flag"], 2),
    ],
)
def test_the_script_is_the_command_line(args, status):
    expected = corpus.run(corpus.CLI, *args)
    for program in SCRIPT, [Path(sysconfig.get_path("scripts")) / "recordscope"]:
        result = corpus.run(program, *args)
        assert result.returncode == status
        assert (result.stdout, result.stderr) == (expected.stdout, expected.stderr)


def test_the_script_imports_only_the_extension():
    script = Path(sysconfig.get_path("scripts")) / "recordscope"
    result = corpus.run([sys.executable, "-X", "importtime", script], "--version")
    assert b"recordscope._native" in result.stderr
    assert b"recordscope._log" not in result.stderr


def test_options_have_pythons_spelling_again_after_a_command():
    assert rs._native.run_cli(["recordscope", "--version"]) == 0
    with pytest.raises(ValueError, match=r"^where:"):
        rs.open(SEGMENT).count(where="nothing = 1")


def test_the_script_and_the_package_have_one_version():
    assert corpus.run(SCRIPT, "--version").stdout.split()[-1].decode() == rs.__version__


@pytest.fixture
def listing(tmp_path):
    """The script, blocked on a full pipe."""
    (path := tmp_path / "long.log").write_bytes(peers.many(peers.batch([(1, b"", b"", [])]), 50000))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*SCRIPT, "records", "--json", path], **pipes) as process:
        assert json.loads(process.stdout.readline())["offset"] == 0
        yield process
        process.kill()


def test_the_script_stops_quietly_on_a_closed_pipe(listing):
    listing.stdout.close()
    assert (listing.wait(60), listing.stderr.read()) == (0, b"")


@posix
def test_the_script_dies_of_ctrl_c_without_a_traceback(listing):
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        pytest.skip("a background job ignores Ctrl-C, and so do its children")
    listing.send_signal(signal.SIGINT)
    assert (listing.wait(60), listing.stderr.read()) == (-signal.SIGINT, b"")
