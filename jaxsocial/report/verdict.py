"""What a job's results come to, in plain sentences. The first is the answer."""

import math
import re
from collections.abc import Mapping
from typing import Any

from jaxsocial.estimators.table import AUTHOR, NETWORK, TEXT
from jaxsocial.report.rungs import BEYOND, CONTROL
from jaxsocial.report.text import interval, listed_weights, mean, p_value

Results = Mapping[str, Any]

_ANSWERS = {
    "helps": "The network helps.",
    "hurts": "The network does not help: it lowers the score.",
    "uncontrolled": "The network's models bring a gain, but no control shows that the edges do.",
    "too_few_authors": "The test posts have too few authors to tell what the network is worth.",
    "untested": "This run does not test the network.",
}


def add_sentence(results: dict[str, Any]) -> dict[str, Any]:
    """Stores the verdict's wording beside its figures."""
    results["evidence"]["verdict"]["sentence"] = " ".join(verdict_of(results))
    return results


def verdict_of(results: Results) -> list[str]:
    return [*findings_of(results), *caveats_of(results)]


def findings_of(results: Results) -> list[str]:
    verdict = results.get("evidence", {}).get("verdict")
    if not verdict:
        return ["This run has no verdict yet.", "Repeat its command, which finishes it."]
    if verdict["answer"] != "untested" and "gain" not in verdict:
        return [
            *re.split(r"(?<=\.) ", verdict["sentence"], maxsplit=1),
            "That is the verdict of jaxsocial 0.2.0, which compared with a weaker text model. "
            "Train in a new --workdir for a stricter one.",
        ]
    return _of_study(results) if results["command"] == "run" else _of_embeddings(results)


def caveats_of(results: Results) -> list[str]:
    """Whatever undermines the findings."""
    caveats = [*results.get("evidence", {}).get("verdict", {}).get("caveats", ())]
    if undated := results["data"].get("undated_edges"):
        caveats.append(
            f"{undated:,} edges have no time, so the split by time cannot keep later ones out of "
            "training, and the network may look better than it is."
        )
    simulated = ["The data is SIMULATED, so this is no evidence about real people."]
    return caveats + simulated * results["data"]["simulated"]


def _of_study(results: Results) -> list[str]:
    evidence = results["evidence"]
    verdict, answer = evidence["verdict"], evidence["verdict"]["answer"]
    if answer == "untested":
        if not results["data"]["graph"]["edges"]:
            return [_ANSWERS[answer], "The corpus has no edges."]
        is_wanted = results["config"].get("verdict", True)
        return [
            _ANSWERS[answer],
            "That takes --encoder=gat." if is_wanted else "It has --noverdict.",
        ]
    sentences = [_ANSWERS.get(answer) or _shortfall(verdict, evidence["comparisons"])]
    if verdict.get("reason") == "no_weight":
        author = f", and {verdict[AUTHOR]:.3f} with who the author is" if AUTHOR in verdict else ""
        return [
            *sentences,
            f"The text alone scores {verdict[TEXT]:.3f} in {results['metric']}{author}. No model "
            "of the network improved on that enough for the training and validation posts. That "
            "sets no limit on what a better one could add.",
        ]
    gains = evidence["comparisons"]
    sentences.append(
        f"With it the test posts score {verdict[NETWORK]:.3f} in {results['metric']}, and from the "
        f"text alone {verdict[TEXT]:.3f}: a difference of {_spelled(gains[TEXT], '95% interval ')}."
    )
    if members := verdict.get("members"):
        weights = {name: evidence["rungs"][NETWORK]["weights"][name] for name in members}
        sentences.append(f"These models of the network have weight: {listed_weights(weights)}.")
    if AUTHOR in gains:
        sentences.append(
            f"Knowing only who the author is gives {verdict[AUTHOR]:.3f}, to which the network "
            f"adds {_spelled(gains[AUTHOR])}."
        )
    if CONTROL in gains:
        control = "A rewired network, in which users have as many edges but to others at random,"
        if not results["data"]["graph"]["edges"]:
            control = "Another user's vector for each"
        sentences.append(
            f"{control} gives {verdict[CONTROL]:.3f}, to which the real one adds "
            f"{_spelled(gains[CONTROL])}."
        )
    elif answer == "uncontrolled":
        sentences.append("Repeat the command without --nocontrol.")
    return sentences + _what_would_tell(results)


def _shortfall(verdict: Results, comparisons: Results) -> str:
    beyond = BEYOND[verdict["against"]]
    if verdict["reason"] == "no_weight":
        return "Stacking gives the network no weight, or too little to change a prediction."
    if verdict["reason"] == "cannot_tell":
        return f"This sample cannot tell whether the network adds to {beyond}."
    return f"The network adds at most {_bound(comparisons[verdict['against']])} to {beyond}."


def _what_would_tell(results: Results) -> list[str]:
    verdict, config = results["evidence"]["verdict"], results["config"]
    authors, tested = results["data"]["authors"], results["evidence"]["bootstrap"]["authors"]
    is_too_few = verdict["answer"] == "too_few_authors"
    if not (needed := 10 if is_too_few else verdict.get("authors_needed")):
        return []
    about = "about " * (not is_too_few)
    sentence = f"To tell would take {about}{needed:,} test authors, in place of {tested:,}."
    is_whole = config["folds"] and not config["fold"]
    if results["command"] != "run" or is_whole or config["split"] == "time" or authors <= tested:
        return [sentence]
    enough = "" if authors >= needed else ", which narrows the interval but may not suffice"
    return [sentence, f"--folds=5 would test all {authors:,}{enough}."]


def _of_embeddings(results: Results) -> list[str]:
    verdict, models = results["evidence"]["verdict"], results["models"]
    if not results["metric"]:
        return ["The vectors are not scored, because no post has a label."]
    if verdict["answer"] == "untested":
        return ["This run does not compare user vectors with plain word2vec."]
    answers = {
        "helps": "User vectors improve on word2vec.",
        "hurts": "User vectors do worse than word2vec alone.",
        "too_few_authors": "The test posts have too few authors to tell what user vectors add.",
        "cannot_tell": "This sample cannot tell whether user vectors improve on word2vec.",
        "bounded": f"User vectors add at most {_bound(verdict)} to word2vec.",
    }
    name = verdict["model"]
    return [
        answers[verdict.get("reason", verdict["answer"])],
        f"With those of {name}, a linear classifier scores {mean(models[name]['test'])} in "
        f"{results['metric']}, against {mean(models['w2v']['test'])}: a difference of "
        f"{_spelled(verdict, '95% interval over the test authors ')}.",
        *_what_would_tell(results),
        "That does not set the network apart from knowing the author. "
        "`jaxsocial run --encoder=brw` does.",
    ]


def _bound(gain: Results) -> str:
    return f"{max(math.ceil(1000 * gain['high']), 1) / 1000:.3f}"


def _spelled(gain: Results, lead: str = "") -> str:
    p = f"p = {p_value(gain['p'])}".replace("= <", "< ")
    return f"{gain['gain']:+.3f} ({lead}{interval(gain)}; {p})"
