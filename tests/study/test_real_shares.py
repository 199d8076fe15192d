"""Cases on real corpora in which a corrected count of predictions misleads."""

import functools

import pandas as pd
import pytest

import jaxsocial


@pytest.fixture(scope="module")
def corpus(real_data, tmp_path_factory):
    """Gives a corpus's posts, its edge list and a model of it."""

    @functools.cache
    def trained(name):
        folder = real_data / "corpora" / name
        loaded = jaxsocial.load_corpus(folder, task="custom")
        quick = {"encoder": "propagation", "seeds": 1, "report": False, "verdict": False}
        study = jaxsocial.train(loaded, workdir=tmp_path_factory.mktemp(name), **quick)
        posts = pd.read_json(next(folder.glob("posts.*")), lines=True, dtype=str)
        return posts, next(folder.glob("edges.*")), jaxsocial.load_model(study)

    return trained


def new_authors(posts):
    return posts.query("split == 'test'").assign(author=lambda test: "new" + test.author)


def with_retweets(posts):
    original = posts.query("split == 'train' and label == 'against'").iloc[[0] * 300]
    numbers = [f"rt{n}" for n in range(300)]
    retweets = original.assign(id=numbers, author=numbers, text="RT @someone: " + original.text)
    return pd.concat([posts.query("split == 'test'"), retweets])


def half_deleted(posts):
    test = posts.query("split == 'test'")
    return pd.concat([test, test.assign(id="d" + test.id, text="[deleted]", label=None)])


@pytest.mark.parametrize(
    ("name", "pile_of", "known"),
    [
        ("cic_es", lambda posts: posts.query("split == 'test'"), 0),
        ("cic_es", lambda posts: posts.query("split == 'test'"), 30),
        ("gfold", new_authors, 0),
        ("vaxx_es", with_retweets, 0),
        ("vaxx_es", half_deleted, 0),
    ],
)
def test_only_a_sample_gives_an_interval_and_that_holds(corpus, tmp_path, name, pile_of, known):
    posts, edges, model = corpus(name)
    true = pile_of(posts).drop(columns="split").reset_index(drop=True)
    is_known = true.index.isin(true.index[true.label == "neutral"][:known])
    pile, file = true.assign(label=true.label.where(is_known)), tmp_path / "s.csv"
    model.predict(pile, shares=file)
    assert pd.read_csv(file)[["share", "low", "high"]].isna().all(axis=None)
    sheet = pd.DataFrame(jaxsocial.sample(pile, size=200))
    sheet["label"] = sheet.id.map(true.set_index("id").label)
    sheet.to_csv(tmp_path / "sheet.csv", index=False)
    model.predict(pile, shares=file, labelled=tmp_path / "sheet.csv")
    edges = None if pile_of is new_authors else edges
    measured = jaxsocial.measure(pile, edges=edges, labelled=sheet, workdir=tmp_path)
    for found in (pd.read_csv(file), pd.DataFrame(measured.rows)):
        truth = found.label.map(true.label.value_counts(normalize=True))
        assert truth.between(found.low, found.high).all()
        assert (found.posts == true.label.count()).all()


def test_two_coders_ties_count(corpus, tmp_path):
    posts, _, model = corpus("vaxx_es")
    test = posts.query("split == 'test'")
    other = test.label.mask(test.index.isin(test.index[test.label == "favor"][:178]), "neutral")
    both = pd.concat([test, test.assign(label=other)])
    notes = model.predict(both, shares=tmp_path / "s.csv", assume="random_sample").notes
    found = pd.read_csv(tmp_path / "s.csv").set_index("label")
    assert "178 ties" in " ".join(notes)
    assert found.share.favor == pytest.approx((both.label == "favor").mean(), abs=1e-4)
    assert found.high.favor == pytest.approx((test.label == "favor").mean(), abs=1e-4)


def test_labels_that_train_still_beat_counting_by_hand(corpus, tmp_path):
    posts, edges, _ = corpus("vaxx_es")
    pile = posts.drop(columns=["label", "split"])
    sheet = pd.DataFrame(jaxsocial.sample(pile, size=200))
    sheet["label"] = sheet.id.map(posts.set_index("id").label)
    sheet.to_csv(file := tmp_path / "sheet.csv", index=False)
    loaded = jaxsocial.load_corpus(pile, labelled=sheet, task="stance")
    quick = {"encoder": "words", "seeds": 1, "report": False}
    study = jaxsocial.train(loaded, workdir=tmp_path / "study", **quick)
    jaxsocial.predict(study, pile, labelled=file, shares=tmp_path / "s.csv")
    by_hand = pd.read_csv(tmp_path / "s.csv").set_index("label").sort_index()
    measured = jaxsocial.measure(pile, edges=edges, labelled=sheet, workdir=tmp_path / "w")
    found = pd.DataFrame(measured.rows).set_index("label")
    assert by_hand.share.tolist() == pytest.approx(
        sheet.label.value_counts().sort_index() / 200, abs=1e-4
    )
    assert (
        posts.label.value_counts(normalize=True).sort_index().between(found.low, found.high).all()
    )
    assert (found.high - found.low).sum() < 0.9 * (by_hand.high - by_hand.low).sum()
