"""The `evidence` entry of results.json: does the network help, and how sure is that?"""

from typing import Any

import numpy as np

from jaxsocial.data.reads import Reads
from jaxsocial.estimators.table import AUTHOR, NETWORK, TEXT, reads_of, text_alone
from jaxsocial.evaluation.comparison import SWAPS, holm
from jaxsocial.evaluation.significance import LEVEL
from jaxsocial.graph.agreement import agreement_by_type
from jaxsocial.report.rungs import CONTROL
from jaxsocial.store.outputs import write_csv
from jaxsocial.store.workdir import VERDICT, Workdir
from jaxsocial.study.data import StudyData
from jaxsocial.study.job import StudyJob
from jaxsocial.study.outcomes import Outcomes
from jaxsocial.study.verdict.edge_types import describe_edge_types
from jaxsocial.study.verdict.judgement import judge


def weigh_evidence(job: StudyJob, outcomes: Outcomes) -> dict[str, Any]:
    models, posts = outcomes.models, outcomes.posts
    gains = {
        name: outcomes.gain(models[text_alone(name)].classes, models[name].classes)._asdict()
        for name in job.records
        if Reads.AUTHOR in reads_of(name, job.config.models) and text_alone(name) in models
    }
    for name, p in holm({name: gain["p"] for name, gain in gains.items()}).items():
        gains[name]["p_holm"] = p
    controls = {
        name: outcomes.gain(shuffled.classes, models[name].classes)._asdict()
        | {"test": [outcomes.metric(posts.labels, run) for run in shuffled.classes]}
        | {"edges_kept": outcomes.edges_kept}
        for name, shuffled in outcomes.controls.items()
    }
    return {
        **judge(job, outcomes),
        "bootstrap": {"resamples": SWAPS, "authors": len({*posts.authors}), "level": LEVEL},
        "gains": gains,
        "controls": controls,
        "links": _links(job.data) if outcomes.rungs else {},
        "edge_types": describe_edge_types(outcomes),
        "authors": _by_seen_authors(outcomes),
        "false_positives": _false_positives(outcomes),
    }


def write_verdict(workdir: Workdir, outcomes: Outcomes) -> None:
    """Writes each test post's label and each rung's prediction, if there is a verdict."""
    posts, classes = outcomes.posts, np.array(outcomes.metric.classes, object)
    if names := [name for name in (TEXT, NETWORK, AUTHOR, CONTROL) if name in outcomes.rungs]:
        answers = (classes[outcomes.rungs[name].answers] for name in names)
        rows = zip(posts.ids, posts.authors, classes[posts.labels], *answers, strict=True)
        workdir.write(
            VERDICT, lambda path: write_csv(path, ("id", "author", "label", *names), rows)
        )


def _links(data: StudyData) -> dict[str, Any]:
    dataset = data.dataset
    topics = np.unique([post.topic or "" for post in dataset.posts], return_inverse=True)[1]
    weights = data.corpus.arc_weights_or_ones
    return agreement_by_type(dataset.graph, weights, dataset.authors, topics, dataset.labels)


def _by_seen_authors(outcomes: Outcomes) -> dict[str, Any]:
    posts = outcomes.posts
    unsigned = np.array([author is None for author in posts.authors])
    groups = {"seen": posts.seen, "unseen": ~posts.seen & ~unsigned, "unknown": unsigned}
    return {
        group: {
            "posts": int(chosen.sum()),
            "test": {
                name: [outcomes.metric(posts.labels[chosen], run) for run in own.classes[:, chosen]]
                for name, own in outcomes.models.items()
            },
        }
        for group, chosen in groups.items()
        if chosen.any()
    }


def _false_positives(outcomes: Outcomes) -> dict[str, Any]:
    """Counts flagged harmless posts, by whether the author has a contact who did harm."""
    flagged, posts = outcomes.metric.flagged_class, outcomes.posts
    if flagged is None or not posts.degrees.any():
        return {}
    harmless = posts.labels != flagged
    groups = {"with": harmless & posts.near_harm, "without": harmless & ~posts.near_harm}
    return {"class": outcomes.metric.classes[flagged]} | {
        group: {
            "posts": int(chosen.sum()),
            "rate": {
                name: float(np.mean(own.classes[:, chosen] == flagged)) if chosen.any() else None
                for name, own in outcomes.models.items()
            },
        }
        for group, chosen in groups.items()
    }
