"""The settings of gradient descent, and of the search over them."""

import math
from dataclasses import dataclass

from jaxsocial.data.config import MOST_SEEDS
from jaxsocial.errors import InputError
from jaxsocial.settings import Settings, setting

MOST_TRIALS = 100_000
PAPER_GRID: dict[str, tuple] = {
    "batch_size": (4, 8, 16, 32, 64),
    "dropout": tuple(tenths / 10 for tenths in range(10)),
    "l2": (0.0, 1e-5, 1e-4),
    "gat_units": (10, 15, 20, 25, 30, 50),
    "gat_heads": (1, 2, 3, 4),
}


@dataclass(frozen=True)
class TrainingConfig(Settings):
    title = "Training a neural classifier"

    batch_size: int = setting(32, "The number of posts in a training step.", 1, 4096)
    learning_rate: float = setting(0.001, "Adam's step size.", 1e-8, 1)
    dropout: float = setting(0.5, "Dropout rate of the classifier's input.", 0, 0.95)
    l2: float = setting(1e-5, "The weight of the L2 penalty.", 0, 1)
    max_epochs: int = setting(50, "The most epochs that a seed trains.", 1)
    patience: int = setting(
        400, "A seed stops after this many steps, and two epochs, with no gain on validation.", 1
    )


@dataclass(frozen=True)
class SearchConfig(Settings):
    title = "Hyperparameter search"

    search: str | None = setting(
        None,
        "Choose each model's settings on validation. paper: all of the paper's grid. budget: a "
        "sample of it, with poor trials dropped early. grid: all of the --grid_ flags' values.",
        choices=("paper", "budget", "grid"),
    )
    search_trials: int = setting(16, "Trials for each model under --search=budget.", 2, 100_000)
    search_seeds: int = setting(1, "A trial's score is the mean of this many seeds.", 1, MOST_SEEDS)
    grid_batch_size: tuple[int, ...] | None = setting(None, "Batch sizes to search.", 1, 4096)
    grid_dropout: tuple[float, ...] | None = setting(None, "Dropout rates to search.", 0, 0.95)
    grid_l2: tuple[float, ...] | None = setting(None, "L2 weights to search.", 0, 1)
    grid_gat_units: tuple[int, ...] | None = setting(None, "--gat_units to search.", 1, 4096)
    grid_gat_heads: tuple[int, ...] | None = setting(None, "--gat_heads to search.", 1, 64)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.search == "grid" and not self.axes:
            raise InputError("--search=grid needs values to try, such as --grid_dropout=0.3,0.5.")
        if self.search != "budget" and self.search_trials != SearchConfig.search_trials:
            raise InputError("--search_trials needs --search=budget.")
        if (cells := math.prod(map(len, self.axes.values()))) > MOST_TRIALS:
            raise InputError(f"the grid has {cells:,} trials. The limit is {MOST_TRIALS:,}.")

    @property
    def axes(self) -> dict[str, tuple]:
        """The values to search, for each flag."""
        own = {name: getattr(self, f"grid_{name}") for name in PAPER_GRID}
        others = PAPER_GRID if self.search in ("paper", "budget") else {}
        return others | {name: tuple(dict.fromkeys(own[name])) for name in own if own[name]}
