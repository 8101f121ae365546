"""JavaScript answers an operator's questions as the command line does."""

import json
from pathlib import Path

import pytest

import corpus
from test_parity import OPERATOR_CASES, parse


@pytest.mark.parametrize(("command", "inputs", "options"), OPERATOR_CASES, ids=str)
def test_javascript_answers_an_operator_as_the_command_line_does(command, inputs, options):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    flags = [flag.removesuffix("=True") for flag in flags]
    paths = [str(corpus.DATA / path) for path in inputs]
    expected = parse(corpus.run(corpus.CLI, command, *paths, "--json", *flags).stdout)
    assert expected

    question = json.dumps([command, paths, options]).encode()
    result = corpus.run(["node"], Path(__file__).with_name("parity-operator.js"), input=question)
    assert result.returncode == 0, f"`cargo xtask test js` builds the package: {result.stderr}"
    lines = parse(result.stdout)
    if "entries" in expected[0]:
        # In JavaScript, a small file's report also has the fields of a segment's.
        lines = [{name: line[name] for name in expected[0]} for line in lines]
    assert lines == expected
