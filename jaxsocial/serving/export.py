"""A folder with one model and all that it needs, but none of the study's posts or users' ids."""

import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jaxsocial.data.user_ids import salted_hash
from jaxsocial.errors import InputError
from jaxsocial.estimators.model import Contents
from jaxsocial.estimators.table import restore_model, text_alone
from jaxsocial.report.model_card import model_card
from jaxsocial.serving.config import ExportConfig
from jaxsocial.serving.decisions import Validation, decision_of
from jaxsocial.serving.saved import MANIFEST, THRESHOLD, SavedModel, SavedModels
from jaxsocial.serving.user_names import UserNames
from jaxsocial.store.checkpoints import Checkpoint, save_checkpoint
from jaxsocial.store.checksums import record_checksums
from jaxsocial.store.files import filling
from jaxsocial.store.results import FILE_FLAGS, FORMAT, write_json
from jaxsocial.store.workdir import CHECKPOINT, LEXICON, SCORED, TRAINED_TEXTS

_OF_DATA = "name", "simulated", "classes", "ids_are_handles", "rules"
_PLACES = *FILE_FLAGS, "cache", "coordinator"


def export_model(config: ExportConfig) -> Path:
    """The text-only model goes along if there is one, for --explain."""
    saved, output = SavedModels.at(config.workdir), Path(config.output or "").expanduser()
    if "exported" in saved.results:
        raise InputError(f"{saved.folder} is an export already, and can be copied as it is.")
    if output.is_file() or (output.exists() and any(output.glob("[!.]*"))):
        raise InputError(f"--output={output} exists already. Choose another.")
    name, results = saved.choose(config.encoder), saved.results
    models = {one: saved.load(one) for one in {name, text_alone(name)} & results["models"].keys()}
    if not config.personal_data:
        for one, loaded in models.items():
            _refuse_personal_data(one, loaded.model.contents, results["data"])
    decision = None
    if config.decision.changes():
        model, task, metric, *_ = models[name]
        validation = Validation.restore(saved.validation(name), model.seeds)
        decision = decision_of(config.decision, task, metric, validation)
    salt, trained = secrets.token_hex(16), saved.trained_texts
    manifest = {
        "format": FORMAT,
        "exported": name,
        "salt": salt,
        THRESHOLD: decision and decision._asdict(),
        "records_texts": trained is not None,
        **{key: results[key] for key in ("command", "task", "metric", "seeds", "versions")},
        "data": {key: value for key, value in results["data"].items() if key in _OF_DATA},
        "config": {flag: value for flag, value in results["config"].items() if flag not in _PLACES},
        "models": {
            one: {split: results["models"][one][split] for split in ("validation", "test")}
            for one in sorted(models)
        },
    }
    with saved.reading(), filling(output, last=MANIFEST) as folder:
        if trained:
            save_checkpoint(folder / TRAINED_TEXTS / CHECKPOINT, trained.salted(salt).checkpoint())
        for one, loaded in models.items():
            save_checkpoint(folder / one / CHECKPOINT, _hashed(loaded, results["data"], salt))
            save_checkpoint(folder / one / SCORED, saved.validation(one))
        if any(loaded.model.contents.needs_lexicon for loaded in models.values()):
            saved.lexicon.keep_in(folder / LEXICON)
        card = model_card(
            results, name, models[name].model.contents, decision.note if decision else ""
        )
        (folder / "MODEL_CARD.md").write_text(card, encoding="utf-8")
        for receipt in folder.rglob("commit_success.txt"):
            receipt.write_text("")  # Orbax notes the path that it wrote to
        write_json(folder / MANIFEST, manifest)
        record_checksums(folder, [folder / MANIFEST])
    return output


def _refuse_personal_data(name: str, contents: Contents, data: Mapping[str, Any]) -> None:
    if contents.has_history:
        raise InputError(
            f"{name} needs each user's training labels, so its export would tell them to whoever "
            "guesses a handle. Give --personal_data if they may have that, or another --encoder."
        )
    if contents.has_ngrams and not data.get("shared_words_only"):
        raise InputError(
            f"{name} has n-grams that only one author used, from which their posts can be put "
            "together: jaxsocial 0.2.0 trained it, or one author wrote the corpus. Train it in "
            "a new --workdir, or give --personal_data."
        )


def _hashed(saved: SavedModel, data: Mapping[str, Any], salt: str) -> Checkpoint:
    """With hashes for users' ids, and for a vocabulary that may have one author's words."""
    names = UserNames((), data.get("ids_are_handles", False), salt)

    def hashed(description: Mapping[str, Any]) -> dict[str, Any]:
        own = dict(description)
        if own.get("users"):
            own["users"] = [names.of(user) or salted_hash(user, salt) for user in own["users"]]
        if "vocabulary" in own and not data.get("shared_words_only"):
            own["vocabulary"] = [salted_hash(word, salt) for word in own["vocabulary"]]
            own["word_salt"] = salt
        return own | ({"members": list(map(hashed, own["members"]))} if "members" in own else {})

    description, arrays = saved.checkpoint()
    checkpoint = Checkpoint(hashed(description), arrays)
    if {*restore_model(checkpoint).contents.users} & {*saved.model.contents.users}:
        raise TypeError(f"{saved.model.kind} must store its users' ids under the key 'users'.")
    return checkpoint
