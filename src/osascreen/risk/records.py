"""Checked reading of a model file's JSON, so that a value of the wrong type is an error."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, cast, get_args, get_origin

T = TypeVar("T")


def read_record(kind: type[T], entry: object) -> T:
    """The reverse of `dataclasses.asdict`. Raises ValueError or TypeError on a misfit."""
    return cast(T, _read(kind, entry, kind.__name__.lower()))


def _read(kind: Any, value: Any, name: str) -> Any:
    origin, inner = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return None if value is None and NoneType in inner else _read(inner[0], value, name)
    if isinstance(value, dict) and is_dataclass(kind) and isinstance(kind, type):
        hints = {field.name: field.type for field in fields(kind)}
        return kind(**{key: _read(hints.get(key), each, key) for key, each in value.items()})
    if isinstance(value, dict) and origin is Mapping:
        return {_read(str, key, name): _read(inner[1], each, key) for key, each in value.items()}
    if isinstance(value, list) and origin is Sequence:
        return [_read(inner[0], each, name) for each in value]
    if isinstance(value, list) and origin is tuple and (... in inner or len(value) == len(inner)):
        return tuple(_read(inner[0], each, name) for each in value)
    if _is_plain(kind, value):
        return value
    raise ValueError(f"its {name!r} cannot be read")


def _is_plain(kind: Any, value: Any) -> bool:
    if get_origin(kind) is Literal:
        return value in get_args(kind)
    if kind is float:
        return type(value) in (int, float) and math.isfinite(value)
    if kind is str:
        # JSON can spell half of a surrogate pair, which no report could be written with.
        return isinstance(value, str) and value.encode(errors="ignore").decode() == value
    return type(value) is kind
