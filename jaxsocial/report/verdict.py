"""Words a job's verdict in plain sentences, of which the first is the answer."""

import math
import re
from typing import Any

from jaxsocial.estimators.table import AUTHOR, NETWORK, TEXT
from jaxsocial.report.rungs import CONTROL, GAIN_OVER
from jaxsocial.report.text import Json, interval, listed_weights, mean, p_value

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


def verdict_of(results: Json) -> list[str]:
    return [*findings_of(results), *caveats_of(results)]


def findings_of(results: Json) -> list[str]:
    verdict = results.get("evidence", {}).get("verdict")
    if not verdict:
        return ["This run has no verdict yet.", "Repeat its command, which finishes it."]
    if verdict["answer"] != "untested" and "gain" not in verdict:
        return [
            *re.split(r"(?<=\.) ", verdict["sentence"], maxsplit=1),
            "That is the verdict of jaxsocial 0.2.0, which compared with a weaker text model. "
            "Train in a new --workdir for a stricter one.",
        ]
    return (_run_findings if results["command"] == "run" else _embed_findings)(results)


def caveats_of(results: Json) -> list[str]:
    """Lists the reasons to doubt the findings."""
    caveats = [*results.get("evidence", {}).get("verdict", {}).get("caveats", ())]
    if undated := results["data"].get("undated_edges"):
        caveats.append(
            f"{undated:,} edges have no time, so the split by time cannot keep later ones out of "
            "training, and the network may look better than it is."
        )
    simulated = ["The data is SIMULATED, so this is no evidence about real people."]
    return caveats + simulated * results["data"]["simulated"]


def _run_findings(results: Json) -> list[str]:
    evidence = results["evidence"]
    verdict = evidence["verdict"]
    answer = verdict["answer"]
    if answer == "untested":
        if not results["data"]["graph"]["edges"]:
            return [_ANSWERS[answer], "The corpus has no edges."]
        if not results["config"].get("verdict", True):
            return [_ANSWERS[answer], "It has --noverdict."]
        return [_ANSWERS[answer], "That takes --encoder=gat."]
    sentences = [_ANSWERS.get(answer) or _why_no_gain(verdict, evidence["comparisons"])]
    if verdict.get("reason") == "no_weight":
        author = (
            f", and {verdict[AUTHOR]:.3f} with the author's own posts" if AUTHOR in verdict else ""
        )
        return [
            *sentences,
            f"The text alone scores {verdict[TEXT]:.3f} in {results['metric']}{author}. No model "
            "of the network improved on that enough for the training and validation posts. That "
            "sets no limit on what a better one could add.",
        ]
    gains = evidence["comparisons"]
    below = AUTHOR if AUTHOR in gains else TEXT
    source = "the text and the author's own posts" if below == AUTHOR else "the text alone"
    sentences.append(
        f"With it the test posts score {verdict[NETWORK]:.3f} in {results['metric']}, and from "
        f"{source} {verdict[below]:.3f}: a difference of {_gain(gains[below], '95% interval ')}."
    )
    if below == AUTHOR:
        sentences.append(
            f"A post's text alone gives {verdict[TEXT]:.3f}, to which the author and the network "
            f"together add {_gain(gains[TEXT])}."
        )
    if members := verdict.get("members"):
        weights = {name: evidence["rungs"][NETWORK]["weights"][name] for name in members}
        sentences.append(f"These models of the network have weight: {listed_weights(weights)}.")
    if CONTROL in gains:
        control = "A shuffled network, in which authors have about as many edges but to others,"
        if not results["data"]["graph"]["edges"]:
            control = "Another user's vector for each"
        sentences.append(
            f"{control} gives {verdict[CONTROL]:.3f}, to which the real one adds "
            f"{_gain(gains[CONTROL])}."
        )
    elif answer == "uncontrolled":
        sentences.append("Repeat the command without --nocontrol.")
    return sentences + _authors_needed(results)


def _why_no_gain(verdict: Json, comparisons: Json) -> str:
    rung = GAIN_OVER[verdict["against"]]
    if verdict["reason"] == "no_weight":
        return "Stacking gives the network no weight, or too little to change a prediction."
    if verdict["reason"] == "cannot_tell":
        return f"This sample cannot tell whether the network adds to {rung}."
    return f"The network adds at most {_ceiling(comparisons[verdict['against']])} to {rung}."


def _authors_needed(results: Json) -> list[str]:
    verdict, config = results["evidence"]["verdict"], results["config"]
    authors, tested = results["data"]["authors"], results["evidence"]["bootstrap"]["authors"]
    is_too_few = verdict["answer"] == "too_few_authors"
    if not (needed := 10 if is_too_few else verdict.get("authors_needed")):
        return []
    about = "about " * (not is_too_few)
    sentence = f"To tell would take {about}{needed:,} test authors, in place of {tested:,}."
    tests_all = (config["folds"] and not config["fold"]) or authors <= tested
    if results["command"] != "run" or tests_all or config["split"] == "time":
        return [sentence]
    enough = "" if authors >= needed else ", which narrows the interval but may not suffice"
    return [sentence, f"--folds=5 would test all {authors:,}{enough}."]


def _embed_findings(results: Json) -> list[str]:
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
        "bounded": f"User vectors add at most {_ceiling(verdict)} to word2vec.",
    }
    name = verdict["model"]
    return [
        answers[verdict.get("reason", verdict["answer"])],
        f"With those of {name}, a linear classifier scores {mean(models[name]['test'])} in "
        f"{results['metric']}, against {mean(models['w2v']['test'])}: a difference of "
        f"{_gain(verdict, '95% interval over the test authors ')}.",
        *_authors_needed(results),
        *_friends_findings(verdict.get("friends")),
    ]


def _friends_findings(friends: Json | None) -> list[str]:
    if not friends or friends["answer"] == "untested":
        return ["That does not set the network apart from knowing the author."]
    gains = friends["comparisons"]
    answers = {
        "helps": "The friends add to knowing the author.",
        "hurts": "The friends take away from knowing the author.",
        "no_gain": "This sample does not show that the friends add to knowing the author.",
    }
    sentences = [
        answers[friends["answer"]],
        f"Against the same method with no pull between friends (λ = 0), the difference is "
        f"{_gain(gains['author'])}.",
    ]
    if CONTROL in gains:
        sentences.append(f"Against a shuffled network, it is {_gain(gains[CONTROL])}.")
    return sentences


def _ceiling(gain: Json) -> str:
    """Formats the upper end of a gain's interval, rounded up so that it stays a bound."""
    return f"{max(math.ceil(1000 * gain['high']), 1) / 1000:.3f}"


def _gain(gain: Json, lead: str = "") -> str:
    p = f"p = {p_value(gain['p'])}".replace("= <", "< ")
    return f"{gain['gain']:+.3f} ({lead}{interval(gain)}; {p})"
