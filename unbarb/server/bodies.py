"""Read a request's JSON."""

from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from unbarb_shared import wire
from unbarb_shared.errors import describe

_MAX_VALUES = 20_000
"""Pydantic holds the interpreter while it checks a body, for longer with each value."""
_LONGEST_PROBLEM = 200

M = TypeVar("M", bound=BaseModel)


def read_body(kind: type[M], body: bytes, parse: Callable[[str], Any] = wire.parse_json) -> M:
    """Raises ValueError, with a message that quotes no value."""
    try:
        fields = parse(body.decode())
    except UnicodeDecodeError:
        raise ValueError("not valid UTF-8") from None
    if not isinstance(fields, dict):
        raise ValueError("not a JSON object")
    _limit_values(fields)
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        raise ValueError(describe(error)[-_LONGEST_PROBLEM:]) from None


def _limit_values(fields: dict[str, Any]) -> None:
    unopened: list[Any] = [fields]
    count = 0
    while unopened:
        container = unopened.pop()
        count += len(container)
        if count > _MAX_VALUES:
            raise ValueError(f"more than {_MAX_VALUES:,} JSON values")
        values = container.values() if isinstance(container, dict) else container
        unopened += [value for value in values if isinstance(value, dict | list)]
