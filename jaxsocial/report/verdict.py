"""What a job's results come to, in plain sentences. The first is the answer."""

from collections.abc import Mapping
from statistics import fmean
from typing import Any

from jaxsocial.estimators.table import text_alone
from jaxsocial.evaluation.significance import LEVEL, present, welch_test
from jaxsocial.report.text import interval, mean, model_title, p_value

Results = Mapping[str, Any]

_ANSWERS = {
    "helps": "The network helps.",
    "hurts": "The network does not help: it lowers the score.",
    "no_gain": "The network does not help, as far as these test posts can tell.",
    "not_the_network": "The network does not help clearly more than a rewired one does.",
    "uncontrolled": "Knowing the authors brings a gain, but the part of their network is untested.",
    "too_few_authors": "The test posts have too few authors to tell what the network is worth.",
    "untested": "This run does not test the network.",
}


def verdict_of(results: Results) -> list[str]:
    sentences = _of_study(results) if results["command"] == "run" else _of_embeddings(results)
    simulated = ["The data is SIMULATED, so this is no evidence about real people."]
    if undated := results["data"].get("undated_edges"):
        sentences.append(
            f"{undated:,} edges have no time, so the split by time cannot keep later ones out of "
            "training, and the network may look better than it is."
        )
    return sentences + simulated * results["data"]["simulated"]


def _of_study(results: Results) -> list[str]:
    if "evidence" not in results:
        return ["This run has no verdict yet.", "Repeat its command, which finishes it."]
    evidence, models = results["evidence"], results["models"]
    answer, name = evidence["verdict"]["answer"], evidence["verdict"]["model"]
    if answer == "untested":
        if not results["data"]["graph"]["edges"]:
            return [_ANSWERS[answer], "The corpus has no edges."]
        return [_ANSWERS[answer], f"That takes --encoder=ling,{name or 'gat'}."]
    gain, control = evidence["gains"][name], evidence["controls"].get(name)
    sentences = [
        _ANSWERS[answer],
        f"{model_title(name)} scores {mean(models[name]['test'])} in {results['metric']}, and the "
        f"text alone {mean(models[text_alone(name)]['test'])}: a difference of {gain['gain']:+.3f} "
        f"({1 - LEVEL:.0%} interval {interval(gain)}; Holm's {_p(gain['p_holm'])}).",
    ]
    if control:
        sentences.append(
            f"On a rewired graph with the same degrees it scores {mean(control['test'])}: a "
            f"difference of {control['gain']:+.3f} ({interval(control)}; {_p(control['p'])})."
        )
    elif answer == "uncontrolled":
        sentences.append("Repeat the command with --control.")
    if unseen := models[name].get("test_on_unseen_texts"):
        sentences.append(
            f"{results['data']['test_copies']:,} test posts have a text that is in training. On "
            f"the others it scores {mean(unseen)}, and the text alone "
            f"{mean(models[text_alone(name)]['test_on_unseen_texts'])}."
        )
    if "linear" in models and _mean(models["linear"]["test"]) > _mean(models[name]["test"]):
        sentences.append(
            f"A linear model of the text does better: {mean(models['linear']['test'])}."
        )
    if len(results["seeds"]) == 1:
        sentences.append("With one seed, the intervals leave out the luck of training.")
    return sentences


def _of_embeddings(results: Results) -> list[str]:
    models = results["models"]
    social = [name for name in models if name != "w2v"]
    if not results["metric"]:
        return ["The vectors are not scored, because no post has a label."]
    if "w2v" not in models or not social:
        return ["This run does not compare user vectors with plain word2vec."]
    name = max(social, key=lambda name: _mean(models[name]["validation"]))
    test = welch_test(models[name]["test"], models["w2v"]["test"])
    return [
        "User vectors improve on word2vec."
        if test.improves
        else "User vectors show no clear gain over word2vec.",
        f"With {name}'s, the probe scores {mean(models[name]['test'])} in {results['metric']}, "
        f"against {mean(models['w2v']['test'])} (Welch's test over seeds, {_p(test.p)}).",
        "That does not set the network apart from knowing the author. "
        "`jaxsocial run --encoder=ling,brw` does.",
    ]


def _mean(scores: list[float | None]) -> float:
    return fmean(present(scores))


def _p(p: float | None) -> str:
    return f"p = {p_value(p)}".replace("= <", "< ")
