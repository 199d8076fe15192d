"""Train classifiers of posts, and print whether the authors' network helps."""

from collections.abc import Sequence

from jaxsocial.cli.command import run_command
from jaxsocial.cli.help import Usage
from jaxsocial.runtime.allocator import importing
from jaxsocial.study.config import StudyConfig

_USAGE = Usage(
    __doc__,
    examples=[
        "jaxsocial run --task=hate --encoder=gat --data=posts.csv --edges=follows.csv",
        "jaxsocial run --task=stance --encoder=best --data=convote_unseen --workdir=study",
    ],
    first_flags=[
        "data",
        "edges",
        "task",
        "encoder",
        "workdir",
        "text_column",
        "label_column",
        "author_column",
        "label_map",
        "split",
        "seeds",
        "word_vectors",
    ],
)


def main(arguments: Sequence[str]) -> int:
    return run_command(_USAGE, StudyConfig, _study, arguments)


def _study(config: StudyConfig) -> None:
    # Imported late, so that --help and a wrong flag answer at once.
    with importing():
        from jaxsocial.cli.job import joined_job
        from jaxsocial.report.study_tables import study_tables
        from jaxsocial.study.classify import run_study

    with joined_job(config.runtime) as reports:
        results, workdir = run_study(config)
    if reports:
        print(f"{study_tables(results)}\n\nResults, predictions and checkpoints: {workdir}")
        if config.report:
            print(f"Report: {workdir / 'report.html'}")
