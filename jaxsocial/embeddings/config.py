"""The settings of node2vec and of socialized embeddings."""

from dataclasses import dataclass, replace
from typing import Any, Self

from jaxsocial.errors import InputError
from jaxsocial.settings import Settings, setting

_WORD_FLAGS = {"dimensions", "window", "negatives", "subsampling", "min_count"}
_CBOW_FLAGS = {*_WORD_FLAGS, "epochs", "cbow_learning_rate"}
_USER_FLAGS = {*_CBOW_FLAGS, "min_documents", "lambda", "r1", "r2"}
_WALK_FLAGS = {*_USER_FLAGS, "walks", "walk_length", "walk_share"}
# The flags of SocializedConfig that each method reads.
FLAGS_OF_METHODS = {
    "w2v": _CBOW_FLAGS,
    "swe": _USER_FLAGS,
    "frw": _WALK_FLAGS,
    "srw": {*_WALK_FLAGS, "p", "q"},
    "brw": {*_WALK_FLAGS, "p", "q", "alpha", "beta"},
}
METHODS = tuple(FLAGS_OF_METHODS)
PAPER_EPOCHS = 5
_TOKENS_TO_TRAIN, _MOST_EPOCHS, _LEAST_COUNT_SUBSAMPLED = 15_000_000, 200, 5


def epochs_for(tokens: int, least: int, budget: int = _TOKENS_TO_TRAIN) -> int:
    """Gives little text more epochs, since vectors stay alike until they have had many updates."""
    return min(max(budget // max(tokens, 1), least), _MOST_EPOCHS)


def subsampling_for(tokens: int, usual: float) -> float:
    """Raises the `usual` threshold for little text, where even rare words would be subsampled."""
    return min(max(float(f"{_LEAST_COUNT_SUBSAMPLED / max(tokens, 1):.1g}"), usual), 1.0)


@dataclass(frozen=True)
class Node2VecConfig(Settings):
    title = "node2vec"

    n2v_p: float = setting(1.0, "node2vec's return parameter.", 0.01, 100)
    n2v_q: float = setting(1.0, "node2vec's in-out parameter.", 0.01, 100)
    n2v_walks: int = setting(10, "node2vec's walks from each user in an epoch.", 1, 1000)
    n2v_length: int = setting(80, "The length of a node2vec walk, in users.", 2, 1000)
    n2v_window: int = setting(10, "The skip-gram window.", 1, 1000)
    n2v_epochs: int | None = setting(None, "node2vec's epochs (default: 1).", 1)

    @property
    def epochs(self) -> int:
        """One by default. More predict links no better, and let a classifier memorise authors."""
        return self.n2v_epochs or 1

    @property
    def stored_key(self) -> dict[str, Any]:
        return {
            "n2v_p": self.n2v_p,
            "n2v_q": self.n2v_q,
            "n2v_walks": self.n2v_walks,
            "n2v_length": self.n2v_length,
            "n2v_window": self.n2v_window,
            "n2v_epochs": self.n2v_epochs,
        }


@dataclass(frozen=True)
class SocializedConfig(Settings):
    title = "Socialized embeddings"

    dimensions: int = setting(100, "The size of socialized word and user vectors.", 1, 4096)
    window: int = setting(5, "CBOW's widest window, on each side.", 1, 32)
    negatives: int = setting(5, "Negative samples for each word.", 1, 256)
    subsampling: float | None = setting(
        None,
        "The subsampling threshold of frequent words; 0 keeps all (default: 1e-4, or more for "
        "little text).",
        0,
        1,
    )
    min_count: int = setting(5, "Words that occur fewer times than this get no vector.", 1)
    min_documents: int = setting(0, "Users with fewer posts get no vector and no walks.", 0)
    epochs: int | None = setting(
        None, "Epochs of socialized embeddings (default: 5, or up to 200 for less text).", 1, 10_000
    )
    cbow_learning_rate: float = setting(0.05, "The initial rate η; it decays linearly.", 1e-8, 1)
    lambda_: tuple[float, ...] | None = setting(
        None,
        "λ, the social regulariser's weight. Of several, the best on validation is chosen "
        "(default: three that suit the graph, and the paper's 8).",
        0,
        1e6,
    )
    r1: float | None = setting(None, "A user vector's minimum norm (default: √0.2·r2).", 0, 1e3)
    r2: float = setting(0.25, "A user vector's maximum norm.", 1e-6, 1e3)
    walks: int = setting(10, "n, the number of random walks for each post.", 1, 1000)
    walk_length: int = setting(60, "l, the length of a random walk, in users.", 2, 1000)
    walk_share: float | None = setting(
        None,
        "The share of the walks that is drawn. Each pulls for those left out, too (default: 1, "
        "or down to 0.1 for many posts).",
        0.001,
        1,
    )
    p: float = setting(0.5, "The return parameter of srw and brw.", 0.01, 100)
    q: float = setting(1.0, "The in-out parameter of srw and brw.", 0.01, 100)
    alpha: float = setting(0.12, "α, the rate at which brw's walks restart.", 0, 1)
    beta: float = setting(0.5, "β; a lower one steers brw to users with few friends.", -0.99, 1e6)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.lower_bound > self.r2:
            raise InputError(f"--r1={self.r1} must not be above --r2={self.r2}.")

    def fitted_to(self, tokens: int) -> Self:
        """Returns a copy with the defaults filled in that depend on the amount of text."""
        epochs = self.epochs or epochs_for(tokens, PAPER_EPOCHS)
        subsampling = (
            subsampling_for(tokens, 1e-4) if self.subsampling is None else self.subsampling
        )
        return replace(self, epochs=epochs, subsampling=subsampling)

    @property
    def lower_bound(self) -> float:
        return 0.2**0.5 * self.r2 if self.r1 is None else self.r1

    @property
    def stored_key(self) -> dict[str, Any]:
        # Releases before 0.4 drew all walks, and their keys have no share.
        share = {} if self.walk_share == 1 else {"walk_share": self.walk_share}
        return share | {
            "dimensions": self.dimensions,
            "window": self.window,
            "negatives": self.negatives,
            "subsampling": self.subsampling,
            "min_count": self.min_count,
            "min_documents": self.min_documents,
            "epochs": self.epochs,
            "cbow_learning_rate": self.cbow_learning_rate,
            "lambda_": self.lambda_,
            "r1": self.r1,
            "r2": self.r2,
            "walks": self.walks,
            "walk_length": self.walk_length,
            "p": self.p,
            "q": self.q,
            "alpha": self.alpha,
            "beta": self.beta,
        }


@dataclass(frozen=True)
class WalkGridConfig(Settings):
    title = "The grids of --search"

    grid_walks: tuple[int, ...] = setting((5, 10, 20, 40), "The --walks to search.", 1, 1000)
    grid_walk_length: tuple[int, ...] = setting(
        (20, 40, 60, 80), "The --walk_length to search.", 2, 1000
    )
    grid_p: tuple[float, ...] = setting((0.25, 0.5, 1.0, 2.0), "The --p to search.", 0.01, 100)
    grid_q: tuple[float, ...] = setting((0.25, 0.5, 1.0, 2.0), "The --q to search.", 0.01, 100)
    grid_alpha: tuple[float, ...] = setting((0.0, 0.06, 0.12, 0.24), "The --alpha to search.", 0, 1)
    grid_beta: tuple[float, ...] = setting(
        (-0.9, 0.0, 0.5, 1.0), "The --beta to search.", -0.99, 1e6
    )
