"""Parse the text messages of a call."""

import json
from http import HTTPStatus
from typing import Any, NamedTuple

from ..errors import UsageError
from .limits import MAX_TEXT, Refusal

_SYNTAX = 'a text message is {"config": {...}}, {"reset": 1} or {"eof": 1}'


class Command(NamedTuple):
    config: dict[str, Any] | None
    reset: bool
    eof: bool
    interrupted: bool  # with `eof`: the client's audio was cut off


def parse_command(text: str) -> Command:
    if len(text) > MAX_TEXT:
        message = f"a text message is past the limit of {MAX_TEXT:,} characters"
        raise Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)
    try:
        fields = json.loads(text)
        json.dumps(fields, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise UsageError("a text message has a lone surrogate, which is not Unicode text") from None
    except ValueError, RecursionError:
        fields = None
    if not isinstance(fields, dict) or not _has_command(fields):
        raise UsageError(f"{_SYNTAX}; send audio as binary")
    if unknown_keys := sorted(fields.keys() - Command._fields):
        raise UsageError(f"unknown key {unknown_keys[0]}; {_SYNTAX}, with options inside config")
    return Command(
        config=fields.get("config"),
        reset=bool(fields.get("reset")),
        eof=bool(fields.get("eof")),
        interrupted=bool(fields.get("interrupted")),
    )


def _has_command(fields: dict[str, Any]) -> bool:
    if "config" in fields:
        return isinstance(fields["config"], dict)
    return bool(fields.get("reset") or fields.get("eof"))
