"""The many ways to give a schema, as the paths, registries and texts that the extension takes."""

from __future__ import annotations

import errno
import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

from ._listing import expanded, file_system, is_url, without_secrets

Place = str | os.PathLike[str]
_ENDINGS = (".avsc", ".proto", ".json")
_OF_SCHEMAS = {"type", "schema", "$schema", "properties", "$ref", "oneOf", "anyOf", "allOf"}


def is_registry(place: object) -> bool:
    return isinstance(place, str) and place.lower().startswith(("http://", "https://"))


def sort(places: Iterable[Any], storage_options: Mapping[str, Any] | None) -> dict[str, Any]:
    paths, texts = [], []
    for number, place in enumerate(places):
        if isinstance(place, Mapping) and place.keys() == {"name", "text"}:
            texts.append((place["name"], place["text"]))
        elif isinstance(place, Mapping) and place.keys().isdisjoint(_OF_SCHEMAS):
            texts += [(_file_name(str(name)), _text(it)) for name, it in place.items()]
        elif _is_inline(place):
            texts.append((f"schema {number + 1}", _text(place)))
        elif _is_stored(place):
            texts += _download(place, storage_options)
        else:
            paths.append(_located(place))
    return {"schemas": paths, "texts": texts}


def named(option: str, place: Any) -> dict[str, Any]:
    """The keywords for one schema, such as `value_schema`."""
    if _is_inline(place):
        name, text = option, _text(place)
    elif _is_stored(place):
        name, text = _download(place, None)[0]
    else:
        name, text = _located(place), None
    return {option: name, f"{option}_text": text}


def _is_inline(place: Any) -> bool:
    if not isinstance(place, str) or os.path.lexists(place):
        return isinstance(place, Mapping | list)
    return place.lstrip("\ufeff \t\r\n").startswith(("{", "[", '"')) or (
        "{" in place and "}" in place and " " in place
    )


def _is_stored(place: Any) -> bool:
    """A typing error in a registry's URL must not end in fsspec, which would print its password."""
    return isinstance(place, str) and is_url(place) and not is_registry(place) and "@" not in place


def _text(schema: Any) -> str:
    return schema if isinstance(schema, str) else json.dumps(schema)


def _file_name(name: str) -> str:
    """An id or a subject is the stem of a file's name, and may have dots."""
    return name if name.endswith(_ENDINGS) else f"{name}.schema"


def _download(url: str, storage_options: Mapping[str, Any] | None) -> list[tuple[str, str]]:
    system, path = file_system(url, storage_options or {})
    system.invalidate_cache()
    found = [it for it in system.find(path) if it.endswith(_ENDINGS) or it == path]
    if not found:
        problem = "No .avsc, .proto or .json file is there"
        raise FileNotFoundError(errno.ENOENT, problem, without_secrets(url))
    return [(it, system.cat_file(it).decode("utf-8-sig")) for it in sorted(found)]


def _located(place: Place) -> str:
    """Absolute, since it may be read again after the working directory has changed."""
    path = expanded(place)
    if "://" in path:
        return path
    os.stat(path)
    return os.path.abspath(path)
