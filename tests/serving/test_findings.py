import csv
import json

import networkx
import numpy as np
import pandas as pd
import pytest

import jaxsocial
from jaxsocial.cli.main import main
from jaxsocial.errors import InputError
from tests.helpers import read, read_results, two_camps
from tests.jobs import EDGES, POSTS, job

NEW = (
    pd.DataFrame(two_camps(posts=900, seed=1)[0])
    .drop(columns="split")
    .assign(id=lambda posts: "n" + posts.id, text=lambda posts: "@someone " + posts.text)
)
UNLABELLED = NEW.drop(columns="label")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    flags = "--encoder=words,propagation", "--seeds=1", "--learning_curve", "--report"
    return job("run", tmp_path_factory.mktemp("findings"), *flags)


@pytest.fixture(scope="module")
def model(study):
    return jaxsocial.load_model(study[0], "propagation")


def test_a_learning_curve_shows_what_the_network_saves(study):
    curve = read_results(study[0])["learning_curve"]
    text, network = curve["rungs"]["text"], curve["rungs"]["with_network"]
    assert curve["labels"] == sorted(curve["labels"]) and curve["labels"][-1] == 240
    assert network["low"][-1] > text["score"][-1] and curve["network_needs"] < 120
    assert "as well as all 240 do with the text alone" in study[1]
    assert (study[0] / "figures" / "learning-curve.pdf").exists()


def test_kept_columns_follow_the_prediction_as_text(study, tmp_path):
    rows = [{"id": 1, "text": "a", "Prediction": "=1+1"}, {"text": "b", "user": {"Town": "Graz"}}]
    (posts := tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, rows)))
    command = ["predict", f"--workdir={study[0]}", f"--posts={posts}", f"--output={tmp_path}/o.csv"]
    assert main([*command, "--keep_columns=all"]) == 0
    header, first, _ = csv.reader((tmp_path / "o.csv").read_text().splitlines())
    assert header[-3:] == ["text", "input_Prediction", "user"] and first[-3:] == ["a", "'=1+1", ""]
    found = jaxsocial.predict(study[0], rows, keep_columns="user.town").rows
    assert [row["user.town"] for row in found] == [None, "Graz"]
    with pytest.raises(InputError, match="no 'town' column, only: 'id'"):
        jaxsocial.predict(study[0], rows, keep_columns="town")


def test_predict_reads_as_its_study_did(tmp_path):
    def saved(name, posts, encoding):
        texts = 'é \\"x\\" ' + posts.text
        rows = '"' + texts + '",' + posts.label + "," + posts.author.fillna("")
        (tmp_path / name).write_text("\n".join(["Body,label,author", *rows]), encoding)
        return tmp_path / name

    flags = {"encoding": "cp1252", "backslash_escapes": True, "text_column": "body"}
    corpus = jaxsocial.load_corpus(saved("posts.csv", pd.DataFrame(POSTS), "cp1252"), **flags)
    study = jaxsocial.train(corpus, encoder="words", seeds=1, workdir=tmp_path / "w", report=False)
    found = jaxsocial.predict(study, saved("new.csv", NEW[:1], "cp1252"), keep_columns="body")
    assert found.rows[0]["Body"].startswith('é "x"')
    with pytest.raises(InputError, match="could be UTF-8 as well as cp1252"):
        jaxsocial.predict(study, saved("utf.csv", NEW[:1], "utf-8"))
    assert jaxsocial.predict(study, tmp_path / "utf.csv", encoding="utf-8").count == 1


def test_authors_get_the_mean_of_their_posts_and_a_graph(model, tmp_path):
    rows = pd.DataFrame(model.predict(NEW, authors=tmp_path / "a.csv", keep_columns="author").rows)
    authors, graph = pd.read_csv(tmp_path / "a.csv"), networkx.read_gexf(tmp_path / "a.gexf")
    assert list(authors) == [
        "author",
        "posts",
        "prediction",
        *(f"p_{one}" for one in model.classes),
        "own_words",
    ]
    expected = rows.groupby("author").p_hateful.agg(["mean", "size"]).loc[authors.author]
    np.testing.assert_allclose(authors[["p_hateful", "posts"]], expected, atol=1e-5)
    drawn = {frozenset(graph.nodes[end]["label"] for end in edge) for edge in graph.edges}
    assert drawn == {frozenset(edge) for edge in EDGES if edge[0] != edge[1]}
    assert authors.own_words.isna().all(), "propagation reads no words"
    assert {graph.nodes[node]["prediction"] for node in graph} == {"hateful", "normal"}


