"""A folder with one model and all that it needs, but none of the study's posts."""

from pathlib import Path

from jaxsocial.config.extensions import text_alone
from jaxsocial.config.uses import ExportConfig
from jaxsocial.errors import InputError
from jaxsocial.pipeline.ensemble import parts_of
from jaxsocial.pipeline.results import FORMAT, write_json
from jaxsocial.pipeline.saved import MANIFEST, SavedModels
from jaxsocial.pipeline.scored import SCORED
from jaxsocial.pipeline.trained import TrainedModel
from jaxsocial.pipeline.workdir import LEXICON
from jaxsocial.report.model_card import Contents, model_card
from jaxsocial.store.checkpoints import save_checkpoint
from jaxsocial.store.files import filling

_PLACES = (
    "text_encoder",
    "data",
    "edges",
    "timelines",
    "word_vectors",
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
        for one, model in models.items():
            save_checkpoint(folder / one / "checkpoint", model)
            if validation := saved.validation(one):
                save_checkpoint(folder / one / SCORED, validation)
        if any("word_scaling" in model.arrays for model in models.values()):
            saved.lexicon.keep_in(folder / LEXICON)
        card = model_card(results, name, _contents(models[name]))
        (folder / "MODEL_CARD.md").write_text(card, encoding="utf-8")
        for receipt in folder.rglob("commit_success.txt"):
            receipt.write_text("")  # Orbax notes the path that it wrote to
        write_json(folder / MANIFEST, manifest)
    return output


def _contents(model: TrainedModel) -> Contents:
    parts = parts_of(model)
    readers = [part.description.get("transformer") for part in parts]
    return Contents(
        users=len(model.description.get("users") or ()),
        has_graph=any("graph" in part.arrays for part in parts),
        has_history=any(
            "tendencies" in part.arrays or "history" in part.arrays.get("frozen", {})
            for part in parts
        ),
        is_calibrated="leanings" in model.description,
        encoders=sorted({reader["name"] for reader in readers if reader}),
    )
