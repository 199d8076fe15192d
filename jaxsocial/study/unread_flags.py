"""A flag that none of a job's models reads is refused or named, and never passed over."""

from collections.abc import Collection

from jaxsocial.embeddings.config import SocializedConfig
from jaxsocial.errors import InputError
from jaxsocial.estimators.config import ExtensionsConfig
from jaxsocial.estimators.table import BEST, BEST_TEXT, ESTIMATORS
from jaxsocial.runtime.progress import Notes
from jaxsocial.study.config import JobConfig, StudyConfig
from jaxsocial.users.table import GIVEN

UNREAD = "Warning: no model of this job reads "
# These ask for another model than the one that would train, so a job does not begin without them.
_REFUSED = {*ExtensionsConfig.flags(), "edge_weights", "directed", "edge_types"}


def refuse_unread_flags(config: StudyConfig, stored: Collection[str]) -> None:
    """The `stored` models' flags come along from study.flags."""
    named, socialized = [*config.named_models, *stored], SocializedConfig.flags()
    has_socialized = socialized & config.flags_read_by(
        [*named, str(config.models.users.gat_vectors)]
    )
    for flag in _unread_flags(config, named):
        if flag in socialized and not has_socialized:
            advice = " The classifier has --max_epochs, and node2vec the --n2v_ flags."
        elif flag == "user_vectors":
            advice = f" Under gat they need --gat_vectors={GIVEN}."
        elif flag in _REFUSED:
            advice = " best chooses that itself." if BEST in named else ""
        else:
            continue
        readers = [name for name in ESTIMATORS if flag in config.flags_read_by([name])]
        listed = " or ".join(name for name in readers if name != BEST_TEXT)
        raise InputError(f"--{flag} is for --encoder={listed}.{advice}")


def note_unread_flags(config: JobConfig, models: Collection[str], notes: Notes) -> None:
    if unread := _unread_flags(config, models):
        notes.add(f"{UNREAD}{', '.join(f'--{flag}' for flag in unread)}.")


def _unread_flags(config: JobConfig, models: Collection[str]) -> list[str]:
    unread, changes = config.model_flags - config.flags_read_by(models), config.changes()
    if changes.get("gat_vectors") == GIVEN and "user_vectors" in changes:  # implied
        del changes["gat_vectors"]
    return [flag for flag in changes if flag in unread]
