"""Makes absl flags of a config's fields, and a config of the parsed flags."""

import dataclasses
import types
import typing
from collections.abc import Sequence
from typing import Any, TypeVar

from absl import flags

from jaxsocial.errors import InputError
from jaxsocial.settings import Settings, flag_name

Config = TypeVar("Config", bound=Settings)

_DEFINE: dict[Any, Any] = {
    bool: flags.DEFINE_boolean,
    int: flags.DEFINE_integer,
    float: flags.DEFINE_float,
    str: flags.DEFINE_string,
    tuple: flags.DEFINE_list,
}


def parse_flags(config_class: type[Config], arguments: Sequence[str]) -> Config:
    values = _define_all(config_class)
    try:
        _, *left_over = values(["jaxsocial", *arguments])
    except flags.Error as error:
        raise InputError(f"{str(error).rstrip('. ')}. See --help.") from error
    if left_over:
        raise InputError(f"unexpected argument {left_over[0]!r}. Flags are written --name=value.")
    return _build(config_class, values)


def flag_help(config_class: type[Settings]) -> str:
    lines = []
    for field in _fields(config_class):
        choices, default = field.metadata["choices"], field.default
        text = field.metadata["help"] + (f" Of: {', '.join(choices)}." if choices else "")
        shown = ",".join(map(str, default)) if isinstance(default, tuple) else default
        lines.append(f"  --{flag_name(field)}" + ("" if default is None else f"={shown}"))
        lines.append(flags.text_wrap(text, 100, indent=" " * 6))
    return "\n".join(lines)


def _fields(config_class: Any) -> list[dataclasses.Field]:
    return [
        leaf
        for field in dataclasses.fields(config_class)
        for leaf in ([field] if field.metadata else _fields(field.type))
    ]


def _kind(field: dataclasses.Field) -> Any:
    """The field's type, without `| None`."""
    optional = isinstance(field.type, types.UnionType)
    return typing.get_args(field.type)[0] if optional else field.type


def _define_all(config_class: type[Settings]) -> flags.FlagValues:
    values = flags.FlagValues()
    for field in _fields(config_class):
        define = _DEFINE[typing.get_origin(_kind(field)) or _kind(field)]
        define(flag_name(field), None, field.metadata["help"], flag_values=values)
    return values


def _build(config_class: Any, values: flags.FlagValues) -> Any:
    given = {}
    for field in dataclasses.fields(config_class):
        if not field.metadata:
            given[field.name] = _build(field.type, values)
        elif (value := values[flag_name(field)].value) is not None:
            given[field.name] = _convert(field, value)
    return config_class(**given)


def _convert(field: dataclasses.Field, value: Any) -> Any:
    if not isinstance(value, list):
        return value.lower() if field.metadata["choices"] else value
    item_type = typing.get_args(_kind(field))[0]
    try:
        return tuple(item_type(item.lower()) for item in value if item)
    except ValueError as error:
        raise InputError(f"--{flag_name(field)}={','.join(value)}: {error}.") from error