def test_an_authors_own_words_do_not_depend_on_their_contacts(whole, tmp_path):
    jaxsocial.predict(whole, UNLABELLED, authors=tmp_path / "top.csv")
    jaxsocial.predict(whole, UNLABELLED, authors=tmp_path / "text.csv", encoder="text")
    top, text = (pd.read_csv(tmp_path / name) for name in ("top.csv", "text.csv"))
    assert top.own_words.equals(text.prediction) and (top.own_words != top.prediction).any()


def test_shares_by_a_column_cover_the_truth_and_say_what_they_assume(study, tmp_path):
    is_first = (NEW.label == "hateful") == (np.random.default_rng(0).random(900) < 0.85)
    posts = NEW.assign(Forum=np.where(is_first, ["A"] * 450 + ["a "] * 450, "b"))
    posts["label"] = posts.label.where(~is_first & (np.random.default_rng(1).random(900) < 0.3))
    model, file = jaxsocial.load_model(study[0], "words"), tmp_path / "s.csv"
    stable = {"shares": file, "group_by": "forum", "assume": "stable_errors"}
    notes = model.predict(posts.drop(columns="label"), **stable).notes
    found = pd.read_csv(file).query("label == 'hateful'").set_index("group")
    assert list(found.index) == ["A", "b"] and (found.assumes == "stable_errors").all()
    assert found.low["A"] < 0.85 < found.high["A"] and found.low["b"] < 0.15 < found.high["b"]
    assert "assume that the model errs" in " ".join(notes) and (tmp_path / "s.png").exists()
    model.predict(posts[~is_first], shares=file, assume="random_sample")
    (row,) = pd.read_csv(file).query("label == 'hateful'").itertuples()
    assert row.assumes == "random_sample" and row.low < 0.15 < row.high < row.low + 0.2


