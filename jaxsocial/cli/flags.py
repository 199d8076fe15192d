"""Parses absl flags into a config, and describes them for --help."""

import dataclasses
import textwrap
import typing
from collections.abc import Sequence
from typing import Any, TypeVar

from absl import flags

from jaxsocial.errors import InputError
from jaxsocial.settings import Settings, choices_of, flag_name, type_of

Config = TypeVar("Config", bound=Settings)

_DEFINE: dict[Any, Any] = {
    bool: flags.DEFINE_boolean,
    int: flags.DEFINE_integer,
    float: flags.DEFINE_float,
    str: flags.DEFINE_string,
    tuple: flags.DEFINE_list,
}


def parse_flags(config_class: type[Config], arguments: Sequence[str]) -> Config:
    values = flags.FlagValues()
    for _, field in config_class.titled_fields():
        define = _DEFINE[typing.get_origin(type_of(field)) or type_of(field)]
        define(flag_name(field), None, field.metadata["help"], flag_values=values)
    try:
        _, *left_over = values(["jaxsocial", *arguments])
    except (flags.Error, UnicodeError) as error:
        raise InputError(f"{str(error).rstrip('. ')}. See --help.") from error
    if left_over:
        raise InputError(f"unexpected argument {left_over[0]!r}. Flags are written --name=value.")
    return config_class.of({name: values[name].value for name in config_class.flags()})


def flags_help(config_class: type[Settings], first_flags: Sequence[str]) -> str:
    """Describes the flags for --help: the `first_flags`, and then the others by topic."""
    by_flag = {flag_name(field): (title, field) for title, field in config_class.titled_fields()}
    groups = {"Flags to start with": [by_flag.pop(flag)[1] for flag in first_flags]}
    for title, field in by_flag.values():
        groups.setdefault(title, []).append(field)
    parts = ["\n".join([f"{title}:", *map(_entry, own)]) for title, own in groups.items() if own]
    closing = "--noNAME turns a flag off, and --flagfile=FILE reads flags from a file, one a line."
    return "\n\n".join([*parts, f"Each flag is shown with its default.\n{closing}"])


def _entry(field: dataclasses.Field) -> str:
    choices, default = choices_of(field), field.default
    text = field.metadata["help"] + (f" Choices: {', '.join(choices)}." if choices else "")
    shown = ",".join(map(str, default)) if isinstance(default, tuple) else default
    flag = f"  --{flag_name(field)}" + f"={shown}" * (default is not None)
    return "\n      ".join([flag, *textwrap.wrap(text, 94, break_on_hyphens=False)])
