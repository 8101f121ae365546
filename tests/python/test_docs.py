import doctest
import re
import time

import pytest

import peers
import recordscope as rs
from corpus import DATA, ROOT


@pytest.mark.parametrize(
    ("page", "folder"), [("python.md", DATA), ("tables.md", ROOT), ("writing.md", ROOT)]
)
def test_the_examples_in_the_manual_run(page, folder, monkeypatch):
    monkeypatch.chdir(folder)
    path = str(ROOT / "docs" / page)
    result = doctest.testfile(path, module_relative=False, optionflags=doctest.ELLIPSIS)
    assert result.attempted > 0
    assert result.failed == 0


def first_example(page):
    return re.search(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S)[1]


def test_the_readmes_example_runs(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(first_example("README.md"), {})
    assert len(capsys.readouterr().out.splitlines()) == 3


def test_the_example_plot_is_drawn(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "orders-0").mkdir()
    batch = peers.batch([(int(time.time() * 1000), b"key", b"value", [])])
    (tmp_path / "orders-0/00000000000000000000.log").write_bytes(batch)
    log = rs.open(tmp_path)
    exec(first_example("docs/notebooks.md"), {"log": log})
    assert (tmp_path / "orders.png").read_bytes().startswith(b"\x89PNG")
