"""Each way to install gives a working program, in a clean folder outside the checkout.

The builds are not optimised, and share one folder of compiled dependencies.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "samples"
PROGRAMS = "Scripts" if os.name == "nt" else "bin"
ENVIRONMENT = {name: it for name, it in os.environ.items() if name != "PYTHONPATH"} | {
    "CARGO_TARGET_DIR": str(ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "install"),
    "CARGO_PROFILE_DEV_DEBUG": "0",
    "CARGO_INCREMENTAL": "0",
    "MATURIN_PEP517_ARGS": "--profile dev",
}
LIBRARY = """
import importlib.resources, sys, recordscope as rs
assert rs.__file__.startswith(sys.prefix)
assert (importlib.resources.files(rs) / "py.typed").is_file()
log = rs.open(sys.argv[1])
assert "<style" in log._repr_html_()
print(sum(1 for _ in log.records()))
"""


def run(*command, cwd, status=0):
    command = list(map(str, command))
    ran = subprocess.run(command, cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True)
    assert ran.returncode == status, ran.stdout + ran.stderr
    return ran.stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of the files as they are now, without any that git ignores."""
    folder = tmp_path_factory.mktemp("clone")
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(lambda name: (ROOT / name).is_file(), listed.split("\0")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for step in ("init",), ("add", "--force", "."), (*author, "commit", "--no-gpg-sign", "-m", "."):
        run("git", *step, cwd=folder)
    return folder


def check_command_line(program, folder):
    """Returns the number of records in a sample."""
    report = json.loads(run(program, SAMPLES / "damaged.log", "--json", cwd=folder, status=1))
    assert "crc-mismatch" in [finding["code"] for finding in report["findings"]]
    schemas = ("--schemas", SAMPLES / "schemas", "--limit", 1)
    decoded = run(program, "records", SAMPLES / "poison-pills.log", "--json", *schemas, cwd=folder)
    assert json.loads(decoded)["value_format"] == "avro"
    return json.loads(run(program, SAMPLES / "events.log", "--json", cwd=folder))["records"]


@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_pip_installs_the_library_and_the_command(source, clone, tmp_path):
    package = f"git+{clone.as_uri()}"
    if source != "git":
        kind = "build" if source == "wheel" else "sdist"
        run(sys.executable, "-m", "maturin", kind, "--out", tmp_path / "made", cwd=clone)
        [package] = (tmp_path / "made").iterdir()
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    programs = tmp_path / "venv" / PROGRAMS
    run(programs / "pip", "install", "--no-cache-dir", package, cwd=tmp_path)

    records = check_command_line(programs / "recordscope", tmp_path)
    counted = run(programs / "python", "-c", LIBRARY, SAMPLES / "events.log", cwd=tmp_path)
    assert int(counted) == records > 0
    assert "pyspark_recordscope" in run(programs / "pip", "show", "-f", "recordscope", cwd=tmp_path)


def test_cargo_installs_the_command(clone, tmp_path):
    source = ("--git", clone.as_uri(), "recordscope")
    run("cargo", "install", "--debug", "--locked", "--root", tmp_path, *source, cwd=tmp_path)
    assert check_command_line(tmp_path / "bin/recordscope", tmp_path) > 0
