"""Apply a saved model to new posts, and score it if they have labels."""

from collections.abc import Sequence
from pathlib import Path

from jaxsocial.cli.command import run_command
from jaxsocial.config.jobs import RuntimeConfig
from jaxsocial.config.uses import PredictConfig


def main(arguments: Sequence[str]) -> int:
    return run_command(__doc__, PredictConfig, _predict, arguments)


def _predict(config: PredictConfig) -> None:
    config.require("posts", "output")
    from jaxsocial.cli.job import joined_job
    from jaxsocial.pipeline.prediction import Prediction

    edges = Path(config.edges).expanduser() if config.edges else None
    with joined_job(RuntimeConfig()):
        prediction = Prediction(config, Path(config.posts or "").expanduser(), edges)
        prediction.write()
    print(prediction.summary())
