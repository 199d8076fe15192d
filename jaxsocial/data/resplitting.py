"""The splits that a flag asks for: by author, by time, and the folds of a cross-validation."""

import hashlib
from collections import Counter
from collections.abc import Sequence

from jaxsocial.data.config import DataConfig
from jaxsocial.data.dataset import Post
from jaxsocial.data.times import seconds_of
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes

Group = tuple[bool, str]


def resplit(
    posts: list[Post], timelines: list[Post], config: DataConfig, notes: Notes
) -> tuple[list[Post], list[Post]]:
    """In place of any splits that the posts have. Their labels play no part."""
    if config.split == "time":
        return _by_time(posts, timelines, config.reading.time_format, notes)
    if all(post.author is None for post in posts):
        raise InputError("--split=author and --folds need authors, and no post has one.")
    sizes = Counter(map(_group, posts))
    groups = sorted(
        sizes, key=lambda g: hashlib.sha256(f"{config.data_seed} {g}".encode()).digest()
    )
    if config.folds:
        folds = _folds(groups, sizes, config.folds)
        test = {group for group in groups if folds[group] == (config.fold or 1) - 1}
    else:
        test = _first(groups, sizes, len(posts) / 10)
    others = [group for group in groups if group not in test]
    validation = _first(others, sizes, sum(sizes[group] for group in others) / 9)
    if len(validation) == len(others) or not test:
        raise InputError(f"{len(groups):,} authors are too few to keep them apart in the splits.")
    splits = dict.fromkeys(validation, "validation") | dict.fromkeys(test, "test")
    notes.add("The posts are split by author: no author is in two splits.")
    return [post._replace(split=splits.get(_group(post), "train")) for post in posts], timelines


def _group(post: Post) -> Group:
    return post.author is None, post.author or post.id


def _first(groups: Sequence[Group], sizes: Counter[Group], posts: float) -> set[Group]:
    taken, total = set(), 0
    for group in groups:
        if total >= posts:
            break
        taken.add(group)
        total += sizes[group]
    return taken


def _folds(groups: Sequence[Group], sizes: Counter[Group], count: int) -> dict[Group, int]:
    """The most prolific authors are placed first, each in the fold that is smallest so far."""
    if len(groups) < count:
        raise InputError(f"--folds={count} is more than the {len(groups):,} authors.")
    totals, folds = [0] * count, {}
    for group in sorted(groups, key=lambda group: -sizes[group]):
        folds[group] = totals.index(min(totals))
        totals[folds[group]] += sizes[group]
    return folds


def _by_time(
    posts: list[Post], timelines: list[Post], time_format: str | None, notes: Notes
) -> tuple[list[Post], list[Post]]:
    """Posts of one moment share a split."""
    dated = [post for post in timelines if post.time]
    seconds = seconds_of([*posts, *dated], time_format)
    times, distinct = sorted(seconds[: len(posts)]), sorted(set(seconds[: len(posts)]))
    if len(distinct) < 3:
        raise InputError("--split=time needs posts of at least three different times.")
    test = max(times[len(times) * 9 // 10], distinct[2])
    validation = max(
        min(times[len(times) * 8 // 10], distinct[distinct.index(test) - 1]), distinct[1]
    )
    past = [post for post, at in zip(dated, seconds[len(posts) :], strict=True) if at < validation]
    written = dict(zip(seconds, (post.time for post in posts), strict=False))
    notes.add(
        f"The posts are split by time: training begins at {written[times[0]]}, validation at "
        f"{written[validation]}, and the test at {written[test]}."
    )
    if timelines:
        notes.add(
            f"{len(dated) - len(past):,} timeline posts are later than the training posts, and are "
            f"left out. {len(timelines) - len(dated):,} have no time, and are kept."
        )
    return [
        post._replace(split="train" if at < validation else "validation" if at < test else "test")
        for post, at in zip(posts, seconds, strict=False)
    ], past + [post for post in timelines if not post.time]
