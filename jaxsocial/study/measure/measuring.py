"""`measure`: estimates class shares from a pile, its edges and the filled sheets."""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from jaxsocial.data.baseline import read_guesses
from jaxsocial.data.chances import labelled_posts
from jaxsocial.data.config import DataConfig
from jaxsocial.data.corpus import Corpus
from jaxsocial.data.dataset import Post
from jaxsocial.data.documents import Documents
from jaxsocial.data.groups import Grouping
from jaxsocial.data.network import read_network
from jaxsocial.data.new_posts import NewPosts
from jaxsocial.data.pile import Pile, PileBuilder
from jaxsocial.data.posts import read_timelines, with_plain_authors
from jaxsocial.data.reads import Reads
from jaxsocial.data.tables.frames import rereadable
from jaxsocial.data.tables.table import Source
from jaxsocial.data.tokens import Tokenizer
from jaxsocial.errors import InputError
from jaxsocial.estimators.ensemble.cross_fitting import FOLDS
from jaxsocial.estimators.ensemble.features import Features, features_of
from jaxsocial.report.share_page import Measurement
from jaxsocial.runtime.allocator import pausing_collection
from jaxsocial.runtime.progress import Notes, progress_bar
from jaxsocial.serving.shares import Counting, sample_command, sample_of, sampled_shares
from jaxsocial.study.measure.config import MeasureConfig
from jaxsocial.study.measure.reading import classes_of, posts_of, tables_of
from jaxsocial.study.measure.writing import folder_of, write_measurement

_OF_TIES = "count for each side in part"


def measure_shares(
    config: MeasureConfig, frames: Mapping[str, Source], notes: Notes
) -> Measurement:
    """Estimates the shares, and writes them into the workdir."""
    folder, unit = folder_of(config), config.groups.unit
    tables = {role: rereadable(one) for role, one in tables_of(config, frames, notes).items()}
    reader, classes = posts_of(config, tables["posts"], notes), classes_of(config)
    sheets = reader.sheets(tables.get("labelled"), classes)
    pile, posts = read_pile(reader, classes, config)
    sheets.recognise(posts)
    classes = classes or sorted(pile.votes.labels | sheets.votes.labels)
    labelled = labelled_posts(pile, sheets, classes, bool(config.assume), notes)
    if not labelled.labels[labelled.drawn].any():
        raise InputError(
            "no label has a known chance of being drawn. Draw a sample with "
            f"`{sample_command(Path(config.data) if config.data else reader.source)}`, fill it in, "
            "and give it as --labelled. If your labels are a random sample, say so with "
            "--assume=random_sample."
        )
    if len(classes) < 2:
        raise InputError(f"every label is {classes[0]}. Name the others with --classes or --task.")
    agreement = " ".join(
        one.summary(of_ties=_OF_TIES) for one in (sheets.votes, pile.votes)
    ).strip()
    if agreement:
        notes.add(agreement)
    features = {}
    if baseline := frames.get("baseline") or (
        config.baseline and Path(config.baseline).expanduser()
    ):
        guesses = read_guesses(baseline, posts, classes, data_config(config), notes)
        features["another model's labels"] = Features.of(guesses)
    features = features_of(corpus_of(posts, tables, data_config(config), notes)) | features
    sample = sample_of(pile, labelled, [*features.values()], unit, notes)
    counting = Counting(pile, unit, sample.predictions.argmax(axis=1), classes)
    overall = counting.from_sample(sample, np.arange(len(pile))).shares
    if not overall:
        raise InputError("no labelled post stands for the others. Fill in more of the sheet.")
    measurement = Measurement(
        name=Path(config.data).resolve().name if config.data else "data frame",
        classes=classes,
        unit=unit,
        sample=sample,
        overall=overall,
        estimates=sampled_shares(counting, sample, notes),
        period=pile.period,
        drawn=labelled.drawn,
        predictors=[*features] if np.ptp(sample.predictions, axis=0).any() else [],
        folds=FOLDS,
        deleted=pile.deleted,
        agreement=agreement,
        assumes_random=bool(config.assume),
    )
    write_measurement(folder, measurement, pile, posts, sheets, reader, notes)
    return measurement


@pausing_collection()
def read_pile(
    reader: NewPosts, classes: Sequence[str], config: MeasureConfig
) -> tuple[Pile, list[Post]]:
    grouping = Grouping.of(config.groups.group_by, reader)
    builder, rows = PileBuilder(grouping), []
    with progress_bar("reading", None, "post") as bar:
        for part in reader.parts(classes, columns=grouping.columns):
            builder.add(part)
            rows += part.posts
            bar.update(len(part.posts))
    pile = builder.pile(config.groups.unit, config.tables.case_sensitive_ids, reader.notes)
    return pile, [rows[row] for row in pile.rows.tolist()]


def data_config(config: MeasureConfig) -> DataConfig:
    """Returns the settings with which `run` would read the same tables, with no split."""
    flags = config.tables.changes() | {"time_column": None, "time_format": None}
    return DataConfig.of({**flags, "task": config.task, "data": config.data or "data frame"})


@pausing_collection()
def corpus_of(
    posts: list[Post], tables: Mapping[str, Source], config: DataConfig, notes: Notes
) -> Corpus:
    """Tokenises the pile and any timelines, and reads the edges."""
    tables = {role: table for role, table in tables.items() if role != "labelled"}
    past = (
        read_timelines(tables["timelines"], config, notes, False) if "timelines" in tables else []
    )
    posts, past = with_plain_authors(posts, past, tables["posts"].name, config, notes)
    authors = {post.author for post in posts if post.author}
    graph = read_network(tables, authors, past, None, config, notes, Reads.GRAPH).graph
    if not graph.edge_count:
        notes.add("There are no edges, so only the texts and their authors predict the labels.")
    texts = (post.text for post in itertools.chain(posts, past))
    with progress_bar("tokenising", len(posts) + len(past), "post", texts) as counted:
        documents = Documents.from_texts(counted, Tokenizer(keep_hashtags=True))
    nodes = graph.nodes_of(post.author for post in itertools.chain(posts, past))
    return Corpus(documents, nodes, graph, len(posts))
