"""Train classifiers of posts, and print whether the authors' network helps."""

from jaxsocial.cli.command import Command
from jaxsocial.runtime.allocator import importing
from jaxsocial.study.config import StudyConfig


def _run(config: StudyConfig) -> None:
    # Imported late, so that --help and a wrong flag answer at once.
    with importing():
        from jaxsocial.cli.job import run_and_print
        from jaxsocial.study.classify import run_study

    run_and_print(run_study, config, "Results, predictions and checkpoints")


main = Command(
    __doc__,
    StudyConfig,
    _run,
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
