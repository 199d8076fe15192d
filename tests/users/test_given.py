import gzip
from functools import partial

import numpy as np
import pandas as pd
import pytest
from gensim.models import KeyedVectors

import jaxsocial
from jaxsocial.embeddings.vector_files import write_vectors
from jaxsocial.errors import InputError
from jaxsocial.study.config import StudyConfig
from jaxsocial.study.plan import plan_study
from jaxsocial.training.context import Context
from jaxsocial.users.config import UsersConfig
from jaxsocial.users.table import user_source
from tests.helpers import data_of, read_results
from tests.jobs import POSTS, job, stored_model

USERS = ["u0", "a b", "nobody"]
VECTORS = np.array([[0.5, -1], [2, 0.25], [3, 4]], np.float32)
FRAME = pd.DataFrame({"user": USERS, "d0": VECTORS[:, 0], "d1": VECTORS[:, 1]})
LISTS = pd.DataFrame({"Author": USERS, "embedding": VECTORS.tolist()})


def binary(path):
    keyed = KeyedVectors(2)
    keyed.add_vectors([user.replace(" ", "%20") for user in USERS], VECTORS)
    keyed.save_word2vec_format(str(path), binary=True)


WRITERS = {
    "users.txt": lambda path: write_vectors(path, USERS, VECTORS),
    "users.bin": binary,
    "glove.emb.gz": lambda path: path.write_bytes(
        gzip.compress(b"u0 .5 -1\na%20b 2 .25\nnobody 3 4")
    ),
    "indexed.csv": FRAME.to_csv,
    "german.CSV": partial(FRAME.to_csv, sep=";", decimal=",", index=False),
    "users.xlsx": partial(FRAME.to_excel, index=False, startrow=2),
    "users.parquet": FRAME[["d0", "user", "d1"]].to_parquet,
    "saved twice.csv": FRAME.reset_index(names="Unnamed: 0").to_csv,
    "german lists.csv": lambda path: path.write_text(
        "id;vector\nu0;0,5 -1\na b;2 0,25\nnobody;3 4"
    ),
    "lists.parquet": LISTS.to_parquet,
    "lists.jsonl": partial(LISTS.to_json, orient="records", lines=True),
    "lists.tsv": partial(LISTS.to_csv, sep="\t"),
}


def given(path):
    data = data_of([post | {"author": "a b"} if post["author"] == "u1" else post for post in POSTS])
    source = user_source("vectors", UsersConfig(user_vectors=str(path)))
    nodes, values = source.vectors(data.corpus, data.split, context := Context())
    return {
        data.corpus.graph.users[n]: v for n, v in zip(nodes, values.tolist(), strict=True)
    }, context.notes.lines


@pytest.mark.parametrize("name", WRITERS)
def test_every_form_gives_the_same_vectors(tmp_path, name):
    WRITERS[name](tmp_path / name)
    found, notes = given(tmp_path / name)
    assert found == {"u0": [0.5, -1], "a b": [2, 0.25]}
    assert "3 vectors of 2 dimensions, which cover 2 of the corpus's 120 users" in notes[-1]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v.csv", "user,a,label\nu0,1,0\n", "'label' would be read as a dimension"),
        ("v.csv", "user,d0,d1,stance\nu0,1,0,1\n", "'stance' would be read as a dimension"),
        ("v.csv", 'user,a\nu0,"1,234"\n', "line 2: the comma in 1,234 may mark"),
        ("v.csv", "user,a,b\nu0,1,2\nu2,,2\n", "line 3: every value"),
        ("v.csv", "user,a,b\nu0,1,nan\n", "line 2: expected a user's id and 2 numbers"),
        ("v.csv", "user,a,b\nu0,1,2\nu2,1\n", "line 3: no b"),
        ("v.csv", "user,a,a\nu0,1,2\n", "two columns are named 'a'"),
        ("v.csv", "user\nu0\n", "line 2: expected a user's id and 1 to"),
        ("v.csv", "user,a\n", "holds no vectors"),
        ("v.csv", "u0,1,2\nu2,3,4\n", "no 'user' column"),
        ("v.csv", "user,a\nu0,1\nu0,1\nu0,2\n", "line 4: 'u0' has another vector"),
        ("v.csv", "user,vector\nu0,[1 ... 2]\n", "line 2: every value"),
        ("v.txt", "u0 1 2\nu2 1\n", "line 2: expected a user's id and 2 numbers"),
        ("v.txt", "17 1 2\n", "no training author .such as 'u0'. is among its ids .such as '17'"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        given(tmp_path / name)


def test_they_serve_alone_and_under_the_gat_and_are_compared_by_content(tmp_path):
    users, rng = [f"u{n}" for n in range(120)], np.random.default_rng(0)
    vectors = rng.normal(np.arange(120)[:, None] % 2, 0.5, (120, 16))
    for name, values in (("camps.txt", vectors), ("moved.txt", vectors), ("other.txt", -vectors)):
        write_vectors(tmp_path / name, users, values)

    def study(name, **more):
        return job(
            "run", tmp_path, "--encoder=vectors,gat", f"--user_vectors={tmp_path / name}", **more
        )

    workdir, printed = study("camps.txt")
    assert (
        "vectors of node2vec" not in printed
        and "no model of this job reads --user_dimensions, --n2v_length" in printed
    )
    for name, record in read_results(workdir)["models"].items():
        model = stored_model(workdir, name)
        assert np.mean(record["test"]) > 0.9
        in_order = vectors[[users.index(user) for user in model.contents.users]]
        assert np.corrcoef(model.user_vectors[:, 0], in_order[:, 0])[0, 1] > 0.9999
    assert "Training" not in study("moved.txt")[1]
    assert "other --user_vectors" in study("other.txt", status=1)[1]
    manifest = jaxsocial.export(workdir, tmp_path / "model", personal_data=True) / "model.json"
    assert "moved.txt" not in manifest.read_text()


def test_a_corpus_without_authors_skips_them(tmp_path):
    WRITERS["users.txt"](tmp_path / "v.txt")
    config = StudyConfig.of({"encoder": "all", "user_vectors": tmp_path / "v.txt"})
    plan = plan_study(config, data_of([post | {"author": None} for post in POSTS]))
    assert plan.skipped["vectors"] == "no training post has an author"
