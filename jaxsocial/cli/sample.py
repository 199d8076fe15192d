"""Draw a sheet of posts for people to label, with each one's chance of being drawn."""

from jaxsocial.cli.command import Command, default_to_cpu
from jaxsocial.study.measure.config import SampleConfig


def _sample(config: SampleConfig) -> None:
    config.require("data", "output")
    from jaxsocial.study.measure.sampling import draw_sheet

    if config.workdir:
        default_to_cpu()
    draw_sheet(config, {})
    print(f"Posts to label: {config.output}\nFill it in, and give it to `measure` as --labelled.")


main = Command(
    __doc__,
    SampleConfig,
    _sample,
    examples=[
        "jaxsocial sample --data=posts.csv --task=stance --size=200 --output=sheet.xlsx",
        "jaxsocial sample --data=posts.csv --group_by=month --size=600 --output=sheet.csv",
        "jaxsocial sample --data=posts.csv --workdir=study --size=200 --output=sheet.csv",
    ],
    first_flags=["data", "size", "output", "task", "classes", "group_by", "unit", "workdir"],
)
