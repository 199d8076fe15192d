"""The finished models of a workdir or an export."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jaxsocial.config.extensions import BEST_TEXT
from jaxsocial.config.jobs import MODELS
from jaxsocial.embeddings.lexicon import Lexicon
from jaxsocial.errors import InputError
from jaxsocial.pipeline.evidence import best_on_validation
from jaxsocial.pipeline.results import read_results, results_in
from jaxsocial.pipeline.scored import SCORED
from jaxsocial.pipeline.trained import TrainedModel
from jaxsocial.pipeline.workdir import LEXICON
from jaxsocial.store.checkpoints import Checkpoint, load_checkpoint

MANIFEST = "model.json"


@dataclass(frozen=True)
class SavedModels:
    folder: Path
    results: dict[str, Any]  # of an export, the few entries that it keeps

    @classmethod
    def at(cls, place: str | None) -> "SavedModels":
        manifest = Path(place or "", MANIFEST).expanduser()
        folder, results = (
            (manifest.parent, read_results(manifest)) if manifest.exists() else results_in(place)
        )
        if results["command"] != "run":
            raise InputError(f"{folder} holds the vectors of embed.py, and no classifier.")
        if results["config"].get("folds") and not results["config"].get("fold"):
            raise InputError(
                f"each fold has its own models. Name one, such as {folder / 'fold-1'}."
            )
        return cls(folder, results)

    def choose(self, asked: str | None) -> str:
        models = self.results["models"]
        if asked and asked not in models:
            raise InputError(f"--encoder={asked}: {self.folder} has only {', '.join(models)}.")
        learners = tuple(name for name in MODELS if name not in ("frequency", BEST_TEXT))
        best = self.results.get("exported") or best_on_validation(models, learners)
        return asked or best or next(iter(models))

    def load(self, name: str) -> TrainedModel:
        return load_checkpoint(self.folder / name / "checkpoint")

    @property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.folder / LEXICON)

    def validation(self, name: str) -> Checkpoint | None:
        """The validation posts' probabilities and labels. Release 0.1 kept none."""
        if not (self.folder / name / SCORED).exists():
            return None
        scored = load_checkpoint(self.folder / name / SCORED)
        scored.arrays.pop("test", None)
        return scored
