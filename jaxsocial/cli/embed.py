"""Train word and user vectors on posts and their authors' network, and compare the methods."""

from jaxsocial.cli.command import Command
from jaxsocial.runtime.allocator import importing
from jaxsocial.study.embed.config import EmbedConfig


def _embed(config: EmbedConfig) -> None:
    # Imported late, so that --help and a wrong flag answer at once.
    with importing():
        from jaxsocial.cli.job import run_and_print
        from jaxsocial.study.embed.experiments import run_embedding_study

    run_and_print(run_embedding_study, config, "Results, vectors and checkpoints")


main = Command(
    __doc__,
    EmbedConfig,
    _embed,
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
