"""Scores an embedding on a corpus's test labels: paper B's Tables 3 to 5."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from jaxsocial.data.split import Split, Subset
from jaxsocial.embeddings.probing import Probing
from jaxsocial.embeddings.socialized import Embedding
from jaxsocial.errors import InputError
from jaxsocial.evaluation import probe
from jaxsocial.study.data import StudyData
from jaxsocial.study.scoring import single_class_seeds
from jaxsocial.training.context import Context


def sampled_parts(data: StudyData, share: float) -> tuple[Split, Subset]:
    """Returns the split and the test posts, with a random `share` of each part."""
    rng = np.random.default_rng(data.config.data_seed)

    def sampled(part: Subset) -> Subset:
        rows = np.sort(rng.permutation(part.rows)[: math.ceil(share * len(part))])
        return Subset(rows, data.dataset.labels[rows])

    train, validation, test = map(sampled, (data.split.train, data.split.validation, data.test))
    if len(np.unique(train.labels)) == 1:
        raise InputError(f"--share={share} leaves training posts of a single label.")
    return replace(data.split, train=train, validation=validation), test


@dataclass(frozen=True)
class EmbeddingScores:
    probing: Probing
    test: Subset
    is_copy: np.ndarray  # for each test post: whether a training post has its text

    @cached_property
    def groups(self) -> dict[str, np.ndarray]:
        """The head users and the tail users."""
        return probe.head_and_tail(self._training_authors)

    def scores(
        self, method: str, runs: Mapping[int, Embedding], context: Context
    ) -> tuple[dict, dict, np.ndarray]:
        """Returns Table 3's lists by seed, the figures of Tables 4 and 5, and the predictions."""
        embeddings, probing = list(runs.values()), self.probing
        metric, probes = probing.split.metric, [probing.fit(embedding) for embedding in embeddings]
        predictions = [
            probing.predict(fitted, embedding, self.test)
            for fitted, embedding in zip(probes, embeddings, strict=True)
        ]
        rows = {"overall": np.arange(len(self._training_authors))} | {
            name: np.flatnonzero(np.isin(self._training_authors, users))
            for name, users in self.groups.items()
        }
        train, test = (
            probing.features(embeddings[0], posts).examples(probes[0].user_scale)
            for posts in (probing.split.train, self.test)
        )
        by_seed = {
            "validation": [fitted.validation for fitted in probes],
            "test": [metric(test.labels, run) for run in predictions],
            "C": [fitted.c for fitted in probes],
            "user_scale": [fitted.user_scale for fitted in probes],
        }
        if (unseen := ~self.is_copy).any() and not unseen.all():
            labels = test.labels[unseen]
            by_seed["test_on_unseen_texts"] = [metric(labels, run[unseen]) for run in predictions]
        overall = {
            "samples": probe.sampled_scores(
                train, rows, test, probes[0].c, metric, context.data_seed
            ),
            "single_class_seeds": single_class_seeds(
                f"{method}'s probe", list(runs), np.stack(predictions), context.notes
            ),
            "walk_shares": {} if embeddings[0].users is None else self.walk_shares(embeddings),
        }
        return by_seed, overall, np.stack(predictions)

    def describe_groups(self) -> dict[str, dict[str, float]]:
        """Returns the first rows of Table 4."""
        return {
            name: {
                "users": len(users),
                "mean_posts": float(np.isin(self._training_authors, users).sum() / len(users)),
                "mean_friends": float(self.probing.corpus.graph.degrees[users].mean()),
            }
            for name, users in self.groups.items()
            if len(users)
        }

    def walk_shares(self, embeddings: Sequence[Embedding]) -> dict[str, float]:
        """Returns the head and the tail users' shares of all the walks' visits."""
        visits = np.stack([one.visits for one in embeddings if one.visits is not None])
        counts = {
            name: int(visits[:, users].sum(dtype=np.int64)) for name, users in self.groups.items()
        }
        total = sum(counts.values())
        return {name: count / total for name, count in counts.items()} if total else {}

    @property
    def _training_authors(self) -> np.ndarray:
        return self.probing.corpus.authors[self.probing.split.train.rows]
