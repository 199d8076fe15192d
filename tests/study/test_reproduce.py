"""`reproduce` on a generated corpus under a real one's name, with small models."""

import shutil
from pathlib import Path

import jax
import numpy as np
import pytest

from jaxsocial.cli.flags import parse_flags
from jaxsocial.cli.main import main
from jaxsocial.evaluation.meta_analysis import Estimate
from jaxsocial.report.claims import GAIN, NO_GAIN, NO_LOSS, Claim
from jaxsocial.store.workdir import Workdir
from jaxsocial.study.config import StudyConfig
from jaxsocial.study.embed.config import EmbedConfig
from jaxsocial.study.reproduce import running, studies
from tests.helpers import read_results, write_corpus
from tests.jobs import EDGES, POSTS, SMALL, hurried

EXPERIMENTS = Path(__file__).parents[2] / "experiments"
GRIDS = {"grid_walks": "1,2", "grid_walk_length": 6, "grid_p": 0.5, "grid_q": 1}


def small(plan, command, kinds, **more):
    flags = dict(flag[2:].split("=") for flag in SMALL[command] if "=" in flag)
    flags |= {"task": "hate", "seeds": 2, "split": None}
    return [
        study._replace(settings={**study.settings, **flags, **more.get(study.kind, {})})
        for study in plan
        if study.kind in kinds
    ]


@pytest.fixture
def reproduce(tmp_path, monkeypatch, capsys):
    write_corpus(tmp_path / "corpora" / "vaxx_es", POSTS, EDGES)
    of_a = small(studies.studies_of_paper_a(None), "run", ("shared", "mean", "fallback"))
    search = GRIDS | {"grid_alpha": 0.1, "grid_beta": 0.5, "lambda": 1}
    shared = {"attention": "hcnn", "max_epochs": 1, "lambda": 8, "epochs": 8}
    plan = studies.studies_of_paper_b()
    of_b = small(plan, "embed", ("shared", "search"), search=search, shared=shared)
    monkeypatch.setattr(running, "studies_of_paper_a", lambda _: of_a)
    monkeypatch.setattr(running, "studies_of_paper_b", lambda: of_b)

    def reproduce(paper, status=0):
        places = f"--corpora={tmp_path / 'corpora'}", f"--output={tmp_path}"
        with hurried():
            assert main(["reproduce", f"--paper={paper}", *places]) == status
        return capsys.readouterr()

    return reproduce


def row_of(claim, folder):
    lines = (folder / "tables.md").read_text(encoding="utf-8").splitlines()
    return next(line for line in lines if line.startswith(f"| {claim}")).split(" | ")


def test_paper_a_finds_a_planted_gain_and_repeats_no_study(reproduce, tmp_path):
    printed = reproduce("a")
    assert "twitter15" in printed.err and "left out" in printed.err and "--fallback" in printed.out
    models = read_results(tmp_path / "a" / "vaxx_es-shared")["models"]
    gain = np.mean(models["gat"]["test"]) - np.mean(models["ling"]["test"])
    *_, found, counts, outcome = row_of("The GAT helps with homophily", tmp_path / "a")
    assert found.startswith(f"{gain:+.3f} (") and (counts, outcome) == ("1/0/1", "Holds |")
    again = reproduce("a")
    assert again.out == printed.out and "Training" not in again.err
    attention = Workdir(tmp_path / "a" / "vaxx_es-mean").load("gat").arrays
    leaves = jax.tree.leaves_with_path(attention)
    assert [array.any() for path, array in leaves if path[-1].key == "attention"] == [False]

    shutil.rmtree(tmp_path / "corpora")
    write_corpus(tmp_path / "corpora" / "vaxx_es", POSTS[1:], EDGES)
    assert "Choose another --output" in reproduce("a", status=1).err


def test_paper_b_writes_every_table(reproduce, tmp_path):
    printed = reproduce("b").out
    assert all(name in printed for name in ("Table 3", "Table 4", "Table 5", "Table 6", "Figure 1"))
    results = read_results(tmp_path / "b" / "vaxx_es-shared")
    gain = np.mean(results["models"]["brw"]["test"]) - np.mean(results["models"]["swe"]["test"])
    assert row_of("BRW beats SWE", tmp_path / "b")[3].startswith(f"{gain:+.3f} (")
    assert (tmp_path / "b" / "vaxx_es-search" / "figure1.png").exists()


def test_a_folder_without_any_of_the_corpora_is_refused(tmp_path, capsys):
    assert main(["reproduce", "--paper=B", f"--corpora={tmp_path}", f"--output={tmp_path}"]) == 1
    assert "has none of the folders convote, " in capsys.readouterr().err
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("low", "high", "outcomes"),
    [
        (0.02, 0.05, ["Holds", "Fails", "Holds"]),
        (0.001, 0.05, ["Holds", "Not shown", "Holds"]),
        (-0.005, 0.005, ["Not shown", "Holds", "Holds"]),
        (-0.05, 0.05, ["Not shown"] * 3),
        (-0.05, -0.02, ["Fails", "Holds", "Fails"]),
    ],
)
def test_a_wide_interval_decides_no_claim(low, high, outcomes):
    found = {"corpus": Estimate((low + high) / 2, low, high)}
    assert [Claim("", "", "", found, kind).outcome for kind in (GAIN, NO_GAIN, NO_LOSS)] == outcomes


def test_the_flagfiles_and_the_studies_are_valid_settings():
    flags = [f"--flagfile={EXPERIMENTS / f'paper_{paper}.flags'}" for paper in "ab"]
    assert parse_flags(StudyConfig, flags[:1]).models.classifier.hidden_author_weight == 0
    assert parse_flags(EmbedConfig, flags[1:]).user_scale == 1
    for config, plan in [
        (StudyConfig, studies.studies_of_paper_a("vectors.txt")),
        (EmbedConfig, studies.studies_of_paper_b()),
    ]:
        assert len({study.name for study in plan}) == len(plan)
        for study in plan:
            config.of({**study.settings, "data": study.corpus}).reads_beside(())
