"""The command line, Python and JavaScript give the same answer to each case of `parity.txt`.

`UPDATE_SURFACE=1` rewrites the two snapshots in `tests/surface/`.
"""

import base64
import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pytest

import corpus
import recordscope as rs
from parity_answers import WRITERS, ask_cli, ask_node, ask_python, run_cli
from parity_cases import CASES, make_input

REPORTS = {
    *("inspect", "explain", "compat", "offsets", "epochs", "transactions", "diff", "verify"),
    *("salvage", *WRITERS),
}
NAMES_A_FLAG = re.compile(r"(^|[ (])--")


class Matrix:
    """Asks the other processes in the background, while the tests ask Python."""

    def __init__(self, cases, folder, pool):
        self.folder, self.pool = folder, pool
        self.numbers = {case.name: number for number, case in enumerate(cases)}
        make = cache(lambda name: make_input(name, folder))
        questions = [(case, [make(name) for name in case.inputs]) for case in cases]
        self.inputs = [inputs for _, inputs in questions]
        self.node = pool.submit(ask_node, questions)
        self.cli = [pool.submit(ask_cli, *it, self.output(it[0], "cli")) for it in questions]

    def output(self, case, asker):
        # Under another name, `reframe` writes several partitions to a folder.
        ending = "log" if case.command == "reframe" else "out"
        return self.folder / f"{asker}-{self.numbers[case.name]}.{ending}"

    def answers(self, case):
        number = self.numbers[case.name]
        python = ask_python(case, self.inputs[number], self.output(case, "python"))
        node = {name: it for name, it in self.node.result()[number].items() if name != "types"}
        return self.cli[number].result(), python, node

    def verdict(self, case):
        output = self.output(case, "text")
        result = run_cli(case, self.inputs[self.numbers[case.name]], output)
        line = result.stdout.decode().partition("\n")[0].replace(str(output), "OUT")
        for folder in self.folder, corpus.DATA, corpus.ROOT:
            line = line.replace(f"{folder}{os.sep}", "")
        return line.replace(os.sep, "/") or f"(status {result.returncode})"


@pytest.fixture(scope="module")
def matrix(request, tmp_path_factory):
    """Has only the cases that `-k` selects, unless a snapshot needs them all."""
    tests = [it for it in request.session.items if "matrix" in it.fixturenames]
    is_partial = all(hasattr(it, "callspec") for it in tests)
    cases = [it.callspec.params["case"] for it in tests] if is_partial else CASES
    pool = ThreadPoolExecutor(3)
    yield Matrix(cases, tmp_path_factory.mktemp("parity"), pool)
    pool.shutdown(cancel_futures=True)


def differences(cli, other, path=""):
    """Yields where `other` differs. Each front end spells an option its own way in a text."""
    if cli == other:
        return
    if isinstance(cli, dict) and isinstance(other, dict):
        for name in sorted(cli.keys() | other.keys()):
            ours, theirs = cli.get(name, "(absent)"), other.get(name, "(absent)")
            is_text = name in ("fix", "message") and name in other and isinstance(ours, str)
            if not (is_text and NAMES_A_FLAG.search(ours)):
                yield from differences(ours, theirs, f"{path}.{name}")
    elif isinstance(cli, list) and isinstance(other, list) and len(cli) == len(other):
        for number, (ours, theirs) in enumerate(zip(cli, other, strict=True)):
            yield from differences(ours, theirs, f"{path}[{number}]")
    else:
        yield f"{path}: {other!r:.300}, but the command line has {cli!r:.300}"


def without_codec_sizes(case, answer):
    """JavaScript has other codec libraries, so what they wrote is compared by its records."""
    if case.command == "compat" and "lines" in answer:
        return answer | {
            "lines": [it | {"converted_size": None, "headline": None} for it in answer["lines"]]
        }
    if case.command not in WRITERS or "output" not in answer:
        return answer
    log = rs.open(base64.b64decode(answer["output"]), as_="batches", on_error="skip")
    if all(batch.compression == "none" for batch in log.batches()):
        return answer
    lines = [it | {"output_size": None, "headline": None} for it in answer["lines"]]
    return {"lines": lines, "output": corpus.without_storage(corpus.batch_lines(log))}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_front_ends_agree(case, matrix):
    cli, python, node = matrix.answers(case)
    answers = {"command line": cli, "Python": python, "JavaScript": node}
    failures = {name: it["wrong"] for name, it in answers.items() if "wrong" in it}
    assert len(failures) == (3 if case.is_wrong else 0), f"turned down by {failures}"
    if case.is_wrong:
        return
    if case.command == "inspect" and "codecs" not in cli["lines"][0]:
        # In JavaScript, the report of a small file or a payload has a segment's fields too.
        node["lines"] = [{name: it.get(name) for name in cli["lines"][0]} for it in node["lines"]]
    if case.command == "batches" and cli["lines"]:
        # Python's batch is an object, which has the attributes of every kind of input.
        python["lines"] = [{name: it[name] for name in cli["lines"][0]} for it in python["lines"]]
    found = list(differences(cli, python, "Python"))
    if case.command == "verify" and len(case.inputs) > 1:
        # JavaScript knows a folder's name, and not its path.
        parent = corpus.DATA / case.inputs[0].rpartition("/")[0]
        cli = json.loads(json.dumps(cli).replace(f"{parent.as_posix()}/", ""))
    if cli != node:
        found += differences(*(without_codec_sizes(case, it) for it in (cli, node)), "JavaScript")
    assert not found, "\n".join(found[:20])


def recorded(name, lines):
    path = corpus.ROOT / f"tests/surface/{name}.txt"
    if os.environ.get("UPDATE_SURFACE"):
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path.read_text(encoding="utf-8").splitlines()


def test_javascripts_integers_have_the_recorded_types(matrix):
    answers = zip(CASES, matrix.node.result(), strict=True)
    lines = sorted({f"{case.command} {it}" for case, answer in answers for it in answer["types"]})
    assert lines == recorded("javascript_integers", lines)


def test_the_verdicts_are_as_recorded(matrix):
    cases = [it for it in CASES if it.command in REPORTS and not (it.is_wrong or it.is_sweep)]
    verdicts = zip(cases, matrix.pool.map(matrix.verdict, cases), strict=True)
    lines = sorted(f"{case.name} => {verdict}" for case, verdict in verdicts)
    assert lines == recorded("verdicts", lines)


def test_no_case_is_listed_twice():
    names = sorted(case.name for case in CASES)
    assert names == sorted(set(names))
