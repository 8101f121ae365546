"""What goes into a pickle. Credentials do not, unless `pickle_credentials=True` asks for them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from . import _errors, _native
from ._listing import without_secrets

if TYPE_CHECKING:
    from ._schemas import Schemas

# The settings of a cluster's client and of an object store that are known to be no secret.
_PUBLIC = re.compile(
    r"endpoint_url|region_name|anon|profile|use_ssl|client_kwargs|security\.protocol|client\.id"
    r"|sasl\.mechanisms?|schema\.registry\.url|.*\.(location|timeout\.ms|algorithm|verification)"
)


def public(settings: Mapping[str, Any]) -> dict[str, Any]:
    def cleaned(value: Any) -> Any:
        if isinstance(value, Mapping):
            return public(value)
        return without_secrets(value) if isinstance(value, str) else value

    return {name: cleaned(it) for name, it in settings.items() if _PUBLIC.fullmatch(name)}


def public_choices(choices: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords of `open` or `Schemas`, as the extension takes them."""
    kept = {name: it for name, it in choices.items() if name != "token_command"}
    if "properties" in kept:
        settings = public(dict(it.split("=", 1) for it in kept["properties"]))
        kept["properties"] = [f"{name}={value}" for name, value in settings.items()]
    return kept


def restored(
    data: bytes, label: str, schemas: Schemas, formats: list[str | None], is_record: bool
) -> _native.Batch | _native.Record:
    stated = {
        f"{part}_format": it for part, it in zip(("key", "value"), formats, strict=True) if it
    }
    engine = schemas._variant(stated)._engine
    batch = _native.restore(data, label, engine, schemas, _errors.handler("raise"))
    return batch.records[0] if is_record else batch
