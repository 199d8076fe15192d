"""Early stopping of one run, read off its validation history."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

_LEAST_PATIENCE = 2


def patience_in_epochs(patience_steps: int, steps_per_epoch: int) -> int:
    """Converts patience from steps, which suit a small corpus better than its short epochs."""
    return max(math.ceil(patience_steps / steps_per_epoch), _LEAST_PATIENCE)


class Validation(NamedTuple):
    score: float
    loss: float
    hidden_author_score: float | None = None


@dataclass
class History:
    """A run's validation score and loss after each epoch, until the loss is no longer finite."""

    scores: list[float] = field(default_factory=list)
    losses: list[float] = field(default_factory=list)
    diverged: bool = False
    training_losses: list[float | None] = field(default_factory=list)
    hidden_author_scores: list[float] = field(default_factory=list)

    def add(self, validation: Validation, training_loss: float | None = None) -> None:
        score, loss, hidden_author_score = validation
        if math.isfinite(loss):
            self.hidden_author_scores += (
                [] if hidden_author_score is None else [hidden_author_score]
            )
            self.training_losses.append(training_loss and float(training_loss))
            self.scores.append(score)
            self.losses.append(loss)
        else:
            self.diverged = True

    @property
    def epochs(self) -> int:
        return len(self.scores)

    @property
    def best_epoch(self) -> int:
        """The best epoch, from 1, by the scores with and without authors together.

        The loss breaks ties, as the score may be flat at first.
        """
        hidden = self.hidden_author_scores or [0.0] * self.epochs
        ranks = [
            (s + h, -loss) for s, h, loss in zip(self.scores, hidden, self.losses, strict=True)
        ]
        return 1 + max(range(self.epochs), key=ranks.__getitem__, default=-1)

    @property
    def best_score(self) -> float | None:
        return self.scores[self.best_epoch - 1] if self.scores else None

    @property
    def best_hidden_author_score(self) -> float | None:
        return self.hidden_author_scores[self.best_epoch - 1] if self.hidden_author_scores else None

    def epochs_left(self, patience: int, max_epochs: int) -> int:
        """Returns how many more epochs the run trains if validation does not improve."""
        last = min(self.best_epoch + patience, max_epochs)
        return 0 if self.diverged else max(last - self.epochs, 0)
