"""Applies a loaded model to posts, a part at a time, and scores it if they have labels."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.data.new_posts import NewPosts
from jaxsocial.data.reads import Reads
from jaxsocial.data.tables.frames import Frame
from jaxsocial.data.tables.headers import plain
from jaxsocial.data.tables.table import Source
from jaxsocial.errors import InputError
from jaxsocial.evaluation.metrics import Metric, class_scores
from jaxsocial.graph.user_graph import UNKNOWN_USER
from jaxsocial.report.text import ReportTable, as_text
from jaxsocial.runtime.progress import Notes, progress_bar
from jaxsocial.serving import authors, shares, sheet
from jaxsocial.serving.answers import Recorder
from jaxsocial.serving.config import PredictConfig
from jaxsocial.serving.loaded import Loaded
from jaxsocial.serving.other_posts import FirstPass, read_first
from jaxsocial.serving.predictor import Predictor
from jaxsocial.store.outputs import refuse_overwriting, write_csv


class Outcome(NamedTuple):
    rows: list[dict[str, Any]]  # empty if they went to a file
    posts: int
    score: float | None
    notes: list[str]
    summary: str


def predict(
    loaded: Loaded,
    config: PredictConfig,
    posts: Source,
    edges: Source | None,
    timelines: Source | None,
    keeps_rows: bool,
) -> Outcome:
    """Applies the model, and writes the files that `config` names."""
    asked, classes = config.findings, loaded.metric.classes
    notes = Notes()
    output, of_authors, of_shares = _files(config, posts, edges, timelines)
    for remark in loaded.remarks:
        notes.add(remark)
    new = NewPosts(posts, config.tables, loaded.saved.job, notes)
    pools_posts = Reads.OTHER_POSTS in loaded.model.reads
    if pools_posts or new.reading.edge_columns or new.reading.mentions or asked.changes():
        new = replace(new, source=_rereadable(posts))
    past = [replace(new, source=_rereadable(timelines), role="timelines")] if timelines else []
    if past and not pools_posts:
        notes.add(f"Warning: {loaded.name} does not pool an author's posts, such as --timelines.")
    grouping = shares.Grouping.of(asked.group_by, new, classes) if of_shares else None
    loaded = loaded.with_edges(
        edges,
        [table.table() for table in (new, *past)],
        new.reading,
        notes,
        bool(new.given.edge_columns),
    )
    kept = _kept_columns(asked.keep_columns, new)
    first = read_first(loaded, new, past) if pools_posts else FirstPass(None, [])
    predictor = Predictor(loaded, config, notes, first.beliefs)
    recorder = Recorder(classes, loaded.names, bool(of_authors or of_shares or asked.to_label))
    counts, group = Counter[str](), grouping and grouping.column

    def predicted() -> Iterator[Sequence[Any]]:
        with progress_bar("predicting", None, "post") as bar:
            for part in new.parts(classes, predictor.reads_topic, [*kept, *filter(None, [group])]):
                applied = predictor.apply(part.posts, first.parts.pop(0) if first.parts else {})
                recorder.add(part.posts, applied, part.cells[group] if group else None)
                nodes = loaded.nodes_of(post.author for post in part.posts)
                counts.update(
                    posts=len(part.posts),
                    seen=int(applied.is_seen.sum()),
                    unknown_authors=int(np.sum(nodes == UNKNOWN_USER)) if loaded.users else 0,
                    without_topic=sum(post.topic is None for post in part.posts),
                )
                bar.update(len(part.posts))
                yield from zip(*applied.columns, *map(part.cells.get, kept), strict=True)  # type: ignore[arg-type]

    header, rows, encoding = _with_kept(predictor.header, kept), predicted(), "utf-8"
    if asked.to_label:
        deque(rows, maxlen=0)  # runs the predictions, for the recorder
        header, chosen = sheet.sheet_of(asked.to_label, recorder, loaded, new, kept)
        # Without a byte order mark, Excel garbles the texts, and saves them so.
        rows, encoding = iter(chosen), "utf-8" if str(chosen).isascii() else "utf-8-sig"
    listed = []
    if output:
        write_csv(output, header, rows, encoding)
    elif keeps_rows:
        listed = [dict(zip(header, row, strict=True)) for row in rows]
    else:
        deque(rows, maxlen=0)
    answers = recorder.answers().distinct()[1]
    confusion = answers.confusion(len(classes))
    _note_counts(counts, predictor, notes, int(answers.is_labelled.sum()), int(confusion.sum()))
    tables = [_score_table(loaded.metric, confusion)] if confusion.any() else []
    made = [f"{counts['posts']:,} predictions" + (f": {output}" if output else ".")]
    if asked.to_label:
        made = [f"Posts to label: {output}"]
    if of_authors:
        made.append(authors.write_authors(of_authors, answers, recorder.authors, predictor, notes))
    if of_shares and grouping:
        groups = grouping.groups([*recorder.groups])
        grouped = recorder.answers().distinct(in_each_group=True)[1]
        tables.append(shares.write_shares(of_shares, grouped, groups, loaded, notes))
        made.append(f"Shares: {', '.join(map(str, shares.files_of(of_shares)))}")
    score = loaded.metric.of_confusion(confusion) if confusion.any() else None
    summary = "\n\n".join(filter(None, [as_text(tables), "\n".join(made)]))
    return Outcome(listed, counts["posts"], score, notes.lines, summary)


def _rereadable(source: Source) -> Source:
    is_iterator = isinstance(source, Frame) and isinstance(source.rows, Iterator)
    return source._replace(rows=[*source.rows]) if is_iterator else source  # type: ignore[union-attr]


def _files(config: PredictConfig, *sources: Source | None) -> list[Path | None]:
    """Returns the paths of --output, --authors and --shares, and refuses a user's own file."""
    named = config.output, config.findings.authors, config.findings.shares
    files = [Path(name).expanduser() if name else None for name in named]
    if len({file.resolve() for file in files if file}) < sum(map(bool, files)):
        raise InputError("--output, --authors and --shares must name different files.")
    inputs = [source for source in sources if isinstance(source, Path)]
    if output := files[0]:
        start = sheet.START if config.findings.to_label else "id,prediction,"
        refuse_overwriting(output, start, inputs)
    for table, flag, writer in ((files[1], "authors", authors), (files[2], "shares", shares)):
        for file in writer.files_of(table) if table else ():
            refuse_overwriting(file, writer.START if file == table else "", inputs, flag)
    return files


