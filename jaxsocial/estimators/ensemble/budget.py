"""Plans the slower candidates of `best` from counts, and no clock, so that a command repeats."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.documents import FEWEST_TOKENS_READ, share_cut, tokens_to_read
from jaxsocial.errors import InputError
from jaxsocial.estimators.config import ModelsConfig
from jaxsocial.estimators.ensemble.candidates import Candidate
from jaxsocial.estimators.ensemble.folds import FoldedSplit
from jaxsocial.estimators.table import BEST, NETWORK
from jaxsocial.estimators.text_encoders import AUTO, suitable_encoders
from jaxsocial.runtime import hosts
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.training.context import Context

# For starting, reading, stacking and the report.
_SECONDS_PER_COMMAND, _SECONDS_PER_TOKEN_OR_EDGE = 20, 3e-6
_FOR_WALKS = 0.25  # of the budget
# Fewer labels cannot show that an encoder, or a larger one, is worth its download and its disk.
_LEAST_FOR_ENCODER, _LEAST_FOR_LARGER_ENCODER = 100, 500
_LONGEST_READ, _MOST_CUT = 256, 0.5  # tokens of a post, and the share of the text left unread
_SAMPLE = 30_000  # training posts, for an encoder that is too slow on all
_LEAST_TO_TUNE, _FEW_POSTS = 2000, 5000
_MOST_TUNED_RUNS = 3
_AUTHOR_EPOCHS, _MOST_WALK_EPOCHS = 5000, 10  # node2vec's epochs times the authors, and alone


@dataclass(frozen=True)
class Planner:
    settings: ModelsConfig
    corpus: Corpus
    split: FoldedSplit
    context: Context
    _notes: list[str] = field(default_factory=list)
    _failures: list[str] = field(default_factory=list)  # the encoders that could not be fetched
    _seconds: dict[str, float] = field(default_factory=dict)

    def affordable(self, quick: Sequence[Candidate]) -> list[Candidate]:
        """Leaves `characters` out if it overruns the budget. The other quick ones always run."""
        others = [one for one in quick if one.name != "characters"]
        if len(others) == len(quick) or self.seconds_left(quick) >= 0:
            return [*quick]
        needed = self.settings.extensions.budget_minutes - self.seconds_left(quick) / 60
        self.context.notes.add(
            f"best goes without characters, which needs --budget_minutes={np.ceil(needed):.0f}."
        )
        return others

    def seconds_left(self, candidates: Sequence[Candidate]) -> float:
        """Estimates what a whole command with these candidates leaves of the budget."""
        corpus, types = self.corpus, len(self.corpus.graph.types)
        size = len(corpus.documents.tokens) + corpus.graph.edge_count
        # The verdict fits the network's quick models for the control, and for each type of edge.
        network = [one for one in candidates if one.rung == NETWORK and one.name != "walks"]
        again = sum(map(self.seconds, network)) * (1 + types * (types > 1))
        spent = _SECONDS_PER_COMMAND + size * _SECONDS_PER_TOKEN_OR_EDGE + again
        return (
            60 * self.settings.extensions.budget_minutes
            - spent
            - sum(map(self.seconds, candidates))
        )

    def stored_plan(self, quick: Sequence[Candidate]) -> tuple[list[Candidate], bool]:
        """Returns the slower candidates, and whether a failed download has left some out.

        A whole plan is stored, so that the job carries on with it on another machine.
        """
        budget, seeds = self.settings.extensions.budget_minutes, len(self.context.seeds)
        place = self.context.runner.store.at(BEST).at("plan", budget, seeds)
        if stored := place.load():
            plan = stored.description
        else:
            slower = [[one.name, one.description()] for one in self.slower(quick)]
            own = {"slower": slower, "notes": self._notes, "failures": self._failures}
            if not (plan := hosts.on_leader(lambda: own))["failures"]:
                place.save(Checkpoint(plan, {}))
        for note in (*plan["notes"], *plan["failures"]):
            self.context.notes.add(note)
        return [Candidate(name, **rest) for name, rest in plan["slower"]], bool(plan["failures"])

    def slower(self, quick: Sequence[Candidate]) -> list[Candidate]:
        """Lists the candidates that fit beside the `quick` ones, the most worthwhile first."""
        budget = 60 * self.settings.extensions.budget_minutes
        walks = [
            *self._fitting(self._walks(quick), min(_FOR_WALKS * budget, self.seconds_left(quick)))
        ]
        left = self.seconds_left([*quick, *walks])
        options = self._frozen(left)
        frozen = list(itertools.islice(self._fitting(options[::-1], left), 1))
        left -= sum(map(self.seconds, frozen))
        if options and not frozen:
            self._notes.append(
                f"best goes without {options[0].name}, which would take about "
                f"{self.seconds(options[0]) / 60:.1f} of its --budget_minutes."
            )
        if frozen and frozen[0].name != options[0].name:  # the smallest shows if it is worth it
            frozen[:0] = self._fitting(options[:1], left)
            left -= sum(map(self.seconds, frozen[:-1]))
        is_tunable = frozen and len(self.split.train) >= _LEAST_TO_TUNE
        tuned = itertools.islice(self._fitting(self._tuned(options), left), 1) if is_tunable else ()
        return [*frozen[:1], *walks, *frozen[1:], *tuned]

    def seconds(self, candidate: Candidate) -> float:
        """Estimates a candidate's time, and only once, since that may take a download."""
        if (key := repr(candidate)) not in self._seconds:
            split, flags = self.split, candidate.flags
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
        epochs = np.clip(_AUTHOR_EPOCHS // len(np.unique(self.split.nodes)), 1, _MOST_WALK_EPOCHS)
        usual, given = {"n2v_length": 40, "n2v_epochs": int(epochs)}, self.settings.changes()
        return [Candidate("walks", "walks", {f: given.get(f, one) for f, one in usual.items()})]

    def _frozen(self, seconds: float) -> list[Candidate]:
        """Lists the frozen encoders, from the cheapest to the first that is too slow."""
        split, named = self.split, self.settings.extensions.text_encoder
        documents, options = self.corpus.documents.select(split.train.rows), list[Candidate]()
        topics = set(filter(None, self.corpus.posts(split.train.rows).topics or ()))
        reads_topic = split.has_familiar_topics(self.corpus) or any(
            map(str.isalpha, "".join(topics))
        )
        is_named = (named or AUTO).lower() != AUTO
        if not (lengths := self._lengths(documents.lengths, is_named)):
            self._notes.append("best uses no text encoder, since one would leave most text unread.")
        encoders = suitable_encoders(named, documents) if lengths else []
        if not is_named and len(split.rows) < _LEAST_FOR_LARGER_ENCODER:
            encoders = encoders[: len(split.rows) >= _LEAST_FOR_ENCODER]
            self._notes.append(
                f"best tries a text encoder from {_LEAST_FOR_ENCODER} training and validation "
                f"posts on, and a larger one from {_LEAST_FOR_LARGER_ENCODER}. --text_encoder "
                "names one for any number."
            )
        for encoder in encoders:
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
                self._failures.append(f"Warning: best goes without an encoder: {error}")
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
        """Yields the ways of fine-tuning, the most promising first."""
        split = self.split
        epochs, batch_size = (3, 16) if len(split.train) < _FEW_POSTS else (2, 32)
        flags = {"finetune": True, "finetune_epochs": epochs, "batch_size": batch_size}
        flags |= {"class_weights": split.metric.name != "accuracy"}
        for one in (one for one in reversed(frozen) if "training_posts" not in one.flags):
            for runs in range(min(_MOST_TUNED_RUNS, len(self.context.seeds)), 0, -1):
                yield Candidate(
                    "fine-tuned", "ling", {**one.flags, **flags, "dropout": 0.1, "seeds": runs}
                )
