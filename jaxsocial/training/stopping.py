"""Early stopping of one run, read off its validation history."""

import math
from dataclasses import dataclass, field

_LEAST_PATIENCE = 2


def patience_in_epochs(patience_steps: int, steps_per_epoch: int) -> int:
    """Converts patience from steps, which suit a small corpus better than its short epochs."""
    return max(math.ceil(patience_steps / steps_per_epoch), _LEAST_PATIENCE)


@dataclass
class History:
    """A run's validation score and loss after each epoch, until the loss is no longer finite."""

    scores: list[float] = field(default_factory=list)
    losses: list[float] = field(default_factory=list)
    diverged: bool = False
    training_losses: list[float | None] = field(default_factory=list)

    def add(self, score: float, loss: float, training_loss: float | None = None) -> None:
        if math.isfinite(loss):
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
        """The best epoch, from 1. The loss breaks ties, as the score may be flat at first."""
        epochs = range(self.epochs)
        return 1 + max(epochs, key=lambda i: (self.scores[i], -self.losses[i]), default=-1)

    @property
    def best_score(self) -> float | None:
        return self.scores[self.best_epoch - 1] if self.scores else None

    def epochs_left(self, patience: int, max_epochs: int) -> int:
        """Returns how many more epochs the run trains if validation does not improve."""
        last = min(self.best_epoch + patience, max_epochs)
        return 0 if self.diverged else max(last - self.epochs, 0)
