"""A first pass over the posts, for a model whose answers depend on the authors' other posts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.data.copies import TextDigests
from jaxsocial.data.new_posts import NewPosts
from jaxsocial.data.reads import Reads
from jaxsocial.estimators.beliefs import Beliefs
from jaxsocial.estimators.ensemble.stacked_model import rung_in
from jaxsocial.estimators.table import TEXT
from jaxsocial.runtime.progress import Notes, progress_bar
from jaxsocial.serving.loaded import Loaded


class FirstPass(NamedTuple):
    beliefs: Beliefs | None
    # For each part: what its copies share, and its text models' answers, which may be costly.
    parts: list[dict[str, Any]]


def read_first(loaded: Loaded, new: NewPosts, timelines: Sequence[NewPosts]) -> FirstPass:
    """Applies the text rung to every post. It keeps a few numbers for each, and no text."""
    text_rung, reads_topic = rung_in(loaded.model, TEXT), Reads.TOPIC in loaded.model.reads
    tables = replace(new, notes=Notes(quiet=True)), *timelines  # the second pass has the notes
    beliefs, digests, memos, ends = [], [], [], [0]
    with progress_bar("reading the authors' posts", None, "post") as bar:
        for posts in (part.posts for table in tables for part in table.parts(None, reads_topic)):
            ends.append(ends[-1] + len(posts))
            # Row numbers stand in for now, since a cut copy may come before its original.
            read = loaded.read(posts)._replace(fingerprints=np.arange(*ends[-2:]))
            beliefs.append(Beliefs.of(read, loaded.mean_of(text_rung, read)))
            digests.append(TextDigests.of(posts))
            memos.append(read.memo)
            bar.update(len(posts))
    fingerprints = TextDigests(*map(np.concatenate, zip(*digests, strict=True))).fingerprints()
    joined = Beliefs.joined(beliefs)
    joined = replace(joined, fingerprints=fingerprints[joined.fingerprints])
    by_part = zip(np.split(fingerprints, ends[1:-1]), memos, strict=True)
    parts = [{"fingerprints": own, "memo": memo} for own, memo in by_part]
    # One post tells nothing about itself, and the model keeps its precomputed sums.
    return FirstPass(joined if ends[-1] > 1 else None, parts)
