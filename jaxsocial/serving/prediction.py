"""Applies a loaded model to posts, a part at a time, and scores it if they have labels."""

from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.data.groups import Grouping
from jaxsocial.data.new_posts import NewPosts
from jaxsocial.data.pile import PileBuilder
from jaxsocial.data.reads import Reads
from jaxsocial.data.tables.frames import rereadable
from jaxsocial.data.tables.headers import plain
from jaxsocial.data.tables.table import Source
from jaxsocial.errors import InputError
from jaxsocial.evaluation.metrics import Metric, class_scores
from jaxsocial.graph.user_graph import UNKNOWN_USER
from jaxsocial.report.share_tables import shares_table
from jaxsocial.report.text import ReportTable, as_text
from jaxsocial.runtime.progress import Notes, progress_bar
from jaxsocial.serving import authors, shares, sheet
from jaxsocial.serving.answers import Answers, Recorder
from jaxsocial.serving.config import PredictConfig
from jaxsocial.serving.loaded import Loaded
from jaxsocial.serving.model_shares import model_shares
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
    loaded: Loaded, config: PredictConfig, tables: Mapping[str, Source], keeps_rows: bool
) -> Outcome:
    """Applies the model to `tables["posts"]`, and writes the files that `config` names."""
    asked, classes, job = config.findings, loaded.metric.classes, loaded.saved.job
    notes = Notes()
    output, of_authors, of_shares = _files(config, *tables.values())
    for remark in loaded.remarks:
        notes.add(remark)
    new = NewPosts(tables["posts"], config.tables, job.reading, notes, job.rules)
    pools_posts = Reads.OTHER_POSTS in loaded.model.reads
    if pools_posts or new.reading.edge_columns or new.reading.mentions or asked.changes():
        new = replace(new, source=rereadable(new.source))
    timelines = tables.get("timelines")
    past = [replace(new, source=rereadable(timelines), role="timelines")] if timelines else []
    if past and not pools_posts:
        notes.add(f"Warning: {loaded.name} does not pool an author's posts, such as --timelines.")
    sheets, grouping = (
        new.sheets(tables.get("labelled"), classes),
        Grouping.of(asked.design.group_by, new),
    )
    builder = PileBuilder(grouping) if of_shares or asked.to_label else None
    loaded = loaded.with_edges(
        tables.get("edges"),
        [table.table() for table in (new, *past)],
        new.reading,
        notes,
        bool(new.given.edge_columns),
    )
    kept = new.kept_columns(asked.keep_columns)
    first = read_first(loaded, new, past) if pools_posts else FirstPass(None, [])
    predictor = Predictor(loaded, config, notes, first.beliefs)
    recorder, counts = Recorder(classes, loaded.names, bool(of_authors or builder)), Counter[str]()

    def predicted() -> Iterator[Sequence[Any]]:
        with progress_bar("predicting", None, "post") as bar:
            for part in new.parts(classes, predictor.reads_topic, [*kept, *grouping.columns]):
                applied = predictor.apply(part.posts, first.parts.pop(0) if first.parts else {})
                sheets.recognise(part.posts)
                recorder.add([*map(sheets.applied, part.posts)], applied)
                if builder:
                    builder.add(part)
                nodes = loaded.nodes_of(post.author for post in part.posts)
                counts.update(
                    posts=len(part.posts),
                    seen=int(applied.is_seen.sum()),
                    unknown_authors=int(np.sum(nodes == UNKNOWN_USER)) if loaded.users else 0,
                    without_topic=sum(post.topic is None for post in part.posts),
                )
                bar.update(len(part.posts))
                yield from zip(*applied.columns, *map(part.cells.get, kept), strict=True)  # type: ignore[arg-type]

    header, listed = _with_kept(predictor.header, kept), []
    if asked.to_label or not (output or keeps_rows):
        deque(predicted(), maxlen=0)  # runs the predictions, for the recorder
    elif output:
        write_csv(output, header, predicted())
    else:
        listed = [dict(zip(header, row, strict=True)) for row in predicted()]
    recorded = recorder.answers()
    answers = recorded.distinct()
    confusion = answers.confusion(len(classes))
    _note_counts(counts, predictor, notes, int(answers.is_labelled.sum()), int(confusion.sum()))
    shown = [_score_table(loaded.metric, confusion)] if confusion.any() else []
    made = [f"{counts['posts']:,} predictions" + (f": {output}" if output else ".")]
    if builder:
        pile = builder.pile(asked.design.unit, not job.ids_are_handles, notes)
        of_pile = recorded.select(pile.rows)
    if asked.to_label:
        leanings = _sure_of_held_out(of_pile, recorder.authors, loaded)
        drawn = sheet.draw_posts(pile, sheets, asked.to_label, asked.design, notes, leanings)
        to_label = sheet.sheet_of(drawn, new, kept)
        listed, made = to_label.records, [f"Posts to label: {output}"]
        if output:
            to_label.write(output, classes)
    if of_authors:
        made.append(authors.write_authors(of_authors, answers, recorder.authors, predictor, notes))
    if of_shares:
        counting = shares.Counting(pile, asked.design.unit, of_pile.answers, classes)
        estimates = model_shares(counting, of_pile, sheets, asked.assume, loaded, new)
        shares.write_shares(of_shares, estimates, classes, pile.period)
        shown.append(shares_table(estimates, classes, counting.unit))
        made.append(f"Shares: {', '.join(map(str, shares.files_of(of_shares)))}")
    score = loaded.metric.of_confusion(confusion) if confusion.any() else None
    summary = "\n\n".join(filter(None, [as_text(shown), "\n".join(made)]))
    return Outcome(listed, counts["posts"], score, notes.lines, summary)


def _files(config: PredictConfig, *sources: Source) -> list[Path | None]:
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


def _sure_of_held_out(answers: Answers, authors: Sequence[str], loaded: Loaded) -> np.ndarray:
    """Returns the probabilities, with no doubt about authors whose labels could not train."""
    trained, key_of = loaded.trained_texts, loaded.names.key_of
    held_out = set(map(key_of, trained.held_out_authors if trained else ()))
    is_held_out = np.array([*(key_of(author) in held_out for author in authors), False])
    certain = np.eye(answers.probabilities.shape[1])[answers.answers]
    return np.where(is_held_out[answers.authors, None], certain, answers.probabilities)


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
