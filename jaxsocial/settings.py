"""Declares a setting once, for its flag, its keyword and its check."""

import csv
import dataclasses
import difflib
import math
import operator
import os
import re
import types
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Self

from jaxsocial.errors import InputError

_TRUTHS = {"true": True, "1": True, "false": False, "0": False}
_URL = re.compile(r"(?i)[a-z][a-z0-9+.-]+:/")  # pathlib has left one slash of two
_EXPECTED = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def setting(
    default: Any,
    help: str,
    low: float = -math.inf,
    high: float = math.inf,
    choices: Iterable[str] | Callable[[], Iterable[str]] = (),
    is_place: bool = False,
) -> Any:
    """Declares a setting. `choices` may be a function, and `is_place` marks a local path."""
    metadata = {"help": help, "low": low, "high": high, "choices": choices, "is_place": is_place}
    return dataclasses.field(default=default, metadata=metadata)


def flag_name(field: dataclasses.Field) -> str:
    return field.name.rstrip("_")


def choices_of(field: dataclasses.Field) -> list[str]:
    choices = field.metadata["choices"]
    return list(choices() if callable(choices) else choices)


def type_of(field: dataclasses.Field) -> Any:
    """Returns the field's type without `| None`."""
    optional = isinstance(field.type, types.UnionType)
    return typing.get_args(field.type)[0] if optional else field.type


@dataclasses.dataclass(frozen=True)
class Settings:
    """A group of settings and of nested groups, validated when it is created."""

    title: ClassVar[str | None] = None  # the heading in --help; by default the enclosing group's

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if field.metadata and value is not None:
                _check(field, value)

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """Builds the settings from values keyed by flag name. None stands for the default."""
        fields = {flag_name(field): field for _, field in cls.titled_fields()}
        given = {name.rstrip("_"): value for name, value in values.items() if value is not None}
        for name in given.keys() - fields.keys():
            close = ", ".join(difflib.get_close_matches(name, fields))
            raise InputError(
                f"unknown setting {name!r}." + f" Did you mean: {close}?" * bool(close)
            )
        return cls._built({name: _typed(fields[name], value) for name, value in given.items()})

    @classmethod
    def _built(cls, values: Mapping[str, Any]) -> Self:
        given = {}
        for field in dataclasses.fields(cls):
            if not field.metadata:
                given[field.name] = type_of(field)._built(values)
            elif flag_name(field) in values:
                given[field.name] = values[flag_name(field)]
        return cls(**given)

    @classmethod
    def titled_fields(cls, outer: str = "Flags") -> Iterator[tuple[str, dataclasses.Field]]:
        """Yields the title and the field of every setting, including those of nested groups."""
        for field in dataclasses.fields(cls):
            if field.metadata:
                yield cls.title or outer, field
            else:
                yield from type_of(field).titled_fields(cls.title or outer)

    @classmethod
    def flags(cls) -> set[str]:
        return {flag_name(field) for _, field in cls.titled_fields()}

    def items(self) -> Iterator[tuple[str, Any]]:
        """Yields the flag name and value of every setting, including those of nested groups."""
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if isinstance(value, Settings):
                yield from value.items()
            else:
                yield flag_name(field), list(value) if isinstance(value, tuple) else value

    def changes(self) -> dict[str, Any]:
        """Returns the settings that differ from their defaults."""
        defaults = dict(type(self)().items())
        return {name: value for name, value in self.items() if value != defaults[name]}

    def refuse_changes(self, why: str) -> None:
        """Raises if any setting is changed, so that an unused group's flags are never ignored."""
        if changed := self.changes():
            raise InputError(f"--{next(iter(changed))} {why}.")

    def replacing(self, values: Mapping[str, Any]) -> Self:
        """Returns a copy with `values` applied by flag name. Unknown names are ignored."""
        changes = {}
        for field in dataclasses.fields(self):
            if not field.metadata:
                changes[field.name] = getattr(self, field.name).replacing(values)
            elif flag_name(field) in values:
                changes[field.name] = _typed(field, values[flag_name(field)])
        return dataclasses.replace(self, **changes)


def _typed(field: dataclasses.Field, value: Any) -> Any:
    kind = type_of(field)
    if value is None:
        return None
    if typing.get_origin(kind) is not tuple:
        value = _scalar(field, kind, value)
        return value.lower() if field.metadata["choices"] else value
    items = (str(item).strip().lower() for item in _items_in(value))
    return tuple(_scalar(field, typing.get_args(kind)[0], item) for item in items if item)


def _items_in(value: Any) -> Sequence[Any]:
    if isinstance(value, Mapping):
        return [f"{old}={'' if new is None else new}" for old, new in value.items()]
    if isinstance(value, str):
        return next(csv.reader([value.replace("\n", " ")]))
    return list(value) if isinstance(value, Iterable) else [value]


def _scalar(field: dataclasses.Field, kind: type, value: Any) -> Any:
    try:
        if kind is bool:
            return _TRUTHS[str(value).lower()]
        if kind is int and not isinstance(value, str):
            return operator.index(value)
        return kind(os.fspath(value) if isinstance(value, os.PathLike) else str(value))
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"--{flag_name(field)}={value} must be {_EXPECTED[kind]}.") from error


def _check(field: dataclasses.Field, value: Any) -> None:
    name = flag_name(field)
    low, high, choices = field.metadata["low"], field.metadata["high"], choices_of(field)
    if value in ("", ()):
        raise InputError(f"--{name} is empty. Give it a value, or leave it out.")
    if field.metadata["is_place"] and _URL.match(value):
        raise InputError(
            f"--{name}={value} is a URL, and only a folder of this machine can be used. Mount a "
            "bucket first, as `gcsfuse BUCKET FOLDER` does, and name a path inside FOLDER."
        )
    for item in value if isinstance(value, tuple) else [value]:
        if choices and item not in choices:
            raise InputError(f"--{name}={item} is not one of {', '.join(choices)}.")
        if isinstance(item, int | float) and not low <= item <= high:
            bounds = f"at least {low}" if high == math.inf else f"between {low} and {high}"
            raise InputError(f"--{name}={item} must be {bounds}.")
