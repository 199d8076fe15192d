"""Declares a setting once: its default, help and range serve the config, the flag and the check."""

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

from jaxsocial.errors import InputError


def setting(
    default: Any,
    help: str,
    low: float = -math.inf,
    high: float = math.inf,
    choices: Sequence[str] = (),
) -> Any:
    metadata = {"help": help, "low": low, "high": high, "choices": choices}
    return dataclasses.field(default=default, metadata=metadata)


def flag_name(field: dataclasses.Field) -> str:
    return field.name.rstrip("_")


@dataclasses.dataclass(frozen=True)
class Settings:
    """A group of settings and of further groups, checked when it is made."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if field.metadata and value is not None:
                _check(field, value)

    def items(self) -> Iterator[tuple[str, Any]]:
        """Every setting of this group and those inside it, under its flag's name."""
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if isinstance(value, Settings):
                yield from value.items()
            else:
                yield flag_name(field), list(value) if isinstance(value, tuple) else value

    def changes(self) -> dict[str, Any]:
        """The settings that are not at their defaults."""
        defaults = dict(type(self)().items())
        return {name: value for name, value in self.items() if value != defaults[name]}

    def refuse_changes(self, why: str) -> None:
        """For a group that the job will not read, so that no flag is silently ignored."""
        if changed := self.changes():
            raise InputError(f"--{next(iter(changed))} {why}.")

    def replacing(self, values: Mapping[str, Any]) -> Self:
        """A copy in which this group's fields take those of `values` that they are named in."""
        names = {field.name for field in dataclasses.fields(self)}
        return dataclasses.replace(self, **{name: values[name] for name in names & set(values)})


def _check(field: dataclasses.Field, value: Any) -> None:
    name = flag_name(field)
    low, high, choices = (field.metadata[key] for key in ("low", "high", "choices"))
    if value in ("", ()):
        raise InputError(f"--{name} is empty. Give it a value, or leave it out.")
    for item in value if isinstance(value, tuple) else [value]:
        if choices and item not in choices:
            raise InputError(f"--{name}={item} is not one of {', '.join(choices)}.")
        if isinstance(item, int | float) and not low <= item <= high:
            bounds = f"at least {low}" if high == math.inf else f"between {low} and {high}"
            raise InputError(f"--{name}={item} must be {bounds}.")
