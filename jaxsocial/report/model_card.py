"""Writes the model card that goes with an exported model."""

from jaxsocial.estimators.model import Contents
from jaxsocial.report.markup import as_markdown, markdown_text
from jaxsocial.report.study_tables import tables_of, with_keys
from jaxsocial.report.text import Json, corpus_title, model_title, numbered
from jaxsocial.report.verdict import verdict_of

_TABLES = "rungs", "models", "classes", "candidates", "authors", "false-alarms", "corpus"


def model_card(
    results: Json, name: str, rung: str | None, contents: Contents, threshold: str
) -> str:
    users, encoders = contents.users, contents.encoders
    data = results["data"]
    people = "It holds no author and no graph, and its answers do not depend on who wrote a post."
    if users:
        people = (
            f"**It is personal data.** It holds what it learned of {len(users):,} users"
            f"{', and their graph' * bool(contents.graph)}. Their ids are hashed, but anyone can "
            "try public handles or a range of numbers, and so list them with their likely labels. "
            "The model judges a post partly by who wrote it, so a harmless post can be flagged "
            "because of its author's contacts."
        )
    if contents.has_ngrams:
        people += " A handle that two authors mention is a word to it, and can be found by trying."
    if contents.has_history:
        people += " It also holds each user's training labels, or a guess at those of their posts."
    if encoders:
        people += (
            f" It holds the weights of {markdown_text(', '.join(encoders))}, whose licences apply."
        )
    probabilities = (
        "calibrated on the validation posts" if contents.is_calibrated else "not calibrated"
    )
    words = "It holds no post's text or id, and no word or n-gram that only one author used."
    if not data.get("shared_words_only"):
        words = "Its vocabulary is hashed, since it has words that only one author used."
        if contents.has_ngrams:
            words = "Its n-grams can be put together into training posts, with their labels."
    threshold += (
        " This threshold is the export's default, and the scores below are without it."
        * bool(threshold)
    )
    verdict = verdict_of(results)
    if rung:
        what = (
            f"It is the study's stacked model `{rung}`, which scores "
            f"{results['saved_rungs']['test'][rung]:.3f} in {markdown_text(results['metric'])}."
        )
    else:
        seeds = sum(score is not None for score in results["models"][name]["test"])
        what = f"Seeds in its ensemble: {seeds}."
        verdict.append("This is about the study's stacked models, and not the exported one alone.")
    return f"""# Model card: {model_title(name)} for {results["task"]}

It gives a post one of these labels: {markdown_text(", ".join(data["classes"]))}. It was trained on
{markdown_text(corpus_title(data))} with jaxsocial {results["versions"]["jaxsocial"]}.
{what}

## Use

```
jaxsocial predict --workdir=THIS_FOLDER --posts=FILE --output=predictions.csv --explain
```

It is meant for research, and for choosing which posts a person should read. It is not meant to
decide anything about a person by itself. Its scores hold for posts like those of the study: check
them again on another platform, language or period. Its probabilities are {probabilities}.
{markdown_text(threshold)}

## What the folder holds

Parameters, a vocabulary, and the held-out posts' labels and probabilities, from which a threshold
is chosen. {words} It has a salted hash of each training text, by which `predict` knows one, and by
which someone who has a text can test whether it was trained on. {people}

## Does the network help?

{markdown_text(" ".join(verdict))}

## The study

{as_markdown(numbered(with_keys(tables_of(results), *_TABLES)))}"""
