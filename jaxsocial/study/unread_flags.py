"""A flag that none of a job's models reads is refused or named, and never passed over."""

from collections.abc import Iterable

from jaxsocial.embeddings.config import SocializedConfig
from jaxsocial.errors import InputError
from jaxsocial.estimators.config import ExtensionsConfig
from jaxsocial.estimators.table import BEST, BEST_TEXT, ESTIMATORS
from jaxsocial.runtime.progress import Notes
from jaxsocial.study.config import JobConfig, StudyConfig
from jaxsocial.users.table import GIVEN

UNREAD = "Warning: no model of this job reads "
# These ask for another model than the one that would train, so a job does not begin without them.
_REFUSED = {
    *ExtensionsConfig.flags(),
    *SocializedConfig.flags(),
    "edge_weights",
    "directed",
    "user_vectors",
}


def refuse_unread_flags(config: StudyConfig) -> None:
    for flag in _unread_flags(config, config.named_models):
        if flag in _REFUSED:
            readers = [name for name in ESTIMATORS if flag in config.flags_read_by([name])]
            advice = ""
            if flag in SocializedConfig.flags():
                advice = " The classifier has --max_epochs, and node2vec the --n2v_ flags."
            elif BEST in config.named_models and flag != "user_vectors":
                advice = " best chooses that itself."
            named = " or ".join(name for name in readers if name != BEST_TEXT)
            raise InputError(f"--{flag} is for --encoder={named}.{advice}")


def note_unread_flags(config: JobConfig, models: Iterable[str], notes: Notes) -> None:
    if unread := _unread_flags(config, models):
        notes.add(f"{UNREAD}{', '.join(f'--{flag}' for flag in unread)}.")


def _unread_flags(config: JobConfig, models: Iterable[str]) -> list[str]:
    unread, changes = config.model_flags - config.flags_read_by(models), config.changes()
    if changes.get("gat_vectors") == GIVEN:  # --user_vectors implies it
        del changes["gat_vectors"]
    return [flag for flag in changes if flag in unread]
