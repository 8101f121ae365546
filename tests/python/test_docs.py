import doctest

import pytest

from corpus import DATA, ROOT


@pytest.mark.parametrize(("page", "folder"), [("python.md", DATA), ("tables.md", ROOT)])
def test_the_examples_in_the_manual_run(page, folder, monkeypatch):
    monkeypatch.chdir(folder)
    path = str(ROOT / "docs" / page)
    result = doctest.testfile(path, module_relative=False, optionflags=doctest.ELLIPSIS)
    assert result.attempted > 0
    assert result.failed == 0
