"""Copy one model into a folder of its own, with a model card and none of the study's posts."""

from jaxsocial.cli.command import Command, default_to_cpu
from jaxsocial.serving.config import ExportConfig


def _export(config: ExportConfig) -> None:
    config.require("output")
    from jaxsocial.serving.export import export_model

    default_to_cpu()
    print(f"Read {export_model(config) / 'MODEL_CARD.md'} before you pass the folder on.")


_EXAMPLE = "jaxsocial export --workdir=study --encoder=text --output=model"
main = Command(__doc__, ExportConfig, _export, [_EXAMPLE])
