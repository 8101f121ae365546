"""Puts a case to each front end, and brings their answers into one shape.

An answer has some of these keys:

    wrong     the call was turned down as wrong usage, with this text
    crash     it failed in a way that no case expects
    refusal   the finding for which nothing was written or decoded
    lines     what `--json` prints
    output    the bytes or text that were written; for `salvage`, by file
    damage    the first error of a listing; `lines` then has all that is intact
    warnings  a listing's doubts about its records
"""

import base64
import json
import os
import warnings
from functools import cache
from pathlib import Path

import corpus
import recordscope as rs

# Other threads start these processes while pytest changes the real one, which can make exec fail.
ENVIRONMENT = dict(os.environ)
LISTINGS = {"records", "decoded", "values", "batches", "requests", "csv", "count"}
WRITERS = {"convert", "cut", "reframe"}
TAKE_LONE = {"explain", "reframe", "decode"}
# The commands of the table that the command line has under another name.
WORDS = {
    "records": ["records", "--raw"],
    "decoded": ["records"],
    "values": ["records"],
    "decode": ["explain"],
    "cut": ["records"],
    "csv": ["export", "--format=csv"],
}
PLACE_FIELDS = (
    *("topic", "partition", "api", "api_version", "client_id", "correlation_id", "topic_id"),
    *("connection", "frame", "time"),
)
# Records and batches are objects in Python and JavaScript. These are the fields that all have.
FIELDS = {
    "records": (
        *("offset", "timestamp", "key", "value", "headers", "transaction", "control", "refused"),
        *PLACE_FIELDS,
    ),
    "batches": (*corpus.BATCH_FIELDS, "file", *PLACE_FIELDS),
}


def encode(data):
    return base64.b64encode(data).decode()


def as_json(value):
    return json.loads(json.dumps(value, default=encode))


def parse(output, object_hook=None):
    return [json.loads(line, object_hook=object_hook) for line in output.splitlines()]


def unwrap_bytes(fields):
    return fields.get("base64", fields)


def unwrap_bigint(fields):
    return int(fields["$bigint"]) if "$bigint" in fields else fields


def narrowed(command, lines):
    if command == "values":
        return [{"error": it["error"]} if it["error"] else [it["key"], it["value"]] for it in lines]
    if command not in FIELDS:
        return lines
    if command == "batches":
        return [{name: it[name] for name in FIELDS[command] if name in it} for it in lines]
    lines = [{name: line.get(name) for name in FIELDS[command]} for line in lines]
    return [line | {"control": bool(line["control"])} for line in lines]


def run_cli(case, inputs, output, *flags):
    words = [*WORDS.get(case.command, [case.command]), *flags]
    options, stdin = case.opening | case.options, None
    for source in inputs:
        if case.command == "dump-log":
            words += ["--files", source.path]
        elif source.form == "path":
            words.append(source.path)
        elif source.form == "text" and words[0] == "explain":
            words += ["--text", source.path.read_text()]
        else:
            words.append("-")
            stdin = source.path.read_bytes()
        # Python and JavaScript take bytes as one payload, whatever they look like.
        if source.lone and source.form == "bytes" and case.command in TAKE_LONE:
            options = {"as": "payload"} | options
    for name, value in options.items():
        words.append("--" + name.replace("_", "-") + ("" if value is True else f"={value}"))
    if case.command in {*WRITERS, "csv", "salvage"}:
        words += ["-o", f"{output}/" if case.command == "salvage" else output]
    return corpus.run(corpus.CLI, *words, input=stdin or b"", env=ENVIRONMENT)


def files_in(folder):
    return {path.name: encode(path.read_bytes()) for path in folder.iterdir()}


def last_error(findings):
    return ([it for it in findings if it["severity"] == "error"] or findings)[-1]


def ask_cli(case, inputs, output):
    command = case.command
    result = run_cli(case, inputs, output, *([] if command == "dump-log" else ["--json"]))
    if result.returncode == 2:
        return {"wrong": result.stderr.decode()}
    assert result.returncode in (0, 1), result.stderr
    if command == "dump-log":
        return {"output": result.stdout.decode()}
    lines = parse(result.stdout, unwrap_bytes if command == "bytes" else None)
    if command == "decode":
        (report,) = lines
        return {"refusal": report["cause"]} if result.returncode else {"lines": [report["value"]]}
    if command in {*WRITERS, "salvage"}:
        (report,) = lines
        if report["refused"]:
            return {"refusal": last_error(report["findings"])}
        written = files_in(output) if command == "salvage" else encode(output.read_bytes())
        return {"lines": lines, "output": written}
    if command not in LISTINGS:
        return {"lines": lines}
    findings = [json.loads(it) for it in result.stderr.splitlines() if it.startswith(b"{")]
    if command == "csv":
        findings += [finding for report in lines for finding in report["findings"]]
        answer = {"output": output.read_bytes().decode() if output.exists() else None}
    else:
        answer = {"lines": narrowed(command, lines)}
    errors = [it for it in findings if it["severity"] == "error"]
    # A checksum that was ignored on request is no doubt, so only the command line mentions it.
    doubts = [it for it in findings if it["code"] != "crc-mismatch"]
    return answer | ({"damage": errors[0]} if errors else {"warnings": doubts})


