"""Copy one model into a folder of its own, with a model card and none of the study's posts."""

from collections.abc import Sequence

from jaxsocial.cli.command import leave_accelerators_alone, run_command
from jaxsocial.cli.help import Usage
from jaxsocial.serving.config import ExportConfig

_USAGE = Usage(__doc__, examples=["jaxsocial export --workdir=study --encoder=gat --output=model"])


def main(arguments: Sequence[str]) -> int:
    return run_command(_USAGE, ExportConfig, _export, arguments)


def _export(config: ExportConfig) -> None:
    config.require("output")
    from jaxsocial.serving.export import export_model

    leave_accelerators_alone()
    print(f"Read {export_model(config) / 'MODEL_CARD.md'} before you pass the folder on.")
