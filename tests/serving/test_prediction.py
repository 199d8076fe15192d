import csv
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

import jaxsocial
from jaxsocial.cli.main import main
from jaxsocial.data import new_posts
from jaxsocial.data.corpus import Posts
from jaxsocial.data.documents import Documents
from jaxsocial.data.tokens import Tokenizer
from jaxsocial.graph.neighbourhoods import neighbourhoods
from jaxsocial.nn.gat import attention_weights
from jaxsocial.store.checkpoints import load_checkpoint
from tests.helpers import flipped, read_predictions, read_results, write_corpus
from tests.jobs import EDGES, POSTS, TEST, job, uncalibrated


def column(predictions, name="prediction"):
    return [row[name] for row in predictions.rows]


@pytest.fixture(scope="module")
def exported(whole, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    assert (
        main(
            [
                "export",
                f"--workdir={whole}",
                "--encoder=gat",
                "--personal_data",
                f"--output={folder / 'a'}",
            ]
        )
        == 0
    )
    return shutil.move(folder / "a", folder / "moved")


@pytest.mark.parametrize("encoder", ["frequency", "linear", "random", "brw", "gat"])
def test_a_seed_repeats_the_runs_predictions(whole, encoder):
    predicted = jaxsocial.predict(
        whole, TEST, encoder=encoder, seed=3, edges=whole.parent / "camps/edges.tsv"
    )
    assert column(predicted) == list(read_predictions(whole)[encoder, 3].values())
    assert predicted.score == read_results(whole)["models"][encoder]["test"][3]


def test_a_moved_export_repeats_the_run_and_holds_no_post(whole, exported):
    stored = load_checkpoint(whole / "gat" / "scored").arrays["test"].mean(axis=0)
    predicted = jaxsocial.predict(exported, TEST)
    np.testing.assert_allclose(column(predicted, "p_hateful"), stored[:, 1], atol=1e-6)
    assert predicted.score == read_results(whole)["models"]["gat"]["ensemble_test"]
    content = b"".join(path.read_bytes() for path in exported.rglob("*") if path.is_file())
    assert not any(post["text"].encode() in content for post in POSTS)
    assert b'"u11"' not in content and str(whole.parents[1]).encode() not in content
    assert "The network helps." in (exported / "MODEL_CARD.md").read_text(encoding="utf-8")


def test_the_command_streams_every_row_in_order_as_text(whole, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(new_posts, "POSTS_AT_ONCE", 7)
    posts = [*TEST, TEST[0], *flipped(TEST[:1], bool), {"id": "=1+1", "text": ""}]
    flags = ["predict", f"--workdir={whole}", "--encoder=linear"]
    flags.append(f"--posts={write_corpus(tmp_path, posts) / 'posts.jsonl'}")
    for _ in range(2):
        assert main([*flags, f"--output={tmp_path / 'out.csv'}"]) == 0
    header, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert header == ["id", "prediction", "p_normal", "p_hateful", "seen_in_training"]
    assert [row[0] for row in rows] == [*(post["id"] for post in posts[:-1]), "'=1+1"]
    score = f1_score([p["label"] for p in TEST], [r[1] for r in rows[:60]], pos_label="hateful")
    assert f"F1 of hateful: {score:.3f}, on 60 new posts" in capsys.readouterr().out
    edited = (tmp_path / "out.csv").read_bytes().replace(b",hateful,", b",normal,", 1)
    (tmp_path / "out.csv").write_bytes(edited)
    for taken in (tmp_path / "out.csv", tmp_path / "posts.jsonl", whole / "predictions.csv"):
        before = taken.read_bytes()
        assert main([*flags, f"--output={taken}"]) == 1 and taken.read_bytes() == before


@pytest.mark.parametrize("encoder", ["n2v", "gat"])
def test_newcomers_are_judged_by_their_neighbours(whole, encoder):
    edges = [(f"new{camp}", f"u{camp + 2 * n}") for camp in (0, 1) for n in range(4)]
    edges = [{"source": a, "target": b} for a, b in [*edges, ("friend", "new1")]]
    posts = [
        {"text": "w1 w2", "author": name} for name in ("new0", "new1", "friend", "alone", None)
    ]
    predicted = jaxsocial.predict(whole, posts, encoder=encoder, edges=edges)
    assert column(predicted)[:3] == ["normal", "hateful", "hateful"]
    assert predicted.rows[3]["p_hateful"] == predicted.rows[4]["p_hateful"]
    assert "3 newcomers are placed by their neighbours." in predicted.notes


def test_explanations_name_real_neighbours_and_the_text_model(whole):
    explained = jaxsocial.predict(whole, TEST, encoder="gat", explain=True)
    assert column(explained, "text_alone") == column(jaxsocial.predict(whole, TEST, encoder="ling"))
    for post, row in zip(TEST, explained.rows, strict=True):
        if pair := row["neighbour_1"] and (post["author"], row["neighbour_1"]):
            assert pair in EDGES or pair[::-1] in EDGES
            assert row["own_weight"] + row["weight_1"] - 1e-5 < 1 and row["weight_1"] >= (
                row["weight_2"] or 0
            )
        else:
            assert row["own_weight"] == 1


def test_reported_attention_is_the_models(whole):
    model = uncalibrated(whole, "gat")
    graph, no_text = model.inputs.authors.graph, Documents.from_texts([""] * 3, Tokenizer())
    around = neighbourhoods(graph, np.array([5]))
    nodes = model.user_vectors[around.nodes]
    vectors = model.params["layers"]["gat"]["attention"]
    alpha = np.hstack([attention_weights(one, around._replace(nodes=nodes), 1) for one in vectors])
    found = model.attention(Posts(no_text, [graph.users[9], graph.users[5], None]), most=99)[1]
    weights = {graph.users[5]: found.own, **dict(zip(found.neighbours, found.weights, strict=True))}
    senders = [graph.users[node] for node in around.nodes[around.senders]]
    np.testing.assert_allclose([weights[user] for user in senders], alpha.mean(1), 1e-4)
    entropy = -(alpha * np.log(alpha)).sum(0).mean() / np.log(len(alpha))
    assert found.entropy == pytest.approx(entropy, rel=1e-4)


def test_every_row_of_a_frame_gets_a_prediction(whole):
    frame = pd.DataFrame({"text": ["w1", "", None, "Text", "w2"]})
    assert column(jaxsocial.predict(whole, frame, encoder="linear"), "id")[-1] == "line-5"


def test_a_threshold_holds_on_validation_or_is_refused(whole):
    posts = [post for post in POSTS if post["split"] == "validation"]
    truth = np.array([post["label"] == "hateful" for post in posts])

    def flagged(encoder="linear", **flags):
        return (
            np.array(column(jaxsocial.predict(whole, posts, encoder=encoder, **flags))) == "hateful"
        )

    assert f1_score(truth, flagged(threshold="f1")) >= f1_score(truth, flagged())
    assert flagged(threshold=0).all() and truth[flagged("n2v", precision=0.6)].mean() > 0.85
    with pytest.raises(jaxsocial.InputError, match="30 of them hateful, cannot show a precision"):
        flagged("n2v", precision=0.95)


def test_training_posts_are_marked_and_not_scored(whole, exported):
    retweet = POSTS[0] | {"id": "rt", "text": f"RT @u0: {POSTS[0]['text'].upper()} http://t.co/x"}
    for model in (whole, exported):
        predicted = jaxsocial.predict(model, [*POSTS, retweet], encoder="ling")
        seen = [post["split"] != "test" for post in (*POSTS, retweet)]
        assert column(predicted, "seen_in_training") == seen
        assert predicted.score == read_results(whole)["models"]["ling"]["ensemble_test"]


def test_a_handle_is_known_in_any_case_and_a_placeholder_is_nobody(whole, exported):
    posts = [{"text": "w1", "author": author} for author in ("u1", "@U1", None, "NA", "New")]
    edges = [{"source": "new", "target": f"U{friend}"} for friend in (0, 2, 4)]
    own, hashed = (
        column(jaxsocial.predict(model, posts, encoder="gat", edges=edges), "p_hateful")
        for model in (whole, exported)
    )
    assert own[0] == own[1] > own[2] == own[3] > own[4] and hashed == pytest.approx(own, abs=1e-5)


@pytest.mark.parametrize("trains", ["true", "false"])
def test_a_saved_model_knows_words_that_first_appear_later(tmp_path, trains):
    vectors = tmp_path / "glove.txt"
    vectors.write_text("hint0 1 0\nhint1 0 3\nlater 0 3\ntwin 0 3\n")
    flags = (
        f"--word_vectors={vectors}",
        f"--train_word_vectors={trains}",
        f"--cache={tmp_path / 'c'}",
    )
    workdir, _ = job("run", tmp_path, "--encoder=ling", "--max_epochs=1", "--seeds=1", *flags)
    model = jaxsocial.export(workdir, tmp_path / "model", personal_data=True)
    vectors.unlink()
    for folder in (tmp_path / "c", workdir):
        shutil.rmtree(folder)
    posts = [{"text": word} for word in ("hint1", "later", "twin", "unheard")]
    known, later, twin, unheard = column(jaxsocial.predict(model, posts), "p_hateful")
    assert later == twin != unheard and (later == known) == (trains == "false")


def test_blank_posts_get_a_row_and_a_warning(whole, tmp_path):
    (tmp_path / "new.csv").write_text('text\nw1\n""\n\nw2\n')
    predicted = jaxsocial.predict(whole, tmp_path / "new.csv", encoder="linear")
    assert predicted.count == 3 and "1 of 3 posts have no text" in str(predicted.notes)
    assert "its empty lines get no prediction" in str(predicted.notes)
    assert "--text_column" in str(jaxsocial.predict(whole, [{"text": " "}], encoder="linear").notes)


def test_an_edge_between_two_newcomers_is_taken(whole):
    edges = [{"source": "new", "target": "newer"}]
    predicted = jaxsocial.predict(
        whole, [{"text": "w1", "author": "new"}], encoder="n2v", edges=edges
    )
    assert predicted.count == 1 and "reaches a known user" in str(predicted.notes)


def test_a_label_with_a_comma_is_written_over_again(tmp_path):
    posts = [post | {"label": f"{post['label']}, really"} for post in POSTS]
    workdir = job("run", tmp_path, "--encoder=linear", "--task=custom", "--seeds=1", posts=posts)[0]
    for _ in range(2):
        jaxsocial.predict(workdir, posts, output=tmp_path / "out.csv")
    assert "p_normal, really" in pd.read_csv(tmp_path / "out.csv")
