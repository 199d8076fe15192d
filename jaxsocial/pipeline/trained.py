"""A trained model in the form in which it is stored, and its training record."""

from pathlib import Path
from typing import Any, NamedTuple

from jaxsocial.runtime.checkpoints import load_checkpoint, save_checkpoint


class TrainedModel(NamedTuple):
    """All seeds of one model, with everything that applying them takes."""

    description: dict[str, Any]  # JSON
    arrays: dict[str, Any]  # nested dicts of arrays

    def save(self, folder: Path) -> None:
        save_checkpoint(folder, self.description, self.arrays)

    @classmethod
    def load(cls, folder: Path) -> "TrainedModel":
        return cls(*load_checkpoint(folder))


class Fit(NamedTuple):
    model: TrainedModel
    record: dict[str, Any]  # for results.json; has `validation` and `epochs` of each seed
