"""Train paper B's socialized word and user vectors on a corpus, and compare the methods."""

from collections.abc import Sequence

from jaxsocial.cli.command import run_command
from jaxsocial.config.jobs import EmbedConfig


def main(arguments: Sequence[str]) -> int:
    return run_command(__doc__, EmbedConfig, _study, arguments)


def _study(config: EmbedConfig) -> None:
    # Imported late, so that --help and a wrong flag answer at once.
    from jaxsocial.cli.job import joined_job
    from jaxsocial.pipeline.embedding_study import run_embedding_study
    from jaxsocial.report.embedding_tables import embedding_tables

    with joined_job(config.runtime) as reports:
        results, workdir = run_embedding_study(config)
    if reports:
        print(f"{embedding_tables(results)}\n\nResults, vectors and checkpoints: {workdir}")
        if config.report:
            print(f"Report: {workdir / 'report.html'}")
