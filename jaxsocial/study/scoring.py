"""A model's predictions for the test posts, and their scores."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from jaxsocial.data.corpus import Corpus, Posts
from jaxsocial.data.dataset import Network
from jaxsocial.data.reads import Reads
from jaxsocial.embeddings.word_lookup import lexicon_of
from jaxsocial.estimators.beliefs import Beliefs
from jaxsocial.estimators.ensemble.stacked_model import StackedModel, rung_in
from jaxsocial.estimators.model import Model
from jaxsocial.estimators.table import TEXT
from jaxsocial.evaluation.metrics import ClassScores, Metric, class_scores, confusion_matrix
from jaxsocial.evaluation.pooling import calibration_error
from jaxsocial.runtime.progress import Notes
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.store.records import Record
from jaxsocial.store.steps import Store
from jaxsocial.study.job import StudyJob
from jaxsocial.training.outcome import for_every_seed
from jaxsocial.users.newcomers import NewEdges


class Predictions(NamedTuple):
    seeds: Sequence[int]  # those that have a model
    probabilities: np.ndarray  # [seeds, test posts, classes]
    decision_weights: np.ndarray = np.ones(1)  # factors for [test posts, classes]
    member_weights: Mapping[str, float] = {}  # of a rung

    @property
    def classes(self) -> np.ndarray:
        """Each seed's predicted classes, as [seeds, test posts]."""
        return np.argmax(self.probabilities * self.decision_weights, axis=2)

    @property
    def ensemble(self) -> np.ndarray:
        """The seeds' mean probabilities."""
        return self.probabilities.mean(axis=0)

    @property
    def answers(self) -> np.ndarray:
        """The classes that the seeds predict together."""
        return np.argmax(self.ensemble * self.decision_weights, axis=1)

    def for_seeds(self, seeds: Sequence[int]) -> "Predictions":
        """Repeats the predictions of a model that all seeds share."""
        return self._replace(seeds=seeds, probabilities=self.probabilities.repeat(len(seeds), 0))

    def checkpoint(self) -> Checkpoint:
        described = {
            "seeds": list(self.seeds),
            "weights": [*map(list, self.member_weights.items())],
        }
        return Checkpoint(
            described, {"test": self.probabilities, "leanings": self.decision_weights}
        )

    @classmethod
    def restore(cls, checkpoint: Checkpoint) -> "Predictions":
        described, arrays = checkpoint
        weights = dict(described.get("weights", ()))
        return cls(described["seeds"], arrays["test"], arrays["leanings"], weights)


def with_given_words(model: Model, posts: Posts, job: StudyJob) -> Model:
    """Gives a stored model back the words of these posts that only --word_vectors has."""
    if not model.contents.needs_lexicon:
        return model
    file = str(job.config.models.classifier.word_vectors)
    return model.with_words(posts.documents, lexicon_of(file, job.context.cache_folder))


def predict_test(
    model: Model, job: StudyJob, corpus: Corpus | None = None, network: Network | None = None
) -> Predictions:
    """Applies a model to the test posts, which reach it with any later edges as in `predict`.

    Under --split=time the posts come in stages, and each stage gets only what came before it.
    """
    data = job.data
    corpus, network = corpus or data.corpus, network or data.dataset.network
    everything = np.arange(len(data.test))

    def posts_at(positions: np.ndarray) -> Posts:
        posts = corpus.posts(data.test.rows[positions])
        return posts._replace(fingerprints=data.test_fingerprints[positions])

    model = with_given_words(model, posts_at(everything), job)
    is_staged = data.dataset.stages and model.reads & (Reads.GRAPH | Reads.OTHER_POSTS)
    arrivals = {arrival.posts[0]: NewEdges(*arrival[1:]) for arrival in network.arrivals}
    probabilities = np.zeros((len(model.seeds), len(everything), len(data.metric.classes)))
    weights = np.ones(probabilities.shape[1:])
    for positions in data.dataset.stages if is_staged else [everything]:
        posts, informed = posts_at(positions), model
        if Reads.OTHER_POSTS in model.reads:
            answers = rung_in(model, TEXT).probabilities(posts).mean(axis=0)
            model = model.with_posts(Beliefs.of(posts, answers))
            informed = informed if is_staged else model
        if Reads.GRAPH in model.reads and positions[0] in arrivals:
            informed, _ = informed.with_edges(arrivals[positions[0]])
        probabilities[:, positions] = informed.probabilities(posts)
        weights[positions] = informed.decision_weights(posts)
    members = model.member_weights if isinstance(model, StackedModel) else {}
    return Predictions(model.seeds, probabilities, weights, members)


def remembered(
    place: Store, predict: Callable[[], Mapping[str, Predictions]]
) -> dict[str, Predictions]:
    """Returns the named predictions that `place` holds, after making them if it has none."""

    def checkpoint() -> Checkpoint:
        parts = {name: predictions.checkpoint() for name, predictions in predict().items()}
        described = [[name, part.description] for name, part in parts.items()]
        return Checkpoint({"parts": described}, {name: part.arrays for name, part in parts.items()})

    described, arrays = place.remember(checkpoint)
    return {n: Predictions.restore(Checkpoint(own, arrays[n])) for n, own in described["parts"]}


def add_test_scores(
    record: Record,
    predictions: Predictions,
    labels: np.ndarray,
    metric: Metric,
    seeds: Sequence[int],
) -> None:
    def listed(values: Sequence[float]) -> list[float | None]:
        return for_every_seed(values, predictions.seeds, seeds)

    runs = predictions.classes
    by_seed = [class_scores(confusion_matrix(labels, run, len(metric.classes))) for run in runs]
    record.test = listed([metric(labels, run) for run in runs])
    record.details |= {
        "ensemble_test": metric(labels, predictions.answers),
        "calibration_error": calibration_error(predictions.ensemble, labels),
        "per_class": {
            label: dict(zip(ClassScores._fields, map(listed, scores.tolist()), strict=True))
            for label, scores in zip(metric.classes, np.transpose(by_seed), strict=True)
        },
    }


def single_class_seeds(
    model: str, seeds: Sequence[int], classes: np.ndarray, notes: Notes
) -> list[int]:
    """Returns the seeds that predict one class for every test post, and warns of them."""
    stuck = np.array(seeds)[np.ptp(classes, axis=1) == 0].tolist()
    if stuck:
        notes.add(
            f"Warning: {model} predicts a single class for every test post "
            f"(seeds {', '.join(map(str, stuck))})."
        )
    return stuck
