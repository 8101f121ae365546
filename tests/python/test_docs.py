import doctest

from corpus import DATA, ROOT


def test_the_examples_in_the_manual_run(monkeypatch):
    monkeypatch.chdir(DATA)
    page = str(ROOT / "docs/python.md")
    result = doctest.testfile(page, module_relative=False, optionflags=doctest.ELLIPSIS)
    assert result.attempted > 0
    assert result.failed == 0
