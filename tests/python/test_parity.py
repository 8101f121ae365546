"""The command line, Python and JavaScript give the same answers."""

import base64
import json
from pathlib import Path

import pytest

import corpus
import recordscope as rs

FILES = [*corpus.GOOD, *(corpus.DATA / case["file"] for case in corpus.DAMAGED)]


def revive(fields):
    match fields:
        case {"bigint": digits}:
            return int(digits)
        case {"base64": text}:
            return base64.b64decode(text)
    return fields


def parse(output):
    return [json.loads(line, object_hook=revive) for line in output.splitlines()]


def ask_python(command, file, options):
    data = file.read_bytes()
    return list(rs.open(data).bytes()) if command == "bytes" else rs.inspect(data, **options)


def ask_cli(command, file, options):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    result = corpus.run(corpus.CLI, command, "-", "--json", *flags, input=file.read_bytes())
    assert result.returncode in (0, 1), result.stderr
    return parse(result.stdout) if command == "bytes" else parse(result.stdout)[0]


def ask_node(command, files, options):
    questions = json.dumps([[command, str(file), options] for file in files])
    result = corpus.run(["node"], Path(__file__).with_name("parity.js"), input=questions.encode())
    assert result.returncode == 0, f"`cargo xtask test js` builds the package: {result.stderr}"
    return parse(result.stdout)


@pytest.mark.parametrize(("command", "options"), [("inspect", {}), ("bytes", {})], ids=str)
def test_all_front_ends_agree(command, options):
    for file, in_node in zip(FILES, ask_node(command, FILES, options), strict=True):
        in_python = ask_python(command, file, options)
        assert in_python == ask_cli(command, file, options), file
        assert in_python == in_node, file
