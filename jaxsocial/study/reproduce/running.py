"""Runs a paper's studies, each as an ordinary job in a workdir of its own."""

from collections.abc import Iterator
from pathlib import Path

from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import log
from jaxsocial.study.classify import run_study
from jaxsocial.study.config import JobConfig, StudyConfig
from jaxsocial.study.embed.config import EmbedConfig
from jaxsocial.study.embed.experiments import run_embedding_study
from jaxsocial.study.reproduce.config import ReproduceConfig
from jaxsocial.study.reproduce.studies import Study, studies_of_paper_a, studies_of_paper_b


def run_studies(config: ReproduceConfig) -> Iterator[tuple[Study, JobConfig]]:
    """Yields each study when it has finished. One whose corpus is missing is left out.

    A job that has finished trains nothing, but checks that its corpus is still the same.
    """
    corpora = Path(str(config.corpora)).expanduser().absolute()
    is_a = config.paper == "a"
    studies = studies_of_paper_a(config.word_vectors) if is_a else studies_of_paper_b()
    if is_a and not config.word_vectors:
        log.warning("Warning: the text-only scores are left out: they need --word_vectors.")
    wanted = dict.fromkeys(study.corpus for study in studies)
    missing = [corpus for corpus in wanted if not (corpora / corpus).is_dir()]
    if len(missing) == len(wanted):
        raise InputError(f"--corpora={config.corpora} has none of the folders {', '.join(wanted)}.")
    if missing:
        log.warning("Warning: the studies of %s are left out: no such folder.", ", ".join(missing))
    studies = [study for study in studies if study.corpus not in missing]
    for number, study in enumerate(studies, 1):
        workdir = Path(config.output, str(config.paper), study.name).expanduser()
        places = {"data": corpora / study.corpus, "workdir": workdir, "cache": config.cache}
        job = (StudyConfig if is_a else EmbedConfig).of(
            {**study.settings, **places, "report": False}
        )
        log.info("Study %d of %d: %s", number, len(studies), study.name)
        try:
            results, _ = (
                run_study(job) if isinstance(job, StudyConfig) else run_embedding_study(job)
            )
        except InputError as error:
            raise InputError(f"{study.name}: {error}".replace("--workdir", "--output")) from error
        if not results["metric"]:
            raise InputError(f"{study.corpus} has no labels, which the claims need.")
        yield study, job
