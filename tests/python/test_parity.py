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


def ask_python(command, data, options):
    if command == "bytes":
        return list(rs.open(data).bytes())
    if command != "convert":
        return getattr(rs, command)(data, **options)
    answer = {}
    try:
        answer["bytes"] = rs.convert(data, on_report=lambda r: answer.update(report=r), **options)
    except rs.RefusalError as error:
        return {"refusal": error.finding}
    return answer


def ask_cli(command, data, options, output):
    flags = [f"--{name}={value}" for name, value in options.items()]
    flags += ["--force", "-o", output] if command == "convert" else []
    result = corpus.run(corpus.CLI, command, "-", "--json", *flags, input=data)
    assert result.returncode in (0, 1), result.stderr
    if command == "bytes":
        return parse(result.stdout)
    (report,) = parse(result.stdout)
    if command != "convert":
        return report
    if report["refused"]:
        return {"refusal": report["findings"][-1]}
    return {"report": report, "bytes": output.read_bytes()}


def ask_node(command, files, options):
    questions = json.dumps([[command, str(file), options] for file in files])
    result = corpus.run(["node"], Path(__file__).with_name("parity.js"), input=questions.encode())
    assert result.returncode == 0, f"`cargo xtask test js` builds the package: {result.stderr}"
    return parse(result.stdout)


@pytest.mark.filterwarnings("ignore::recordscope.DataWarning")
@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("inspect", {}),
        ("bytes", {}),
        # Without compression, because wasm has other codec libraries.
        ("convert", {"magic": 0, "compression": "none", "headers": "refuse"}),
        ("convert", {"magic": 1, "compression": "none"}),
        ("compat", {}),
        ("compat", {"broker": "0.11.0.0", "client": "0.10.0.1"}),
    ],
    ids=str,
)
def test_all_front_ends_agree(command, options, tmp_path):
    for file, in_node in zip(FILES, ask_node(command, FILES, options), strict=True):
        data = file.read_bytes()
        in_python = ask_python(command, data, options)
        assert in_python == ask_cli(command, data, options, tmp_path / "out.log"), file
        assert without_compressed_size(in_python) == without_compressed_size(in_node), file


def without_compressed_size(answer):
    """It depends on the codec library."""
    return {**answer, "converted_size": None} if "converted_size" in answer else answer


@pytest.mark.parametrize("kind", ["payload", "batches"])
def test_all_front_ends_explain_alike(kind, tmp_path):
    framing = corpus.DATA / "framing"
    context = {"schemas": str(framing / "topics/_schemas.log"), "expect": "avro"}
    files = sorted(framing.glob("topics/*.log"))
    if kind == "payload":
        context["topic"] = "deliveries"
        lines = parse((framing / "diagnose.jsonl").read_text())
        files = [tmp_path / line["name"] for line in lines]
        for file, line in zip(files, lines, strict=True):
            file.write_bytes(base64.b64decode(line["payload"]))
    options = {**context, "as": kind}
    for file, in_node in zip(files, ask_node("explain", files, options), strict=True):
        data = file.read_bytes()
        in_python = rs.explain(data if kind == "payload" else rs.open(data), **context)
        assert in_python == in_node, file
        assert ask_cli("explain", data, options, None) == in_node, file


BROKER = "logdir/broker-1"
# The command, its inputs in tests/data, and its flags.
OPERATOR_CASES = [
    ("inspect", ["captures/errors.pcap"], {}),
    ("inspect", [BROKER], {}),
    ("inspect", [f"{BROKER}/events-0/00000000000000000107.timeindex"], {}),
    ("inspect", ["../../samples/unframed-value.bin"], {}),
    ("bytes", ["captures/errors.pcap"], {"frame": 30}),
    ("bytes", [f"{BROKER}/events-0/00000000000000000107.snapshot"], {}),
    ("requests", ["captures/errors.pcap"], {}),
    ("requests", ["captures/errors.pcap"], {"errors": True, "api": "produce"}),
    ("verify", [BROKER], {"node_id": 7}),
    ("verify", ["damaged/v2-none.flip-payload.log"], {}),
    ("offsets", [f"{BROKER}/payments-0"], {"time": "latest", "isolation": "read_committed"}),
    ("offsets", [BROKER], {"time": "max-timestamp", "topic": "events"}),
    ("offsets", ["legacy/0.8.2.2/plain-0"], {"before": "latest", "max": 3}),
    ("epochs", [BROKER], {}),
    ("epochs", [f"{BROKER}/payments-0"], {"end_of": 1}),
    ("transactions", [f"{BROKER}/payments-0"], {}),
    ("diff", ["replicas/diverged/broker-2", "replicas/diverged/broker-1"], {}),
    ("groups", [BROKER], {}),
    ("groups", [BROKER], {"history": True}),
    ("groups", ["kafka4/broker-1"], {"members": True}),
    ("groups", ["kafka4/broker-1", "kafka4/librdkafka"], {"quick": True}),
]


def operator_lines(command, inputs, options):
    """Python's answer, as the lines of `--json`."""
    paths = [corpus.DATA / path for path in inputs]
    if command == "bytes":
        return list(rs.open(*paths).bytes(**options))
    answer = getattr(rs, command)(*paths, **options)
    return answer if isinstance(answer, list) else [answer]


@pytest.mark.parametrize(("command", "inputs", "options"), OPERATOR_CASES, ids=str)
def test_python_answers_an_operator_as_the_command_line_does(command, inputs, options):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    flags = [flag.removesuffix("=True") for flag in flags]
    paths = [corpus.DATA / path for path in inputs]
    result = corpus.run(corpus.CLI, command, *paths, "--json", *flags)
    assert result.stdout, result.stderr
    assert operator_lines(command, inputs, options) == parse(result.stdout)


def test_python_salvages_as_the_command_line_does(tmp_path):
    source, folders = corpus.DATA / "damaged/v2-none.flip-payload.log", ("python", "cli")
    report = rs.salvage(source, f"{tmp_path}/python/")
    result = corpus.run(corpus.CLI, "salvage", source, "--json", "-o", f"{tmp_path}/cli/")
    assert [report] == parse(result.stdout)
    ours, theirs = (
        [(tmp_path / it / name).read_bytes() for name in report.files] for it in folders
    )
    assert ours == theirs
