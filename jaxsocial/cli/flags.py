"""Makes absl flags of a config's fields, and a config of the parsed flags."""

import typing
from collections.abc import Sequence
from typing import Any, TypeVar

from absl import flags

from jaxsocial.errors import InputError
from jaxsocial.settings import Settings, flag_name, type_of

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
