"""Apply a saved model to new posts, and score it if they have labels."""

from collections.abc import Sequence
from pathlib import Path

from jaxsocial.cli.command import leave_accelerators_alone, run_command
from jaxsocial.cli.help import Usage
from jaxsocial.runtime.config import RuntimeConfig
from jaxsocial.serving.config import PredictConfig

_USAGE = Usage(
    __doc__,
    examples=[
        "jaxsocial predict --workdir=study --posts=next_week.csv --output=flags.csv --explain",
        "jaxsocial predict --workdir=study --posts=all.csv --shares=shares.csv --group_by=month",
        "jaxsocial predict --workdir=study --posts=all.csv --to_label=100 --output=sheet.csv",
    ],
    first_flags=["workdir", "posts", "output", "edges", "encoder", "explain"],
)


def main(arguments: Sequence[str]) -> int:
    return run_command(_USAGE, PredictConfig, _predict, arguments)


def _predict(config: PredictConfig) -> None:
    asked = config.findings
    config.require(
        "posts", *["output"] * bool(asked.to_label or not (asked.authors or asked.shares))
    )
    from jaxsocial.cli.job import joined_job
    from jaxsocial.serving.loaded import Loaded
    from jaxsocial.serving.prediction import predict
    from jaxsocial.serving.saved import SavedModels

    posts = Path(config.posts or "").expanduser()
    edges = Path(config.edges).expanduser() if config.edges else None
    leave_accelerators_alone()
    with joined_job(RuntimeConfig()):
        loaded = Loaded(SavedModels.at(config.workdir), config.encoder, config.seed)
        outcome = predict(loaded, config, posts, edges, keeps_rows=False)
    print(outcome.summary)
