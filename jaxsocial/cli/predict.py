"""Apply a saved model to new posts, and score it if they have labels."""

from pathlib import Path

from jaxsocial.cli.command import Command, default_to_cpu
from jaxsocial.runtime.config import RuntimeConfig
from jaxsocial.serving.config import PredictConfig


def _predict(config: PredictConfig) -> None:
    config.require("posts")
    if config.findings.to_label or not (config.findings.authors or config.findings.shares):
        config.require("output")
    from jaxsocial.cli.job import job_runtime
    from jaxsocial.serving.loaded import Loaded
    from jaxsocial.serving.prediction import predict
    from jaxsocial.serving.saved import SavedModels

    files = {role: getattr(config, role) for role in ("posts", "edges", "timelines")}
    files["labelled"] = config.tables.labelled
    tables = {role: Path(file).expanduser() for role, file in files.items() if file}
    default_to_cpu()
    with job_runtime(RuntimeConfig()):
        loaded = Loaded(SavedModels.at(config.workdir), config.encoder, config.seed)
        outcome = predict(loaded, config, tables, keeps_rows=False)
    print(outcome.summary)


main = Command(
    __doc__,
    PredictConfig,
    _predict,
    examples=[
        "jaxsocial predict --workdir=study --posts=next_week.csv --output=flags.csv --explain",
        "jaxsocial predict --workdir=study --posts=all.csv --labelled=sheets --shares=shares.csv",
        "jaxsocial predict --workdir=study --posts=all.csv --to_label=100 --output=sheet.csv",
    ],
    first_flags=["workdir", "posts", "output", "edges", "encoder", "explain"],
)
