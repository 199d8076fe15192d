"""A command's --help: examples and the flags to start with, and then the others by topic."""

import dataclasses
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from jaxsocial.settings import Settings, choices_of, flag_name


class Usage(NamedTuple):
    summary: str
    examples: Sequence[str] = ()
    first_flags: Sequence[str] = ()


def help_text(usage: Usage, config_class: type[Settings]) -> str:
    by_flag = {flag_name(field): (title, field) for title, field in config_class.titled_fields()}
    groups = {"Flags to start with": [by_flag.pop(flag)[1] for flag in usage.first_flags]}
    for title, field in by_flag.values():
        groups.setdefault(title, []).append(field)
    parts = [usage.summary]
    if usage.examples:
        parts.append("\n  ".join(["Examples:", *usage.examples]))
    parts += ["\n".join([f"{title}:", *map(_entry, own)]) for title, own in groups.items() if own]
    closing = "--noNAME turns a flag off, and --flagfile=FILE reads flags from a file, one a line."
    return "\n\n".join([*parts, f"Each flag is shown with its default.\n{closing}"])


def _entry(field: dataclasses.Field) -> str:
    choices, default = choices_of(field), field.default
    text = field.metadata["help"] + (f" Of: {', '.join(choices)}." if choices else "")
    shown = ",".join(map(str, default)) if isinstance(default, tuple) else default
    lines = textwrap.wrap(text, 94, break_on_hyphens=False)
    return "\n      ".join(
        [f"  --{flag_name(field)}" + f"={shown}" * (default is not None), *lines]
    )
