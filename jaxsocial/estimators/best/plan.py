"""The slower models that `best` tries. Counts decide them and no clock, so a command repeats."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.documents import FEWEST_TOKENS_READ, share_cut, tokens_to_read
from jaxsocial.errors import InputError
from jaxsocial.estimators.config import ModelsConfig
from jaxsocial.estimators.stacking.candidates import Candidate
from jaxsocial.estimators.stacking.folds import Labelled
from jaxsocial.estimators.table import NETWORK
from jaxsocial.estimators.text_encoders import AUTO, suitable_encoders
from jaxsocial.runtime.progress import Notes

# Shares of the budget. The rest is for starting, pooling and saving.
_FOR_CANDIDATES, _FOR_WALKS = 0.9, 0.25
_LONGEST_READ, _MOST_CUT, _SAMPLE = 256, 0.5, 30_000
_LEAST_TO_TUNE, _FEW_POSTS, _MOST_TUNED_RUNS = 2000, 5000, 3
_AUTHOR_EPOCHS, _MOST_WALK_EPOCHS = 5000, 10


@dataclass(frozen=True)
class Planner:
    settings: ModelsConfig
    corpus: Corpus
    labelled: Labelled
    seeds: int
    notes: Notes
    failures: list[str] = field(default_factory=list)  # the encoders that could not be fetched
    _seconds: dict[str, float] = field(default_factory=dict)

    def slower(self, quick: Sequence[Candidate]) -> list[Candidate]:
        """Those that fit beside the `quick` ones, with the most gain for their cost first."""
        budget = 60 * self.settings.extensions.budget_minutes
        walks = [one for one in self._walks(quick) if self.seconds(one) <= _FOR_WALKS * budget]
        left = _FOR_CANDIDATES * budget - sum(map(self.seconds, [*quick, *walks]))
        options = self._frozen(left)
        frozen = list(itertools.islice(self._fitting(options[::-1], left), 1))
        left -= sum(map(self.seconds, frozen))
        if options and not frozen:
            self.notes.add(
                f"best goes without {options[0].name}, which would take about "
                f"{self.seconds(options[0]) / 60:.1f} of its --budget_minutes."
            )
        if frozen and frozen[0].name != options[0].name:  # the smallest shows if it is worth it
            frozen[:0] = self._fitting(options[:1], left)
            left -= sum(map(self.seconds, frozen[:-1]))
        is_tunable = frozen and len(self.labelled.split.train) >= _LEAST_TO_TUNE
        tuned = itertools.islice(self._fitting(self._tuned(options), left), 1) if is_tunable else ()
        return [*frozen[:1], *walks, *frozen[1:], *tuned]

    def seconds(self, candidate: Candidate) -> float:
        """It is remembered, since an encoder's takes a download and a tokenizer."""
        if (key := repr(candidate)) not in self._seconds:
            split, flags = self.labelled.split, candidate.flags
            estimator = candidate.estimator(self.settings)
            whole = estimator.cost(self.corpus, split, flags.get("seeds", 1))
            skipped = len(split.train) - flags.get("training_posts", len(split.train))
            self._seconds[key] = whole * (1 - skipped / self.corpus.post_count)
        return self._seconds[key]

    def _fitting(self, options: Iterable[Candidate], seconds: float) -> Iterator[Candidate]:
        return (one for one in options if self.seconds(one) <= seconds)

    def _walks(self, quick: Sequence[Candidate]) -> list[Candidate]:
        if NETWORK not in {one.rung for one in quick}:
            return []
        epochs = np.clip(
            _AUTHOR_EPOCHS // len(np.unique(self.labelled.nodes)), 1, _MOST_WALK_EPOCHS
        )
        usual, given = {"n2v_length": 40, "n2v_epochs": int(epochs)}, self.settings.changes()
        return [Candidate("walks", "walks", {f: given.get(f, one) for f, one in usual.items()})]

    def _frozen(self, seconds: float) -> list[Candidate]:
        """Each encoder, on as much text as is worth it, from the cheapest to the first too slow."""
        split, named = self.labelled.split, self.settings.extensions.text_encoder
        documents, options = self.corpus.documents.select(split.train.rows), list[Candidate]()
        topics = set(filter(None, self.corpus.posts(split.train.rows).topics or ()))
        reads_topic = split.has_familiar_topics(self.corpus) or any(
            map(str.isalpha, "".join(topics))
        )
        is_named = (named or AUTO).lower() != AUTO
        if not (lengths := self._lengths(documents.lengths, is_named)):
            self.notes.add("best uses no text encoder, since one would leave most text unread.")
        for encoder in suitable_encoders(named, documents) if lengths else ():
            flags = {"text_encoder": encoder, "topic": reads_topic}
            name = f"frozen {Path(encoder).name}"
            extents = [{"max_tokens": n} for n in lengths]
            if len(split.train) > _SAMPLE:
                extents.insert(0, extents[0] | {"training_posts": _SAMPLE})
            own = [Candidate(name, "quadratic", flags | extent) for extent in extents]
            try:
                is_too_slow = self.seconds(own[0]) > seconds
            except InputError as error:
                if is_named:
                    raise
                self.failures.append(f"Warning: best goes without an encoder: {error}")
                break
            options += own
            if is_too_slow:
                break
        return [
            one for one in options if not one.estimator(self.settings).obstacle(self.corpus, split)
        ]

    def _lengths(self, lengths: np.ndarray, is_named: bool) -> list[int]:
        if asked := self.settings.classifier.max_tokens:
            return [asked]
        every = sorted({FEWEST_TOKENS_READ, min(tokens_to_read(lengths, None), _LONGEST_READ)})
        return [most for most in every if is_named or share_cut(lengths, most) <= _MOST_CUT]

    def _tuned(self, frozen: Sequence[Candidate]) -> Iterator[Candidate]:
        """The ways of fine-tuning, the most promising first."""
        split = self.labelled.split
        epochs, batch_size = (3, 16) if len(split.train) < _FEW_POSTS else (2, 32)
        flags = {"finetune": True, "finetune_epochs": epochs, "batch_size": batch_size}
        flags |= {"class_weights": split.metric.name != "accuracy"}
        for one in (one for one in reversed(frozen) if "training_posts" not in one.flags):
            for runs in range(min(_MOST_TUNED_RUNS, self.seeds), 0, -1):
                yield Candidate(
                    "fine-tuned", "ling", {**one.flags, **flags, "dropout": 0.1, "seeds": runs}
                )
