"""Train word and user vectors on posts and their authors' network, and compare the methods."""

from collections.abc import Sequence

from jaxsocial.cli.command import run_command
from jaxsocial.cli.help import Usage
from jaxsocial.runtime.allocator import importing
from jaxsocial.study.config import EmbedConfig

_USAGE = Usage(
    __doc__,
    examples=[
        "jaxsocial embed --task=custom --method=w2v,brw --data=posts.csv --edges=follows.csv",
        "jaxsocial embed --task=custom --method=all --data=convote --workdir=vectors",
    ],
    first_flags=[
        "data",
        "edges",
        "task",
        "method",
        "workdir",
        "text_column",
        "author_column",
        "seeds",
        "dimensions",
        "epochs",
    ],
)


def main(arguments: Sequence[str]) -> int:
    return run_command(_USAGE, EmbedConfig, _study, arguments)


def _study(config: EmbedConfig) -> None:
    # Imported late, so that --help and a wrong flag answer at once.
    with importing():
        from jaxsocial.cli.job import joined_job
        from jaxsocial.report.study_tables import study_tables
        from jaxsocial.study.embed.experiments import run_embedding_study

    with joined_job(config.runtime) as reports:
        results, workdir = run_embedding_study(config)
    if reports:
        print(f"{study_tables(results)}\n\nResults, vectors and checkpoints: {workdir}")
        if config.report:
            print(f"Report: {workdir / 'report.html'}")
