"""A folder with one model and all that it needs, but none of the study's posts."""

from pathlib import Path

from jaxsocial.errors import InputError
from jaxsocial.estimators.table import text_alone
from jaxsocial.report.model_card import model_card
from jaxsocial.serving.config import ExportConfig
from jaxsocial.serving.saved import MANIFEST, SavedModels
from jaxsocial.store.checkpoints import save_checkpoint
from jaxsocial.store.files import filling
from jaxsocial.store.results import FORMAT, write_json
from jaxsocial.store.workdir import CHECKPOINT, LEXICON, SCORED

_PLACES = (
    "text_encoder",
    "data",
    "edges",
    "timelines",
    "word_vectors",
    "user_vectors",
    "workdir",
    "cache",
    "coordinator",
)


def export_model(config: ExportConfig) -> Path:
    """The text-only model goes along if there is one, for --explain."""
    saved, output = SavedModels.at(config.workdir), Path(config.output or "").expanduser()
    if "exported" in saved.results:
        raise InputError(f"{saved.folder} is an export already, and can be copied as it is.")
    if output.is_file() or (output.exists() and any(output.iterdir())):
        raise InputError(f"--output={output} exists already. Choose another.")
    name, results = saved.choose(config.encoder), saved.results
    models = {one: saved.load(one) for one in {name, text_alone(name)} & results["models"].keys()}
    manifest = {
        "format": FORMAT,
        "exported": name,
        **{key: results[key] for key in ("command", "task", "metric", "seeds", "versions")},
        "data": {key: results["data"][key] for key in ("name", "simulated", "classes")},
        "config": {flag: value for flag, value in results["config"].items() if flag not in _PLACES},
        "models": {
            one: {split: results["models"][one][split] for split in ("validation", "test")}
            for one in sorted(models)
        },
    }
    with filling(output) as folder:
        for one, loaded in models.items():
            save_checkpoint(folder / one / CHECKPOINT, loaded.checkpoint())
            save_checkpoint(folder / one / SCORED, saved.validation(one))
        if any(loaded.model.contents.needs_lexicon for loaded in models.values()):
            saved.lexicon.keep_in(folder / LEXICON)
        card = model_card(results, name, models[name].model.contents)
        (folder / "MODEL_CARD.md").write_text(card, encoding="utf-8")
        for receipt in folder.rglob("commit_success.txt"):
            receipt.write_text("")  # Orbax notes the path that it wrote to
        write_json(folder / MANIFEST, manifest)
    return output
