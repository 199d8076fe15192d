"""Splits by time (--split=time), so that nothing later than the training posts is trained on."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from jaxsocial.data.config import DataConfig
from jaxsocial.data.dataset import Post
from jaxsocial.data.splitting import LEFT_OUT, TEST, numbered_texts, with_parts
from jaxsocial.data.times import seconds_of
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes

_STAGES_OF_TEST = 4


class Period(NamedTuple):
    """The times, in seconds, at which training ends and at which the test posts were written."""

    end_of_training: float
    test: np.ndarray  # of each test post, in the corpus's order
    examples: Sequence[str]  # the posts' times as written, which show how to read a date

    def stages(self) -> Iterator[tuple[np.ndarray, float]]:
        """Yields the test posts in chronological groups: their positions and their first time."""
        for stage in np.array_split(np.argsort(self.test, kind="stable"), _STAGES_OF_TEST):
            if len(stage):
                yield np.sort(stage), self.test[stage[0]]


def split_by_time(
    posts: list[Post], timelines: list[Post], config: DataConfig, notes: Notes
) -> tuple[list[Post], list[Post], Period]:
    """Splits 80/10/10 by time. Equal times share a split, and a text stays in its earliest one."""
    dated = [post for post in timelines if post.time]
    both = [*posts, *dated]
    written = [post.time or "" for post in both]
    names = (f"the post {post.id or post.text[:40]}" for post in both)
    seconds, of_dated = np.split(
        seconds_of(written, names, config.reading.time_format), [len(posts)]
    )
    times, distinct = np.sort(seconds), np.unique(seconds)
    if len(distinct) < 3:
        raise InputError("--split=time needs posts of at least three different times.")
    test = max(times[len(times) * 9 // 10], distinct[2])
    validation = max(min(times[len(times) * 8 // 10], distinct[distinct < test][-1]), distinct[1])
    first = [written[np.argmax(seconds == at)] for at in (times[0], validation, test)]
    notes.add(
        f"The posts are split by time: training begins at {first[0]}, validation at {first[1]}, "
        f"and the test at {first[2]}."
    )
    past = list(itertools.compress(dated, of_dated < validation))
    if timelines:
        notes.add(
            f"{len(dated) - len(past):,} timeline posts are later than the training posts, and are "
            f"left out. {len(timelines) - len(dated):,} have no time, and are kept."
        )
    parts, texts = np.digitize(seconds, [validation, test]), numbered_texts(posts)
    earliest = np.full(len(posts), TEST)
    np.minimum.at(earliest, texts, parts)
    parts[parts > earliest[texts]] = LEFT_OUT
    period = Period(seconds[seconds < validation].max(), seconds[parts == TEST], written)
    return with_parts(posts, parts, notes), past + [p for p in timelines if not p.time], period