def pair(text):
    name, _, value = text.partition("=")
    return name, value


@cache
def shared_schemas(path):
    return rs.Schemas(path)


def keywords(options):
    """The options as Python spells them."""
    spelled = dict(options)
    # Replaying a `_schemas` segment takes longer than the case does.
    if spelled.get("schemas", "").endswith(".log"):
        spelled["schemas"] = shared_schemas(spelled["schemas"])
    if "as" in spelled:
        spelled["as_"] = spelled.pop("as")
    if spelled.pop("skip_damage", False):
        spelled["on_error"] = "skip"
    if "with_header" in spelled:
        name, value = pair(spelled.pop("with_header"))
        spelled["headers"] = [(name, base64.b64decode(value))]
    if "map" in spelled:
        spelled["map"] = dict([map(int, pair(spelled["map"]))])
    if "topic_config" in spelled:
        spelled["topic_config"] = dict([pair(spelled["topic_config"])])
    return spelled


def python_source(source):
    if source.form == "text":
        return rs.Pasted(source.path.read_text())
    return source.path if source.form == "path" else source.path.read_bytes()


def decoded_parts(record):
    try:
        # The value comes first, as its error is the one that a line of `records` names.
        return [record.decode("value"), record.decode("key")][::-1]
    except rs.DataError as error:
        return {"error": error.finding.code}


def python_listing(command, log, options, output):
    if command in FIELDS:
        items = getattr(log, command)(**options)
        return {"lines": [{name: getattr(it, name) for name in FIELDS[command]} for it in items]}
    if command == "values":
        return {"lines": [decoded_parts(record) for record in log.records(**options)]}
    if command in ("requests", "count"):
        return {"lines": getattr(log, command)(**options)}
    if command == "csv":
        log.export(output, format="csv", **options)
        return {"output": output.read_bytes().decode()}
    log.export(output, format="jsonl", **{"isolation": "read_uncommitted"} | options)
    return {"lines": parse(output.read_bytes())}


def python_answer(case, inputs, output):
    command, opening, options = case.command, keywords(case.opening), keywords(case.options)
    # Python's `open` has no `partition`, and JavaScript's stands for this filter.
    if "partition" in opening:
        options["partition"] = opening.pop("partition")
    sources = [python_source(source) for source in inputs]
    is_segment_in_bytes = inputs[0].form == "bytes" and not inputs[0].lone
    if opening or command in {*LISTINGS, "bytes"} or (command in TAKE_LONE and is_segment_in_bytes):
        sources = [rs.open(source, **opening) for source in sources]
    if command in LISTINGS:
        try:
            return python_listing(command, *sources, options, output)
        except rs.RefusalError:
            raise
        except rs.DataError as error:
            intact = python_listing(command, *sources, options | {"on_error": "skip"}, output)
            return intact | {"damage": error.finding}
    if command in WRITERS:
        # `records -o` always goes on past damage.
        options |= {"on_error": "skip"} if command == "cut" else {}
        reports = []
        written = getattr(rs, command)(*sources, on_report=reports.append, **options)
        return {"lines": reports, "output": written}
    match command:
        case "bytes":
            return {"lines": list(sources[0].bytes(**options))}
        case "dump-log":
            return {"output": rs.dump_log(sources, on_error="skip", **options)}
        case "salvage":
            report = rs.salvage(*sources, f"{output}/", **options)
            return {"lines": [report], "output": files_in(output)}
        case "decode":
            try:
                return {"lines": [rs.decode(*sources, **options)]}
            except rs.DataError as error:
                return {"refusal": error.finding.code}
        case "epochs" | "transactions" | "groups":
            options["on_error"] = "skip"
    answer = getattr(rs, command)(*sources, **options)
    return {"lines": answer if isinstance(answer, list) else [answer]}


def ask_python(case, inputs, output):
    with warnings.catch_warnings(record=True) as caught:
        # The command line has a note on standard error for a filter that selects nothing.
        warnings.filterwarnings("ignore", "No segment is in that topic")
        warnings.simplefilter("always", rs.DataWarning)
        try:
            answer = python_answer(case, inputs, output)
        except rs.RefusalError as error:
            return as_json({"refusal": error.finding})
        except (TypeError, ValueError) as error:
            return {"wrong": repr(error)}
        except (OSError, rs.DataError) as error:
            return {"crash": repr(error)}
    if case.command in LISTINGS and "damage" not in answer:
        answer["warnings"] = [warning.message.finding for warning in caught]
    return as_json(answer)


def ask_node(questions):
    """The answers to all pairs of a case and its inputs, each with the `types` of its integers."""
    asked = [
        [case.command, [vars(it) for it in inputs], case.opening, case.options]
        for case, inputs in questions
    ]
    script = Path(__file__).with_name("parity.js")
    result = corpus.run(
        ["node"], script, input=json.dumps(asked, default=str).encode(), env=ENVIRONMENT
    )
    assert result.returncode == 0, f"`cargo xtask test js` builds the package: {result.stderr}"
    answers = parse(result.stdout, unwrap_bigint)
    for (case, _), answer in zip(questions, answers, strict=True):
        if "lines" in answer:
            answer["lines"] = narrowed(case.command, answer["lines"])
    return answers
