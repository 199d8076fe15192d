"""Train paper B's socialized word and user vectors on a corpus, and compare the methods."""

from collections.abc import Sequence

from jaxsocial.cli.command import run_command
from jaxsocial.config import EmbedConfig


def main(arguments: Sequence[str]) -> int:
    return run_command(__doc__, EmbedConfig, _study, arguments)


def _study(config: EmbedConfig) -> str:
    # Imported late, so that --help and a wrong flag answer at once.
    from jaxsocial.pipeline.embedding_study import run_embedding_study
    from jaxsocial.report.embedding_tables import embedding_tables
    from jaxsocial.runtime.cpu import prepare_cpu

    prepare_cpu()
    results, workdir = run_embedding_study(config)
    if config.search:
        from jaxsocial.report.heat_maps import draw_figure_1

        draw_figure_1(results, workdir / "figure1.png")
    return f"{embedding_tables(results)}\n\nResults, vectors and checkpoints: {workdir}"
