"""Shows any change to what programs rely on. `UPDATE_SURFACE=1` rewrites `tests/surface/`.

A line may be added there. One that goes or changes breaks somebody's program.
"""

import inspect
import json
import os
import re

import pytest

import corpus
import recordscope as rs

ROOT = corpus.ROOT
BROKER = corpus.DATA / "logdir/broker-1"
SAMPLES = ROOT / "samples"
PILLS = [SAMPLES / "poison-pills.log", "--schemas", SAMPLES / "schemas"]
QUESTIONS = [
    ["inspect", SAMPLES / "damaged.log"],
    ["inspect", SAMPLES / "old-client.pcap"],
    ["inspect", BROKER],
    ["batches", SAMPLES / "transactions.log", "--records"],
    ["records", *PILLS],
    ["records", SAMPLES / "old-client.pcap", "--raw"],
    ["requests", SAMPLES / "old-client.pcap"],
    ["bytes", SAMPLES / "header-incident.log"],
    ["explain", *PILLS],
    ["explain", SAMPLES / "unframed-value.bin", *PILLS[1:]],
    ["explain", "--text", "Unknown magic byte!"],
    ["compat", SAMPLES / "header-incident.log"],
    ["compat", SAMPLES / "header-incident.log", "--broker", "0.11.0.0", "--client", "0.8.2.2"],
    ["convert", SAMPLES / "header-incident.log", "--magic", "0", "-o", "OUT"],
    ["reframe", *PILLS, "--to", "confluent", "-o", "OUT"],
    ["offsets", BROKER / "payments-0", "--time", "latest"],
    ["offsets", BROKER / "payments-0", "--before", "1"],
    ["transactions", BROKER / "payments-0"],
    ["epochs", BROKER / "payments-0"],
    ["diff", *sorted(SAMPLES.glob("diverged-replicas/*/clicks-0"))],
    ["groups", BROKER],
    ["groups", BROKER, "--members"],
    ["groups", BROKER, "--history"],
    ["verify", SAMPLES / "damaged.log"],
    ["salvage", SAMPLES / "damaged.log", "-o", "OUT"],
]
# Objects whose keys are data.
OPEN_ENDED = {"key", "value", "headers", "compression", "magics", "apis", "errors", "versions"}


def help_of(*command):
    return corpus.run(corpus.CLI, *command, "-h").stdout.decode()


def flags(_):
    listed = help_of().split("Commands:\n")[1].split("\n\n")[0]
    for command in sorted(set(re.findall(r"^  ([a-z-]+)", listed, re.M)) - {"help"}):
        found = re.findall(r"^  (?:-\w, | {4})?(--[\w-]+)", help_of(command), re.M)
        yield f"{command}: {' '.join(sorted(set(found)))}"


def paths_in(value, path=""):
    if isinstance(value, list):
        for item in value:
            yield from paths_in(item, path + "[]")
    elif isinstance(value, dict):
        for name, item in value.items():
            yield f"{path}.{name}"
            if name not in OPEN_ENDED:
                yield from paths_in(item, f"{path}.{name}")


def printed(questions, folder):
    """Each line of each question's `--json`, with its command."""
    for number, question in enumerate(questions):
        args = [folder / f"{number}.log" if arg == "OUT" else arg for arg in question]
        result = corpus.run(corpus.CLI, *args, "--json")
        assert result.stdout, (question, result.stderr)
        yield from ((question[0], json.loads(line)) for line in result.stdout.splitlines())


def json_fields(folder):
    lines = printed(QUESTIONS, folder)
    return sorted({f"{command} {path}" for command, line in lines for path in paths_in(line)})


def parameters(function):
    signature = inspect.signature(function)
    bare = [it.replace(annotation=it.empty) for it in signature.parameters.values()]
    return signature.replace(parameters=bare, return_annotation=signature.empty)


def python(_):
    for name in rs.__all__:
        item = getattr(rs, name)
        if not inspect.isclass(item):
            yield f"{name}{parameters(item)}"
        elif issubclass(item, dict):
            yield f"{name}: {' '.join(sorted(item.__annotations__))}"
        else:
            yield f"class {name}"
            for member, value in sorted(vars(item).items()):
                if not member.startswith("_"):
                    yield f"{name}.{member}{parameters(value) if callable(value) else ''}"


def typescript(_):
    """The declarations of the package's entry points, and of the files that those reach."""
    names = ["index", "node", "browse"]
    for name in names:
        text = (ROOT / f"wasm/dist/{name}.d.ts").read_text(encoding="utf-8")
        names += sorted(set(re.findall(r'"\./([\w/-]+)\.js"', text)) - set(names))
        lines = re.sub(r"/\*\*.*?\*/", "", text, flags=re.S).splitlines()
        yield f"// {name}"
        yield from (line for line in lines if line.strip() and not line.startswith("import "))


def finding_codes(_):
    """Another test holds that page to the core's list."""
    page = (ROOT / "docs/findings.md").read_text(encoding="utf-8")
    return sorted(set(re.findall(r"^\| `([a-z0-9-]+)` \| (?:error|warning)", page, re.M)))


@pytest.mark.parametrize("describe", [flags, json_fields, python, typescript, finding_codes])
def test_the_surface_is_as_recorded(describe, tmp_path):
    recorded = ROOT / f"tests/surface/{describe.__name__}.txt"
    lines = list(describe(tmp_path))
    if os.environ.get("UPDATE_SURFACE"):
        recorded.write_text("\n".join(lines) + "\n", encoding="utf-8")
    assert lines == recorded.read_text(encoding="utf-8").splitlines()
