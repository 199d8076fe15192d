"""Apply a saved model to new posts, and score it if they have labels."""

from collections.abc import Sequence
from pathlib import Path

from jaxsocial.cli.command import run_command
from jaxsocial.cli.help import Usage
from jaxsocial.runtime.config import RuntimeConfig
from jaxsocial.serving.config import PredictConfig

_USAGE = Usage(
    __doc__,
    examples=[
        "jaxsocial predict --workdir=study --posts=next_week.csv --output=flags.csv --explain"
    ],
    first_flags=["workdir", "posts", "output", "edges", "encoder", "explain"],
)


def main(arguments: Sequence[str]) -> int:
    return run_command(_USAGE, PredictConfig, _predict, arguments)


def _predict(config: PredictConfig) -> None:
    config.require("posts", "output")
    from jaxsocial.cli.job import joined_job
    from jaxsocial.serving.prediction import Prediction

    edges = Path(config.edges).expanduser() if config.edges else None
    with joined_job(RuntimeConfig()):
        prediction = Prediction(config, Path(config.posts or "").expanduser(), edges)
        prediction.write()
    print(prediction.summary())
