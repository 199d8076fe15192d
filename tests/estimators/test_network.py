"""The quick models of the network, types of edge, and what a prediction owes to each."""

import numpy as np
import pytest

import jaxsocial
from jaxsocial.data.reads import ON_REQUEST
from jaxsocial.estimators.config import ModelsConfig
from jaxsocial.estimators.ensemble.candidates import Candidate, fit_candidates, quick_candidates
from jaxsocial.estimators.ensemble.folds import FoldedSplit
from jaxsocial.training.context import Context
from tests.helpers import data_of, flipped, two_camps
from tests.jobs import EDGES, POSTS, SMALL, TEST, hurried, stored_model

MANY = two_camps(users=400, posts=800)[0]


def typed_edges():
    """Users retweet their own camp's leaders and answer the other's, so the union tells nothing."""
    rng, edges = np.random.default_rng(0), []
    for user in range(400):
        for kind, camp in (("Retweet", user % 2), ("reply ", 1 - user % 2), ("like", None)):
            for leader in rng.choice(10, 3, replace=False):
                target = f"page{leader}" if camp is None else f"leader{2 * leader + camp}"
                edges.append({"source": f"u{user}", "target": target, "relation": kind})
    return edges


def train(folder, **settings):
    corpus = jaxsocial.load_corpus(MANY, edges=typed_edges(), type_column="relation")
    return jaxsocial.train(corpus, workdir=folder, seeds=1, **settings)


@pytest.fixture(scope="module")
def typed(tmp_path_factory):
    return train(tmp_path_factory.mktemp("typed"), encoder="contacts")


def test_the_report_says_which_types_carry_the_gain(typed):
    results, page = typed.results, (typed.workdir / "report.html").read_text(encoding="utf-8")
    counted, tried = results["data"]["graph"]["types"], results["evidence"]["edge_types"]
    assert {name: one["edges"] for name, one in counted.items()} == dict.fromkeys(tried, 1200)
    assert results["evidence"]["verdict"]["answer"] == "helps" and "Which types of edge" in page
    gains = {name: one["alone"]["low"] > 0 for name, one in tried.items()}
    assert gains == {"like": False, "reply": True, "retweet": True}


def test_a_newcomer_is_placed_by_type_and_an_effect_is_what_removal_does(typed):
    def predicted(*links, **settings):
        edges = [{"source": "new", "target": user, "relation": kind} for kind, user in links]
        posts = [{"text": "w1", "author": "new"}]
        return jaxsocial.predict(typed, posts, edges=edges, **settings).rows[0]

    links = ("retweet", "leader1"), ("retweet", "leader3"), ("like", "page0")
    whole = predicted(*links, explain=True)
    assert whole["prediction"] == "hateful" and whole["edge_type_1"] == "retweet"
    assert predicted(("reply", "leader1"), ("reply", "leader3"))["prediction"] == "normal"
    for kind, column in (("edge_type", 0), ("contact", 1)):
        without = predicted(*(link for link in links if link[column] != whole[f"{kind}_1"]))
        fall = whole["p_hateful"] - without["p_hateful"]
        assert whole[f"{kind}_effect_1"] == pytest.approx(fall, abs=1e-5) and fall > 0


def test_the_gat_reads_types_only_when_asked(tmp_path):
    small = dict(
        flag[2:].split("=") for flag in SMALL["run"] if "=" in flag and "seeds" not in flag
    )
    small |= {"encoder": "gat", "verdict": False, "report": False, "n2v_epochs": 1}
    small |= {"without_text": True}
    with hurried():
        union, by_type = (
            train(tmp_path / str(is_asked), edge_types=is_asked, **small).scores["gat"][0]
            for is_asked in (False, True)
        )
    assert by_type > 0.9 > 0.8 > union


@pytest.mark.parametrize("filler", [0, 200])
def test_a_words_effect_is_what_deleting_it_does(whole, filler):
    rest = " ".join(f"unheard{number}" for number in range(filler))
    posts = [{"text": f"w1 {word} w2 {rest}"} for word in ("hint1", "")]
    row, without = jaxsocial.predict(whole, posts, encoder="linear", explain=True).rows
    column = f"p_{row['prediction']}"
    assert row["word_1"] == "hint1" and "contact_1" not in row
    assert row["word_effect_1"] == pytest.approx(row[column] - without[column], abs=1e-5)


def test_a_contacts_effect_under_the_gat_is_what_its_edge_does(whole):
    post = next(one for one in TEST if one["author"] and one["label"] == "hateful")
    edges = [{"source": post["author"], "target": "u0"}]  # of the other camp
    before = jaxsocial.predict(whole, [post], encoder="gat").rows[0]
    after = jaxsocial.predict(whole, [post], encoder="gat", edges=edges, explain=True).rows[0]
    effects = {after[f"contact_{n}"]: after[f"contact_effect_{n}"] for n in (1, 2, 3)}
    column = f"p_{after['prediction']}"
    assert effects["u0"] == pytest.approx(after[column] - before[column], abs=1e-5)


def test_labels_by_coin_flip_stay_at_chance_out_of_fold():
    coins = np.random.default_rng(0).random(400) < 0.5
    posts = flipped(MANY, lambda post: coins[int(post["id"][1:]) % 400])
    data = data_of(posts, two_camps(users=400)[1], ON_REQUEST)
    labelled = FoldedSplit.of(data.corpus, data.split, Context())
    candidates = [*quick_candidates(data.corpus, labelled), Candidate("author", "author")]
    for added in fit_candidates(
        candidates, ModelsConfig(), data.corpus, labelled, Context()
    ).values():
        for name, fit in added.items():
            assert np.mean(fit.held_out.ensemble.argmax(axis=1) == labelled.labels) < 0.58, name


def test_a_sample_is_the_end_of_the_shuffled_posts():
    data = data_of(POSTS, EDGES)
    labelled = FoldedSplit.of(data.corpus, data.split, Context())
    sample = labelled.sample(50)
    assert np.array_equal(sample.rows, labelled.rows[-110:]) and np.ptp(sample.rows[:50]) > 250
    assert np.array_equal(sample.rows[50:], data.split.validation.rows)
    assert np.array_equal(sample.labels, data.dataset.labels[sample.rows])


def test_cross_validation_leaves_a_model_that_has_learned_from_every_post(tmp_path):
    edges = [{"source": source, "target": target} for source, target in EDGES]
    settings = {"encoder": "propagation", "seeds": 1, "report": False, "verdict": False}
    corpus = jaxsocial.load_corpus(POSTS, edges=edges, folds=2)
    study = jaxsocial.train(corpus, workdir=tmp_path / "w", **settings)
    counts = stored_model(study.workdir, "propagation").members[0].model.counts
    assert counts.sum() == sum(bool(post["author"]) for post in POSTS)
    exported = jaxsocial.export(study, tmp_path / "model", personal_data=True)
    own, moved = (jaxsocial.predict(model, POSTS).rows for model in (study, exported))
    assert own == moved and all(row["seen_in_training"] for row in own)