def _kept_columns(asked: Sequence[str] | None, posts: NewPosts) -> list[str]:
    """Returns --keep_columns as the input spells them, without the id, which is always there."""
    written = {plain(name): name for name in posts.column_names} if asked else {}
    names = written if asked == ("all",) else dict.fromkeys(map(plain, asked or ()))
    return [written.get(name, name) for name in names if name != "id"]


def _with_kept(header: Sequence[str], kept: Sequence[str]) -> list[str]:
    joined = list(header)
    for name in kept:
        while plain(name) in map(plain, joined):
            name = f"input_{name}"
        joined.append(name)
    return joined


def _note_counts(
    counts: Counter[str], predictor: Predictor, notes: Notes, labelled: int, scored: int
) -> None:
    of_all = f"of {counts['posts']:,} posts"
    if predictor.reads_topic and counts["without_topic"]:
        notes.add(
            f"Warning: the model reads a post's topic, and {counts['without_topic']:,} {of_all} "
            "have none. --topic_column names their column."
        )
    if counts["seen"]:
        notes.add(
            f"{counts['seen']:,} {of_all} have the text of a training or validation post. "
            "They are marked seen_in_training, and no score counts them."
        )
    elif scored and not predictor.loaded.trained_texts:
        notes.add(
            "Warning: this model is from jaxsocial 0.2.0, and cannot tell its training "
            "posts, which inflate a score. A model in a new --workdir records them."
        )
    if labelled > scored:
        notes.add(
            f"{labelled - scored:,} labelled posts are not scored: they were seen in training or "
            "chosen by uncertainty, or their labels tie."
        )
    if counts["unknown_authors"]:
        notes.add(
            f"{counts['unknown_authors']:,} {of_all} have no author whom the model knows, and "
            "are judged by their texts. --author_column names authors; --edges places new ones."
        )


def _score_table(metric: Metric, confusion: np.ndarray) -> ReportTable:
    scores = np.transpose(class_scores(confusion))
    rows = [
        [label, f"{confusion[number].sum():,}", *(f"{score:.3f}" for score in scores[number])]
        for number, label in enumerate(metric.classes)
    ]
    score, posts = metric.of_confusion(confusion), confusion.sum()
    title = f"{metric.title}: {score:.3f}, on {posts:,} new posts with a label"
    return ReportTable(title, rows, ("Class", "Posts", "Precision", "Recall", "F1"))
