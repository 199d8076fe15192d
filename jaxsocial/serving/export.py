"""A folder with one model and all that it needs, but none of the study's posts."""

import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxsocial.data.user_ids import salted_hash
from jaxsocial.errors import InputError
from jaxsocial.estimators.model import Contents
from jaxsocial.estimators.table import RUNGS, restore_model, text_alone
from jaxsocial.estimators.tfidf import with_handles_hashed
from jaxsocial.report.model_card import model_card
from jaxsocial.serving.config import ExportConfig
from jaxsocial.serving.decisions import PARTS, Scored, decision_of
from jaxsocial.serving.saved import MANIFEST, Export, SavedModel, SavedModels
from jaxsocial.serving.user_names import UserNames
from jaxsocial.store.checkpoints import Checkpoint, save_checkpoint
from jaxsocial.store.checksums import record_checksums
from jaxsocial.store.files import filling
from jaxsocial.store.records import SavedRungs
from jaxsocial.store.results import FILE_FLAGS, FORMAT, StoredJob, write_json
from jaxsocial.store.workdir import CHECKPOINT, LEXICON, SCORED, TRAINED_TEXTS

_OF_DATA = "name", "simulated", "classes", "ids_are_handles", "rules", "edge_columns"
_PLACES = *FILE_FLAGS, "cache", "coordinator"


def export_model(config: ExportConfig) -> Path:
    """Copies a model. Its text-only counterpart goes along if there is one, for --explain."""
    saved, output = SavedModels.at(config.workdir), Path(config.output or "").expanduser()
    if saved.export:
        raise InputError(f"{saved.folder} is an export already, and can be copied as it is.")
    if output.is_file() or (output.exists() and any(output.glob("[!.]*"))):
        raise InputError(f"--output={output} exists already. Choose another.")
    name, job, rungs = saved.choose(config.encoder), saved.job, None
    names = stored = [name, *{text_alone(name)} & job.records.keys() - {name}]
    if (rung := saved.rung_named(name)) and job.saved_rungs:  # it holds the rungs below it
        lower = RUNGS[: RUNGS.index(rung) + 1]
        rungs = SavedRungs(
            name, {r: score for r, score in job.saved_rungs.test.items() if r in lower}
        )
        names, stored = [*(names if name in job.records else ()), *rungs.test], [name]
    models = {own: saved.load(own) for own in stored}
    if not config.personal_data:
        for own, loaded in models.items():
            _refuse_personal_data(own, loaded.model.contents, job)
    decision = None
    if config.decision.changes():
        model, task, metric, *_ = models[name]
        scored = Scored.restore(saved.scored(name), model.seeds)
        decision = decision_of(config.decision, task, metric, scored)
    salt, trained = secrets.token_hex(16), saved.trained_texts
    export = Export(name, salt, decision._asdict() if decision else None, trained is not None)
    with saved.reading(), filling(output, last=MANIFEST) as folder:
        if trained:
            save_checkpoint(folder / TRAINED_TEXTS / CHECKPOINT, trained.salted(salt).checkpoint())
        for own, loaded in models.items():
            save_checkpoint(folder / own / CHECKPOINT, _hashed(loaded, job, salt))
        for own in names:
            save_checkpoint(folder / own / SCORED, _shuffled(saved.scored(own)))
        if any(loaded.model.contents.needs_lexicon for loaded in models.values()):
            saved.lexicon.keep_in(folder / LEXICON)
        contents, threshold = models[name].model.contents, decision.note if decision else ""
        card = model_card(job.content, name, rung, contents, threshold)
        (folder / "MODEL_CARD.md").write_text(card, encoding="utf-8")
        for receipt in folder.rglob("commit_success.txt"):
            receipt.write_text("")  # Orbax notes the path that it wrote to
        write_json(folder / MANIFEST, _excerpt(job, names, rungs) | export._asdict())
        record_checksums(folder, [folder / MANIFEST])
    return output


def _shuffled(scored: Checkpoint) -> Checkpoint:
    """Puts the held-out posts and their authors' numbers into an order that tells nothing."""
    arrays, rng = dict(scored.arrays), np.random.default_rng()
    for part in filter(arrays.__contains__, PARTS):
        order = rng.permutation(arrays[part].shape[1])
        for key in [key for key in arrays if key.startswith(part)]:
            arrays[key] = arrays[key][:, order] if key == part else arrays[key][order]
        if (authors := arrays.get(f"{part}_authors")) is not None:
            arrays[f"{part}_authors"] = rng.permutation(authors.max() + 1)[authors]
    return scored._replace(arrays=arrays)


def _excerpt(job: StoredJob, names: Sequence[str], rungs: SavedRungs | None) -> dict[str, Any]:
    """Returns the entries of results.json that serving needs, with no path and no user."""
    records = {name: job.records[name] for name in sorted(job.records.keys() & names)}
    return {
        "format": FORMAT,
        **{key: job.content[key] for key in ("command", "task", "metric", "seeds", "versions")},
        "data": {key: value for key, value in job.content["data"].items() if key in _OF_DATA},
        "config": {flag: value for flag, value in job.settings.items() if flag not in _PLACES},
        "models": {n: {"validation": r.validation, "test": r.test} for n, r in records.items()},
        "saved_rungs": rungs and rungs._asdict(),
    }


def _refuse_personal_data(name: str, contents: Contents, job: StoredJob) -> None:
    if contents.users:
        other = "--encoder=text, which holds neither"
        if not job.saved_rungs:
            other = "a model of the text alone, such as --encoder=ling or words"
        raise InputError(
            f"{name} holds users or their graph. Its export would tell anyone who tries a handle "
            "or an id that user's likely labels and contacts. Give --personal_data if those who "
            f"get it may know that, or else export {other}."
        )
    if contents.has_ngrams and not job.has_shared_words_only:
        raise InputError(
            f"{name} has n-grams that only one author used, from which their posts can be put "
            "together: jaxsocial 0.2.0 trained it, or one author wrote the corpus. Train it in "
            "a new --workdir, or give --personal_data."
        )


def _hashed(saved: SavedModel, job: StoredJob, salt: str) -> Checkpoint:
    """Hashes a model's ids and handles, and a vocabulary that may have one author's words."""
    names = UserNames((), job.ids_are_handles, salt)

    def hashed(description: Mapping[str, Any]) -> dict[str, Any]:
        own = dict(description)
        if own.get("users"):
            own["users"] = [names.of(user) or salted_hash(user, salt) for user in own["users"]]
        if "vocabulary" in own and not job.has_shared_words_only:
            own["vocabulary"] = [salted_hash(word, salt) for word in own["vocabulary"]]
            own["word_salt"] = salt
        if terms := own.get("ngrams"):
            own["ngrams"] = {kind: with_handles_hashed(kind, terms[kind], salt) for kind in terms}
            own["handle_salt"] = salt
        own |= {part: hashed(own[part]) for part in own.keys() & {"beliefs", "reach"}}
        return own | ({"members": list(map(hashed, own["members"]))} if "members" in own else {})

    description, arrays = saved.checkpoint()
    checkpoint = Checkpoint(hashed(description), arrays)
    if {*restore_model(checkpoint).contents.users} & {*saved.model.contents.users}:
        raise TypeError(f"{saved.model.kind} must store its users' ids under the key 'users'.")
    return checkpoint