def test_labels_of_one_class_alone_are_not_taken_for_a_sample(model, tmp_path):
    posts = NEW.assign(label=NEW.label.where(NEW.label == "hateful"))
    assert "jaxsocial sample" in " ".join(model.predict(posts, shares=tmp_path / "s.csv").notes)
    found = pd.read_csv(tmp_path / "s.csv")
    assert found[["share", "low", "high"]].isna().all(axis=None)
    assert (found.assumes == "plain_count").all() and found.counted.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("period", "times", "groups"),
    [
        ("week", ["2024-03-03 23:00", "4 March 2024", ""], ["(blank)", "2024-02-26", "2024-03-04"]),
        ("day", ["2024-03-01T23:30-02:00", "1709337600", "2024-03-02"], ["2024-03-02"]),
        ("month", ["20240131", "20240201", "20231231"], ["2023-12", "2024-01", "2024-02"]),
    ],
)
def test_shares_over_time(model, tmp_path, period, times, groups):
    posts = UNLABELLED.assign(When=times * 300)
    model.predict(posts, shares=tmp_path / "s.csv", group_by=period, time_column="when")
    assert list(pd.read_csv(tmp_path / "s.csv").group.unique()) == groups


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"group_by": "week"}, "--time_column"),
        ({"group_by": "day", "time_column": "number"}, "cannot be read"),
        ({"group_by": "day", "time_column": "date"}, "which part of 03/04/2024 is the day"),
    ],
)
def test_times_in_doubt_are_refused(model, tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        model.predict(
            NEW.assign(number=7, date="03/04/2024"), shares=tmp_path / "s.csv", **settings
        )


@pytest.fixture
def sheet(model, tmp_path):
    """Filled in."""
    model.predict(UNLABELLED, to_label=200, output=tmp_path / "sheet.csv")
    rows = pd.read_csv(tmp_path / "sheet.csv")
    assert list(rows) == ["id", "text", "author", "label", "chosen_by", "chance", "draw"]
    assert rows.label.isna().all()
    rows["label"] = rows.id.map(NEW.set_index("id").label)
    rows.to_csv(tmp_path / "sheet.csv", index=False)
    return tmp_path / "sheet.csv"


def test_a_sheet_leans_to_uncertain_posts_and_is_not_overwritten(study, model, sheet):
    rows = pd.read_csv(sheet).merge(pd.DataFrame(model.predict(UNLABELLED).rows))
    assert rows.id.is_unique and 35 < sum(rows.chosen_by == "random") < 85
    is_held_out = rows.author.isin(
        {post["author"] for post in POSTS if post["split"] != "train"} - {None}
    )
    assert rows.chance[~is_held_out].corr(abs(rows.p_hateful - 0.5), "spearman") < -0.9
    assert rows.chance[is_held_out].max() <= rows.chance[~is_held_out].min()
    assert jaxsocial.sample(UNLABELLED, workdir=study[0], size=20) == (
        jaxsocial.predict(study[0], UNLABELLED, to_label=20).rows
    )
    with pytest.raises(InputError, match="not an earlier output"):
        model.predict(UNLABELLED, to_label=200, output=sheet)
    more = model.predict(UNLABELLED, to_label=50, labelled=sheet).rows
    assert len(more) == 50 and not {row["id"] for row in more} & {*rows.id}


def test_only_a_sheets_random_part_is_scored_and_all_of_it_counts_for_shares(
    model, sheet, tmp_path
):
    def findings():
        found = model.predict(UNLABELLED, labelled=sheet, shares=tmp_path / "s.csv")
        return found.score, (tmp_path / "s.csv").read_text()

    before, rows = findings(), pd.read_csv(sheet)
    rows.loc[rows.chosen_by == "uncertainty", "label"] = "normal"
    rows.to_csv(sheet, index=False)
    after = findings()
    assert after[0] == before[0] and after[1] != before[1] and "random_sample" in before[1]


@pytest.mark.parametrize(
    "split", [{}, {"split": "author"}, {"split": "post"}, {"folds": 3, "fold": 2}]
)
def test_a_sheet_goes_back_in_and_its_unsure_posts_only_train(sheet, split):
    rows = pd.read_csv(sheet)
    dataset, notes = read([*POSTS, *UNLABELLED.to_dict("records")], labelled=sheet, **split)
    appended, _ = read(pd.concat([pd.DataFrame(POSTS), rows]), **split)
    assert sorted(dataset.posts) == sorted(appended.posts) and "only train" in notes
    posts = pd.DataFrame(dataset.posts)
    unsure = posts[posts.chosen_by == "uncertainty"]
    assert {*unsure.split} == {"train"} and unsure.text.str.startswith("@someone").all()
    assert not {*posts.id} & {post.id for post in dataset.timelines}
    if split.get("split") != "post":
        assert not {*unsure.author.dropna()} & {*posts.author[posts.split != "train"]}


def test_a_sheet_of_posts_without_ids_clashes_with_none(model, tmp_path):
    rows = pd.DataFrame(model.predict(UNLABELLED.drop(columns="id"), to_label=50).rows)
    corpus = pd.DataFrame(POSTS).drop(columns="id")
    assert len(read(corpus, labelled=rows.assign(label="normal"))[0].posts) > 340
    with pytest.raises(InputError, match="a row has no chosen_by"):
        read(corpus, labelled=rows.assign(label="normal", chosen_by=""))


def test_training_posts_count_with_their_labels_or_without(model, tmp_path):
    trained = pd.DataFrame(POSTS).query("split == 'train' and label == 'hateful'")
    posts, file = pd.concat([trained, UNLABELLED[:100]]), tmp_path / "s.csv"
    model.predict(posts, shares=file, assume="stable_errors")
    (row,) = pd.read_csv(file).query("label == 'hateful'").itertuples()
    assert row.posts == 190 and row.share == pytest.approx(140 / 190, abs=0.04)
    model.predict(posts.drop(columns="label"), shares=file)
    assert (pd.read_csv(file).posts == 190).all()


def test_a_post_may_be_in_two_groups(model, tmp_path):
    posts = pd.concat([UNLABELLED.assign(tag=tag) for tag in (1, 2, 2)])
    model.predict(posts, shares=tmp_path / "s.csv", group_by="tag")
    found = pd.read_csv(tmp_path / "s.csv")
    assert (found.posts == 900).all() and found.group.nunique() == 2


def test_a_sheet_that_excel_would_garble_still_finds_its_posts(model, tmp_path):
    posts = UNLABELLED.assign(text="it’s " + UNLABELLED.text).rename(columns={"text": "body"})
    model.predict(posts, text_column="body", to_label=20, output=tmp_path / "ann.csv")
    assert (tmp_path / "ann.csv").read_bytes().startswith(b"\xef\xbb\xbfid,text,")
    rows = pd.read_csv(tmp_path / "ann.csv").assign(label="normal")
    rows.to_csv(tmp_path / "ann.csv", index=False)
    assert model.predict(posts, text_column="body", labelled=tmp_path).score is not None
    rows.assign(text=rows.text.str.replace("’", "â€™")).to_csv(tmp_path / "bob.csv", index=False)
    assert model.predict(posts, text_column="body", labelled=tmp_path / "bob.csv").score is not None
    rows.assign(label="hateful").to_csv(tmp_path / "bob.csv", index=False)
    assert model.predict(posts, text_column="body", labelled=tmp_path).score is None, "all tie"


def test_a_split_by_time_trains_on_no_later_sheet(sheet):
    corpus = pd.DataFrame(POSTS).assign(time=range(300))
    dataset, notes = read(corpus, labelled=pd.read_csv(sheet).assign(time=999), split="time")
    assert "posts from a sheet are later" in notes
    assert "uncertainty" not in {post.chosen_by for post in dataset.posts}


def test_one_post_with_a_tag_is_answered(model):
    assert model.predict([{"text": "you <b>fool</b>"}]).count == 1
