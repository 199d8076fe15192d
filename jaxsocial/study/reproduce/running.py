"""Runs a paper's studies, each as an ordinary job in a workdir of its own."""

from collections.abc import Iterator
from pathlib import Path

from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import log
from jaxsocial.store.workdir import Workdir
from jaxsocial.study.classify import run_study
from jaxsocial.study.config import JobConfig, StudyConfig
from jaxsocial.study.embed.config import EmbedConfig
from jaxsocial.study.embed.experiments import run_embedding_study
from jaxsocial.study.reproduce.config import ReproduceConfig
from jaxsocial.study.reproduce.studies import Study, studies_of_paper_a, studies_of_paper_b


def run_studies(config: ReproduceConfig) -> Iterator[tuple[Study, JobConfig]]:
    """Yields each study when it has finished. One whose corpus is missing is left out."""
    corpora = Path(str(config.corpora)).expanduser().absolute()
    is_a = config.paper == "a"
    studies = studies_of_paper_a(config.word_vectors) if is_a else studies_of_paper_b()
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
        if not _has_finished(job, Workdir(workdir)):
            log.info("Study %d of %d: %s", number, len(studies), study.name)
            run_study(job) if isinstance(job, StudyConfig) else run_embedding_study(job)
        yield study, job


def _has_finished(job: JobConfig, workdir: Workdir) -> bool:
    if not ((stored := workdir.stored_job()) and stored.is_finished):
        return False
    settings = {**stored.settings, **dict(job.runtime.items()), "bfloat16": job.bfloat16}
    return settings == dict(job.items())
